/** The drawing pad of an image model, with the class probabilities of the drawing. See charts/weight_images.py. */
/** @import { Axes, Context, Renderer, Vector } from "../types.d.ts" */
/** @import { ImageModel, Square } from "./image_drawing.js" */
/** @import { Framing, Stroke } from "./stroke_raster.js" */
import { createElement, setText } from "../dom.js";
import { clamp } from "../numbers.js";
import { strokePath } from "./drawing.js";
import { classifyImage, drawFrame, drawPixels, drawText, formatPercent } from "./image_drawing.js";
import { rasteriseStrokes } from "./stroke_raster.js";

const BAR_COLOUR = "#7566e0";
const PEN_WIDTH = 0.05; // as a fraction of the pad's side
const SIDE_PANEL_WIDTH = 64;
const MAX_BAR_HEIGHT = 130;

/** @type {Stroke[]} in fractions of the pad's side. The drawing outlives a renderer, so that it survives retraining. */
let strokes = [];

/** @param {ImageModel & { framing: Framing, prompt: string }} data @param {string} _paneName
 * @param {() => void} requestDraw @returns {Renderer} */
export function createSketchRenderer(data, _paneName, requestDraw) {
  const pad = createElement("div", { className: "lab-sketch-pad", role: "img", ariaLabel: `${data.prompt}: the pad` });
  const clearButton = createElement("button", { type: "button" }, "Clear");
  const result = createElement("output", { ariaLive: "off" });
  /** @type {Vector | undefined} the raster of `strokes`, until they change */
  let ink;
  /** @type {number | undefined} */
  let activePointerId;

  /** @param {PointerEvent} event */
  const extendStroke = ({ clientX, clientY, pointerId }) => {
    if (pointerId !== activePointerId) return;
    const { left, top, width } = pad.getBoundingClientRect();
    strokes.at(-1)?.push([clientX - left, clientY - top].map((offset) => clamp(offset / width, [0, 1])));
    ink = undefined;
    requestDraw();
  };
  pad.onpointerdown = (event) => {
    if (event.button || activePointerId !== undefined) return;
    activePointerId = event.pointerId;
    pad.setPointerCapture(event.pointerId);
    strokes.push([]);
    extendStroke(event);
  };
  pad.onpointermove = extendStroke;
  pad.onlostpointercapture = () => {
    activePointerId = undefined;
  };
  clearButton.onclick = () => {
    [strokes, ink] = [[], undefined];
    requestDraw();
  };

  const element = createElement("div", { className: "lab-sketch" }, pad, clearButton, result);
  return {
    element,
    drawContent(context, axes, { weights, threshold }) {
      const { left, top, width, height, scale } = axes;
      const [gap, panelWidth] = [6 * scale, SIDE_PANEL_WIDTH * scale];
      const square = { x: left, y: top + gap, size: Math.floor(Math.min(width - panelWidth - gap, 0.55 * height)) };
      element.style.setProperty("--side", `${square.size}px`);
      drawPad(context, axes, square);
      clearButton.disabled = !strokes.length;

      ink ??= rasteriseStrokes(strokes, data.framing, data.encoding.side);
      const preview = { x: left + square.size + gap, y: square.y, size: panelWidth };
      drawFrame(context, preview);
      drawPixels(context, preview, ink, axes.foreground);
      const captionPosition = [preview.x + panelWidth / 2, preview.y + panelWidth + 9 * scale];
      drawText(context, axes, "It sees this", captionPosition, { maxWidth: panelWidth });

      const { probabilities, predicted } = classifyImage(data, ink, weights, threshold);
      const text = `Read as ${data.class_names[predicted]} (${formatPercent(probabilities[predicted])})`;
      setText(result, strokes.length ? text : "");
      const barsTop = square.y + square.size + 48 * scale;
      const bottom = Math.min(top + height - 18 * scale, barsTop + MAX_BAR_HEIGHT * scale);
      drawProbabilities(context, axes, data.class_names, strokes.length ? probabilities : [], [barsTop, bottom]);
    },
  };
}

/** @type {(context: Context, axes: Axes, square: Square) => void} */
function drawPad(context, axes, square) {
  const { x, y, size } = square;
  drawFrame(context, square);
  if (!strokes.length) drawText(context, axes, "Draw here", [x + size / 2, y + size / 2], { size: 14 });
  context.lineCap = "round";
  strokePath(context, axes, { width: (PEN_WIDTH * size) / axes.scale }, () => {
    for (const stroke of strokes) {
      context.moveTo(x + stroke[0][0] * size - 0.01, y + stroke[0][1] * size); // so that a single point is a dot
      for (const point of stroke) context.lineTo(x + point[0] * size, y + point[1] * size);
    }
  });
}

/** Draw a labelled column for each class, between the pixels `top` and `bottom`.
 * @type {(context: Context, axes: Axes, names: string[], probabilities: Vector, span: number[]) => void} */
function drawProbabilities(context, axes, names, probabilities, [top, bottom]) {
  const width = Math.min(axes.width / names.length, 80 * axes.scale);
  names.forEach((name, k) => {
    const [left, height] = [axes.left + k * width, (probabilities[k] ?? 0) * (bottom - top)];
    Object.assign(context, { fillStyle: BAR_COLOUR, globalAlpha: 0.08 });
    context.fillRect(left + 1, top, width - 2, bottom - top);
    context.globalAlpha = 1;
    context.fillRect(left + 1, bottom - height, width - 2, height);
    drawText(context, axes, name, [left + width / 2, bottom + 10 * axes.scale], { maxWidth: width, isBold: true });
    if (!(probabilities[k] >= 0.005)) return;
    const position = [left + width / 2, bottom - height - 7 * axes.scale];
    drawText(context, axes, formatPercent(probabilities[k]), position, { size: 11, maxWidth: 1.1 * width });
  });
}
