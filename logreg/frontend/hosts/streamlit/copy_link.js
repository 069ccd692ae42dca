/** A read-only link input with a copy button. @param {{ parentElement: ParentNode, data: string }} component */
export default function ({ parentElement, data: link }) {
  const field = /** @type {HTMLInputElement} */ (parentElement.querySelector("input"));
  const button = /** @type {HTMLButtonElement} */ (parentElement.querySelector("button"));
  field.value = link;
  field.onfocus = () => field.select();
  button.textContent = "Copy link";
  button.onclick = () => {
    field.focus();
    // Browsers offer navigator.clipboard only over https.
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  };
}
