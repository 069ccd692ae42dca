/** DOM construction and events. Strings are always inserted as text, never as markup. */

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]} */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Set the text of `node`, without a DOM mutation if it is unchanged. An existing text node is reused, since replacing
 * it would invalidate the page's :has() selectors. @type {(node: Node, text: string) => void} */
export function setText(node, text) {
  if (node.textContent === text) return;
  const child = node.firstChild;
  if (text && child instanceof Text && child === node.lastChild) child.data = text;
  else node.textContent = text;
}

/** Block keyboard input to `container` while a style sheet disables it with `pointer-events: none`, as ui/app.css does
 * while the server is unreachable. Tab and the browser's shortcuts still work. @param {HTMLElement} container */
export function blockKeysWhileDisabled(container) {
  container.addEventListener("keydown", (event) => {
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey || /^(Tab|F\d+)$/.test(event.key);
    if (!isShortcut && getComputedStyle(container).pointerEvents === "none") event.preventDefault();
  });
}

/** Call `listener` when a drag of `range` ends. The auto-repeats of a key count as one drag.
 * @type {(range: HTMLInputElement, listener: () => void) => void} */
export function onDragEnd(range, listener) {
  let isKeyDown = false;
  range.onkeydown = () => {
    isKeyDown = true;
  };
  range.onchange = () => isKeyDown || listener();
  for (const type of ["keyup", "pointerup", "pointercancel", "blur"]) {
    range.addEventListener(type, () => {
      isKeyDown = false;
      listener();
    });
  }
}
