/** The renderers of an image model's weights, confusion matrix and worst mistakes, and of a gallery of images.
 * See charts/weight_images.py and charts/image_panes.py. */
/** @import { Axes, Frame, Renderer, Vector, Weights } from "../types.d.ts" */
/** @import { Encoding, ImageModel } from "./image_drawing.js" */
import { clamp, formatNumber } from "../numbers.js";
import { getSeriesValue } from "../player/scene.js";
import {
  classifyImage,
  drawCaption,
  drawFrame,
  drawPixels,
  drawText,
  findSquare,
  formatPercent,
  layOutTiles,
} from "./image_drawing.js";

const COLOUR_KEY_HEIGHT = 22;
const SHADE_SAMPLE_COUNT = 400;
const CORRECT_COLOUR = "#12a394";
const MISTAKE_COLOUR = "#d55e00";
const MIN_LABELLED_CELL_PIXELS = 11;

/** `limit` is the size of a standardised weight that has the full colour.
 * @param {{ encoding: Encoding, names: string[], scales: Vector, limit: number, colours: string[] }} data
 * @returns {Renderer} */
export function createWeightImagesRenderer({ encoding: { side, pixels }, names, scales, limit, colours }) {
  /** Return one score's standardised weights as an image, times `factor`. A constant pixel is 0.
   * @type {(weights: Weights, score: number, factor: number) => Float32Array} */
  const buildImage = (weights, score, factor) => {
    const image = new Float32Array(side * side);
    for (let j = 0; j < pixels.length; j++) image[pixels[j]] = weights[score][1 + j] * scales[j] * factor;
    return image;
  };
  /** @param {Axes} axes */
  const getTiles = (axes) => layOutTiles(axes, names.length, COLOUR_KEY_HEIGHT * axes.scale);
  return {
    drawContent(context, axes, { weights }) {
      const tiles = getTiles(axes);
      tiles.forEach((tile, score) => {
        drawFrame(context, tile);
        drawPixels(context, tile, buildImage(weights, score, -1 / limit), colours[0]);
        drawPixels(context, tile, buildImage(weights, score, 1 / limit), colours[1]);
        drawCaption(context, axes, tile, names[score]);
      });
      const { y, size } = tiles[tiles.length - 1];
      const [left, middle] = [axes.left + 46 * axes.scale, y + size + 28 * axes.scale];
      const width = Math.min(110 * axes.scale, axes.width - 92 * axes.scale); // leaves room for the two labels
      const gradient = context.createLinearGradient(left, 0, left + width, 0);
      const stops = [colours[0], `${colours[0]}00`, `${colours[1]}00`, colours[1]];
      for (const [i, offset] of [0, 0.5, 0.5, 1].entries()) gradient.addColorStop(offset, stops[i]);
      context.fillStyle = gradient;
      context.fillRect(left, middle - 4 * axes.scale, width, 8 * axes.scale);
      const style = { maxWidth: 42 * axes.scale };
      drawText(context, axes, formatNumber(-limit, 2), [left - 23 * axes.scale, middle], style);
      drawText(context, axes, `+${formatNumber(limit, 2)}`, [left + width + 23 * axes.scale, middle], style);
    },

    sampleShades({ weights }) {
      const shades = new Uint8Array(SHADE_SAMPLE_COUNT);
      return shades.map((_, i) => {
        const [score, j] = [i % names.length, Math.floor((i * pixels.length) / SHADE_SAMPLE_COUNT)];
        return 1 + clamp(Math.round((weights[score][1 + j] * scales[j]) / limit), [-1, 1]);
      });
    },

    getTooltip(x, y, axes, { weights }) {
      const tiles = getTiles(axes);
      const score = findSquare(tiles, x, y);
      if (score < 0) return "";
      const tile = tiles[score];
      const [column, row] = [x - tile.x, y - tile.y].map((offset) => Math.floor((offset * side) / tile.size));
      const weight = formatNumber(buildImage(weights, score, 1)[row * side + column]);
      const text = pixels.includes(row * side + column) ? `Weight ${weight}` : "No weight: constant or not used";
      return `${names[score]}: row ${row + 1}, column ${column + 1}\n${text}`;
    },
  };
}

/** `counts` is indexed by step, threshold, true class and predicted class.
 * @param {{ counts: Vector[][][], class_names: string[] }} data @returns {Renderer} */
export function createConfusionRenderer({ counts, class_names: names }) {
  /** @param {Frame} frame */
  const getMatrix = ({ step, thresholdIndex }) => counts[step][Math.min(thresholdIndex, counts[step].length - 1)];
  /** @param {Axes} axes */
  const getLayout = ({ left, top, width, height, scale }) => {
    const labelWidth = Math.min(8 * Math.max(...names.map(({ length }) => length)) + 4, 60) * scale;
    const [x, y] = [left + 16 * scale + labelWidth, top + 4 * scale];
    const cellHeight = Math.min((height - 34 * scale) / names.length, 60 * scale);
    return { x, y, labelWidth, cellHeight, cellWidth: Math.min((left + width - x) / names.length, 1.8 * cellHeight) };
  };
  return {
    drawContent(context, axes, frame) {
      const { x, y, labelWidth, cellWidth, cellHeight } = getLayout(axes);
      const [matrix, bottom] = [getMatrix(frame), y + names.length * cellHeight];
      const hasLabels = cellHeight >= MIN_LABELLED_CELL_PIXELS;
      const size = Math.min((0.8 * cellHeight) / axes.scale, 12);
      matrix.forEach((row, actual) => {
        const [total, top] = [[...row].reduce((sum, count) => sum + count), y + actual * cellHeight];
        row.forEach((count, predicted) => {
          const left = x + predicted * cellWidth;
          context.fillStyle = count ? (predicted === actual ? CORRECT_COLOUR : MISTAKE_COLOUR) : "#80808c";
          context.globalAlpha = count ? 0.15 + 0.45 * Math.sqrt(count / total) : 0.08;
          context.fillRect(left, top, cellWidth - 1, cellHeight - 1);
          context.globalAlpha = 1;
          if (!count || !hasLabels) return;
          const centre = [left + cellWidth / 2, top + cellHeight / 2];
          drawText(context, axes, formatNumber(count, 7), centre, { size, maxWidth: cellWidth - 2 });
        });
        if (!hasLabels) return;
        const [rowCentre, columnCentre] = [top + cellHeight / 2, x + (actual + 0.5) * cellWidth];
        const style = { size, isBold: true, maxWidth: labelWidth };
        drawText(context, axes, names[actual], [x - labelWidth / 2 - 1, rowCentre], style);
        drawText(context, axes, names[actual], [columnCentre, bottom + 8 * axes.scale], {
          ...style,
          maxWidth: cellWidth,
        });
      });
      drawText(context, axes, "Predicted", [x + (names.length * cellWidth) / 2, bottom + 23 * axes.scale]);
      context.translate(axes.left + 7 * axes.scale, (y + bottom) / 2);
      context.rotate(-Math.PI / 2);
      drawText(context, axes, "True", [0, 0]);
    },

    getTooltip(pixelX, pixelY, axes, frame) {
      const { x, y, cellWidth, cellHeight } = getLayout(axes);
      const [actual, predicted] = [Math.floor((pixelY - y) / cellHeight), Math.floor((pixelX - x) / cellWidth)];
      const count = getMatrix(frame)[actual]?.[predicted];
      if (count === undefined) return "";
      return `True ${names[actual]}, predicted ${names[predicted]}: ${formatNumber(count, 7)}`;
    },
  };
}

/** `indices` lists, for each step, the worst-predicted of `images`.
 * @param {ImageModel & { images: Vector[], labels: Vector, indices: Vector[], accuracy_series: string }} data
 * @returns {Renderer} */
export function createMistakesRenderer(data) {
  const { class_names: names, images, labels, indices, accuracy_series } = data;
  /** @param {Frame} frame */
  const listMistakes = ({ trajectory, step, threshold }) =>
    Array.from(indices[step], (index) => ({
      image: images[index],
      actual: labels[index],
      ...classifyImage(data, images[index], trajectory.weights?.[step] ?? [], threshold),
    })).filter(({ actual, predicted }) => actual !== predicted);
  return {
    drawContent(context, axes, frame) {
      const tiles = layOutTiles(axes, indices[0].length);
      listMistakes(frame).forEach(({ image, actual, predicted }, i) => {
        drawFrame(context, tiles[i]);
        drawPixels(context, tiles[i], image, axes.foreground);
        drawCaption(context, axes, tiles[i], `${names[actual]} → ${names[predicted]}`);
      });
      if (getSeriesValue(frame.trajectory.series[accuracy_series], frame.step, frame.thresholdIndex) < 1) return;
      drawText(context, axes, "No mistakes", [axes.left + axes.width / 2, axes.top + axes.height / 2]);
    },

    getTooltip(x, y, axes, frame) {
      const mistake = listMistakes(frame)[findSquare(layOutTiles(axes, indices[0].length), x, y)];
      if (!mistake) return "";
      const { actual, predicted, probabilities } = mistake;
      const [right, wrong] = [actual, predicted].map((k) => `${names[k]}: ${formatPercent(probabilities[k])}`);
      return `True ${right}\nPredicted ${wrong}`;
    },
  };
}

/** @param {{ images: Vector[], captions: string[], colours: string[] }} data @returns {Renderer} */
export function createGalleryRenderer({ images, captions, colours }) {
  return {
    drawContent(context, axes) {
      layOutTiles(axes, images.length).forEach((tile, i) => {
        drawFrame(context, tile);
        drawPixels(context, tile, images[i], colours[i]);
        drawCaption(context, axes, tile, captions[i]);
      });
    },
  };
}
