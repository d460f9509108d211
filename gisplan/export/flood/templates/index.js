// A whole run: the map under a turn slider, and the small maps of the debrief.

import { data, palette, t } from "../../frame/content.js";
import { byId, el, setChildren } from "../../frame/dom.js";
import { legendEntry } from "../../frame/controls/legend.js";
import { drawThumbnail } from "../../frame/map/thumbnail.js";
import { addTimeline } from "../../frame/controls/timeline.js";
import { openMap } from "../../frame/map/view.js";
import { explainPlace } from "../layers/explain.js";
import { addFloodLayers, addTruthSwitch } from "../layers/layers.js";
import { showSituation } from "../layers/situation.js";
import { knownWater, trueWater } from "../layers/water.js";

const { board, turns } = data;
const view = await openMap();
const scene = { board, turn: turns[data.start] };
view.focus(board.focus);
addFloodLayers(view, scene);
addTruthSwitch(view, scene, () => showSituation(scene));
view.explain = (place) => explainPlace(view, scene, place);

const timeline = addTimeline({
  labels: turns.map(({ turn, clock }) => t("flood.step", { turn, clock })),
  start: data.start,
  heights: data.rain_mm,
  heightsLabel: t("flood.rain_bars"),
  onStep(step) {
    scene.turn = turns[step];
    view.redraw();
    showSituation(scene);
    byId("turn-page")?.setAttribute("href", data.pages[step]);
  },
});
for (const link of document.querySelectorAll("a[data-turn]")) {
  link.addEventListener("click", () => timeline.go(Number(link.dataset.turn)));
}

for (const canvas of document.querySelectorAll("canvas[data-water]")) {
  const then = { board, turn: turns[canvas.dataset.turn] };
  const layer = { known: knownWater, true: trueWater }[canvas.dataset.water](then);
  drawThumbnail(canvas, view, layer.draw, 280);
}
setChildren(
  byId("water-key"),
  keys([trueWater(scene).legend()[0], ...knownWater(scene).legend().slice(1)]),
);

for (const canvas of document.querySelectorAll("canvas[data-verdicts]")) {
  const { kinds, hexes } = data.verdicts[canvas.dataset.verdicts];
  const colours = kinds.map(({ id }) => palette.verdict[id]);
  drawThumbnail(canvas, view, (painter) => painter.fillHexes((hex) => colours[hexes[hex]]), 540);
  const entries = kinds.map(({ label }, i) => ({ mark: "fill", colour: colours[i], label }));
  canvas.after(keys(entries));
}

function keys(entries) {
  return el("div.keys", {}, entries.map(legendEntry));
}
