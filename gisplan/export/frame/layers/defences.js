// Dikes, walls and embankments, with their pumps and gates, and what became of them in a result.

import { palette, t } from "../content.js";

const LINES = {
  embankment: { colour: palette.defence, width: 1.4, dash: [4, 3], cap: "butt" },
  dike: { colour: palette.defence, width: 3, casing: "#fff" },
  wall: { colour: palette.ink, width: 2.2, casing: "#fff" },
};
const OUTCOMES = {
  held: { colour: palette.safe, width: 3, casing: "#fff" },
  overtopped: { colour: palette.series[4], width: 3.5, casing: palette.ink },
  failed: { colour: palette.danger, width: 3.5, casing: "#fff", dash: [7, 4], cap: "butt" },
};
const STROKES = { ...LINES, ...OUTCOMES };
const POINTS = { gate: "#fff", pump: palette.defence, breach: palette.series[4], stopped: palette.ink };
const NAME = { colour: palette.defence, weight: 700, room: 4 };

export function defencesLayer({ lines, shapes, points }) {
  const kinds = Object.keys(STROKES);
  const label = (look) => t(`frame.defence.${look}`);
  const lineLooks = lines.kind.map((own, row) => (lines.outcome[row] in OUTCOMES ? lines.outcome[row] : own));
  const pointLooks = points.kind.map((own, row) => (own !== "breach" && points.outcome[row] === "failed" ? "stopped" : own));
  return {
    id: "defences",
    title: t("frame.defence.title"),
    draw(painter) {
      painter.lines(shapes, (row) => kinds.indexOf(lineLooks[row]), Object.values(STROKES));
      pointLooks.forEach((kind, row) => drawPoint(painter, points.x[row], points.y[row], kind));
      for (const { name, x, y } of [lines, points]) {
        const style = { ...NAME, shift: [0, -13] };
        name.forEach((text, row) => text && painter.label(text, x[row], y[row], style));
      }
    },
    legend: () => [
      ...kinds
        .filter((kind) => lineLooks.includes(kind))
        .map((kind) => ({ mark: "line", ...STROKES[kind], label: label(kind) })),
      ...Object.entries(POINTS)
        .filter(([kind]) => pointLooks.includes(kind))
        .map(([kind, fill]) => ({ mark: "disc", colour: palette.defence, fill, label: label(kind) })),
    ],
  };
}

function drawPoint(painter, x, y, kind) {
  const dot = (_, path) => {
    path.moveTo(x, y);
    path.lineTo(x + 0.01, y);
  };
  painter.strokeEach([kind], dot, { colour: palette.defence, width: 10, casing: "#fff" });
  painter.strokeEach([kind], dot, { colour: POINTS[kind], width: 6 });
}
