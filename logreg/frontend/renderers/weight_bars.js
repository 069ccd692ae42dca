/** The renderers of the weight bars, and of the run's mark on the regularisation path. See charts/weight_bars.py. */
/** @import { Axes, Renderer, Vector, Weights } from "../types.d.ts" */
import { clamp, formatNumber } from "../numbers.js";
import { drawDot, drawGuideLine, drawLabel, strokePath } from "./drawing.js";

/** @typedef {{ columns: Vector, scales: Vector }} Terms each term's column in the weights, and its standardising factor */
/** @typedef {Terms & { colours: string[][] }} Bars `colours` has a negative and a positive colour for each score */

const ROW_FILL = 0.76; // the fraction of a term's row that its bars cover
const MAX_ROW_PIXELS = 44;

/** Return the standardised slopes by term, then by score.
 * @type {(weights: Weights, terms: Terms, scoreCount: number) => number[][]} */
function getSlopes(weights, { columns, scales }, scoreCount) {
  return Array.from(columns, (column, term) => weights.slice(0, scoreCount).map((row) => row[column] * scales[term]));
}

/** Call `callback` with each slope, its score's index, and the top and the height of its bar in pixels.
 * @type {(axes: Axes, slopes: Vector[], callback: (slope: number, score: number, top: number, height: number) => void) => void} */
function forEachBar(axes, slopes, callback) {
  const rowHeight = Math.min(ROW_FILL * (axes.toPixelY(1) - axes.toPixelY(0)), MAX_ROW_PIXELS * axes.scale);
  slopes.forEach((row, term) => {
    const [top, height] = [axes.toPixelY(term) - rowHeight / 2, rowHeight / row.length];
    for (let score = 0; score < row.length; score++) callback(row[score], score, top + score * height, height);
  });
}

/** @param {Bars & { unpenalised: Vector[], labels: string[], score_names: string[] }} data @returns {Renderer} */
export function createWeightBarsRenderer(data) {
  const { colours, unpenalised, labels, score_names } = data;
  return {
    drawContent(context, axes, { weights, step }) {
      const [zero, slopes] = [axes.toPixelX(0), getSlopes(weights, data, colours.length)];
      Object.assign(context, { strokeStyle: axes.foreground, globalAlpha: colours.length > 3 ? 0.12 : 0.3 });
      forEachBar(axes, unpenalised, (slope, _, top, height) => {
        context.strokeRect(zero, top, axes.toPixelX(slope) - zero, height);
      });
      context.globalAlpha = 1;
      forEachBar(axes, slopes, (slope, score, top, height) => {
        context.fillStyle = colours[score][Number(slope > 0)];
        context.fillRect(zero, top, axes.toPixelX(slope) - zero, height);
      });
      drawGuideLine(context, axes, { x: 0 }, { width: 1, opacity: 0.6 });
      const allSlopes = weights.slice(0, colours.length).flatMap((row) => [...row].slice(1)); // also those with no bar
      const zeroCount = allSlopes.filter((slope) => slope === 0).length;
      if (!zeroCount || !step) return;
      const corner = [axes.left + axes.width, axes.top + axes.height - 12 * axes.scale];
      drawLabel(context, axes, `${zeroCount} of ${allSlopes.length} are exactly 0`, corner);
    },

    /** Mark the weights of a pinned run. @param {Terms} terms */
    drawTrajectory(context, axes, { index, weights, trajectory: { style } }, terms) {
      if (index === 0 || style.is_background) return;
      strokePath(context, axes, { colour: style.colour, width: style.width, opacity: style.opacity }, () =>
        forEachBar(axes, getSlopes(weights, terms, colours.length), (slope, _, top, height) => {
          context.moveTo(axes.toPixelX(slope), top - 1);
          context.lineTo(axes.toPixelX(slope), top + height + 1);
        }),
      );
    },

    getTooltip(_x, y, axes, { weights }) {
      const term = clamp(Math.round(axes.toDataY(y)), [0, labels.length - 1]);
      const slopes = getSlopes(weights, data, colours.length)[term];
      return [labels[term], ...slopes.map((slope, k) => `${score_names[k]}  ${formatNumber(slope)}`.trim())].join("\n");
    },
  };
}

/** A penalty of 0 is not on the logarithmic axis, so it is marked at the left edge.
 * @param {Bars & { strength: number, label: string }} data @returns {Renderer} */
export function createPenaltyMarkRenderer(data) {
  const { colours, strength, label } = data;
  return {
    drawOverlay(context, axes, { weights }) {
      const margin = 4 * axes.scale;
      const x = clamp(strength ? axes.toPixelX(strength) : 0, [axes.left + margin, axes.left + axes.width - margin]);
      drawGuideLine(context, axes, { x: axes.toDataX(x) }, { width: 1.5, dash: "dash" });
      for (const row of getSlopes(weights, data, colours.length)) {
        row.forEach((slope, k) => {
          drawDot(context, axes, x, axes.toPixelY(slope), slope ? colours[k][Number(slope > 0)] : axes.foreground, 3);
        });
      }
      drawLabel(context, axes, label, [x + (x < axes.left + axes.width / 2 ? 40 : -40) * axes.scale, axes.top]);
    },
  };
}
