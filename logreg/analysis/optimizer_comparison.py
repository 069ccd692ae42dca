"""Compares optimizers by the number of epochs that each needs to reach the optimum of their shared objective."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor

import numpy as np
import pandas as pd

from logreg.errors import DataError
from logreg.estimator import LogisticRegression
from logreg.progress import track_progress

RELATIVE_TOLERANCE = 0.01  # a run has reached the optimum once its objective stays within this fraction of it
EXTENDED_EPOCHS = 1_000  # a shorter run is extended to this length, so that a slow optimizer also gets a count
MAX_EXTENDED_WORK = 1e8  # rows × weights × epochs of one extended run


@dataclass(frozen=True, eq=False)
class OptimizerTrial:
    optimizer: str
    epoch: np.ndarray  # (steps,) of the extended run
    objective: np.ndarray  # (steps,)
    epochs_to_optimum: int | None  # None if the extended run does not end at the optimum
    model: LogisticRegression  # trained for the requested epochs, or for `epochs_to_optimum` if that is more


@dataclass(frozen=True, eq=False)
class OptimizerComparison:
    trials: tuple[OptimizerTrial, ...]
    optimum_objective: float | None  # None if the objective has no minimum
    max_epochs: int
    errors: dict[str, str]  # the error message of each optimizer that could not be fitted

    @property
    def best(self) -> OptimizerTrial | None:
        """The trial that reaches the optimum first, if any does."""
        reached = [trial for trial in self.trials if trial.epochs_to_optimum]
        return min(reached, key=lambda trial: trial.epochs_to_optimum or 0, default=None)


def compute_target_objective(optimum_objective: float) -> float:
    """Return the highest objective that counts as the optimum."""
    return (1 + RELATIVE_TOLERANCE) * optimum_objective


def find_settling_step(objectives: np.ndarray, target: float) -> int | None:
    """Return the index from which `objectives` stay at or below `target`, or None if they do not.

    A noisy run can end below `target` by chance, so its last interval below must be longer than every earlier one.
    """
    starts, ends = np.flatnonzero(np.diff(objectives <= target, prepend=False, append=False)).reshape(-1, 2).T
    lengths = ends - starts
    has_settled = objectives[-1] <= target and lengths[-1] > lengths[:-1].max(initial=0)
    return int(starts[-1]) if has_settled else None


def compare_optimizers(
    model: LogisticRegression,
    X: pd.DataFrame,
    y: pd.Series,
    optimizers: Sequence[str],
    optimum: LogisticRegression | None,
) -> OptimizerComparison:
    """Train `model` with each optimizer. Without an `optimum` there are only curves, of the requested length."""
    optimum_objective, max_epochs = None, model.epochs
    if optimum is not None:
        optimum_objective = float(optimum.objective(X, y, optimum.weights_)[0])
        affordable_epochs = int(MAX_EXTENDED_WORK / (len(y) * len(optimum.weights_)))
        max_epochs = max(model.epochs, min(EXTENDED_EPOCHS, affordable_epochs))

    trials, errors = [], {}
    for optimizer in track_progress(optimizers):
        try:
            extended = model.fit_copy(X, y, optimizer=optimizer, epochs=max_epochs)
        except DataError as error:
            errors[optimizer] = str(error)
            continue
        objective, epoch_count = extended.objective(X, y, extended.history_.weights), None
        if optimum_objective is not None:
            target = compute_target_objective(optimum_objective)
            epoch_count = _count_epochs_to_target(extended, X, y, objective, target)
        epochs = max(model.epochs, epoch_count or 0)
        fitted = extended if epochs == max_epochs else extended.fit_copy(X, y, epochs=epochs)
        trials.append(OptimizerTrial(optimizer, extended.history_.epoch, objective, epoch_count, fitted))
    if not trials:
        raise DataError(next(iter(errors.values()), "There are no optimizers to try. Give at least one."))
    return OptimizerComparison(tuple(trials), optimum_objective, max_epochs, errors)


def _count_epochs_to_target(
    model: LogisticRegression, X: pd.DataFrame, y: pd.Series, objective: np.ndarray, target: float
) -> int | None:
    """Return the whole epoch from which the recorded `objective` stays at or below `target`, or None."""
    if (step := find_settling_step(objective, target)) is None:
        return None
    epochs = model.history_.epoch

    def is_at_target_after(epoch_count: int) -> bool:
        shorter = model.fit_copy(X, y, epochs=epoch_count)
        return bool(shorter.objective(X, y, shorter.weights_)[0] <= target)

    # A long run's history skips epochs, so those between two recorded steps are bisected.
    skipped = range(floor(epochs[max(step - 1, 0)]) + 1, ceil(epochs[step]))
    return skipped.start + bisect_left(skipped, True, key=is_at_target_after)
