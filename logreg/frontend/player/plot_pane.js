/** A pane with a static Plotly figure between a background and a foreground canvas, on which a renderer draws. */
/** @import { Axes, Context, Frame, Highlight, Pane, PlayerActions, Renderer, Theme, TrajectoryState, TrajectoryStyle } from "../types.d.ts" */
import { HandleButton } from "../controls/handle.js";
import { createElement, setText } from "../dom.js";
import { createBeginnerRenderer } from "../renderers/beginner.js";
import { FADED_OPACITY } from "../renderers/drawing.js";
import { LabelLayer } from "../renderers/labels.js";
import { createHistoryRenderer, createMarkerRenderer, createPathRenderer } from "../renderers/lines.js";
import { createPlaneRenderer } from "../renderers/plane.js";
import { createRowsRenderer } from "../renderers/rows.js";
import { createCurveRenderer, createScoresRenderer } from "../renderers/sigmoid.js";
import { createSketchRenderer } from "../renderers/sketch.js";
import { createPenaltyMarkRenderer, createWeightBarsRenderer } from "../renderers/weight_bars.js";
import {
  createConfusionRenderer,
  createGalleryRenderer,
  createMistakesRenderer,
  createWeightImagesRenderer,
} from "../renderers/weight_images.js";
import { fitAxisTitles } from "./axis_titles.js";
import { FlashGuard } from "./flash_guard.js";
import { PointerHandler } from "./pointer.js";

/** @type {Record<string, (data: any, paneName: string, requestDraw: () => void) => Renderer>} by `Pane.renderer` */
const RENDERER_FACTORIES = {
  beginner: createBeginnerRenderer,
  confusion: createConfusionRenderer,
  curve: createCurveRenderer,
  gallery: createGalleryRenderer,
  history: createHistoryRenderer,
  marker: createMarkerRenderer,
  mistakes: createMistakesRenderer,
  path: createPathRenderer,
  penalty_mark: createPenaltyMarkRenderer,
  plane: createPlaneRenderer,
  rows: createRowsRenderer,
  scores: createScoresRenderer,
  sketch: createSketchRenderer,
  weight_bars: createWeightBarsRenderer,
  weight_images: createWeightImagesRenderer,
};
const PLOTLY_CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: "reset" };
const BOTTOM_MARGIN_PIXELS = 40;

/** Read the theme of the player that contains `element`. @param {Element} element @returns {Theme} */
function readTheme(element) {
  const style = getComputedStyle(element.closest(".lab-player") ?? element);
  const scale = Number.parseFloat(style.fontSize) / 14;
  return { foreground: style.color, background: style.backgroundColor, font: style.fontFamily, scale };
}

/** @type {(theme: Theme, isZoomDisabled: boolean) => object} */
function buildPlotlyTemplate({ foreground, background, font, scale }, isZoomDisabled) {
  const gridColour = "rgba(128,128,140,0.16)";
  const axis = {
    gridcolor: gridColour,
    linecolor: gridColour,
    showline: true,
    zeroline: false,
    automargin: true,
    fixedrange: isZoomDisabled,
  };
  const layout = {
    font: { color: foreground, family: font, size: 12.5 * scale },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 54 * scale, r: 10, t: 6, b: BOTTOM_MARGIN_PIXELS * scale },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hoverlabel: { bgcolor: background, font: { color: foreground } },
    hovermode: "closest",
    dragmode: isZoomDisabled ? false : "zoom", // Plotly's drag handler would block touch scrolling
    xaxis: axis,
    yaxis: axis,
  };
  return { layout };
}

/** Multiply the pixel sizes that a figure sets by `scale`, in place. The template scales the defaults.
 * @type {(traces: any[], layout: any, scale: number, height: number) => void} */
function scaleFigure(traces, { legend, xaxis, yaxis }, scale, height) {
  for (const font of [legend?.font, xaxis?.title?.font, yaxis?.title?.font, ...traces.map((trace) => trace.textfont)]) {
    if (font?.size) font.size *= scale;
  }
  if (yaxis?.tickfont) {
    const rowHeight = (height - BOTTOM_MARGIN_PIXELS * scale) / yaxis.tickvals.length;
    yaxis.tickfont.size = Math.min(yaxis.tickfont.size * scale, Math.max(yaxis.tickfont.size, rowHeight));
  }
  for (const trace of traces) {
    if (trace.line?.width) trace.line.width *= scale;
    if (typeof trace.marker?.size === "number") trace.marker.size *= scale;
    else if (trace.marker?.size) trace.marker.size = Array.from(trace.marker.size, (size) => Number(size) * scale);
  }
}

export class PlotPane {
  caption = createElement("p", { className: "lab-title" });
  background = createElement("canvas", { className: "lab-background" });
  /** @type {any} Plotly adds properties to it */
  graph = createElement("div", { className: "lab-graph" });
  foreground = createElement("canvas", { className: "lab-foreground" });
  stack = createElement("div", { className: "lab-stack", role: "img" }, this.background, this.graph, this.foreground);
  body = createElement("div", { className: "lab-pane-body" }, this.stack); // handles go here, outside role="img"
  element = createElement("div", { className: "lab-pane" }, this.caption, this.body);
  figureKey = "";
  /** @type {string | undefined} the distinct types of the drawn traces */
  traceTypes;
  /** @type {Promise<unknown>} the latest Plotly call, which would reject if the figure were purged first */
  plotlyPromise = Promise.resolve();
  flashGuard = new FlashGuard();
  labelLayer = new LabelLayer();
  /** @type {HandleButton[]} */
  handles = [];
  /** @type {Pane | undefined} */
  pane;
  /** @type {Pane | undefined} the pane whose Plotly layout is used */
  layoutPane;
  /** @type {Theme | undefined} */
  theme;
  /** @type {Renderer | undefined} */
  renderer;
  /** @type {Axes | undefined} */
  axes;
  /** @type {Frame | undefined} */
  frame;

  /** @param {PlayerActions} actions @param {string} name */
  constructor(actions, name) {
    this.actions = actions;
    this.name = name;
    this.pointerHandler = new PointerHandler(this);
    this.resizeObserver = new ResizeObserver(() => this.updateFigure());
    this.resizeObserver.observe(this.stack);
  }

  /** @param {Pane} pane @param {Pane} layoutPane */
  load(pane, layoutPane) {
    const canReuseRenderer =
      pane.renderer === this.pane?.renderer && pane.chunkIds.rendererData === this.pane.chunkIds.rendererData;
    if (!canReuseRenderer) {
      this.renderer?.element?.remove();
      const requestDraw = () => this.actions.requestDraw();
      this.renderer = RENDERER_FACTORIES[pane.renderer]?.(pane.renderer_data, this.name, requestDraw);
      if (this.renderer?.element) this.body.append(this.renderer.element);
    }
    [this.pane, this.layoutPane, this.frame] = [pane, layoutPane, undefined];
    const isDraggable = Boolean(this.renderer?.startDrag ?? this.renderer?.getSeekPosition);
    this.stack.ariaLabel = pane.alt;
    this.element.style.setProperty("--class-count", pane.renderer_data.classes?.length ?? 2); // sizes the legend
    this.stack.classList.toggle("lab-clickable", pane.clickable);
    this.stack.classList.toggle("lab-draggable", isDraggable && !pane.clickable);
    this.element.classList.toggle("lab-small", Boolean(pane.fixed_model));
    setText(this.caption, `${pane.title} ${pane.hint}`.trim());
    this.updateHandles();
  }

  updateHandles() {
    const specs = this.pane?.handles ?? [];
    for (const unused of this.handles.splice(specs.length)) unused.element.remove();
    if (!this.axes) return;
    for (const [index, spec] of specs.entries()) {
      this.handles[index] ??= new HandleButton(spec, this.actions);
      this.handles[index].load(spec, this.axes);
      if (!this.handles[index].element.isConnected) this.body.append(this.handles[index].element);
    }
  }

  /** Redraw the Plotly figure if its contents, size or theme changed. */
  updateFigure() {
    const { pane, layoutPane } = this;
    const { clientWidth: width, clientHeight: height } = this.stack;
    if (!pane?.figure || !layoutPane?.figure || !width || !height) return;
    const theme = readTheme(this.element);
    const isZoomDisabled =
      pane.clickable || Boolean(this.renderer?.startDrag) || matchMedia("(pointer: coarse)").matches;
    const key = JSON.stringify([theme, width, height, isZoomDisabled, pane.chunkIds.data, layoutPane.chunkIds.layout]);
    if (key === this.figureKey) return;
    [this.figureKey, this.theme] = [key, theme];
    const [traces, layout] = structuredClone([pane.figure.data, layoutPane.figure.layout]); // Plotly mutates them
    scaleFigure(traces, layout, theme.scale, height);
    const template = buildPlotlyTemplate(theme, isZoomDisabled);
    // `react` retains state that other trace types have set on an axis, such as the minimum tick step of bars.
    const traceTypes = [...new Set(traces.map((/** @type {any} */ trace) => trace.type))].join();
    const isNewPlot = traceTypes !== this.traceTypes;
    const drawFigure = isNewPlot ? Plotly.newPlot : Plotly.react;
    this.traceTypes = traceTypes;
    this.plotlyPromise = drawFigure(this.graph, traces, { ...layout, width, height, template }, PLOTLY_CONFIG);
    const titleUpdate = fitAxisTitles(this.graph._fullLayout);
    if (Object.keys(titleUpdate).length) this.plotlyPromise = Plotly.relayout(this.graph, titleUpdate);
    if (isNewPlot) {
      this.graph.on("plotly_afterplot", () => this.syncAxes());
      this.graph.on("plotly_click", (/** @type {any} */ { points }) => this.selectPoint(points[0]));
    }
    this.syncAxes();
  }

  /** Send a clicked point's `customdata`, if its trace has `meta.selectable`. @param {any} point */
  selectPoint(point) {
    if (point?.data.meta?.selectable) this.actions.sendEvent("select", point.customdata);
  }

  /** Copy Plotly's data-to-pixel mapping, so that the canvases follow zooming and resizing. */
  syncAxes() {
    const { xaxis, yaxis, ...layout } = this.graph._fullLayout;
    if (!this.theme || !xaxis?._length) return;
    const [left, top, width, height] = [xaxis._offset, yaxis._offset, xaxis._length, yaxis._length];
    this.axes = {
      toPixelX: (value) => left + xaxis.c2p(value, true),
      toPixelY: (value) => top + yaxis.c2p(value, true),
      toDataX: (pixel) => xaxis.p2c(pixel - left),
      toDataY: (pixel) => yaxis.p2c(pixel - top),
      containsPixel: (x, y) => x >= left && x <= left + width && y >= top && y <= top + height,
      left,
      top,
      width,
      height,
      ...this.theme,
    };
    const ratio = this.renderer ? devicePixelRatio : 0;
    const size = { width: Math.round(layout.width * ratio), height: Math.round(layout.height * ratio) };
    for (const canvas of [this.background, this.foreground]) {
      if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    }
    this.updateHandles();
    this.draw();
  }

  /** Draw `frame`, unless it would flash during playback. @param {Frame} frame */
  render(frame) {
    const shades = frame.isPlaying && this.renderer?.sampleShades?.(frame);
    if (shades && !this.flashGuard.acceptFrame(shades, performance.now()) && this.frame) return;
    this.frame = { ...frame, ...this.pane?.fixed_model };
    this.draw();
  }

  draw() {
    const { axes, renderer, frame, pane, name } = this;
    if (!axes || !renderer || !frame || !pane || !this.foreground.width) return;
    const states = [frame, ...frame.otherStates.filter(({ trajectory }) => name in trajectory.renderer_data)];
    /** @type {Parameters<LabelLayer["draw"]>[2]} */
    const labelItems = [];
    /** @param {Context} context @param {boolean} isBackground */
    const drawTrajectories = (context, isBackground) => {
      for (const state of states.filter(({ trajectory }) => trajectory.style.is_background === isBackground)) {
        const style = getHighlightedStyle(state, frame.highlight);
        const trajectory = { ...state.trajectory, style };
        const data = { ...pane.renderer_data, ...trajectory.renderer_data[name] };
        const drawn = renderer.drawTrajectory?.(context, axes, { ...state, trajectory }, data, frame);
        const opacity = style.opacity === FADED_OPACITY ? FADED_OPACITY : 1;
        if (drawn) labelItems.push({ ...drawn, name: trajectory.name, colour: style.colour, opacity });
      }
    };
    // An empty canvas would still be copied and composited on every frame.
    const hasBackground = renderer.drawBackground || states.some(({ trajectory }) => trajectory.style.is_background);
    this.background.toggleAttribute("hidden", !hasBackground);
    if (hasBackground) {
      repaintCanvas(this.background, axes, (context) => {
        renderer.drawBackground?.(context, axes, frame);
        drawTrajectories(context, true);
      });
    }
    repaintCanvas(this.foreground, axes, (context) => {
      renderer.drawContent?.(context, axes, frame);
      drawTrajectories(context, false);
      renderer.drawOverlay?.(context, axes, frame);
      const handlePixels = pane.handles.map(({ position: [x, y] }) => [axes.toPixelX(x), axes.toPixelY(y)]);
      this.labelLayer.draw(context, axes, labelItems, frame.isPlaying, handlePixels);
    });
  }

  dispose() {
    this.resizeObserver.disconnect();
    this.plotlyPromise.then(() => Plotly.purge(this.graph));
    this.element.remove();
  }
}

/** Return the style of a trajectory: thicker if it is highlighted, and faded if another one is.
 * @type {(state: TrajectoryState, highlight?: Highlight) => TrajectoryStyle} */
function getHighlightedStyle({ index, trajectory: { style } }, { trajectoryIndex } = {}) {
  if (trajectoryIndex === undefined) return style;
  if (trajectoryIndex !== index) return { ...style, opacity: FADED_OPACITY };
  return { ...style, width: style.width + 1, curve_width: style.curve_width + 1 };
}

/** Clear `canvas`, and call `draw` with a context in CSS pixels that is clipped to the plot area.
 * @type {(canvas: HTMLCanvasElement, axes: Axes, draw: (context: Context) => void) => void} */
function repaintCanvas(canvas, { left, top, width, height }, draw) {
  const context = /** @type {Context} */ (canvas.getContext("2d"));
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.save();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.beginPath();
  context.rect(left, top, width, height);
  context.clip();
  context.lineJoin = "round";
  draw(context);
  context.restore();
}
