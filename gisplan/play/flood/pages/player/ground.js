// What the map shows under the water: the lie of the land, and the flood zone still to be ordered out.

import { BLOCKING, knownWater } from "../../../../export/flood/layers/water.js";
import { data, palette, t } from "../../../../export/frame/content.js";
import { addSwitch } from "../../../../export/frame/controls/controls.js";
import { byId } from "../../../../export/frame/dom.js";
import { faded } from "../../../../export/frame/layers/scales.js";

const VIEWS = {
  low: ["relief", "deep", "waiting"],
  zone: ["zone", "deep"],
  people: ["density", "deep"],
  water: ["known", "waiting"],
};
const DOT_COLOUR = faded(palette.density[4], 0.85);
const SMALL_MAP_PX = 600;
const SMALLEST_DOT = 0.2;

/** Add it before the flood's layers, so that it lies under them. */
export function waitingLayer(scene) {
  const people = (hex) => scene.turn.known.zone_unordered[hex];
  // Not `painter.discs`, which would keep the quarters' names off the whole town.
  const draw = (painter) => {
    const { context, hexes } = painter;
    const most = scene.turn.known.zone.reduce((a, b) => Math.max(a, b), 1);
    const size = (hex) => Math.max(SMALLEST_DOT, Math.sqrt(people(hex) / most));
    const full = painter.sized(0.45, 4, 24) / painter.scale;
    context.fillStyle = DOT_COLOUR;
    for (const hex of painter.visible.filter(people)) {
      context.beginPath();
      context.arc(hexes.x[hex], hexes.y[hex], full * size(hex), 0, 2 * Math.PI);
      context.fill();
    }
  };
  return {
    id: "waiting",
    title: t("play.ground.waiting"),
    group: t("flood.group.response"),
    draw,
    legend: () => [{ mark: "disc", fill: DOT_COLOUR, colour: "#fff", label: t("play.ground.waiting") }],
  };
}

/** On a small screen, closes in on the fullest hexes, or none could be told from the next. */
export function focusOnPeople(view, { no_upper_floor: people }) {
  if (view.map.getSize().x > SMALL_MAP_PX) return;
  let wanted = people.reduce((sum, count) => sum + count, 0) / 4;
  const fullestFirst = Array.from(people.keys()).sort((a, b) => people[b] - people[a]);
  view.focus(fullestFirst.filter((hex) => (wanted -= people[hex]) > 0));
}

// Over relief or density, shallow water and the wash of "no news" would only be noise.
function deepWaterLayer(scene) {
  const draw = (painter) => {
    const { known } = scene.turn;
    const deep = known.hex_class.map((level) => (level >= BLOCKING ? level : 0));
    knownWater({ board: scene.board, turn: { known: { ...known, hex_class: deep } } }).draw(painter);
  };
  const legend = () => [isDeep(scene.turn) && knownWater(scene).legend()[0]];
  return { id: "deep", title: t("play.ground.deep"), group: t("flood.group.water"), sheet: "areas", draw, legend };
}

const isDeep = ({ known }) => known.hex_class.some((level) => level >= BLOCKING);

/** The switch between views. Returns a function of the game, which moves to the water once it is deep. */
export function addGroundSwitch(view, scene) {
  view.add(deepWaterLayer(scene));
  const options = Object.keys(VIEWS).map((id) => ({ id, title: t(`play.ground.${id}`) }));
  let following = false;
  let wasWet = null;
  const { choose } = addSwitch(options, "low", (chosen) => {
    for (const id of Object.values(VIEWS).flat()) view.layer(id).on = VIEWS[chosen].includes(id);
    if (!following) view.redraw();
  });
  Object.assign(view.layer("relief"), { opacity: 0.5, choice: "hollows" });
  // An even slope has no hollows to tell apart.
  if (view.layer("relief").legend()[0].ramp.length < 2) view.layer("relief").choice = "altitude";

  return ({ stage, scene: now }) => {
    const wet = now.turn >= data.exact_turn && (wasWet || isDeep(now));
    byId("map-tools").hidden = stage === "works";
    following = true;
    if (wet !== wasWet && stage !== "works") choose(wet ? "water" : "low");
    [following, wasWet] = [false, wet];
  };
}
