// The layers of the radiological game. Each page gives them a state, as picture.py describes it.

import { data, palette, t } from "../frame/content.js";
import { svg } from "../frame/dom.js";
import { Pins } from "../frame/layers/pins.js";
import { groupBy } from "../frame/rows.js";
import { airfieldIcon, peopleIcon, placed, reactorIcon, still, trefoil, vehicleIcon } from "./icons.js";

export const { board } = data;
export const HEALTH = ["healthy", "sick", "very_sick"];
const REACTOR_FILL = "#343b42";
const AIRFIELD_FILL = "#cfe9df";
const LABELS_FROM_PX = 30;
const NEUTRAL = palette.muted;

export const colourOf = (seat) => board.playerColours[seat];
export const vehicleName = ({ kind, seat }) => t(`radiation.vehicle_of.${kind}`, { player: seat + 1 });
const holds = (sites, hex) => sites.some((site) => site.hex === hex);

/** Adds the game's layers to a view, and returns a function that shows a state on them. */
export function addBoard(view) {
  let state;
  const pins = new Pins(view);
  // The board draws its own grid and labels, and the streets are only its backdrop.
  Object.assign(view.layer("grid"), { on: true, available: () => false });
  if (view.streets) view.layer("base").opacity = 0.55;
  view.add(doseLayer(() => state));
  view.add({ sheet: "marks", draw: drawGround, legend: groundLegend });
  view.add({ available: () => view.layer("dose").on, draw: (painter) => writeDoses(painter, state) });
  view.add({ id: "moves", title: t("radiation.layer.moves"), draw: (painter) => drawWays(painter, state) });
  view.add({ id: "pieces", title: t("radiation.layer.pieces"), pins, legend: piecesLegend });
  view.explain = ({ hex }) => (hex < 0 ? [] : explain(view, state, hex));
  followZoom(view);
  return (next) => {
    state = next;
    pins.set(hexPins(state));
    view.redraw();
  };
}

function doseLayer(current) {
  const colours = board.doseColours;
  const ramp = colours.map((colour, i) => ({ colour, label: i + 1 < colours.length ? `${i + 1}` : `${i + 1}+` }));
  return {
    id: "dose",
    title: t("radiation.layer.dose"),
    sheet: "areas",
    opacity: 0.9,
    draw(painter) {
      const { dose, killsDrivers } = current();
      const hatch = painter.hatch(`${palette.danger}70`, 7);
      painter.fillHexes((hex) => colours[Math.min(dose[hex], colours.length) - 1]);
      painter.fillHexes((hex) => killsDrivers[hex] && hatch);
    },
    legend: () => [
      { label: t("radiation.layer.dose"), ramp },
      { mark: "hatch", colour: palette.danger, label: t("radiation.key.kills_drivers") },
    ],
  };
}

function writeDoses(painter, { dose }) {
  const { x, y, radius } = painter.hexes;
  const style = { size: painter.sized(0.16, 7, 14), colour: "#6b3f00", weight: 700, halo: false };
  for (const hex of painter.hexPx > LABELS_FROM_PX ? painter.visible : []) {
    if (!dose[hex] || holds(board.reactors, hex)) continue;
    painter.label(t("radiation.sv", { dose: dose[hex] }), x[hex], y[hex] + 0.63 * radius, style);
  }
}

function drawGround(painter) {
  const { hexes } = painter;
  painter.fillHexes((hex) => holds(board.airfields, hex) && AIRFIELD_FILL, 0.72);
  painter.outlineHexes(() => true, { colour: palette.base.grid, width: 0.8 }, 1);
  painter.outlineAreas((hex) => board.tiles[hex], { colour: palette.unknown, width: 1.8 });
  painter.fillHexes((hex) => holds(board.reactors, hex) && REACTOR_FILL, 0.94);
  painter.outlineHexes((hex) => holds(board.airfields, hex), { colour: palette.safe, width: 2.5 }, 0.93);
  painter.bars(board.roadless, { colour: palette.bar.barrier, width: 3 }, 0.8);
  for (const hex of painter.hexPx > LABELS_FROM_PX ? painter.visible : []) {
    const colour = holds(board.reactors, hex) ? "#c9cdd1" : palette.muted;
    const style = { size: painter.sized(0.15, 7, 12), colour, halo: false };
    painter.label(hexes.label[hex], hexes.x[hex], hexes.y[hex] - 0.62 * hexes.radius, style);
  }
}

function drawWays(painter, { vehicles }) {
  for (const { way, seat, kind } of vehicles) {
    const dash = kind === "helicopter" ? [1, 6] : [];
    painter.routes([way], { colour: `${colourOf(seat)}90`, width: painter.sized(0.04, 1.5, 3.5), dash });
  }
}

const groundLegend = () => [
  { icon: still(trefoil(true)), label: t("radiation.key.reactor") },
  { icon: still(airfieldIcon()), label: t("radiation.key.airfield") },
  board.roadless.length > 0 && { mark: "bar", colour: palette.bar.barrier, label: t("radiation.key.roadless") },
];

const piecesLegend = () => [
  ...HEALTH.map((name, health) => ({
    icon: still(placed(peopleIcon(NEUTRAL, 2, health), -2, 3)),
    label: t(`radiation.health.${name}`),
  })),
  ...Object.keys(board.seats).map((kind) => ({
    icon: still(vehicleIcon(kind, NEUTRAL)),
    label: t(`radiation.vehicle.${kind}`),
  })),
  { mark: "line", colour: NEUTRAL, label: t("radiation.layer.moves") },
];

// All that stands on one hex is one picture, which grows and shrinks with the hex.
function hexPins({ tokens, groups, vehicles }) {
  const reactorSize = (hex) => (board.reactors.filter((it) => it.hex === hex).length > 1 ? 0.52 : 0.85);
  const pieces = [
    ...board.reactors.map(({ hex }, i) => [hex, reactorIcon(i + 1, tokens[i], board.reactorLimit), reactorSize(hex)]),
    ...board.airfields.map(({ hex }) => [hex, airfieldIcon()]),
    ...vehicles.filter((it) => it.onBoard).map((it) => [it.hex, vehicleIcon(it.kind, colourOf(it.seat), it.aboard)]),
    ...groups.map((it) => [it.hex, peopleIcon(colourOf(it.seat), it.count, it.health)]),
  ];
  return [...groupBy(pieces, ([hex]) => `${hex}`)].map(([hex, together]) => {
    const box = { viewBox: "-50 -50 100 100", width: 100, height: 100 };
    return { hex: Number(hex), kind: "pieces", icon: svg("svg", box, arranged(together)) };
  });
}

function arranged(pieces) {
  const columns = pieces.length === 2 ? 1 : Math.ceil(Math.sqrt(pieces.length));
  const rows = Math.ceil(pieces.length / columns);
  const scale = Math.min(1.15, 94 / (46 * columns), 66 / (31 * rows));
  return pieces.map(([, icon, size = 1], i) => {
    const row = Math.floor(i / columns);
    const inRow = Math.min(columns, pieces.length - row * columns);
    const [x, y] = [(i % columns) - (inRow - 1) / 2, row - (rows - 1) / 2];
    return placed(icon, 46 * scale * x, 31 * scale * y, scale * size);
  });
}

function followZoom(view) {
  const resize = () => {
    const size = (Math.sqrt(3) * view.hexes.radius * view.scale) / 100;
    view.map.getContainer().style.setProperty("--piece-size", size);
  };
  view.map.on("zoomend", resize);
  resize();
}

function explain(view, { dose, killsDrivers, tokens, groups, vehicles }, hex) {
  const site = (title, { name, assumed }, line) => ({
    title,
    note: assumed ? t("radiation.card.seeded") : name,
    lines: [line],
  });
  const reactor = (it, i) => {
    const held = t("radiation.card.tokens", { count: tokens[i], limit: board.reactorLimit });
    return it.hex === hex && site(t("radiation.reactor", { number: i + 1 }), it, held);
  };
  const airfield = (it) => it.hex === hex && site(t("radiation.key.airfield"), it, t("radiation.card.airfield"));
  const onFoot = ({ seat, count, health }) =>
    t("radiation.card.on_foot", { player: seat + 1, people: peopleText(count, health) });
  const carrying = (it) =>
    t("radiation.card.vehicle", { vehicle: vehicleName(it), people: aboardText(it.aboard) });
  const lines = [
    t(dose[hex] ? "radiation.card.dose" : "radiation.card.no_dose", { dose: dose[hex] }),
    killsDrivers[hex] && t("radiation.card.kills_drivers"),
    ...groups.filter((it) => it.hex === hex).map(onFoot),
    ...vehicles.filter((it) => it.onBoard && it.hex === hex).map(carrying),
  ];
  const title = t("radiation.hex", { label: view.hexes.label[hex] });
  const closed = holds(board.reactors, hex);
  return [...board.reactors.map(reactor), ...board.airfields.map(airfield), !closed && { title, lines }];
}

const peopleText = (count, health) => t(`radiation.people.${HEALTH[health]}`, { count });

export function aboardText(aboard) {
  const parts = aboard.flatMap((count, health) => (count ? [peopleText(count, health)] : []));
  return parts.join(", ") || t("radiation.people.none");
}
