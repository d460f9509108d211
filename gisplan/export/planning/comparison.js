// The difference between two results, and each of them on the same scale.

import { data, palette, t } from "../frame/content.js";
import { addViews } from "../frame/controls/controls.js";
import { setChildren } from "../frame/dom.js";
import { legendEntry } from "../frame/controls/legend.js";
import { groupBy, rowsOf } from "../frame/rows.js";
import { roundBreaks, steps } from "../frame/layers/scales.js";
import { Shapes } from "../frame/map/shapes.js";
import { drawThumbnail } from "../frame/map/thumbnail.js";
import { openMap } from "../frame/map/view.js";

const STILL_PX = 520;

const view = await openMap();
const { names, measures } = data;
view.layer("grid").on = false;
const streets = new Shapes(data.streets);
const drawStreets = (painter) => painter.lines(streets, () => 0, [{ colour: palette.base.railway, width: 0.6 }]);

const water = new Shapes(data.water);
const drawWater = (painter) => painter.areas(water, () => palette.base.water);

const quarters = [...groupBy(rowsOf(view.hexes.label), (hex) => data.lived_in[hex] && data.quarter[hex])];

function nameQuarters(painter) {
  for (const [name, hexes] of quarters) {
    const mean = (values) => hexes.reduce((sum, hex) => sum + values[hex], 0) / hexes.length;
    painter.label(name, mean(view.hexes.x), mean(view.hexes.y), { size: 11, colour: palette.ink, weight: 600, room: 3 });
  }
}

function differenceLayer([id, [first, second]]) {
  const change = second.map((people, hex) => people - first[hex]);
  const breaks = roundBreaks(change.map(Math.abs)).filter((_, i) => i % 2 === 0);
  const [fewer, more] = [palette.hollow, palette.heat.slice(1, 4)].map((colours) => steps(breaks, colours));
  return {
    id,
    title: t(`compare.measure.${id}`),
    sheet: "areas",
    draw: (painter) => painter.fillHexes((hex) => (change[hex] < 0 ? fewer : more).colourOf(Math.abs(change[hex]))),
    legend: () => [
      fewer.legend(t("compare.map.fewer", { name: names[1] })),
      more.legend(t("compare.map.more", { name: names[1] })),
    ],
  };
}

function drawSide(figure) {
  const [id, sides] = Object.entries(measures)[0];
  const scale = steps(roundBreaks([...sides[0], ...sides[1]]), palette.heat);
  const draw = (painter) => {
    drawWater(painter);
    painter.fillHexes((hex) => scale.colourOf(sides[figure.dataset.side][hex]));
    drawStreets(painter);
  };
  drawThumbnail(figure.querySelector("canvas"), view, draw, STILL_PX);
  setChildren(figure.querySelector("figcaption"), legendEntry(scale.legend(t(`compare.measure.${id}`))));
}

function hexCard(hex) {
  const line = ([id, [first, second]]) =>
    t("compare.map.change", { measure: t(`compare.measure.${id}`), first: first[hex], second: second[hex] });
  const title = t("land.hex", { label: view.hexes.label[hex] });
  return { title, note: data.quarter[hex], lines: Object.entries(measures).map(line) };
}

view.add({ sheet: "areas", draw: drawWater });
const layers = Object.entries(measures).map((measure) => view.add(differenceLayer(measure)));
view.add({ id: "streets", draw: drawStreets });
view.add({ id: "names", draw: nameQuarters });
view.explain = ({ hex }) => [hex >= 0 && hexCard(hex)];
document.querySelectorAll("[data-side]").forEach(drawSide);
addViews(view, layers, layers.map(({ id, title }) => ({ id, title, shown: [id] })));
