// Layers of people: who must leave, who has been told to, who is on the way, cut off or out.

import { palette, t } from "../frame/content.js";
import { linkEnds, rowsOf } from "../frame/land.js";
import { hexLayer, roundBreaks, steps } from "../frame/scales.js";

// By the game's status: unordered, transmitting, alerted, moving, blocked, arrived, upstairs.
const OUTLINE_OF_STATUS = [null, "transmission", "alerted", "alerted", "alerted", "evacuated", "alerted"];
const OUTLINE_DASH = { transmission: [0.1, 2.6], alerted: undefined, evacuated: undefined };
const OUTLINE_WEIGHT = { transmission: 1.2, alerted: 0.85, evacuated: 1.15 };
const ROUTE_WALKERS = [1, 300, 1000];
export const LOST_WAY = { colour: palette.bar.vehicles, width: 1.4, dash: [4, 4], cap: "butt" };

/** What the page holds about people: the truth if it is on show, else what the centre knows. */
export const peopleOf = (scene) => (scene.showsTruth ? scene.turn.truth : scene.turn.known);

export function density({ board }) {
  const scale = steps(roundBreaks(board.must_leave), palette.density);
  const valueOf = (hex) => board.must_leave[hex];
  return hexLayer({ id: "density", title: t("flood.layer.density"), valueOf, scale });
}

export function forecast(scene) {
  const stroke = { colour: palette.forecast, width: 2.2, dash: [6, 4], cap: "butt" };
  const key = { mark: "outline", ...stroke, dash: [4, 2], label: t("flood.key.forecast") };
  return {
    id: "forecast",
    title: t("flood.layer.forecast"),
    draw: (pen) => pen.outlineAreas((hex) => scene.turn.forecast[hex], stroke),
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
    draw(pen) {
      for (const kind of kinds) {
        const width = OUTLINE_WEIGHT[kind] * pen.sized(0.06, 0.6, 3);
        pen.outlineHexes((hex) => outlineOf(hex) === kind, { ...look(kind), width }, 0.88);
      }
    },
    legend: () => kinds.map(key),
  };
}

export function routes(scene) {
  const { land, shelters } = scene.board;
  const lost = () => {
    const { hex, shelter, blocked } = peopleOf(scene).groups;
    const stuck = rowsOf(hex).filter((group) => blocked[group] && shelter[group] >= 0);
    return stuck.map((group) => [hex[group], shelters.hex[shelter[group]]]);
  };
  return {
    id: "routes",
    title: t("flood.layer.routes"),
    draw(pen) {
      const { walkers } = peopleOf(scene);
      ROUTE_WALKERS.forEach((least, i) => {
        const links = rowsOf(walkers).filter((link) => walkers[link] >= least);
        const width = (1 + 0.8 * i) * pen.sized(0.045, 0.5, 2.2);
        pen.routes(linkEnds(land, links), { colour: palette.route, width });
      });
      if (!scene.showsTruth) drawLostWays(pen, lost());
    },
    legend: () => [
      peopleOf(scene).walkers.some(Boolean) && {
        mark: "line",
        colour: palette.route,
        label: t(scene.showsTruth ? "flood.key.route" : "flood.key.expected_route"),
      },
    ],
  };
}

/** Each way is a list of hexes that ends at a destination which cannot be reached. */
export function drawLostWays(pen, ways) {
  pen.routes(ways, LOST_WAY);
  const cross = { colour: LOST_WAY.colour, width: 2.4, casing: "#fff" };
  pen.crosses(ways.map((way) => way.at(-1)), pen.sized(0.25, 3, 9), cross);
}

export function outcome(scene) {
  const { board } = scene;
  const looks = {
    out: { fill: palette.safe_fill, colour: palette.safe, width: 0.9 },
    trapped: { fill: palette.danger, colour: "#fff", width: 0.8 },
  };
  const unrouted = (hex) => board.present[hex] > 0 && !board.routed[hex];
  const countOf = (kind, hex) => peopleOf(scene)[kind]?.[hex] ?? 0;
  const key = (kind) =>
    peopleOf(scene)[kind] && {
      mark: "disc",
      fill: looks[kind].fill,
      colour: kind === "out" ? palette.safe : palette.danger,
      label: t(`flood.key.${kind}`),
    };
  return {
    id: "people",
    title: t("flood.layer.people"),
    draw(pen) {
      const hatch = pen.hatch(palette.danger, 4);
      pen.fillHexes((hex) => unrouted(hex) && hatch);
      const fullPx = pen.sized(0.46, 3, 26);
      const radius = (count) => count && Math.max(1.3, fullPx * Math.sqrt(count / board.disc_people));
      // Where a hex has both, the larger disc goes under the smaller.
      const outIsLarger = (hex) => countOf("out", hex) >= countOf("trapped", hex);
      pen.discs((hex) => outIsLarger(hex) && radius(countOf("out", hex)), looks.out);
      pen.discs((hex) => radius(countOf("trapped", hex)), looks.trapped);
      pen.discs((hex) => !outIsLarger(hex) && radius(countOf("out", hex)), looks.out);
    },
    legend: () => [
      key("trapped"),
      key("out"),
      { label: t("flood.key.disc_size", { count: board.disc_people }) },
      rowsOf(board.present).some(unrouted) && {
        mark: "hatch",
        colour: palette.danger,
        label: t("flood.key.unrouted"),
      },
    ],
  };
}
