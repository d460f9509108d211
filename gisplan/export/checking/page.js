// The checking map: four views of one district.

import { streetWidth } from "../frame/layers/basemap.js";
import { data, palette, t } from "../frame/content.js";
import { addViews } from "../frame/controls/controls.js";
import * as land from "../frame/layers/land.js";
import { addPlaceNames } from "../frame/layers/names.js";
import { badgeIcon, Pins, shelterIcon } from "../frame/layers/pins.js";
import { decode, rowsOf } from "../frame/rows.js";
import { faded } from "../frame/layers/scales.js";
import { themeLayers } from "../frame/layers/themes.js";
import { openMap } from "../frame/map/view.js";
import { addMarking } from "./marking.js";

const VIEWS = {
  fabric: ["fabric", "guessed", "stranded"],
  links: ["roads", "structures"],
  people: ["population", "stranded", "sites"],
  terrain: ["relief", "changes", "overhang"],
};
const STRUCTURES = ["bridge", "underpass"];
const CHANGES = ["carved", "raised", "outlet", "unknown"];
const RESPONSE_SITES = ["shelter", "police", "depot", "station"];

const view = await openMap();
const { hexes, streets } = view;
const { population, elevation_m: height } = data.land;
const isStranded = (hex) => population[hex] > 0 && !hexes.active[hex];
const overhangs = (hex) => data.hexes.terrain_share[hex] < 1;
const fabricSource = (hex) => decode(data.hexes.fabric_source, hex);
const anyHex = (test) => hexes.label.some((_, hex) => test(hex));

function structuresLayer() {
  const kindOf = (street) => STRUCTURES.indexOf(decode(streets.structure, street));
  const look = (kind) => ({ colour: palette.structure[kind], width: 3.5 });
  const stroke = (painter, kind) => ({ ...look(kind), width: streetWidth(painter, 2) + 3, casing: "#fff" });
  return {
    id: "structures",
    title: t("checking.layer.structures"),
    draw: (painter) =>
      painter.lines(
        streets.shapes,
        kindOf,
        STRUCTURES.map((kind) => stroke(painter, kind)),
      ),
    legend: () =>
      STRUCTURES.map((kind) => ({
        mark: "line",
        ...look(kind),
        label: t(`land.structure.${kind}`),
      })),
  };
}

function hatchedLayer(id, wanted, colour, gapPx = 4, width = 1.5) {
  const title = t(`checking.layer.${id}`);
  return {
    id,
    title,
    available: () => anyHex(wanted),
    draw(painter) {
      const hatch = painter.hatch(colour, gapPx);
      painter.fillHexes((hex) => wanted(hex) && hatch);
      painter.outlineAreas(wanted, { colour, width });
    },
    legend: () => [{ mark: "hatch", colour, label: title }],
  };
}

function changesLayer() {
  const colours = CHANGES.map((kind) => palette.conditioning[kind]);
  const found = CHANGES.map((_, i) => data.changes.cells.some((row) => row.includes(i + 1)));
  const key = (kind, i) =>
    found[i] && { mark: "fill", colour: colours[i], label: t(`checking.change.${kind}`) };
  return {
    id: "changes",
    title: t("checking.layer.changes"),
    opacity: 0.8,
    draw: (painter) => painter.image(data.changes, [null, ...colours]),
    legend: () => CHANGES.map(key),
  };
}

function sitesLayer(id, wanted) {
  const { x, y, kind, name, capacity, assumed, source } = data.sites;
  const icon = (of, hollow) =>
    of === "shelter"
      ? shelterIcon(hollow ? 0 : 1)
      : badgeIcon(t(`land.site_letter.${of}`), palette.ink, hollow);
  const card = (site) => ({
    title: name[site] || t(`land.site.${kind[site]}`),
    note: t(`land.site.${kind[site]}`),
    lines: [
      capacity[site] > 0 && t("checking.capacity", { count: Math.round(capacity[site]) }),
      t(`checking.site_source.${source[site]}`),
    ],
  });
  const pin = (site) => ({
    x: x[site],
    y: y[site],
    icon: icon(kind[site], assumed[site]),
    title: card(site).title,
    kind: "site",
    explain: () => withPosition([card(site)], x[site], y[site]),
  });
  const rows = rowsOf(kind).filter((site) => wanted(kind[site]));
  const kinds = [...new Set(rows.map((site) => kind[site]))];
  const doubtful = rows.find((site) => assumed[site]);
  return {
    id,
    title: t(`checking.layer.${id}`),
    available: () => rows.length > 0,
    pins: new Pins(view).set(rows.map(pin)),
    legend: () => [
      ...kinds.map((of) => ({ icon: icon(of, false), label: t(`land.site.${of}`) })),
      doubtful !== undefined && { icon: icon(kind[doubtful], true), label: t("checking.hollow") },
    ],
  };
}

function hexCard(hex) {
  const { jobs, school_places: pupils, terrain_share: covered } = data.hexes;
  const whole = (count) => Math.round(count) || 0;
  const lines = [
    t("checking.counts", {
      people: population[hex],
      jobs: whole(jobs[hex]),
      pupils: whole(pupils[hex]),
    }),
    t(`checking.fabric_source.${fabricSource(hex)}`),
    Number.isFinite(height[hex]) && t("checking.height", { height_m: height[hex] }),
    isStranded(hex) && t("checking.no_route"),
    overhangs(hex) && t("checking.covered", { share: covered[hex] }),
    ...marking.hexControls(hex),
  ];
  return { ...land.hexHeading(data.land, hexes, hex), lines };
}

function streetCard(street) {
  const id = t("checking.osm_way", { id: String(data.streets.osm_id[street]) });
  return { ...land.streetHeading(streets, street), lines: [id, ...marking.streetControls(street)] };
}

// The first card also says where it is, with decimal points as a corrections file takes them.
function withPosition(cards, x, y) {
  const { lng, lat } = view.toLatLng(x, y).wrap();
  const position = t("checking.position", { lon: lng.toFixed(5), lat: lat.toFixed(5) });
  const [first = { title: t("checking.this_place") }, ...others] = cards.filter(Boolean);
  return [{ ...first, lines: [position, ...(first.lines ?? [])] }, ...others];
}

function explain(place) {
  const { hex, x, y, reach } = place;
  const shown = (id) => view.layer(id).on;
  const link = shown("roads") ? land.linkAt(data.land, hexes, place, () => true) : -1;
  const structure = (row) => shown("structures") && decode(streets.structure, row) !== "road";
  const street = streets.shapes.nearest(x, y, reach, (row) => view.closeUp || structure(row));
  const cards = [
    street >= 0 && streetCard(street),
    link >= 0 && land.linkHeading(data.land, hexes, link),
    hex >= 0 && hexCard(hex),
  ];
  return withPosition(cards, x, y);
}

const quarterOf = (hex) => hexes.quarter.code[hex] + 1;
const layers = [
  land.fabricLayer(data.land),
  ...themeLayers(view, data.themes, "hexes"),
  land.reliefLayer(data.land, hexes),
  changesLayer(),
  hatchedLayer("guessed", (hex) => fabricSource(hex) === "density", faded(palette.muted, 0.6), 11, 0.8),
  hatchedLayer("overhang", overhangs, palette.ink),
  {
    id: "quarters",
    title: t("checking.layer.quarters"),
    draw: (painter) => painter.outlineAreas(quarterOf, { colour: palette.muted, width: 1.2 }),
  },
  land.roadsLayer(data.land),
  ...themeLayers(view, data.themes, "streets"),
  structuresLayer(),
  hatchedLayer("stranded", isStranded, palette.danger),
  sitesLayer("sites", (kind) => RESPONSE_SITES.includes(kind)),
  sitesLayer("other_sites", (kind) => !RESPONSE_SITES.includes(kind)),
].map((layer) => view.add(layer));
const marking = addMarking(view);
addPlaceNames(view);
view.explain = explain;

const option = ([id, shown]) => ({ id, shown, title: t(`checking.view.${id}`) });
addViews(view, layers, Object.entries(VIEWS).map(option));
