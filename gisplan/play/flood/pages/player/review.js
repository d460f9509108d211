// The debrief or the season's page, as written to disk, under a bar that says what comes next.

import { data, t } from "../../../../export/frame/content.js";
import { byId, el, setChildren } from "../../../../export/frame/dom.js";
import { action, turnOptions } from "../widgets.js";

const LAST_TURN = data.clocks.length - 1;
const frame = byId("review-page");
let shown = null;

// "This turn" is the one that the debrief's own slider shows, once the reader has moved it.
frame.addEventListener("load", () => {
  const slider = frame.contentDocument?.getElementById("timeline");
  let opened = false;
  const follow = () => {
    const step = frame.contentDocument.getElementById("turn-slider").valueAsNumber;
    if (opened && byId("replay-turn")) byId("replay-turn").value = Math.max(step, 1);
    opened = true;
  };
  if (!slider) return;
  opened = slider.childElementCount > 0;
  new MutationObserver(follow).observe(slider, { childList: true, subtree: true });
});

export function showReview(game, page) {
  const address = { debrief: game.debrief, season_over: "files/index.html" }[game.stage] ?? null;
  byId("review").hidden = !address;
  if (address === shown) return;
  shown = address;
  frame.contentWindow.location.replace(address ? new URL(address, location.href) : "about:blank");
  const alone = el("a", { href: address, target: "_blank" }, t("play.debrief.new_tab"));
  const ending = el("b", {}, t("play.season.over"));
  setChildren(byId("review-bar"), game.stage === "debrief" ? [result(game.result), replay(page), alone, next(game, page)] : [ending, alone]);
}

function result({ total, before }) {
  const earlier = before !== null && el("small", {}, t("play.debrief.before", { before }));
  return total !== null && el("p", { id: "result" }, el("b", {}, t("play.debrief.score", { total })), " ", earlier);
}

function replay({ server }) {
  const turns = el("select", { id: "replay-turn", "aria-label": t("play.debrief.turn") }, turnOptions(LAST_TURN, 1));
  const go = () => server.move("replay", { turn: Number(turns.value) });
  return el("div.buttons", { title: t("play.debrief.same_dice") }, turns, action("button", "replay", t("play.debrief.replay"), go));
}

function next({ season }, { server, wait }) {
  const step = !season ? "another" : season.episode < season.episodes ? "to_works" : "to_season";
  const go = (worst) => () => wait("preparing", server.move("go_on", { worst }));
  return [
    !season && action("button", "go-worst", t("play.debrief.worst"), go(true)),
    action("button.primary", "go-on-debrief", t(`play.debrief.${step}`), go(false)),
  ];
}
