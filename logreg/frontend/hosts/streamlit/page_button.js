/** A button that clicks the hidden sibling page link. Only a link changes the page with a single history entry. */

/** @param {{ parentElement: HTMLElement, data: string }} component */
export default function ({ parentElement, data }) {
  const button = /** @type {HTMLButtonElement} */ (parentElement.querySelector("button"));
  button.textContent = data;
  button.onclick = () => button.closest(".st-key-page_button")?.querySelector("a")?.click();
}
