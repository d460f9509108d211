// Mouse, finger and keyboard on the map: aim at a hex, see what would happen, then do it.
//
// A tool has any of:
//   propose(hex) => {name, values}, the move that a click would play; its preview is asked for
//   pick(hex), which takes the click when nothing is proposed
//   cover(hex) => the hexes to outline under the pointer
//   stroke(hex) and lift(), to paint by dragging, and cancel() to undo a stroke that is not lifted
// With no tool, a click explains the map.

import { palette, t } from "../../../../export/frame/content.js";
import { el, setChildren } from "../../../../export/frame/dom.js";
import { Sheet } from "../../../../export/frame/map/sheet.js";
import { drawPlan } from "../marks.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const CARD_EDGE_PX = { top: 52, bottom: 30, side: 50 };

export class Pointer {
  tool = null;
  #hex = -1;
  #plan = null;
  #asking = false;
  #byTouch = false;
  #confirming = false; // the preview waits for its button, as it always does under a finger
  #empty = true;

  /** `server` is {ask, move}. Make it after the view's first redraw, so that it draws on top. */
  constructor(view, server) {
    Object.assign(this, { view, server, box: view.map.getContainer() });
    this.card = el("div.preview", { id: "preview", role: "status", hidden: true });
    this.box.after(this.card);
    view.add({ sheet: "pointer", draw: (painter) => this.#draw(painter) });
    this.sheet = new Sheet(view, "pointer").addTo(view.map);
    view.map.doubleClickZoom.disable();
    view.map.keyboard.disable();
    this.box.tabIndex = 0;
    this.box.setAttribute("aria-label", t("play.keys.map"));
    this.#listen();
  }

  /** Also call it when the game has changed, since the same hex may now give another answer. */
  take(tool) {
    this.tool = tool;
    this.box.dataset.tool = tool ? (tool.stroke ? "paint" : "order") : "look";
    this.view.map.dragging[tool?.stroke ? "disable" : "enable"]();
    if (tool) this.view.map.closePopup();
    this.#plan = null;
    this.#aim(this.#confirming ? -1 : this.#hex);
  }

  #listen() {
    const { box, view } = this;
    const hexAt = (event) => view.placeAt(view.map.mouseEventToLatLng(event)).hex;
    const onMap = ({ target }) => !target.closest(".leaflet-control, .leaflet-popup");
    let painting = false;
    box.addEventListener("pointerdown", (event) => {
      this.#byTouch = event.pointerType === "touch";
      if (painting) this.tool?.cancel?.(); // a second finger: this is a pinch
      painting = Boolean(this.tool?.stroke) && event.isPrimary && !event.button && onMap(event);
      if (painting) this.tool.stroke(hexAt(event));
    });
    box.addEventListener("pointermove", (event) => {
      const hex = onMap(event) ? hexAt(event) : -1;
      if (painting) this.tool?.stroke?.(hex);
      if (event.pointerType !== "touch" && !this.#confirming && hex !== this.#hex) this.#aim(hex);
    });
    for (const name of ["pointerup", "pointercancel"]) {
      window.addEventListener(name, () => {
        if (painting) this.tool?.[name === "pointerup" ? "lift" : "cancel"]?.();
        painting = false;
      });
    }
    box.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || this.#confirming || this.#aim(-1));
    box.addEventListener("keydown", (event) => event.target === box && this.#press(event));
    view.map.on("moveend", () => this.#placeCard());
    view.map.on("click", ({ latlng, originalEvent }) => this.#click(view.placeAt(latlng).hex, originalEvent));
  }

  // A finger cannot hover, so its tap only shows the preview, which has a button.
  #click(hex, { detail }) {
    if (!this.tool || this.tool.stroke) return;
    if (this.#byTouch && hex >= 0 && this.tool.propose?.(hex)) this.#aim(hex, true);
    else if (detail <= 1) this.#commit(hex);
  }

  // An order that calls off something under way waits for its button too.
  async #commit(hex, confirmed = false) {
    if (hex < 0) return this.#aim(hex);
    const proposal = this.tool.propose?.(hex);
    if (!proposal) return this.tool.pick?.(hex);
    if (!confirmed) {
      const plan = this.#plan?.hex === hex ? this.#plan : await this.server.ask(proposal.name, proposal.values);
      if (plan?.undoes) return this.#aim(hex, true);
    }
    if (await this.server.move(proposal.name, proposal.values)) this.#aim(-1);
  }

  #press(event) {
    const { map } = this.view;
    if (event.key in ARROWS) this.#step(ARROWS[event.key]);
    else if (event.key === "+" || event.key === "-") map.setZoom(map.getZoom() + (event.key === "+" ? 1 : -1));
    else if (event.key !== "Enter" && event.key !== " ") return;
    else if (this.#hex >= 0 && !event.repeat) this.#enter(this.#hex);
    event.preventDefault();
  }

  #enter(hex) {
    if (!this.tool) return this.view.visit(hex);
    if (!this.tool.stroke) return this.#commit(hex, this.#confirming);
    this.tool.stroke(hex);
    this.tool.lift();
  }

  #step([right, down]) {
    const { hexes, map } = this.view;
    const middle = this.view.placeAt(map.getCenter()).hex;
    const from = this.#hex >= 0 ? this.#hex : middle >= 0 ? middle : hexes.count >> 1;
    const gain = (hex) => right * (hexes.x[hex] - hexes.x[from]) + down * (hexes.y[hex] - hexes.y[from]);
    const [best] = hexes.neighbours(from).filter((hex) => gain(hex) > 0).sort((a, b) => gain(b) - gain(a));
    this.#aim(this.#hex >= 0 ? (best ?? from) : from);
    map.panInside(this.view.hexLatLng(this.#hex), { padding: [30, 30], animate: false });
  }

  #aim(hex, confirming = false) {
    // Confirm must never stand under the preview of another hex.
    if (confirming && this.#plan?.hex !== hex) this.#plan = null;
    [this.#hex, this.#confirming] = [hex, confirming];
    if (hex < 0 || !this.tool?.propose?.(hex)) this.#plan = null;
    else if (this.#plan?.hex !== hex) this.#ask();
    this.#show();
  }

  // One question at a time. If the pointer has moved on when the answer comes, ask again.
  async #ask() {
    if (this.#asking) return;
    const [hex, tool] = [this.#hex, this.tool];
    const { name, values } = tool.propose(hex);
    this.#asking = true;
    const plan = await this.server.ask(name, values).finally(() => (this.#asking = false));
    if (hex !== this.#hex || tool !== this.tool) return this.#aim(this.#hex, this.#confirming);
    this.#plan = plan && { ...plan, hex };
    this.#show();
  }

  #show() {
    const plan = this.#plan;
    const empty = !plan && this.#hex < 0 && !this.tool?.cover?.(-1).length;
    if (!empty || !this.#empty) this.sheet.draw();
    this.#empty = empty;
    this.card.hidden = !plan;
    if (!plan) return;
    const confirm = () => [
      !plan.refusal && el("button.primary", { id: "confirm", onclick: () => this.#commit(plan.hex, true) }, t("play.confirm")),
      el("button", { onclick: () => this.#aim(-1) }, t("play.cancel")),
    ];
    setChildren(this.card, planText(plan), this.#confirming && el("div.buttons", {}, confirm()));
    this.card.classList.toggle("docked", this.#confirming);
    this.card.dataset.hex = plan.hex;
    this.#placeCard();
  }

  // At the edge of the map that is further from the hex, clear of the routes that it describes.
  #placeCard() {
    if (!this.#plan) return;
    const { map } = this.view;
    const [at, size] = [map.latLngToContainerPoint(this.view.hexLatLng(this.#plan.hex)), map.getSize()];
    const { offsetWidth: width, offsetHeight: height, style } = this.card;
    const { top, bottom, side } = CARD_EDGE_PX;
    this.card.classList.toggle("high", at.y > size.y / 2);
    style.setProperty("--left", `${Math.max(0, Math.min(size.x - width - side, at.x - width / 2))}px`);
    style.setProperty("--top", `${at.y > size.y / 2 ? top : size.y - height - bottom}px`);
  }

  #draw(painter) {
    const [hex, plan] = [this.#hex, this.#plan];
    if (plan) drawPlan(painter, plan, palette.accent);
    const covered = new Set(this.tool?.cover?.(hex) ?? [hex]);
    const colour = plan?.refusal ? palette.muted : palette.ink;
    painter.outlineAreas((each) => covered.has(each), { colour, width: 1.5 });
  }
}

/** An order's or a work's description. */
function planText({ title, refusal, lines, warning }) {
  if (refusal) return el("p.warning", {}, refusal);
  return [el("b", {}, title), lines.map((line) => el("p", {}, line)), warning && el("p.warning", {}, warning)];
}

/** The hexes within `radius` steps of one. */
export function disc(hexes, centre, radius) {
  const found = new Set(centre < 0 ? [] : [centre]);
  for (let ring = 0; ring < radius; ring++) {
    for (const hex of [...found]) hexes.neighbours(hex).forEach((other) => found.add(other));
  }
  return [...found];
}
