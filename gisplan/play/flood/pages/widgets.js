// Controls that several panels use.

import { data, t } from "../../../export/frame/content.js";
import { el } from "../../../export/frame/dom.js";
import { once } from "../../server/link.js";

/** A row of buttons of which one is pressed. An option is {id, title} with any of key, note, disabled. */
export function choices(name, options, chosen, onChoose) {
  const button = ({ id, title, key, note, disabled }) =>
    el(
      "button",
      { id: `${name}-${id}`, "aria-pressed": String(id === chosen), "data-key": key, title: note, disabled, onclick: () => onChoose(id) },
      title,
    );
  return el(`div.choices.${name}`, { role: "group" }, options.map(button));
}

/** A button that plays a move. `key` is its letter on the keyboard. */
export function action(selector, id, title, act, key) {
  return el(selector, { id, "data-key": key, onclick: once(act) }, title);
}

/** The brushes, by the hexes that each covers. Those above `largest` are not yet allowed. */
export function brushChoices(chosen, onChoose, largest = Infinity) {
  const option = ([size, radius], place) => ({
    id: size,
    title: String(3 * radius * (radius + 1) + 1),
    key: String(place + 1),
    disabled: size > largest,
    note: size > largest && t("play.tools.brush_later"),
  });
  return el("div.field", {}, el("span", {}, t("play.tools.brush")), choices("brush", data.brushes.map(option), chosen, onChoose));
}

export const brushRadius = (size) => new Map(data.brushes).get(size);

/** Orders or works, each with a button to take it back. */
export function planList(plans, onTakeBack) {
  const item = ({ title, refusal, warning }, position) => {
    const last = position === plans.length - 1;
    const undo = onTakeBack && action("button.link", `undo-${position}`, t("play.desk.take_back"), () => onTakeBack(position), last && "z");
    const problem = refusal ?? warning;
    return el("li", {}, el("div", {}, title, problem && el("p.warning", {}, problem)), undo);
  };
  return el("ol.plans", {}, plans.map(item));
}

/** The turns that a game can go back to. */
export function turnOptions(latest, selected) {
  const option = (turn) =>
    el("option", { value: turn, selected: turn === selected }, t("flood.step", { turn, clock: data.clocks[turn - 1] }));
  return Array.from({ length: latest }, (_, i) => option(i + 1));
}

/** A letter presses the button that bears it, unless text is being typed. */
export function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    const busy = event.target.closest("input, select, textarea, dialog[open]") || event.repeat;
    if (busy || event.ctrlKey || event.metaKey || event.altKey) return;
    const bearing = document.querySelectorAll(`button[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
    [...bearing].find((button) => !button.closest("[hidden], [inert]"))?.click();
  });
}
