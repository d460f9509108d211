// The play page of the radiological game. People who share it take their seats in turn.

import { t } from "../../export/frame/content.js";
import { byId, el, keepingFocus, setChildren } from "../../export/frame/dom.js";
import { openMap } from "../../export/frame/view.js";
import { addBoard, colourOf } from "../../export/radiation/board.js";
import { showEvents, showStandings, showTokens } from "../../export/radiation/scores.js";
import { openLink } from "../server/link.js";
import { controlsFor } from "./controls.js";
import { addReach } from "./reach.js";

const STEPS = ["leak", "bus", "leak", "car", "repair", "helicopter", "sickness"];
const SEATS = ["human", "good", "random"];

let game;
const view = await openMap();
const labels = view.hexes.label;
const play = {
  order: (text) => link.move("order", { text }),
  undo: () => link.move("undo"),
  seat: (player, name) => link.move("seat", { player, played_by: name }),
};
const drawBoard = addBoard(view);
addReach(view, () => game, (hex) => play.order(`go ${labels[hex]}`));

function show(next) {
  if (next.state.round !== game?.state.round) byId("how").open = next.state.round <= 1;
  game = next;
  const { state, task } = game;
  warn("");
  view.map.closePopup();
  drawBoard(state);
  document.body.style.setProperty("--player", task ? colourOf(task.seat) : "");
  byId("headline").textContent = headline(game);
  setChildren(byId("steps"), task && STEPS.map((name, i) => stepMark(name, i + 1, task)));
  setChildren(byId("controls"), controlsFor(game, play, labels));
  showTokens(byId("tokens"), state);
  showStandings(byId("standings"), state, seatChooser);
  showEvents(byId("events"), [...game.lastRound, ...state.events].reverse());
}

function headline({ state, task, outcome }) {
  if (outcome) return outcome[0];
  return t(`radiation.play.turn.${task.step}`, { round: state.round, player: task.seat + 1 });
}

function stepMark(name, number, task) {
  const current = number === task.number && "step";
  const text = `${number} · ${t(`radiation.play.step.${name}`)}`;
  return el(number < task.number ? "li.done" : "li", { "aria-current": current }, text);
}

function seatChooser(seat) {
  const option = (name) =>
    el("option", { value: name, selected: name === game.seating[seat] }, t(`radiation.seat.${name}`));
  const attributes = {
    id: `seat-${seat + 1}`,
    "aria-label": t("radiation.play.played_by", { player: seat + 1 }),
    disabled: Boolean(game.outcome),
    onchange: ({ target }) => play.seat(seat + 1, target.value),
  };
  return el("select", attributes, SEATS.map(option));
}

function warn(text) {
  Object.assign(byId("refusal"), { textContent: text, hidden: !text });
}

const link = await openLink({ onView: (next) => keepingFocus(() => show(next)), onRefusal: warn });
