/** The entry point of the replay, whose scene bundle is embedded in the page. See export/replay.py. */
import { ControlGroup } from "../../controls/control_group.js";
import { BundlePlayer } from "./bundle_player.js";

const { bundle, files } = JSON.parse(document.getElementById("manifest")?.textContent ?? "");

/** @param {string} path */
const fetchFile = (path) => fetch(`data:application/gzip;base64,${files[path]}`);

const controls = new ControlGroup((changes) => player.applyChanges(changes));
const player = new BundlePlayer(bundle, fetchFile, {}, (state) => controls.load(state.controls, state.acknowledged));
document.querySelector("main")?.replaceChildren(controls.element, player.element);
