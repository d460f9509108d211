// The key to whatever is on the map.
// An entry is {mark, colour, label} with an optional dash, width or fill, where the mark is one
// of MARKS; or {icon, label} with an element; {label} alone; or {label, ramp: [{colour, label}]}.

import { byId, el, setChildren, svg } from "../dom.js";

const HEX = "M10 1 16.1 4.5v7L10 15l-6.1-3.5v-7z";
const line = (d, { colour, width = 2, dash }) =>
  svg("path", { d, fill: "none", stroke: colour, "stroke-width": width, "stroke-dasharray": dash });

const MARKS = {
  fill: ({ colour }) => svg("path", { d: HEX, fill: colour, stroke: "#0002" }),
  outline: (entry) => line(HEX, { width: 1.8, ...entry }),
  hatch: ({ colour, rising = true }) =>
    line(rising ? "M4 9l7-7M5 13l9-9M9 14l7-7" : "M4 7l7 7M5 3l9 9M9 2l7 7", { colour, width: 1 }),
  speck: ({ colour }) => svg("path", { d: "M10 4l3.5 2v4L10 12l-3.5-2V6z", fill: colour }),
  line: (entry) => line("M1 8h18", entry),
  bar: (entry) => line("M10 2v12", { width: 3.5, ...entry }),
  cross: (entry) => line("M6 4l8 8m0-8-8 8", entry),
  dead_end: (entry) => [
    line("M0 8h11", { ...entry, dash: [3, 2] }),
    line("M11 4l8 8m0-8-8 8", { colour: entry.colour }),
  ],
  disc: ({ colour, fill = colour }) =>
    svg("circle", { cx: 10, cy: 8, r: 5, fill, stroke: colour, "stroke-width": 1.8 }),
};

export function showLegend(layers) {
  const all = layers.flatMap((layer) => layer.legend?.() ?? []).filter(Boolean);
  const entries = all.filter((entry, i) => i === all.findIndex(({ label, mark }) => label === entry.label && mark === entry.mark));
  const ramps = entries.filter((entry) => entry.ramp);
  const marks = entries.filter((entry) => !entry.ramp);
  setChildren(byId("legend"), ramps.map(legendEntry), el("div.keys", {}, marks.map(legendEntry)));
}

export function legendEntry(entry) {
  if (entry.ramp) {
    const step = ({ colour, label }) => el("span", { style: `border-color: ${colour}` }, label);
    return el("div.ramp", {}, el("b", {}, entry.label), el("div", {}, entry.ramp.map(step)));
  }
  if (!entry.mark && !entry.icon) return el("span.key.note", {}, entry.label);
  const mark = entry.icon ?? svg("svg", { viewBox: "0 0 20 16" }, MARKS[entry.mark](entry));
  return el("span.key", {}, mark, entry.label);
}
