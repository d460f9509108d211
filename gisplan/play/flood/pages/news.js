// The feed of bulletins, reports and cards, and the shelters as they fill.

import { data, number, t } from "../../../export/frame/content.js";
import { byId, el, setChildren } from "../../../export/frame/dom.js";

const LOUD = ["card", "message", "bulletin"];
const open = { shelters: true, earlier: false };
const RECENT = 2;

export function showNews({ feed, scene, desk }) {
  setChildren(
    byId("news"),
    el("h2", {}, t("play.news.heading")),
    el("div.feed", { id: "feed" }, feed.slice(0, RECENT).map(turnNews)),
    feed.length > RECENT && fold("earlier", el("div.feed", {}, feed.slice(RECENT).map(turnNews))),
    fold("shelters", el("p.note", {}, t("play.news.shelter_key")), el("ul.shelters", {}, shelters(scene, desk))),
  );
}

function fold(name, ...content) {
  const ontoggle = ({ target }) => (open[name] = target.open);
  const summary = el("summary", { id: `fold-${name}` }, t(`play.news.${name}`));
  return el("details", { open: open[name], ontoggle }, summary, content);
}

const visit = (hex, text) => el("a", { href: "#status", "data-hex": hex }, text);

function turnNews({ turn, lines }) {
  const item = ({ kind, text, hex }) =>
    el("li", { "data-kind": kind }, text, " ", hex !== null && visit(hex, t("flood.show")));
  const loudFirst = lines.toSorted((a, b) => LOUD.includes(b.kind) - LOUD.includes(a.kind));
  const heading = t("flood.step", { turn, clock: data.clocks[turn - 1] });
  return [el("h3", {}, heading), el("ul", {}, loudFirst.map(item))];
}

function shelters({ occupants, known }, { free }) {
  const { places, hex } = data.board.shelters;
  const share = (people, shelter) => `${(100 * people) / (places[shelter] || 1)}%`;
  const row = (shelter) => {
    const style = `--in: ${share(occupants[shelter], shelter)}; --due: ${share(places[shelter] - free[shelter], shelter)}`;
    const left = known.shelter_open[shelter] ? number(free[shelter]) : t("play.news.closed");
    const title = visit(hex[shelter], data.shelters[shelter]);
    return el("li", { style }, title, el("span", {}, left));
  };
  const taken = (shelter) => places[shelter] - free[shelter];
  return Array.from(places.keys()).sort((a, b) => taken(b) - taken(a)).map(row);
}

/** Cards and messages that were not in the view before. */
export function freshAlerts(before, now) {
  const alerts = ({ feed }) =>
    feed.flatMap(({ turn, lines }) =>
      lines.filter(({ kind }) => LOUD.includes(kind)).map(({ text, id }) => ({ key: `${turn} ${id} ${text}`, text })),
    );
  const seen = new Set(alerts(before).map(({ key }) => key));
  return alerts(now).filter(({ key }) => !seen.has(key)).map(({ text }) => text);
}
