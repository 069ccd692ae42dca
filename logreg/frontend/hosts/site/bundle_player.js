/** A player on a scene bundle. It applies the changes that the app would send to the server. */
/** @import { RunState } from "../../lessons/types.d.ts" */
/** @import { Change, Settings } from "../../types.d.ts" */
/** @import { FetchFile, SceneBundle } from "./types.d.ts" */
import { changeQueue } from "../../controls/change_queue.js";
import { createElement } from "../../dom.js";
import { Player } from "../../player/player.js";
import { FileSource, fetchDecompressed } from "../../sources/file_source.js";

const NETWORK_ERROR = "This run could not be fetched. Check your connection, then try again or reload the page.";

/** @type {Promise<unknown> | undefined} */
let plotlyPromise;

/** Load plotly.js once, and resolve to whether it loaded. The next call retries a failure.
 * @param {FetchFile} fetchFile */
export async function loadPlotly(fetchFile) {
  plotlyPromise ??= fetchDecompressed(fetchFile, "plotly.bin").then((blob) => {
    const src = URL.createObjectURL(new Blob([blob], { type: "text/javascript" }));
    return new Promise((onload, onerror) => document.head.append(createElement("script", { src, onload, onerror })));
  });
  try {
    await plotlyPromise;
    return true;
  } catch {
    plotlyPromise = undefined;
    return false;
  }
}

export class BundlePlayer {
  element = createElement("div", { className: "site-player", ariaBusy: "true" });
  /** @type {Player | undefined} created when the first scene has loaded */
  player;
  latestRequestId = 0;
  darkModeQuery = matchMedia("(prefers-color-scheme: dark)");

  /** After each change, `onUpdate` gets the controls and the settings that differ from the bundle's initial ones.
   * @param {SceneBundle} bundle @param {FetchFile} fetchFile @param {Settings} settings
   * @param {(state: RunState, changedSettings: Settings) => void} onUpdate */
  constructor(bundle, fetchFile, settings = {}, onUpdate = () => {}) {
    this.source = new FileSource(bundle, fetchFile, settings);
    this.onUpdate = onUpdate;
    this.darkModeQuery.onchange = () => this.player?.paneGrid.plotPanes.map((pane) => pane.updateFigure());
    this.loadScene(this.source.settings, changeQueue.lastSubmittedNumber);
  }

  /** @param {Change[]} changes */
  applyChanges = (changes) => {
    const settings = Object.assign({}, this.source.settings, ...changes.map(({ settings }) => settings));
    this.loadScene(this.source.snapSettings(settings), changes[changes.length - 1].number);
  };

  /** @param {Settings} settings @param {number} acknowledged @returns {Promise<void>} */
  async loadScene(settings, acknowledged) {
    const { source } = this;
    const requestId = ++this.latestRequestId;
    const [json, hasPlotly] = await Promise.all([source.fetchScene(settings), loadPlotly(source.fetchFile)]);
    const runFile = json && hasPlotly && (await source.loadRunFile(settings));
    if (requestId !== this.latestRequestId) return;
    this.element.ariaBusy = "false";
    if (!runFile) return this.showError(NETWORK_ERROR);
    const { refused: error } = runFile.scenes[source.buildKey(settings, true)];
    const canUseInitialSettings = !this.player && settings !== source.initialSettings;
    if (error && canUseInitialSettings) return this.loadScene(source.initialSettings, acknowledged);
    if (error) return this.showError(error);

    source.settings = settings;
    const changedEntries = Object.entries(settings).filter(([name, value]) => value !== source.initialSettings[name]);
    const controls = source.bundle.controls.map((spec) => {
      const [value, isInactive] = [settings[spec.name], Boolean(runFile.inactive_reasons[spec.name])];
      const map = spec.name === "learning_rate" && !isInactive ? runFile.map : null;
      return { ...spec, value, value_label: spec.stop_labels[spec.stops.indexOf(value)], is_inactive: isInactive, map };
    });
    const changed = changedEntries.some(([name]) => !source.bundle.view_controls.includes(name));
    this.onUpdate({ controls, changed, acknowledged }, Object.fromEntries(changedEntries));
    this.player ??= this.createPlayer();
    this.player.load(json, source, acknowledged);
  }

  createPlayer() {
    this.element.replaceChildren();
    const player = new Player(this.element);
    const { step } = this.source.bundle.threshold;
    Object.assign(player.toolbar.thresholdSlider, { min: step, max: 1 - step, step });
    player.sendChanges = this.applyChanges;
    return player;
  }

  /** @param {string} error */
  showError(error) {
    if (this.player) this.player.showPreview({ error });
    else this.element.replaceChildren(createElement("p", { role: "alert" }, error));
  }

  dispose() {
    this.latestRequestId++;
    this.darkModeQuery.onchange = null;
    this.player?.dispose();
    this.element.remove();
  }
}
