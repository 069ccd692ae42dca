/** Persistence of the user's uploads and choices in sessionStorage. See ui/tab_storage.py. */

const FILE_KEY = "logreg file";
const CHOICES_KEY = "logreg choices";
const ARCHIVE_ID_KEY = "logreg archive id";
const PENDING_UPLOAD_KEY = "logreg pending upload";
const UPLOADER_EVENTS = ["change", "drop", "click"];

/** @typedef {{ session: string, page: string, uploadCount: number, interruptedId: string | null }} UploadStatus */
/** @typedef {(name: string, value: unknown) => void} SetTriggerValue */

/** @param {{ data: any, setTriggerValue: SetTriggerValue }} component */
export default function ({ data, setTriggerValue }) {
  try {
    if (data.choices) {
      if (!saveToStorage(data)) setTriggerValue("resend", true);
    } else if (data.requestSnapshot) {
      const choices = sessionStorage.getItem(CHOICES_KEY);
      if (choices || data.isSnapshotRequired)
        setTriggerValue("snapshot", { choices, file: sessionStorage.getItem(FILE_KEY) });
    }
    checkPendingUpload(data, setTriggerValue);
  } catch {
    // The browser blocks sessionStorage, so there is nothing to restore.
    if (data.isSnapshotRequired) setTriggerValue("snapshot", {});
    return;
  }
  const listener = (/** @type {Event} */ event) => trackUpload(event, data);
  for (const type of UPLOADER_EVENTS) addEventListener(type, listener, true);
  return () => {
    for (const type of UPLOADER_EVENTS) removeEventListener(type, listener, true);
  };
}

/**
 * Save `data`. The server sends each file archive once: return false if the current one is not in storage.
 * @param {{ choices: string, archiveId: string, file?: string }} data
 */
function saveToStorage({ choices, archiveId, file }) {
  if (file === undefined && archiveId !== sessionStorage.getItem(ARCHIVE_ID_KEY)) return false;
  if (file !== undefined) sessionStorage.removeItem(FILE_KEY);
  sessionStorage.setItem(CHOICES_KEY, choices);
  sessionStorage.setItem(ARCHIVE_ID_KEY, archiveId);
  if (file) sessionStorage.setItem(FILE_KEY, file);
  return true;
}

/** Record the start of an upload, or its cancellation. @param {Event} event @param {UploadStatus} status */
function trackUpload(event, { session, page, uploadCount }) {
  const target = /** @type {HTMLInputElement} */ (event.target);
  if (!target.closest?.('[data-testid="stFileUploader"]')) return;
  if (event.type === "click") {
    if (target.closest('[data-testid="stFileChipDeleteBtn"]')) sessionStorage.removeItem(PENDING_UPLOAD_KEY);
    return;
  }
  const name = (event instanceof DragEvent ? event.dataTransfer : target)?.files?.[0]?.name;
  if (!name) return;
  sessionStorage.setItem(
    PENDING_UPLOAD_KEY,
    JSON.stringify({ id: String(Date.now()), name, session, page, uploadCount }),
  );
}

/**
 * Report an upload whose session or page ended before the server acknowledged it.
 * @param {UploadStatus} status @param {SetTriggerValue} setTriggerValue
 */
function checkPendingUpload(status, setTriggerValue) {
  const upload = JSON.parse(sessionStorage.getItem(PENDING_UPLOAD_KEY) ?? "null");
  if (!upload) return;
  const isSameSession = upload.session === status.session;
  const hasArrived = isSameSession && status.uploadCount > upload.uploadCount;
  if (hasArrived || upload.id === status.interruptedId) sessionStorage.removeItem(PENDING_UPLOAD_KEY);
  else if (!isSameSession || upload.page !== status.page) setTriggerValue("interrupted", upload);
}
