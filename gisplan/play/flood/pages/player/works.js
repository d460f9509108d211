// Between two episodes of a season: spend the budget on the map.

import { workIcon } from "../../../../export/flood/layers/works.js";
import { palette, t } from "../../../../export/frame/content.js";
import { el } from "../../../../export/frame/dom.js";
import { Pins } from "../../../../export/frame/layers/pins.js";
import { roundBreaks, steps } from "../../../../export/frame/layers/scales.js";
import { drawPlan } from "../marks.js";
import { action, choices, planList } from "../widgets.js";

const KEPT_LAYERS = ["base", "grid", "online", "names", "shelters", "stations"];

export function worksStage(page) {
  const { view, server } = page;
  const pins = new Pins(view);
  let kind = "shelter";
  let season = null;

  const choose = (id) => {
    kind = id;
    page.refresh();
    view.redraw();
  };
  const offer = ({ kind: id, title, cost }) => ({
    id,
    title: [title, el("small", {}, t("play.works.cost", { cost }))],
    disabled: cost > season.budget,
  });

  return (game) => {
    if (!season) addLayers(view, pins, () => ({ ...season, kind }));
    season = game.season;
    pins.set([...season.built, ...season.bought].map(pin));
    const next = () => page.wait("preparing", server.move("go_on"));
    return {
      tool: { propose: (row) => ({ name: "buy", values: { kind, row } }) },
      tools: [
        el("p.hint", { id: "verdict" }, t("play.works.verdict", season)),
        el("h2", { id: "budget" }, t("play.works.budget", season)),
        choices("offer", season.offers.map(offer), kind, choose),
        el("p.prompt", {}, season.offers.find((each) => each.kind === kind).effect, " ", t("play.works.prompt")),
      ],
      desk: [
        planList(season.bought, (position) => server.move("refund", { position })),
        el("p.note", {}, t("play.works.carried")),
        el("p", {}, el("a", { href: "files/index.html", target: "_blank" }, t("play.works.so_far"))),
      ],
      onward: action("button.primary", "go-on", t("play.works.next", { episode: season.episode + 1 }), next, "n"),
    };
  };
}

function pin({ kind, title, hex }) {
  return { hex, icon: workIcon(kind, 0), title };
}

function addLayers(view, pins, seasonOf) {
  for (const layer of view.layers) {
    if (layer.title || layer.id === "pending") layer.on &&= KEPT_LAYERS.includes(layer.id);
  }
  const heat = (id, on) => {
    const scale = () => steps(roundBreaks(seasonOf().threatened), palette.heat);
    const draw = (painter) => {
      const [{ colourOf }, people] = [scale(), seasonOf()[id]];
      painter.fillHexes((hex) => colourOf(people[hex]));
    };
    const title = t(`play.works.layer.${id}`);
    view.add({ id, title, on, sheet: "areas", opacity: 0.85, draw, legend: () => [scale().legend(title)] });
  };
  heat("threatened", true);
  heat("left_behind", false);
  view.add({ id: "works", pins, draw: (painter) => drawWorks(painter, seasonOf()), legend: () => [guideKey(seasonOf())] });
}

const GUIDE = { colour: palette.ink, width: 1.8 };
const guideKey = ({ kind }) =>
  ["underpass", "sirens"].includes(kind) && { mark: "outline", ...GUIDE, label: t(`play.works.key.${kind}`) };

function drawWorks(painter, { kind, bought, underpasses, sirens }) {
  if (kind === "underpass") painter.outlineHexes((hex) => underpasses.includes(hex), GUIDE);
  if (kind === "sirens") painter.outlineAreas((hex) => sirens[hex], GUIDE);
  for (const work of bought) drawPlan(painter, work, palette.safe);
}
