/** A student's predictions: their persistence in localStorage, and their grading. */
/** @import { Attempt, Lesson, Step } from "./types.d.ts" */
import { parseNumber } from "../numbers.js";

// Several courses may share an origin, each under a different path.
const STORAGE_KEY = `logreg lessons ${new URL(".", document.baseURI).pathname}`;

/** @typedef {Record<string, { said: string, ran: boolean }>} Records the stored format of attempts, by step id */

class ProgressStore extends EventTarget {
  /** @type {Records} */
  records = {};
  isPersistent = true; // false if the browser blocks localStorage

  constructor() {
    super();
    this.loadRecords();
    addEventListener("storage", () => {
      this.loadRecords(); // another tab has written them
      this.dispatchEvent(new Event("change"));
    });
  }

  loadRecords() {
    try {
      this.records = { ...JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}") };
    } catch (error) {
      this.isPersistent = error instanceof SyntaxError;
    }
  }

  /** @param {Records} records */
  saveRecords(records) {
    this.records = records;
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify(records));
    } catch {
      this.isPersistent = false;
    }
    this.dispatchEvent(new Event("change"));
  }

  /** @param {{ id: string }} step @returns {Attempt} */
  getAttempt({ id }) {
    const { said = "", ran = false } = this.records[id] ?? {};
    return { prediction: said, hasRun: ran };
  }

  /** @param {{ id: string }} step @param {Attempt} attempt */
  setAttempt({ id }, { prediction, hasRun }) {
    this.saveRecords({ ...this.records, [id]: { said: prediction, ran: hasRun } });
  }

  /** @param {Lesson} lesson */
  countCompletedSteps(lesson) {
    return lesson.steps.filter((step) => this.getAttempt(step).hasRun).length;
  }

  /** @param {Lesson} lesson */
  clearLesson(lesson) {
    const ids = lesson.steps.map(({ id }) => id);
    this.saveRecords(Object.fromEntries(Object.entries(this.records).filter(([id]) => !ids.includes(id))));
  }
}

export const progressStore = new ProgressStore();

/** Append "%" to a percentage that was typed without it. @type {(step: Step, prediction: string) => string} */
export function formatPrediction(step, prediction) {
  return step.number?.percent && prediction && !/[%/]/.test(prediction) ? `${prediction}%` : prediction;
}

/** Return whether `prediction` is correct, or undefined if it is empty or free text.
 * @type {(step: Step, prediction: string) => boolean | undefined} */
export function gradePrediction(step, prediction) {
  if (!prediction || step.kind === "sentence") return undefined;
  if (!step.number) return prediction === step.answer;
  const predicted = parseNumber(formatPrediction(step, prediction));
  const displayedAnswer = parseNumber(step.answer.replace("°", "")); // rounded, and always accepted
  const { value, tolerance } = step.number;
  return predicted === displayedAnswer || Math.abs(predicted - value) <= tolerance + 1e-12 * Math.abs(value);
}

/** @param {Step} step */
export function formatAnswer({ answer, number }) {
  return number?.tolerance ? `${answer} (within ${number.within} counts as right)` : answer;
}
