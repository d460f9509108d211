// The legal moves on the map: where the vehicle can go, what it costs, and the dose there.

import { t } from "../../export/frame/content.js";
import { byId, el } from "../../export/frame/dom.js";
import { colourOf } from "../../export/radiation/board.js";
import { once } from "../server/link.js";

const suppliesFor = (move, hex) => Math.max(0, move.steps[hex] - move.rangeLeft);

/** What going to a legal hex means, in one line. */
export function describeLeg({ move, state }, hex, label) {
  const supplies = suppliesFor(move, hex);
  const parts = [
    t("radiation.play.leg", { label, count: move.steps[hex], dose: state.dose[hex] }),
    supplies > 0 && t("radiation.play.costs", { count: supplies }),
    state.killsDrivers[hex] && t("radiation.key.kills_drivers"),
    !move.mayStop[hex] && t("radiation.play.key_pass"),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** `current()` gives the game's view, and `go(hex)` is called when a legal hex is clicked. */
export function addReach(view, current, go) {
  const legal = (hex) => Boolean(current().move?.legal[hex]);
  const available = () => Boolean(current().move);
  view.add({ available, draw: (painter) => draw(painter, current()), legend: () => legend(current()) });
  const explain = view.explain;
  view.explain = (place) => (legal(place.hex) ? [] : [...explain(place), whyNot(current(), place.hex)]);
  view.map.doubleClickZoom.disable();
  view.map.on("click", ({ latlng, originalEvent }) => {
    const { hex } = view.placeAt(latlng);
    if (legal(hex)) once(() => go(hex))(originalEvent);
  });
  followPointer(view, (hex) => legal(hex) && describeLeg(current(), hex, view.hexes.label[hex]));
}

function draw(painter, { move, task }) {
  const colour = colourOf(task.seat);
  const width = painter.sized(0.04, 1.5, 3);
  const free = (hex) => move.legal[hex] && !suppliesFor(move, hex);
  const priced = (hex) => move.legal[hex] && !free(hex);
  for (const [within, thickness] of [[priced, 1], [free, width]]) {
    const stroke = { colour, width: thickness };
    painter.outlineHexes((hex) => within(hex) && move.mayStop[hex], stroke, 0.95);
    painter.outlineHexes((hex) => within(hex) && !move.mayStop[hex], { ...stroke, dash: [2, 6] }, 0.95);
  }
  painter.fillHexes((hex) => hex === move.hex && `${colour}30`);
  painter.outlineHexes((hex) => hex === move.hex, { colour, width: 2 * width, casing: "#fff" }, 1.04);
  const { x, y, radius } = painter.hexes;
  const style = { size: painter.sized(0.18, 8, 14), colour, weight: 700 };
  for (const hex of painter.visible.filter(priced)) {
    painter.label(`−${suppliesFor(move, hex)}`, x[hex] + 0.66 * radius, y[hex], style);
  }
}

function legend({ task, move }) {
  const colour = colourOf(task.seat);
  const priced = move.legal.some((legal, hex) => legal && suppliesFor(move, hex));
  return [
    { mark: "outline", colour, label: t("radiation.play.key_reach") },
    { mark: "outline", colour, dash: [2, 3], label: t("radiation.play.key_pass") },
    priced && { label: t("radiation.play.key_price") },
  ];
}

function whyNot({ move }, hex) {
  if (!move || hex < 0 || hex === move.hex) return null;
  const steps = move.steps[hex];
  const reason = steps === null ? "no_way" : steps > move.rangeLeft ? "too_far" : "taken";
  const line = t(`radiation.play.${reason}`, { count: steps ?? 0, left: move.rangeLeft });
  return { title: t("radiation.play.illegal"), lines: [line] };
}

function followPointer(view, describe) {
  const note = el("p.pointer-note", { hidden: true });
  byId("map-tools").append(note);
  const show = (text) => {
    Object.assign(note, { hidden: !text, textContent: text || "" });
    view.map.getContainer().classList.toggle("may-go", Boolean(text));
  };
  view.map.on("mousemove", ({ latlng }) => show(describe(view.placeAt(latlng).hex)));
  view.map.on("mouseout click", () => show(""));
}
