// The base map, from our own hexes, streets, water, parks and railways.

import { palette, t } from "../content.js";
import { defencesLayer } from "./defences.js";
import { showOnlineMap } from "./online.js";

const LABELS_FROM_PX = 13;
// With the grid off, labels wait until they no longer crowd the map.
const QUIET_LABELS_FROM_PX = 70;
// By rank, from footpath to expressway: the least scale at which it is drawn.
const DRAWN_FROM = [0.06, 0.012, 0.004, 0, 0];
const STREET_UNITS = [4, 11, 16, 22, 28];
const THINNEST_PX = [0.4, 0.55, 0.8, 1, 1.4];

export function addBaseLayers(view) {
  const group = t("frame.base_map");
  const online = document.querySelector("#page-base[data-online]") && addOnlineMap(view, group);
  const offline = () => !online?.on;
  view.add({ sheet: "areas", available: offline, draw: (painter) => drawLand(painter, view) });
  if (view.streets) {
    const draw = (painter) => drawStreets(painter, view);
    view.add({ id: "base", title: t("frame.streets"), group, sheet: "streets", draw });
  }
  if (view.defences) view.add({ ...defencesLayer(view.defences), group });
  if (!view.hexes.label[0]) return; // hexes that only frame the map
  const on = !view.streets;
  const grid = view.add({ id: "grid", title: t("frame.grid"), group, sheet: "streets", on });
  grid.draw = (painter) => drawGrid(painter, LABELS_FROM_PX);
  const quietGrid = (painter) => painter.hexPx > QUIET_LABELS_FROM_PX && drawGrid(painter, 0);
  view.add({ sheet: "streets", available: () => !grid.on, draw: quietGrid });
}

/** The width in pixels of a street of that rank. */
export function streetWidth(painter, rank) {
  return Math.max(THINNEST_PX[rank], Math.min(STREET_UNITS[rank] * painter.scale * 0.8, 3 + 2 * rank));
}

function addOnlineMap(view, group) {
  const layer = view.add({
    id: "online",
    title: t("frame.online"),
    group,
    sheet: "areas",
    on: false,
  });
  layer.onChange = () => showOnlineMap(view.map, layer);
  return layer;
}

export function drawLand(painter, { backdrop }) {
  painter.wash(palette.base.outside);
  painter.context.fillStyle = palette.base.land;
  painter.context.fill(painter.hexes.outline, "evenodd");
  if (!backdrop) return;
  const park = (row) => backdrop.kind[row] === "park" && backdrop.area[row];
  painter.clipped(true, () => painter.areas(backdrop.shapes, (row) => park(row) && palette.base.park));
}

export function drawWater(painter, { shapes, kind, area }) {
  const { water, shore } = palette.base;
  const wet = (row) => kind[row] === "water" || kind[row] === "waterway";
  const stream = { colour: shore, width: Math.max(0.9, 8 * painter.scale) };
  painter.lines(shapes, (row) => (wet(row) && !area[row] ? 0 : -1), [stream]);
  painter.areas(shapes, (row) => wet(row) && area[row] && water);
}

function drawStreets(painter, { streets, backdrop }) {
  const { street, main_street: main, railway, outside } = palette.base;
  drawWater(painter, backdrop);
  const stroke = (least, rank) =>
    painter.scale >= least && { colour: rank > 1 ? main : street, width: streetWidth(painter, rank) };
  painter.lines(streets.shapes, (row) => streets.rank[row], DRAWN_FROM.map(stroke));
  const rails = (row) => (backdrop.kind[row] === "railway" ? 0 : -1);
  painter.lines(backdrop.shapes, rails, [{ colour: railway, width: 1 }]);
  painter.lines(backdrop.shapes, rails, [{ colour: railway, width: 3.5, dash: [1, 7], cap: "butt" }]);
  // What lies off the board is no part of the result, so it fades.
  painter.clipped(false, () => painter.wash(`${outside}55`));
}

function drawGrid(painter, labelsFromPx) {
  const { hexes, hexPx } = painter;
  if (hexPx > 5) painter.outlineHexes(() => true, { colour: `${palette.base.grid}80`, width: 0.6 }, 1);
  if (hexPx <= labelsFromPx) return;
  const size = Math.min(11, (1.45 * hexPx) / hexes.label[0].length);
  for (const hex of painter.visible) {
    const colour = hexes.active[hex] ? palette.muted : `${palette.muted}55`;
    const y = hexes.y[hex] - (hexPx > 30 ? 0.5 * hexes.radius : 0);
    painter.label(hexes.label[hex], hexes.x[hex], y, { size, colour, halo: hexPx > 40 ? 2 : 0 });
  }
}
