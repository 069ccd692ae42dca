/** Canvas primitives shared by the renderers. Sizes are multiplied by `axes.scale`. */
/** @import { Axes, Context, Outline, Pixel, Theme } from "../types.d.ts" */
import { clamp } from "../numbers.js";
import { addShapePath } from "./sprites.js";

/** @typedef {{ colour?: string | null, width?: number, dash?: string, opacity?: number }} StrokeStyle
 * `dash` is "solid", "dash", "dot", "dashdot" or lengths such as "2px,6px", as in Plotly. */

/** The opacity of content outside the active highlight. */
export const FADED_OPACITY = 0.12;

/** @type {Record<string, number[]>} */
const DASH_PATTERNS = { solid: [], dash: [7, 4], dot: [3, 3], dashdot: [9, 3, 3, 3] };

/** Stroke the path that `buildPath` adds to `context`.
 * @type {(context: Context, axes: Theme, style: StrokeStyle, buildPath: () => void) => void} */
export function strokePath(context, axes, { colour, width = 2.25, dash = "solid", opacity = 1 }, buildPath) {
  context.beginPath();
  buildPath();
  const pattern = DASH_PATTERNS[dash] ?? dash.split(",").map(Number.parseFloat);
  context.setLineDash(pattern.map((length) => length * axes.scale));
  context.strokeStyle = colour ?? axes.foreground;
  context.lineWidth = width * axes.scale;
  context.globalAlpha = opacity;
  context.stroke();
  context.globalAlpha = 1;
}

/** Stroke a line through each list of pixels in `lines`.
 * @type {(context: Context, axes: Axes, lines: Pixel[][], style: StrokeStyle) => void} */
export function strokeLines(context, axes, lines, style) {
  strokePath(context, axes, style, () => {
    for (const line of lines) {
      for (let i = 0; i < line.length; i++) {
        // A diverging run is far outside the plot area, and its invisible segments would still be dashed.
        const isHidden = i === 0 || Math.max(line[i][1], line[i - 1][1]) < 0;
        if (isHidden) context.moveTo(line[i][0], line[i][1]);
        else context.lineTo(line[i][0], line[i][1]);
      }
    }
  });
}

/** Draw a filled marker with a halo. `marker` is a key of SHAPES in sprites.js.
 * @param {Context} context @param {Theme} axes @param {Pixel} pixel
 * @param {{ colour?: string | null, marker?: string, opacity?: number }} style */
export function drawMarker(context, axes, [x, y], { colour, marker = "circle", opacity = 1 }, radius = 4.5) {
  const halo = { colour: axes.background, width: 3, opacity };
  strokePath(context, axes, halo, () => addShapePath(context, marker, x, y, radius * axes.scale));
  Object.assign(context, { fillStyle: colour ?? axes.foreground, globalAlpha: opacity });
  context.fill();
  context.globalAlpha = 1;
}

/** Draw a filled circle with a halo at pixel (x, y).
 * @type {(context: Context, axes: Axes, x: number, y: number, colour: string, radius?: number) => void} */
export function drawDot(context, axes, x, y, colour, radius = 4.5) {
  drawMarker(context, axes, [x, y], { colour }, radius);
}

/** Draw a ring around the marker at pixel (x, y).
 * @type {(context: Context, axes: Axes, x: number, y: number, width: number) => void} */
export function drawRing(context, axes, x, y, width) {
  strokePath(context, axes, { width }, () => context.arc(x, y, 9 * axes.scale, 0, 2 * Math.PI));
}

/** Draw a line across the plot area: vertical at data coordinate `x`, or horizontal at `y`.
 * @type {(context: Context, axes: Axes, position: { x?: number, y?: number }, style?: StrokeStyle) => void} */
export function drawGuideLine(context, axes, { x, y }, style = { width: 1.25, dash: "dash", opacity: 0.7 }) {
  const pixelX = x === undefined ? undefined : axes.toPixelX(x);
  const pixelY = y === undefined ? undefined : axes.toPixelY(y);
  strokePath(context, axes, style, () => {
    context.moveTo(pixelX ?? axes.left, pixelY ?? axes.top);
    context.lineTo(pixelX ?? axes.left + axes.width, pixelY ?? axes.top + axes.height);
  });
}

/** Draw `text` with a halo, centred on `pixel` and clamped to the plot area.
 * @type {(context: Context, axes: Axes, text: string, pixel: number[], colour?: string | null) => void} */
export function drawLabel(context, axes, text, [x, y], colour) {
  const fontSize = 12 * axes.scale;
  context.setLineDash([]);
  Object.assign(context, {
    font: `600 ${fontSize}px ${axes.font}`,
    fillStyle: colour ?? axes.foreground,
    strokeStyle: axes.background,
    lineWidth: 3,
  });
  const { width } = context.measureText(text);
  const left = clamp(x - width / 2, [axes.left + 3, axes.left + axes.width - width - 3]);
  const baseline = clamp(y + fontSize / 3, [axes.top + fontSize, axes.top + axes.height - 4]);
  context.strokeText(text, left, baseline);
  context.fillText(text, left, baseline);
}

/** Draw a line through points in data coordinates, and return its pixels. Points with a NaN are skipped.
 * @type {(context: Context, axes: Axes, x: ArrayLike<number>, y: ArrayLike<number>, style: StrokeStyle) => Pixel[]} */
export function drawPolyline(context, axes, x, y, style) {
  const pixels = Array.from(x, (value, i) => [axes.toPixelX(value), axes.toPixelY(y[i])]);
  const line = pixels.filter(([pixelX, pixelY]) => !Number.isNaN(pixelX + pixelY));
  strokeLines(context, axes, [line], style);
  return line;
}

/** @type {(context: Context, axes: Axes, outlines?: Outline[]) => void} */
export function drawOutlines(context, axes, outlines = []) {
  for (const { x, y, colour } of outlines) drawPolyline(context, axes, x, y, { colour, width: 1.25, opacity: 0.7 });
}
