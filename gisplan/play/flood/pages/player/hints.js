// One piece of advice at a time, during the first turns of a first episode.

import { data, t } from "../../../../export/frame/content.js";
import { el } from "../../../../export/frame/dom.js";

let wanted = true;

function topic({ scene: { turn }, desk: { orders, left } }) {
  if (turn === 1) return orders.length === 0 ? "first" : left === 0 ? "spent" : "more";
  if (turn === data.exact_turn) return "exact";
  return { 2: "waiting", 3: "places", 4: "patrols", 5: "deadline", 6: "routes" }[turn];
}

export function hintFor(game, refresh) {
  const shown = wanted && data.boards === 0 && (game.season?.episode ?? 1) === 1 && topic(game);
  const onclick = () => {
    wanted = false;
    refresh();
  };
  const dismiss = el("button.link", { id: "no-hints", onclick }, t("play.hint.dismiss"));
  return shown && el("p.hint", {}, t(`play.hint.${shown}`), " ", dismiss);
}
