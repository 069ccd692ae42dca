/** Handles on a plot, which change settings when dragged or moved with the arrow keys. */
/** @import { Axes, Handle, PlayerActions, Settings } from "../types.d.ts" */
import { createElement } from "../dom.js";
import { clamp, roundToDecimals } from "../numbers.js";

const KEY_STEP_PIXELS = 6;
const MIN_HANDLE_DISTANCE = 30; // in pixels at scale 1, between the square and the ring of one cloud
/** @type {Record<string, number[]>} */
const KEY_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** By `Handle.kind`, the function from a position in data coordinates to settings.
 * @type {Record<string, (parameters: any, x: number, y: number) => Settings>} */
const POSITION_TO_SETTINGS = {
  centre: ({ cluster, means }, x, y) => ({
    means: means.toSpliced(2 * cluster, 2, roundToDecimals(x, 2), roundToDecimals(y, 2)),
  }),

  shape({ cluster, centre, spreads, correlations, deviations, limits }, x, y) {
    const spread = clamp((x - centre[0]) / deviations, limits.spreads);
    const correlation = clamp((y - centre[1]) / deviations / spread, limits.correlations);
    return {
      spreads: spreads.with(cluster, roundToDecimals(spread, 2)),
      correlations: correlations.with(cluster, roundToDecimals(correlation, 2)),
    };
  },

  /** @param {{ origin: number[], x_direction: number[], y_direction: number[] }} plane */
  start: ({ origin, x_direction, y_direction }, x, y) => ({
    start: origin.map((weight, j) => Number((weight + x * x_direction[j] + y * y_direction[j]).toPrecision(4))),
  }),
};

export class HandleButton {
  element = createElement("button", { className: "lab-handle" });
  /** @type {Axes | undefined} */
  axes;
  pixel = [0, 0];
  isDragging = false;

  /** @param {Handle} spec @param {PlayerActions} actions */
  constructor(spec, actions) {
    this.spec = spec;
    this.actions = actions;
    const button = this.element;
    let offset = [0, 0]; // from the pointer to the handle
    button.onpointerdown = (event) => {
      event.stopPropagation();
      button.setPointerCapture(event.pointerId);
      offset = [this.pixel[0] - event.clientX, this.pixel[1] - event.clientY];
    };
    button.onpointermove = (event) => {
      if (button.hasPointerCapture(event.pointerId)) this.dragTo(event.clientX + offset[0], event.clientY + offset[1]);
    };
    button.onkeydown = (event) => {
      if (!(event.key in KEY_DIRECTIONS)) return;
      event.preventDefault();
      const [dx, dy] = KEY_DIRECTIONS[event.key];
      this.dragTo(this.pixel[0] + KEY_STEP_PIXELS * dx, this.pixel[1] + KEY_STEP_PIXELS * dy);
    };
    button.onlostpointercapture = button.onkeyup = button.onblur = () => this.commitDrag();
  }

  /** @param {Handle} spec @param {Axes} axes */
  load(spec, axes) {
    [this.spec, this.axes] = [spec, axes];
    Object.assign(this.element, { ariaLabel: spec.label, title: `${spec.label}: drag it` });
    this.element.dataset.kind = spec.kind;
    this.element.style.setProperty("--colour", spec.colour);
    if (!this.isDragging) this.setPixel(axes.toPixelX(spec.position[0]), axes.toPixelY(spec.position[1]), axes);
    if (!this.isDragging) this.element.style.marginLeft = `${this.computeClearance(axes)}px`;
  }

  /** Return the horizontal offset at which the button is displayed, so that it does not cover its cloud's centre.
   * @param {Axes} axes */
  computeClearance({ toPixelX, left, width, scale }) {
    const { centre } = this.spec.parameters;
    if (!centre) return 0;
    const [centreX, distance] = [clamp(toPixelX(centre[0]), [left, left + width]), MIN_HANDLE_DISTANCE * scale];
    if (this.pixel[0] >= centreX + distance) return 0;
    return (centreX + distance <= left + width ? centreX + distance : centreX - distance) - this.pixel[0];
  }

  /** Move the button to pixel (x, y), clamped to the plot area. @param {number} x @param {number} y @param {Axes} axes */
  setPixel(x, y, { left, top, width, height }) {
    this.pixel = [clamp(x, [left, left + width]), clamp(y, [top, top + height])];
    Object.assign(this.element.style, { left: `${this.pixel[0]}px`, top: `${this.pixel[1]}px` });
  }

  /** @param {number} x @param {number} y */
  dragTo(x, y) {
    const { axes, spec } = this;
    if (!axes) return;
    this.setPixel(x, y, axes);
    this.isDragging = true;
    const parameters = { ...spec.parameters, ...this.actions.pendingSettings }; // `spec` may predate another drag
    const [dataX, dataY] = [axes.toDataX(this.pixel[0]), axes.toDataY(this.pixel[1])];
    this.actions.updateDrag(POSITION_TO_SETTINGS[spec.kind](parameters, dataX, dataY));
  }

  commitDrag() {
    if (this.isDragging) this.actions.commitDrag();
    this.isDragging = false;
  }
}
