// The ways to give an order on the map: what is chosen, its controls, and the text that it sends.

import { data, number, t } from "../../../../export/frame/content.js";
import { el } from "../../../../export/frame/dom.js";
import { disc } from "./pointer.js";
import { brushChoices, brushRadius, choices } from "../widgets.js";

const KEYS = { zone: "f", evacuate: "e", stay: "s", unit: "u", look: "l" };
const ONE_HEX = ["move", "supply"];

export class Tools {
  #chosen = { kind: "zone", brush: Infinity, bound: "", unit: null, job: null, from: null };
  #turn = null;

  constructor(view, onChange) {
    Object.assign(this, { hexes: view.hexes, onChange });
  }

  get kind() {
    return this.#chosen.kind;
  }

  choose(changes) {
    Object.assign(this.#chosen, { from: null }, changes);
    this.onChange();
  }

  /** A click on a unit's pin chooses it only while a unit is being asked for. */
  takesUnit(unit) {
    if (this.kind === "unit") this.#chooseUnit(unit);
    return this.kind === "unit";
  }

  #chooseUnit({ name, kind }) {
    this.choose({ unit: name, job: data.jobs[kind][0] });
  }

  /** The tool for the pointer, and the controls beside the map. */
  current(game) {
    // No unit stays chosen into the next turn, where a stray click would send it off again.
    if (game.scene.turn !== this.#turn) Object.assign(this.#chosen, { unit: null, from: null });
    this.#turn = game.scene.turn;
    const parts = { zone: this.#evacuate, evacuate: this.#evacuate, stay: this.#stay, unit: this.#unit };
    const { tool = null, prompt = "look", controls } = parts[this.kind]?.call(this, game) ?? {};
    const kinds = Object.entries(KEYS).map(([id, key]) => ({ id, key, title: t(`play.tools.${id}`) }));
    const bar = choices("tool", kinds, this.kind, (kind) => this.choose({ kind, unit: null }));
    return { tool, controls: [bar, controls, el("p.prompt", { id: "prompt" }, t(`play.prompt.${prompt}`))] };
  }

  #evacuate({ desk, scene }) {
    const isClosed = (open, n) => !open && this.#chosen.bound === `to S${n + 1}`;
    if (scene.known.shelter_open.some(isClosed)) this.#chosen.bound = "";
    const { bound } = this.#chosen;
    const brush = Math.min(this.#chosen.brush, desk.brush);
    const place = (label) => `${this.kind === "zone" ? "zone " : ""}${label} brush ${brush}`;
    const text = (label) => (bound === "convoy" ? `convoy ${place(label)}` : `evacuate ${place(label)} ${bound}`);
    const onBrush = (size) => this.choose({ brush: size === desk.brush ? Infinity : size });
    return {
      tool: {
        propose: (hex) => order(text(this.hexes.label[hex])),
        cover: (hex) => disc(this.hexes, hex, brushRadius(brush)),
      },
      prompt: bound === "convoy" ? "convoy" : this.kind,
      controls: [brushChoices(brush, onBrush, desk.brush), this.#destinations(desk, scene.known)],
    };
  }

  #destinations({ free }, { shelter_in_zone: inZone, shelter_open: open }) {
    const option = (value, title, disabled) => el("option", { value, disabled, selected: value === this.#chosen.bound }, title);
    const state = (n) => (!open[n] ? "shelter_closed" : inZone[n] ? "shelter_in_zone" : "shelter");
    const shelter = (name, n) => option(`to S${n + 1}`, t(`play.tools.${state(n)}`, { name, free: number(free[n]) }), !open[n]);
    const list = el(
      "select",
      { id: "destination", onchange: ({ target }) => this.choose({ bound: target.value }) },
      option("", t("play.tools.nearest")),
      option("convoy", t("play.tools.convoy")),
      data.shelters.map(shelter),
    );
    return el("label.field", {}, el("span", {}, t("play.tools.to")), list);
  }

  #stay() {
    return { tool: { propose: (hex) => order(`stay ${this.hexes.label[hex]}`) }, prompt: "stay" };
  }

  #unit({ scene: { units }, desk: { tasked } }) {
    const { job, from } = this.#chosen;
    const unit = units.find(({ name }) => name === this.#chosen.unit && !tasked.includes(name));
    const roster = Object.keys(data.jobs).map((kind) => this.#roster(kind, units, tasked));
    if (!unit) return { prompt: "unit", controls: roster };
    const jobs = data.jobs[unit.kind].map((id) => ({ id, title: t(`play.job.${id}`) }));
    const ready = ONE_HEX.includes(job) || from !== null;
    const places = (hex) => [from, hex].filter((each) => each !== null).map((each) => this.hexes.label[each]);
    return {
      tool: {
        propose: (hex) => ready && hex !== from && order([job, unit.name, ...places(hex)].join(" ")),
        pick: (hex) => this.choose({ from: hex === from ? null : hex }),
        cover: (hex) => [unit.hex, from ?? -1, hex].filter((each) => each >= 0),
      },
      prompt: from === null ? job : job === "corridor" ? "corridor_end" : "other_side",
      controls: [this.#chosenUnit(unit), choices("job", jobs, job, (id) => this.choose({ job: id }))],
    };
  }

  // It takes the roster's place, so that the jobs are in sight on a small screen.
  #chosenUnit({ name, kind, status, task }) {
    const other = el("button.link", { id: "other-unit", onclick: () => this.choose({ unit: null }) }, t("play.tools.other_unit"));
    return [
      el("p.chosen-unit", {}, el("b", {}, t(`flood.unit.kind.${kind}`, { name })), other),
      task && el("p.note", { id: "unit-task" }, t("flood.unit.task", { task: task.title }), " ", t(`flood.unit.status.${status}`)),
    ];
  }

  #roster(kind, units, tasked) {
    const own = units.filter((unit) => unit.kind === kind);
    const option = ({ name, status, task }) => ({
      id: name,
      title: [name, el("i", { "data-status": status })],
      note: task?.title ?? t(`flood.unit.status.${status}`),
      disabled: tasked.includes(name),
    });
    const onChoose = (name) => this.#chooseUnit({ name, kind });
    const row = choices("unit", own.map(option), null, onChoose);
    return own.length > 0 && el("div.roster", {}, el("span", {}, t(`play.tools.fleet.${kind}`)), row);
  }
}

const order = (text) => ({ name: "order", values: { text } });
