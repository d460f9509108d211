// Layers of water: as the centre knows it, as it really is, and the edges that it closes.

import { streetWidth } from "../../frame/layers/basemap.js";
import { number, palette, t } from "../../frame/content.js";
import { linkEnds } from "../../frame/layers/land.js";
import { rowsOf } from "../../frame/rows.js";
import { faded } from "../../frame/layers/scales.js";

export const [SLOWED, BLOCKING, BOATS_ONLY] = [1, 2, 3];
const WET_CLASSES = [1, 2, 3, 4];
const FAINTEST = 0.3;
const UNSEEN = faded(palette.base.unseen, 0.2);

function depthRamp({ class_cm: from }, colours, label) {
  const caption = (level) =>
    level < 4 ? `${number(from[level - 1])}–${number(from[level])}` : `${number(from[3])}+`;
  const ramp = WET_CLASSES.map((level) => ({ colour: colours[level], label: caption(level) }));
  return { label, ramp };
}

export function knownWater(scene) {
  const strength = (age) => 1 - (1 - FAINTEST) * Math.min(1, age / scene.board.fade_turns);
  return {
    id: "known",
    title: t("flood.layer.known"),
    sheet: "areas",
    opacity: 0.9,
    draw(painter) {
      const { hex_class: level, hex_age: age, hex_exact: exact } = scene.turn.known;
      const wet = (hex) =>
        level[hex] >= SLOWED && faded(palette.water[level[hex]], strength(age[hex]));
      // Residents often take dry streets for shallow water, so those reports are drawn small.
      const hearsay = (hex) => level[hex] === SLOWED && !exact[hex];
      painter.fillHexes((hex) => (level[hex] < 0 ? UNSEEN : !hearsay(hex) && wet(hex)));
      painter.fillHexes((hex) => hearsay(hex) && wet(hex), 0.55);
    },
    legend: () => [
      depthRamp(scene.board, palette.water, t("flood.key.known")),
      { mark: "speck", colour: palette.water[SLOWED], label: t("flood.key.hearsay") },
      { mark: "fill", colour: faded(palette.water[3], FAINTEST), label: t("flood.key.old_news") },
      { mark: "fill", colour: UNSEEN, label: t("flood.key.no_news") },
    ],
  };
}

export function trueWater(scene) {
  const unknown = (hex) => scene.turn.truth.hex_cm[hex] < 0 && scene.board.present[hex] > 0;
  return {
    id: "true",
    title: t("flood.layer.true"),
    sheet: "areas",
    opacity: 0.55,
    available: () => Boolean(scene.turn.truth),
    draw(painter) {
      const level = scene.turn.truth.hex_class;
      const hatch = painter.hatch(palette.unknown);
      painter.fillHexes((hex) =>
        unknown(hex) ? hatch : level[hex] >= SLOWED && palette.water[level[hex]],
      );
    },
    legend: () => [
      depthRamp(scene.board, palette.water, t("flood.key.true")),
      rowsOf(scene.board.present).some(unknown) && {
        mark: "hatch",
        colour: palette.unknown,
        label: t("flood.key.unknown"),
      },
    ],
  };
}

export function floodedStreets(view, scene) {
  const stroke = (painter, level) =>
    level >= SLOWED && {
      colour: palette.flooded_street[level],
      width: streetWidth(painter, 1) + (level >= BLOCKING ? painter.sized(0.04, 0.3, 1.6) : 0.1),
    };
  return {
    id: "flooded",
    title: t("flood.layer.flooded"),
    available: () => Boolean(scene.turn.truth),
    draw(painter) {
      const level = scene.turn.truth.street_class;
      const strokes = [0, ...WET_CLASSES].map((each) => stroke(painter, each));
      painter.lines(view.streets.shapes, (street) => level[street] || -1, strokes);
    },
    legend: () => [
      !view.layer("true").on && depthRamp(scene.board, palette.flooded_street, t("flood.key.true")),
      { mark: "line", colour: palette.flooded_street[3], label: t("flood.key.flooded_street") },
    ],
  };
}

/** The units whose task is on a link. */
export const unitsOn = (scene, link) => scene.turn.units.filter(({ task }) => task?.links.includes(link));

/**
 * Who cannot pass a link in the water that is on show: "vehicles", "walkers", "barrier" or null.
 * It is "bridged" where a footbridge lets walkers over, as it does over water and incidents alike.
 */
export function closure(scene, link) {
  const {
    walk_class: walk,
    drive_class: drive,
    link_gone,
    link_cut,
  } = scene.showsTruth ? scene.turn.truth : scene.turn.known;
  if (scene.board.land.links.rank[link] === 0) return null;
  const stopped = link_cut[link] || drive[link] >= BOATS_ONLY ? "vehicles" : walk[link] >= BLOCKING ? "walkers" : null;
  const closed = link_gone[link] ? "barrier" : stopped;
  const hasBridge = ({ task, status }) => task.job === "footbridge" && status === "on_station";
  return closed && unitsOn(scene, link).some(hasBridge) ? "bridged" : closed;
}

export function closedLinks(scene) {
  const { land } = scene.board;
  const closedTo = (kind) => rowsOf(land.links.a).filter((link) => closure(scene, link) === kind);
  // Thickness tells the kinds apart as well as colour.
  const weights = { barrier: 0.8, walkers: 0.8, vehicles: 1.25 };
  const key = ([kind, weight]) =>
    closedTo(kind).length > 0 && {
      mark: "bar",
      colour: palette.bar[kind],
      width: 3.2 * weight,
      label: t(`flood.key.closed.${kind}`),
    };
  return {
    id: "closed",
    title: t("flood.layer.closed"),
    draw(painter) {
      for (const [kind, weight] of Object.entries(weights)) {
        const width = weight * painter.sized(0.11, 1.2, 5);
        painter.bars(linkEnds(land, closedTo(kind)), { colour: palette.bar[kind], width }, 0.8);
      }
    },
    legend: () => Object.entries(weights).map(key),
  };
}
