/** The renderer for the introductory lesson's curves. See charts/beginner_scenes.py. */
/** @import { Axes, Context, Renderer, Vector } from "../types.d.ts" */
import { findPosition, interpolate, roundToDecimals, snapThreshold } from "../numbers.js";
import { drawDot, drawGuideLine, drawLabel, drawPolyline, drawRing, strokePath } from "./drawing.js";

/** @typedef {{ y: Vector[], colour: string }} Curve `y` is indexed by step, then by grid point */
/** @typedef {{ x: Vector, y: Vector, label: Vector, p: Vector }} Predictions */
/** @typedef {"timeline" | "slide" | "threshold"} DragTarget */

/** `handle_fraction` is the position of the sigmoid's midpoint, as a fraction of the range of `x`.
 * @param {{ x: Vector, curves: Curve[], predictions?: Predictions, drag_target?: DragTarget, handle_fraction?: number }} data
 * @returns {Renderer} */
export function createBeginnerRenderer({ x, curves, predictions, drag_target, handle_fraction }) {
  /** @type {(pixel: number, axes: Axes) => number} */
  const toGridPosition = (pixel, axes) => findPosition(x, axes.toDataX(pixel));

  /** @type {Renderer} */
  const renderer = {
    isDragHorizontal: true,
    drawContent(context, axes, { position, threshold }) {
      for (const { y, colour } of curves) {
        const values = y.length > 1 ? Array.from(x, (_, i) => interpolate((step) => y[step][i], position)) : y[0];
        drawPolyline(context, axes, x, values, { colour, width: 3 });
      }
      if (drag_target === "timeline") {
        const [pointX, pointY] = [x, curves[0].y[0]].map((values) => interpolate((i) => values[i], position));
        drawCrosshair(context, axes, pointX, pointY, curves[0].colour);
      }
      if (handle_fraction !== undefined) {
        const handleX = axes.toPixelX(x[0] + handle_fraction * (x[x.length - 1] - x[0]));
        drawDot(context, axes, handleX, axes.toPixelY(0.5), curves[0].colour, 9);
      }
      if (predictions) drawThreshold(context, axes, x, curves[0].y[0], predictions, threshold);
    },
  };
  if (drag_target === "timeline") renderer.getSeekPosition = (pixel, axes) => Math.round(toGridPosition(pixel, axes));
  if (drag_target === "slide") {
    renderer.startDrag = () => (pixel, _y, axes) => ({
      slide: roundToDecimals(toGridPosition(pixel, axes) / (x.length - 1), 2),
    });
  }
  if (drag_target === "threshold") {
    renderer.startDrag = () => (pixel, _y, axes) => ({
      threshold: snapThreshold(interpolate((i) => curves[0].y[0][i], toGridPosition(pixel, axes))),
    });
  }
  return renderer;
}

/** Draw lines from both axes to the data point (x, y), and label it with `y` as a percentage.
 * @type {(context: Context, axes: Axes, x: number, y: number, colour: string) => void} */
function drawCrosshair(context, axes, x, y, colour) {
  const [pixelX, pixelY] = [axes.toPixelX(x), axes.toPixelY(y)];
  strokePath(context, axes, { colour, width: 1.5, dash: "dash" }, () => {
    context.moveTo(pixelX, axes.top + axes.height);
    context.lineTo(pixelX, pixelY);
    context.lineTo(axes.left, pixelY);
  });
  drawDot(context, axes, pixelX, pixelY, colour, 7);
  const fitsOnRight = pixelX + 70 * axes.scale < axes.left + axes.width;
  const [offsetX, offsetY] = fitsOnRight ? [34, 26] : [-75, 14];
  const labelPixel = [pixelX + offsetX * axes.scale, pixelY + offsetY * axes.scale];
  drawLabel(context, { ...axes, scale: 1.4 * axes.scale }, `${(100 * y).toFixed(1)}%`, labelPixel, colour);
}

/** Draw the point at which the curve (x, p) crosses `threshold`, and a ring around each misclassified row.
 * @type {(context: Context, axes: Axes, x: Vector, p: Vector, predictions: Predictions, threshold: number) => void} */
function drawThreshold(context, axes, x, p, predictions, threshold) {
  const direction = p[0] < p[p.length - 1] ? 1 : -1;
  const ascending = Array.from(p, (value) => direction * value);
  const boundaryX = interpolate((i) => x[i], findPosition(ascending, direction * threshold));
  const pixelX = axes.toPixelX(boundaryX);
  drawGuideLine(context, axes, { y: threshold });
  drawGuideLine(context, axes, { x: boundaryX }, { width: 2 });
  drawDot(context, axes, pixelX, axes.toPixelY(threshold), axes.foreground, 7);
  const labelAxes = { ...axes, scale: 1.3 * axes.scale };
  const labelY = axes.toPixelY(threshold > 0.5 ? 0.3 : 0.7);
  drawLabel(context, labelAxes, "Yes", [pixelX + 26 * direction * axes.scale, labelY]);
  drawLabel(context, labelAxes, "No", [pixelX - 26 * direction * axes.scale, labelY]);
  predictions.p.forEach((probability, row) => {
    if (probability > threshold === Boolean(predictions.label[row])) return;
    drawRing(context, axes, axes.toPixelX(predictions.x[row]), axes.toPixelY(predictions.y[row]), 1.5);
  });
}
