"""The proximal Newton step for an l1 penalty, by coordinate descent with an active set."""

import numpy as np

from logreg.progress import track_progress
from logreg.trainer.algebra import solve_cholesky
from logreg.trainer.constraints import soft_threshold
from logreg.trainer.kernels.jit import compiled

MAX_ACTIVE_SET_ROUNDS = 200  # the limit on active-set iterations
SWEEPS = 10  # coordinate descent passes in each
MIN_ENTERING_COUNT = 20  # zero weights that may enter the working set in one round
DAMPING = 1e-14  # of H's diagonal. Without it, rounding error can make H indefinite, and the step point uphill.


@compiled
def _run_coordinate_descent(
    H: np.ndarray, model_gradient: np.ndarray, l1: np.ndarray, weights: np.ndarray, working_set: np.ndarray
) -> None:
    """Minimise over each weight of `working_set` in turn, updating `weights` and `model_gradient` in place."""
    for _ in range(SWEEPS):
        for j in working_set:
            diagonal = H[j, j] + 1e-300
            minimizer = soft_threshold(diagonal * weights[j] - model_gradient[j], l1[j]) / diagonal
            change, weights[j] = minimizer - weights[j], minimizer
            if change != 0:
                for i in range(len(weights)):
                    model_gradient[i] += change * H[j, i]


def _select_working_set(
    weights: np.ndarray, model_gradient: np.ndarray, l1: np.ndarray, entering_count: int
) -> np.ndarray:
    """Return the indices of the nonzero weights, and of the `entering_count` zeros that most violate optimality.

    With more terms than rows, activating all the weights at once would take hundreds of rounds to undo.
    """
    violation = np.where((weights != 0) | (l1 == 0), np.inf, np.abs(model_gradient) - l1)
    return np.sort(np.argsort(-violation)[: np.isinf(violation).sum() + entering_count])


def compute_lasso_step(
    H: np.ndarray, gradient: np.ndarray, l1: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the step d that minimises gradient·d + ½ dᵀ·H·d + Σ l1·|start + d|, and its predicted decrease.

    Coordinate descent finds which weights are 0. Given those and the others' signs, one linear solve gives the step.
    """
    weights, entering_count = start.copy(), MIN_ENTERING_COUNT
    H = H + np.diag(DAMPING * H.diagonal())
    for _ in track_progress(range(MAX_ACTIVE_SET_ROUNDS)):
        model_gradient = gradient + H @ (weights - start)
        _run_coordinate_descent(
            H, model_gradient, l1, weights, _select_working_set(weights, model_gradient, l1, entering_count)
        )
        active = np.flatnonzero((weights != 0) | (l1 == 0))
        step = -solve_cholesky(H[np.ix_(active, active)], (model_gradient + l1 * np.sign(weights))[active])
        crossing = (np.sign(weights[active] + step) != np.sign(weights[active])) & (l1[active] > 0)
        entering_count = 0 if crossing.any() else MIN_ENTERING_COUNT + len(active) // 2
        if crossing.any():  # go only as far as the first weight to reach 0
            step_fractions = -weights[active][crossing] / step[crossing]
            weights[active] += step_fractions.min() * step
            weights[active[crossing][step_fractions.argmin()]] = 0
            continue
        weights[active] += step
        if np.all((np.abs(gradient + H @ (weights - start)) <= l1 * (1 + 1e-9))[(weights == 0) & (l1 > 0)]):
            break
    return weights - start, gradient.dot(start - weights) + l1.dot(np.abs(start) - np.abs(weights))
