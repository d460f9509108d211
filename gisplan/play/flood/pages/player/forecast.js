// Before turn 1: paint where you expect people to be cut off.

import { number, palette, t } from "../../../../export/frame/content.js";
import { el } from "../../../../export/frame/dom.js";
import { faded } from "../../../../export/frame/layers/scales.js";
import { disc } from "./pointer.js";
import { action, brushChoices, brushRadius, choices } from "../widgets.js";

const MODES = { paint: "p", erase: "x", look: "l" };

/** `page` is {view, server, refresh(), showForecast(hexes)}. */
export function forecastStage(page) {
  const state = { mode: "paint", brush: 19 };
  let painted = new Set();
  let beforeStroke = null;
  let unsaved = 0;
  let saving = Promise.resolve();

  const wash = (painter) => painter.fillHexes((hex) => painted.has(hex) && faded(palette.forecast, 0.25));
  page.view.add({ available: () => document.body.dataset.stage === "briefing", draw: wash });

  const choose = (name) => (value) => {
    state[name] = value;
    page.refresh();
  };
  const cover = (hex) => disc(page.view.hexes, hex, brushRadius(state.brush));
  const stroke = (hex) => {
    const before = painted.size;
    beforeStroke ??= new Set(painted);
    for (const each of cover(hex)) painted[state.mode === "paint" ? "add" : "delete"](each);
    if (painted.size !== before) page.showForecast(painted);
  };
  // Strokes can come faster than the server answers, so they wait their turn.
  const save = () => page.server.move("paint", { hexes: [...painted] }).finally(() => (unsaved -= 1));
  const cancel = () => {
    [painted, beforeStroke] = [beforeStroke ?? painted, null];
    page.showForecast(painted);
  };
  const lift = () => {
    beforeStroke = null;
    unsaved += 1;
    saving = saving.then(save);
  };
  const begin = () => saving.then(() => page.server.move("begin"));

  return (game) => {
    if (!unsaved && !beforeStroke) painted = new Set(game.forecast);
    const people = [...painted].reduce((sum, hex) => sum + page.scene.board.no_upper_floor[hex], 0);
    const modes = Object.entries(MODES).map(([id, key]) => ({ id, key, title: t(`play.forecast.${id}`) }));
    const tally = [t("play.forecast.painted", { count: painted.size }), t("play.forecast.people", { people: number(people) })];
    return {
      forecast: painted,
      tool: state.mode === "look" ? null : { cover, stroke, lift, cancel },
      tools: [
        el("h2", {}, t("play.forecast.heading")),
        el("p.lead", {}, t("play.forecast.text")),
        choices("mode", modes, state.mode, choose("mode")),
        brushChoices(state.brush, choose("brush")),
      ],
      desk: [
        painted.size > 0 && el("p", { id: "painted" }, tally.join(" ")),
        el("p.note", {}, t("play.forecast.free")),
      ],
      onward: action("button.primary", "begin", t(painted.size ? "play.forecast.begin" : "play.forecast.skip"), begin, "n"),
    };
  };
}
