/** The card of a lesson step: the question before the run, and the answer, explanation and controls after it. */
/** @import { Host, Lesson, RunState, Step } from "./types.d.ts" */
import { ControlGroup } from "../controls/control_group.js";
import { createElement } from "../dom.js";
import { parseNumber } from "../numbers.js";
import { createRoute, createRouteButton } from "./links.js";
import { formatAnswer, formatPrediction, gradePrediction, progressStore } from "./progress.js";

/** Split `text` into paragraphs of plain text, with the interpolated numbers in bold.
 * @type {(text: string, className?: string) => HTMLElement[]} */
export function createParagraphs(text, className = "") {
  return text
    .split(/\n\s*\n/)
    .filter(Boolean)
    .map((paragraph) => {
      const children = paragraph.split("\0").map((segment, i) => (i % 2 ? createElement("b", {}, segment) : segment));
      return createElement("p", { className }, ...children);
    });
}

export class StepCard {
  element = createElement("section", { className: "lab-lesson lab-card" });
  resetGroup = createElement("div", { className: "lab-reset" });
  renderKey = "";

  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    this.controls = new ControlGroup((changes) => host.sendChanges(changes));
  }

  /** @param {{ lesson: Lesson, number: number, step: Step, running: RunState | null }} props */
  load({ lesson, number, step, running }) {
    const renderKey = JSON.stringify([step, Boolean(running)]);
    if (renderKey !== this.renderKey) {
      const title = createElement("h2", { tabIndex: -1 }, step.title);
      const header = createElement("header", {}, title, createElement("small", {}, step.data));
      const [top, bottom] = running
        ? this.renderExplanation(lesson, number, step)
        : this.renderQuestion(lesson, number, step);
      this.controls.clear();
      this.element.classList.toggle("lab-running", Boolean(running));
      // On a phone, the player is between the two sections.
      this.element.replaceChildren(
        createElement("div", { className: "lab-card-top" }, header, ...top),
        createElement("div", { className: "lab-card-bottom" }, ...bottom),
      );
      if (this.renderKey) title.focus({ preventScroll: true }); // the focused button has been removed
      this.renderKey = renderKey;
    }
    if (!running) return;
    this.controls.load(running.controls, running.acknowledged);
    this.resetGroup.hidden = !running.changed;
  }

  /** Return the top and bottom sections. A prediction is read-only once its experiment has been run.
   * @param {Lesson} lesson @param {number} number @param {Step} step */
  renderQuestion(lesson, number, step) {
    const { prediction, hasRun } = progressStore.getAttempt(step);
    const isLocked = hasRun && Boolean(prediction);
    const inputs = createPredictionInputs(step, prediction, (prediction) =>
      progressStore.setAttempt(step, { prediction, hasRun: false }),
    );
    const legend = createElement("legend", {}, isLocked ? "Your prediction, from before the run" : "Your prediction");
    const form = createElement(
      "form",
      {},
      createElement("fieldset", { disabled: isLocked }, legend, ...inputs),
      createElement("button", { className: "lab-button lab-primary" }, "Run the experiment"),
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      this.host.navigate(createRoute(lesson.name, number, true));
    };
    return [createParagraphs(step.question), [form]];
  }

  /** Record the step as run, and return the top and bottom sections.
   * @param {Lesson} lesson @param {number} number @param {Step} step */
  renderExplanation(lesson, number, step) {
    const { prediction } = progressStore.getAttempt(step);
    progressStore.setAttempt(step, { prediction, hasRun: true });
    const nextLabel = number < lesson.steps.length ? "Next step" : "Finish";
    const nextButton = createRouteButton(this.host, createRoute(lesson.name, number + 1), "lab-primary", nextLabel);
    this.resetGroup.replaceChildren(
      createRouteButton(this.host, createRoute(lesson.name, number, true), "", "Reset"),
      createElement("small", {}, "The text is about the run before your changes."),
    );
    const exercise = step.explore && createElement("p", {}, createElement("b", {}, "Your turn. "), step.explore);
    const explanation = createParagraphs(step.explanation);
    const scrollButton = createElement("button", { className: "lab-button lab-scroll-button" }, "Why? ↓");
    scrollButton.onclick = () => explanation[0].scrollIntoView({ behavior: "smooth", block: "center" });
    const top = [
      ...createParagraphs(step.question, "lab-aside"),
      createElement("div", { className: "lab-row" }, createFeedback(step, prediction), scrollButton),
    ];
    const bottom = [
      ...explanation,
      ...step.notes.map((note) => createElement("p", { className: "lab-aside" }, note)),
      ...step.errors.map((error) => createElement("p", { className: "lab-box lab-error" }, error)),
      createElement("div", { className: "lab-exercise" }, exercise, this.controls.element),
      createElement("div", { className: "lab-row" }, nextButton, this.resetGroup),
    ];
    return [top, bottom];
  }

  dispose() {
    this.controls.clear();
    this.element.remove();
  }
}

/** @type {(step: Step, prediction: string, onInput: (prediction: string) => void) => HTMLElement[]} */
function createPredictionInputs(step, prediction, onInput) {
  if (step.kind === "choice") {
    return step.choices.map((choice) => {
      const radio = createElement("input", { type: "radio", name: "prediction", checked: choice === prediction });
      radio.onchange = () => onInput(choice);
      return createElement("label", { className: "lab-choice" }, radio, createElement("span", {}, choice));
    });
  }
  const properties = { ariaLabel: "Your prediction", value: prediction };
  if (!step.number) {
    const placeholder = "A sentence or two";
    const textarea = createElement("textarea", { ...properties, rows: 4, maxLength: 2000, placeholder });
    textarea.oninput = () => onInput(textarea.value.trim());
    return [textarea];
  }
  const { percent, tolerance, within } = step.number;
  const input = createElement("input", { ...properties, type: "text", maxLength: 30, autocomplete: "off" });
  const validateInput = () => {
    const isValid = !input.value.trim() || Number.isFinite(parseNumber(input.value));
    input.setCustomValidity(isValid ? "" : "Type a number, such as 0.25 or 40.");
  };
  validateInput();
  input.oninput = () => {
    validateInput();
    onInput(input.value.trim());
  };
  const hint = createElement("small", {}, tolerance ? `Within ${within} counts as right.` : "Give the exact number.");
  return [createElement("div", { className: "lab-number" }, input, percent ? "%" : "", hint)];
}

/** Create the box that compares `prediction` with the answer. @type {(step: Step, prediction: string) => HTMLElement} */
export function createFeedback(step, prediction) {
  const isCorrect = gradePrediction(step, prediction);
  const quotation = `You said “${formatPrediction(step, prediction)}”. `;
  let prefix = `${quotation}${step.kind === "sentence" ? "Compare it with ours" : "The answer"}: `;
  if (isCorrect) prefix = step.number ? `${quotation}You were right: ` : "You were right: ";
  if (!prediction) prefix = "The answer: ";
  const gradeClass = isCorrect === undefined ? "" : isCorrect ? "lab-correct" : "lab-incorrect";
  const answer = createElement("b", {}, formatAnswer(step));
  return createElement("p", { className: `lab-box ${gradeClass}`, role: "status" }, prefix, answer);
}
