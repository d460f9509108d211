// What the player whose turn it is can do, beside the map.

import { data, t } from "../../export/frame/content.js";
import { el } from "../../export/frame/dom.js";
import { HEALTH, aboardText, board, colourOf, vehicleName } from "../../export/radiation/board.js";
import { peopleIcon, still, vehicleIcon } from "../../export/radiation/icons.js";
import { once } from "../server/link.js";
import { describeLeg } from "./reach.js";

const say = (key, values) => t(`radiation.play.${key}`, values);
const button = (id, text, enabled, onclick, look = "") =>
  el(`button${look}`, { type: "button", id, disabled: !enabled, onclick }, text);

/** `play` offers `order(text)` and `undo()`; `labels` are the hexes'. */
export function controlsFor(game, play, labels) {
  if (game.outcome) return ending(game);
  if (game.move) return moving(game, play, labels);
  return game.task.step === "choice" ? choosing(game, play) : spreading(game, play);
}

function moving(game, play, labels) {
  const { move, task, state } = game;
  const colour = colourOf(task.seat);
  const supplies = state.standings[task.seat].supplies;
  const range = say("range", { count: move.rangeLeft });
  const summary = el(
    "span",
    {},
    el("b", {}, supplies ? `${range} ${say("supplies", { count: supplies })}` : range),
    el("br"),
    say("aboard", { people: aboardText(move.aboard), count: move.freeSeats }),
  );
  const mayStop = move.mayStop[move.hex];
  // "End the move" comes first, so that it never shifts and nothing else ever takes its place.
  return [
    el(
      "div.actions",
      {},
      button("undo", say("undo"), move.undo, play.undo),
      button("stop", say("stop"), mayStop, once(() => play.order("stop")), ".primary"),
    ),
    el("div.line", {}, still(vehicleIcon(task.step, colour, move.aboard)), summary),
    HEALTH.map((_, health) => transfer(move, health, colour, play)),
    goTo(game, play, labels),
    advice(game, labels[move.hex]),
    board.contamination && service(state.standings[task.seat]),
    move.mayFly && flyOut(play),
  ];
}

const service = ({ counters, stamina }) => el("p.service", { id: "service" }, say("service", { count: counters, stamina }));

function flyOut(play) {
  const fly = once(() => confirm(say("fly_sure")) && play.order("fly"));
  return el("div.line.fly", {}, el("span", {}, say("fly_text", { count: data.driverScore })), button("fly", say("fly"), true, fly));
}

// Loading takes all who fit, as is nearly always wanted; unloading goes one by one.
function transfer({ waiting, aboard, freeSeats }, health, colour, play) {
  if (!waiting[health] && !aboard[health]) return null;
  const name = HEALTH[health];
  const count = Math.min(waiting[health], freeSeats);
  const load = () => play.order(`load ${count} ${name}`);
  return el(
    "div.line",
    {},
    still(peopleIcon(colour, waiting[health], health)),
    el("span", {}, t(`radiation.health.${name}`)),
    button(`load-${name}`, say(count ? "load" : "load_none", { count }), count > 0, once(load)),
    button(`unload-${name}`, say("unload"), aboard[health] > 0, () => play.order(`unload 1 ${name}`)),
  );
}

// The same legs as on the map, for the keyboard.
function goTo(game, play, labels) {
  const legs = labels.flatMap((label, hex) =>
    game.move.legal[hex] ? [el("option", { value: label }, describeLeg(game, hex, label))] : [],
  );
  if (!legs.length) return null;
  const hint = el("option", { value: "" }, say("where"));
  const list = el("select", { id: "legs", "aria-label": say("where") }, hint, legs);
  const go = button("go", say("go"), false, once(() => play.order(`go ${list.value}`)));
  list.addEventListener("change", () => (go.disabled = !list.value));
  return el("div.line", {}, list, go);
}

function advice({ move, state }, label) {
  if (!move.mayStop[move.hex]) return el("p.warning", {}, say("taken"));
  const dose = state.dose[move.hex];
  const fatal = state.killsDrivers[move.hex] ? ` ${t("radiation.card.kills_drivers")}` : "";
  return el(dose ? "p.warning" : "p.note", {}, say("dose_here", { label, dose }), fatal);
}

function choosing({ state, task }, play) {
  const own = (it) => it.seat === task.seat;
  const targets = state.vehicles.filter((it) => it.onBoard).sort((a, b) => own(a) - own(b));
  const title = (it) => (own(it) ? say("own", { vehicle: vehicleName(it) }) : vehicleName(it));
  const option = (it) => el("option", { value: `${it.seat + 1} ${it.kind}` }, title(it));
  const hint = el("option", { value: "" }, say("which"));
  const list = el("select", { id: "target", "aria-label": say("salvage") }, hint, targets.map(option));
  const salvage = button("salvage", say("salvage"), false, once(() => play.order(`salvage ${list.value}`)));
  list.addEventListener("change", () => (salvage.disabled = !list.value));
  return [
    el("p", {}, say("salvage_text", data.cards)),
    el("div.line", {}, list, salvage),
    el("p", {}, say("vent_text", data.cards)),
    el("div.actions", {}, button("vent", say("vent"), true, once(() => play.order("vent")))),
  ];
}

function spreading({ state }, play) {
  const boxes = state.standings.map(({ player }) => el("input", { type: "checkbox", value: player }));
  const row = ({ player, counters }, seat) =>
    el("label", {}, boxes[seat], " ", say("spread_to", { player, count: counters }));
  const chosen = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const spread = once(() => play.order(["spread", ...chosen()].join(" ")));
  return [
    el("p", {}, say("spread_text")),
    el("div", {}, state.standings.map(row)),
    el("div.actions", {}, button("spread", say("spread"), true, spread, ".primary")),
  ];
}

function ending({ outcome: [, how], written }) {
  const link = el("a", { id: "debrief", href: "files/index.html" }, say("debrief"));
  return [el("p", {}, how), written && el("p", {}, el("b", {}, link))];
}
