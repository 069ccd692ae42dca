/** PNG export of the player's current frame, without its controls. */
/** @import { PlotPane } from "./plot_pane.js" */
/** @import { Context } from "../types.d.ts" */
import { createElement } from "../dom.js";

const SCALE = 2;
const MARGIN = 12;
const HEADING_HEIGHT = 20;
const EXCLUDED_SELECTOR = ".lab-toolbar, button, svg, .lab-tooltip, .lab-definition, .lab-live-region";

/** @type {(player: HTMLElement, plots: PlotPane[], heading: string) => Promise<void>} */
export async function downloadSnapshot(player, plots, heading) {
  const figures = await Promise.all(plots.map(renderFigureImage));
  const { left, bottom, width } = player.getBoundingClientRect();
  const top = player.querySelector(".lab-toolbar")?.getBoundingClientRect().bottom ?? 0;
  const height = bottom - top;
  const canvas = createElement("canvas", {
    width: SCALE * (width + 2 * MARGIN),
    height: SCALE * (HEADING_HEIGHT + height + 2 * MARGIN),
  });
  const context = /** @type {Context} */ (canvas.getContext("2d"));
  const style = getComputedStyle(player);
  context.fillStyle = style.backgroundColor;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(SCALE, 0, 0, SCALE, SCALE * (MARGIN - left), SCALE * (HEADING_HEIGHT + MARGIN - top));
  Object.assign(context, { fillStyle: style.color, font: `600 16px ${style.fontFamily}` });
  context.fillText(heading, left, top - 6, width);
  drawElement(player, context, new Map(plots.map((plot, i) => [plot.graph, figures[i]])));
  createElement("a", { href: canvas.toDataURL(), download: "logreg-lab.png" }).click();
}

/** Return the Plotly figure as an image. An image cannot load web fonts, so legend entries get an explicit width.
 * @param {PlotPane} plot */
async function renderFigureImage({ graph, stack }) {
  const size = { width: stack.clientWidth, height: stack.clientHeight };
  const markup = await Plotly.toImage(graph, { format: "svg", imageDataOnly: true, ...size });
  const svg = new DOMParser().parseFromString(markup, "image/svg+xml");
  const entries = graph.querySelectorAll(".legendtext");
  svg.querySelectorAll(".legendtext").forEach((entry, i) => {
    entry.setAttribute("textLength", entries[i].getComputedTextLength());
    entry.setAttribute("lengthAdjust", "spacingAndGlyphs");
  });
  const src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  const image = createElement("img", { src });
  await image.decode();
  return image;
}

/** Draw `node` and its descendants at their viewport coordinates.
 * @type {(node: Element, context: Context, figures: Map<Element, HTMLImageElement>) => void} */
function drawElement(node, context, figures) {
  const [style, { x, y, width, height }] = [getComputedStyle(node), node.getBoundingClientRect()];
  if (node.matches(EXCLUDED_SELECTOR) || !width || !height) return;
  context.save();
  context.globalAlpha *= Number(style.opacity);
  if (style.overflow !== "visible") {
    context.beginPath();
    context.rect(x, y, width, height);
    context.clip();
  }
  context.fillStyle = style.backgroundColor;
  context.fillRect(x, y, width, height);
  const image = node instanceof HTMLCanvasElement ? node : figures.get(node);
  if (image?.width) context.drawImage(image, x, y, width, height);
  Object.assign(context, { fillStyle: style.color, font: `${style.fontWeight} ${style.fontSize} ${style.fontFamily}` });
  for (const child of node.childNodes) {
    if (child instanceof Text) drawTextNode(child, context);
    if (child instanceof Element) drawElement(child, context, figures);
  }
  context.restore();
}

/** Draw `text` word by word, to reproduce its line breaks. @param {Text} text @param {Context} context */
function drawTextNode(text, context) {
  const range = new Range();
  for (const { 0: word, index } of text.data.matchAll(/[^\s-]+-?|-/g)) {
    range.setStart(text, index);
    range.setEnd(text, index + word.length);
    const { left, top, width } = range.getBoundingClientRect();
    context.fillText(word, left, top + context.measureText(word).fontBoundingBoxAscent, width);
  }
}
