// The popup that explains a place, and the marks that its cards put on the map.
//
// A card is {title, note, lines}, all plain text, with optional `marks` and `more` ({title, marks}:
// a button that brings those into view). Marks are any of {streets, hexes, points: [{x, y}]}.

import { streetWidth } from "../layers/basemap.js";
import { palette, t } from "../content.js";
import { el } from "../dom.js";

const MARK_COLOUR = "#d6008f";
// A text of more characters than this gets a wide card, so that it need not scroll.
const LONG_TEXT = 380;
const [NARROW_PX, WIDE_PX] = [300, 460];

export class Cards {
  #popup = null;
  #cardsOf = () => [];
  #marks = [];

  constructor(view) {
    this.view = view;
    view.map.on("popupclose", ({ popup }) => popup === this.#popup && this.#mark([]) && view.redraw(["marks"]));
  }

  open(latlng, cardsOf) {
    const { map } = this.view;
    const { y } = map.getSize();
    this.#popup = L.popup({ minWidth: 190, maxHeight: Math.max(y - 130, 0.6 * y), autoPanPadding: [12, 56] }).setLatLng(latlng);
    this.#cardsOf = cardsOf;
    const marked = this.#marks.length > 0;
    if (this.#fill()) {
      this.#popup.openOn(map);
      this.#popup.getElement().querySelector(".leaflet-popup-close-button").setAttribute("aria-label", t("frame.close"));
    }
    if (marked || this.#marks.length) this.view.redraw(["marks"]);
  }

  /** Keeps an open popup true to what the map shows. */
  refresh() {
    if (this.#popup?.isOpen() && !this.#fill()) this.#popup.close();
  }

  draw(painter) {
    const stroke = { colour: MARK_COLOUR, width: 2.5, casing: "#fff" };
    const { streets: all } = this.view;
    for (const { streets = [], hexes = [], points = [] } of this.#marks) {
      const inside = new Set(hexes);
      if (inside.size) painter.outlineAreas((hex) => inside.has(hex), stroke);
      const width = streetWidth(painter, 2) + 2.5;
      painter.strokeEach(streets, (row, path) => all.shapes.trace(row, path), { ...stroke, width });
      painter.rings(points, 11, { ...stroke, width: 3, casing: palette.base.land });
    }
  }

  #fill() {
    const cards = this.#cardsOf().filter(Boolean);
    this.#mark(cards.flatMap(({ marks, more }) => [marks, more?.marks]).filter(Boolean));
    if (!cards.length) return false;
    const content = el("div", {}, cards.map((card) => this.#card(card)));
    const width = content.textContent.length > LONG_TEXT ? WIDE_PX : NARROW_PX;
    this.#popup.options.maxWidth = Math.min(width, this.view.map.getSize().x - 60);
    this.#popup.setContent(content);
    return true;
  }

  /** Returns whether there were marks before. */
  #mark(marks) {
    const had = this.#marks.length > 0;
    this.#marks = marks;
    return had;
  }

  #card({ title, note, lines = [], more }) {
    const onclick = (event) => {
      event.stopPropagation();
      this.#reveal(more.marks);
    };
    return el(
      "section.card",
      {},
      el("h3", {}, title),
      note ? el("p.note", {}, note) : null,
      more ? el("p", {}, el("button.link", { type: "button", onclick }, more.title)) : null,
      lines.filter(Boolean).map((line) => el("p", {}, line)),
    );
  }

  // The popup moves to the first point, and says only what that is, so that it hides nothing.
  #reveal(marks) {
    const { view } = this;
    const [{ x, y, title }] = marks.points;
    view.frame({ ...marks, points: [...marks.points, view.project(this.#popup.getLatLng())] });
    this.open(view.toLatLng(x, y), () => [{ title, marks }]);
  }
}
