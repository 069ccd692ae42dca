/** Drag interactions on the feature plane: moving a linear boundary, and moving a training point. */
/** @import { RowLayer } from "./rows.js" */
/** @import { Axes, Frame, PaintState, Renderer, Surface, Vector } from "../types.d.ts" */
import { clamp, dot, roundToDecimals } from "../numbers.js";
import { drawDot } from "./drawing.js";
import { logit } from "./link_functions.js";

const HANDLE_HIT_RADIUS = 0.06; // in unit coordinates

/** Make a linear boundary draggable: one of its two handles rotates it, and any other point translates it.
 * Unit coordinates (u, v) span [0, 1] over the surface, where score = a + b·u + c·v.
 * @param {Surface} surface @param {Vector[]} planeToWeights @returns {Renderer} */
export function createBoundaryDragger({ anchors, spans: [[x0, x1], [y0, y1]] }, planeToWeights) {
  /** @type {number[][]} */
  let handles = [];
  let gradientNorm = 1;
  let thresholdLogit = 0;
  /** @type {{ weights: number[], handles: number[][] } | undefined} */
  let lastDrag;

  /** Position the handles on the boundary, either side of its point nearest to the centre. @param {Frame} frame */
  function updateHandles({ weights: [weights], threshold }) {
    const [a, rightScore, topScore] = anchors.map((anchor) => dot(weights, anchor));
    const [b, c] = [rightScore - a, topScore - a];
    gradientNorm = Math.hypot(b, c) || 1;
    thresholdLogit = logit(threshold);
    const normalOffset = (a + b / 2 + c / 2 - thresholdLogit) / gradientNorm ** 2;
    handles = [-0.25, 0.25].map((tangentOffset) => [
      0.5 - normalOffset * b - (tangentOffset * c) / gradientNorm,
      0.5 - normalOffset * c + (tangentOffset * b) / gradientNorm,
    ]);
    if (lastDrag?.weights === weights) handles = lastDrag.handles;
  }

  /** @type {(x: number, y: number, axes: Axes) => number[]} */
  const toUnitPoint = (x, y, axes) => [(axes.toDataX(x) - x0) / (x1 - x0), (axes.toDataY(y) - y0) / (y1 - y0)];

  return {
    drawOverlay(context, axes, frame) {
      updateHandles(frame);
      for (const [u, v] of handles) {
        const [x, y] = [axes.toPixelX(x0 + u * (x1 - x0)), axes.toPixelY(y0 + v * (y1 - y0))];
        drawDot(context, axes, x, y, axes.foreground, 8);
      }
    },

    startDrag(x, y, axes) {
      const [startHandles, startNorm, origin] = [handles, gradientNorm, toUnitPoint(x, y, axes)];
      const hitIndex = startHandles.findIndex(([u, v]) => Math.hypot(u - origin[0], v - origin[1]) < HANDLE_HIT_RADIUS);
      return (x, y, axes) => {
        const pointer = toUnitPoint(x, y, axes);
        const movedHandles = startHandles.map((handle, i) =>
          hitIndex < 0 || hitIndex === i ? handle.map((value, axis) => value + pointer[axis] - origin[axis]) : handle,
        );
        const [[u0, v0], [u1, v1]] = movedHandles;
        const scale = startNorm / (Math.hypot(u1 - u0, v1 - v0) || 1);
        const [b, c] = [scale * (v1 - v0), scale * (u0 - u1)];
        const plane = [thresholdLogit - b * u0 - c * v0, b, c];
        const weights = planeToWeights.map((row) => Number(dot(row, plane).toPrecision(6)));
        lastDrag = { weights, handles: movedHandles };
        return { hand_weights: weights };
      };
    },
  };
}

/** Make training points draggable. An original row is moved by removing it and adding a painted point.
 * @param {RowLayer} rows @param {PaintState} paintState @returns {Renderer} */
export function createPointDragger(rows, { added, removed, are_axes_swapped, is_full }) {
  const { index, label, test } = rows.data.points;
  return {
    startDrag(x, y) {
      const row = rows.findRow(x, y);
      const isPainted = index[row] < 0; // painted points have the indices -1, -2, …
      if (row < 0 || test[row] || (is_full && !isPainted)) return undefined;
      return (x, y, { toDataX, toDataY, left, top, width, height }) => {
        const coordinates = [toCoordinate(toDataX, x, left, width), toCoordinate(toDataY, y, top, height)];
        const point = [...(are_axes_swapped ? coordinates.reverse() : coordinates), label[row]];
        if (!isPainted) {
          const move = { source: index[row], destination: point };
          return { added: [...added, ...point], removed: [...removed, index[row]], move };
        }
        const offset = 3 * (-1 - index[row]);
        const move = { source: added.slice(offset, offset + 3), destination: point };
        return { added: added.toSpliced(offset, 3, ...point), removed, move };
      };
    },
  };
}

/** Convert `pixel` to a data coordinate, clamped to the axis and rounded to the resolution of one pixel.
 * @type {(toData: (pixel: number) => number, pixel: number, axisStart: number, axisLength: number) => number} */
function toCoordinate(toData, pixel, axisStart, axisLength) {
  const resolution = Math.abs(toData(axisStart + 1) - toData(axisStart));
  const clampedPixel = clamp(pixel, [axisStart + 1, axisStart + axisLength - 1]);
  return roundToDecimals(toData(clampedPixel), Math.ceil(-Math.log10(resolution)));
}
