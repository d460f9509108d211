// Layers of people: who is in the flood zone, who is told to leave, on the way, trapped or out.

import { palette, t } from "../../frame/content.js";
import { linkEnds } from "../../frame/layers/land.js";
import { rowsOf } from "../../frame/rows.js";
import { hexLayer, roundBreaks, steps } from "../../frame/layers/scales.js";

// By the game's status: unordered, transmitting, alerted, moving, blocked, arrived, upstairs.
const OUTLINE_OF_STATUS = [
  null,
  "transmission",
  "alerted",
  "alerted",
  "alerted",
  "evacuated",
  "alerted",
];
const OUTLINE_DASH = { transmission: [0.1, 2.6], alerted: undefined, evacuated: undefined };
const OUTLINE_WEIGHT = { transmission: 1.2, alerted: 0.85, evacuated: 1.15 };
const ROUTE_WALKERS = [1, 300, 1000];
// A border round every hex with a home or two would hide where most are trapped.
const BORDER_FROM = 0.02;
const DOTS_FROM_PX = 10;
const NARROW_MAP_PX = 600;
const UNROUTED = { mark: "hatch", colour: "#c49a84", rising: false };
const UNKNOWN = { mark: "hatch", colour: palette.unknown, rising: true };
const BLOCKED = 4;
const BLOCKED_CROSS = { colour: palette.bar.vehicles };

/** What the page holds about people: the truth if it is on show, else what the centre knows. */
export const peopleOf = (scene) => (scene.showsTruth ? scene.turn.truth : scene.turn.known);

export function density({ board }) {
  const scale = steps(roundBreaks(board.no_upper_floor), palette.density);
  const valueOf = (hex) => board.no_upper_floor[hex];
  return hexLayer({ id: "density", title: t("flood.layer.density"), valueOf, scale });
}

/** The people whom the worst storm still possible would force out. The scale stays as it shrinks. */
export function zone(scene) {
  const scale = steps(roundBreaks(scene.board.no_upper_floor), palette.heat);
  const valueOf = (hex) => scene.turn.known.zone[hex];
  return hexLayer({ id: "zone", title: t("flood.layer.zone"), valueOf, scale });
}

export function forecast(scene) {
  const stroke = { colour: palette.forecast, width: 2.2, dash: [6, 4], cap: "butt" };
  const key = { mark: "outline", ...stroke, dash: [4, 2], label: t("flood.key.forecast") };
  return {
    id: "forecast",
    title: t("flood.layer.forecast"),
    draw: (painter) => painter.outlineAreas((hex) => scene.turn.forecast[hex], stroke),
    legend: () => [scene.turn.forecast.includes(1) && key],
  };
}

export function orders(scene) {
  const outlineOf = (hex) => OUTLINE_OF_STATUS[scene.turn.status[hex]];
  const kinds = Object.keys(OUTLINE_WEIGHT);
  const look = (kind) => ({ colour: palette.order[kind], dash: OUTLINE_DASH[kind] });
  const key = (kind) =>
    rowsOf(scene.turn.status).some((hex) => outlineOf(hex) === kind) && {
      mark: "outline",
      ...look(kind),
      dash: OUTLINE_DASH[kind] && [1.5, 1.5],
      label: t(`flood.key.order.${kind}`),
    };
  return {
    id: "orders",
    title: t("flood.layer.orders"),
    draw(painter) {
      for (const kind of kinds) {
        const width = OUTLINE_WEIGHT[kind] * painter.sized(0.06, 0.6, 3);
        painter.outlineHexes((hex) => outlineOf(hex) === kind, { ...look(kind), width }, 0.88);
      }
      const blocked = painter.visible.filter((hex) => scene.turn.status[hex] === BLOCKED);
      painter.crosses(blocked, painter.sized(0.13, 1.2, 6), {
        ...BLOCKED_CROSS,
        width: painter.sized(0.06, 0.8, 2),
      });
    },
    legend: () => [
      ...kinds.map(key),
      scene.turn.status.includes(BLOCKED) && {
        mark: "cross",
        ...BLOCKED_CROSS,
        label: t("flood.key.order.blocked"),
      },
    ],
  };
}

export function routes(scene) {
  const { land } = scene.board;
  const side = () => (peopleOf(scene).walkers ? peopleOf(scene) : scene.turn.truth);
  return {
    id: "routes",
    title: t("flood.layer.routes"),
    draw(painter) {
      const { walkers } = side();
      ROUTE_WALKERS.forEach((least, i) => {
        const most = ROUTE_WALKERS[i + 1] ?? Infinity;
        const links = rowsOf(walkers).filter(
          (link) => walkers[link] >= least && walkers[link] < most,
        );
        const width = (1 + 0.4 * i) * painter.sized(0.07, 0.5, 3);
        const dash = painter.hexPx > DOTS_FROM_PX ? [0.1, 1.7 * width] : [];
        painter.routes(linkEnds(land, links), { colour: palette.route, width, dash });
      });
    },
    legend: () => [
      side().walkers.some(Boolean) && {
        mark: "line",
        colour: palette.route,
        width: 2.6,
        dash: [2.4, 2],
        label: t(side() === scene.turn.truth ? "flood.key.route" : "flood.key.expected_route"),
      },
    ],
  };
}

export function outcome(scene) {
  const { board } = scene;
  const looks = {
    out: { fill: palette.safe_fill, colour: palette.safe, width: 0.9 },
    walking: { fill: palette.people.walking, colour: "#8a6d00", width: 0.8 },
    trapped: { fill: palette.danger, colour: "#fff", width: 0.8 },
  };
  const unrouted = (hex) => board.present[hex] > 0 && !board.routed[hex];
  const countOf = (kind, hex) => peopleOf(scene)[kind]?.[hex] ?? 0;
  const key = (kind) =>
    peopleOf(scene)[kind] && {
      mark: "disc",
      fill: looks[kind].fill,
      colour: kind === "trapped" ? palette.danger : looks[kind].colour,
      label: t(`flood.key.${kind}`),
    };
  return {
    id: "people",
    title: t("flood.layer.people"),
    draw(painter) {
      const hatch = painter.hatch(UNROUTED.colour, 5, UNROUTED.rising);
      painter.fillHexes((hex) => unrouted(hex) && hatch);
      const doubt = painter.hatch(UNKNOWN.colour, 5, UNKNOWN.rising);
      painter.fillHexes((hex) => countOf("unknown", hex) > 0 && doubt);
      const border = { colour: palette.danger, width: painter.sized(0.075, 0.9, 3) };
      painter.outlineAreas((hex) => countOf("trapped", hex) >= BORDER_FROM * board.disc_people, border);
      const fullPx = painter.sized(0.37, 2.2, 22);
      const radius = (count) =>
        count && Math.max(painter.sized(0.09, 1.2, 3.5), fullPx * Math.sqrt(count / board.disc_people));
      // Where a hex has several, the larger discs go under the smaller.
      const kinds = Object.keys(looks);
      const bySize = (hex) => [...kinds].sort((a, b) => countOf(b, hex) - countOf(a, hex));
      const peopled = painter.visible.filter((hex) => kinds.some((kind) => countOf(kind, hex)));
      const order = new Map(peopled.map((hex) => [hex, bySize(hex)]));
      for (const place of kinds.keys()) {
        for (const kind of kinds) {
          painter.discs(
            (hex) => order.get(hex)?.[place] === kind && radius(countOf(kind, hex)),
            looks[kind],
          );
        }
      }
    },
    legend: () => [
      key("trapped"),
      peopleOf(scene).walking?.some(Boolean) && key("walking"),
      key("out"),
      { label: t("flood.key.disc_size", { count: board.disc_people }) },
      rowsOf(board.present).some(unrouted) && { ...UNROUTED, label: t("flood.key.unrouted") },
      peopleOf(scene).unknown?.some(Boolean) && { ...UNKNOWN, label: t("flood.key.unknown_people") },
    ],
  };
}

/** How many are trapped, written on the map at the worst places. */
export function callouts(view, scene) {
  const draw = (painter) => {
    const worst = scene.turn.truth.worst.slice(0, view.map.getSize().x < NARROW_MAP_PX ? 1 : 3);
    for (const { name, hex, people: count } of worst) {
      const text = t("flood.callout", { name, count });
      painter.callout(text, painter.hexes.x[hex], painter.hexes.y[hex], palette.verdict.missed);
    }
  };
  return { id: "callouts", available: () => scene.showsTruth && view.layer("people").on, draw };
}
