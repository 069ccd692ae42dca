/** A select with a list that typing filters. If its value is an array, it selects several options, shown as chips. */
/** @import { FieldInput, FieldSpec, SubmitValue } from "../types.d.ts" */
import { createElement } from "../dom.js";

const MAX_OPTIONS_WITHOUT_KEYBOARD = 25; // for fewer, a phone's on-screen keyboard would only cover the list
const MAX_LISTED_OPTIONS = 1000;
const LIST_MARGIN_PIXELS = 4;
let instanceCount = 0;

/** @implements {FieldInput} */
export class Combobox {
  input = createElement("input", { type: "text", role: "combobox", autocomplete: "off", spellcheck: false });
  chips = createElement("span", { className: "lab-chips" });
  list = createElement("div", { className: "lab-list", role: "listbox", popover: "manual", tabIndex: -1 });
  element = createElement("div", { className: "lab-input-box" }, this.chips, this.input, this.list);
  /** @type {FieldSpec} */
  spec = { kind: "select", label: "", value: null };
  isOpen = false;
  query = "";
  /** @type {string[]} the options that match `query` */
  matches = [];
  activeIndex = 0;

  /** @param {SubmitValue} submit */
  constructor(submit) {
    this.submit = submit;
    this.list.id = `lab-list-${instanceCount++}`;
    this.input.setAttribute("aria-controls", this.list.id);
    this.element.onmousedown = (event) => {
      if (event.target !== this.input) event.preventDefault(); // the input retains the focus
    };
    this.element.onclick = ({ target }) => {
      if (target !== this.input && target !== this.element) return;
      this.input.focus();
      if (!this.query) this.setOpen(!this.isOpen);
    };
    this.input.onblur = () => this.setOpen(false);
    this.input.onfocus = () => this.input.select(); // so that typing replaces the displayed value
    this.input.oninput = () => this.setOpen(true, this.input.value);
    this.input.onkeydown = (event) => {
      if (!this.isOpen) this.input.select(); // an earlier key, such as End, may have collapsed the selection
      if (!this.handleKey(event.key)) return;
      event.preventDefault();
      event.stopPropagation(); // Escape closes the list, and not the enclosing dialog
    };
  }

  /** @param {FieldSpec} spec */
  load(spec) {
    const hasValueChanged = JSON.stringify(spec.value) !== JSON.stringify(this.spec.value);
    const hasOptionsChanged = JSON.stringify(spec.options) !== JSON.stringify(this.spec.options);
    this.spec = spec;
    if (hasValueChanged && Array.isArray(spec.value)) this.chips.replaceChildren(...spec.value.map(this.createChip));
    if (this.isOpen && (hasValueChanged || hasOptionsChanged)) this.renderList();
    this.renderInput();
  }

  /** @returns {string[]} */
  get selection() {
    return /** @type {string[]} */ ([this.spec.value ?? []].flat());
  }

  /** @param {string} key @returns {boolean} whether `key` had an effect */
  handleKey(key) {
    const { isOpen, matches, activeIndex, selection } = this;
    if (!isOpen && ["ArrowDown", "ArrowUp", "Enter"].includes(key)) this.setOpen(true);
    else if (key === "ArrowDown") this.setActiveIndex(Math.min(activeIndex + 1, matches.length - 1));
    else if (key === "ArrowUp") this.setActiveIndex(Math.max(activeIndex - 1, 0));
    else if (key === "Enter" && matches.length) this.selectOption(matches[activeIndex]);
    else if (key === "Escape" && isOpen) this.setOpen(false);
    else if (key === "Backspace" && !this.query && this.chips.firstChild) this.submit(selection.slice(0, -1));
    else return false;
    return true;
  }

  /** @param {string} option */
  selectOption(option) {
    const { value } = this.spec;
    this.setOpen(false);
    if (Array.isArray(value)) this.submit([...value, option]);
    else if (option !== value) this.submit(option);
  }

  /** @param {boolean} isOpen */
  setOpen(isOpen, query = "") {
    [this.isOpen, this.query] = [isOpen, query];
    this.renderInput();
    if (!this.list.isConnected) return;
    this.list.togglePopover(isOpen);
    if (isOpen) this.renderList();
    else this.list.replaceChildren();
    for (const type of ["scroll", "resize"]) {
      if (isOpen) addEventListener(type, this.handleViewportChange, true);
      else removeEventListener(type, this.handleViewportChange, true);
    }
  }

  /** While the list is open, the input holds the query, and the value is its placeholder. */
  renderInput() {
    const { label, value, placeholder = "", options = [], accept_new_options } = this.spec;
    const text = typeof value === "string" ? value : "";
    const hasKeyboard = accept_new_options || options.length > MAX_OPTIONS_WITHOUT_KEYBOARD;
    Object.assign(this.input, {
      ariaLabel: label,
      ariaExpanded: String(this.isOpen),
      inputMode: hasKeyboard ? "text" : "none",
      placeholder: this.selection.length ? text : placeholder,
      value: this.isOpen ? this.query : text,
    });
    if (!this.isOpen) this.input.removeAttribute("aria-activedescendant");
    if (!this.isOpen && this.input.matches(":focus")) this.input.select();
  }

  renderList() {
    const { label, value, max_selections } = this.spec;
    const isFull = this.selection.length >= (max_selections ?? Infinity);
    const matches = isFull ? [] : this.findMatches();
    this.matches = matches.slice(0, MAX_LISTED_OPTIONS);
    const items = this.matches.map((option, index) => {
      const properties = { role: "option", id: `${this.list.id}-${index}`, ariaSelected: String(option === value) };
      return createElement("div", { ...properties, onclick: () => this.selectOption(option) }, option);
    });
    this.list.replaceChildren(...items);
    let note = items.length ? "" : "Nothing matches.";
    if (isFull) note = `At most ${max_selections}. Remove one first.`;
    if (matches.length > items.length) note = "Type to find the others.";
    if (note) this.list.append(createElement("div", { role: "option", ariaDisabled: "true" }, note));
    this.list.ariaLabel = label;
    this.positionList();
    this.setActiveIndex(this.query ? 0 : Math.max(this.matches.indexOf(String(value)), 0));
  }

  /** Return the unselected options that contain every word of the query: an exact match first, then prefix matches. */
  findMatches() {
    const { value, options = [], accept_new_options } = this.spec;
    const query = this.query.trim().toLowerCase();
    const words = query.split(/\s+/);
    /** @param {(text: string) => boolean} predicate */
    const filterOptions = (predicate) => options.filter((option) => predicate(option.toLowerCase()));
    const exactMatches = filterOptions((text) => text === query);
    if (accept_new_options && query && !exactMatches.length) exactMatches.push(query);
    const matches = new Set([
      ...exactMatches,
      ...filterOptions((text) => text.startsWith(query)),
      ...filterOptions((text) => words.every((word) => text.includes(word))),
    ]);
    return [...matches.difference(new Set(Array.isArray(value) ? value : []))];
  }

  /** @param {number} index */
  setActiveIndex(index) {
    this.list.children[this.activeIndex]?.classList.remove("lab-active");
    this.activeIndex = index;
    if (!(index in this.matches)) return;
    const item = this.list.children[index];
    item.classList.add("lab-active");
    item.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", item.id);
  }

  /** Move the list with the input, and close it once the input has left the viewport. */
  handleViewportChange = () => {
    const { top, bottom } = this.element.getBoundingClientRect();
    if (bottom <= 0 || top >= innerHeight) this.setOpen(false);
    else this.positionList();
  };

  /** Place the list below the input or, if it would not fit there and there is more room, above it. */
  positionList() {
    const { left, top, bottom, width } = this.element.getBoundingClientRect();
    const [roomAbove, roomBelow] = [top, innerHeight - bottom].map((room) => room - 2 * LIST_MARGIN_PIXELS);
    const isAbove = roomBelow < Math.min(this.list.scrollHeight, roomAbove, innerHeight / 3);
    Object.assign(this.list.style, {
      minWidth: `${width}px`,
      maxWidth: `${innerWidth - left - LIST_MARGIN_PIXELS}px`,
      maxHeight: `min(28.8rem, ${isAbove ? roomAbove : roomBelow}px)`,
      left: `${left}px`,
      top: isAbove ? "auto" : `${bottom + LIST_MARGIN_PIXELS}px`,
      bottom: isAbove ? `${innerHeight - top + LIST_MARGIN_PIXELS}px` : "auto",
    });
  }

  /** @param {string} option */
  createChip = (option) => {
    const onclick = () => {
      this.input.focus(); // the chip is about to be removed
      this.submit(this.selection.filter((item) => item !== option));
    };
    const properties = { ariaLabel: `Remove ${option}`, title: option, onclick };
    return createElement("button", { type: "button", ...properties }, createElement("span", {}, option));
  };
}
