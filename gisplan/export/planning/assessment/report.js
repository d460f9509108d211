// An assessment's map, and the small stills of it beside the answers.

import { data, palette, t } from "../../frame/content.js";
import { addViews } from "../../frame/controls/controls.js";
import { setChildren } from "../../frame/dom.js";
import { legendEntry } from "../../frame/controls/legend.js";
import { addPlaceNames } from "../../frame/layers/names.js";
import { badgeIcon, Pins, shelterIcon } from "../../frame/layers/pins.js";
import { decode } from "../../frame/rows.js";
import { hexLayer, roundBreaks, steps } from "../../frame/layers/scales.js";
import { themeLayers } from "../../frame/layers/themes.js";
import { Shapes } from "../../frame/map/shapes.js";
import { drawThumbnail } from "../../frame/map/thumbnail.js";
import { openMap } from "../../frame/map/view.js";

const VIEWS = {
  overview: ["affected", "unknown", "lifelines"],
  flooded: ["flooded", "unknown"],
  cut_off: ["cut_off", "unknown", "lifelines"],
  closure: ["closure", "lifelines"],
  zones: ["zones", "unknown", "shelters"],
  order: ["order"],
  plan: ["no_place", "plan", "shelters"],
};
const STILLS = { plan: ["no_place", "plan"], flooded: ["flooded", "unknown"], cut_off: ["cut_off", "unknown"] };
const STILL_PX = 520;

const view = await openMap();
const { hexes, streets, shelters, lifelines } = data;
const title = (id) => t(`assess.map.layer.${id}`);

// No two classes may share a colour, so a short ramp merges the lowest classes.
function breaksFor(values, colours) {
  const [least, ...above] = roundBreaks(values);
  return [least, ...above.slice(1 - colours.length)];
}

function peopleLayer(id, people, colours) {
  const scale = steps(breaksFor(people, colours), colours);
  return hexLayer({ id, title: title(id), valueOf: (hex) => people[hex], scale });
}

const timeOf = (minute) => data.times[Math.trunc(minute)];

// The darkest hexes are those to be ordered out first.
function orderLayer() {
  const minutes = hexes.latest_order_min.filter(Number.isFinite).sort();
  const breaks = [...new Set([0, 0.2, 0.45, 0.7, 0.9].map((share) => minutes[Math.floor(share * (minutes.length - 1))]))];
  const scale = steps(breaks, [...palette.heat].reverse());
  const from = (minute) => ({ colour: scale.colourOf(minute), label: t("assess.map.from", { value: timeOf(minute) }) });
  const legend = () => [{ label: title("order"), ramp: breaks.map(from) }];
  const fields = { id: "order", title: title("order"), available: () => minutes.length > 0, legend };
  return hexLayer({ ...fields, valueOf: (hex) => hexes.latest_order_min[hex], scale });
}

function zonesLayer() {
  const scale = steps([...data.zones.keys()], palette.heat.slice(1).reverse());
  const legend = () => [{ label: title("zones"), ramp: data.zones.map((label, row) => ({ colour: scale.colourOf(row), label })) }];
  const fields = { id: "zones", title: title("zones"), available: () => data.zones.length > 0, legend };
  const areas = new Shapes(data.areas);
  return { ...fields, sheet: "areas", opacity: 0.85, draw: (painter) => painter.areas(areas, (row) => scale.colourOf(row)) };
}

function unknownLayer() {
  const isUnknown = (hex) => hexes.people_unknown[hex] >= 1;
  return {
    id: "unknown",
    title: t("assess.key.unknown"),
    available: () => hexes.people_unknown.some((_, hex) => isUnknown(hex)),
    draw(painter) {
      const hatch = painter.hatch(palette.unknown, 4);
      painter.fillHexes((hex) => isUnknown(hex) && hatch);
    },
    legend: () => [{ mark: "hatch", colour: palette.unknown, label: t("assess.key.unknown") }],
  };
}

function sheltersLayer() {
  const kindOf = (row) => (!shelters.usable[row] ? "floods" : shelters.confirmed[row] ? "shelter" : "candidate");
  const icon = (kind) => shelterIcon(kind === "shelter" ? 1 : 0, kind === "floods");
  const pin = (name, row) => {
    const use = { places: shelters.capacity[row], planned: shelters.planned[row] };
    const card = { title: name, note: t(`assess.key.${kindOf(row)}`), lines: [t("assess.map.places", use)] };
    return { x: shelters.x[row], y: shelters.y[row], icon: icon(kindOf(row)), title: name, explain: () => [card] };
  };
  const kinds = [...new Set(shelters.name.map((_, row) => kindOf(row)))];
  return {
    id: "shelters",
    title: title("shelters"),
    pins: new Pins(view).set(shelters.name.map(pin)),
    legend: () => kinds.map((kind) => ({ icon: icon(kind), label: t(`assess.key.${kind}`) })),
  };
}

function lifelinesLayer() {
  const icon = (row) => badgeIcon(String(row + 1), palette.forecast);
  const pin = (name, row) => {
    const lines = [t("assess.map.joins", { people: lifelines.people[row] })];
    const card = { title: name || t("land.unnamed_street"), note: title("lifelines"), lines };
    const place = { x: lifelines.x[row], y: lifelines.y[row], shift: [0, -14] };
    return { ...place, icon: icon(row), kind: "numbered", title: card.title, explain: () => [card] };
  };
  const stroke = { colour: palette.forecast, width: 4, casing: "#fff" };
  return {
    id: "lifelines",
    title: title("lifelines"),
    available: () => lifelines.name.length > 0,
    draw: (painter) => painter.lines(view.streets.shapes, (street) => (streets.lifeline[street] ? 0 : -1), [stroke]),
    pins: new Pins(view).set(lifelines.name.map(pin)),
    legend: () => [{ icon: icon(0), label: title("lifelines") }],
  };
}

function hexCard(hex) {
  const values = Object.fromEntries(Object.entries(hexes).map(([name, column]) => [name, column[hex]]));
  return {
    title: t("land.hex", { label: view.hexes.label[hex] }),
    note: decode(view.hexes.quarter, hex),
    lines: [
      t("assess.map.people", values),
      t("assess.map.cut_chance", values),
      values.zone >= 0 && t("assess.zone.name", { zone: data.zones[values.zone] }),
      Number.isFinite(values.latest_order_min) && t("assess.map.order", { time: timeOf(values.latest_order_min) }),
      values.no_place > 0 && t("assess.map.no_place", values),
      values.people_unknown >= 1 && t("assess.map.unknown", values),
    ],
  };
}

function streetCard(street) {
  const [chance, minutes] = [streets.closure_probability[street], streets.first_close_min[street]];
  return {
    title: decode(view.streets.name, street) || t("land.unnamed_street"),
    lines: [
      Number.isFinite(chance) ? t("assess.map.closes", { chance }) : t("assess.key.unknown"),
      Number.isFinite(minutes) && t("assess.map.closes_at", { time: timeOf(minutes) }),
      streets.plan_walkers[street] > 0 && t("assess.map.walkers", { people: streets.plan_walkers[street] }),
    ],
  };
}

function explain({ hex, x, y, reach, street = view.closeUp ? view.streets.shapes.nearest(x, y, reach) : -1 }) {
  return [street >= 0 && streetCard(street), hex >= 0 && hexCard(hex)];
}

function drawStill(figure) {
  const { still } = figure.dataset;
  const shown = (STILLS[still] ?? [still]).map((id) => view.layer(id)).filter((layer) => layer.available?.() ?? true);
  const draw = (painter) => shown.forEach((layer) => layer.draw(painter));
  drawThumbnail(figure.querySelector("canvas"), view, draw, STILL_PX);
  setChildren(figure.querySelector("figcaption"), shown.flatMap((layer) => layer.legend()).map(legendEntry));
}

const affected = hexes.people_flooded.map((people, hex) => people + hexes.people_cut_off[hex]);
const layers = [
  peopleLayer("affected", affected, palette.heat),
  ...themeLayers(view, data.themes, "hexes"),
  { ...peopleLayer("no_place", hexes.no_place, palette.heat.slice(0, 4)), available: () => hexes.no_place.some(Boolean) },
  zonesLayer(),
  orderLayer(),
  unknownLayer(),
  ...themeLayers(view, data.themes, "streets"),
  sheltersLayer(),
  lifelinesLayer(),
].map((layer) => view.add(layer));
addPlaceNames(view);
view.explain = explain;
document.querySelectorAll("[data-still]").forEach(drawStill);

const offered = Object.keys(VIEWS).filter((id) => view.layer(id)?.available?.() ?? true);
const option = (id) => ({ id, shown: VIEWS[id], title: t(`assess.map.view.${id}`) });
addViews(view, layers, offered.map(option));
