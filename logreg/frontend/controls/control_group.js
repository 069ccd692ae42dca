/** A group of setting controls: sliders, choices and switches. */
/** @import { ControlSpec, FieldSpec, SendChanges } from "../types.d.ts" */
import { createElement } from "../dom.js";
import { changeQueue } from "./change_queue.js";
import { Field } from "./field.js";
import { Slider } from "./slider.js";

const MAX_SEGMENT_COUNT = 3; // more options use a select

/** A field that changes a setting: a switch, a select or segments, depending on the spec. */
class ChoiceControl {
  /** @type {SendChanges} */
  sendChanges = () => {};

  /** @param {Element} parent @param {ControlSpec & { acknowledged: number }} spec */
  constructor(parent, spec) {
    this.field = new Field(toFieldSpec(spec), (value) => {
      const settingValue = spec.kind === "switch" ? value : spec.stops[spec.stop_labels.indexOf(String(value))];
      changeQueue.commitSettings({ [spec.name]: settingValue }, this.sendChanges);
    });
    parent.append(this.field.element);
  }

  /** @param {ControlSpec & { acknowledged: number }} spec */
  load(spec) {
    this.field.load(toFieldSpec(spec));
  }
}

/** @param {ControlSpec & { acknowledged: number }} spec @returns {FieldSpec} */
function toFieldSpec(spec) {
  const { kind, label, help, stops, stop_labels: options } = spec;
  const value = changeQueue.getCurrentValue(spec);
  if (kind === "switch") return { kind, label, help, value };
  const isShort = stops.length <= MAX_SEGMENT_COUNT;
  return { kind: isShort ? "segments" : "select", label, help, options, value: options[stops.indexOf(value)] ?? null };
}

export class ControlGroup {
  element = createElement("div", { className: "lab-controls" });
  /** @type {{ control: Slider | ChoiceControl, container: HTMLElement }[]} */
  items = [];
  key = "";

  /** @param {SendChanges} sendChanges */
  constructor(sendChanges) {
    this.sendChanges = sendChanges;
  }

  /** Update the controls. They are rebuilt only if their names changed, so that a drag is not interrupted.
   * @param {ControlSpec[]} specs @param {number} acknowledged */
  load(specs, acknowledged) {
    const key = String(specs.map(({ name }) => name));
    if (key !== this.key) {
      this.clear();
      this.items = specs.map((spec) => this.addControl({ ...spec, acknowledged }));
      this.key = key;
    }
    this.items.forEach(({ control, container }, i) => {
      control.load({ ...specs[i], acknowledged });
      container.hidden = specs[i].is_inactive;
    });
  }

  /** @param {ControlSpec & { acknowledged: number }} spec */
  addControl(spec) {
    const container = createElement("div", { className: `lab-control lab-${spec.kind}-control` });
    const control = spec.kind === "slider" ? new Slider(container, spec) : new ChoiceControl(container, spec);
    control.sendChanges = this.sendChanges;
    this.element.append(container);
    return { control, container };
  }

  clear() {
    for (const { control } of this.items) if (control instanceof Slider) control.dispose();
    [this.items, this.key] = [[], ""];
    this.element.replaceChildren();
  }
}
