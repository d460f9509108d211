// A hex, street, edge, shelter or unit in plain words, as cards for a popup.

import { t } from "../frame/content.js";
import { hexHeading, linkAt, linkHeading, streetHeading } from "../frame/land.js";
import { closure, SLOWED } from "./water.js";

/** The cards for whatever is under a click. */
export function explainPlace(view, scene, place) {
  const { land } = scene.board;
  const { hex, x, y, reach } = place;
  const barred = (link) => view.layer("closed").on && closure(scene, link);
  const link = linkAt(land, view.hexes, place, (each) => view.layer("roads").on || barred(each));
  const flooded = (row) => scene.showsTruth && scene.turn.truth.street_class[row] >= SLOWED;
  const { shapes } = view.streets;
  let street = shapes.nearest(x, y, reach, flooded);
  if (view.closeUp && street < 0) street = shapes.nearest(x, y, reach);
  return [
    link >= 0 ? linkCard(view, scene, link) : street >= 0 && streetCard(view, scene, street),
    hex >= 0 && hexCard(view, scene, hex),
  ];
}

export function hexCard(view, scene, hex) {
  const { board, turn, showsTruth } = scene;
  const [present, leaving] = [board.present[hex], board.no_upper_floor[hex]];
  const lines = [
    sentences(
      showsTruth && depthLine(turn.truth.hex_cm[hex], turn.truth.hex_class[hex]),
      knownLine(scene, hex),
    ),
    sentences(
      present ? t("flood.hex.present", { count: present, leaving }) : t("flood.hex.empty"),
      ...(showsTruth ? trueLines(scene, hex) : [zoneLine(turn.known.zone[hex]), outLine(turn.known.out[hex])]),
    ),
    sentences(
      present > 0 &&
        t(board.routed[hex] ? `flood.hex.status.${turn.status[hex]}` : "flood.hex.unrouted"),
      !showsTruth && turn.forecast[hex] && t("flood.hex.forecast"),
    ),
  ];
  return { ...hexHeading(board.land, view.hexes, hex), lines };
}

const sentences = (...parts) => parts.filter(Boolean).join(" ");
const zoneLine = (count) => count > 0 && t("flood.hex.zone", { count });
const outLine = (count) => count > 0 && t("flood.hex.out", { count });

function trueLines({ turn: { truth } }, hex) {
  const counted = (kind) =>
    truth[kind][hex] > 0 && t(`flood.hex.${kind}`, { count: truth[kind][hex] });
  return [
    ...["unknown", "trapped", "walking", "out", "upstairs", "victims"].map(counted),
    truth.isolated[hex] && t("flood.hex.isolated"),
  ];
}

function depthLine(depthCm, level) {
  if (depthCm < 0) return t("flood.depth.unknown");
  const effect = t(`flood.effect.${level}`);
  return level ? t("flood.depth.wet", { depth_cm: depthCm, effect }) : t("flood.depth.dry");
}

function knownLine({ board, turn: { known } }, hex) {
  const level = known.hex_class[hex];
  if (level < 0) return t("flood.known.never");
  const minutes = known.hex_age[hex] * board.turn_min;
  const when = minutes ? t("flood.known.ago", { minutes }) : t("flood.known.now");
  const how = known.hex_exact[hex] ? "seen" : "reported";
  return t(`flood.known.${how}`, { when, effect: t(`flood.effect.${level}`) });
}

function streetCard({ streets }, { turn, showsTruth }, street) {
  const { truth } = turn;
  const depth = showsTruth && depthLine(truth.street_cm[street], truth.street_class[street]);
  return { ...streetHeading(streets, street), lines: [depth] };
}

function linkCard(view, scene, link) {
  const closed = closure(scene, link);
  const lines = [closed && t(`flood.key.closed.${closed}`)];
  return { ...linkHeading(scene.board.land, view.hexes, link), lines };
}

export function shelterCard({ board, turn, showsTruth }, shelter) {
  const { name, places, assumed } = board.shelters;
  const code = `S${shelter + 1}`;
  const [count, room] = [turn.occupants[shelter], places[shelter]];
  const open = (showsTruth ? turn.truth : turn.known).shelter_open[shelter];
  return {
    title: name[shelter] || t("flood.shelter.code", { code }),
    note: name[shelter] && t("flood.shelter.code", { code }),
    lines: [
      t("flood.shelter.filled", { count, places: room, share: count / (room || 1) }),
      !open && t("flood.shelter.closed"),
      turn.known.shelter_in_zone[shelter] && t("flood.shelter.in_zone"),
      assumed[shelter] && t("flood.shelter.assumed"),
    ],
  };
}

export function unitCard({ hexes }, { name, kind, status, job, hex, destination, unreachable }) {
  const goal = job && { job: t(`flood.unit.job.${job}`), label: hexes.label[destination] };
  return {
    title: t(`flood.unit.kind.${kind}`, { name }),
    note: t("land.hex", { label: hexes.label[hex] }),
    lines: [
      t(`flood.unit.status.${status}`),
      goal && t("flood.unit.task", goal),
      unreachable && t("flood.unit.unreachable"),
    ],
  };
}
