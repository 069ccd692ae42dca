"""Operations that follow a descent step: the l1 proximal step, weight clipping, and the ordering of cut points."""

from typing import NamedTuple

import numpy as np

from logreg.trainer.kernels.jit import inlined
from logreg.trainer.multiclass import MIN_CUT_POINT_GAP
from logreg.trainer.optimizers import OptimizerState
from logreg.trainer.problem import Family, Problem

MAX_WEIGHT = 1e30  # a diverging run is clipped to this, so that it cannot overflow


class ConstraintState(NamedTuple):
    retention: float  # the fraction of the rows that are outside a batch
    threshold: np.ndarray  # the cumulative l1 threshold of each weight
    shrinkage: np.ndarray  # the part of the threshold that has been applied
    gaps: np.ndarray  # between ordinal cut points


def init_constraint_state(problem: Problem, weights: np.ndarray, batch_size: int) -> ConstraintState:
    cut_points = weights[: problem.n_scores if problem.family == Family.ORDINAL else 0]
    retention = 1 - batch_size / len(problem.y)
    return ConstraintState(retention, np.zeros(len(weights)), np.zeros(len(weights)), cut_points[:-1] - cut_points[1:])


@inlined
def apply_constraints(
    problem: Problem, weights: np.ndarray, rate: float, optimizer: OptimizerState, state: ConstraintState
) -> None:
    if problem.l1[-1] > 0:
        apply_l1_step(weights, problem.l1, rate, optimizer.step_scale, state)
    if problem.l2[-1] > 0:  # its gradient grows with the weight, so too high a rate diverges exponentially
        for j in range(len(weights)):
            weights[j] = min(max(weights[j], -MAX_WEIGHT), MAX_WEIGHT)
    order_cut_points(weights, state.gaps)


@inlined
def soft_threshold(value: float, amount: float) -> float:
    """Return `value` moved towards 0 by `amount`, without crossing 0."""
    return value - min(max(value, -amount), amount)


@inlined
def apply_l1_step(
    weights: np.ndarray, l1: np.ndarray, rate: float, step_scale: np.ndarray, state: ConstraintState
) -> None:
    """Apply the l1 penalty by soft thresholding, which gives exact zeros.

    One noisy batch would move a weight off 0, so the fraction `retention` of the unused threshold carries over to the
    next update. With the full batch `retention` is 0.
    """
    retention, threshold, shrinkage = state.retention, state.threshold, state.shrinkage
    for j in range(len(weights)):
        threshold[j] = retention * threshold[j] + rate * step_scale[j] * l1[j]
        unshrunk = weights[j] + retention * shrinkage[j]
        weights[j] = soft_threshold(unshrunk, threshold[j])
        shrinkage[j] = unshrunk - weights[j]


@inlined
def order_cut_points(weights: np.ndarray, gaps: np.ndarray) -> None:
    """Keep the ordinal cut points in order: an update may at most halve the gap between two of them."""
    for k in range(len(gaps)):
        min_gap = max(gaps[k] / 2, MIN_CUT_POINT_GAP * (1 + abs(weights[k])))
        weights[k + 1] = min(weights[k + 1], weights[k] - min_gap)
        gaps[k] = weights[k] - weights[k + 1]
