// The works chosen and the homes that they leave worse off, over the people who must leave today.

import { data, palette, t } from "../../frame/content.js";
import { addPlaceNames } from "../../frame/layers/names.js";
import { badgeIcon, Pins } from "../../frame/layers/pins.js";
import { hexLayer, roundBreaks, steps } from "../../frame/layers/scales.js";
import { Shapes } from "../../frame/map/shapes.js";
import { openMap } from "../../frame/map/view.js";

const COLOURS = {
  shelter: palette.safe,
  underpass: palette.ink,
  drains: palette.accent,
  sirens: palette.forecast,
  station: palette.muted,
};
// Works in one quarter would otherwise share a spot, and a border.
const SHIFTS = { drains: [-22, 0] };
const DASHES = { sirens: [5, 5] };

const view = await openMap();
const { works, pins, must_leave: people } = data;
const [drawn, worse] = [new Shapes(data.drawn), new Shapes(data.worse)];
const colourOf = (kind) => COLOURS[kind] ?? palette.defence;

function pin({ kind, rank, description }, index) {
  const icon = badgeIcon(String(rank), colourOf(kind));
  const shared = works.some((_, other) => other !== index && pins.x[other] === pins.x[index]);
  const place = { x: pins.x[index], y: pins.y[index], shift: shared ? SHIFTS[kind] : undefined };
  return { ...place, icon, kind: "numbered", title: description };
}

function outline(painter, { kind, hexes }) {
  const inside = new Set(hexes);
  painter.outlineAreas((hex) => inside.has(hex), { colour: colourOf(kind), width: 2.2, dash: DASHES[kind] });
}

const scale = steps(roundBreaks(people), palette.heat);
view.add(hexLayer({ id: "must_leave", title: t("assess.map.layer.must_leave"), valueOf: (hex) => people[hex], scale, opacity: 0.65 }));
if (worse.count) {
  view.add({
    id: "worse",
    title: t("invest.map.worse"),
    draw(painter) {
      painter.areas(worse, () => palette.speed[3]);
      painter.lines(worse, () => 0, [{ colour: palette.speed[3], width: 3 }]);
    },
    legend: () => [{ mark: "fill", colour: palette.speed[3], label: t("invest.map.worse") }],
  });
}
view.add({
  id: "works",
  title: t("invest.map.works"),
  draw(painter) {
    works.forEach((work) => outline(painter, work));
    painter.lines(drawn, () => 0, [{ colour: palette.defence, width: 4, casing: palette.paper }]);
  },
  pins: new Pins(view).set(works.map(pin)),
  legend: () =>
    [...new Set(works.map(({ kind }) => kind))].map((kind) => ({
      mark: "outline",
      colour: colourOf(kind),
      label: t(`invest.kind.${kind}`),
    })),
});
addPlaceNames(view);
view.explain = ({ hex }) => [
  hex >= 0 && {
    title: t("land.hex", { label: view.hexes.label[hex] }),
    lines: [t("invest.map.must_leave", { people: people[hex] })],
  },
];
view.redraw();
