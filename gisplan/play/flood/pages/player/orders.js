// A turn: the tools, the orders given so far, the mayor's demand and the way to the next turn.

import { data, t } from "../../../../export/frame/content.js";
import { el } from "../../../../export/frame/dom.js";
import { hintFor } from "./hints.js";
import { Tools } from "./tools.js";
import { action, planList } from "../widgets.js";

const MOST_PIPS = 16;

export function ordersStage(page) {
  const { server } = page;
  const tools = new Tools(page.view, page.refresh);
  page.scene.onUnit = (unit) => tools.takesUnit(unit);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && tools.choose({ unit: null }));

  return (game) => {
    const { tool, controls } = tools.current(game);
    const { orders, demand } = game.desk;
    return {
      tool,
      hint: hintFor(game, page.refresh),
      demand: demand && demandCard(demand, (text) => server.move("order", { text })),
      tools: controls,
      desk: [allowance(game.desk), planList(orders, (position) => server.move("take_back", { text: orders[position].text }))],
      onward: onward(game, page),
    };
  };
}

function allowance({ allowed, left }) {
  if (allowed === null) return el("h2", {}, t("play.desk.unlimited"));
  const pips = Array.from({ length: allowed > MOST_PIPS ? 0 : allowed }, (_, i) => el(i < left ? "i" : "i.spent"));
  return el("h2.allowance", { id: "orders-left" }, t("play.desk.left", { count: left }), el("span", {}, pips));
}

function demandCard({ text, obey, refuse, hexes }, answer) {
  const choice = (id, effect) => [action("button", id, t(`play.demand.${id}`), () => answer(id)), el("p", {}, effect)];
  const show = el("a", { href: "#status", "data-hex": hexes[0] }, t("flood.show"));
  return el("section.demand", {}, el("b", {}, text, " ", show), choice("obey", obey), choice("refuse", refuse));
}

function onward({ scene: { turn }, desk }, { server, wait }) {
  const last = turn === data.clocks.length - 1;
  const title = t(`play.desk.${desk.demand ? "end_refusing" : last ? "end_last" : "end"}`, { turn });
  const unspent = desk.left !== null && el("small", {}, t("play.desk.left", { count: desk.left }));
  const end = () => (last ? wait("writing", server.move("end_turn")) : server.move("end_turn"));
  const runOn = () => confirm(t("play.desk.run_on_sure")) && wait("running", server.move("run_on"));
  return [
    action("button.primary", "end-turn", [title, unspent], end, "n"),
    turn >= data.exact_turn && !last && !desk.demand && action("button.link", "run-on", t("play.desk.run_on"), runOn),
  ];
}
