/** Score evaluation on a grid, and decision boundary extraction. See charts/surface.py. */
/** @import { Axes, Family, Pixel, Surface, Vector, Weights } from "../types.d.ts" */
import { dot } from "../numbers.js";
import { computeProbabilities, logit } from "./link_functions.js";

/** @typedef {{ pixel: Pixel, neighbours: Vertex[] }} Vertex */

/** Return each score's values on the grid, in row-major order: basis · anchor scores · basisᵀ.
 * @type {(surface: Surface, weights: Weights) => Float64Array[]} */
function computeScoreGrids({ anchors, basis, spans }, weights) {
  const [width, n] = [basis.length, basis[0].length];
  const xBases = Array.from({ length: n }, (_, i) => Float64Array.from(basis, (row) => row[i]));
  const yBases = spans.length > 1 ? basis : [[1]];
  return weights.map((row) => {
    const anchorScores = anchors.map((anchor) => dot(row, anchor));
    const grid = new Float64Array(yBases.length * width);
    for (let y = 0; y < yBases.length; y++) {
      for (let i = 0; i < n; i++) {
        let coefficient = 0;
        for (let j = 0; j < yBases[y].length; j++) coefficient += yBases[y][j] * anchorScores[j * n + i];
        for (let x = 0, xBasis = xBases[i]; x < width; x++) grid[y * width + x] += coefficient * xBasis[x];
      }
    }
    return grid;
  });
}

/** Call `callback` with the scores at each grid point, in row-major order.
 * @type {(surface: Surface, weights: Weights, callback: (scores: Vector, index: number) => void) => void} */
export function forEachGridPoint(surface, weights, callback) {
  const [grids, scores] = [computeScoreGrids(surface, weights), new Float64Array(weights.length)];
  for (let index = 0; index < grids[0].length; index++) {
    for (let k = 0; k < scores.length; k++) scores[k] = grids[k][index];
    callback(scores, index);
  }
}

/** Return a grid for each class, whose argmax at each point is the predicted class.
 * The values are nearly linear in the features, so the boundary can be interpolated between grid points.
 * @type {(family: Family, surface: Surface, weights: Weights, threshold: number) => Float64Array[]} */
function computeDecisionGrids(family, surface, weights, threshold) {
  const createGrid = () => new Float64Array(surface.basis.length ** 2);
  if (family === "softmax") return computeScoreGrids(surface, weights);
  if (family === "binary") return [createGrid().fill(logit(threshold)), ...computeScoreGrids(surface, weights)];
  const probabilities = new Float64Array(weights.length + 1);
  const grids = Array.from(probabilities, createGrid);
  forEachGridPoint(surface, weights, (scores, index) => {
    computeProbabilities(family, scores, probabilities);
    for (let k = 0; k < grids.length; k++) grids[k][index] = probabilities[k];
  });
  return grids;
}

/** Return, for each point, the index of the first grid with the maximum value. @param {Float64Array[]} grids */
function computeArgmaxGrid(grids) {
  const [indices, maxima] = [new Uint8Array(grids[0].length), grids[0].slice()];
  for (let k = 1; k < grids.length; k++) {
    for (let i = 0, grid = grids[k]; i < grid.length; i++) {
      if (!(grid[i] > maxima[i])) continue;
      indices[i] = k;
      maxima[i] = grid[i];
    }
  }
  return indices;
}

/** Return the first corner of each cell whose corners have different `labels`, in a grid of `size` by `size` points.
 * @type {(labels: Uint8Array, size: number) => number[]} */
function listMixedCells(labels, size) {
  const cells = [];
  for (let j = 0; j < size - 1; j++) {
    for (let a = j * size; a < (j + 1) * size - 1; a++) {
      const label = labels[a];
      if (label !== labels[a + 1] || label !== labels[a + size] || label !== labels[a + size + 1]) cells.push(a);
    }
  }
  return cells;
}

/** Return the decision boundary as connected lines, by marching squares.
 * @param {Axes} axes @param {{ family: Family, surface: Surface }} data
 * @param {{ weights: Weights, threshold: number }} state */
export function computeBoundaryLines(axes, { family, surface }, { weights, threshold }) {
  const size = surface.basis.length;
  const grids = computeDecisionGrids(family, surface, weights, threshold);
  const predicted = computeArgmaxGrid(grids);

  const [[x0, x1], [y0, y1]] = surface.spans;
  /** Return the pixel between grid points `a` and `b` at which their predicted classes tie.
   * @type {(a: number, b: number) => number[]} */
  const findCrossing = (a, b) => {
    const [marginA, marginB] = [a, b].map((index) => grids[predicted[a]][index] - grids[predicted[b]][index]);
    const fraction = marginA / (marginA - marginB);
    const i = (a % size) + fraction * ((b % size) - (a % size));
    const j = Math.floor(a / size) + fraction * (Math.floor(b / size) - Math.floor(a / size));
    return [axes.toPixelX(x0 + ((x1 - x0) * i) / (size - 1)), axes.toPixelY(y0 + ((y1 - y0) * j) / (size - 1))];
  };
  /** @type {Map<number, Vertex>} by grid edge */
  const crossings = new Map();
  /** @type {(a: number, b: number) => Vertex} */
  const getCrossing = (a, b) => {
    const edge = Math.min(a, b) * predicted.length + Math.max(a, b);
    const vertex = crossings.get(edge) ?? { pixel: findCrossing(a, b), neighbours: [] };
    crossings.set(edge, vertex);
    return vertex;
  };
  /** @type {Vertex[]} */
  const centres = [];
  for (const a of listMixedCells(predicted, size)) {
    const corners = [a, a + 1, a + size + 1, a + size, a];
    const neighbours = [0, 1, 2, 3]
      .filter((i) => predicted[corners[i]] !== predicted[corners[i + 1]])
      .map((i) => getCrossing(corners[i], corners[i + 1]));
    const pixel = [0, 1].map((k) => neighbours.reduce((sum, { pixel }) => sum + pixel[k], 0) / neighbours.length);
    const centre = { pixel, neighbours };
    for (const crossing of neighbours) crossing.neighbours.push(centre);
    centres.push(centre);
  }
  return joinEdges([...crossings.values(), ...centres]);
}

/** Consume the graph's edges, and return them joined into lines, along which a dash pattern is continuous.
 * @param {Vertex[]} vertices */
function joinEdges(vertices) {
  const lines = [];
  const endpoints = vertices.filter(({ neighbours }) => neighbours.length % 2);
  for (const start of [...endpoints, ...vertices]) {
    const line = [start.pixel];
    for (let vertex = start, next = vertex.neighbours.pop(); next; vertex = next, next = vertex.neighbours.pop()) {
      next.neighbours.splice(next.neighbours.indexOf(vertex), 1);
      line.push(next.pixel);
    }
    if (line.length > 1) lines.push(line);
  }
  return lines;
}
