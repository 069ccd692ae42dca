"""Loss and accuracy, for many sets of weights and many thresholds in one pass."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np

from logreg.trainer.gradient import compute_residuals
from logreg.trainer.kernels.blocks import map_blocks, use_thread_pool
from logreg.trainer.kernels.jit import compiled, inlined
from logreg.trainer.losses import binary_loss, sigmoid
from logreg.trainer.multiclass import compute_probabilities, find_max_index, ordinal_loss, softmax_loss
from logreg.trainer.problem import Family, Problem, apply_score_matrix, slice_rows

LOOKUP_SIZE = 1024  # entries in the lookup table from a probability to its index among the thresholds


@dataclass(frozen=True, eq=False)
class Metrics:
    """Each row counts as often as its sample weight says. Counts are integers unless a sample weight is fractional."""

    cost: np.ndarray  # (steps,): the mean log loss
    absolute_error: np.ndarray  # (steps,): Σ|t − p|, where p is the probability of the row's true class
    correct_count: np.ndarray  # (steps, thresholds): one column if there are over two classes
    row_count: float

    @property
    def accuracy(self) -> np.ndarray:
        """(steps,), at the first threshold."""
        return self.correct_count[:, 0] / self.row_count


def compute_metrics(
    problem: Problem,
    matrices: np.ndarray,
    thresholds: Any,
    sizes: np.ndarray | None = None,
    counts: np.ndarray | None = None,
) -> Metrics:
    """Evaluate each score matrix of (steps, scores, 1 + terms) on all rows, or on the first `sizes[step]`.

    `counts` is each row's sample weight. The problem's row weights, which include class weights, are not used.
    """
    counts = np.ones(len(problem.y)) if counts is None else counts
    problem = problem._replace(row_weights=counts)
    if problem.family == Family.SOFTMAX and problem.n_classes == 2:
        matrices = matrices[:, 1:] - matrices[:, :1]
    sizes = np.full(len(matrices), len(counts)) if sizes is None else sizes
    thresholds = np.append(thresholds if problem.n_classes == 2 else 0.5, np.inf)
    lookup = thresholds.searchsorted(np.arange(LOOKUP_SIZE + 1) / LOOKUP_SIZE).astype(np.uint64)

    def sum_block(block_slice: slice, scores: np.ndarray) -> np.ndarray:
        scratch = np.empty((problem.n_classes, scores.shape[-1]))
        sums = np.zeros((len(scores), 2 + len(thresholds)))
        _sum_metrics(
            problem.select_rows(block_slice), scores, sizes - block_slice.start, thresholds, lookup, scratch, sums
        )
        return sums

    sums = _sum_over_blocks(sum_block, problem, matrices)
    totals, correct_counts = counts.cumsum(), sums[:, 2:-1].cumsum(axis=1)
    if totals[-1] < 2**53 and (counts == np.rint(counts)).all():
        totals, correct_counts = totals.astype(int), correct_counts.astype(int)
    return Metrics(sums[:, 0] / totals[sizes - 1], sums[:, 1], correct_counts, totals[-1].item())


def compute_objectives(problem: Problem, weights: np.ndarray) -> np.ndarray:
    """Return the objective of `problem` for each row of flat `weights`."""

    def sum_block(block_slice: slice, scores: np.ndarray) -> np.ndarray:
        losses = np.empty(len(scores))
        _sum_losses(problem.select_rows(block_slice), scores, np.empty(scores.shape[1:]), losses)
        return losses

    losses = _sum_over_blocks(sum_block, problem, weights[:, problem.weight_indices])
    return losses / len(problem.y) + problem.compute_penalty(weights)


def _sum_over_blocks(
    sum_block: Callable[[slice, np.ndarray], np.ndarray], problem: Problem, matrices: np.ndarray
) -> np.ndarray:
    """Sum sum_block(row slice, scores (steps, scores, rows)) over all blocks, with one matrix product for each."""
    stacked = matrices.reshape(-1, matrices.shape[-1])

    def process_block(block_slice: slice) -> np.ndarray:
        return sum_block(
            block_slice, apply_score_matrix(problem.X[block_slice], stacked).reshape(*matrices.shape[:2], -1)
        )

    with use_thread_pool(len(problem.y) * len(stacked)):
        return reduce(iadd, map_blocks(process_block, len(problem.y), len(stacked), min_rows=16))


@compiled
def _sum_losses(block: Problem, scores: np.ndarray, residuals: np.ndarray, losses: np.ndarray) -> None:
    rows = slice_rows(block, 0, len(block.y))
    for step in range(len(scores)):
        losses[step] = compute_residuals(rows, scores[step], 1.0, residuals)


@compiled
def _sum_metrics(
    block: Problem,
    scores: np.ndarray,
    sizes: np.ndarray,
    thresholds: np.ndarray,
    lookup: np.ndarray,
    scratch: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Write each step's loss, absolute error, and change in the correct count at each threshold into `sums`."""
    for step in range(len(scores)):
        y, step_sums = block.y[: max(sizes[step], 0)], sums[step]
        if scores.shape[1] == 1:
            step_sums[0], step_sums[1] = _sum_binary_metrics(
                scores[step, 0], y, block.row_weights, thresholds, lookup, step_sums[2:]
            )
        else:
            step_sums[0], step_sums[1] = _sum_multiclass_metrics(
                block.family, scores[step], y, block.row_weights, scratch, step_sums[2:]
            )


@inlined
def _sum_binary_metrics(
    scores: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    thresholds: np.ndarray,
    lookup: np.ndarray,
    changes: np.ndarray,
) -> tuple[float, float]:
    """Return the loss and absolute error, and add to `changes` at the threshold where each prediction flips."""
    loss, error, positive_count = 0.0, 0.0, 0.0
    for row in range(len(y)):
        row_loss, residual = binary_loss(scores[row], y[row])
        loss, error = loss + counts[row] * row_loss, error + counts[row] * abs(residual)
        scores[row] = sigmoid(scores[row])
    for row in range(len(y)):
        p, label = scores[row], y[row]
        threshold_index = lookup[np.uint64(p * LOOKUP_SIZE)]
        while thresholds[threshold_index] < p:
            threshold_index += np.uint64(1)
        changes[threshold_index] += counts[row] * (1 - 2 * label)
        positive_count += counts[row] * label
    changes[0] += positive_count
    return loss, error


@inlined
def _sum_multiclass_metrics(
    family: int, scores: np.ndarray, y: np.ndarray, counts: np.ndarray, p: np.ndarray, correct_counts: np.ndarray
) -> tuple[float, float]:
    compute_probabilities(family, scores, len(y), p)
    loss, error = 0.0, 0.0
    for row in range(len(y)):
        label = y[row]
        correct_counts[0] += counts[row] * (find_max_index(p[:, row]) == label)
        error += counts[row] * (1 - p[label, row])
        if family == Family.SOFTMAX:
            loss += counts[row] * softmax_loss(scores[:, row], label, p[:, row])
        elif p[label, row] > 1e-4:  # a smaller difference of two sigmoids may suffer cancellation
            loss -= counts[row] * math.log(p[label, row])
        else:
            loss += counts[row] * ordinal_loss(scores[:, row], label, p[:, row])
    return loss, error
