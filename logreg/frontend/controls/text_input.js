/** A text input that is submitted on Enter or blur. With `step`, buttons and the arrow keys change its number. */
/** @import { FieldInput, FieldSpec, SubmitValue } from "../types.d.ts" */
import { createElement } from "../dom.js";

const SIGNIFICANT_DIGITS = 12; // as in ui/widgets/fields.py
/** @type {Record<string, number>} */
const KEY_DIRECTIONS = { ArrowDown: -1, ArrowUp: 1 };

/** @implements {FieldInput} */
export class TextInput {
  input = createElement("input", { type: "text", autocomplete: "off" });
  decreaseButton = createElement("button", { type: "button", tabIndex: -1 }, "−");
  increaseButton = createElement("button", { type: "button", tabIndex: -1 }, "+");
  element = createElement("div", { className: "lab-input-box" }, this.input, this.decreaseButton, this.increaseButton);
  isEditing = false;

  /** @param {SubmitValue} submit */
  constructor(submit) {
    /** @param {string} text */
    this.submitText = (text) => {
      this.isEditing = false;
      submit(text);
    };
    this.input.oninput = () => {
      this.isEditing = true;
    };
    this.input.onblur = () => this.isEditing && this.submitText(this.input.value);
    this.input.onkeydown = (event) => {
      const isStepKey = event.key in KEY_DIRECTIONS && !this.increaseButton.hidden;
      // A step starts from the submitted value, so typed text is submitted first.
      if (this.isEditing && (event.key === "Enter" || isStepKey)) this.submitText(this.input.value);
      if (isStepKey) {
        event.preventDefault();
        (KEY_DIRECTIONS[event.key] > 0 ? this.increaseButton : this.decreaseButton).click();
      }
    };
  }

  /** @param {FieldSpec} spec */
  load({ label, value, placeholder = "", max_length, step, low, high }) {
    Object.assign(this.input, { ariaLabel: label, placeholder });
    if (max_length) this.input.maxLength = max_length;
    if (!this.isEditing) this.input.value = String(value);
    for (const [button, direction] of /** @type {const} */ ([
      [this.decreaseButton, -1],
      [this.increaseButton, 1],
    ])) {
      const stepped = Number((Number(value) + direction * (step ?? 0)).toPrecision(SIGNIFICANT_DIGITS));
      const number = Math.min(Math.max(stepped, low ?? -Infinity), high ?? Infinity);
      button.ariaLabel = `${direction > 0 ? "Increase" : "Decrease"} ${label}`;
      button.hidden = !step;
      button.disabled = Number.isNaN(number) || number === Number(value);
      button.onclick = () => this.submitText(String(number));
    }
  }
}
