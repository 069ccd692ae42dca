/** A choice with a button for each option: segments, a menu, tabs, or pills, of which several can be selected. */
/** @import { FieldInput, FieldSpec, SubmitValue } from "../types.d.ts" */
import { createElement } from "../dom.js";

const RADIO_ROLES = { group: "radiogroup", button: "radio", state: "aria-checked" };
/** @type {Record<string, { group: string, button: string | null, state: string }>} */
const ROLES = {
  segments: RADIO_ROLES,
  menu: RADIO_ROLES,
  tabs: { group: "tablist", button: "tab", state: "aria-selected" },
  pills: { group: "group", button: null, state: "aria-pressed" },
};
/** @type {Record<string, number>} */
const KEY_OFFSETS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

/** @implements {FieldInput} */
export class ButtonGroup {
  element = createElement("div", { className: "lab-buttons" });
  /** @type {HTMLButtonElement[]} */
  buttons = [];
  optionsJson = "";

  /** @param {SubmitValue} submit */
  constructor(submit) {
    this.submit = submit;
    this.element.onkeydown = (event) => {
      if (!(event.key in KEY_OFFSETS)) return;
      event.preventDefault();
      const index = this.buttons.indexOf(/** @type {HTMLButtonElement} */ (event.target));
      this.buttons.at((index + KEY_OFFSETS[event.key]) % this.buttons.length)?.focus();
    };
  }

  /** @param {FieldSpec} spec */
  load({ kind, label, value, options = [], captions = [], disabled }) {
    const roles = ROLES[kind];
    Object.assign(this.element, { role: roles.group, ariaLabel: label });
    // Replacing the buttons drops the focus, so it is done only if the options changed.
    if (this.optionsJson !== JSON.stringify(options)) {
      this.optionsJson = JSON.stringify(options);
      this.buttons = options.map((option, index) => {
        const caption = captions.length ? [createElement("small", {}, captions[index])] : [];
        return createElement("button", { type: "button", role: roles.button }, option, ...caption);
      });
      this.element.replaceChildren(...this.buttons);
    }
    for (const [index, option] of options.entries()) {
      const button = this.buttons[index];
      const isSelected = Array.isArray(value) ? value.includes(option) : value === option;
      button.setAttribute(roles.state, String(isSelected));
      button.disabled = Boolean(disabled);
      button.onclick = () => {
        if (Array.isArray(value))
          this.submit(isSelected ? value.filter((item) => item !== option) : [...value, option]);
        else if (!isSelected) this.submit(option);
      };
    }
  }
}
