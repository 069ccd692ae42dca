/** Data rows as markers: colour and shape give the class, and a test row is hollow. */
/** @import { Axes, Context, Frame, Highlight, ModelData, Renderer, RowData } from "../types.d.ts" */
import { dot, formatNumber } from "../numbers.js";
import { drawOutlines, drawRing, FADED_OPACITY } from "./drawing.js";
import { argmax, computeDecisionValues, computeProbabilities, computeShade, logit } from "./link_functions.js";
import { createSprite, drawSprite } from "./sprites.js";

const MAX_MARKER_RADIUS = 14; // of the row with the highest case count
const HIT_RADIUS_PIXELS = 10;
const MAX_SHADE_SAMPLES = 300;

export class RowLayer {
  image = new ImageData(1, 1); // of all visible rows, cached until they move
  /** @type {ImageData[]} by row */
  sprites = [];
  radius = 0;
  rasterizedStep = -1;
  /** @type {Axes | undefined} */
  axes;

  /** @param {RowData} data */
  constructor(data) {
    this.data = data;
    this.rowCount = data.points.label.length;
    this.x = new Float64Array(this.rowCount); // in device pixels; NaN if the row is not visible
    this.y = new Float64Array(this.rowCount);
  }

  /** Return a row's feature value, with its jitter. @param {number} axis @param {number} row */
  getCoordinate(axis, row) {
    const { coordinates, jitter } = this.data.points;
    return coordinates[axis][row] + (jitter[axis][row] ?? 0);
  }

  /** @param {number} row */
  getPlanePosition = (row) => [this.getCoordinate(0, row), this.getCoordinate(1, row)];

  /** Create the sprites and the image for a new plot size or theme.
   * @param {HTMLCanvasElement} canvas @param {Axes} axes */
  allocateImages({ width, height }, axes) {
    const { classes, points, sizing_row_count: rowCount = this.rowCount } = this.data;
    const plotSize = Math.min(axes.width, axes.height) / axes.scale;
    const baseRadius = rowCount > 1500 || plotSize < 180 ? 2.6 : rowCount > 150 || plotSize < 320 ? 3.8 : 5;
    const radius = baseRadius * axes.scale * devicePixelRatio;
    const testOpacity = points.first_step ? 0.6 : 0.9; // a learning curve emphasizes the training rows
    const trainingOpacity = points.count ? 0.7 : 0.9;
    const maxCaseCount = points.count ? Math.max(...points.count) : 1;
    /** @type {Record<string, ImageData>} */
    const spriteCache = {};
    this.sprites = Array.from(points.label, (k, i) => {
      const countRadius = points.count ? MAX_MARKER_RADIUS * axes.scale * Math.sqrt(points.count[i] / maxCaseCount) : 0;
      const rowRadius = Math.max(radius, Math.round(countRadius * devicePixelRatio));
      const { colour, shape } = classes[k];
      const style = points.test[i]
        ? { fillStyle: axes.background, strokeStyle: colour, lineWidth: 0.42 * radius, globalAlpha: testOpacity }
        : { fillStyle: colour, strokeStyle: axes.background, lineWidth: 0.15 * radius, globalAlpha: trainingOpacity };
      const key = `${k} ${points.test[i]} ${rowRadius}`;
      spriteCache[key] ??= createSprite(shape, rowRadius, style);
      return spriteCache[key];
    });
    [this.image, this.radius, this.axes, this.rasterizedStep] = [new ImageData(width, height), radius, axes, -1];
  }

  /** Draw on `image` the rows that are visible at `step`.
   * @param {Axes} axes @param {number} step @param {(row: number) => number[]} getPosition */
  rasterizeRows(axes, step, getPosition) {
    const [firstSteps, ratio] = [this.data.points.first_step, devicePixelRatio];
    this.rasterizedStep = step;
    this.image.data.fill(0);
    for (let i = 0; i < this.rowCount; i++) {
      const position = getPosition(i);
      const x = axes.toPixelX(position[0]);
      const y = axes.toPixelY(position[1]);
      this.x[i] = axes.containsPixel(x, y) && (firstSteps?.[i] ?? 0) <= step ? x * ratio : Number.NaN;
      this.y[i] = y * ratio;
      drawSprite(this.image, this.sprites[i], this.x[i], this.y[i]);
    }
  }

  /** Draw a ring around each painted point, whose index is negative. @param {Context} context @param {Axes} axes */
  drawPaintedRings(context, axes) {
    for (let row = 0; row < this.rowCount; row++) {
      if (this.data.points.index[row] >= 0) continue;
      drawRing(context, axes, this.x[row] / devicePixelRatio, this.y[row] / devicePixelRatio, 1.25);
    }
  }

  /** Return the row nearest to pixel (x, y) within the hit radius, or -1. @param {number} x @param {number} y */
  findRow(x, y) {
    let [row, minDistance] = [-1, HIT_RADIUS_PIXELS];
    for (let i = 0; i < this.rowCount; i++) {
      const distance = Math.hypot(this.x[i] / devicePixelRatio - x, this.y[i] / devicePixelRatio - y);
      if (distance < minDistance) [row, minDistance] = [i, distance];
    }
    return row;
  }

  /** @param {number} x @param {number} y */
  getTooltip = (x, y) => {
    const row = this.findRow(x, y);
    return row < 0 ? "" : this.getTooltipLines(row).join("\n");
  };

  /** @param {number} row */
  getTooltipLines(row) {
    const { classes, names, points } = this.data;
    const [split, caseCount] = [points.test[row] ? "Test" : "Training", points.count?.[row] ?? 1];
    const subject = caseCount > 1 ? `${caseCount.toLocaleString("en")} ${split.toLowerCase()} cases` : `${split} row`;
    return [
      `${subject} of class ${classes[points.label[row]].name}`,
      ...names.map((name, j) => `${name} = ${formatNumber(points.coordinates[j][row], 4)}`),
    ];
  }
}

/** Rows with a model's scores. A cross marks each misclassified row. */
export class ClassifiedRowLayer extends RowLayer {
  composite = new ImageData(1, 1); // `image` with the crosses
  crossSprite = new ImageData(1, 1);

  /** @param {ModelData} data */
  constructor(data) {
    super(data);
    this.data = data;
    const scoreCount = data.family === "softmax" ? data.classes.length : data.classes.length - 1;
    this.scores = Array.from({ length: this.rowCount }, () => new Float64Array(scoreCount));
  }

  /** Overwrite the canvas with the rows. Set `usesScores` if `getPosition` reads `this.scores`.
   * @param {Context} context @param {Axes} axes @param {Frame} frame @param {(row: number) => number[]} getPosition */
  drawClassified(context, axes, frame, getPosition, usesScores = false) {
    const { family, classes, points } = this.data;
    const [thresholdLogit, decisionValues] = [logit(frame.threshold), new Float64Array(classes.length)];
    const step = points.first_step ? frame.step : 0;
    const misclassified = [];
    for (let i = 0; i < this.rowCount; i++) {
      const scores = this.scores[i];
      for (let k = 0; k < scores.length; k++) scores[k] = dot(frame.weights[k], points.design[i]);
      computeDecisionValues(family, scores, thresholdLogit, decisionValues);
      if (argmax(decisionValues) !== points.label[i] && (points.first_step?.[i] ?? 0) <= step) misclassified.push(i);
    }
    if (axes !== this.axes) this.allocateImages(context.canvas, axes);
    if (usesScores || step !== this.rasterizedStep) this.rasterizeRows(axes, step, getPosition);
    this.composite.data.set(this.image.data);
    for (const i of misclassified) drawSprite(this.composite, this.crossSprite, this.x[i], this.y[i]);
    if (frame.highlight?.rowFilter) this.highlightRows(frame.highlight.rowFilter, new Set(misclassified));
    context.putImageData(this.composite, 0, 0);
    context.canvas.dataset.misclassified = String(misclassified.length);
  }

  /** Fade all rows, then redraw those that match `rowFilter`.
   * @param {NonNullable<Highlight["rowFilter"]>} rowFilter @param {Set<number>} misclassified */
  highlightRows(rowFilter, misclassified) {
    const { label, test } = this.data.points;
    const pixels = this.composite.data;
    for (let alphaIndex = 3; alphaIndex < pixels.length; alphaIndex += 4) pixels[alphaIndex] *= FADED_OPACITY;
    for (let i = 0; i < this.rowCount; i++) {
      const isMisclassified = misclassified.has(i);
      if (!rowFilter({ label: label[i], isTest: Boolean(test[i]), isMisclassified })) continue;
      drawSprite(this.composite, this.sprites[i], this.x[i], this.y[i]);
      if (isMisclassified) drawSprite(this.composite, this.crossSprite, this.x[i], this.y[i]);
    }
  }

  /** Return the shades of a sample of the rows, for the flash guard. @param {Frame} frame */
  sampleShades({ weights }) {
    const { family, classes, points } = this.data;
    const [buffer, stride] = [new Float64Array(classes.length), Math.ceil(this.rowCount / MAX_SHADE_SAMPLES)];
    return Uint8Array.from({ length: Math.ceil(this.rowCount / stride) }, (_, i) => {
      const scores = weights.map((row) => dot(row, points.design[i * stride]));
      return computeShade(family, scores, buffer);
    });
  }

  /** @param {HTMLCanvasElement} canvas @param {Axes} axes */
  allocateImages(canvas, axes) {
    super.allocateImages(canvas, axes);
    const style = { strokeStyle: axes.foreground, lineWidth: this.radius / 4, globalAlpha: 0.85 };
    this.crossSprite = createSprite("cross", this.radius, style);
    this.composite = new ImageData(canvas.width, canvas.height);
  }

  /** @param {number} row */
  getTooltipLines(row) {
    const { family, classes, points } = this.data;
    const probabilities = new Float64Array(classes.length);
    computeProbabilities(family, this.scores[row], probabilities);
    return [...super.getTooltipLines(row), `Probability of its class: ${probabilities[points.label[row]].toFixed(3)}`];
  }
}

/** Create the renderer for rows without a model. @param {RowData} data @returns {Renderer} */
export function createRowsRenderer(data) {
  const rows = new RowLayer(data);
  return {
    drawContent(context, axes) {
      if (axes !== rows.axes) {
        rows.allocateImages(context.canvas, axes);
        rows.rasterizeRows(axes, 0, rows.getPlanePosition);
      }
      context.putImageData(rows.image, 0, 0);
      drawOutlines(context, axes, data.outlines);
      rows.drawPaintedRings(context, axes);
    },
    getTooltip: rows.getTooltip,
  };
}
