/** Pointer input on a plot pane: drags, clicks and the hover tooltip. */
/** @import { PlotPane } from "./plot_pane.js" */
/** @import { Axes, DragHandler } from "../types.d.ts" */
import { createElement, setText } from "../dom.js";

const CLICK_TOLERANCE_PIXELS = 8;

export class PointerHandler {
  tooltip = createElement("div", { className: "lab-tooltip", hidden: true });
  /** @type {{ x: number, y: number, dragHandler?: DragHandler, isDragging?: boolean } | undefined} */
  press;

  /** @param {PlotPane} plot */
  constructor(plot) {
    this.plot = plot;
    const { stack } = plot;
    stack.append(this.tooltip);
    stack.onpointerdown = (event) => this.onPointerDown(event);
    stack.onpointermove = (event) => this.onPointerMove(event);
    stack.onpointerup = (event) => this.onPointerUp(event);
    stack.onpointercancel = () => this.endPress();
    stack.onpointerleave = () => {
      this.tooltip.hidden = true;
    };
    // A touch drag blocks scrolling, unless it is horizontal only.
    stack.addEventListener("touchstart", (event) => {
      if (this.press?.dragHandler && !plot.renderer?.isDragHorizontal) event.preventDefault();
    });
  }

  /** @param {PointerEvent} event */
  getPixel(event) {
    const { left, top } = this.plot.stack.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** @param {PointerEvent} event */
  onPointerDown(event) {
    const { axes, renderer, pane, stack } = this.plot;
    const [x, y] = this.getPixel(event);
    const isInteractive = renderer?.startDrag || renderer?.getSeekPosition || pane?.clickable;
    if (event.button || !axes?.containsPixel(x, y) || !isInteractive) return;
    stack.setPointerCapture(event.pointerId);
    this.press = { x, y, dragHandler: renderer?.startDrag?.(x, y, axes) };
  }

  /** @param {PointerEvent} event */
  onPointerMove(event) {
    const { axes, renderer, frame } = this.plot;
    const { press } = this;
    const [x, y] = this.getPixel(event);
    if (!axes) return;
    const distance = press ? Math.hypot(x - press.x, renderer?.isDragHorizontal ? 0 : y - press.y) : 0;
    const tolerance = event.pointerType === "touch" ? CLICK_TOLERANCE_PIXELS : CLICK_TOLERANCE_PIXELS / 2;
    if (press && (press.dragHandler || renderer?.getSeekPosition) && (press.isDragging || distance > tolerance)) {
      press.isDragging = true;
      this.dragTo(x, y, axes);
    }
    const isHovering = axes.containsPixel(x, y) && !event.buttons;
    const text = isHovering && frame ? renderer?.getTooltip?.(x, y, axes, frame) : "";
    this.tooltip.hidden = !text;
    setText(this.tooltip, text ?? "");
    const offsetX = x > axes.left + axes.width / 2 ? "calc(-100% - 12px)" : "12px";
    Object.assign(this.tooltip.style, { left: `${x}px`, top: `${y}px`, translate: `${offsetX} -50%` });
  }

  /** @param {PointerEvent} event */
  onPointerUp(event) {
    const { axes, renderer, pane, actions } = this.plot;
    const { press } = this;
    const [x, y] = this.getPixel(event);
    if (axes && press && !press.isDragging && Math.hypot(x - press.x, y - press.y) <= CLICK_TOLERANCE_PIXELS) {
      if (pane?.clickable) actions.sendEvent("click", { x: axes.toDataX(x), y: axes.toDataY(y) });
      if (renderer?.isDragHorizontal) this.dragTo(x, y, axes);
    }
    this.endPress();
  }

  /** @param {number} x @param {number} y @param {Axes} axes */
  dragTo(x, y, axes) {
    const { renderer, actions } = this.plot;
    if (this.press?.dragHandler) {
      const { move, ...settings } = this.press.dragHandler(x, y, axes);
      actions.updateDrag(settings, move);
    }
    if (renderer?.getSeekPosition) actions.seek(renderer.getSeekPosition(x, axes));
  }

  endPress() {
    if (this.press) this.plot.actions.commitDrag();
    this.press = undefined;
  }
}
