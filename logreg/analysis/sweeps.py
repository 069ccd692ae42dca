"""Hyperparameter sweeps scored by cross-validation, the epoch elbow, and regularisation paths."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from logreg.analysis.advice import Rows
from logreg.analysis.cross_validation import (
    Fold,
    Validation,
    describe_folds,
    estimate_weight_count,
    make_folds,
    score_folds,
)
from logreg.analysis.curves import compute_history_metrics, training_curves
from logreg.analysis.diagnosis import diagnose_run
from logreg.analysis.regularisation_path import fit_along_penalty
from logreg.errors import DataError
from logreg.estimator import LogisticRegression
from logreg.progress import track_progress

# Tie-break keys: the smallest gives the simplest model, or the most stable run.
COMPLEXITY: dict[str, Callable[[Any], float]] = {
    "learning_rate": lambda rate: rate,
    "l1": lambda penalty: -penalty,
    "l2": lambda penalty: -penalty,
    "degree": lambda degree: degree,
    "epochs": lambda epochs: epochs,
    "threshold": lambda threshold: abs(threshold - 0.5),
}
STABILITY_TOLERANCE = 0.01  # an increase in the objective from which a run is unstable
MAX_GRID_WORK = 1e9  # rows × weights × epochs of one rate, over all folds: about a second
MIN_GRID_EPOCHS = 100  # runs up to this length are exempt from MAX_GRID_WORK

type FitFunction = Callable[[LogisticRegression, Sequence[Rows]], list[LogisticRegression]]  # a fit for each (X, y)


@dataclass(frozen=True, eq=False)
class SweepTrial:
    value: Any
    model: LogisticRegression  # fitted on all the training rows
    curves: pd.DataFrame  # its `training_curves`
    validation: Validation


@dataclass(frozen=True, eq=False)
class Elbow:
    accuracy: pd.Series  # validation accuracy, indexed by epoch
    epoch: int | None  # None if the curve has no elbow
    steady: bool


@dataclass(frozen=True, eq=False)
class Sweep:
    setting: str
    trials: tuple[SweepTrial, ...]
    tied: tuple[SweepTrial, ...]  # those within one standard error of the best score
    best: SweepTrial  # the simplest of them
    validation_description: str  # a description of the validation scheme
    errors: dict[Any, str]  # the error message of each value that could not be fitted


@dataclass(frozen=True, eq=False)
class GridSearchResult:
    cells: pd.DataFrame  # learning_rate, epochs, the validation cost and accuracy, steady, best, tied
    validation_description: str
    omitted_epochs: list[int]  # the epoch counts that exceed `MAX_GRID_WORK`


def _fit_copies(model: LogisticRegression, row_sets: Sequence[Rows]) -> list[LogisticRegression]:
    return [model.fit_copy(X, y) for X, y in track_progress(row_sets)]


def run_sweep(
    model: LogisticRegression,
    X: pd.DataFrame,
    y: pd.Series,
    setting: str,
    values: Sequence[Any],
    fit_models: FitFunction = _fit_copies,
) -> Sweep:
    """Fit `model` by `fit_models` at each value of one setting, and choose by the one-standard-error rule.

    The score is the validation cost. The threshold changes no cost, so there it is the accuracy.
    """
    folds, trials, errors = make_folds(X, y), [], {}
    row_sets = [(X, y), *((fold.X_fit, fold.y_fit) for fold in folds)]
    fits: list[LogisticRegression] = []
    for value in track_progress(values):
        try:
            if setting == "threshold" and fits:  # the threshold does not affect training
                fits = [copy(fit).set_params(threshold=value) for fit in fits]
            else:
                fits = fit_models(clone(model).set_params(**{setting: value}), row_sets)
        except DataError as error:
            errors[value] = str(error)
        else:
            trials.append(SweepTrial(value, fits[0], training_curves(fits[0], X, y), score_folds(fits[1:], folds)))
    if not trials:
        raise DataError(next(iter(errors.values()), "There are no values to try. Give at least one."))

    if setting == "threshold":
        best = max(trials, key=lambda trial: trial.validation.accuracy.mean)
        min_accuracy = best.validation.accuracy.mean - best.validation.accuracy.error
        tied = [trial for trial in trials if trial.validation.accuracy.mean >= min_accuracy]
    else:
        best = min(trials, key=lambda trial: round(trial.validation.cost.mean, 3))
        max_cost = best.validation.cost.mean + best.validation.cost.error
        tied = [trial for trial in trials if trial.validation.cost.mean <= max_cost]
    if setting in COMPLEXITY:
        best = min(tied, key=lambda trial: COMPLEXITY[setting](trial.value))
    return Sweep(setting, tuple(trials), tuple(tied), best, describe_folds(folds), errors)


def run_rate_epoch_grid(
    model: LogisticRegression, X: pd.DataFrame, y: pd.Series, rates: Sequence[float], epochs: Sequence[int]
) -> GridSearchResult:
    """Cross-validate each (rate, epochs) pair. The best is the stable run of lowest cost, then of fewest epochs.

    Unstable runs are excluded because, among so many, one would score well by chance.
    Epoch counts that exceed `MAX_GRID_WORK` are omitted.
    """
    folds, tables = make_folds(X, y), []
    work_per_epoch = sum(len(fold.y_fit) for fold in folds) * estimate_weight_count(X, y)
    max_epochs = max(MAX_GRID_WORK / work_per_epoch, MIN_GRID_EPOCHS, min(epochs))
    omitted_epochs = [epoch_count for epoch_count in epochs if epoch_count > max_epochs]
    epochs = [epoch_count for epoch_count in epochs if epoch_count <= max_epochs]
    for rate in track_progress(rates):
        fold_scores = [
            _score_checkpoints(clone(model).set_params(learning_rate=rate), fold, epochs)
            for fold in track_progress(folds)
        ]
        cost, accuracy, stability = np.average(fold_scores, axis=0, weights=[len(fold.y_validation) for fold in folds])
        columns = {"epochs": epochs, "cost": cost, "accuracy": accuracy, "steady": stability > 0.999}
        tables.append(pd.DataFrame({"learning_rate": rate} | columns))
    cells = pd.concat(tables, ignore_index=True)
    ranked = cells.round({"cost": 3}).sort_values(["steady", "cost", "epochs"], ascending=[False, True, True])
    # The selected run is refitted on all rows, and the Playground must not diagnose that fit as unstable.
    for best in ranked.itertuples():
        candidate = clone(model).set_params(learning_rate=best.learning_rate, epochs=best.epochs)
        if not best.steady or not _is_diagnosed_unstable(candidate.fit_copy(X, y), X, y):
            break
        cells.loc[best.Index, "steady"] = False

    cost = score_folds([candidate.fit_copy(fold.X_fit, fold.y_fit) for fold in folds], folds).cost
    cells["best"] = cells.index == best.Index
    cells["tied"] = cells["steady"] & ~cells["best"] & (cells["cost"] <= cost.mean + cost.error)
    return GridSearchResult(cells, describe_folds(folds), omitted_epochs)


def _score_checkpoints(model: LogisticRegression, fold: Fold, epochs: Sequence[int]) -> np.ndarray:
    """Return the validation cost, accuracy and stability (0 or 1) after each of `epochs`, with shape (3, epochs)."""
    scores: dict[int, tuple[float, float, bool]] = {}
    remaining = sorted(epochs)
    while remaining:  # one long run includes the shorter ones, but its history may skip some of them
        run = model.fit_copy(fold.X_fit, fold.y_fit, epochs=remaining[-1])
        recorded = run.history_.epoch
        steps = {epoch: int(np.searchsorted(recorded, epoch)) for epoch in remaining if epoch in recorded}
        steps[remaining[-1]] = len(recorded) - 1
        metrics = compute_history_metrics(
            run, fold.X_validation, fold.y_validation, run.history_.weights[list(steps.values())]
        )
        is_stable = _is_stable(run, fold.X_fit, fold.y_fit, list(steps.values()))
        accuracy = metrics.accuracy
        scores |= dict(zip(steps, zip(metrics.cost, accuracy, is_stable, strict=True), strict=True))
        remaining = [epoch for epoch in remaining if epoch not in scores]
    return np.transpose([scores[epoch] for epoch in epochs])


def _is_diagnosed_unstable(run: LogisticRegression, X: pd.DataFrame, y: pd.Series) -> bool:
    diagnosis = diagnose_run(run, X, y, compute_history_metrics(run, X, y), advise=False)
    return diagnosis.kind in ("overshooting", "jittering")


def _is_stable(run: LogisticRegression, X: pd.DataFrame, y: pd.Series, steps: Sequence[int]) -> np.ndarray:
    """Return, for each of `steps`, whether the last four changes of the objective are below `STABILITY_TOLERANCE`."""
    windows = np.maximum(np.add.outer(steps, np.arange(-4, 1)), 0)
    objective = run.objective(X, y, run.history_.weights[windows.ravel()]).reshape(windows.shape)
    return np.diff(objective).max(axis=1) < STABILITY_TOLERANCE


def find_epoch_elbow(model: LogisticRegression, X: pd.DataFrame, y: pd.Series) -> Elbow:
    """Return the validation accuracy by epoch, and the epoch after which more training gains little."""
    # Epoch 0 is excluded: the jump from the initial weights would always be the elbow.
    epochs = np.unique(np.geomspace(1, model.epochs, 600).round().astype(int))
    folds, correct_counts, is_stable = make_folds(X, y), np.zeros(len(epochs)), True
    for fold in track_progress(folds):
        run = model.fit_copy(fold.X_fit, fold.y_fit)
        metrics = compute_history_metrics(run, fold.X_validation, fold.y_validation)
        correct_counts += np.interp(epochs, run.history_.epoch, metrics.correct_count[:, 0])
        is_stable = is_stable and bool(_is_stable(run, fold.X_fit, fold.y_fit, [len(run.history_.epoch) - 1])[0])
    accuracy = pd.Series(correct_counts / sum(len(fold.y_validation) for fold in folds), epochs)
    if (elbow_index := find_elbow_index(epochs, accuracy)) is None:
        return Elbow(accuracy, None, is_stable)
    # The curve is interpolated between recorded steps, so the run that stops at the elbow is measured by itself.
    epoch = int(epochs[elbow_index])
    stopped = [model.fit_copy(fold.X_fit, fold.y_fit, epochs=epoch) for fold in folds]
    accuracy[epoch] = score_folds(stopped, folds).accuracy.mean
    return Elbow(accuracy, epoch, is_stable)


def find_elbow_index(x: ArrayLike, y: ArrayLike) -> int | None:
    """Return the index at which the running maximum of `y` is furthest above its chord, or None."""
    x, running_max = np.asarray(x, float), np.maximum.accumulate(np.asarray(y, float))
    if len(x) < 3:
        return None
    height = running_max - np.interp(x, x[[0, -1]], running_max[[0, -1]])
    return int(height.argmax()) if height.max() > 1e-12 else None


def compute_coefficient_paths(
    model: LogisticRegression, X: pd.DataFrame, y: pd.Series, penalty: str, values: Sequence[float]
) -> pd.DataFrame:
    """Return the optimum's slopes in training units, for each value of `penalty`. An unconverged fit gives NaN."""
    fits = fit_along_penalty(model, X, y, penalty, values)
    paths = pd.DataFrame([fit.weights_ for fit in fits], pd.Index(values, name=penalty), fits[0].parameter_names_)
    paths.loc[[not fit.converged_ for fit in fits]] = np.nan
    return paths.iloc[:, len(fits[0].intercept_) :]
