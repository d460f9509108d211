// The works chosen, over the people who must leave without them.

import { data, palette, t } from "../../frame/content.js";
import { addPlaceNames } from "../../frame/names.js";
import { badgeIcon, Pins } from "../../frame/pins.js";
import { hexLayer, roundBreaks, steps } from "../../frame/scales.js";
import { openMap } from "../../frame/view.js";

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

function pin({ kind, description }, index) {
  const icon = badgeIcon(String(index + 1), COLOURS[kind]);
  const shared = works.some((_, other) => other !== index && pins.x[other] === pins.x[index]);
  const place = { x: pins.x[index], y: pins.y[index], shift: shared ? SHIFTS[kind] : undefined };
  return { ...place, icon, kind: "numbered", title: description };
}

function outline(painter, { kind, hexes }) {
  const inside = new Set(hexes);
  painter.outlineAreas((hex) => inside.has(hex), { colour: COLOURS[kind], width: 2.2, dash: DASHES[kind] });
}

const scale = steps(roundBreaks(people), palette.heat);
view.add(hexLayer({ id: "must_leave", title: t("assess.map.layer.must_leave"), valueOf: (hex) => people[hex], scale, opacity: 0.65 }));
view.add({
  id: "works",
  title: t("invest.map.works"),
  draw: (painter) => works.forEach((work) => outline(painter, work)),
  pins: new Pins(view).set(works.map(pin)),
  legend: () =>
    [...new Set(works.map(({ kind }) => kind))].map((kind) => ({
      mark: "outline",
      colour: COLOURS[kind],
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
