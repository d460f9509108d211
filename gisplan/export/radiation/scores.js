// The column beside the map: tokens, each player's standing, and what happened.

import { t } from "../frame/content.js";
import { el, setChildren } from "../frame/dom.js";
import { board, colourOf } from "./board.js";

export function showTokens(element, { tokens }) {
  const total = tokens.reduce((sum, count) => sum + count, 0);
  const pips = Array.from({ length: board.boardLimit }, (_, i) => el(i < total ? "i.held" : "i"));
  const worst = Math.max(...tokens);
  const limits = { total, limit: board.boardLimit, worst, most: board.reactorLimit };
  setChildren(element, el("div.pips", {}, pips), el("p.note", {}, t("radiation.side.tokens", limits)));
}

/** `extra(seat)` may add an element to a player's row. */
export function showStandings(element, { standings }, extra = () => null) {
  setChildren(element, standings.map((standing, seat) => row(standing, seat, extra(seat))));
}

export function showEvents(element, events) {
  const item = (event) => el("li", { "data-event": event.key.split(".").slice(1).join(".") }, t(event));
  setChildren(element, events.length ? events.map(item) : el("li.note", {}, t("radiation.side.quiet")));
}

function row(standing, seat, extra) {
  const { player, team, saved, dead, stranded, drivers_saved: drivers } = standing;
  const part = (name, count) => el(`i.${name}`, { style: `flex-grow: ${count}` });
  const name = t(board.inTeams ? "radiation.player_in_team" : "radiation.player", { player, team });
  return el(
    "li.standing",
    { style: `--player: ${colourOf(seat)}`, "data-player": player },
    el("p", {}, el("b", {}, name), extra, el("span", {}, t("radiation.side.score", standing))),
    el("div.fates", {}, part("saved", saved), part("stranded", stranded), part("dead", dead)),
    el("p.note", {}, t("radiation.side.fates", { saved, stranded, dead, count: drivers })),
    board.contamination && el("p.note.counters", {}, t("radiation.side.counters", { ...standing, count: standing.counters })),
  );
}
