/** Layout of the trajectories' name labels, so that none covers another label or, if there is room, a line. */
/** @import { Axes, Context, DrawnLines, Pixel } from "../types.d.ts" */
import { clamp } from "../numbers.js";
import { strokePath } from "./drawing.js";

/** @typedef {{ left: number, top: number, width: number, height: number }} Box */

const FONT_SIZE = 12;
const BOX_HEIGHT = 16;
const GAP = 7; // between a label and its anchor
const HANDLE_SIZE = 20;
const MARKER_SIZE = 10;
const SEARCH_STEP = 4;
// The costs of a position, in pixels of distance from the anchor.
const LINE_OVERLAP_COST = 150;
const LABEL_OVERLAP_COST = 10_000;
const MOVE_COST = 0.6; // per pixel from the previous frame's offset, so that a label does not jitter during playback

/** @type {(a: Box, b: Box) => boolean} */
function hasOverlap(a, b) {
  return a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height;
}

/** @type {(centre: Pixel, size: number) => Box} */
function createSquare([x, y], size) {
  return { left: x - size / 2, top: y - size / 2, width: size, height: size };
}

/** @type {(axes: Axes, pixel: Pixel) => Pixel} */
function clampToPlot({ left, top, width, height }, [x, y]) {
  return [clamp(x, [left, left + width]), clamp(y, [top, top + height])];
}

/** Return the vertical extent of each segment of `lines` within x = [left, right].
 * @type {(lines: Pixel[][], left: number, right: number) => number[][]} */
function clipSegments(lines, left, right) {
  /** @type {(end: Pixel, slope: number) => number} */
  const clipEnd = (end, slope) => {
    const shift = Math.min(Math.max(end[0], left), right) - end[0];
    return shift ? end[1] + slope * shift : end[1];
  };
  const extents = [];
  for (const line of lines) {
    for (let i = 1; i < line.length; i++) {
      const a = line[i - 1];
      const b = line[i];
      if (Math.max(a[0], b[0]) < left || Math.min(a[0], b[0]) > right) continue;
      const slope = (b[1] - a[1]) / (b[0] - a[0]) || 0;
      const startY = clipEnd(a, slope);
      const endY = clipEnd(b, slope);
      extents.push([Math.min(startY, endY), Math.max(startY, endY)]);
    }
  }
  return extents;
}

/** Return the lowest-cost box of `width` in the plot area: left of, centred on or right of `anchor`, at any height.
 * @param {Axes} axes @param {Pixel} anchor @param {number} width
 * @param {{ lines: Pixel[][], boxes: Box[] }} obstacles @param {Pixel} [previousOffset] of the box from `anchor` */
function findLabelBox(axes, [x, y], width, { lines, boxes }, previousOffset) {
  const [height, gap] = [BOX_HEIGHT * axes.scale, GAP * axes.scale];
  let [bestBox, minCost] = [{ left: x, top: y, width, height }, Infinity];
  const offsets = [gap, -width - gap, -width / 2, 4 * gap, -width - 4 * gap];
  for (const left of new Set(offsets.map((offset) => clamp(x + offset, [axes.left, axes.left + axes.width - width])))) {
    let extents; // computed lazily, since most columns are too far from the anchor to compete
    const firstTop = axes.top + ((y - axes.top) % SEARCH_STEP); // the candidates move with the anchor
    for (let top = firstTop; top + height <= axes.top + axes.height; top += SEARCH_STEP) {
      const box = { left, top, width, height };
      let cost = Math.hypot(clamp(x, [left, left + width]) - x, top + height / 2 - y);
      if (previousOffset) cost += MOVE_COST * Math.hypot(left - x - previousOffset[0], top - y - previousOffset[1]);
      if (cost >= minCost) continue;
      if (boxes.some((other) => hasOverlap(box, other))) cost += LABEL_OVERLAP_COST;
      extents ??= clipSegments(lines, left, left + width);
      if (extents.some((extent) => extent[0] < top + height + 2 && extent[1] > top - 2)) cost += LINE_OVERLAP_COST;
      if (cost < minCost) [bestBox, minCost] = [box, cost];
    }
  }
  return bestBox;
}

/** The labels of one pane. */
export class LabelLayer {
  /** @type {Map<string, Pixel>} by text, each label's offset from its anchor in the previous frame */
  offsets = new Map();

  /** Draw a label for each item that has an anchor and a name, with a leader line to the anchor.
   * @param {Context} context @param {Axes} axes @param {boolean} isPlaying
   * @param {(DrawnLines & { name: string, colour: string | null, opacity: number })[]} items
   * @param {Pixel[]} handlePixels which labels also avoid */
  draw(context, axes, items, isPlaying, handlePixels) {
    if (!isPlaying) this.offsets.clear();
    if (!items.some(({ name, anchor }) => name && anchor)) return; // setting the font forces a style recalculation
    context.font = `600 ${FONT_SIZE * axes.scale}px ${axes.font}`;
    const boxes = handlePixels.map((pixel) => createSquare(pixel, HANDLE_SIZE * axes.scale));
    for (const { anchor } of items) {
      if (anchor) boxes.push(createSquare(clampToPlot(axes, anchor), MARKER_SIZE * axes.scale));
    }
    const obstacles = { lines: items.flatMap(({ lines }) => lines), boxes };
    const unplacedLabels = items.flatMap(({ name, anchor, colour, opacity }) => {
      if (!name || !anchor) return [];
      const [x, y] = clampToPlot(axes, anchor);
      const width = Math.min(context.measureText(name).width + 6, axes.width);
      return [{ name, colour, opacity, x, y, width, unclampedY: anchor[1] }];
    });
    // Labels whose anchors are in one column share a box width, so that they can be stacked in their anchors' order.
    // During playback they would swap whenever two lines cross.
    const columns = Map.groupBy(unplacedLabels, ({ x }, index) => (isPlaying ? index : Math.round(x)));
    const labels = [...columns.values()].flatMap((column) => {
      column.sort((a, b) => a.unclampedY - b.unclampedY);
      const boxWidth = Math.max(...column.map(({ width }) => width));
      for (const { name, x, y } of column)
        boxes.push(findLabelBox(axes, [x, y], boxWidth, obstacles, this.offsets.get(name)));
      const columnBoxes = boxes.slice(-column.length).sort((a, b) => a.top - b.top);
      return column.map((label, i) => {
        const { left: boxLeft, top, height } = columnBoxes[i];
        const left = clamp(label.x, [boxLeft, boxLeft + boxWidth - label.width]);
        this.offsets.set(label.name, [left - label.x, top - label.y]);
        return { ...label, left, top, height };
      });
    });
    for (const { colour, opacity, x, y, left, top, width, height } of labels) {
      strokePath(context, axes, { colour, width: 0.75, opacity: 0.7 * opacity }, () => {
        context.moveTo(x, y);
        context.lineTo(clamp(x, [left, left + width]), clamp(y, [top, top + height]));
      });
    }
    for (const { name, colour, opacity, left, top, width, height } of labels) {
      context.beginPath();
      context.roundRect(left, top, width, height, 4);
      Object.assign(context, { fillStyle: axes.background, globalAlpha: 0.9 * opacity });
      context.fill();
      Object.assign(context, { fillStyle: colour ?? axes.foreground, globalAlpha: opacity });
      context.fillText(name, left + 3, top + 0.76 * height, width - 6);
    }
    context.globalAlpha = 1;
  }
}
