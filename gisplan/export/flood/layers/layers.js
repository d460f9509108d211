// Every layer of a flood map. A scene is {board, turn}, from known.py; a turn may carry its truth.

import { addPlaceNames } from "../../frame/layers/names.js";
import { t } from "../../frame/content.js";
import { addSwitch } from "../../frame/controls/controls.js";
import { fabricLayer, reliefLayer, roadsLayer } from "../../frame/layers/land.js";
import * as people from "./people.js";
import * as services from "./services.js";
import * as water from "./water.js";

// What the switch turns on and off. It leaves the other layers as the reader set them.
const SIDES = {
  truth: ["true", "flooded", "people"],
  known: ["known", "closed", "orders", "units", "stations", "incidents", "forecast"],
};

// A simulated plan has no operations centre.
const OF_THE_CENTRE = ["known", "zone", "units", "tasks", "stations", "incidents", "forecast"];

/** Adds the layers, showing what the centre knows. Set `scene.turn` and redraw to move on. */
export function addFloodLayers(view, scene) {
  const { land } = scene.board;
  const add = (group, on, ...layers) =>
    layers.forEach((layer) => view.add({ group: t(`flood.group.${group}`), on, ...layer }));
  add("place", false, fabricLayer(land), reliefLayer(land, view.hexes), people.density(scene));
  add("place", false, people.zone(scene), roadsLayer(land));
  add("water", true, water.knownWater(scene), water.trueWater(scene));
  add("water", true, water.floodedStreets(view, scene));
  add("response", true, people.forecast(scene), people.orders(scene), people.routes(scene));
  add("water", true, water.closedLinks(scene));
  add("response", true, services.tasks(scene), services.works(view, scene));
  add("response", true, people.outcome(scene), services.shelters(view, scene));
  add("response", true, services.stations(view, scene), services.incidents(view, scene));
  add("response", true, services.units(view, scene));
  view.add(people.callouts(view, scene));
  addPlaceNames(view);
  showSide(view, scene, "known");
}

/** The switch between what the centre knew and what really happened. A plan has only the latter. */
export function addTruthSwitch(view, scene, onChange) {
  const options = Object.keys(SIDES).map((id) => ({ id, title: t(`flood.side.${id}`) }));
  showSide(view, scene, "truth");
  if (scene.board.advice) return OF_THE_CENTRE.forEach((id) => (view.layer(id).available = () => false));
  addSwitch(options, "truth", (chosen) => {
    showSide(view, scene, chosen);
    view.redraw();
    onChange();
  });
}

function showSide(view, scene, shown) {
  scene.showsTruth = shown === "truth";
  for (const [side, ids] of Object.entries(SIDES)) {
    for (const id of ids) view.layer(id).on = side === shown;
  }
}
