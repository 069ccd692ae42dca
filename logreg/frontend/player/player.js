/** The player: it owns the clock, selects the page's scene or a preview, and renders each frame. */
/** @import { Frame, PlayerActions, PointMove, Preview, Scene, SendChanges, Settings, Source, Trajectory } from "../types.d.ts" */
import { changeQueue } from "../controls/change_queue.js";
import { createElement, setText } from "../dom.js";
import { PreviewLoader } from "../sources/preview_loader.js";
import { Clock } from "./clock.js";
import { GlossaryTooltip } from "./glossary.js";
import { PaneGrid } from "./pane_grid.js";
import { createLegendEntry, Readout, VerdictBar } from "./readout.js";
import { createBeforeDragTrajectory, evaluateTrajectories, parseSceneJson, resolveChunks } from "./scene.js";
import { downloadSnapshot } from "./snapshot.js";
import { Toolbar } from "./toolbar.js";

const STEP_EVENT_THROTTLE_MILLISECONDS = 90;
const MAX_FRAME_MILLISECONDS = 100;

/** @implements {PlayerActions} */
export class Player {
  clock = new Clock();
  toolbar = new Toolbar(this.clock, this);
  legend = createElement("p", { className: "lab-legend" });
  paneGrid = new PaneGrid(this);
  note = createElement("p", { className: "lab-title" });
  readout = new Readout();
  verdict = new VerdictBar(this);
  glossary = new GlossaryTooltip(this);
  notice = createElement("p", { className: "lab-notice", role: "status" });
  liveRegion = createElement("p", { className: "lab-live-region", role: "status" });
  element = createElement("div", { className: "lab-player" });

  /** @type {Scene | undefined} the scene that the host last sent */
  pageScene;
  /** @type {Scene | undefined} `pageScene` or a preview */
  scene;
  /** @type {Scene | undefined} the scene that the child components last loaded */
  loadedScene;
  /** @type {Scene | undefined} the scene at the start of the latest drag */
  dragStartScene;
  /** @type {Scene | undefined} `dragStartScene`, once a drag has changed the run */
  previousRunScene;
  /** @type {Trajectory[]} those of `loadedScene`, and the run of `previousRunScene` */
  trajectories = [];
  /** @type {Preview} */
  latestPreview = {};
  /** @type {PreviewLoader | undefined} */
  previewLoader;
  /** @type {Settings} */
  pendingSettings = {};
  /** @type {{ settings: Settings, move?: PointMove } | undefined} a drag in progress within this player */
  drag;
  /** @type {SendChanges} */
  sendChanges = () => {};
  /** @type {string | undefined} undefined if there is no server to receive events */
  componentKey;
  lastStepEventJson = "";
  acknowledged = 0; // the number of the last change that `pageScene` reflects
  gestureCount = changeQueue.gestureCount;
  animationFrameId = 0;
  lastFrameTimestamp = 0;
  stepEventTimerId = 0;

  /** @param {Element} parent */
  constructor(parent) {
    const { toolbar, legend, paneGrid, note, readout, verdict, glossary, notice, liveRegion } = this;
    this.element.append(toolbar.element, legend, paneGrid.element, note, readout.element, verdict.element);
    this.element.append(glossary.element, notice, liveRegion);
    // A clicked button would keep the focus and consume the space key.
    this.element.onclick = ({ target, detail: clickCount }) => {
      if (clickCount && target instanceof HTMLButtonElement && !target.matches(".lab-handle")) target.blur();
    };
    parent.append(this.element);
    document.addEventListener("keydown", this.onKeyDown);
    changeQueue.addEventListener("change", this.syncSettings);
  }

  /** Load the page's scene. A new run restarts playback, unless a drag caused it.
   * @param {string} json @param {Source} [source] of previews @param {number} acknowledged */
  load(json, source, acknowledged = 0) {
    const response = parseSceneJson(json);
    const scene = resolveChunks(response.scene, response.chunks);
    const wasDragged = Object.keys(this.pendingSettings).some((name) => name !== "threshold");
    if (scene.run_id !== this.pageScene?.run_id && !wasDragged) {
      this.clock.startTimeline(scene.timeline);
      this.dragStartScene = this.previousRunScene = undefined;
    }
    [this.pageScene, this.acknowledged] = [scene, acknowledged];
    if (!this.scene) this.showPreview({ scene });
    this.previewLoader?.cancel();
    this.previewLoader = source && new PreviewLoader(source, response.chunks, (preview) => this.showPreview(preview));
    this.syncSettings();
    this.draw();
  }

  /** Request a preview of the pending settings, or show the page's scene if it covers them. */
  syncSettings = () => {
    if (!this.pageScene) return;
    if (this.gestureCount !== changeQueue.gestureCount) this.dragStartScene = this.scene;
    this.gestureCount = changeQueue.gestureCount;
    this.pendingSettings = changeQueue.getPendingSettings(this.acknowledged);
    const { threshold, ...otherSettings } = this.pendingSettings;
    const coversThreshold = threshold === undefined || this.pageScene.threshold?.stops.includes(threshold);
    if (this.previewLoader && (Object.keys(otherSettings).length || !coversThreshold)) {
      this.previewLoader.requestPreview(this.pendingSettings, changeQueue.prefetchSettings);
      this.updateNotice();
      if (threshold || otherSettings.hand_weights) this.requestDraw(); // see `buildFrame`
    } else {
      this.previewLoader?.cancel();
      this.showPreview({ scene: this.pageScene });
    }
  };

  /** If `preview` has no scene, the last scene stays on screen, dimmed. @param {Preview} preview */
  showPreview(preview) {
    this.latestPreview = preview;
    this.scene = preview.scene ?? this.scene;
    this.updateNotice();
    this.requestDraw();
  }

  updateNotice() {
    const { scene, error } = this.latestPreview;
    const pendingMessage = changeQueue.dragSettings ? "The charts will follow when you let go." : "Updating…";
    setText(this.notice, scene ? "" : (error ?? pendingMessage));
  }

  /** Draw on the next animation frame, and on every later one while playing. */
  requestDraw() {
    this.animationFrameId ||= requestAnimationFrame((timestamp) => {
      this.animationFrameId = 0;
      const elapsed = Math.min(timestamp - (this.lastFrameTimestamp || timestamp), MAX_FRAME_MILLISECONDS);
      if (this.clock.isPlaying) this.clock.advance(elapsed / 1000);
      this.lastFrameTimestamp = this.clock.isPlaying ? timestamp : 0;
      this.draw();
      if (this.clock.isPlaying) this.requestDraw();
      else this.onPause();
    });
  }

  draw() {
    const { scene, pageScene } = this;
    if (!scene || !pageScene) return;
    if (scene !== this.loadedScene) this.loadComponents(scene, pageScene);
    const frame = this.buildFrame(scene);
    for (const component of [this.toolbar, this.readout, this.paneGrid]) component.render(frame);
    this.element.dataset.runId = String(scene.run_id);
  }

  /** @param {Scene} scene @param {Scene} pageScene */
  loadComponents(scene, pageScene) {
    this.loadedScene = scene;
    if (this.dragStartScene && this.dragStartScene.run_id !== scene.run_id) this.previousRunScene = this.dragStartScene;
    this.trajectories = [...scene.trajectories];
    if (this.previousRunScene && !scene.run_table) {
      this.trajectories.push(createBeforeDragTrajectory(this.previousRunScene, scene));
    }
    this.clock.setTimeline(scene.timeline);
    this.element.classList.toggle("lab-full-height", !scene.height);
    this.element.classList.toggle("lab-simplified", scene.is_simplified);
    this.element.classList.toggle("lab-previewing", scene !== pageScene);
    this.legend.replaceChildren(...scene.legend.map(createLegendEntry));
    setText(this.note, scene.note);
    this.toolbar.load(scene, Boolean(this.previewLoader?.source.acceptsAnyValue));
    for (const component of [this.readout, this.verdict]) component.load(scene);
    const frame = this.buildFrame(scene);
    for (const component of [this.toolbar, this.readout]) component.render(frame);
    this.paneGrid.load(scene, pageScene); // last, because the panes fill the remaining height
  }

  /** Evaluate `scene` at the playhead. A pending threshold or `hand_weights` applies before the source responds.
   * @param {Scene} scene @returns {Frame} */
  buildFrame(scene) {
    const { threshold = scene.threshold?.value ?? 0.5, hand_weights: manualWeights } = this.pendingSettings;
    const [current, ...otherStates] = evaluateTrajectories(this.trajectories, scene, this.clock, threshold);
    return {
      ...current,
      weights: manualWeights ? [manualWeights] : current.weights,
      scene,
      otherStates,
      time: this.clock.playheadTime,
      isPlaying: this.clock.isPlaying,
      showsUnplayed: Boolean(this.previousRunScene),
      highlight: this.glossary.activeTerm,
    };
  }

  /** Announce the paused state to screen readers, and send a "step" event if it is not the scene's worked step. */
  onPause() {
    if (!changeQueue.dragSettings) {
      setText(this.liveRegion, [...this.toolbar.getStatusTexts(), this.readout.getText()].filter(Boolean).join(". "));
    }
    const workedStep = this.scene?.timeline?.worked_step ?? this.clock.position;
    if (workedStep === this.clock.position) this.lastStepEventJson = "";
    if (workedStep === this.clock.position || this.scene !== this.pageScene) return;
    this.stepEventTimerId ||= window.setTimeout(() => {
      this.stepEventTimerId = 0;
      const epoch = Number.isFinite(this.clock.time) ? this.clock.time : null;
      const stepEventJson = JSON.stringify([this.scene?.run_id, workedStep, epoch]);
      // Each acknowledgement reloads the scene, so an event that has no effect would otherwise loop forever.
      if (stepEventJson !== this.lastStepEventJson) this.sendEvent("step", { epoch });
      this.lastStepEventJson = stepEventJson;
    }, STEP_EVENT_THROTTLE_MILLISECONDS);
  }

  /** Send an event to the server as a numbered change. @param {string} type @param {unknown} value */
  sendEvent(type, value) {
    const component = this.componentKey;
    if (component) changeQueue.submit({ event: { component, type, value } }, this.sendChanges);
  }

  /** @param {Settings} settings @param {PointMove} [move] */
  updateDrag(settings, move) {
    this.drag = { settings, move };
    changeQueue.updateDrag(settings);
  }

  /** Submit the drag in progress, if any. */
  commitDrag() {
    const { drag, componentKey: component } = this;
    this.drag = undefined;
    const event = drag?.move && component ? { component, type: "move", value: drag.move } : undefined;
    if (drag) changeQueue.commitSettings(drag.settings, this.sendChanges, event);
  }

  /** @param {Settings} settings */
  commitSettings(settings) {
    changeQueue.commitSettings(settings, this.sendChanges);
  }

  /** @param {number} position */
  seek(position) {
    this.clock.seek(position);
    this.requestDraw();
  }

  /** Handle the space and arrow shortcuts, unless the focused element uses the key. @param {KeyboardEvent} event */
  onKeyDown = (event) => {
    const target = /** @type {Element} */ (event.target);
    const consumerSelector =
      event.key === " "
        ? "button, a, summary, [role=button], input:not([type=range])"
        : "input, [role=slider], [role=radio], [role=tab], .lab-handle";
    const isConsumed = target.closest(`${consumerSelector}, select, textarea, canvas, [role=dialog], .lab-text`);
    if (!this.scene?.timeline || isConsumed || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === " ") this.clock.togglePlayback();
    else if (event.key === "ArrowRight") this.clock.seek(this.clock.position + 1);
    else if (event.key === "ArrowLeft") this.clock.seek(this.clock.position - 1);
    else return;
    event.preventDefault();
    this.requestDraw();
  };

  saveImage() {
    const heading = [this.scene?.subject, ...this.toolbar.getStatusTexts()].filter(Boolean).join(" · ");
    downloadSnapshot(this.element, this.paneGrid.plotPanes, heading);
  }

  dispose() {
    cancelAnimationFrame(this.animationFrameId);
    clearTimeout(this.stepEventTimerId);
    this.previewLoader?.cancel();
    document.removeEventListener("keydown", this.onKeyDown);
    changeQueue.removeEventListener("change", this.syncSettings);
    if (this.drag) changeQueue.clearDrag();
    for (const component of [this.toolbar, this.glossary, this.paneGrid]) component.dispose();
    this.element.remove();
  }
}
