/** Scene deserialization, and evaluation of trajectories at the playhead. */
/** @import { Clock } from "./clock.js" */
/** @import { Chunks, Pane, Scene, Series, Trajectory, TrajectoryState, TypedArray, Weights } from "../types.d.ts" */
import { findNearestIndex, formatNumber, interpolate } from "../numbers.js";

/** @type {Record<string, new (buffer: ArrayBuffer) => TypedArray>} */
const ARRAY_TYPES = { f4: Float32Array, f8: Float64Array, u2: Uint16Array, i4: Int32Array };

/** @type {Trajectory["style"]} */
const BEFORE_DRAG_STYLE = {
  colour: "#8a8f9c",
  width: 2,
  opacity: 0.6,
  curve_width: 1.5,
  curve_dash: null,
  marker: "circle",
  is_progressive: false,
  is_background: true,
};

/** Parse the output of `Scene.to_json`, decoding its arrays. @param {string} json */
export function parseSceneJson(json) {
  return JSON.parse(json, (_, value) => {
    if (value?.base64 === undefined) return value;
    const binary = atob(value.base64);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    return reshape(new ARRAY_TYPES[value.dtype](bytes.buffer), value.shape);
  });
}

/** @type {(flat: TypedArray, shape: number[]) => unknown} */
function reshape(flat, shape) {
  if (shape.length === 1) return flat;
  const [stride, innerShape, rows] = [flat.length / shape[0], shape.slice(1), Array(shape[0])];
  for (let i = 0; i < rows.length; i++) rows[i] = reshape(flat.subarray(i * stride, (i + 1) * stride), innerShape);
  return rows;
}

/** Replace the chunk ids in `scene` by their contents, in place. A pane keeps its ids for change detection.
 * @type {(scene: any, chunks: Chunks) => Scene} */
export function resolveChunks(scene, chunks) {
  /** @param {Record<string, string>} ids */
  const resolveIds = (ids) => Object.fromEntries(Object.entries(ids).map(([key, id]) => [key, chunks[id]]));
  for (const pane of Object.values(scene.panes)) {
    pane.chunkIds = { ...pane.figure, rendererData: Object.values(pane.renderer_data).join() };
    pane.figure &&= resolveIds(pane.figure);
    pane.renderer_data = resolveIds(pane.renderer_data);
  }
  scene.trajectories = scene.trajectories.map((/** @type {string} */ id) => chunks[id]);
  return scene;
}

/** Return whether two panes plot the same quantities. @type {(pane: Pane, other: Pane | undefined) => boolean} */
export function hasSameCoordinates(pane, other) {
  return (pane.coordinate_system || pane.alt) === (other?.coordinate_system || other?.alt);
}

/** Return the current run of `previous` as a background trajectory of `scene`.
 * @type {(previous: Scene, scene: Scene) => Trajectory} */
export function createBeforeDragTrajectory(previous, scene) {
  const panes = Object.entries(previous.panes).filter(([name, pane]) => hasSameCoordinates(pane, scene.panes[name]));
  return {
    ...previous.trajectories[0],
    name: "Before",
    style: BEFORE_DRAG_STYLE,
    times: previous.trajectories[0].times ?? previous.timeline?.values ?? [0],
    threshold: previous.threshold?.value ?? 0.5,
    thresholdStops: previous.threshold?.stops,
    renderer_data: Object.fromEntries(panes.map(([name, pane]) => [name, pane.renderer_data])),
  };
}

/** Evaluate `trajectories` at the clock's time. `defaultThreshold` applies to those without a threshold.
 * @type {(trajectories: Trajectory[], scene: Scene, clock: Clock, defaultThreshold: number) => TrajectoryState[]} */
export function evaluateTrajectories(trajectories, scene, clock, defaultThreshold) {
  return trajectories.map((trajectory, index) => {
    const times = trajectory.times ?? scene.timeline?.values ?? [0];
    const position = clock.getPosition(times);
    const threshold = trajectory.threshold ?? defaultThreshold;
    const thresholdIndex = findNearestIndex(trajectory.thresholdStops ?? scene.threshold?.stops ?? [], threshold);
    const weights = trajectory.weights ? interpolateWeights(trajectory.weights, position) : [];
    return { trajectory, index, times, position, step: Math.floor(position), threshold, thresholdIndex, weights };
  });
}

/** A `history` of one step is constant. @type {(history: Weights[], position: number) => Weights} */
function interpolateWeights(history, position) {
  if (history.length === 1) return history[0];
  return history[0].map((row, k) =>
    Float64Array.from(row, (_, j) => interpolate((step) => history[step][k][j], position)),
  );
}

/** Return the stored value. An axis of length 1 is broadcast.
 * @type {(series: Series, step: number, thresholdIndex: number) => number} */
export function getSeriesCount({ values }, step, thresholdIndex) {
  const row = values[values.length > 1 ? step : 0];
  return row[row.length > 1 ? thresholdIndex : 0];
}

/** @type {(series: Series, step: number, thresholdIndex: number) => number} */
export function getSeriesValue(series, step, thresholdIndex) {
  return getSeriesCount(series, step, thresholdIndex) / (series.denominator ?? 1);
}

/** Format the value of the series `name` at the playhead. @type {(state: TrajectoryState, name: string) => string} */
export function formatSeriesValue({ trajectory, step, thresholdIndex }, name) {
  const series = trajectory.series[name];
  const value = getSeriesValue(series, step, thresholdIndex);
  if (Number.isNaN(value)) return series.nan_text;
  if (series.is_percent) return `${(100 * value).toFixed(series.denominator ? 2 : 1)}%`;
  return Number.isInteger(value) && value < 1e9 ? value.toLocaleString("en") : formatNumber(value, 4, true);
}
