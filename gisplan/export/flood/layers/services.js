// Layers of pins: shelters, units and their tasks, measuring stations, works and event cards.

import { palette, t } from "../../frame/content.js";
import { linkEnds } from "../../frame/layers/land.js";
import { badgeIcon, Pins, shelterIcon, vehicleIcon } from "../../frame/layers/pins.js";
import { groupBy, rowsOf } from "../../frame/rows.js";
import { incidentLine, shelterCard, unitCard } from "./explain.js";
import { peopleOf } from "./people.js";
import { workIcon } from "./works.js";

const VEHICLES = { patrol: "car", pump: "truck", boat: "boat" };
const USUAL_PLACES = 1800;
const LOST_WAY = { colour: palette.bar.vehicles, width: 1.6, dash: [5, 4], cap: "butt" };
const TASK_COLOURS = { pump: "#00a3c4", footbridge: "#00a651", clear: "#e08a00", corridor: "#7b3fb8" };
const LOOK_OF_STATUS = {
  idle: "idle",
  moving: "on_its_way",
  convoy: "on_its_way",
  working: "on_station",
  on_station: "on_station",
  blocked: "blocked",
};

// Pins are made again only when the turn, or the side of it on show, has changed.
function pinLayer(view, scene, id, itemsOf, fields) {
  const pins = new Pins(view);
  let made = null;
  const draw = (painter) => {
    if (made !== peopleOf(scene)) pins.set(itemsOf());
    made = peopleOf(scene);
    fields.draw?.(painter);
  };
  return { id, title: t(`flood.layer.${id}`), pins, ...fields, draw };
}

export function shelters(view, scene) {
  const { x, y, places } = scene.board.shelters;
  const pin = (shelter) => {
    const share = scene.turn.occupants[shelter] / (places[shelter] || 1);
    const icon = shelterIcon(share, !peopleOf(scene).shelter_open[shelter]);
    icon.style.scale = Math.max(0.55, Math.min(1.1, Math.sqrt(places[shelter] / USUAL_PLACES)));
    const explain = () => [shelterCard(scene, shelter)];
    return {
      x: x[shelter],
      y: y[shelter],
      icon,
      kind: "shelter",
      title: explain()[0].title,
      explain,
    };
  };
  const legend = () => [
    { icon: shelterIcon(0.55), label: t("flood.key.shelter") },
    peopleOf(scene).shelter_open.includes(0) && {
      icon: shelterIcon(0, true),
      label: t("flood.key.shelter_closed"),
    },
  ];
  return pinLayer(view, scene, "shelters", () => rowsOf(places).map(pin), { legend });
}

/** `scene.onUnit(unit)`, if set, may take a click on a unit by returning true. */
export function units(view, scene) {
  const lookOf = (unit) => (unit.unreachable ? "blocked" : LOOK_OF_STATUS[unit.status]);
  const pin = (unit, place, { length }) => {
    const explain = () => [
      unitCard(
        view,
        scene.turn.units.find(({ name }) => name === unit.name),
      ),
    ];
    const across = Math.ceil(Math.sqrt(length / 2));
    return {
      hex: unit.hex,
      icon: vehicleIcon(VEHICLES[unit.kind], unit.name, palette.unit[lookOf(unit)]),
      shift: [29 * ((place % across) - (across - 1) / 2), -19 * (1 + Math.floor(place / across))],
      kind: "unit",
      title: unitCard(view, unit).title,
      explain,
      onClick: () => scene.onUnit?.(unit),
    };
  };
  const pins = () =>
    [...groupBy(scene.turn.units, (unit) => unit.hex + 1).values()].flatMap((all) => all.map(pin));
  const isLost = (unit) => lookOf(unit) === "blocked" && unit.destination !== null;
  const draw = (painter) => {
    const all = scene.turn.units;
    const going = all.filter((unit) => !isLost(unit)).map((unit) => unit.route);
    painter.routes(going, { colour: palette.ink, width: 1.2, dash: [7, 3], cap: "butt" });
    const lost = all.filter(isLost);
    const cross = { colour: LOST_WAY.colour, width: 2.8, casing: "#fff" };
    painter.routes(
      lost.map((unit) => [unit.hex, unit.destination]),
      LOST_WAY,
    );
    painter.crosses(
      lost.map((unit) => unit.destination),
      painter.sized(0.3, 4, 10),
      cross,
    );
  };
  const legend = () => [
    ...[...new Set(scene.turn.units.map(lookOf))].map((look) => ({
      icon: vehicleIcon("car", "", palette.unit[look]),
      label: t(`flood.key.unit.${look}`),
    })),
    scene.turn.units.some(isLost) && { mark: "dead_end", ...LOST_WAY, label: t("flood.key.lost") },
  ];
  return pinLayer(view, scene, "units", pins, { draw, legend });
}

/** The crossings that units are working on: dashed until the work has its effect. */
export function tasks(scene) {
  const { land } = scene.board;
  const atWork = () => scene.turn.units.filter(({ task }) => task?.links.length);
  const stroke = ({ task, status }) => ({
    colour: TASK_COLOURS[task.job],
    width: 4,
    ...(status === "on_station" ? { casing: "#fff" } : { dash: [4, 4], cap: "butt" }),
  });
  const key = (unit) => ({
    mark: "line",
    ...stroke(unit),
    label: t(unit.status === "on_station" ? `flood.key.task.${unit.task.job}` : "flood.key.task.pending"),
  });
  return {
    id: "tasks",
    title: t("flood.layer.tasks"),
    available: () => scene.turn.units.length > 0,
    draw: (painter) => atWork().forEach((unit) => painter.routes(linkEnds(land, unit.task.links), stroke(unit))),
    legend: () => atWork().map(key),
  };
}

/** What was built before this storm. New shelters and stations are in their own layers. */
export function works(view, scene) {
  const shown = scene.board.works.filter(({ kind }) => kind !== "shelter" && kind !== "station");
  const pin = (work, order) => ({
    hex: work.hex,
    icon: workIcon(work.kind),
    title: work.title,
    shift: [19 * order, 0],
    kind: "work",
    explain: () => [{ title: work.title, note: work.place, lines: [work.effect], marks: { hexes: work.hexes } }],
  });
  const pins = () => [...groupBy(shown, ({ hex }) => hex + 1).values()].flatMap((all) => all.map(pin));
  const legend = () => shown.map(({ kind, title }) => ({ icon: workIcon(kind), label: title }));
  return pinLayer(view, scene, "built", pins, { legend, available: () => shown.length > 0 });
}

export function stations(view, scene) {
  const icon = () => badgeIcon(t("land.site_letter.station"), palette.water[4], true);
  const title = t("land.site.station");
  const explain = () => [{ title, lines: [t("flood.station")] }];
  const pin = (hex) => ({ hex, icon: icon(), shift: [-9, 10], title, explain, kind: "station" });
  const legend = () => [{ icon: icon(), label: title }];
  return pinLayer(view, scene, "stations", () => Array.from(scene.board.stations, pin), { legend });
}

export function incidents(view, scene) {
  const icon = () => badgeIcon("!", palette.bar.vehicles);
  const pin = (incident) => {
    const { title, hex } = incident;
    const explain = () => [{ title, lines: [incidentLine(incident)] }];
    return { hex, icon: icon(), shift: [0, 16], title, explain, kind: "incident" };
  };
  const legend = () => [
    scene.turn.incidents.length > 0 && { icon: icon(), label: t("flood.key.incident") },
  ];
  return pinLayer(view, scene, "incidents", () => scene.turn.incidents.map(pin), { legend });
}
