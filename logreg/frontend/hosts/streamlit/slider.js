/** The slider as a Streamlit component. Streamlit calls the default export whenever `data` changes. */
/** @import { ComponentArgs } from "../../types.d.ts" */

// components.py substitutes the prefix.
const modulePromise = import(new URL("__ASSET_URL_PREFIX__/controls/slider.js", document.baseURI).href);

/** @param {ComponentArgs} args */
export default function ({ parentElement: parent, data, setStateValue }) {
  const mounted = modulePromise.then(({ Slider }) => {
    parent.slider ??= new Slider(parent, data);
    parent.slider.sendChanges = (/** @type {unknown} */ changes) => setStateValue("changes", changes);
    parent.slider.load(data);
  });
  return () =>
    mounted.then(() => {
      if (parent.isConnected) return; // Streamlit also runs the cleanup of a superseded call
      parent.slider?.dispose();
      parent.slider = undefined;
    });
}
