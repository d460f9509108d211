// The map of one turn. Without a truth, it is the centre's own map in the middle of a game.

import { data } from "../../frame/content.js";
import { openMap } from "../../frame/map/view.js";
import { explainPlace } from "../layers/explain.js";
import { addFloodLayers, addTruthSwitch } from "../layers/layers.js";
import { showSituation } from "../layers/situation.js";

const view = await openMap();
const scene = { board: data.board, turn: data.turn };
view.focus(data.board.focus ?? []);
addFloodLayers(view, scene);
if (scene.turn.truth) addTruthSwitch(view, scene, () => showSituation(scene));
else view.layer("grid").on = true;
view.explain = (place) => explainPlace(view, scene, place);
view.redraw();
showSituation(scene);
