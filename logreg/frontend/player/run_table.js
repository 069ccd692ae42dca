/** The readout of several runs: a table with a row for each. */
/** @import { FrameListener } from "./readout.js" */
/** @import { Context, RunTable, Trajectory, TrajectoryStyle } from "../types.d.ts" */
import { createElement, setText } from "../dom.js";
import { drawMarker, strokePath } from "../renderers/drawing.js";
import { findTerm, markAsTerm } from "./glossary.js";
import { formatSeriesValue } from "./scene.js";

const SWATCH_SCALE = 3; // canvas pixels per CSS pixel, enough for a projector's font size
const [SWATCH_WIDTH, SWATCH_HEIGHT] = [36, 12];

/** Create a sample of a run's line and marker. @param {TrajectoryStyle} style */
function createSwatch({ colour, curve_dash, marker }) {
  const canvas = createElement("canvas", { width: SWATCH_WIDTH * SWATCH_SCALE, height: SWATCH_HEIGHT * SWATCH_SCALE });
  const context = /** @type {Context} */ (canvas.getContext("2d"));
  const theme = { foreground: "gray", background: "transparent", font: "", scale: 1 };
  const [x, y] = [SWATCH_WIDTH - SWATCH_HEIGHT / 2, SWATCH_HEIGHT / 2];
  context.scale(SWATCH_SCALE, SWATCH_SCALE);
  strokePath(context, theme, { colour, dash: curve_dash ?? "solid" }, () => {
    context.moveTo(0, y);
    context.lineTo(x, y);
  });
  drawMarker(context, theme, [x, y], { colour, marker });
  return canvas;
}

/** @param {string} label */
function createColumnHeader(label) {
  const text = createElement("span", {}, label);
  return createElement("th", { scope: "col" }, findTerm(label) ? markAsTerm(text, label) : text);
}

/** @type {(table: RunTable, rowIndex: number, trajectories: Trajectory[], listeners: FrameListener[]) => HTMLElement} */
function createRow({ columns, rows, convergence_label }, rowIndex, trajectories, listeners) {
  const index = rows[rowIndex].trajectory_index;
  const name = createElement("span");
  const header = createElement("div", {}, createSwatch(trajectories[index].style), name);
  const valueCells = columns.map(() => createElement("td"));
  const convergenceCell = createElement("td");
  const cells = [createElement("th", { scope: "row" }, header), ...valueCells];
  if (convergence_label) cells.push(convergenceCell); // the style sheet counts each row's cells
  const element = createElement("tr", { tabIndex: 0 }, ...cells);
  element.dataset.trajectory = String(index);
  if (index === 0) Object.assign(element, { ariaCurrent: "true", title: "The run that the controls show" });
  listeners.push((frame) => {
    const state = index === 0 ? frame : frame.otherStates[index - 1];
    const row = (frame.scene.run_table?.rows ?? rows)[rowIndex]; // a later scene may reuse this element
    setText(name, state.trajectory.name);
    for (const [i, { series }] of columns.entries()) setText(valueCells[i], formatSeriesValue(state, series));
    setText(convergenceCell, state.times[state.step] >= row.convergence_time ? row.convergence_text : "…");
  });
  return element;
}

/** Create the table, and append the functions that update its cells to `listeners`.
 * @type {(table: RunTable, trajectories: Trajectory[], listeners: FrameListener[]) => HTMLElement} */
export function createRunTable(table, trajectories, listeners) {
  const labels = ["Run", ...table.columns.map(({ label }) => label), table.convergence_label].filter(Boolean);
  const rows = table.rows.map((_, rowIndex) => createRow(table, rowIndex, trajectories, listeners));
  const element = createElement(
    "table",
    { className: "lab-runs", ariaLabel: "Runs" },
    createElement("thead", {}, createElement("tr", {}, ...labels.map(createColumnHeader))),
    createElement("tbody", {}, ...rows),
  );
  element.style.setProperty("--column-count", String(labels.length));
  return element;
}
