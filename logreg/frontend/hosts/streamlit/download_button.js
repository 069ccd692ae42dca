/** A button that fetches a file with its session's secret, and saves it. See also server/download_route.py. */

const DOWNLOAD_URL = new URL("__ASSET_URL_PREFIX__/download", document.baseURI); // components.py substitutes the prefix
const REVOKE_DELAY_MILLISECONDS = 60_000; // the browser reads the blob after the click has returned
const POLL_INTERVAL_MILLISECONDS = 500;

/** @param {{ parentElement: ParentNode, data: { label: string, help: string, fileName: string, secret: string } }} component */
export default function ({ parentElement, data }) {
  const button = /** @type {HTMLButtonElement} */ (parentElement.querySelector("button"));
  const label = /** @type {HTMLElement} */ (parentElement.querySelector("span"));
  const message = /** @type {HTMLElement} */ (parentElement.querySelector("p"));
  const progressBar = /** @type {HTMLProgressElement} */ (parentElement.querySelector("progress"));
  label.textContent = data.label;
  button.title = data.help;
  button.onclick = async () => {
    // A disabled button would lose focus, and Escape would no longer reach its dialog.
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    message.textContent = "";
    const request = { method: "POST", headers: { "Download-Secret": data.secret } };
    const polling = new AbortController();
    pollProgress(progressBar, { ...request, signal: polling.signal }).catch(() => {}); // the download reports errors
    try {
      const response = await fetch(DOWNLOAD_URL, request);
      if (response.ok) saveBlob(await response.blob(), data.fileName);
      else message.textContent = `The download failed. ${await describeError(response)}`;
    } catch {
      message.textContent = "The download failed. Check your connection, and try again.";
    } finally {
      polling.abort();
      progressBar.hidden = true;
      button.ariaBusy = null;
    }
  };
}

/**
 * Shows the server's progress in `progressBar`. It rejects once the signal of `request` is aborted.
 * @param {HTMLProgressElement} progressBar @param {RequestInit} request
 */
async function pollProgress(progressBar, request) {
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MILLISECONDS));
    const response = await fetch(`${DOWNLOAD_URL}/progress`, request);
    progressBar.value = await response.json();
    progressBar.hidden = false;
  }
}

/** The route explains a 404 or a 422. Any other body may be a proxy's HTML. @param {Response} response */
async function describeError(response) {
  return [404, 422].includes(response.status) ? response.text() : `The server answered with error ${response.status}.`;
}

/** @param {Blob} blob @param {string} fileName */
function saveBlob(blob, fileName) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_DELAY_MILLISECONDS);
}
