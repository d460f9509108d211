// A hex, street, edge, shelter or unit in plain words, as cards for a popup.

import { t } from "../../frame/content.js";
import { hexHeading, linkAt, linkHeading, streetHeading } from "../../frame/layers/land.js";
import { decode, rowsOf } from "../../frame/rows.js";
import { closure, SLOWED, unitsOn } from "./water.js";

/** The cards for whatever is under a click. */
export function explainPlace(view, scene, place) {
  const { land } = scene.board;
  const { hex, x, y, reach } = place;
  const barred = (link) => (view.layer("closed").on && closure(scene, link)) || unitsOn(scene, link).length;
  const link = place.sought ? -1 : linkAt(land, view.hexes, place, (each) => view.layer("roads").on || barred(each));
  const flooded = (row) => scene.showsTruth && scene.turn.truth.street_class[row] >= SLOWED;
  const { shapes } = view.streets;
  let street = place.street ?? shapes.nearest(x, y, reach, flooded);
  if (view.closeUp && street < 0) street = shapes.nearest(x, y, reach);
  return [
    link >= 0 ? linkCard(view, scene, link) : street >= 0 && streetCard(view, scene, street),
    hex >= 0 && hexCard(view, scene, hex),
  ];
}

function hexCard(view, scene, hex) {
  const { board, turn, showsTruth } = scene;
  const [present, leaving] = [board.present[hex], board.no_upper_floor[hex]];
  const { more, reasons } = showsTruth && board.causes ? causesOf(view, board.causes, hex) : {};
  // A few flooded homes or one crossing can trap people in a hex whose own depth says nothing of it.
  const isTold = (level) => level !== 0 || !showsTruth || !turn.truth.trapped[hex];
  const lines = [
    sentences(...(reasons ?? [])),
    sentences(
      showsTruth && (turn.truth.hex_cm[hex] < 0 || isTold(turn.truth.hex_class[hex])) && depthLine(turn.truth.hex_cm[hex], turn.truth.hex_class[hex], "hex_dry"),
      !board.advice && isTold(turn.known.hex_class[hex]) && knownLine(scene, hex),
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
    ...turn.units.filter(({ task }) => task?.hexes.includes(hex)).map(unitLine),
    ...board.works.filter(({ hexes }) => hexes.includes(hex)).map(workLine),
  ];
  return { ...hexHeading(board.land, view.hexes, hex), lines, more };
}

/** What the flood does to a hex's people and from when, and the crossings that cut them off. */
function causesOf({ streets }, { clocks, hexes, crossings }, hex) {
  const dated = (key, at, values) => t(`flood.cause.${key}${clocks ? "_at" : ""}`, { ...values, clock: clocks?.[at] });
  const counted = (kind) => hexes[kind][hex] > 0 && dated(kind, hexes[`${kind}_at`][hex], { count: hexes[kind][hex] });
  const rows = hexes.cut_off[hex] > 0 ? rowsOf(crossings.hex).filter((row) => crossings.hex[row] === hex) : [];
  const points = rows.map((row) => {
    const street = decode(streets.name, crossings.street[row]) || t("flood.cause.unnamed");
    const count = Math.min(crossings.people[row], hexes.cut_off[hex]);
    const line = dated(count < hexes.cut_off[hex] ? "some_by" : "all_by", crossings.at[row], { street, count });
    return { x: crossings.x[row], y: crossings.y[row], line, title: dated("crossing", crossings.at[row], { street }) };
  });
  const overland = hexes.cut_off[hex] > 0 && !rows.length && t("flood.cause.overland");
  const others = hexes.cut_off[hex] - rows.reduce((sum, row) => sum + crossings.people[row], 0);
  const marks = { hexes: [hex], streets: rows.map((row) => crossings.street[row]), points };
  return {
    reasons: [counted("flooded"), counted("cut_off"), ...points.map(({ line }) => line), overland, rows.length > 0 && others > 0 && t("flood.cause.others", { count: others })],
    more: rows.length > 0 && { title: t("flood.cause.show"), marks },
  };
}

const unitName = ({ kind, name }) => t(`flood.unit.kind.${kind}`, { name });
const unitLine = (unit) => `${t("flood.unit.doing", { unit: unitName(unit), task: unit.task.title })} ${t(`flood.unit.status.${unit.status}`)}`;
const workLine = ({ title, effect }) => t("flood.work", { work: title, effect });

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

function depthLine(depthCm, level, dry = "dry") {
  if (depthCm < 0) return t("flood.depth.unknown");
  const effect = t(`flood.effect.${level}`);
  return level ? t("flood.depth.wet", { depth_cm: depthCm, effect }) : t(`flood.depth.${dry}`);
}

function knownLine({ board, turn: { known } }, hex) {
  const level = known.hex_class[hex];
  if (level < 0) return t("flood.known.never");
  const minutes = known.hex_age[hex] * board.turn_min;
  const when = minutes ? t("flood.known.ago", { minutes }) : t("flood.known.now");
  const how = known.hex_exact[hex] ? "seen" : "reported";
  return t(`flood.known.${how}`, { when, effect: t(`flood.effect.${level}`) });
}

function streetCard(view, { board, turn, showsTruth }, street) {
  const { truth } = turn;
  const depth = showsTruth && depthLine(truth.street_cm[street], truth.street_class[street]);
  const times = showsTruth && board.causes && truth.street_cm[street] >= 0 ? closingLines(view, board.causes, street) : [];
  return { ...streetHeading(view.streets, street), lines: [depth, sentences(...times)], marks: { streets: [street] } };
}

// The debrief's table has one row for a name in a quarter, which may close before this part does.
function closingLines({ streets, hexes }, { clocks, streets: closing }, street) {
  const [turn, open] = [closing.closed_in[street], closing.open_by[street]];
  if (!clocks) return [turn >= 0 && t("flood.street.closed")];
  const from = (each) => clocks[Math.max(each - 1, 0)];
  const [name, quarter] = [decode(streets.name, street), hexes.quarterOf(streets.hex[street])];
  const isPart = (row) => decode(streets.name, row) === name && closing.closed_in[row] >= 0 && hexes.quarterOf(streets.hex[row]) === quarter;
  const first = name ? Math.min(...rowsOf(closing.closed_in).filter(isPart).map((row) => closing.closed_in[row])) : Infinity;
  return [
    turn < 0 ? t("flood.street.open") : t("flood.street.closed_at", { clock: from(turn) }),
    turn >= 0 && (open < 0 ? t("flood.street.still") : t("flood.street.open_by", { clock: clocks[open] })),
    first < (turn < 0 ? Infinity : turn) && t("flood.street.elsewhere", { quarter, clock: from(first) }),
  ];
}

/** When the water closes one of the `links` or `shelters`, if the truth is on show. */
function closingLine({ board: { causes }, showsTruth }, kind, row) {
  const turn = showsTruth && causes?.clocks ? causes[kind][row] : -1;
  return turn >= 0 && t(`flood.closing.${kind}`, { clock: causes.clocks[Math.max(turn - 1, 0)] });
}

export function incidentLine({ title, since, until }) {
  return sentences(t("flood.incident_since", { incident: title, clock: since }), until && t("flood.incident_until", { clock: until }));
}

function linkCard(view, scene, link) {
  const closed = closure(scene, link);
  const level = (scene.showsTruth ? scene.turn.truth : scene.turn.known).walk_class[link];
  const lines = [
    closed && t(`flood.key.closed.${closed}`),
    level >= SLOWED && t(scene.showsTruth ? "flood.crossing.water" : "flood.crossing.known_water", { effect: t(`flood.effect.${level}`) }),
    closingLine(scene, "links", link),
    ...scene.turn.incidents.filter((incident) => incident.link === link).map(incidentLine),
    ...unitsOn(scene, link).map(unitLine),
  ];
  return { ...linkHeading(scene.board.land, view.hexes, link), lines };
}

export function shelterCard(scene, shelter) {
  const { board, turn, showsTruth } = scene;
  const crush = turn.incidents.find((incident) => incident.shelter === shelter);
  const { name, places, assumed } = board.shelters;
  const code = `S${shelter + 1}`;
  const [count, room] = [turn.occupants[shelter], places[shelter]];
  const open = (showsTruth ? turn.truth : turn.known).shelter_open[shelter];
  return {
    title: name[shelter] || t("flood.shelter.code", { code }),
    note: name[shelter] && t("flood.shelter.code", { code }),
    lines: [
      t("flood.shelter.filled", { count, places: room, share: count / (room || 1) }),
      !open && sentences(t("flood.shelter.closed"), crush ? incidentLine(crush) : t("flood.shelter.in_water")),
      closingLine(scene, "shelters", shelter),
      !board.advice && turn.known.shelter_in_zone[shelter] && t("flood.shelter.in_zone"),
      assumed[shelter] && t("flood.shelter.assumed"),
    ],
  };
}

export function unitCard({ hexes }, unit) {
  const { status, task, hex, unreachable } = unit;
  return {
    title: unitName(unit),
    note: t("land.hex", { label: hexes.label[hex] }),
    lines: [task && t("flood.unit.task", { task: task.title }), t(`flood.unit.status.${status}`), unreachable && t("flood.unit.unreachable")],
    marks: task && { hexes: task.hexes },
  };
}
