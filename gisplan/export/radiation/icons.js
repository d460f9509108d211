// The pieces of the radiological game. A hex is 100 units wide, and each piece is drawn about (0, 0).

import { palette } from "../frame/content.js";
import { svg } from "../frame/dom.js";

const WARNING = "#ffd23f";
const BODIES = {
  bus: "M-21 8V-8q0-4 4-4h32q4 0 5 4l1 5V8z",
  car: "M-19 8V0q0-2 2-2l5-1 4-8h16l5 8 4 1q2 0 2 2V8z",
  helicopter: "M-26-9h3l3 4h10q3-5 12-5 15 0 17 11 0 9-12 9H-1q-7 0-10-9l-12-2z",
};
const GEAR = { helicopter: "M-14-14h34M3-14v4M-6 14h21" };
const PLANE = "M0-21q3 0 3 6v8L21 4v5L3 4v9l6 4v4L0 18l-9 3v-4l6-4V4l-18 5V4L-3-7v-8q0-6 3-6z";
const BLADE = "M-2.2-3.8-7-12.1a14 14 0 0 1 14 0L2.2-3.8a4.4 4.4 0 0 0-4.4 0z";
const FIGURE = "M-8-10a3.7 3.7 0 1 0 .01 0zM-13.5 9V3q0-5 5.500-5t5.500 5v6z";
const HALO = { stroke: "#fff", "stroke-width": 4, "stroke-linejoin": "round", "paint-order": "stroke" };

const group = (...parts) => svg("g", {}, parts);
const text = (content, x, y, size, fill) =>
  svg("text", { x, y, fill, "font-size": size, "font-weight": 700, "text-anchor": "middle" }, `${content}`);

/** A piece on its own, for a legend or a button. */
export function still(piece, reach = 24) {
  return svg("svg", { viewBox: `${-reach} ${-0.75 * reach} ${2 * reach} ${1.5 * reach}`, class: "still" }, piece);
}

export function placed(piece, x, y, scale = 1) {
  return svg("g", { transform: `translate(${x} ${y}) scale(${scale})` }, piece);
}

/** One player's people in one state of health: solid, then pale with "!", then with "!!". */
export function peopleIcon(colour, count, health) {
  const [fill, ink] = health ? ["#fff", colour] : [colour, "#fff"];
  const chip = { x: -18, y: -13, width: 36, height: 26, rx: 9, fill, stroke: ink };
  return group(
    svg("rect", { ...chip, "stroke-width": health ? 3 : 1.5 }),
    svg("path", { d: FIGURE, fill: ink }),
    text(count, 7, 7.5, count > 9 ? 15 : 21, health ? palette.ink : ink),
    health > 0 && placed(healthBadge(health), 16, -13),
  );
}

function healthBadge(health) {
  const [fill, ink] = health > 1 ? [palette.ink, "#fff"] : [WARNING, palette.ink];
  return group(svg("circle", { r: 8, fill, stroke: ink }), text("!".repeat(health), 0, 4.7, 13, ink));
}

/** A vehicle in its player's colour, with the number aboard and the worst health among them. */
export function vehicleIcon(kind, colour, aboard = []) {
  const count = aboard.reduce((sum, people) => sum + people, 0);
  const worst = aboard.findLastIndex((people) => people > 0);
  const wheel = (cx) => svg("circle", { cx, cy: 9, r: 4.2, fill: palette.ink, stroke: "#fff" });
  const windows = { bus: "M-17-5h34", car: "M-6-5.500H6", helicopter: "M8-3h6" }[kind];
  const glass = { d: windows, stroke: "#fff", "stroke-width": 6, "stroke-dasharray": kind === "bus" && "7 2" };
  const rotor = { d: GEAR[kind], stroke: palette.ink, "stroke-width": 2.4, "stroke-linecap": "round" };
  return group(
    svg("path", { d: BODIES[kind], fill: colour, ...HALO }),
    GEAR[kind] ? svg("path", rotor) : [wheel(-12), wheel(12)],
    count ? text(count, GEAR[kind] ? 3 : 0, 5.5, 19, "#fff") : svg("path", glass),
    worst > 0 && placed(healthBadge(worst), 19, -11),
  );
}

export function trefoil(live) {
  const [fill, ink] = live ? [WARNING, palette.ink] : ["#e3e0d8", palette.muted];
  const blades = [60, 180, 300].map((turn) => svg("path", { d: BLADE, fill: ink, transform: `rotate(${turn})` }));
  return group(svg("circle", { r: 17, fill }), blades, svg("circle", { r: 2.8, fill: ink }));
}

/** A reactor's number, and a pip for each token that it can hold before the game ends. */
export function reactorIcon(number, tokens, limit) {
  const pitch = Math.min(15, 62 / (limit - 1));
  const pip = (_, i) => {
    const fill = i < tokens ? WARNING : "none";
    const place = { cx: (i - (limit - 2) / 2) * pitch, cy: 24, r: 0.38 * pitch };
    return svg("circle", { ...place, fill, stroke: i < tokens ? WARNING : "#9aa3ab", "stroke-width": 1.5 });
  };
  return group(
    placed(trefoil(tokens > 0), -15, -7, 1.05),
    text(number, 21, 4, number > 9 ? 24 : 32, "#fff"),
    Array.from({ length: limit - 1 }, pip),
  );
}

export const airfieldIcon = () =>
  svg("path", { d: PLANE, fill: palette.safe, transform: "rotate(45)", ...HALO });
