// Names on the map: quarters, waters and streets, as many as there is room for.

import { t } from "../content.js";
import { decode, groupBy } from "../rows.js";

// By rank, from footpath to expressway: the least scale at which a street is named.
const NAMED_FROM = [0.4, 0.14, 0.07, 0.07, 0.07];
// From far off, so many main streets are named.
const LANDMARK_STREETS = 40;
const SPOTS_TRIED = 8;
const SPOT_GAP_PX = 40;

const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
const lengthOf = ({ dx, dy }) => Math.hypot(dx, dy);
const isDistant = (painter) => painter.scale < NAMED_FROM.at(-1);
// A name made of two streets' tells a reader less than the streets themselves.
const isCompound = ({ name }) => name.includes(" - ");
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** Names of quarters, waters and streets. Add it last, so that nothing is drawn over them. */
export function addPlaceNames(view) {
  if (!view.streets) return;
  const quarters = quarterCentres(view.hexes, view.streets);
  let seen, candidates;
  const draw = (painter) => {
    // The search is slow, and a new turn does not move the map.
    const now = JSON.stringify([painter.box, painter.scale]);
    if (now !== seen) [seen, candidates] = [now, streetsToName(painter, view.streets)];
    nameWaters(painter, view.backdrop);
    nameQuarters(painter, quarters.filter((quarter) => !isCompound(quarter)));
    nameStreets(painter, candidates);
    nameQuarters(painter, quarters.filter(isCompound));
  };
  view.add({ id: "names", title: t("frame.names"), group: t("frame.base_map"), draw });
}

// A quarter that was only given a code, or a street's name, would tell a reader nothing.
// A name goes among its streets, and so never out at sea.
function quarterCentres(hexes, streets) {
  const letters = (name) => name.replace(/\P{L}/gu, "");
  const borrowed = new Set(streets.name.names.map(letters));
  const worthShowing = hexes.quarter.names.map(
    (name) => letters(name).length > 1 && !borrowed.has(letters(name)),
  );
  const rows = [...new Set(streets.hex)].filter((hex) => hex >= 0);
  const named = (hex) => worthShowing[hexes.quarter.code[hex]] && hexes.quarterOf(hex);
  const mean = (values, members) => sum(members, (i) => values[i]) / members.length;
  return [...groupBy(rows, named)]
    .map(([name, all]) => ({
      name,
      size: all.length,
      x: mean(hexes.x, all),
      y: mean(hexes.y, all),
    }))
    .sort((a, b) => b.size - a.size);
}

function nameQuarters(painter, quarters) {
  const style = { size: painter.sized(0.55, 9.5, 13), colour: "#49525a", weight: 600, room: 3 };
  for (const { name, x, y, size } of quarters) {
    if (!painter.sees(x, y) || Math.sqrt(size) * painter.hexPx < 48) continue;
    [0, -14, 14, -28, 28].some((down) => painter.label(name, x, y, { ...style, shift: [0, down] }));
  }
}

function nameWaters(painter, { shapes, kind, name, anchor }) {
  const style = { size: 12.5, colour: "#4d6b7c", italic: true, room: 6 };
  const done = new Set([""]);
  for (let row = 0; row < shapes.count; row++) {
    if (!kind[row].startsWith("water") || done.has(name[row])) continue;
    const [left, top, right, bottom] = shapes.boxes.subarray(4 * row, 4 * row + 4);
    const [x, y] = [anchor.x[row], anchor.y[row]];
    const large = Math.hypot(right - left, bottom - top) * painter.scale > 120;
    if (large && painter.sees(x, y) && painter.label(name[row], x, y, style)) done.add(name[row]);
  }
}

// Each name goes once, along the street, at the first of a few spots that has room.
function nameStreets(painter, candidates) {
  const distant = isDistant(painter);
  const style = { size: distant ? 10 : 11, colour: "#49525a", room: distant ? 2 : 3 };
  let left = distant ? LANDMARK_STREETS : Infinity;
  for (const street of candidates) {
    if (left === 0) return;
    street.spots ??= spotsAlong(street.segments, SPOT_GAP_PX / painter.scale);
    const write = ({ x, y, angle }) => painter.label(street.name, x, y, { ...style, angle });
    if (street.spots.some(write)) left--;
  }
}

/** The streets in view that are long enough for their names, the most important first. */
function streetsToName(painter, streets) {
  const { shapes, rank } = streets;
  const named = (row) =>
    isDistant(painter) ? rank[row] > 1 : painter.scale >= NAMED_FROM[rank[row]];
  const segments = [];
  for (let row = 0; row < shapes.count; row++) {
    if (!named(row) || !shapes.touches(row, painter.box)) continue;
    const [start, end] = shapes.span(row);
    for (let i = start + 1; i < end; i++) {
      const [dx, dy] = [shapes.x[i] - shapes.x[i - 1], shapes.y[i] - shapes.y[i - 1]];
      const [x, y] = [shapes.x[i] - dx / 2, shapes.y[i] - dy / 2];
      if (painter.sees(x, y, -100 / painter.scale)) segments.push({ row, x, y, dx, dy });
    }
  }
  const weightOf = (segment) => lengthOf(segment) * rank[segment.row] ** 2;
  return [...groupBy(segments, ({ row }) => decode(streets.name, row))]
    .filter(([name, all]) => sum(all, lengthOf) * painter.scale > 4 * name.length)
    .map(([name, all]) => ({ name, segments: all, weight: sum(all, weightOf) }))
    .sort((a, b) => b.weight - a.weight);
}

// From the middle outwards: the streets that matter most are the likeliest to be under other marks.
function spotsAlong(segments, gap) {
  const length = sum(segments, lengthOf);
  const [x, y] = ["x", "y"].map((axis) => sum(segments, (it) => it[axis] * lengthOf(it)) / length);
  const spots = [];
  for (const segment of segments.toSorted((a, b) => apart(a, { x, y }) - apart(b, { x, y }))) {
    if (spots.every((spot) => apart(spot, segment) > gap)) spots.push(segment);
    if (spots.length === SPOTS_TRIED) break;
  }
  return spots.map((spot) => {
    const near = segments.filter((segment) => apart(segment, spot) < gap);
    // Angles are doubled to be averaged, since a segment may run either way along the street.
    const mean = (part) => sum(near, (it) => lengthOf(it) * part(2 * Math.atan2(it.dy, it.dx)));
    return { ...spot, angle: Math.atan2(mean(Math.sin), mean(Math.cos)) / 2 };
  });
}
