// The scene that Python sends (charts/scene.py), and the player's internal interfaces.
// A multidimensional array is nested, as in NumPy.

export type TypedArray = Float32Array | Float64Array | Uint16Array | Int32Array;
export type Vector = TypedArray | number[];
export type Weights = Vector[]; // one row per score: the intercept, then the slopes
export type Family = "binary" | "softmax" | "ordinal";
export type Settings = Record<string, any>; // by query parameter name
export type Chunks = Record<string, any>; // by content hash
export type Pixel = number[]; // x and y, in CSS pixels
export type Context = CanvasRenderingContext2D;

export interface Series {
  values: Vector[];
  denominator: number | null;
  is_percent: boolean;
  nan_text: string;
}
export interface SeriesValue {
  series: string;
  label: string;
  colour: string | null;
}
export interface RunRow {
  trajectory_index: number;
  convergence_time: number;
  convergence_text: string;
}
export interface RunTable {
  columns: SeriesValue[];
  rows: RunRow[];
  convergence_label: string;
}
export interface TextBlock {
  caption: string;
  header: string[];
  rows: (string | SeriesValue)[][];
}
export interface Timeline {
  name: string;
  values: Vector;
  easing_exponent: number;
  initial_step: number | null;
  worked_step: number | null;
}
/** The values that a text input accepts for a setting. */
export interface ValueConstraints {
  low: number;
  high: number;
  is_integer?: boolean;
  percent?: boolean;
  stops?: ArrayLike<number | null>;
  stop_labels?: string[];
}
export interface Threshold extends ValueConstraints {
  label: string;
  help: string;
  value: number;
  stops: Vector;
  is_inactive: boolean;
}
export interface Equation {
  literals: string[];
  has_operator: boolean[];
  values: Vector[];
}
export interface Verdict {
  status: "converged" | "converging" | "problem";
  message: string;
  advice: string;
  suggested_settings: Settings;
  suggestion_label: string;
}
export interface Handle {
  label: string;
  position: [number, number];
  colour: string;
  kind: string;
  parameters: any; // specific to the kind
}

export interface Pane {
  alt: string;
  figure: { data: any[]; layout: any } | null;
  renderer: string;
  renderer_data: any; // specific to the renderer
  chunkIds: { data?: string; layout?: string; rendererData: string }; // added by `resolveChunks`
  blocks: TextBlock[];
  playback_placeholder: string;
  handles: Handle[];
  title: string;
  hint: string;
  coordinate_system: string;
  clickable: boolean;
  fixed_model: { weights: Weights; threshold: number } | null;
}

export interface ClassStyle {
  name: string;
  colour: string;
  shape: string;
}

export interface TrajectoryStyle {
  colour: string | null;
  width: number;
  opacity: number;
  curve_width: number;
  curve_dash: string | null;
  marker: string;
  is_progressive: boolean;
  is_background: boolean;
}
export interface Trajectory {
  name: string;
  style: TrajectoryStyle;
  times: Vector | null;
  weights: Weights[] | null;
  series: Record<string, Series>;
  threshold: number | null;
  thresholdStops?: Vector; // of its series, if it was taken from another scene
  renderer_data: Record<string, any>; // by pane name
}

export interface Scene {
  panes: Record<string, Pane>;
  grid: string[];
  columns: string | null;
  height: number | null;
  run_id: number;
  timeline: Timeline | null;
  threshold: Threshold | null;
  trajectories: Trajectory[]; // the current run first
  readout: SeriesValue[];
  run_table: RunTable | null;
  equation: Equation | null;
  legend: ClassStyle[];
  note: string;
  subject: string;
  verdict: Verdict | null;
  is_simplified: boolean;
}

/** A provider of scenes for other settings: the app's server, or precomputed files. */
export interface Source {
  acceptsAnyValue?: boolean; // otherwise only slider stops have scenes
  /** Resolve to the JSON of `Scene.to_json`, which may omit the `knownChunkIds`; to `{"refused": message}`; or to
   * undefined after a timeout or a network error. */
  fetchScene(settings: Settings, knownChunkIds: string[], isPrefetch: boolean): Promise<string | undefined>;
}
export interface Preview {
  scene?: Scene;
  error?: string;
}
export interface Change {
  number: number;
  settings: Settings; // with an `event`, only an optimistic update until the server acknowledges it
  event?: ComponentEvent;
}
/** Input whose effect depends on the server's latest state, such as a click that adds a point. */
export interface ComponentEvent {
  component: string; // its key
  type: string;
  value: unknown;
}
export type SendChanges = (changes: Change[]) => void;

/** See experiment/control_specs.py. */
export interface SliderSpec extends ValueConstraints {
  name: string;
  label: string;
  help: string;
  value: number | null;
  value_label: string;
  stops: (number | null)[];
  stop_labels: string[];
  map: { number: number; secret?: string; zones?: Zone[] } | null; // a static site includes the zones
  acknowledged: number;
}
export interface ControlSpec extends Omit<SliderSpec, "acknowledged"> {
  kind: "slider" | "choice" | "switch";
  is_inactive: boolean; // it has no effect on the run, so it is hidden
  value: any;
  stops: any[];
}
export type FieldValue = string | string[] | boolean | null;
export type SubmitValue = (value: FieldValue) => void;
export interface FieldSpec {
  kind: "select" | "multiselect" | "segments" | "menu" | "tabs" | "pills" | "switch" | "checkbox" | "text";
  label: string;
  value: FieldValue; // a choice is identified by its option
  help?: string;
  hide_label?: boolean;
  disabled?: boolean;
  placeholder?: string;
  options?: string[];
  captions?: string[]; // one for each option
  max_selections?: number;
  accept_new_options?: boolean;
  max_length?: number;
  step?: number | null;
  low?: number | null;
  high?: number | null;
}
export interface FieldInput {
  element: HTMLElement;
  load(spec: FieldSpec): void;
}
export interface Zone {
  outcome: string;
  first: number;
  last: number;
}

/** The argument that Streamlit passes to a component's script. */
export interface ComponentArgs {
  parentElement: any;
  data: any;
  setStateValue(name: string, value: unknown): void;
  setTriggerValue(name: string, value: unknown): void;
}

export interface Surface {
  spans: [number, number][];
  anchors: Vector[];
  basis: Vector[];
}
export interface Outline {
  x: Vector;
  y: Vector;
  colour: string;
}
export interface PaintState {
  added: number[];
  removed: number[];
  are_axes_swapped: boolean;
  is_full: boolean;
}

/** See charts/sampling.py. */
export interface RowData {
  classes: ClassStyle[];
  names: string[];
  sizing_row_count?: number; // markers are sized as for this many rows
  points: {
    coordinates: Vector[];
    jitter: Vector[];
    label: Vector;
    test: Vector;
    index: Vector;
    count?: Vector;
    first_step?: Vector; // at which each row is visible
  };
  outlines?: Outline[]; // of the Gaussian clusters
}

/** See charts/boundary_pane.py. */
export interface ModelData extends RowData {
  family: Family;
  points: RowData["points"] & { design: Vector[] };
  surface: Surface;
  paint_state?: PaintState;
  plane_to_weights?: Vector[]; // makes the boundary draggable: weights = plane_to_weights · (a, b, c)
}

/** One trajectory at the playhead. */
export interface TrajectoryState {
  trajectory: Trajectory;
  index: number; // in the list of trajectories; 0 is the current run
  times: Vector;
  position: number; // fractional index into `times`
  step: number;
  threshold: number;
  thresholdIndex: number;
  weights: Weights;
}

/** A scene at the playhead. The inherited fields are those of the current run. */
export interface Frame extends TrajectoryState {
  scene: Scene;
  otherStates: TrajectoryState[];
  time: number; // of the playhead, which continues after the current run's end if another run is longer
  isPlaying: boolean;
  showsUnplayed: boolean; // whether progressive curves continue faintly past the playhead
  highlight?: Highlight;
}

/** What the charts emphasize while a glossary term or a row of the run table is active. */
export interface Highlight {
  rowFilter?: (row: { label: number; isTest: boolean; isMisclassified: boolean }) => boolean;
  series?: string; // a substring of series names
  cells?: string[]; // series names of confusion matrix cells
  playhead?: boolean;
  trajectoryIndex?: number;
}
export interface Term extends Highlight {
  definition: string;
}

export interface Theme {
  foreground: string;
  background: string;
  font: string;
  scale: number; // 1 on a laptop, more in projector mode
}

/** The plot area, and the mapping between data coordinates and CSS pixels. */
export interface Axes extends Theme {
  toPixelX(value: number): number;
  toPixelY(value: number): number;
  toDataX(pixel: number): number;
  toDataY(pixel: number): number;
  containsPixel(x: number, y: number): boolean;
  left: number;
  top: number;
  width: number;
  height: number;
}

/** The player's interface for its child components. */
export interface PlayerActions {
  pendingSettings: Settings; // not yet reflected in the page's scene
  updateDrag(settings: Settings, move?: PointMove): void;
  commitDrag(): void;
  commitSettings(settings: Settings): void;
  seek(position: number): void;
  sendEvent(type: "step" | "click" | "select", value: unknown): void;
  requestDraw(): void;
  saveImage(): void;
}

/** The arguments of `move_point` in experiment/painted_points.py. */
export interface PointMove {
  source: number | number[];
  destination: number[];
}

/** Return the settings for a drag to pixel (x, y), with `move` if a training point is being dragged. */
export type DragHandler = (x: number, y: number, axes: Axes) => Settings & { move?: PointMove };

/** The lines of a drawn trajectory, which labels avoid, and the pixel that its own label points to, if it has one. */
export interface DrawnLines {
  lines: Pixel[][];
  anchor?: Pixel;
}

/** Draws a pane's canvases. The draw methods are listed from back to front. */
export interface Renderer {
  element?: HTMLElement; // its own controls, above the canvases
  drawBackground?(context: Context, axes: Axes, frame: Frame): void; // behind the Plotly figure
  drawContent?(context: Context, axes: Axes, frame: Frame): void;
  /** `data` is the pane's `renderer_data`, overridden by the trajectory's. */
  drawTrajectory?(
    context: Context,
    axes: Axes,
    state: TrajectoryState,
    data: any,
    frame: Frame,
  ): DrawnLines | undefined;
  drawOverlay?(context: Context, axes: Axes, frame: Frame): void;
  sampleShades?(frame: Frame): Uint8Array; // for the flash guard
  getTooltip?(x: number, y: number, axes: Axes, frame: Frame): string;
  startDrag?(x: number, y: number, axes: Axes): DragHandler | undefined;
  getSeekPosition?(x: number, axes: Axes): number;
  isDragHorizontal?: boolean;
}

declare global {
  const Plotly: any;
}
