"""The seeded problems of a check, and the lab's own loss, gradient and optimum on them.

Weights are the intercept, then the slopes. On small problems the trainer runs as plain Python, with no compilation.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from logreg.checker.report import format_comparison
from logreg.trainer.gradient import compute_gradient
from logreg.trainer.kernels.jit import compiled, make_read_only
from logreg.trainer.kernels.matrix_products import make_scratch
from logreg.trainer.problem import Family, Problem

ROW_COUNT = 47  # prime, so that every batch size leaves a partial batch
MAIN_SEED, REPLICATION_SEED = 3, 11
MAX_INTERPRETED_ROWS = 200
TRUE_WEIGHTS = (1.2, 2.4, -1.7, 1.1, -0.6)

NEWTON_STEP_COUNT = 8
TEST_PENALTY = 0.27


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -scores))


@dataclass(frozen=True, eq=False)
class Sample:
    X: np.ndarray  # (rows, features)
    y: np.ndarray  # (rows,) of 0 and 1

    @cached_property
    def design(self) -> np.ndarray:
        """X after a column of ones."""
        return np.column_stack([np.ones(len(self.y)), self.X])

    @cached_property
    def problem(self) -> Problem:
        no_penalty = np.zeros(1 + self.X.shape[1])
        X, y = np.ascontiguousarray(self.X, float), self.y.astype(np.int64)
        return Problem(Family.BINARY.value, 1, X, y, np.ones(len(y)), no_penalty, no_penalty)

    @cached_property
    def _evaluations(self) -> dict[bytes, tuple[float, np.ndarray]]:
        return {}

    def compute_loss(self, weights: np.ndarray) -> float:
        return self._evaluate_weights(weights)[0]

    def compute_gradient(self, weights: np.ndarray) -> np.ndarray:
        return self._evaluate_weights(weights)[1]

    def _evaluate_weights(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        weights, gradient = np.array(weights, float), np.full(len(weights), np.nan)
        if not np.isfinite(weights).all():
            return np.nan, gradient
        if (key := weights.tobytes()) not in self._evaluations:
            compute = compute_gradient if len(self.y) <= MAX_INTERPRETED_ROWS else _compute_compiled_gradient
            loss = compute(self.problem, weights, gradient, make_scratch(self.problem))
            self._evaluations[key] = loss, make_read_only(gradient)
        return self._evaluations[key]


@compiled
def _compute_compiled_gradient(
    problem: Problem, weights: np.ndarray, gradient: np.ndarray, scratch: np.ndarray
) -> float:
    return compute_gradient(problem, weights, gradient, scratch)


def standardize_columns(X: np.ndarray) -> np.ndarray:
    return (X - X.mean(axis=0)) / X.std(axis=0)


@cache
def make_sample(feature_count: int, seed: int = MAIN_SEED) -> Sample:
    """Return the main problem. It is standardised, so that standardising inside `fit` changes nothing.

    Two confident rows have the wrong label, which moves the optimum of other losses far from that of the log loss.
    """
    generator = np.random.default_rng(seed)
    X = standardize_columns(generator.normal(size=(ROW_COUNT, feature_count)))
    scores = TRUE_WEIGHTS[0] + X @ TRUE_WEIGHTS[1 : 1 + feature_count]
    y = scores + generator.logistic(scale=0.7, size=ROW_COUNT) > 0
    outliers = np.argsort(scores)[[1, -2]]
    y[outliers] = scores[outliers] < 0
    return Sample(X, y.astype(int))


@cache
def make_wide_sample() -> Sample:
    """Return a problem with more features than rows, on which a step reveals how much each row contributed."""
    generator = np.random.default_rng(0)
    return Sample(generator.normal(scale=0.1, size=(23, 40)), generator.permutation(23) % 2)


def find_optimum(sample: Sample) -> np.ndarray:
    """Return the weights with the least log loss, by Newton's method on the lab's gradient."""
    weights = np.zeros(1 + sample.X.shape[1])
    for _ in range(NEWTON_STEP_COUNT):
        p = sigmoid(sample.design @ weights)
        hessian = sample.design.T * (p * (1 - p)) @ sample.design / len(sample.y)
        weights -= np.linalg.lstsq(hessian, sample.compute_gradient(weights))[0]
    return weights


def compute_excess_loss(sample: Sample, loss: float) -> float:
    """Return `loss` on a scale from 0, at the optimum, to 1, at zero weights."""
    optimum_loss = sample.compute_loss(find_optimum(sample))
    return float((loss - optimum_loss) / (np.log(2) - optimum_loss))


def compare_with_optimum(sample: Sample, weights: np.ndarray) -> str:
    return format_comparison("Intercept and slopes after a long run", weights, find_optimum(sample))
