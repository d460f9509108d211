// A season's map: where people were left behind, and what was built.

import { data, palette, t } from "../../frame/content.js";
import { fabricLayer, hexHeading, reliefLayer } from "../../frame/layers/land.js";
import { addPlaceNames } from "../../frame/layers/names.js";
import { Pins } from "../../frame/layers/pins.js";
import { groupBy, rowsOf } from "../../frame/rows.js";
import { hexLayer, roundBreaks, steps } from "../../frame/layers/scales.js";
import { openMap } from "../../frame/map/view.js";
import { workIcon } from "../layers/works.js";

const { land, left_behind: left, works } = data;
const view = await openMap();

view.focus([...rowsOf(left).filter((hex) => left[hex] > 0), ...works.map(({ hex }) => hex)]);

const workCard = ({ title, place, episode }) => ({
  title,
  note: place,
  lines: [t("season_page.work_when", { episode })],
});
const pin = (work, order) => ({
  hex: work.hex,
  icon: workIcon(work.kind),
  title: work.title,
  shift: [19 * order, 0],
  explain: () => [workCard(work)],
});

function outlineQuarters(painter) {
  for (const { hexes } of works.filter((work) => work.hexes.length > 1)) {
    const members = new Set(hexes);
    painter.outlineAreas((hex) => members.has(hex), { colour: palette.accent, width: 1.5 });
  }
}

view.add({ ...fabricLayer(land), on: false });
view.add({ ...reliefLayer(land, view.hexes), on: false });
view.add(
  hexLayer({
    id: "left_behind",
    title: t("season_page.layer.left_behind"),
    valueOf: (hex) => left[hex],
    scale: steps(roundBreaks(left), palette.heat),
  }),
);
view.add({
  id: "works",
  title: t("season_page.layer.works"),
  draw: outlineQuarters,
  pins: new Pins(view).set(
    [...groupBy(works, ({ hex }) => hex + 1).values()].flatMap((all) => all.map(pin)),
  ),
  legend: () =>
    [...groupBy(works, ({ kind }) => kind)].map(([kind, [{ title }]]) => ({
      icon: workIcon(kind),
      label: title,
    })),
});
addPlaceNames(view);
view.explain = ({ hex }) => [
  hex >= 0 && {
    ...hexHeading(land, view.hexes, hex),
    lines: [t("season_page.left_behind", { count: left[hex] })],
  },
  ...works.filter((work) => work.hexes.includes(hex)).map(workCard),
];
view.redraw();
