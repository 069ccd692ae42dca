/** Lesson navigation: the list of lessons by section, and the bar of a lesson's steps. */
/** @import { Catalog, Host, Lesson } from "./types.d.ts" */
import { createElement } from "../dom.js";
import { createRoute, createRouteLink } from "./links.js";
import { progressStore } from "./progress.js";

/** @type {(host: Host, props: { lesson: Lesson, number: number }) => Node[]} */
export function renderStepBar(host, { lesson, number }) {
  const titles = [...lesson.steps.map(({ title }, i) => `Step ${i + 1}: ${title}`), "Summary"];
  const stepLinks = titles.map((title, i) => {
    const step = lesson.steps[i];
    const isDone = Boolean(step) && progressStore.getAttempt(step).hasRun;
    const route = createRoute(lesson.name, i + 1, isDone);
    const link = createRouteLink(host, route, isDone ? "lab-done" : "", step ? String(i + 1) : "Summary");
    const ariaCurrent = i + 1 === number ? "step" : null;
    return Object.assign(link, { title, ariaLabel: isDone ? `${title}, done` : title, ariaCurrent });
  });
  const arrow = createElement("span", { ariaHidden: "true" }, "← ");
  const backLink = createRouteLink(host, createRoute(null), "lab-button", arrow, "All lessons");
  const nav = createElement("nav", { className: "lab-buttons lab-step-links", ariaLabel: "Steps" }, ...stepLinks);
  return [createElement("div", { className: "lab-bar" }, backLink, createElement("h1", {}, lesson.title), nav)];
}

/** @type {(host: Host, catalog: Catalog) => Node[]} */
export function renderLessonList(host, { lessons, thumbnails, errors }) {
  const sections = Map.groupBy(lessons, ({ section }) => section);
  const nextLesson = lessons.find((lesson) => !isCompleted(lesson));
  const nextBadge = nextLesson === lessons[0] ? "Start here" : "Up next";
  const sectionElements = [...sections].flatMap(([name, sectionLessons]) => {
    const tiles = sectionLessons.map((lesson) =>
      createTile(host, lesson, thumbnails[lesson.name], lesson === nextLesson ? nextBadge : ""),
    );
    const title = name || (sections.size > 1 ? "More lessons" : "");
    return [createElement("h2", { hidden: !title }, title), createElement("ol", { className: "lab-tiles" }, ...tiles)];
  });
  const errorBoxes = errors.map((error) => createElement("p", { className: "lab-box lab-error" }, error));
  return [...errorBoxes, ...sectionElements, createFooter(lessons)];
}

/** @param {Lesson} lesson */
const isCompleted = (lesson) => progressStore.countCompletedSteps(lesson) === lesson.steps.length;

/** Create a tile that links to the lesson's first incomplete step. `badge` is empty except for the next lesson.
 * @type {(host: Host, lesson: Lesson, thumbnailUrl: string | undefined, badge: string) => HTMLElement} */
function createTile(host, lesson, thumbnailUrl, badge) {
  const [completedCount, stepCount] = [progressStore.countCompletedSteps(lesson), lesson.steps.length];
  const metadata = [stepCount > 1 ? `${stepCount} steps` : "1 step"];
  if (lesson.minutes) metadata.push(`${lesson.minutes} min`);
  let status = completedCount ? `${completedCount} of ${stepCount} done` : badge;
  if (isCompleted(lesson)) status = "✓ Done";
  const incompleteIndex = lesson.steps.findIndex((step) => !progressStore.getAttempt(step).hasRun);
  const route = createRoute(lesson.name, incompleteIndex < 0 ? stepCount + 1 : incompleteIndex + 1);
  const link = createRouteLink(host, route, "", lesson.title);
  return createElement(
    "li",
    { className: `lab-tile ${badge ? "lab-next" : ""} ${isCompleted(lesson) ? "lab-done" : ""}` },
    thumbnailUrl ? createElement("img", { src: thumbnailUrl, alt: "" }) : "",
    createElement(
      "div",
      {},
      createElement("h3", {}, lesson.number ? `${lesson.number} · ` : "", link),
      createElement("p", {}, lesson.summary),
      createElement("p", { className: "lab-metadata" }, metadata.join(" · "), createElement("b", {}, status)),
    ),
  );
}

/** @param {Lesson[]} lessons */
function createFooter(lessons) {
  const storageNote = progressStore.isPersistent
    ? "Your predictions stay in this browser, and are sent nowhere."
    : "This browser keeps nothing for the page, so download each answer sheet before you leave.";
  const text = `${lessons.filter(isCompleted).length} of ${lessons.length} done. ${storageNote}`;
  const isEmpty = !Object.keys(progressStore.records).length;
  const clearButton = createClearButton("Clear my progress", isEmpty, () => progressStore.saveRecords({}));
  return createElement("div", { className: "lab-row lab-footer" }, createElement("small", {}, text), clearButton);
}

/** @type {(label: string, hidden: boolean, onConfirm: () => void) => HTMLElement} */
export function createClearButton(label, hidden, onConfirm) {
  const onclick = () => confirm("Delete these predictions? This cannot be undone.") && onConfirm();
  return createElement("button", { className: "lab-button", hidden, onclick }, label);
}
