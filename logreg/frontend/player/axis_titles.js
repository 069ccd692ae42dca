/** Wrapping and truncation of axis titles that are longer than their figure, which Plotly would clip at both ends. */

const CHARACTER_PATTERN = /&#?\w+;|./gsu; // a title is escaped, and an entity is one character
const LINE_HEIGHT = 1.3;

/** @type {CanvasRenderingContext2D | undefined} */
let measuringContext;

/** Return the `Plotly.relayout` update for the titles of a drawn figure. It is empty if they fit.
 * @type {(fullLayout: any) => Record<string, string>} */
export function fitAxisTitles({ xaxis, yaxis, width, height, _dfltTitle: placeholders }) {
  /** @type {Record<string, string>} */
  const update = {};
  for (const [axis, figureSize] of [
    [xaxis, width],
    [yaxis, height],
  ]) {
    if (!axis?._length || !axis.title?.text) continue;
    const { text, font } = axis.title;
    if (text === placeholders[axis._id]) continue; // Plotly's hidden text for an axis without a title
    const centre = axis._offset + axis._length / 2;
    if (measureText(text, font) <= 2 * Math.min(centre, figureSize - centre)) continue;
    // A second line of the other title shortens this axis.
    update[`${axis._name}.title.text`] = wrapText(text, font, axis._length - LINE_HEIGHT * font.size);
  }
  return update;
}

/** @typedef {{ size: number, family: string }} Font */

/** @type {(text: string, font: Font) => number} */
function measureText(text, { size, family }) {
  measuringContext ??= /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  measuringContext.font = `${size}px ${family}`;
  return measuringContext.measureText(text.replace(/&#?\w+;/g, "&")).width;
}

/** Return `text` as two lines of at most `maxWidth` pixels, with an ellipsis if it needs more.
 * @type {(text: string, font: Font, maxWidth: number) => string} */
function wrapText(text, font, maxWidth) {
  /** @type {(line: string, suffix: string) => string} the longest prefix of `line` that fits with `suffix` */
  const findPrefix = (line, suffix) => {
    const characters = line.match(CHARACTER_PATTERN) ?? [];
    while (characters.length > 1 && measureText(characters.join("") + suffix, font) > maxWidth) characters.pop();
    return characters.join("");
  };
  const prefix = findPrefix(text, "");
  const firstLine = /^.+[ _]/su.exec(prefix)?.[0] ?? prefix;
  const remainder = text.slice(firstLine.length);
  const secondLine = measureText(remainder, font) <= maxWidth ? remainder : `${findPrefix(remainder, "…")}…`;
  return `${firstLine}<br>${secondLine}`;
}
