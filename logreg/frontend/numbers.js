/** Number formatting, parsing, rounding and interpolation. */
/** @import { Vector } from "./types.d.ts" */

/** Format `value` as `format_number` in formatting.py does, with a Unicode minus sign.
 * `keepsZeros` keeps trailing zeros, so that a changing number has a constant width.
 * @type {(value: number, digits?: number, keepsZeros?: boolean) => string} */
export function formatNumber(value, digits = 3, keepsZeros = false) {
  if (!Number.isFinite(value)) return String(value);
  const magnitude = Math.abs(value);
  if (magnitude === 0 || (magnitude >= 1e-6 && magnitude < 1e9)) {
    const text = getFormatter(digits, keepsZeros).format(value + 0); // adding 0 turns -0 into 0
    return text.replace("-", "−");
  }
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e");
  return `${formatNumber(Number(mantissa), digits, keepsZeros)}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}

/** @type {Record<string, Intl.NumberFormat>} constructing a formatter is far slower than calling it */
const formatterCache = {};

/** @param {number} digits @param {boolean} keepsZeros */
function getFormatter(digits, keepsZeros) {
  const key = `${digits} ${keepsZeros}`;
  formatterCache[key] ??= new Intl.NumberFormat("en", {
    maximumSignificantDigits: digits,
    minimumSignificantDigits: keepsZeros ? digits : 1,
    roundingMode: "halfEven",
  });
  return formatterCache[key];
}

/** Parse 0.25, 0,25, 2.5e-1, 1/4, 25%, 2,500 or 2.500,5. Return NaN for any other `text`. @type {(text: string) => number} */
export function parseNumber(text) {
  const operands = text.split("/");
  if (operands.length === 2) return parseNumber(operands[0]) / parseNumber(operands[1]);
  const normalized = text.trim().replace("−", "-");
  if (normalized.endsWith("%")) return parseNumber(normalized.slice(0, -1)) / 100;
  if (/^[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?$/.test(normalized)) return Number(normalized.replace(/[, ]/g, ""));
  const hasThousands = /^[-+]?[1-9]\d{0,2}([. ]\d{3})+,\d*$/.test(normalized); // before a decimal comma
  return normalized
    ? Number((hasThousands ? normalized.replace(/[. ]/g, "") : normalized).replace(",", "."))
    : Number.NaN;
}

/** @type {(value: number, limits: number[]) => number} */
export const clamp = (value, [low, high]) => Math.min(Math.max(value, low), high);

/** @type {(value: number, decimals: number) => number} */
export const roundToDecimals = (value, decimals) => Number(value.toFixed(clamp(decimals, [0, 100])));

/** Round `probability` to a stop of the threshold slider. @param {number} probability */
export const snapThreshold = (probability) => clamp(roundToDecimals(probability, 2), [0.01, 0.99]);

/** Return the index of the first stop nearest to `value`, or 0 if there is none. A null stop ("All rows") is infinity.
 * @type {(stops: ArrayLike<number | null>, value: number) => number} */
export function findNearestIndex(stops, value) {
  const distances = Array.from(stops, (stop) => Math.abs((stop ?? Infinity) - value));
  return Math.max(distances.indexOf(Math.min(...distances)), 0);
}

/** Interpolate `getValue` linearly at a fractional index.
 * @type {(getValue: (index: number) => number, position: number) => number} */
export function interpolate(getValue, position) {
  const lower = getValue(Math.floor(position));
  return lower + (position % 1) * (getValue(Math.ceil(position)) - lower);
}

/** Return the fractional index of `target` in ascending `values`. @type {(values: Vector, target: number) => number} */
export function findPosition(values, target) {
  const upper = values.findIndex((value) => value > target);
  if (upper <= 0) return upper < 0 ? values.length - 1 : 0;
  return upper - (values[upper] - target) / (values[upper] - values[upper - 1]);
}

/** @type {(a: Vector, b: Vector) => number} */
export function dot(a, b) {
  let sum = 0;
  for (let j = 0; j < a.length; j++) sum += a[j] * b[j];
  return sum;
}
