/** A setting's slider, with a text input for its value. The learning rate's track shows the rate map. */
/** @import { SendChanges, SliderSpec, Zone } from "../types.d.ts" */
import { blockKeysWhileDisabled, createElement, onDragEnd, setText } from "../dom.js";
import { findNearestIndex, formatNumber } from "../numbers.js";
import { ServerSource } from "../sources/server_source.js";
import { changeQueue } from "./change_queue.js";
import { loadLabel } from "./field.js";
import { ValueField } from "./value_field.js";

export class Slider {
  /** @type {SliderSpec} */
  spec;
  label = createElement("span", { className: "lab-label" });
  outcomeLabel = createElement("span", { className: "lab-outcome" });
  field = new ValueField((value) => changeQueue.commitSettings({ [this.spec.name]: value }, this.sendChanges));
  range = createElement("input", { className: "lab-range", type: "range" });
  map = createElement("div", { className: "lab-map", ariaHidden: "true" });
  element = createElement("div", { className: "lab-slider" });
  /** @type {SendChanges} */
  sendChanges = () => {};
  /** @type {{ startValue: number | null, stopIndex: number } | undefined} */
  drag;
  /** @type {Zone[]} */
  zones = [];
  /** @type {number | undefined} */
  mapNumber;

  /** @param {Element} parent @param {SliderSpec} spec */
  constructor(parent, spec) {
    this.spec = spec;
    this.range.oninput = () => this.updateDrag();
    onDragEnd(this.range, () => this.commitDrag());
    blockKeysWhileDisabled(this.element);
    changeQueue.addEventListener("change", this.render);
    const { button, input, errorMessage } = this.field;
    this.element.append(
      createElement("div", { className: "lab-slider-header" }, this.label, this.outcomeLabel, button, input),
      createElement("div", { className: "lab-track" }, this.map, this.range),
      errorMessage,
    );
    parent.append(this.element);
  }

  /** @param {SliderSpec} spec */
  load(spec) {
    this.spec = spec;
    const { label, stops } = spec;
    loadLabel(this.label, spec);
    Object.assign(this.range, { ariaLabel: label, max: stops.length - 1 });
    this.field.load(spec);
    this.render();
    this.fetchMap();
  }

  render = () => {
    const { stops, stop_labels } = this.spec;
    const value = changeQueue.getCurrentValue(this.spec);
    const index = value === null ? stops.length - 1 : findNearestIndex(stops, value);
    let valueLabel = this.spec.value_label;
    if (value !== this.spec.value) valueLabel = stops[index] === value ? stop_labels[index] : formatNumber(value, 6);
    const outcome = this.zones.find(({ first, last }) => first <= index && index <= last)?.outcome ?? "";
    Object.assign(this.range, { valueAsNumber: index, ariaValueText: valueLabel, ariaDescription: outcome });
    this.element.style.setProperty("--fill-fraction", String(index / (stops.length - 1)));
    this.element.classList.toggle("lab-dragging", Boolean(this.drag));
    setText(this.field.button, valueLabel);
    setText(this.outcomeLabel, outcome);
  };

  updateDrag() {
    const { name, stops } = this.spec;
    const stopIndex = this.range.valueAsNumber;
    const previous = this.drag ?? { startValue: changeQueue.getCurrentValue(this.spec), stopIndex: stopIndex - 1 };
    this.drag = { startValue: previous.startValue, stopIndex };
    const stride = stopIndex - previous.stopIndex;
    const prefetchSettings = [stride, 2 * stride, 3 * stride, 1, -1, 2, -2]
      .filter((offset) => stopIndex + offset in stops)
      .map((offset) => ({ [name]: stops[stopIndex + offset] }));
    changeQueue.updateDrag({ [name]: stops[stopIndex] }, prefetchSettings);
  }

  commitDrag() {
    const { drag, spec } = this;
    this.drag = undefined;
    if (!drag) return;
    const value = spec.stops[drag.stopIndex];
    if (value === drag.startValue) changeQueue.clearDrag();
    else changeQueue.commitSettings({ [spec.name]: value }, this.sendChanges);
  }

  /** Load the rate map if it has changed. The stale map is dimmed until the response arrives. */
  async fetchMap() {
    const { map } = this.spec;
    this.element.classList.toggle("lab-has-map", Boolean(map));
    if (map?.number === this.mapNumber) return;
    this.mapNumber = map?.number;
    this.zones = [];
    this.map.ariaBusy = "true";
    this.render();
    const json = map?.secret && (await new ServerSource(map.secret).fetchScene({}));
    if (map?.number !== this.mapNumber) return;
    this.zones = map?.zones ?? JSON.parse(json || "{}").zones ?? [];
    this.map.replaceChildren(...this.zones.map(createZoneElement));
    this.map.ariaBusy = "false";
    this.render();
  }

  dispose() {
    changeQueue.removeEventListener("change", this.render);
    if (this.drag) changeQueue.clearDrag();
    this.element.remove();
  }
}

/** @param {Zone} zone */
function createZoneElement({ outcome, first, last }) {
  const element = createElement("div", {}, createElement("span", {}, outcome));
  element.dataset.outcome = outcome;
  element.style.flexGrow = String(last - first + 1);
  return element;
}
