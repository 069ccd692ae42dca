/** Renderers of probability against one feature, and against the score. */
/** @import { ModelData, Renderer, Weights } from "../types.d.ts" */
import { clamp } from "../numbers.js";
import { forEachGridPoint } from "./boundary.js";
import { drawGuideLine, drawPolyline, strokePath } from "./drawing.js";
import { argmax, computeProbabilities, logit, sigmoid } from "./link_functions.js";
import { ClassifiedRowLayer } from "./rows.js";

const MAX_SCORE = 10;

/** Return a low-discrepancy offset in [-0.5, 0.5), which separates overlapping markers. @param {number} row */
const getJitter = (row) => ((row * 0.618034) % 1) - 0.5;

/** Return the class probabilities at each grid point. @type {(data: ModelData, weights: Weights) => number[][]} */
function computeProbabilityGrid({ family, classes, surface }, weights) {
  /** @type {number[][]} */
  const grid = [];
  forEachGridPoint(surface, weights, (scores, index) => {
    grid[index] = Array(classes.length);
    computeProbabilities(family, scores, grid[index]);
  });
  return grid;
}

/** Return the feature value at a fractional grid index. @type {(data: ModelData, position: number) => number} */
function getGridX({ surface }, position) {
  const [low, high] = surface.spans[0];
  return low + ((high - low) * position) / (surface.basis.length - 1);
}

/** @param {ModelData} data @returns {Renderer} */
export function createCurveRenderer(data) {
  const { family, classes, points } = data;
  const rows = new ClassifiedRowLayer(data);
  const laneHeight = 0.28 / classes.length;
  /** @param {number} row */
  const getRowY = (row) =>
    family === "binary"
      ? points.label[row] + 0.07 * getJitter(row)
      : -0.03 - laneHeight * (points.label[row] + 0.5 + 0.6 * getJitter(row));

  return {
    drawContent(context, axes, frame) {
      rows.drawClassified(context, axes, frame, (row) => [rows.getCoordinate(0, row), getRowY(row)]);
    },

    /** @param {ModelData} trajectoryData */
    drawTrajectory(context, axes, { trajectory: { style }, index, weights }, trajectoryData) {
      const grid = computeProbabilityGrid(trajectoryData, weights);
      const x = grid.map((_, i) => getGridX(trajectoryData, i));
      const isBinary = trajectoryData.family === "binary";
      const lines = trajectoryData.classes.flatMap((classStyle, k) => {
        if (isBinary && k === 0) return [];
        const y = grid.map((probabilities) => probabilities[k]);
        const colour = isBinary || (index > 0 && style.colour) ? style.colour : classStyle.colour;
        return [drawPolyline(context, axes, x, y, { ...style, colour, dash: style.curve_dash ?? "solid" })];
      });
      return { lines, anchor: lines[0][Math.floor(((0.54 + 0.06 * index) % 1) * grid.length)] };
    },

    drawOverlay(context, axes, { weights, threshold }) {
      if (family !== "binary") return;
      drawGuideLine(context, axes, { y: threshold });
      const margins = computeProbabilityGrid(data, weights).map((probabilities) => probabilities[1] - threshold);
      for (let i = 1; i < margins.length; i++) {
        if (margins[i - 1] > 0 === margins[i] > 0) continue;
        drawGuideLine(context, axes, { x: getGridX(data, i - margins[i] / (margins[i] - margins[i - 1])) });
      }
    },

    sampleShades: (frame) => rows.sampleShades(frame),
    getTooltip: rows.getTooltip,
  };
}

/** @param {ModelData} data @returns {Renderer} */
export function createScoresRenderer(data) {
  const { family, classes, points } = data;
  const rows = new ClassifiedRowLayer(data);
  const probabilities = new Float64Array(classes.length);

  /** @param {number} row */
  function getRowPosition(row) {
    const k = points.label[row];
    if (family === "binary") {
      const score = clamp(rows.scores[row][0], [-MAX_SCORE, MAX_SCORE]);
      return [score, sigmoid(score) + (2 * k - 1) * (0.04 + 0.05 * getJitter(row))];
    }
    computeProbabilities(family, rows.scores[row], probabilities);
    const trueClassProbability = probabilities[k];
    probabilities[k] = 0;
    const margin = Math.log(trueClassProbability / probabilities[argmax(probabilities)]);
    return [clamp(margin, [-MAX_SCORE, MAX_SCORE]), k + 0.7 * getJitter(row)];
  }

  return {
    drawContent(context, axes, frame) {
      rows.drawClassified(context, axes, frame, getRowPosition, true);
      drawGuideLine(context, axes, { x: family === "binary" ? logit(frame.threshold) : 0 });
      if (family !== "binary") return;
      drawGuideLine(context, axes, { y: frame.threshold });
      strokePath(context, axes, {}, () => {
        for (let score = -MAX_SCORE; score <= MAX_SCORE; score += 0.125) {
          context.lineTo(axes.toPixelX(score), axes.toPixelY(sigmoid(score)));
        }
      });
    },
    sampleShades: (frame) => rows.sampleShades(frame),
    getTooltip: rows.getTooltip,
  };
}
