// The column beside the map: the clock, the figures, the bulletin and what happened this turn.

import { number, palette, t } from "../../frame/content.js";
import { byId, el, setChildren } from "../../frame/dom.js";

const EVENTS_SHOWN = 6;
// These come after all other news, in this order.
const MINOR_KINDS = ["evacuation", "alert", "unit"];

export function showSituation(scene) {
  const { turn, showsTruth } = scene;
  const events = [...turn.events, ...(showsTruth ? turn.truth.events : [])];
  events.sort((a, b) => MINOR_KINDS.indexOf(a.kind) - MINOR_KINDS.indexOf(b.kind));
  setChildren(
    byId("situation"),
    el("p.clock", {}, el("b", {}, turn.clock), el("span", {}, turn.caption)),
    el("div.figures", {}, (showsTruth ? turn.truth : turn.known).figures.map(figure)),
    showsTruth && withAFloor(turn.truth.with_a_floor),
    el(
      "div.news",
      {},
      showsTruth && worstHit(turn.truth.worst),
      !scene.board.advice && [
        part("flood.bulletin", el("p", {}, turn.bulletin)),
        part("flood.this_turn", events.length ? eventList(events) : el("p.note", {}, t("flood.nothing_new"))),
      ],
    ),
  );
}

function figure({ kind, value }) {
  const colour = { trapped: palette.danger, out: palette.safe, closed_km: palette.water[3] }[kind];
  const amount = el("b", { style: colour && `color: ${colour}` }, number(value));
  return el("p.figure", { "data-figure": kind }, amount, el("span", {}, t(`flood.figure.${kind}`)));
}

const withAFloor = (count) => count > 0 && el("p.note", {}, t("flood.with_a_floor", { count }));

const part = (heading, content) => el("section", {}, el("h2", {}, t(heading)), content);

const visit = (hex, text) => el("a", { href: "#headline", "data-hex": hex }, text);

function worstHit(quarters) {
  const row = ({ name, hex, people }) =>
    el("li", {}, visit(hex, name), el("b", {}, number(people)));
  return quarters.length > 0 && part("flood.worst", el("ul.tally", {}, quarters.map(row)));
}

function eventList(events) {
  const item = ({ text, hex }) =>
    el(
      "li",
      {},
      text,
      " ",
      hex !== null && el("span.screen-only", {}, visit(hex, t("flood.show"))),
    );
  const rest = events.slice(EVENTS_SHOWN);
  const more = el("summary", {}, t("flood.more", { count: rest.length }));
  return [
    el("ul.events", {}, events.slice(0, EVENTS_SHOWN).map(item)),
    rest.length > 0 && el("details", {}, more, el("ul.events", {}, rest.map(item))),
  ];
}
