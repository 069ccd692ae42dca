"""The objective of a wide model, with matrix products in single precision.

A step changes the scores by X @ step, and the gradient by X.T @ (the change of the residuals). Computing only those
changes in float32 halves the time, and its rounding error shrinks with the step.
"""

from dataclasses import dataclass

import numpy as np

from logreg.trainer.gradient import compute_residuals
from logreg.trainer.kernels.blocks import map_blocks
from logreg.trainer.kernels.jit import compiled, make_read_only
from logreg.trainer.kernels.matrix_products import add_tiled_products
from logreg.trainer.newton import Iterate
from logreg.trainer.problem import Problem, slice_rows

BLOCK_ROWS = 64  # few enough to stay in the CPU cache between a block's two products
CELLS_PER_ELEMENT = 4  # of `map_blocks`, whose usual blocks would spend a tenth of their time in Python

type ArrayPair = tuple[np.ndarray, np.ndarray]


@dataclass(eq=False, slots=True)
class ScoredIterate(Iterate):
    row_state: np.ndarray  # (2, scores, rows): the scores and the residuals
    is_exact: bool  # whether it was computed in float64 throughout

    @property
    def scores(self) -> np.ndarray:
        return self.row_state[0]


class MixedPrecisionObjective:
    """The objective and gradient of a binary or softmax problem. It holds a float32 copy of X."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.X_float32 = problem, make_read_only(problem.X.astype(np.float32))
        zeros = np.zeros(len(problem.l2))
        self._origin = ScoredIterate(zeros, np.nan, zeros, np.zeros((2, problem.n_scores, len(problem.y))), True)

    def evaluate(self, weights: np.ndarray, previous: ScoredIterate | None = None) -> ScoredIterate:
        """Return the iterate at `weights`, adding an error of about 10⁻⁷ of its difference from `previous`."""
        return self._update(self.X_float32, previous or self._origin, weights)

    def evaluate_exactly(self, weights: np.ndarray) -> ScoredIterate:
        """Return the iterate at `weights`, in float64."""
        return self._update(self.problem.X, self._origin, weights)

    def _update(self, X: np.ndarray, previous: ScoredIterate, weights: np.ndarray) -> ScoredIterate:
        problem, step, row_state = self.problem, weights - previous.weights, np.empty_like(previous.row_state)
        score_count = problem.n_scores
        steps = step[:score_count], step[score_count:].reshape(score_count, -1).astype(X.dtype)

        def update_rows(rows: slice) -> tuple[float, ArrayPair]:
            changes = np.zeros_like(steps[0]), np.zeros_like(steps[1])
            scratch = np.empty((2, score_count, BLOCK_ROWS)), np.empty((score_count, BLOCK_ROWS), X.dtype)
            row_states = previous.row_state, row_state
            return _update_rows(problem, X, rows.start, rows.stop, steps, row_states, changes, scratch), changes

        objective, gradient = float(problem.compute_penalty(weights)), previous.gradient + problem.l2 * step
        for loss, changes in map_blocks(update_rows, len(X), X.shape[1] // CELLS_PER_ELEMENT + score_count):
            objective += loss
            gradient += np.concatenate(changes, axis=None)
        return ScoredIterate(weights, objective, gradient, row_state, X is problem.X)


@compiled
def _update_rows(
    problem: Problem,
    X: np.ndarray,
    start: int,
    stop: int,
    steps: ArrayPair,
    row_states: ArrayPair,
    gradient_changes: ArrayPair,
    scratch: ArrayPair,
) -> float:
    """Apply a step to rows `start` to `stop`, and return their share of the mean loss.

    `steps` and `gradient_changes` are each (intercepts, slopes), and `row_states` is (before, after).
    """
    (before, after), (block_state, changes), loss = row_states, scratch, 0.0
    scores, residuals = block_state[0], block_state[1]
    for first in range(start, stop, BLOCK_ROWS):
        last = min(first + BLOCK_ROWS, stop)
        changes.fill(0)
        add_tiled_products(X[first:last:1], steps[1], changes)
        for k in range(problem.n_scores):
            old_scores, new_scores = before[0, k, first:last], after[0, k, first:last]
            for i in range(len(old_scores)):
                new_scores[i] = scores[k, i] = old_scores[i] + steps[0][k] + changes[k, i]
        loss += compute_residuals(slice_rows(problem, first, last), scores, 1 / len(X), residuals)
        for k in range(problem.n_scores):
            old_residuals, new_residuals, total = before[1, k, first:last], after[1, k, first:last], 0.0
            for i in range(len(old_residuals)):
                new_residuals[i], changes[k, i] = residuals[k, i], residuals[k, i] - old_residuals[i]
                total += residuals[k, i] - old_residuals[i]
            gradient_changes[0][k] += total
        add_tiled_products(X[first:last:1].T, changes, gradient_changes[1])
    return loss
