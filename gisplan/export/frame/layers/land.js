// Layers and explanations of the land itself, from land.py. Each layer is ready for `view.add`.

import { palette, t } from "../content.js";
import { decode, rowsOf } from "../rows.js";
import { fabricColour, steps } from "./scales.js";

const ROAD_WIDTHS = [0, 0.8, 1.5, 2.2, 3.2];
// Where each class starts, as a share of the hexes: closer together where the water goes.
const ALTITUDE_SHARES = [0, 0.15, 0.35, 0.6, 0.85];
const HOLLOW_SHARES = [0, 0.1, 0.19, 0.27];

export const linkEnds = ({ links }, rows) => rows.map((link) => [links.a[link], links.b[link]]);

export function fabricLayer({ fabric }) {
  const colours = fabric.names.map(fabricColour);
  return {
    id: "fabric",
    title: t("land.layer.fabric"),
    sheet: "areas",
    opacity: 0.7,
    draw: (painter) => painter.fillHexes((hex) => colours[fabric.code[hex]]),
    legend: () => fabric.titles.map((label, i) => ({ mark: "fill", colour: colours[i], label })),
  };
}

/** Links by class, and permanent barriers. */
export function roadsLayer(land) {
  const { rank } = land.links;
  const ofRank = (wanted) => linkEnds(land, rowsOf(rank).filter((link) => rank[link] === wanted));
  const stroke = (level) => ({ colour: palette.road[level], width: ROAD_WIDTHS[level] });
  const key = (level) => ({ mark: "line", ...stroke(level), label: t(`land.link_class.${level}`) });
  return {
    id: "roads",
    title: t("land.layer.roads"),
    draw(painter) {
      for (const level of [1, 2, 3, 4]) {
        const width = ROAD_WIDTHS[level] * painter.sized(0.04, 0.4, 1.5);
        painter.routes(ofRank(level), { ...stroke(level), width });
      }
      painter.bars(ofRank(0), { colour: palette.bar.barrier, width: painter.sized(0.06, 0.6, 4) }, 0.8);
    },
    legend: () => [
      ...[4, 3, 2, 1].map(key),
      { mark: "bar", colour: palette.bar.barrier, label: t("land.link_class.0") },
    ],
  };
}

/** Altitude, or how far each hex lies below those around it. */
export function reliefLayer({ elevation_m, fabric }, hexes) {
  // The sea is level, and would fill the lowest classes by itself.
  const height = Float64Array.from(elevation_m, (own, hex) => (decode(fabric, hex) === "water" ? NaN : own));
  // Small in pits and along valley floors at any altitude, which is where rain gathers.
  const rise = height.map((own, hex) => {
    const around = hexes.neighbours(hex).map((other) => height[other]);
    return own - Math.min(own, ...around.filter(Number.isFinite));
  });
  const hollowColours = [...palette.hollow.toReversed(), palette.base.land];
  const ways = {
    altitude: { values: height, scale: steps(breaksAt(height, ALTITUDE_SHARES, 1), palette.relief) },
    hollows: { values: rise, scale: steps(breaksAt(rise, HOLLOW_SHARES, 10), hollowColours) },
  };
  return {
    id: "relief",
    title: t("land.layer.relief"),
    sheet: "areas",
    opacity: 0.75,
    choices: Object.keys(ways).map((id) => ({ id, title: t(`land.relief.${id}`) })),
    choice: "altitude",
    draw(painter) {
      const { values, scale } = ways[this.choice];
      painter.fillHexes((hex) => scale.colourOf(values[hex]));
    },
    legend() {
      return [ways[this.choice].scale.legend(t(`land.relief_key.${this.choice}`))];
    },
  };
}

function breaksAt(heights, shares, perMetre) {
  const sorted = heights.filter(Number.isFinite).sort();
  if (!sorted.length) return [0];
  const at = (share) => Math.floor(perMetre * sorted[Math.floor(share * sorted.length)]) / perMetre;
  return [...new Set(shares.map(at))];
}

/** The head of a hex's card: its label, quarter and fabric. */
export function hexHeading({ fabric }, hexes, hex) {
  const facts = { quarter: hexes.quarterOf(hex), fabric: fabric.titles[fabric.code[hex]] };
  return { title: t("land.hex", { label: hexes.label[hex] }), note: t("land.hex_note", facts) };
}

/** The head of a street's card: its name, and what kind of way it is. */
export function streetHeading(streets, street) {
  const structure = decode(streets.structure, street);
  const kind =
    structure === "road" ? `street_rank.${streets.rank[street]}` : `structure.${structure}`;
  return {
    title: decode(streets.name, street) || t("land.unnamed_street"),
    note: t(`land.${kind}`),
  };
}

/** The link whose edge is under a click, or -1. */
export function linkAt({ links }, hexes, { hex, x, y, reach }, wanted) {
  const near = (link) => {
    if (links.a[link] !== hex && links.b[link] !== hex) return false;
    const [ax, ay, bx, by] = hexes.edge(links.a[link], links.b[link]);
    const distance = Math.hypot(x - (ax + bx) / 2, y - (ay + by) / 2);
    return wanted(link) && distance < Math.min(2 * reach, 0.4 * hexes.radius);
  };
  return links.a.findIndex((_, link) => near(link));
}

/** The head of a link's card. */
export function linkHeading({ links }, { label }, link) {
  const structure = decode(links.structure, link);
  const facts = [
    decode(links.name, link),
    t(`land.link_class.${links.rank[link]}`),
    links.rank[link] > 0 && structure !== "road" && t(`land.structure.${structure}`),
  ];
  const ends = { a: label[links.a[link]], b: label[links.b[link]] };
  return { title: t("land.link", ends), note: facts.filter(Boolean).join(" · ") };
}
