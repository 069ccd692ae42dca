/** The CSS grid of a scene's panes. */
/** @import { Frame, PlayerActions, Scene } from "../types.d.ts" */
import { createElement } from "../dom.js";
import { PlotPane } from "./plot_pane.js";
import { hasSameCoordinates } from "./scene.js";
import { TextPane } from "./text_pane.js";

export class PaneGrid {
  element = createElement("div", { className: "lab-panes" });
  /** @type {Map<string, PlotPane | TextPane>} by pane name */
  views = new Map();

  /** @param {PlayerActions} actions */
  constructor(actions) {
    this.actions = actions;
  }

  get plotPanes() {
    return [...this.views.values()].filter((view) => view instanceof PlotPane);
  }

  /** Load `scene`. Its figures keep the axes that they have in `pageScene`.
   * @param {Scene} scene @param {Scene} pageScene */
  load({ panes, grid, columns, height }, pageScene) {
    const rows = grid.length ? grid : [Object.keys(panes).join(" ")];
    this.element.style.setProperty("--areas", rows.map((row) => `"${row}"`).join(" "));
    this.element.style.setProperty("--columns", columns ?? "none");
    this.element.style.setProperty("--height", height ? `${height / 16}rem` : "0px");
    for (const [name, view] of this.views) {
      if (name in panes && view instanceof PlotPane === Boolean(panes[name].figure)) continue;
      view.dispose();
      this.views.delete(name);
    }
    for (const [name, pane] of Object.entries(panes)) {
      const view =
        this.views.get(name) ?? (pane.figure ? new PlotPane(this.actions, name) : new TextPane(this.actions));
      if (!this.views.has(name)) this.element.append(view.element);
      this.views.set(name, view);
      view.element.style.setProperty("--area", name);
      view.element.dataset.name = name;
      view.load(pane, hasSameCoordinates(pane, pageScene.panes[name]) ? pageScene.panes[name] : pane);
    }
    for (const view of this.plotPanes) view.updateFigure();
  }

  /** @param {Frame} frame */
  render(frame) {
    for (const view of this.views.values()) view.render(frame);
  }

  dispose() {
    for (const view of this.views.values()) view.dispose();
  }
}
