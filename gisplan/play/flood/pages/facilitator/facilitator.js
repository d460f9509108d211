// The facilitator's page: the true water beside the known, and the means to steer the exercise.

import { explainPlace } from "../../../../export/flood/layers/explain.js";
import { addFloodLayers } from "../../../../export/flood/layers/layers.js";
import { forecast } from "../../../../export/flood/layers/people.js";
import { data, palette, t } from "../../../../export/frame/content.js";
import { byId, el, keepingFocus, setChildren } from "../../../../export/frame/dom.js";
import { openMap } from "../../../../export/frame/map/view.js";
import { openLink } from "../../../server/link.js";
import { pendingLayer, withForecast } from "../marks.js";
import { addMirror } from "./mirror.js";
import { showNews } from "../news.js";
import { isPlaying, showStatus, toast } from "../status.js";
import { action, planList, turnOptions } from "../widgets.js";

const view = await openMap();
const [truth, known] = [{ board: data.board }, { board: data.board }];
let game;
let place = null;

addFloodLayers(view, truth);
truth.showsTruth = true;
for (const id of ["known", "true", "flooded", "people", "forecast", "closed"]) {
  view.layer(id).on = ["true", "flooded", "people"].includes(id);
}
view.add(threatLayer());
view.explain = (clicked) => explainPlace(view, truth, clicked);
view.map.on("click", ({ latlng }) => choosePlace(view.placeAt(latlng).hex));
byId("map-tools").append(el("p.caption", {}, t("play.facilitator.truth")));
const drawMirror = addMirror(byId("mirror"), view, known, forecast(known), pendingLayer(() => game));

function threatLayer() {
  const stroke = { colour: palette.danger, width: 1.6, dash: [2, 3], cap: "butt" };
  return {
    id: "threat",
    title: t("play.facilitator.threat"),
    group: t("flood.group.water"),
    draw: (painter) => painter.outlineAreas((hex) => game.threatened[hex], stroke),
    legend: () => [{ mark: "outline", ...stroke, label: t("play.facilitator.threat") }],
  };
}

function show(next) {
  if (next.boards !== data.boards) return location.reload();
  game = next;
  known.turn = withForecast(game.scene, game.forecast);
  truth.turn = { ...known.turn, truth: game.truth };
  document.body.dataset.turn = game.scene.turn;
  listTurns(byId("rewind"), game.scene.turn);
  showStatus(game);
  keepingFocus(showPanels);
  view.redraw();
  drawMirror();
}

// Options are only added and taken away, so that an open list and its choice stay as they are.
function listTurns(list, latest) {
  const chosen = list.dataset.chosen || document.activeElement === list;
  list.append(...turnOptions(latest).slice(list.length));
  list.length = latest;
  if (!chosen) list.value = Math.max(latest - 1, 1);
}

function rewind() {
  const { value, selectedOptions } = byId("rewind");
  return confirm(t("play.facilitator.rewind_sure", { turn: selectedOptions[0].text })) && { turn: Number(value) };
}

function showPanels() {
  const { paused, score_hidden: hidden, stage, debrief, desk } = game;
  const button = (selector, id, wording, move, values) =>
    action(selector, id, t(`play.facilitator.${wording}`), () => link.move(move, values));
  const list = (heading, lines) =>
    lines.length > 0 && [el("h2", {}, t(`play.facilitator.${heading}`)), el("ul", {}, lines.map((line) => el("li", {}, line)))];
  const done = game.record.toSorted((a, b) => b.turn - a.turn).map((entry) => t("play.facilitator.done", entry));
  setChildren(
    byId("switches"),
    button("button.primary", "pause", paused ? "resume" : "pause", "pause", { paused: !paused }),
    button("button", "hide-score", hidden ? "show_score" : "hide_score", "hide_score", { hidden: !hidden }),
    isPlaying(game) && button("button", "end-turn", desk.demand ? "end_refusing" : "end_turn", "close_turn"),
    debrief && el("a", { href: debrief, target: "_blank" }, t("play.debrief.title")),
  );
  setChildren(
    byId("secrets"),
    list("secrets", [...game.secrets, ...game.truth.events.map(({ text }) => text)]),
    list("record", done),
  );
  const heading = el("h2", {}, t(`play.facilitator.stage.${stage}`));
  setChildren(byId("their-orders"), heading, planList(desk.orders));
  showNews(game);
}

function choosePlace(hex) {
  place = hex < 0 ? null : hex;
  const clear = el("button.link", { type: "button", onclick: () => choosePlace(-1) }, t("play.cancel"));
  const near = place !== null && [t("play.facilitator.near", { hex: view.hexes.label[hex] }), " ", clear];
  setChildren(byId("card-place"), near || t("play.facilitator.anywhere"));
}

// A short pause after each, so that a double click on a form's button acts once.
function onSubmit(id, move, valuesOf, after = () => {}) {
  const button = byId(id).querySelector("button");
  byId(id).addEventListener("submit", async (event) => {
    event.preventDefault();
    const values = valuesOf();
    if (!values) return;
    button.disabled = true;
    if (await link.move(move, values)) after();
    setTimeout(() => (button.disabled = false), 500);
  });
}

onSubmit("message-form", "say", () => ({ text: byId("message").value }), () => byId("message-form").reset());
onSubmit("card-form", "play_card", () => ({ kind: byId("card").value, row: place }), () => choosePlace(-1));
onSubmit("rewind-form", "rewind", rewind, () => delete byId("rewind").dataset.chosen);
byId("rewind").addEventListener("change", ({ target }) => (target.dataset.chosen = "yes"));
choosePlace(-1);
setChildren(byId("card"), data.cards.map((kind) => el("option", { value: kind }, t(`game.card_name.${kind}`))));
const link = await openLink({ onView: show, onRefusal: toast });
