/** Line chart renderers: series along the timeline, the path over the landscape, and threshold markers. */
/** @import { Axes, Context, Frame, Pixel, Renderer, TrajectoryState, Vector } from "../types.d.ts" */
import { clamp, formatNumber, interpolate, snapThreshold } from "../numbers.js";
import { getSeriesValue } from "../player/scene.js";
import { drawDot, drawGuideLine, drawMarker, drawPolyline, FADED_OPACITY, strokeLines } from "./drawing.js";

const UNPLAYED_OPACITY = 0.3;
const HOVER_RADIUS_PIXELS = 12;

/** @typedef {{ series: string, colour: string, dash: string, band?: Vector[] }} SeriesLine */
/** @typedef {{ x: Vector, y: Vector, colour: string, dash?: string, curve?: Vector[], names: string[] }} Marker
 * `x` and `y` are indexed by threshold, and `names` are their labels. `curve` has the rows x, y and threshold. */

/** @type {(state: TrajectoryState, name: string) => number[]} */
function getSeriesValues({ trajectory, times, thresholdIndex }, name) {
  return Array.from(times, (_, step) => getSeriesValue(trajectory.series[name], step, thresholdIndex));
}

/** Return the pixel of the line (x, y) at a fractional index.
 * @type {(axes: Axes, x: Vector, y: Vector, position: number) => [number, number]} */
function interpolatePixel(axes, x, y, position) {
  return [axes.toPixelX(interpolate((i) => x[i], position)), axes.toPixelY(interpolate((i) => y[i], position))];
}

/** Return the tooltip of the line vertex nearest to `pixel`, or "" if none is within the hover radius.
 * @param {Axes} axes @param {number[]} pixel
 * @param {{ x: Vector, y: Vector, formatTooltip: (index: number) => string }[]} lines */
function getVertexTooltip(axes, [pixelX, pixelY], lines) {
  let [tooltip, minDistance] = ["", HOVER_RADIUS_PIXELS];
  for (const { x, y, formatTooltip } of lines) {
    for (let i = 0; i < x.length; i++) {
      const distance = Math.hypot(axes.toPixelX(x[i]) - pixelX, axes.toPixelY(y[i]) - pixelY);
      if (distance < minDistance) [tooltip, minDistance] = [formatTooltip(i), distance];
    }
  }
  return tooltip;
}

/** Draw a series up to the playhead, with its band and a marker at its end. Return its pixels.
 * @type {(context: Context, axes: Axes, state: TrajectoryState, line: SeriesLine, frame: Frame) => Pixel[]} */
function drawProgressiveLine(context, axes, state, { series, band, colour, dash }, { highlight, showsUnplayed }) {
  const { times, step, position } = state;
  const { curve_width: width, opacity, marker } = state.trajectory.style;
  /** @param {Vector} y */
  const getPlayedPixels = (y) => [...Array(step + 1).keys(), position].map((i) => interpolatePixel(axes, times, y, i));
  if (band) {
    context.beginPath();
    for (const pixel of [...getPlayedPixels(band[0]), ...getPlayedPixels(band[1]).reverse()]) context.lineTo(...pixel);
    context.fillStyle = `${colour}30`;
    context.fill();
  }
  const values = getSeriesValues(state, series);
  const style = { colour, dash, width, opacity };
  if (showsUnplayed && step < times.length - 1) {
    drawPolyline(context, axes, times, values, { ...style, opacity: UNPLAYED_OPACITY * opacity });
  }
  const emphasis = highlight?.series && (series.includes(highlight.series) ? { width: 4 } : { opacity: FADED_OPACITY });
  const pixels = getPlayedPixels(values);
  strokeLines(context, axes, [pixels], { ...style, ...emphasis });
  // The axes are fixed during a drag, so the line can leave the plot area.
  const [x, y] = pixels[step + 1];
  const [right, bottom] = [axes.left + axes.width, axes.top + axes.height];
  drawMarker(context, axes, [clamp(x, [axes.left, right]), clamp(y, [axes.top, bottom])], { colour, marker, opacity });
  return pixels;
}

/** @param {unknown} _data @param {string} paneName @returns {Renderer} */
export function createHistoryRenderer(_data, paneName) {
  return {
    drawContent(context, axes, { time, highlight }) {
      drawGuideLine(context, axes, { x: time }, highlight?.playhead ? { width: 3 } : { width: 1, opacity: 0.3 });
    },

    /** @param {{ lines: SeriesLine[], hides_labels?: boolean }} data */
    drawTrajectory(context, axes, state, data, frame) {
      const { style } = state.trajectory;
      const lines = data.lines.map((line) => {
        const { colour, dash } =
          state.index === 0 ? line : { colour: style.colour ?? line.colour, dash: style.curve_dash ?? line.dash };
        if (style.is_progressive) return drawProgressiveLine(context, axes, state, { ...line, colour, dash }, frame);
        const values = getSeriesValues(state, line.series);
        return drawPolyline(context, axes, state.times, values, { ...style, colour, dash, width: style.curve_width });
      });
      const anchor = style.is_progressive ? lines[0].at(-1) : lines[0][Math.floor(lines[0].length / 2)];
      return { lines, anchor: data.hides_labels ? undefined : anchor };
    },

    getTooltip(x, y, axes, { otherStates, scene }) {
      const lines = otherStates.flatMap((state) => {
        /** @type {SeriesLine[]} */
        const specs = state.trajectory.renderer_data[paneName]?.lines ?? [];
        return specs.map(({ series }) => {
          const values = getSeriesValues(state, series);
          /** @param {number} step */
          const formatTooltip = (step) => {
            const isPercent = state.trajectory.series[series].is_percent;
            const value = isPercent ? `${(100 * values[step]).toFixed(1)}%` : formatNumber(values[step], 4);
            const time = `${scene.timeline?.name} ${formatNumber(state.times[step], 6)}`;
            return `${state.trajectory.name}\n${time}\n${series} ${value}`;
          };
          return { x: state.times, y: values, formatTooltip };
        });
      });
      return getVertexTooltip(axes, [x, y], lines);
    },
  };
}

/** @returns {Renderer} */
export function createPathRenderer() {
  return {
    /** @param {{ x: Vector, y: Vector }} data */
    drawTrajectory(context, axes, { trajectory: { style }, position, step }, data, { showsUnplayed, scene }) {
      const { x, y } = data;
      if (!style.is_progressive) {
        const line = drawPolyline(context, axes, x, y, style);
        return { lines: [line], anchor: line.at(-1) };
      }
      const { colour, opacity } = style;
      const lineStyle = {
        colour,
        dash: style.curve_dash ?? "solid",
        width: style.curve_width - (scene.run_table ? 0 : 0.75),
      };
      if (showsUnplayed && step < x.length - 1) {
        drawPolyline(context, axes, x, y, { ...lineStyle, opacity: UNPLAYED_OPACITY * opacity });
      }
      const vertices = Array.from({ length: step + 1 }, (_, i) => interpolatePixel(axes, x, y, i));
      const anchor = interpolatePixel(axes, x, y, position);
      const lines = [[...vertices, anchor]];
      strokeLines(context, axes, lines, { ...lineStyle, opacity: 0.85 * opacity });
      if (!scene.run_table) {
        // With several runs, the step markers would hide the dashes.
        const size = 3.5 * axes.scale;
        context.fillStyle = colour ?? axes.foreground;
        for (const [pixelX, pixelY] of vertices) context.fillRect(pixelX - size / 2, pixelY - size / 2, size, size);
      }
      drawMarker(context, axes, anchor, style, 6);
      return { lines, anchor };
    },
  };
}

/** Draw each marker at the current threshold, on its curve. If `draggable`, the x axis is the threshold.
 * `outcomes` has the labels left and right of the threshold line, for the top and the bottom of the plot.
 * @param {{ markers: Marker[], draggable: boolean, guides: boolean, outcomes?: string[][] }} data
 * @returns {Renderer} */
export function createMarkerRenderer({ markers, draggable, guides, outcomes = [] }) {
  /** @type {Renderer} */
  const renderer = {
    /** @param {{ markers: Marker[] }} data */
    drawTrajectory(context, axes, { trajectory: { style } }, data) {
      for (const { curve, colour, dash } of data.markers) {
        const lineStyle = { colour: style.colour ?? colour, dash, width: 2, opacity: style.opacity };
        if (curve) drawPolyline(context, axes, curve[0], curve[1], lineStyle);
      }
    },

    drawOverlay(context, axes, { threshold, thresholdIndex }) {
      const { scale, left, top, width, height, foreground } = axes;
      const lineX = axes.toPixelX(threshold);
      Object.assign(context, { font: `${12.5 * scale}px ${axes.font}`, fillStyle: foreground, globalAlpha: 0.75 });
      outcomes.forEach(([leftLabel, rightLabel], row) => {
        const y = row ? top + height - 6 * scale : top + 14 * scale;
        const [leftX, rightX] = [lineX - 12 * scale - context.measureText(leftLabel).width, lineX + 12 * scale];
        if (leftX > left) context.fillText(leftLabel, leftX, y);
        if (rightX + context.measureText(rightLabel).width < left + width) context.fillText(rightLabel, rightX, y);
      });
      context.globalAlpha = 1;
      if (draggable) {
        drawGuideLine(context, axes, { x: threshold }, { width: 2 });
        drawDot(context, axes, lineX, top + 9 * scale, foreground, 6.5);
      }
      for (const marker of markers) {
        const [x, y] = [marker.x[thresholdIndex], marker.y[thresholdIndex]];
        if (guides) for (const position of [{ x }, { y }]) drawGuideLine(context, axes, position);
        if (!Number.isNaN(x + y)) drawDot(context, axes, axes.toPixelX(x), axes.toPixelY(y), marker.colour, 6);
      }
    },

    getTooltip(pixelX, pixelY, axes) {
      const lines = markers.map(({ curve: [x, y, thresholds] = [[], [], []], names }) => {
        /** @param {number} i */
        const formatTooltip = (i) => {
          const rates = [x[i], y[i]].map((rate, j) => names[j] && `\n${names[j]} ${(100 * rate).toFixed(1)}%`);
          return `Threshold ${thresholds[i].toFixed(2)}${rates.join("")}`;
        };
        return { x, y, formatTooltip };
      });
      return getVertexTooltip(axes, [pixelX, pixelY], lines);
    },
  };
  if (draggable) {
    renderer.isDragHorizontal = true;
    renderer.startDrag = () => (x, _y, axes) => ({ threshold: snapThreshold(axes.toDataX(x)) });
  }
  return renderer;
}
