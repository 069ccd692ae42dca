/** The entry point of the static site: a client-side router, and its pages. */
/** @import { Host, Lesson } from "../../lessons/types.d.ts" */
/** @import { Settings } from "../../types.d.ts" */
/** @import { SiteManifest } from "./types.d.ts" */
import { changeQueue } from "../../controls/change_queue.js";
import { ControlGroup } from "../../controls/control_group.js";
import { Field } from "../../controls/field.js";
import { createElement } from "../../dom.js";
import { createLink, createRoute, toSearchParams } from "../../lessons/links.js";
import { VIEW_FACTORIES } from "../../lessons/views.js";
import { BundlePlayer, loadPlotly } from "./bundle_player.js";
import { getIdentifyingChoices, hasStop, listChoiceSpecs, selectBundle } from "./bundle_selection.js";

/** @type {SiteManifest} */
const manifest = JSON.parse(document.getElementById("manifest")?.textContent ?? "");
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const isEmbedded = new URLSearchParams(location.search).get("embed") === "true";

/** @param {string} path */
const fetchFile = (path) => fetch(new URL(`../../../scenes/${path}`, import.meta.url));

/** @type {{ dispose(): void }[]} of the current page */
let disposables = [];
/** @type {BundlePlayer | undefined} */
let player;
/** @type {Host} */
const host = {
  navigate: (route) => navigate(toSearchParams(route)),
  sendChanges: (changes) => player?.applyChanges(changes),
};

/** @param {URLSearchParams} parameters @param {Settings} settings */
function buildUrl(parameters, settings = {}) {
  const query = new URLSearchParams(parameters);
  for (const [name, value] of Object.entries(settings)) query.set(name, String(value));
  if (isEmbedded) query.set("embed", "true");
  return query.size ? `?${query}` : location.pathname;
}

/** Parse each value as JSON, or else keep it as a string. @param {URLSearchParams} parameters @returns {Settings} */
function parseSettings(parameters) {
  const entries = [...parameters].map(([name, text]) => {
    try {
      return [name, JSON.parse(text)];
    } catch {
      return [name, text];
    }
  });
  return Object.fromEntries(entries);
}

/** @param {URLSearchParams} parameters @param {Settings} settings */
function navigate(parameters, settings = {}) {
  history.pushState(null, "", buildUrl(parameters, settings));
  renderLocation();
  scrollTo(0, 0);
  main.querySelector("h2")?.focus(); // the step's title, because the focused button has been removed
}

/** @param {string} page @param {string} className @param {(Node | string)[]} children */
function createPageLink(page, className, ...children) {
  return createLink(`?page=${page}`, () => navigate(new URLSearchParams({ page })), className, ...children);
}

/** Dispose of `view` at the next navigation. @template {{ dispose(): void }} View @param {View} view */
function registerDisposable(view) {
  disposables.push(view);
  return view;
}

function renderLocation() {
  for (const disposable of disposables) disposable.dispose();
  [disposables, player] = [[], undefined];
  const parameters = new URLSearchParams(location.search);
  const lesson = manifest.catalog.lessons.find(({ name }) => name === parameters.get("lesson"));
  const page = lesson ? null : parameters.get("page");
  const { title, children } =
    (lesson && renderLessonPage(lesson, parameters)) ||
    (page === "playground" && renderPlaygroundPage(parameters)) ||
    (page === "lab" && renderLabPage()) ||
    renderHomePage(parameters.has("lesson"));
  document.title = `${title} · Logreg Lab`;
  main.replaceChildren(...children);
  for (const link of document.querySelectorAll(".site-menu nav a")) {
    link.ariaCurrent = link.getAttribute("href") === (page ? `?page=${page}` : "?") ? "page" : null;
  }
}

/** @param {boolean} isLessonMissing */
function renderHomePage(isLessonMissing) {
  const list = registerDisposable(VIEW_FACTORIES.list(host));
  list.load(manifest.catalog);
  const introduction = createElement(
    "div",
    { className: "lab-lesson site-introduction" },
    createElement("h1", {}, "Watch logistic regression learn"),
    createElement("p", {}, "In each lesson you predict, run the experiment, and read why. Or just move the sliders."),
    createPageLink("playground", "lab-button lab-primary", "Start exploring"),
    isLessonMissing
      ? createElement("p", { className: "lab-box" }, "The lesson in this link is not here. Choose one below.")
      : "",
  );
  return { title: "Lessons", children: [introduction, list.element] };
}

function renderLabPage() {
  const { content } = /** @type {HTMLTemplateElement} */ (document.getElementById("lab"));
  return { title: "The full lab", children: [content.cloneNode(true)] };
}

/** @param {Lesson} lesson @param {URLSearchParams} parameters */
function renderLessonPage(lesson, parameters) {
  const [steps, requestedNumber] = [manifest.steps[lesson.name], Number(parameters.get("lesson_step"))];
  const number = steps[requestedNumber - 1] || requestedNumber === steps.length + 1 ? requestedNumber : 1;
  const bar = registerDisposable(VIEW_FACTORIES.bar(host));
  bar.load({ lesson, number });
  if (number > steps.length) {
    const summary = registerDisposable(VIEW_FACTORIES.summary(host));
    summary.load({ lesson, steps: steps.map(({ card }) => card) });
    return { title: lesson.title, children: [bar.element, summary.element] };
  }

  const { card: step, question, bundle } = steps[number - 1];
  const card = registerDisposable(VIEW_FACTORIES.card(host));
  const isRevealed = parameters.get("revealed") === "true";
  card.load({ lesson, number, step, running: isRevealed ? { controls: [], changed: false, acknowledged: 0 } : null });
  const revealedParameters = toSearchParams(createRoute(lesson.name, number, true));
  player = registerDisposable(
    isRevealed
      ? new BundlePlayer(bundle, fetchFile, parseSettings(parameters), (running, changedSettings) => {
          card.load({ lesson, number, step, running });
          history.replaceState(null, "", buildUrl(revealedParameters, changedSettings));
        })
      : new BundlePlayer(question, fetchFile),
  );
  const layout = createElement("div", { className: "site-step" }, card.element, player.element);
  return { title: lesson.title, children: [bar.element, layout] };
}

/** @param {URLSearchParams} parameters */
function renderPlaygroundPage(parameters) {
  const datasets = manifest.playground;
  const { data, bundles } = datasets.find((item) => item.data === parameters.get("data")) ?? datasets[0];
  const requestedSettings = parseSettings(parameters);
  const bundle = selectBundle(bundles, requestedSettings);
  /** @param {string} name */
  const buildParameters = (name) => new URLSearchParams({ page: "playground", data: name });
  /** @type {Settings} */
  let currentSettings = {};

  const dataByTitle = new Map(datasets.map((item) => [item.title, item.data]));
  const datasetSelect = new Field(
    {
      kind: "select",
      label: "Data set",
      options: [...dataByTitle.keys()],
      value: datasets.find((item) => item.data === data)?.title ?? null,
    },
    (title) => {
      navigate(buildParameters(dataByTitle.get(String(title)) ?? data), currentSettings);
      listChoiceElements()[0]?.focus();
    },
  );
  const sliders = new ControlGroup(host.sendChanges);
  const choices = new ControlGroup((changes) => {
    const changedChoice = changes[changes.length - 1].settings;
    const settings = { ...currentSettings, ...changedChoice };
    const nextBundle = selectBundle(bundles, settings, changedChoice);
    if (nextBundle === bundle) return host.sendChanges(changes);
    const focusedIndex = listChoiceElements().indexOf(/** @type {HTMLElement} */ (document.activeElement));
    const isOffered = (/** @type {[string, any]} */ [name, value]) => hasStop(nextBundle, name, value);
    navigate(buildParameters(data), Object.fromEntries(Object.entries(settings).filter(isOffered)));
    listChoiceElements()[focusedIndex]?.focus();
  });
  choices.load(listChoiceSpecs(bundles, bundle.controls), changeQueue.lastSubmittedNumber);
  registerDisposable({ dispose: () => sliders.clear() });
  player = registerDisposable(
    new BundlePlayer(bundle, fetchFile, requestedSettings, ({ controls, acknowledged }, changedSettings) => {
      const sliderSpecs = controls.filter(({ kind }) => kind === "slider");
      choices.load(listChoiceSpecs(bundles, controls), acknowledged);
      sliders.load(sliderSpecs, acknowledged);
      currentSettings = { ...getIdentifyingChoices(bundles, bundle), ...changedSettings };
      history.replaceState(null, "", buildUrl(buildParameters(data), currentSettings));
    }),
  );
  const choiceRow = createElement("div", { className: "site-choices" }, datasetSelect.element, choices.element);
  const toolbar = createElement("div", { className: "site-toolbar" }, choiceRow, sliders.element);
  const footer = createElement("p", { className: "site-footer" }, "For your own data and every other setting, ");
  footer.append(createPageLink("lab", "", "get the lab"), ".");
  const caption = createElement("p", { className: "site-caption" });
  caption.append(
    data === "digits"
      ? "Each row of data is an image. The model is learning a weight for every pixel and digit."
      : bundle.name.endsWith("-weights")
        ? "Each bar is a weight. L1 sets them to zero one by one, and L2 shrinks them together."
        : "Each point is a row of data. The model is learning to tell the colours apart.",
  );
  return { title: "Playground", children: [caption, toolbar, player.element, footer] };
}

function listChoiceElements() {
  return /** @type {HTMLElement[]} */ ([...main.querySelectorAll(".site-choices :is(button, input)")]);
}

for (const link of document.querySelectorAll(".site-menu a")) {
  const href = link.getAttribute("href") ?? "";
  link.replaceWith(createLink(href, () => navigate(new URLSearchParams(href)), link.className, ...link.childNodes));
}
document.body.classList.toggle("site-embedded", isEmbedded);
addEventListener("popstate", renderLocation);
renderLocation();
loadPlotly(fetchFile); // preload
