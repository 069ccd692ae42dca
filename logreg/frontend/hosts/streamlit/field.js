/** A form field as a Streamlit component. It emits the event "submit" with each value that the user enters. */
/** @import { ComponentArgs } from "../../types.d.ts" */

const BASE_URL = new URL("__ASSET_URL_PREFIX__/", document.baseURI); // components.py substitutes the prefix
const modulesPromise = Promise.all(
  ["controls/change_queue.js", "controls/field.js"].map((path) => import(new URL(path, BASE_URL).href)),
);

/** @param {ComponentArgs} args */
export default function ({ parentElement: parent, data, setStateValue }) {
  modulesPromise.then(([{ changeQueue }, { Field }]) => {
    parent.sendChanges = (/** @type {unknown} */ changes) => setStateValue("changes", changes);
    if (parent.field?.spec.kind !== data.kind) {
      parent.field?.element.remove();
      parent.field = new Field(data, (/** @type {unknown} */ value) => {
        changeQueue.submit({ event: { component: data.key, type: "submit", value } }, parent.sendChanges);
      });
      parent.append(parent.field.element);
    }
    const pendingEvent = changeQueue.findPendingEvent(data.key, data.acknowledged);
    parent.field.load(pendingEvent ? { ...data, value: pendingEvent.value } : data);
  });
}
