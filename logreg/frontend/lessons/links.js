/** Lesson routes, and links to them. The app and the static site use the same query parameters. */
/** @import { Host, Route } from "./types.d.ts" */
import { createElement } from "../dom.js";

/** @type {(lesson: string | null, step?: number, revealed?: boolean) => Route} */
export const createRoute = (lesson, step = 1, revealed = false) => ({ lesson, step, revealed });

/** @param {Route} route */
export function toSearchParams({ lesson, step, revealed }) {
  const parameters = new URLSearchParams();
  if (lesson) parameters.set("lesson", lesson);
  if (step > 1) parameters.set("lesson_step", String(step));
  if (revealed) parameters.set("revealed", "true");
  return parameters;
}

/** Create a link that calls `navigate` instead of loading `href`, unless it is opened in another tab.
 * @type {(href: string, navigate: () => void, className: string, ...children: (Node | string)[]) => HTMLAnchorElement} */
export function createLink(href, navigate, className, ...children) {
  const anchor = createElement("a", { href, className }, ...children);
  anchor.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate();
  };
  return anchor;
}

/** @type {(host: Host, route: Route, className: string, ...children: (Node | string)[]) => HTMLAnchorElement} */
export function createRouteLink(host, route, className, ...children) {
  return createLink(`?${toSearchParams(route)}`, () => host.navigate(route), className, ...children);
}

/** @type {(host: Host, route: Route, className: string, label: string) => HTMLButtonElement} */
export function createRouteButton(host, route, className, label) {
  return createElement("button", { className: `lab-button ${className}`, onclick: () => host.navigate(route) }, label);
}
