"""More than two classes: the softmax and ordinal losses, and every family's probabilities.

A label is a class index, 0 to K − 1. A row's loss is −log P(label), and its residual k is ∂loss/∂scores[k].
"""

import math

import numpy as np

from logreg.trainer.kernels.fast_math import exp
from logreg.trainer.kernels.jit import compiled, inlined, inlined_with_allocation
from logreg.trainer.losses import sigmoid, softplus
from logreg.trainer.problem import Family, Problem

MIN_CUT_POINT_GAP = 1e-12  # between two cut points, so that no class has probability 0


@inlined_with_allocation
def softmax(scores: np.ndarray, row_count: int, p: np.ndarray) -> None:
    """Write p = e^score / Σ e^score, for the first `row_count` rows."""
    # With the rows innermost, the compiler vectorises the loops.
    max_score, total = np.empty(row_count), np.empty(row_count)
    for i in range(row_count):
        max_score[i], total[i] = -np.inf, 0.0
    for k in range(len(scores)):
        for i in range(row_count):
            max_score[i] = max(max_score[i], scores[k, i])
    for k in range(len(scores)):
        for i in range(row_count):
            p[k, i] = exp(scores[k, i] - max_score[i])  # the shift changes no p, and prevents overflow
            total[i] += p[k, i]
    for k in range(len(scores)):
        for i in range(row_count):
            p[k, i] /= total[i]


@inlined
def find_max_index(values: np.ndarray) -> int:
    """Return the index of the first largest value."""
    best = 0
    for k in range(len(values)):
        best = k if values[k] > values[best] else best
    return best


@inlined
def softmax_loss(scores: np.ndarray, label: int, p: np.ndarray) -> float:
    """Return −log p[label]. If p[label] underflows, it is computed from the scores and the largest probability."""
    if p[label] > 1e-290:
        return -math.log(p[label])
    top_class = find_max_index(p)
    return scores[top_class] - scores[label] - math.log(p[top_class])


@inlined
def ordinal_loss(scores: np.ndarray, label: int, residual: np.ndarray) -> float:
    """Return −log(σ(a) − σ(b)), for the scores a and b of the cut points below and above the label.

    As a product, σ(a) − σ(b) = σ(a) · σ(−b) · (1 − e^(b − a)), which is accurate in the tails.
    Its derivatives by the scores are written into `residual`.
    """
    below, above, loss = label - 1, label, 0.0
    for k in range(len(scores)):
        residual[k] = 0.0
    if below >= 0:
        loss += softplus(-scores[below])
        residual[below] = -sigmoid(-scores[below])
    if above < len(scores):
        loss += softplus(scores[above])
        residual[above] = sigmoid(scores[above])
    if below >= 0 and above < len(scores):
        gap_factor = -math.expm1(-max(scores[below] - scores[above], MIN_CUT_POINT_GAP))
        loss -= math.log(gap_factor)
        residual[below] -= 1 / gap_factor - 1
        residual[above] += 1 / gap_factor - 1
    return loss


@inlined
def compute_multiclass_residuals(block: Problem, scores: np.ndarray, scale: float, residuals: np.ndarray) -> float:
    """`compute_residuals`, for softmax and ordinal models."""
    if block.family == Family.SOFTMAX:
        softmax(scores, len(block.y), residuals)
    total = 0.0
    for i in range(len(block.y)):
        if block.family == Family.SOFTMAX:
            loss = softmax_loss(scores[:, i], block.y[i], residuals[:, i])
            residuals[block.y[i], i] -= 1  # p, minus 1 for the row's class
        else:
            loss = ordinal_loss(scores[:, i], block.y[i], residuals[:, i])
        total += scale * block.row_weights[i] * loss
    for k in range(len(residuals)):
        for i in range(len(block.y)):
            residuals[k, i] *= scale * block.row_weights[i]
    return total


@inlined
def compute_probabilities(family: int, scores: np.ndarray, row_count: int, p: np.ndarray) -> None:
    """Write P(y = k) for each class and row. Binary is ordinal with a single cut point."""
    if family == Family.SOFTMAX:
        softmax(scores, row_count, p)
        return
    for i in range(row_count):
        p[0, i] = sigmoid(-scores[0, i])
    for k in range(len(scores)):
        for i in range(row_count):
            p[k + 1, i] = sigmoid(scores[k, i])  # P(y > k)
    for k in range(1, len(scores)):
        for i in range(row_count):
            p[k, i] = max(p[k, i] - p[k + 1, i], 0.0)


def predict_probabilities(family: int, scores: np.ndarray) -> np.ndarray:
    """Return the probabilities (rows, classes) for `scores` (scores, rows)."""
    p = np.empty((len(scores) if family == Family.SOFTMAX else len(scores) + 1, scores.shape[1]))
    _fill_probabilities(family, scores, p)
    return p.T


@compiled
def _fill_probabilities(family: int, scores: np.ndarray, p: np.ndarray) -> None:
    compute_probabilities(family, scores, scores.shape[1], p)
