/** The player as a Streamlit component. Streamlit calls the default export whenever `data` changes. */
/** @import { ComponentArgs } from "../../types.d.ts" */

const BASE_URL = new URL("__ASSET_URL_PREFIX__/", document.baseURI); // components.py substitutes the prefix

/** @type {any} */
const globals = window;
globals.labModules ??= Promise.all([
  import(new URL("player/player.js", BASE_URL).href),
  import(new URL("sources/server_source.js", BASE_URL).href),
  new Promise((onload, onerror) => {
    const src = new URL("plotly.js", BASE_URL);
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  }),
]);

/** @param {ComponentArgs} args */
export default function ({ parentElement: parent, data, setStateValue }) {
  if (!data) return; // mounted only to preload the modules
  const mounted = globals.labModules.then((/** @type {any[]} */ [{ Player }, { ServerSource }]) => {
    parent.player ??= new Player(parent);
    parent.player.componentKey = data.key;
    parent.player.sendChanges = (/** @type {unknown} */ changes) => setStateValue("changes", changes);
    parent.player.load(data.scene, data.secret ? new ServerSource(data.secret) : undefined, data.acknowledged);
  });
  return () =>
    mounted.then(() => {
      if (parent.isConnected) return; // Streamlit also runs the cleanup of a superseded call
      parent.player?.dispose();
      parent.player = undefined;
    });
}
