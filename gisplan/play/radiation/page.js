// The play page of the radiological game. People who share it take their seats in turn.

import { t } from "../../export/frame/content.js";
import { byId, el, keepingFocus, setChildren } from "../../export/frame/dom.js";
import { openMap } from "../../export/frame/map/view.js";
import { addBoard, colourOf } from "../../export/radiation/board.js";
import { showEvents, showStandings, showTokens } from "../../export/radiation/scores.js";
import { openLink } from "../server/link.js";
import { controlsFor } from "./controls.js";
import { addReach } from "./reach.js";

const STEPS = ["leak", "bus", "leak", "car", "repair", "helicopter", "sickness"];
const RECALLED = 4;
const SEATS = ["human", "good", "random"];

let game, lastMoveBegan, thisMoveBegan;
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
  if (!game && next.state.round <= 1 && !next.outcome) showLessons();
  if (!game || JSON.stringify([game.state.round, game.task]) !== JSON.stringify([next.state.round, next.task])) {
    [lastMoveBegan, thisMoveBegan] = [thisMoveBegan, next.state];
  }
  showLatest(eventsSince(lastMoveBegan, next));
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

function showLessons() {
  byId("how").showModal();
  byId("how").scrollTop = 0;
}

/** What has happened since a state was on show; with none, the round so far and the end of the last. */
function eventsSince(before, { state, lastRound }) {
  if (before?.round === state.round) return state.events.slice(before.events.length);
  const seen = before?.round === state.round - 1 ? before.events.length : -RECALLED;
  return [...lastRound.slice(seen), ...state.events];
}

function showLatest(events) {
  const list = el("ul.events");
  showEvents(list, events.toReversed());
  setChildren(byId("latest"), el("h2", {}, t("radiation.play.latest")), list);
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

// Choosing from the list changes nothing until its button is pressed: a bot plays at once.
function seatChooser(seat) {
  const handOver = () => {
    const people = game.seating.filter((name, other) => (other === seat ? list.value : name) === "human");
    if (people.length || confirm(t("radiation.play.last_person"))) play.seat(seat + 1, list.value);
  };
  const button = el("button", { id: `hand-over-${seat + 1}`, hidden: true, onclick: handOver }, t("radiation.play.hand_over"));
  const option = (name) =>
    el("option", { value: name, selected: name === game.seating[seat] }, t(`radiation.seat.${name}`));
  const attributes = {
    id: `seat-${seat + 1}`,
    "aria-label": t("radiation.play.played_by", { player: seat + 1 }),
    disabled: Boolean(game.outcome),
    onchange: () => (button.hidden = list.value === game.seating[seat]),
  };
  const list = el("select", attributes, SEATS.map(option));
  return [list, button];
}

function warn(text) {
  Object.assign(byId("refusal"), { textContent: text, hidden: !text });
}

byId("map-tools").prepend(el("div.switch", {}, el("button", { id: "help", onclick: showLessons }, t("radiation.play.how.heading"))));
const link = await openLink({ onView: (next) => keepingFocus(() => show(next)), onRefusal: warn });
