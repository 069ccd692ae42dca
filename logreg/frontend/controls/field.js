/** A labelled form field of any kind but a slider. It displays a value and reports input, and stores neither. */
/** @import { FieldInput, FieldSpec, FieldValue, SubmitValue } from "../types.d.ts" */
import { blockKeysWhileDisabled, createElement, setText } from "../dom.js";
import { ButtonGroup } from "./button_group.js";
import { Combobox } from "./combobox.js";
import { TextInput } from "./text_input.js";

const MIN_HELP_WIDTH_REM = 11; // as in field.css

/** @implements {FieldInput} */
class Checkbox {
  element = createElement("input", { type: "checkbox" });

  /** @param {SubmitValue} submit */
  constructor(submit) {
    this.element.onchange = () => submit(this.element.checked);
  }

  /** @param {FieldSpec} spec */
  load({ kind, label, value, disabled }) {
    const role = kind === "switch" ? "switch" : null;
    Object.assign(this.element, { role, ariaLabel: label, checked: value, disabled: Boolean(disabled) });
  }
}

const INPUT_CLASSES = {
  select: Combobox,
  multiselect: Combobox,
  segments: ButtonGroup,
  menu: ButtonGroup,
  tabs: ButtonGroup,
  pills: ButtonGroup,
  switch: Checkbox,
  checkbox: Checkbox,
  text: TextInput,
};

export class Field {
  label = createElement("span", { className: "lab-label" });

  /** @param {FieldSpec} spec @param {(value: FieldValue) => void} onSubmit */
  constructor(spec, onSubmit) {
    this.spec = spec;
    /** @type {FieldInput} */
    this.input = new INPUT_CLASSES[spec.kind]((value) => {
      this.load({ ...this.spec, value });
      onSubmit(value);
    });
    const tag = this.input instanceof Checkbox ? "label" : "div";
    this.element = createElement(tag, { className: `lab-field lab-is-${spec.kind}` }, this.label, this.input.element);
    blockKeysWhileDisabled(this.element);
    this.load(spec);
  }

  /** @param {FieldSpec} spec */
  load(spec) {
    this.spec = spec;
    this.label.hidden = Boolean(spec.hide_label);
    loadLabel(this.label, spec);
    this.input.load(spec);
  }
}

/** Show a control's label. Its help appears on hover and on focus.
 * @param {HTMLElement} element @param {{ label: string, help?: string }} spec */
export function loadLabel(element, { label, help }) {
  setText(element, label);
  if (!help) return;
  const alignHelp = () => {
    const availableWidth = innerWidth - element.getBoundingClientRect().left;
    const remPixels = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
    element.classList.toggle("lab-near-right-edge", availableWidth < MIN_HELP_WIDTH_REM * remPixels);
  };
  Object.assign(element, { tabIndex: 0, role: "note", ariaDescription: help });
  element.onpointerenter = element.onfocus = alignHelp;
}
