// Dikes, walls and embankments, with their pumps and gates.

import { palette, t } from "../content.js";

const LINES = {
  embankment: { colour: palette.defence, width: 1.4, dash: [4, 3], cap: "butt" },
  dike: { colour: palette.defence, width: 3, casing: "#fff" },
  wall: { colour: palette.ink, width: 2.2, casing: "#fff" },
};
const POINTS = { gate: "#fff", pump: palette.defence };
const NAME = { colour: palette.defence, weight: 700, room: 4 };

export function defencesLayer({ lines, shapes, points }) {
  const kinds = Object.keys(LINES);
  const label = (kind) => t(`frame.defence.${kind}`);
  return {
    id: "defences",
    title: t("frame.defence.title"),
    draw(painter) {
      painter.lines(shapes, (row) => kinds.indexOf(lines.kind[row]), Object.values(LINES));
      points.kind.forEach((kind, row) => drawPoint(painter, points.x[row], points.y[row], kind));
      for (const { name, x, y } of [lines, points]) {
        const style = { ...NAME, shift: [0, -13] };
        name.forEach((text, row) => text && painter.label(text, x[row], y[row], style));
      }
    },
    legend: () => [
      ...kinds
        .filter((kind) => lines.kind.includes(kind))
        .map((kind) => ({ mark: "line", ...LINES[kind], label: label(kind) })),
      ...Object.entries(POINTS)
        .filter(([kind]) => points.kind.includes(kind))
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
