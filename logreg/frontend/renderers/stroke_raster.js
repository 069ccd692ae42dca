/** Rasterisation of a drawing, with the position, size, slant and amount of ink of the training images.
 * A linear model has a weight for each position, so it reads only a drawing that is framed as those images are. */
import { clamp } from "../numbers.js";

/** @typedef {number[][]} Stroke points (x, y), with y downwards */
/** @typedef {{ centre: number[], spread: number[], slant: number, ink: number, max_ink: ArrayLike<number> }} Framing
 * See analysis/image_framing.py. */

const MIN_GRID_SIDE = 32; // each pixel is the mean of the cells of a finer grid
const SAMPLE_COUNT = 150;
const MAX_SLANT = 0.6;
const MAX_STRETCH = 1.4; // of the width relative to the height, so that a narrow digit stays narrow
// Below this ratio of spreads, a drawing is a single bar. It is narrowed, so that the pen covers a 1's flag and foot.
const BAR_ASPECT_RATIO = 0.34;
const WIDTH_FACTOR = 0.97; // of the median horizontal spread; at the full width, more 8s are read as 9s
const MAX_PEN_RATIO = 0.6; // of the pen's radius to the vertical spread
const PASS_COUNT = 2; // the scale and the pen's radius depend on each other

/** Return a row-major `side` × `side` image of `strokes`, with ink from 0 to 1.
 * @type {(strokes: Stroke[], framing: Framing, side: number) => Float32Array} */
export function rasteriseStrokes(strokes, framing, side) {
  const image = new Float32Array(side * side);
  if (!strokes.length) return image;
  const points = centreAndDeskew(sampleStrokes(strokes));
  const cellsPerPixel = Math.ceil(MIN_GRID_SIDE / side);
  const [gridSide, maxRadius] = [cellsPerPixel * side, MAX_PEN_RATIO * framing.spread[1]];
  let radius = maxRadius / 2;
  /** @type {Float32Array} */
  let distances = image;
  for (let pass = 0; pass < PASS_COUNT; pass++) {
    const cells = fitPoints(points, framing, side, radius).map((point) => point.map((v) => v * cellsPerPixel));
    distances = computeDistances(cells, gridSide, maxRadius * cellsPerPixel + 1);
    // The radius at which the pen covers as many cells as the ink of a typical image does.
    const inkedCount = Math.floor(framing.ink * cellsPerPixel ** 2);
    radius = Math.min((distances.toSorted()[inkedCount] ?? Infinity) / cellsPerPixel, maxRadius);
  }
  distances.forEach((distance, i) => {
    const [row, column] = [i / gridSide, i % gridSide].map((index) => Math.floor(index / cellsPerPixel));
    image[row * side + column] += clamp(0.5 + radius * cellsPerPixel - distance, [0, 1]) / cellsPerPixel ** 2;
  });
  return image.map((ink, i) => Math.min(ink, framing.max_ink[i]));
}

/** Return the start of each stroke, and points at equal distances along the strokes, whatever the pen's speed was.
 * @param {Stroke[]} strokes */
function sampleStrokes(strokes) {
  const segments = strokes.flatMap((stroke) =>
    stroke.slice(1).map(([x, y], i) => ({ start: stroke[i], dx: x - stroke[i][0], dy: y - stroke[i][1] })),
  );
  const spacing = segments.reduce((sum, { dx, dy }) => sum + Math.hypot(dx, dy), 0) / SAMPLE_COUNT || 1;
  const points = strokes.map(([start]) => start);
  let offset = spacing;
  for (const { start, dx, dy } of segments) {
    const length = Math.hypot(dx, dy);
    for (; offset <= length; offset += spacing) {
      points.push([start[0] + (dx * offset) / length, start[1] + (dy * offset) / length]);
    }
    offset -= length;
  }
  return points;
}

/** @type {(points: number[][], getValue: (point: number[]) => number) => number} */
function computeMean(points, getValue) {
  return points.reduce((sum, point) => sum + getValue(point), 0) / points.length;
}

/** Move the centre of mass to the origin, and shear away the regression slope of x on y. @param {number[][]} points */
function centreAndDeskew(points) {
  const [meanX, meanY] = [0, 1].map((axis) => computeMean(points, (point) => point[axis]));
  const centred = points.map(([x, y]) => [x - meanX, y - meanY]);
  const slant = computeMean(centred, ([x, y]) => x * y) / (computeMean(centred, ([, y]) => y * y) || 1);
  return centred.map(([x, y]) => [x - clamp(slant, [-MAX_SLANT, MAX_SLANT]) * y, y]);
}

/** Map centred points to pixels, so that a pen of `radius` gives the moments of `framing` and stays in the image.
 * @type {(points: number[][], framing: Framing, side: number, radius: number) => number[][]} */
function fitPoints(points, { centre, spread, slant }, side, radius) {
  const [spreadX, spreadY] = [0, 1].map((axis) => Math.sqrt(computeMean(points, (point) => point[axis] ** 2)) + 1e-9);
  // A round pen adds a variance of radius² / 4 along each axis.
  const [targetX, targetY] = spread.map((total) => Math.sqrt(Math.max(total ** 2 - radius ** 2 / 4, total ** 2 / 4)));
  const [top, bottom] = [Math.min, Math.max].map((select) => select(...points.map(([, y]) => y)));
  const scaleY = Math.min(targetY / Math.max(spreadY, spreadX / 3), (side - 2 * radius) / (bottom - top));
  const stretch = MAX_STRETCH * Math.min((spreadX / spreadY / BAR_ASPECT_RATIO) ** 2, 1);
  const scaleX = Math.min((WIDTH_FACTOR * targetX) / spreadX, stretch * scaleY);
  const centreY = clamp(centre[1], [radius - top * scaleY, side - radius - bottom * scaleY]);
  return points.map(([x, y]) => [centre[0] + x * scaleX + slant * y * scaleY, centreY + y * scaleY]);
}

/** Return each cell's distance to the nearest of `points`, up to `maxDistance`.
 * @type {(points: number[][], side: number, maxDistance: number) => Float32Array} */
function computeDistances(points, side, maxDistance) {
  const squares = new Float32Array(side * side).fill(maxDistance ** 2);
  for (const [x, y] of points) {
    const [firstColumn, firstRow] = [x, y].map((centre) => Math.max(Math.floor(centre - maxDistance), 0));
    for (let row = firstRow; row < Math.min(y + maxDistance, side); row++) {
      for (let column = firstColumn; column < Math.min(x + maxDistance, side); column++) {
        const i = row * side + column;
        squares[i] = Math.min(squares[i], (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2);
      }
    }
  }
  return squares.map(Math.sqrt);
}
