/** The glossary: term definitions, what each term highlights, and the tooltip that shows them. */
/** @import { Player } from "./player.js" */
/** @import { Highlight, Pane, Term } from "../types.d.ts" */
import { createElement, setText } from "../dom.js";
import { clamp } from "../numbers.js";

const TERM_SELECTOR = "[data-term], [data-trajectory], .legend .traces, .xtitle, .ytitle"; // the last three are Plotly's
const EVENT_TYPES = ["pointerover", "focusin", "keydown"];

const COST = "How wrong the model's probabilities are";
const ACCURACY = "The share of the rows that the model puts in the right class";
const TRAINING = "the rows that it learns from";
const TEST = "rows that it has never seen";

/** @type {Highlight["rowFilter"]} */
const matchNoRows = () => false;
/** @type {Highlight["rowFilter"]} */
const isTrainingRow = (row) => !row.isTest;
/** @type {Highlight["rowFilter"]} */
const isTestRow = (row) => row.isTest;
/** @type {Term} */
const COST_TERM = { definition: `${COST}: 0 is perfect, and a confident mistake costs the most.`, series: "cost" };
/** @type {Term} */
const CONVERGENCE_TERM = {
  definition: "When the run's training cost, with any penalty, came within 1% of the lowest possible and stayed there.",
};

/** @type {Map<string, Term>} */
const TERMS = new Map(
  Object.entries({
    "Cost (log loss)": COST_TERM,
    "Cost, log scale": COST_TERM,
    "Training cost": {
      definition: `${COST} on ${TRAINING}, which is the number that learning lowers.`,
      rowFilter: isTrainingRow,
      series: "Training cost",
    },
    "Test cost": { definition: `${COST} on ${TEST}: lower is better.`, rowFilter: isTestRow, series: "Test cost" },
    Accuracy: {
      definition: `${ACCURACY}.`,
      rowFilter: (row) => !row.isMisclassified,
      series: "accuracy",
      cells: ["tp", "tn"],
    },
    "Training accuracy": {
      definition: `${ACCURACY}, among ${TRAINING}.`,
      rowFilter: (row) => !row.isTest && !row.isMisclassified,
      series: "Training accuracy",
    },
    "Test accuracy": {
      definition: `${ACCURACY}, among ${TEST}.`,
      rowFilter: (row) => row.isTest && !row.isMisclassified,
      series: "Test accuracy",
    },
    Training: { definition: `How the model does on ${TRAINING}.`, rowFilter: isTrainingRow, series: "Training" },
    Test: { definition: `How the model does on ${TEST}.`, rowFilter: isTestRow, series: "Test" },
    "Test row": { definition: "A row that is kept from the model, to check what it has learnt.", rowFilter: isTestRow },
    Misclassified: {
      definition: "A row that the model puts in the wrong class.",
      rowFilter: (row) => row.isMisclassified,
    },
    Epoch: {
      definition: "One pass over all the training rows, in which the model corrects itself a little.",
      playhead: true,
    },
    Update: { definition: "One correction of the weights, from one batch of rows.", playhead: true },
    "Within 1% at epoch": CONVERGENCE_TERM,
    "Within 1% at update": CONVERGENCE_TERM,
    Threshold: {
      definition: "The probability above which the model says yes: the line in the picture.",
      rowFilter: matchNoRows,
    },
    Recall: {
      definition: "Of the rows that really are positive, the share that the model finds.",
      cells: ["tp", "fn"],
    },
    Precision: {
      definition: "Of the rows that the model calls positive, the share that really are.",
      cells: ["tp", "fp"],
    },
    Specificity: {
      definition: "Of the rows that really are negative, the share that the model clears.",
      cells: ["tn", "fp"],
    },
    F1: {
      definition: "One score for precision and recall, which is high only when both are.",
      cells: ["tp", "fp", "fn"],
    },
    Equation: {
      definition:
        "The model itself: it weighs the features into a score, and turns scores into probabilities " +
        "(for two classes with σ, the S-curve).",
      rowFilter: matchNoRows,
    },
  }),
);

/** Return the term for `text`, which may also be a class or feature name in `pane`.
 * @type {(text: string, pane?: Pane) => Term | undefined} */
export function findTerm(text, pane) {
  const { classes = [], names = [] } = pane?.renderer_data ?? {};
  const label = classes.findIndex((/** @type {{ name: string }} */ { name }) => name === text);
  if (label >= 0) {
    return {
      definition: `The rows whose true answer is ${text}: one of the classes that the model learns to tell apart.`,
      rowFilter: (row) => row.label === label,
    };
  }
  if (names.includes(text)) {
    return { definition: `${text} is a feature: something known about every row, to predict from.` };
  }
  return TERMS.get(text);
}

/** Return the term of `trigger`. A row of the run table has no definition, and only highlights its run.
 * @type {(trigger: Element, pane?: Pane) => Term | undefined} */
function findTriggerTerm(trigger, pane) {
  const trajectoryIndex = trigger.getAttribute("data-trajectory");
  if (trajectoryIndex) return { definition: "", trajectoryIndex: Number(trajectoryIndex) };
  return findTerm(trigger.getAttribute("data-term") ?? trigger.textContent, pane);
}

/** Make `element` a focusable trigger for `term`. @type {<T extends HTMLElement>(element: T, term: string) => T} */
export function markAsTerm(element, term) {
  element.dataset.term = term;
  element.tabIndex = 0;
  return element;
}

export class GlossaryTooltip {
  element = createElement("p", { className: "lab-definition", role: "status" });
  /** @type {Term | undefined} */
  activeTerm;

  /** @param {Player} player */
  constructor(player) {
    this.player = player;
    for (const type of EVENT_TYPES) document.addEventListener(type, this.updateActiveTerm);
  }

  /** Activate the hovered or focused term. Any other target, or a key press, clears it. @param {Event} event */
  updateActiveTerm = ({ type, target }) => {
    const { element: root, paneGrid } = this.player;
    if (type === "focusin" && target instanceof Element && target.contains(root)) return; // a tap focuses an ancestor
    const isInPlayer = type !== "keydown" && target instanceof Element && root.contains(target);
    const trigger = isInPlayer ? target.closest(TERM_SELECTOR) : null;
    if (!trigger && !this.activeTerm) return;
    const pane = paneGrid.plotPanes.find((view) => view.element.contains(trigger))?.pane;
    this.activeTerm = trigger ? findTriggerTerm(trigger, pane) : undefined;
    setText(this.element, this.activeTerm?.definition ?? "");
    if (trigger) this.updatePosition(trigger.getBoundingClientRect(), root.getBoundingClientRect());
    this.player.draw();
  };

  /** Position the tooltip above the trigger, or below it at the top of the player.
   * @param {DOMRect} triggerRect @param {DOMRect} playerRect */
  updatePosition(triggerRect, playerRect) {
    const { offsetWidth: width, offsetHeight: height, style } = this.element;
    const topIfAbove = triggerRect.top - playerRect.top - height - 6;
    style.left = `${clamp(triggerRect.left - playerRect.left, [0, playerRect.width - width])}px`;
    style.top = `${topIfAbove < -height / 2 ? triggerRect.bottom - playerRect.top + 6 : topIfAbove}px`;
  }

  dispose() {
    for (const type of EVENT_TYPES) document.removeEventListener(type, this.updateActiveTerm);
  }
}
