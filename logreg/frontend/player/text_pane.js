/** A pane of tables, with a slider per weight in the manual fit view. */
/** @import { FrameListener } from "./readout.js" */
/** @import { Frame, Pane, PlayerActions, SeriesValue, TextBlock } from "../types.d.ts" */
import { createElement, onDragEnd, setText } from "../dom.js";
import { formatNumber } from "../numbers.js";
import { createValueElements } from "./readout.js";

export class TextPane {
  placeholder = createElement("p");
  tables = createElement("div");
  sliders = createElement("div", { className: "lab-sliders" });
  element = createElement("div", { className: "lab-pane lab-text", tabIndex: 0, role: "group" });
  /** @type {FrameListener[]} */
  cellListeners = [];
  /** @type {FrameListener[]} */
  sliderListeners = [];
  sliderKey = "";

  /** @param {PlayerActions} actions */
  constructor(actions) {
    this.actions = actions;
    this.element.append(this.placeholder, this.tables, this.sliders);
  }

  /** @param {Pane} pane */
  load(pane) {
    this.cellListeners = [];
    this.element.ariaLabel = pane.alt;
    this.tables.replaceChildren(...pane.blocks.flatMap((block) => this.createTable(block)));
    setText(this.placeholder, pane.playback_placeholder);
    /** @type {{ name: string, limit: number }[]} */
    const specs = pane.renderer_data.sliders ?? [];
    const names = specs.map(({ name }) => name);
    if (String(names) !== this.sliderKey) this.buildSliders(names); // rebuilding would interrupt a drag
    this.sliderKey = String(names);
    this.sliders.querySelectorAll("input").forEach((input, j) => {
      const { limit } = specs[j];
      Object.assign(input, { min: -limit, max: limit, step: limit / 200 });
    });
  }

  /** @param {TextBlock} block */
  createTable({ caption, header, rows }) {
    const headings = header.map((name) => (name ? createElement("th", { scope: "col" }, name) : createElement("td")));
    const bodyRows = rows.map((row) => createElement("tr", {}, ...row.map((content) => this.createCell(content))));
    const table = createElement("table", {}, createElement("tr", {}, ...headings), ...bodyRows);
    return [createElement("p", {}, caption), createElement("div", {}, table)];
  }

  /** @param {string | SeriesValue} content */
  createCell(content) {
    if (typeof content === "string") return createElement("td", {}, content);
    const label = createElement("small", {}, content.label);
    const cell = createElement("td", {}, ...createValueElements(content, this.cellListeners), label);
    if (content.colour) cell.style.background = content.colour;
    this.cellListeners.push(({ highlight }) =>
      cell.classList.toggle("lab-faded", highlight?.cells?.includes(content.series) === false),
    );
    return cell;
  }

  /** @param {string[]} names of the weights */
  buildSliders(names) {
    this.sliderListeners = [];
    const children = names.flatMap((name, j) => {
      const input = createElement("input", { type: "range", ariaLabel: `Weight of ${name}` });
      onDragEnd(input, () => this.actions.commitDrag());
      const valueLabel = createElement("b");
      this.sliderListeners.push(({ weights: [weights] }) => {
        input.valueAsNumber = weights[j];
        input.oninput = () => this.actions.updateDrag({ hand_weights: [...weights].with(j, input.valueAsNumber) });
        setText(valueLabel, formatNumber(weights[j], 3, true));
      });
      return [createElement("span", {}, name), input, valueLabel];
    });
    this.sliders.replaceChildren(...children);
  }

  /** @param {Frame} frame */
  render(frame) {
    this.placeholder.hidden = !(frame.isPlaying && this.placeholder.textContent);
    this.tables.hidden = !this.placeholder.hidden;
    for (const listener of [...this.cellListeners, ...this.sliderListeners]) listener(frame);
  }

  dispose() {
    this.element.remove();
  }
}
