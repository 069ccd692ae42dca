/** Conversion of scores to probabilities and predicted classes. */
/** @import { Family, Vector } from "../types.d.ts" */

/** @param {number} score */
export const sigmoid = (score) => 1 / (1 + Math.exp(-score));

/** @param {number} p */
export const logit = (p) => Math.log(p / (1 - p));

/** Return the index of the first maximum. @param {Vector} values */
export function argmax(values) {
  let best = 0;
  for (let k = 1; k < values.length; k++) if (values[k] > values[best]) best = k;
  return best;
}

/** Write each class's probability to `output`. @type {(family: Family, scores: Vector, output: Vector) => void} */
export function computeProbabilities(family, scores, output) {
  if (family === "softmax") {
    const maxScore = scores[argmax(scores)];
    let total = 0;
    for (let k = 0; k < output.length; k++) {
      output[k] = Math.exp(scores[k] - maxScore);
      total += output[k];
    }
    for (let k = 0; k < output.length; k++) output[k] /= total;
    return;
  }
  let pAtLeast = 1; // binary is the ordinal model with one cut point: score k is the log odds of a class above k
  for (let k = 0; k < output.length; k++) {
    const pAbove = k < scores.length ? sigmoid(scores[k]) : 0;
    output[k] = pAtLeast - pAbove;
    pAtLeast = pAbove;
  }
}

/** Write one value per class to `output`, whose argmax is the predicted class.
 * @type {(family: Family, scores: Vector, thresholdLogit: number, output: Vector) => void} */
export function computeDecisionValues(family, scores, thresholdLogit, output) {
  if (family === "binary") {
    output[0] = thresholdLogit;
    output[1] = scores[0];
  } else if (family === "softmax") {
    for (let k = 0; k < output.length; k++) output[k] = scores[k];
  } else {
    computeProbabilities(family, scores, output);
  }
}

/** Return a quantized colour index: the quarter of [0, 1] that a binary probability is in, or else the argmax class.
 * @type {(family: Family, scores: Vector, buffer: Vector) => number} */
export function computeShade(family, scores, buffer) {
  computeProbabilities(family, scores, buffer);
  return family === "binary" ? Math.min(Math.floor(4 * buffer[1]), 3) : argmax(buffer);
}
