"""A recorded run of an implementation, the lab's run beside it, and the first step at which they differ."""

from dataclasses import dataclass

import numpy as np

lazy from logreg.checker.reference import Sample
lazy from logreg.trainer.descent import run_descent
lazy from logreg.trainer.optimizers import Optimizer
lazy from logreg.trainer.state import DescentSettings

DIVERGENCE_TOLERANCE = 1e-4  # relative to the lab's weights; it allows for float32


@dataclass(frozen=True, eq=False)
class RunRequest:
    """The data and settings of a run to record."""

    X: np.ndarray  # (rows, features)
    y: np.ndarray  # (rows,) of 0 and 1
    learning_rate: float
    epochs: int


@dataclass(frozen=True, eq=False)
class RecordedRun:
    epochs: np.ndarray  # (steps,), increasing from 0; the first ones are consecutive
    weights: np.ndarray  # (steps, 1 + features): the intercept, then the slopes on X as given. May hold NaN.
    costs: np.ndarray  # (steps,): the lab's mean log loss at those weights


def make_recorded_run(X: np.ndarray, y: np.ndarray, epochs: np.ndarray, weights: np.ndarray) -> RecordedRun:
    with np.errstate(all="ignore"):
        scores = (point[0] + X @ point[1:] for point in weights)
        costs = np.array([np.mean(np.logaddexp(0, row) - y * row) for row in scores])
    return RecordedRun(epochs, weights, costs)


def train_reference(X: np.ndarray, y: np.ndarray, learning_rate: float, run: RecordedRun) -> RecordedRun:
    """Return the lab's full-batch gradient descent from the first weights of `run`, at the same epochs."""
    problem = Sample(np.asarray(X, float), np.asarray(y)).problem
    problem = problem.select_rows(slice(None))  # read-only, as the compiled loop expects
    settings = DescentSettings(Optimizer.GD, len(y), learning_rate, decay=1.0, momentum=0.0, seed=0)
    weights = [np.nan_to_num(run.weights[0])]
    for update_count in np.diff(run.epochs).tolist():
        weights.append(run_descent(problem, settings, weights[-1], update_count)[0].weights[-1])
    return make_recorded_run(X, y, run.epochs, np.array(weights))


def find_first_divergence(
    run: RecordedRun, reference: RecordedRun, tolerance: float = DIVERGENCE_TOLERANCE
) -> int | None:
    """Return the index of the first step at which the weights differ, or None. Both must have the same epochs."""
    with np.errstate(all="ignore"):
        distances = np.linalg.norm(run.weights - reference.weights, axis=1)
        is_same = distances <= tolerance * np.linalg.norm(reference.weights, axis=1) + 1e-9
    return None if is_same.all() else int(is_same.argmin())
