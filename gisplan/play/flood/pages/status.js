// The bar along the top, and the notices that both pages show.

import { data, number, t } from "../../../export/frame/content.js";
import { byId, el, setChildren } from "../../../export/frame/dom.js";

const TOAST_MS = 5000;
const HURRY_S = 10;
let toastTimer, countdown;

export const isPlaying = ({ stage }) => stage === "briefing" || stage === "orders";

export function showStatus(game) {
  const { scene, season, desk } = game;
  const over = !isPlaying(game);
  const episode = season && t("play.season.episode", season);
  byId("clock").textContent = over ? data.clocks.at(-1) : scene.clock;
  byId("caption").textContent = [episode, game.stage === "works" ? t("play.works.heading") : scene.caption].filter(Boolean).join(" · ");
  byId("progress").value = scene.turn - (over ? 0 : 1);
  byId("bulletin").textContent = scene.bulletin;
  const vague = scene.turn < data.exact_turn;
  byId("certainty").textContent = vague ? t("play.status.exact_at", { turn: data.exact_turn }) : "";

  const known = Object.fromEntries(scene.known.figures.map(({ kind, value }) => [kind, value]));
  const tallies = {
    out: game.score_hidden ? null : known.out,
    blocked: known.blocked || null,
    free: desk.free.reduce((sum, places, shelter) => sum + places * scene.known.shelter_open[shelter], 0),
    capital: game.capital,
    credibility: season?.credibility ?? null,
  };
  setChildren(byId("tallies"), Object.entries(tallies).map(tally));
  showTimer(game);
}

function tally([kind, value]) {
  const parts = [el("b", {}, number(value)), el("span", {}, t(`play.status.${kind}`))];
  return value !== null && el("p", { "data-tally": kind }, parts);
}

// The server ends the turn. This only shows how long that will be.
function showTimer({ seconds_left: left, paused }) {
  const timer = byId("timer");
  const started = performance.now();
  const show = () => {
    const seconds = Math.max(0, Math.ceil(left - (paused ? 0 : (performance.now() - started) / 1000)));
    timer.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    timer.classList.toggle("hurry", seconds <= HURRY_S);
  };
  clearInterval(countdown);
  timer.hidden = left === null;
  if (left === null) return;
  countdown = setInterval(show, 250);
  show();
}

/** With no text, it takes the last one away. */
export function toast(text) {
  clearTimeout(toastTimer);
  Object.assign(byId("toast"), { textContent: text, hidden: !text });
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}
