/** A lesson view as a Streamlit component. Streamlit calls the default export whenever `data` changes. */
/** @import { Host } from "../../lessons/types.d.ts" */
/** @import { ComponentArgs } from "../../types.d.ts" */

const BASE_URL = new URL("__ASSET_URL_PREFIX__/", document.baseURI); // components.py substitutes the prefix
const modulesPromise = Promise.all(
  ["lessons/views.js", "controls/change_queue.js"].map((path) => import(new URL(path, BASE_URL).href)),
);

/** @param {ComponentArgs} args */
export default function ({ parentElement: parent, data, setStateValue }) {
  const mounted = modulesPromise.then(([{ VIEW_FACTORIES }, { changeQueue }]) => {
    /** @type {Host} */
    const host = {
      navigate(route) {
        changeQueue.submit({ event: { component: data.key, type: "go", value: route } }, host.sendChanges);
        parent.closest("[data-testid=stMain]")?.scrollTo(0, 0);
      },
      sendChanges: (changes) => setStateValue("changes", changes),
    };
    changeQueue.acknowledge(data.acknowledged);
    parent.lessonHost = Object.assign(parent.lessonHost ?? {}, host);
    parent.lessonView ??= VIEW_FACTORIES[data.view](parent.lessonHost);
    if (!parent.lessonView.element.isConnected) parent.append(parent.lessonView.element);
    parent.lessonView.load(data.props);
  });
  return () =>
    mounted.then(() => {
      if (parent.isConnected) return; // Streamlit also runs the cleanup of a superseded call
      parent.lessonView?.dispose();
      parent.lessonView = undefined;
    });
}
