/** The renderer for two features: probability field, rows and decision boundaries. */
/** @import { Context, ModelData, Renderer } from "../types.d.ts" */
import { computeBoundaryLines, forEachGridPoint } from "./boundary.js";
import { createBoundaryDragger, createPointDragger } from "./dragging.js";
import { drawOutlines, strokeLines } from "./drawing.js";
import { argmax, computeProbabilities, computeShade } from "./link_functions.js";
import { ClassifiedRowLayer } from "./rows.js";

const MAX_FIELD_ALPHA = 80; // of 255, at probability 1

/** @param {ModelData} data @returns {Renderer} */
export function createPlaneRenderer(data) {
  const { family, classes, surface, paint_state, plane_to_weights } = data;
  const size = surface.basis.length;
  const fieldCanvas = Object.assign(document.createElement("canvas"), { width: size, height: size });
  const fieldImage = new ImageData(size, size);
  const palette = classes.map(({ colour }) => [1, 3, 5].map((i) => Number.parseInt(colour.slice(i, i + 2), 16)));
  const probabilities = new Float64Array(classes.length);
  const coarseSurface = { ...surface, basis: surface.basis.filter((_, i) => i % 5 === 0) };
  const rows = new ClassifiedRowLayer(data);

  return {
    drawBackground(context, axes, { weights }) {
      const [uniform, pixels] = [1 / classes.length, fieldImage.data];
      forEachGridPoint(surface, weights, (scores, index) => {
        computeProbabilities(family, scores, probabilities);
        const k = argmax(probabilities);
        for (let channel = 0; channel < 3; channel++) pixels[4 * index + channel] = palette[k][channel];
        // The exponent compensates for the lower maximum probabilities of many classes.
        pixels[4 * index + 3] = MAX_FIELD_ALPHA * ((probabilities[k] - uniform) / (1 - uniform)) ** (2 * uniform);
      });
      /** @type {Context} */ (fieldCanvas.getContext("2d")).putImageData(fieldImage, 0, 0);
      const [x0, x1] = surface.spans[0].map(axes.toPixelX);
      const [y0, y1] = surface.spans[1].map(axes.toPixelY);
      context.save();
      context.transform(x1 - x0, 0, 0, y1 - y0, x0, y0);
      context.drawImage(fieldCanvas, 0.5, 0.5, size - 1, size - 1, 0, 0, 1, 1); // grid points are pixel centres
      context.restore();
    },

    drawContent(context, axes, frame) {
      rows.drawClassified(context, axes, frame, rows.getPlanePosition);
      drawOutlines(context, axes, data.outlines);
      rows.drawPaintedRings(context, axes);
    },

    drawTrajectory(context, axes, state, trajectoryData) {
      const { style } = state.trajectory;
      const lines = computeBoundaryLines(axes, trajectoryData, state);
      strokeLines(context, axes, lines, { ...style, dash: style.curve_dash ?? "solid" });
      // Labels alternate between the two ends of the boundary, where the rows are usually sparse.
      const pixels = lines.flat().filter(([x, y]) => axes.containsPixel(x, y));
      const fractionFromEnd = (0.03 + 0.06 * Math.floor(state.index / 2)) % 0.5;
      const fraction = state.index % 2 ? 1 - fractionFromEnd : fractionFromEnd;
      return { lines, anchor: pixels.sort((a, b) => a[1] - b[1])[Math.floor(fraction * pixels.length)] };
    },

    sampleShades({ weights }) {
      const shades = new Uint8Array(coarseSurface.basis.length ** 2);
      forEachGridPoint(coarseSurface, weights, (scores, index) => {
        shades[index] = computeShade(family, scores, probabilities);
      });
      return shades;
    },

    getTooltip: rows.getTooltip,
    ...(plane_to_weights && createBoundaryDragger(surface, plane_to_weights)),
    ...(paint_state && createPointDragger(rows, paint_state)),
  };
}
