/** The lesson views by name. Each host lays them out itself. */
/** @import { Host } from "./types.d.ts" */
import { createElement } from "../dom.js";
import { StepCard } from "./card.js";
import { renderLessonList, renderStepBar } from "./list.js";
import { progressStore } from "./progress.js";
import { renderSummary } from "./summary.js";

/** A view that is rendered again when its props or the student's progress change. @template Props */
class ReactiveView {
  element = createElement("div", { className: "lab-lesson" });
  renderKey = "";
  /** @type {Props | undefined} */
  props;

  /** @param {(host: Host, props: Props) => Node[]} render @param {Host} host */
  constructor(render, host) {
    this.refresh = () => {
      const key = JSON.stringify([this.props, progressStore.records]);
      if (this.props && key !== this.renderKey) this.element.replaceChildren(...render(host, this.props));
      this.renderKey = key;
    };
    progressStore.addEventListener("change", this.refresh);
  }

  /** @param {Props} props */
  load(props) {
    this.props = props;
    this.refresh();
  }

  dispose() {
    progressStore.removeEventListener("change", this.refresh);
    this.element.remove();
  }
}

export const VIEW_FACTORIES = {
  list: (/** @type {Host} */ host) => new ReactiveView(renderLessonList, host),
  bar: (/** @type {Host} */ host) => new ReactiveView(renderStepBar, host),
  card: (/** @type {Host} */ host) => new StepCard(host),
  summary: (/** @type {Host} */ host) => new ReactiveView(renderSummary, host),
};
