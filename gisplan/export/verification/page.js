// The map of hits, misses and false alarms, or of surveyed marks over the model's water.

import { data, palette, t } from "../frame/content.js";
import { openMap } from "../frame/map/view.js";

const { cells, outcomes, marks, close_m, mark_colours } = data;
const view = await openMap();

const [width, height] = [cells.cells[0].length, cells.cells.length].map((n) => n * cells.cell);
view.fit({ left: cells.left, top: cells.top, right: cells.left + width, bottom: cells.top + height });

const keyed = marks ? outcomes.slice(2, 3) : outcomes.slice(2);
view.add({
  id: "agreement",
  title: t(marks ? "verify.layer.water" : "verify.layer.agreement"),
  sheet: "areas",
  draw(painter) {
    painter.wash(palette.base.water);
    painter.image(
      cells,
      outcomes.map(({ colour }) => colour),
    );
  },
  legend: () => [
    ...keyed.map(({ name, colour }) => ({
      mark: "fill",
      colour,
      label: t(`verify.outcome.${marks ? "wet" : name}`),
    })),
    { mark: "fill", colour: palette.base.water, label: t("verify.outcome.unscored") },
  ],
});

function drawMarks(painter) {
  marks.error_m.forEach((error, row) => {
    const [x, y] = [marks.x[row], marks.y[row]];
    const colour = mark_colours[error < -close_m ? "low" : error > close_m ? "high" : "close"];
    const dot = (_, path) => (path.moveTo(x, y), path.lineTo(x + 0.01, y));
    painter.strokeEach([row], dot, { colour, width: 12, casing: "#fff" });
    const text = t("verify.error", { error_m: error });
    painter.label(text, x, y, { colour: palette.ink, weight: 700, shift: [0, -15], room: 1 });
  });
}

if (marks) {
  view.add({
    id: "marks",
    title: t("verify.layer.marks"),
    draw: drawMarks,
    legend: () =>
      Object.entries(mark_colours).map(([name, colour]) => ({
        mark: "disc",
        colour,
        label: t(`verify.mark.${name}`, { close_m }),
      })),
  });
}
view.redraw();
