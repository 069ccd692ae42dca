/** A lesson's summary page, and its downloadable answer sheet. */
/** @import { Host, Lesson, Step } from "./types.d.ts" */
import { createElement } from "../dom.js";
import { createFeedback, createParagraphs } from "./card.js";
import { createRoute, createRouteButton, createRouteLink } from "./links.js";
import { createClearButton } from "./list.js";
import { formatAnswer, formatPrediction, gradePrediction, progressStore } from "./progress.js";

const PRACTICE_NOTICE =
  "This is practice, not a secure exam: the answers are in the page, and the sheet can be edited.";
const ANSWER_SHEET_CSS = `
  body { max-width: 44rem; margin: 2rem auto; padding: 0 1rem; font: 1rem / 1.45 system-ui, sans-serif; }
  * { overflow-wrap: anywhere; }
  h2 { margin-top: 1.6rem; font-size: 1.1rem; }
  dl { display: grid; grid-template-columns: 9rem 1fr; gap: 0.3rem; }
  dt { font-weight: 600; }
  dd { margin: 0; white-space: pre-wrap; }`;

/** @type {(host: Host, props: { lesson: Lesson, steps: Step[] }) => Node[]} */
export function renderSummary(host, { lesson, steps }) {
  const items = steps.map((step, i) => {
    const { prediction, hasRun } = progressStore.getAttempt(step);
    const title = createElement(
      "h3",
      {},
      createRouteLink(host, createRoute(lesson.name, i + 1, hasRun), "", `${i + 1}. ${step.title}`),
    );
    const result = hasRun
      ? createFeedback(step, prediction)
      : createElement("p", { className: "lab-box" }, "Not done yet.");
    return createElement("li", {}, title, ...createParagraphs(step.question, "lab-aside"), result);
  });
  const nameInput = createElement("input", { type: "text", autocomplete: "name", maxLength: 100 });
  const downloadForm = createElement(
    "form",
    { className: "lab-download-form" },
    createElement("label", {}, "Your name, for the sheet", nameInput),
    createElement("button", { className: "lab-button" }, "Download the answer sheet"),
    createElement("small", {}, PRACTICE_NOTICE),
  );
  downloadForm.onsubmit = (event) => {
    event.preventDefault();
    downloadHtml(`answers-${lesson.name}.html`, buildAnswerSheetHtml(lesson, steps, nameInput.value.trim()));
  };
  const navigationRow = createElement(
    "div",
    { className: "lab-row" },
    createRouteButton(
      host,
      createRoute(lesson.next_lesson),
      "lab-primary",
      lesson.next_lesson ? "Next lesson" : "Back to the list",
    ),
    createClearButton("Start again", !progressStore.countCompletedSteps(lesson), () =>
      progressStore.clearLesson(lesson),
    ),
  );
  const textElements = [
    createElement("h2", {}, "Summary"),
    ...createParagraphs(lesson.conclusion),
    createElement("p", {}, formatScore(steps)),
  ];
  const columns = [
    createElement("div", {}, ...textElements, navigationRow, downloadForm),
    createElement("ol", {}, ...items),
  ];
  return [createElement("div", { className: "lab-summary" }, ...columns)];
}

/** @param {Step[]} steps */
function formatScore(steps) {
  const completedSteps = steps.filter((step) => progressStore.getAttempt(step).hasRun);
  const grades = completedSteps
    .map((step) => gradePrediction(step, progressStore.getAttempt(step).prediction))
    .filter((grade) => grade !== undefined);
  const correctText = grades.length
    ? ` Predictions that were right: ${grades.filter(Boolean).length} of ${grades.length}.`
    : "";
  return `Steps done: ${completedSteps.length} of ${steps.length}.${correctText}`;
}

/** Return a standalone HTML document, built through the DOM so that all text is escaped.
 * @type {(lesson: Lesson, steps: Step[], name: string) => string} */
function buildAnswerSheetHtml(lesson, steps, name) {
  const sheet = document.implementation.createHTMLDocument(`Answer sheet: ${lesson.title}`);
  const encoding = createElement("meta");
  encoding.setAttribute("charset", "utf-8");
  sheet.documentElement.lang = "en";
  sheet.head.prepend(encoding, createElement("meta", { name: "viewport", content: "width=device-width" }));
  sheet.head.append(createElement("style", {}, ANSWER_SHEET_CSS));
  const date = new Date().toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" });
  sheet.body.append(
    createElement("h1", {}, sheet.title),
    createDefinitionList({ Name: name || "Not given", Date: date, Result: formatScore(steps) }),
    ...steps.flatMap((step, i) => [
      createElement("h2", {}, `${i + 1}. ${step.title}`),
      ...createParagraphs(step.question),
      createDefinitionList(getResultFields(step)),
    ]),
    createElement("p", {}, createElement("small", {}, `From Logreg Lab. ${PRACTICE_NOTICE}`)),
  );
  return `<!doctype html>\n${sheet.documentElement.outerHTML}`;
}

/** @param {Step} step @returns {Record<string, string>} */
function getResultFields(step) {
  const { prediction, hasRun } = progressStore.getAttempt(step);
  const predictionText = formatPrediction(step, prediction) || "None";
  if (!hasRun) return { Prediction: predictionText, Mark: "Not run" };
  const isCorrect = gradePrediction(step, prediction);
  const grade = isCorrect === undefined ? "Not marked" : isCorrect ? "Right" : "Not right";
  return { Prediction: predictionText, Answer: formatAnswer(step), Mark: grade };
}

/** @param {Record<string, string>} values */
function createDefinitionList(values) {
  const pairs = Object.entries(values).map(([name, value]) => [
    createElement("dt", {}, name),
    createElement("dd", {}, value),
  ]);
  return createElement("dl", {}, ...pairs.flat());
}

/** @param {string} name @param {string} html */
function downloadHtml(name, html) {
  const href = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
