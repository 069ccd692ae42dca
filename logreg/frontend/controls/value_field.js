/** A click-to-edit value beside a slider. It accepts values between the stops, such as 1/118. */
/** @import { ValueConstraints } from "../types.d.ts" */
import { createElement, setText } from "../dom.js";
import { formatNumber, parseNumber } from "../numbers.js";

export class ValueField {
  button = createElement("button", { className: "lab-value", title: "Type a value" });
  input = createElement("input", {
    className: "lab-value-input",
    type: "text",
    hidden: true,
    ariaLabel: "Type a value",
  });
  errorMessage = createElement("p", { className: "lab-value-error", role: "alert" });
  /** @type {ValueConstraints} */
  constraints = { low: 0, high: 0 };

  /** @param {(value: number | null) => void} onSubmit */
  constructor(onSubmit) {
    this.onSubmit = onSubmit;
    this.button.onclick = () => this.startEditing();
    this.input.onblur = () => this.submit();
    this.input.onkeydown = (event) => {
      if (event.key === "Enter") this.submit();
      else if (event.key === "Escape") this.stopEditing();
      else return;
      event.preventDefault(); // otherwise the key would activate the newly focused button
    };
  }

  /** @param {ValueConstraints} constraints @param {boolean} isDisabled */
  load(constraints, isDisabled = false) {
    [this.constraints, this.button.disabled] = [constraints, isDisabled];
  }

  startEditing() {
    [this.button.hidden, this.input.hidden, this.input.value] = [true, false, this.button.textContent];
    this.input.focus();
    this.input.select();
  }

  stopEditing() {
    const hadFocus = this.input.matches(":focus");
    this.input.value = "";
    [this.button.hidden, this.input.hidden] = [false, true];
    setText(this.errorMessage, "");
    if (hadFocus) this.button.focus();
  }

  submit() {
    const { low, high, is_integer, percent, stops = [], stop_labels = [] } = this.constraints;
    const text = this.input.value.trim();
    if (!text || text === this.button.textContent) return this.stopEditing();
    const stopIndex = stop_labels.findIndex((label) => label.toLowerCase() === text.toLowerCase()); // "All rows"
    let value = stopIndex < 0 ? parseNumber(text) : stops[stopIndex];
    if (percent && value !== null && value >= 1) value /= 100; // "25" means 25%
    if (value !== null && !(low <= value && value <= high && (!is_integer || Number.isInteger(value)))) {
      const limits = [low, high].map((limit) => (percent ? `${formatNumber(100 * limit)}%` : formatNumber(limit, 10)));
      return setText(this.errorMessage, `Type ${is_integer ? "a whole" : "a"} number from ${limits.join(" to ")}.`);
    }
    this.stopEditing();
    this.onSubmit(value);
  }
}
