/** Marker sprites, composited in JavaScript: for thousands a frame, several times faster than `drawImage`. */
/** @import { Context } from "../types.d.ts" */

/** Plotly's symbols as regular polygons: vertex count, rotation in vertices, and relative radius.
 * @type {Record<string, number[]>} */
const SHAPES = {
  circle: [20, 0, 1],
  "triangle-up": [3, 0, 1.3],
  square: [4, 0.5, 1.25],
  diamond: [4, 0, 1.3],
  "triangle-down": [3, 0.5, 1.3],
  pentagon: [5, 0, 1.15],
  hexagon: [6, 0, 1.1],
  cross: [4, 0.5, 1.15], // only the lines from the centre to the vertices
};

/** Add the outline of `shape`, centred on (x, y), to the current path.
 * @type {(context: Context, shape: string, x: number, y: number, radius: number) => void} */
export function addShapePath(context, shape, x, y, radius) {
  const [vertexCount, rotation, scale] = SHAPES[shape];
  for (let i = 0; i < vertexCount; i++) {
    const angle = (2 * Math.PI * (i + rotation)) / vertexCount;
    if (shape === "cross") context.moveTo(x, y);
    context.lineTo(x + scale * radius * Math.sin(angle), y - scale * radius * Math.cos(angle));
  }
  context.closePath();
}

/** @type {(shape: string, radius: number, style: Partial<Context>) => ImageData} */
export function createSprite(shape, radius, style) {
  const centre = Math.ceil(1.6 * radius);
  const canvas = Object.assign(document.createElement("canvas"), { width: 2 * centre, height: 2 * centre });
  const context = /** @type {Context} */ (canvas.getContext("2d", { willReadFrequently: true }));
  addShapePath(context, shape, centre, centre, radius);
  Object.assign(context, style);
  context.fill();
  context.stroke();
  return context.getImageData(0, 0, canvas.width, canvas.height);
}

/** Alpha-composite `sprite` over `image`, centred on pixel (x, y).
 * @type {(image: ImageData, sprite: ImageData, x: number, y: number) => void} */
export function drawSprite({ data: target, width, height }, { data: source, width: size }, x, y) {
  const [left, top] = [Math.round(x) - size / 2, Math.round(y) - size / 2];
  if (!(left >= 0 && top >= 0 && left + size <= width && top + size <= height)) return;
  for (let row = 0, from = 0; row < size; row++) {
    for (let to = 4 * ((top + row) * width + left), end = to + 4 * size; to < end; to += 4, from += 4) {
      const sourceAlpha = source[from + 3];
      if (!sourceAlpha) continue;
      const resultAlpha = sourceAlpha + (target[to + 3] * (255 - sourceAlpha)) / 255;
      const sourceWeight = sourceAlpha / resultAlpha;
      for (let c = 0; c < 3; c++) target[to + c] += sourceWeight * (source[from + c] - target[to + c]);
      target[to + 3] = resultAlpha;
    }
  }
}
