"""The gradient, X.T @ (p − y) / rows, in three stages.

A `Problem` holds X, y and the penalties. A block is a slice of its rows that fits in the CPU cache; the
blocks' gradients add up. `weights` is the intercept b, then the slopes w. With two classes, k is always 0.
"""

import numpy as np

from logreg.trainer.kernels.intrinsics import reshape_prefix
from logreg.trainer.kernels.jit import inlined
from logreg.trainer.kernels.matrix_products import add_products
from logreg.trainer.losses import binary_loss
from logreg.trainer.multiclass import compute_multiclass_residuals
from logreg.trainer.problem import Family, Problem, slice_rows


@inlined
def split_weights(problem: Problem, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return views of the intercepts (scores,) and slopes (sets, terms). Only softmax has a set for each score."""
    set_count = problem.n_scores if problem.family == Family.SOFTMAX else 1
    slopes = reshape_prefix(weights[problem.n_scores :], (set_count, problem.X.shape[1]))
    return reshape_prefix(weights, (problem.n_scores,)), slopes


@inlined
def compute_scores(block: Problem, weights: np.ndarray, scores: np.ndarray) -> None:
    """scores = b + X @ w"""
    b, w = split_weights(block, weights)
    for k in range(block.n_scores):
        for i in range(len(block.X)):
            scores[k, i] = b[k]
    add_products(block.X, w, scores)  # scores[k] += X @ w[k]


@inlined
def compute_residuals(block: Problem, scores: np.ndarray, scale: float, residuals: np.ndarray) -> float:
    """Write residuals = (p − y) · scale, where `scale` is 1 / rows. Return the block's share of the mean loss."""
    if block.family != Family.BINARY:
        return compute_multiclass_residuals(block, scores, scale, residuals)
    total = 0.0
    for i in range(len(block.y)):
        loss, residual = binary_loss(scores[0, i], block.y[i])
        residuals[0, i] = scale * block.row_weights[i] * residual  # row weights are 1 unless given
        total += scale * block.row_weights[i] * loss
    return total


@inlined
def add_gradient(block: Problem, residuals: np.ndarray, gradient: np.ndarray) -> None:
    """gradient += X.T @ residuals. For the intercept, whose x is always 1, that is their sum."""
    intercept_gradient, slope_gradient = split_weights(block, gradient)
    for k in range(block.n_scores):
        total = 0.0
        for i in range(len(block.X)):
            total += residuals[k, i]
        intercept_gradient[k] += total
    add_products(block.X.T, residuals, slope_gradient)  # slope_gradient[k] += X.T @ residuals[k]


@inlined
def compute_gradient(problem: Problem, weights: np.ndarray, gradient: np.ndarray, scratch: np.ndarray) -> float:
    """Write the gradient of the l2 penalty plus the mean loss, and return the mean loss."""
    scores, residuals = scratch[0], scratch[1]  # each is (scores, rows in a block)
    row_count, block_size, loss = len(problem.y), scores.shape[1], 0.0
    for j in range(len(weights)):
        gradient[j] = problem.l2[j] * weights[j]  # 0 without a penalty
    for start in range(0, row_count, block_size):
        block = slice_rows(problem, start, start + block_size)
        compute_scores(block, weights, scores)
        loss += compute_residuals(block, scores, 1 / row_count, residuals)
        add_gradient(block, residuals, gradient)
    return loss
