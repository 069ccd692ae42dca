"""The initial estimate of H⁻¹ for L-BFGS. It changes the number of steps, and not the optimum."""

from functools import reduce
from math import inf, log
from operator import iadd

import numpy as np
from scipy.linalg.blas import strsv
from scipy.linalg.lapack import spotrf

from logreg.progress import track_progress
from logreg.trainer.kernels.blocks import map_blocks
from logreg.trainer.kernels.mixed_precision import ScoredIterate
from logreg.trainer.multiclass import predict_probabilities
from logreg.trainer.problem import Family, Problem, flatten_score_matrix

MIN_CURVATURE = 1e-12  # assumed along a weight that has no l2 penalty
MIN_RELATIVE_CURVATURE = 0.1  # to the mean; rows below it are left out of a block
MAX_FACTOR_ELEMENTS = 32_000_000  # 128 MB
FACTORED_STEP_COUNT = 12  # about how many steps remain after a factorisation
MAX_FIRST_CLASS_COST = 18  # in steps; above it the shared block is tried first, since it often suffices
MIN_DECREMENT = 1e-16  # no fit needs a smaller one


class Preconditioner:
    """An estimate of the Hessian that starts as a diagonal, and becomes more detailed where that saves time.

    The next level is one block of the terms' correlations for all classes, and the last is a block for each class.
    """

    def __init__(self, problem: Problem, X_float32: np.ndarray, scores: np.ndarray) -> None:
        self._problem, self._X, self._indices = problem, X_float32, problem.weight_indices
        # At an l1 optimum the loss has a slope of l1 along each nonzero weight, and so a curvature of that order.
        self._ridge = (problem.l2 + problem.l1)[self._indices] + MIN_CURVATURE
        self._scale = (self._compute_curvatures(scores).sum(axis=1, keepdims=True) + self._ridge) ** -0.5
        self._factors: list[np.ndarray] = []
        self._decrements: list[float] = []  # of the steps since the last factorisation

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        """Return the estimate of H⁻¹ · gradient."""
        matrix = self._remove_shift(gradient[self._indices]) * self._scale
        for k, factor in enumerate(self._factors):
            matrix[k] = strsv(factor, strsv(factor, matrix[k], lower=True), lower=True, trans=True)
        return flatten_score_matrix(self._remove_shift(matrix * self._scale), self._indices)

    def update(self, current: ScoredIterate, decrements: list[float], final_decrement: float) -> None:
        """Record the latest steps' `decrements`, and factorise if that is likely to save time."""
        (row_count, term_count), score_count = self._X.shape, self._problem.n_scores
        self._decrements += decrements
        # The costs are in steps, whose time is limited by memory access up to about three classes.
        block_cost = (term_count / 6 * (1 + term_count / row_count) + 5) / max(score_count, 3)
        class_cost = score_count * block_cost if score_count * term_count**2 <= MAX_FACTOR_ELEMENTS else inf
        budget = (self._predict_step_count(final_decrement) - FACTORED_STEP_COUNT) / 2
        if self._factors:  # a second factorisation gains less, so it may only take as long as the steps between them
            if class_cost < min(budget, len(self._decrements)):
                self._compute_factors(current, is_shared=False)
        elif block_cost < budget:
            self._compute_factors(current, is_shared=class_cost > min(budget, MAX_FIRST_CLASS_COST))

    def _predict_step_count(self, final_decrement: float) -> float:
        """Return how many steps remain until `final_decrement`, at the rate of the second half of those so far."""
        window = len(self._decrements) // 4
        earlier, later = np.abs(self._decrements[-2 * window :]).reshape(2, window).mean(axis=1) + 1e-300
        rate = max(log(earlier / later) / window, 1 / len(self._decrements))
        return log(later / max(final_decrement, MIN_DECREMENT)) / rate

    def _compute_factors(self, current: ScoredIterate, is_shared: bool) -> None:
        """Compute the Cholesky factors of the blocks at `current`, scaled to a unit diagonal."""
        curvatures, self._factors, self._decrements = self._compute_curvatures(current.scores), [], []
        is_active = ((current.weights != 0) | (self._problem.l1 == 0))[self._indices]
        all_classes = np.arange(len(curvatures))
        for classes in track_progress([all_classes] if is_shared else list(all_classes[:, None])):
            block = self._estimate_block(curvatures[classes].mean(axis=0))
            totals = curvatures[classes].sum(axis=1, keepdims=True)
            self._scale[classes] = (block.diagonal() * totals / totals.mean() + self._ridge[classes]) ** -0.5
            scale = (block.diagonal() + self._ridge[classes[0]]) ** -0.5 * is_active[classes].any(axis=0)
            self._factors += [_compute_cholesky_factor(block, scale.astype(np.float32))] * len(classes)

    def _remove_shift(self, matrix: np.ndarray) -> np.ndarray:
        """Subtract the softmax classes' common shift, which changes no probability. With l1, slopes keep theirs."""
        if self._problem.family == Family.SOFTMAX:
            shifted = matrix[:, :1] if self._problem.l1[-1] else matrix
            shifted -= shifted.sum(axis=0) / len(matrix)
        return matrix

    def _compute_curvatures(self, scores: np.ndarray) -> np.ndarray:
        """Return row weight · p(1 − p) / rows, as (scores, rows)."""
        p = predict_probabilities(self._problem.family, scores).T[-len(scores) :]
        return (p * (1 - p) + MIN_CURVATURE) * (self._problem.row_weights / len(self._X))

    def _estimate_block(self, curvatures: np.ndarray) -> np.ndarray:
        """Return about X.T @ diag(curvatures) @ X, where X has a column of ones, from the rows that dominate it."""
        indices = np.flatnonzero(curvatures >= MIN_RELATIVE_CURVATURE * curvatures.mean())
        factors = np.sqrt(curvatures[indices] * (curvatures.sum() / curvatures[indices].sum())).astype(np.float32)

        def compute_gram_matrix(rows: slice) -> np.ndarray:
            Z = np.insert(self._X[indices[rows]], 0, 1, axis=1)
            Z *= factors[rows, None]
            return Z.T @ Z

        return reduce(iadd, map_blocks(compute_gram_matrix, len(indices), self._X.shape[1], min_rows=4096))


def _compute_cholesky_factor(block: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the Cholesky factor of `block` times `scale` on both sides, with a unit diagonal. `block` is lost."""
    block *= scale
    block *= scale[:, None]
    for ridge in 10.0 ** np.arange(-5, 5):  # with collinear terms, rounding can make the block indefinite
        np.fill_diagonal(block, 1 + ridge)
        factor, status = spotrf(block.T, lower=True, clean=False)
        if not status:
            break
    return factor
