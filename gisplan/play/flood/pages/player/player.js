// The operations centre. Each stage of the game fills the same few panels, and hands over a tool.

import { explainPlace } from "../../../../export/flood/layers/explain.js";
import { addFloodLayers } from "../../../../export/flood/layers/layers.js";
import { data, t } from "../../../../export/frame/content.js";
import { byId, el, keepingFocus, setChildren } from "../../../../export/frame/dom.js";
import { openMap } from "../../../../export/frame/map/view.js";
import { openLink } from "../../../server/link.js";
import { forecastStage } from "./forecast.js";
import { addGroundSwitch, focusOnPeople, waitingLayer } from "./ground.js";
import { Pointer } from "./pointer.js";
import { pendingLayer, withForecast } from "../marks.js";
import { freshAlerts, showNews } from "../news.js";
import { ordersStage } from "./orders.js";
import { showReview } from "./review.js";
import { showStatus, toast } from "../status.js";
import { action, listenToKeys } from "../widgets.js";
import { worksStage } from "./works.js";

const PANELS = ["demand", "tools", "desk", "hint", "onward"];

const view = await openMap();
const scene = { board: data.board, turn: null };
const server = { move: (...args) => link.move(...args), ask: (...args) => link.ask(...args) };
const page = { view, scene, server, refresh, wait, showForecast };
let game, pointer, waiting;

focusOnPeople(view, data.board);
view.add(waitingLayer(scene));
addFloodLayers(view, scene);
const suitGround = addGroundSwitch(view, scene);
view.add(pendingLayer(() => game));
// A link in the feed, or a search, explains its place whatever the tool.
view.explain = (place) => (pointer.tool && !place.sought ? [] : explainPlace(view, scene, place));
const stages = { briefing: forecastStage(page), orders: ordersStage(page), works: worksStage(page) };

function show(next) {
  if (next.boards !== data.boards) return location.reload();
  const before = game;
  game = next;
  document.body.dataset.stage = game.stage;
  document.body.dataset.turn = game.scene.turn;
  suitGround(game);
  showStatus(game);
  keepingFocus(() => showNews(game));
  showReview(game, page);
  const panels = fillPanels();
  scene.turn = withForecast(game.scene, panels.forecast ?? game.forecast);
  view.redraw();
  pointer ??= new Pointer(view, server);
  pointer.take(panels.tool ?? null);
  if (!before && game.stage === "briefing" && !game.forecast.length) showBriefing();
  const alerts = before && game.stage === "orders" ? freshAlerts(before, game) : [];
  if (alerts.length) toast(alerts.join("\n"));
}

function fillPanels() {
  const panels = stages[game.stage]?.(game) ?? {};
  keepingFocus(() => PANELS.forEach((id) => setChildren(byId(id), panels[id])));
  showCurtain();
  return panels;
}

/** After a choice that the server need not hear of. */
function refresh() {
  pointer.take(fillPanels().tool ?? null);
}

function showForecast(hexes) {
  scene.turn = withForecast(game.scene, hexes);
  view.redraw(["marks"]);
}

/** Covers the page during a move that takes seconds. */
async function wait(reason, move) {
  waiting = reason;
  showCurtain();
  await move.finally(() => (waiting = null));
  showCurtain();
}

function showCurtain() {
  const held = game.stage === "waiting" && (game.score_hidden ? "held" : "unwritten");
  const reason = waiting || (game.paused && "paused") || held;
  const again = () => wait("writing", server.move("write_debrief"));
  const retry = reason === "unwritten" && action("button.primary", "retry", t("play.curtain.retry"), again);
  setChildren(byId("curtain"), reason && el("p", {}, t(`play.curtain.${reason}`), retry));
  byId("curtain").hidden = !reason;
  document.body.dataset.curtain = reason || "";
  byId("centre").inert = Boolean(waiting) || !byId("review").hidden;
}

function showBriefing() {
  byId("briefing-bulletin").textContent = game.scene.bulletin;
  byId("briefing").showModal();
  byId("briefing").scrollTop = 0;
}

byId("map-tools").append(el("div.switch", {}, el("button", { id: "help", "data-key": "?", title: t("play.briefing.again"), onclick: showBriefing }, "?")));
byId("typed").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await server.move("order", { text: byId("typed-order").value })) event.target.reset();
});
listenToKeys();
const link = await openLink({ onView: show, onRefusal: toast });
