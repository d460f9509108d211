// The index page steps through every round; a round's own page shows that one alone.

import { data } from "../frame/content.js";
import { byId } from "../frame/dom.js";
import { addTimeline } from "../frame/controls/timeline.js";
import { openMap } from "../frame/map/view.js";
import { addBoard } from "./board.js";
import { showEvents, showStandings, showTokens } from "./scores.js";

const draw = addBoard(await openMap());

function show(step) {
  const state = data.states[step];
  draw(state);
  showTokens(byId("tokens"), state);
  showStandings(byId("standings"), state);
  showEvents(byId("events"), state.events);
}

if (data.labels) addTimeline({ labels: data.labels, start: data.start, onStep: show });
else show(0);
