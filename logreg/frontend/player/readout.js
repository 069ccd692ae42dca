/** The text around the panes: class legend, series values, equation and verdict. */
/** @import { ClassStyle, Equation, Frame, PlayerActions, Scene, SeriesValue } from "../types.d.ts" */
import { createElement, setText } from "../dom.js";
import { formatNumber } from "../numbers.js";
import { createSprite } from "../renderers/sprites.js";
import { findTerm, markAsTerm } from "./glossary.js";
import { createRunTable } from "./run_table.js";
import { formatSeriesValue, getSeriesCount } from "./scene.js";

/** @typedef {(frame: Frame) => void} FrameListener */

const EQUATION_NUMBER_LENGTH = 9; // characters of " − 0.0123"
const STATUS_ICONS = { converged: "✓", converging: "↓", problem: "!" };

/** An entry without `shape` has no swatch. @param {Partial<ClassStyle> & { name: string }} style */
export function createLegendEntry({ name, colour, shape }) {
  if (!shape) return createElement("span", {}, name);
  const sprite = createSprite(shape, 10, { fillStyle: colour, strokeStyle: colour });
  const swatch = createElement("canvas", { width: sprite.width, height: sprite.height });
  swatch.getContext("2d")?.putImageData(sprite, 0, 0);
  return createElement("span", {}, swatch, name);
}

/** Create the elements of a series value, and append the function that updates them to `listeners`.
 * @type {(spec: SeriesValue, listeners: FrameListener[]) => HTMLElement[]} */
export function createValueElements(spec, listeners) {
  const [valueElement, countElement] = [createElement("b"), createElement("small")];
  valueElement.dataset.series = spec.series;
  listeners.push((frame) => {
    const series = frame.trajectory.series[spec.series];
    setText(valueElement, formatSeriesValue(frame, spec.series));
    if (!series.denominator) return setText(countElement, "");
    const count = getSeriesCount(series, frame.step, frame.thresholdIndex);
    setText(countElement, ` ${count.toLocaleString("en")} of ${series.denominator.toLocaleString("en")}`);
  });
  return [valueElement, countElement];
}

/** @type {(equation: Equation, step: number) => string} */
function formatEquation({ literals, has_operator, values }, step) {
  const terms = Array.from(values[step], (value, i) => {
    if (!has_operator[i]) return formatNumber(value, 3, true) + literals[i + 1];
    return ` ${value < 0 ? "−" : "+"} ${formatNumber(Math.abs(value), 3, true)}${literals[i + 1]}`;
  });
  return literals[0] + terms.join("");
}

export class Readout {
  element = createElement("div", { className: "lab-readout" });
  /** @type {FrameListener[]} */
  listeners = [];

  layoutKey = "";

  /** Rebuild the elements if their layout changed. That restyles the whole page, so a drag must not do it each time.
   * @param {Scene} scene */
  load({ readout, run_table, trajectories, equation }) {
    const rowLayouts = run_table?.rows.map(({ trajectory_index: index }) => [index, trajectories[index].style]);
    const tableLayout = [run_table?.columns, run_table?.convergence_label, rowLayouts];
    const equationLength = equation?.literals.join(" ".repeat(EQUATION_NUMBER_LENGTH)).length;
    const layoutKey = JSON.stringify([readout, tableLayout, equationLength]);
    if (layoutKey === this.layoutKey) return;
    [this.layoutKey, this.listeners] = [layoutKey, []];
    /** @type {HTMLElement[]} */
    const items = readout.map((spec) => {
      const label = createElement("span", {}, spec.label);
      if (findTerm(spec.series)) markAsTerm(label, spec.series);
      const item = createElement("div", {}, label, " ", ...createValueElements(spec, this.listeners));
      if (spec.colour) item.style.borderColor = spec.colour;
      return item;
    });
    if (run_table) items.unshift(createRunTable(run_table, trajectories, this.listeners));
    if (equation) {
      const line = markAsTerm(createElement("p", { className: "lab-equation" }), "Equation");
      line.style.setProperty("--character-count", String(equationLength));
      this.listeners.push(({ scene, step }) => setText(line, formatEquation(scene.equation ?? equation, step)));
      items.push(line);
    }
    this.element.replaceChildren(...items);
    this.element.hidden = !items.length;
  }

  /** @param {Frame} frame */
  render(frame) {
    for (const listener of this.listeners) listener(frame);
  }

  getText() {
    const items = this.element.querySelectorAll(":scope > :not(table), tr");
    /** @param {Element} item */
    const listCells = (item) => (item instanceof HTMLTableRowElement ? [...item.cells] : [item]);
    return Array.from(items, (item) =>
      listCells(item)
        .map((cell) => cell.textContent)
        .join(", "),
    ).join(". ");
  }
}

/** The run's convergence diagnosis, with a button that applies the suggested settings. */
export class VerdictBar {
  icon = createElement("span", { className: "lab-status-icon", ariaHidden: "true" });
  heading = createElement("b");
  message = createElement("span");
  advice = createElement("span", { className: "lab-advice" });
  button = createElement("button", {}, "Try it");
  paragraph = createElement("p", {}, this.heading, " · ", this.message, " ", this.advice);
  element = createElement("div", { className: "lab-diagnosis" }, this.icon, this.paragraph, this.button);

  /** @param {PlayerActions} actions */
  constructor(actions) {
    this.actions = actions;
  }

  /** @param {Scene} scene */
  load({ verdict, timeline }) {
    this.element.hidden = !verdict;
    if (!verdict) return;
    this.icon.dataset.status = verdict.status;
    setText(this.icon, STATUS_ICONS[verdict.status]);
    setText(this.heading, `At the last ${timeline?.name.toLowerCase() ?? "step"}`);
    setText(this.message, verdict.message);
    setText(this.advice, verdict.advice);
    Object.assign(this.button, { hidden: !verdict.suggestion_label, title: verdict.suggestion_label });
    this.button.onclick = () => this.actions.commitSettings(verdict.suggested_settings);
  }
}
