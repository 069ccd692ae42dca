"""The optimisation problem, and the layout of the flat array of weights."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from logreg.trainer.kernels.jit import inlined, make_read_only


class Family(IntEnum):
    BINARY = 0  # one score: logit P(y = 1)
    SOFTMAX = 1  # K scores, one a class
    ORDINAL = 2  # K − 1 scores that share their slopes: logit P(y > k)


class Problem(NamedTuple):
    """Minimise mean(row weight · loss) + Σ l1·|w| + Σ l2/2·w². The weights are the intercepts, then the slopes."""

    family: int
    n_scores: int
    X: np.ndarray  # (rows, terms), C-contiguous
    y: np.ndarray  # (rows,): class indices, from 0
    row_weights: np.ndarray  # (rows,), with a mean of 1
    l1: np.ndarray  # (weights,), 0 for the intercepts
    l2: np.ndarray

    @property
    def n_classes(self) -> int:
        return self.n_scores if self.family == Family.SOFTMAX else self.n_scores + 1

    @property
    def weight_indices(self) -> np.ndarray:
        return build_weight_layout(self.family, self.n_classes, self.X.shape[1])

    @property
    def penalised(self) -> bool:
        return bool(self.l1[-1] or self.l2[-1])

    def compute_penalty(self, weights: np.ndarray) -> np.ndarray:
        return np.abs(weights) @ self.l1 + weights**2 @ self.l2 / 2

    def select_rows(self, selection: np.ndarray | slice) -> Problem:
        X, y, row_weights = (np.ascontiguousarray(array[selection]) for array in (self.X, self.y, self.row_weights))
        return Problem(self.family, self.n_scores, make_read_only(X), y, row_weights, self.l1, self.l2)

    def make_neutral_weights(self) -> np.ndarray:
        """Return the weights that make every class equally likely: zeros, except for ordinal cut points."""
        weights = np.zeros(len(self.l1))
        if self.family == Family.ORDINAL:
            lower_class_counts = np.arange(1, self.n_classes)
            weights[: self.n_scores] = np.log(lower_class_counts[::-1] / lower_class_counts)
        return weights

    def has_ordered_cut_points(self, weights: np.ndarray) -> bool:
        """Return whether the cut points, if there are any, are in order."""
        return self.family != Family.ORDINAL or bool((np.diff(weights[: self.n_scores]) < 0).all())


@inlined
def slice_rows(problem: Problem, start: int, stop: int) -> Problem:
    X = problem.X[start:stop:1]  # with a step, Numba compiles what follows once for all layouts
    y, row_weights = problem.y[start:stop], problem.row_weights[start:stop]
    return Problem(problem.family, problem.n_scores, X, y, row_weights, problem.l1, problem.l2)


@lru_cache(maxsize=32)
def build_weight_layout(family: int, n_classes: int, term_count: int) -> np.ndarray:
    """Return indices such that weights[indices] is the score matrix: for each score, its intercept and slopes."""
    n_scores = n_classes if family == Family.SOFTMAX else n_classes - 1
    k = np.arange(n_scores)[:, None]
    offset = n_scores + k * (term_count if family == Family.SOFTMAX else 0)
    return make_read_only(np.hstack([k, offset + np.arange(term_count)]))


def count_weights(positions: np.ndarray) -> int:
    return int(positions[-1, -1]) + 1


def flatten_score_matrix(matrix: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return the flat weights (..., weights) of a score matrix (..., scores, 1 + terms)."""
    weights = np.empty((*matrix.shape[:-2], count_weights(positions)))
    weights[..., positions] = matrix
    return weights


def apply_score_matrix(X: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return the scores (scores, rows) of `X` under a score matrix."""
    scores = matrix[:, 1:] @ X.T
    scores += matrix[:, :1]
    return scores
