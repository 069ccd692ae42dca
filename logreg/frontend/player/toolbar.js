/** The player's toolbar: playback buttons, timeline, speed and threshold. */
/** @import { Clock } from "./clock.js" */
/** @import { Frame, PlayerActions, Scene } from "../types.d.ts" */
import { ValueField } from "../controls/value_field.js";
import { createElement, onDragEnd, setText } from "../dom.js";
import { formatNumber, roundToDecimals } from "../numbers.js";
import { markAsTerm } from "./glossary.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4];
const TIME_FORMATTER = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });

export class Toolbar {
  abortController = new AbortController();

  /** @param {Clock} clock @param {PlayerActions} actions */
  constructor(clock, actions) {
    this.clock = clock;
    /** @param {string} label @param {string} className @param {() => void} updateClock */
    const createButton = (label, className, updateClock) => {
      const button = createElement("button", { className }, label);
      button.onclick = () => {
        updateClock();
        actions.requestDraw();
      };
      return button;
    };
    this.playButton = createButton("Play", "lab-play", () => clock.togglePlayback());
    this.scrubber = createElement("input", { type: "range", ariaLabel: "Timeline" });
    this.scrubber.oninput = () => actions.seek(this.scrubber.valueAsNumber);
    this.timeLabel = createElement("span", { className: "lab-time" });
    this.timelineGroup = createElement(
      "div",
      { className: "lab-timeline" },
      this.playButton,
      createButton("Step", "lab-advanced", () => clock.seek(clock.position + 1)),
      createButton("Restart", "lab-advanced", () => clock.restart()),
      this.scrubber,
      this.timeLabel,
    );

    this.thresholdSlider = createElement("input", { type: "range", min: "0.01", max: "0.99", step: "0.01" });
    this.thresholdSlider.oninput = () => actions.updateDrag({ threshold: this.thresholdSlider.valueAsNumber });
    onDragEnd(this.thresholdSlider, () => actions.commitDrag());
    this.thresholdLabel = markAsTerm(createElement("span"), "Threshold");
    this.thresholdField = new ValueField((threshold) => actions.commitSettings({ threshold }));
    const { button, input, errorMessage } = this.thresholdField;
    button.classList.add("lab-threshold-value");
    this.thresholdGroup = createElement("div", { className: "lab-threshold" });
    this.thresholdGroup.append(this.thresholdLabel, this.thresholdSlider, button, input, errorMessage);

    const options = SPEEDS.map((speed) => new Option(`${speed}×`, String(speed), speed === 1, speed === 1));
    const speedSelect = createElement("select", { ariaLabel: "Speed" }, ...options);
    speedSelect.onchange = () => {
      clock.speed = Number(speedSelect.value);
    };
    this.speedGroup = createElement("label", {}, "Speed", speedSelect);
    const saveButton = createElement("button", { onclick: () => actions.saveImage() }, "Save as PNG");
    const menu = createElement(
      "details",
      { className: "lab-menu lab-advanced" },
      createElement("summary", { ariaLabel: "Speed and picture", title: "Speed and picture" }, "⋯"),
      createElement("div", {}, this.speedGroup, saveButton),
    );
    document.addEventListener(
      "pointerdown",
      (event) => {
        if (!event.composedPath().includes(menu)) menu.open = false;
      },
      { signal: this.abortController.signal },
    );
    this.element = createElement("div", { className: "lab-toolbar" }, this.timelineGroup, this.thresholdGroup, menu);
  }

  /** @param {Scene} scene @param {boolean} acceptsAnyThreshold whether the source can evaluate a typed threshold */
  load({ timeline, threshold }, acceptsAnyThreshold) {
    this.thresholdGroup.hidden = !threshold || threshold.is_inactive;
    this.element.hidden = !timeline && !threshold;
    this.timelineGroup.hidden = this.speedGroup.hidden = !timeline;
    this.scrubber.max = String(this.clock.lastStep);
    if (!threshold) return;
    this.thresholdSlider.title = threshold.help;
    this.thresholdSlider.ariaLabel = threshold.label;
    this.thresholdField.load(threshold, !acceptsAnyThreshold);
    setText(this.thresholdLabel, threshold.label);
  }

  /** Return the time and the threshold as text. A hidden control gives an empty string. */
  getStatusTexts() {
    const threshold = `${this.thresholdLabel.textContent}: ${this.thresholdField.button.textContent}`;
    return [this.timelineGroup.hidden ? "" : this.timeLabel.textContent, this.thresholdGroup.hidden ? "" : threshold];
  }

  /** @param {Frame} frame */
  render({ scene, threshold, isPlaying }) {
    if (scene.timeline) {
      const step = Math.floor(this.clock.position);
      const { name, values } = scene.timeline;
      const [time, endTime] = [values[step], values[values.length - 1]].map(TIME_FORMATTER.format);
      const timeText = scene.is_simplified ? `${name}: ${time}` : `${name} ${time} of ${endTime}`;
      setText(this.playButton, isPlaying ? "Pause" : "Play");
      setText(this.timeLabel, timeText);
      this.scrubber.valueAsNumber = step;
      this.scrubber.style.setProperty("--fill-fraction", String(step / (values.length - 1)));
      if (!isPlaying) this.scrubber.ariaValueText = timeText;
    }
    if (this.thresholdSlider.valueAsNumber !== threshold) this.thresholdSlider.valueAsNumber = threshold;
    this.thresholdSlider.style.setProperty("--fill-fraction", String(threshold));
    const isOnStop = threshold === roundToDecimals(threshold, 2);
    setText(this.thresholdField.button, isOnStop ? threshold.toFixed(2) : formatNumber(threshold));
  }

  dispose() {
    this.abortController.abort();
  }
}
