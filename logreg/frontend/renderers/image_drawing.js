/** Primitives shared by the renderers of an image model. See charts/weight_images.py. */
/** @import { Axes, Context, Family, Vector, Weights } from "../types.d.ts" */
import { createElement } from "../dom.js";
import { dot } from "../numbers.js";
import { argmax, computeProbabilities } from "./link_functions.js";

/** @typedef {{ family: Family, side: number, pixels: Vector, offsets: Vector, gains: Vector }} Encoding */
/** @typedef {{ encoding: Encoding, class_names: string[] }} ImageModel */
/** @typedef {{ x: number, y: number, size: number }} Square in CSS pixels */

const TILE_GAP = 6;
const FRAME_COLOUR = "rgba(128,128,140,0.1)";
export const CAPTION_HEIGHT = 17;

/** Return the class probabilities of an image, and the index of the predicted class.
 * @type {(model: ImageModel, ink: Vector, weights: Weights, threshold: number) => { probabilities: Vector, predicted: number }} */
export function classifyImage({ encoding: { family, pixels, offsets, gains }, class_names }, ink, weights, threshold) {
  const design = new Float64Array(1 + pixels.length).fill(1);
  for (let j = 0; j < pixels.length; j++) design[1 + j] = offsets[j] + gains[j] * ink[pixels[j]];
  const probabilities = new Float64Array(class_names.length);
  const scores = weights.map((row) => dot(row, design));
  computeProbabilities(family, scores, probabilities);
  const predicted = family === "binary" ? Number(probabilities[1] > threshold) : argmax(probabilities);
  return { probabilities, predicted };
}

/** Return the largest `count` equal squares that fit in the plot area in rows, each with a caption line below it.
 * @type {(axes: Axes, count: number, footerHeight?: number) => Square[]} */
export function layOutTiles({ left, top, width, height, scale }, count, footerHeight = 0) {
  const [gap, captionHeight] = [TILE_GAP * scale, CAPTION_HEIGHT * scale];
  const sizes = Array.from({ length: count }, (_, i) =>
    Math.min((width - i * gap) / (i + 1), (height - gap - footerHeight) / Math.ceil(count / (i + 1)) - captionHeight),
  );
  const [columnCount, size] = [argmax(sizes) + 1, Math.max(Math.floor(Math.max(...sizes)), 1)];
  return sizes.map((_, i) => ({
    x: left + (i % columnCount) * (size + gap),
    y: top + gap + Math.floor(i / columnCount) * (size + captionHeight),
    size,
  }));
}

/** Holds one image at a canvas pixel per value, since a rectangle for each of 7,840 values would not fit in a frame. */
const scratch = /** @type {Context} */ (createElement("canvas").getContext("2d", { willReadFrequently: true }));

/** Draw a row-major image, with each value as the opacity of `colour`. Negative values are transparent.
 * @type {(context: Context, square: Square, values: Vector, colour: string) => void} */
export function drawPixels(context, { x, y, size }, values, colour) {
  const side = Math.sqrt(values.length);
  if (scratch.canvas.width !== side) Object.assign(scratch.canvas, { width: side, height: side });
  const mask = new ImageData(side, side);
  for (let i = 0; i < values.length; i++) mask.data[4 * i + 3] = 255 * values[i];
  scratch.putImageData(mask, 0, 0);
  Object.assign(scratch, { globalCompositeOperation: "source-in", fillStyle: colour });
  scratch.fillRect(0, 0, side, side);
  context.imageSmoothingEnabled = false;
  context.drawImage(scratch.canvas, x, y, size, size);
}

/** @type {(context: Context, square: Square) => void} */
export function drawFrame(context, { x, y, size }) {
  context.fillStyle = FRAME_COLOUR;
  context.fillRect(x, y, size, size);
}

/** Draw one line of text, centred on pixel (x, y) and truncated to `maxWidth`.
 * @type {(context: Context, axes: Axes, text: string, position: number[], style?: { maxWidth?: number, size?: number, isBold?: boolean, colour?: string }) => void} */
export function drawText(context, axes, text, [x, y], { maxWidth = Infinity, size = 12, isBold, colour } = {}) {
  context.font = `${isBold ? 600 : 400} ${size * axes.scale}px ${axes.font}`;
  Object.assign(context, { fillStyle: colour ?? axes.foreground, textAlign: "center", textBaseline: "middle" });
  // Text is condensed by up to a quarter before it is truncated.
  const keptLength = text.length > 3 ? (1.33 * text.length * maxWidth) / context.measureText(text).width : Infinity;
  const label = keptLength < text.length ? `${text.slice(0, Math.max(keptLength - 1, 1))}…` : text;
  context.fillText(label, x, y, Math.min(maxWidth, axes.width));
}

/** Draw `text` on the line below `square`. @type {(context: Context, axes: Axes, square: Square, text: string) => void} */
export function drawCaption(context, axes, { x, y, size }, text) {
  const position = [x + size / 2, y + size + (CAPTION_HEIGHT / 2) * axes.scale];
  drawText(context, axes, text, position, { maxWidth: size, isBold: true });
}

/** Return the index of the square that contains pixel (x, y), or -1.
 * @type {(squares: Square[], x: number, y: number) => number} */
export function findSquare(squares, x, y) {
  return squares.findIndex((square) => [x - square.x, y - square.y].every((d) => d >= 0 && d < square.size));
}

/** @param {number} probability */
export const formatPercent = (probability) => `${Math.round(100 * probability)}%`;
