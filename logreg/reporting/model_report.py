"""Cached results for the Model page. Each function that takes a run expects `run.report_run`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from logreg.analysis.effects import RowPrediction, predict_row
from logreg.analysis.regression.marginal_effects import compute_marginal_effects
from logreg.analysis.regression.profile import compute_profile_contrasts
from logreg.config.setting import Stage
from logreg.datasets import Dataset
from logreg.datasets.dataset import compute_fill_value
from logreg.estimator import LogisticRegression
from logreg.estimator.scaling import Scaling
from logreg.experiment.caching import cached
from logreg.experiment.fit_result import FIT_SETTINGS
from logreg.experiment.fitting import get_quick_optimum
from logreg.experiment.run import Run
from logreg.reporting.odds import compute_odds_effects, describe_term_tests, describe_wald_conflicts
from logreg.reporting.summary_tables import build_coefficient_table, has_standard_errors

INTERVAL_SETTINGS = (*FIT_SETTINGS, "intervals")


def uses_profile_intervals(run: Run, model: LogisticRegression | None = None) -> bool:
    """Return whether the intervals of `model`, by default the run's fit, are profiled.

    Those of Firth's fit always are, since Wald's can contradict its likelihood-ratio tests.
    """
    model = model or run.fit_result.model
    return (model.firth or run.experiment.intervals == "profile") and has_standard_errors(model)


def get_coefficient_profiles(run: Run) -> pd.DataFrame | None:
    """Return each coefficient's profile interval and p-value, or None unless `uses_profile_intervals`."""
    return _compute_coefficient_profiles(run) if uses_profile_intervals(run) else None


@cached(Stage.TRAINING, include=FIT_SETTINGS)
def _compute_coefficient_profiles(run: Run) -> pd.DataFrame:
    return compute_profile_contrasts(run.fit_result.model, *run.dataset.training_rows)


@cached(Stage.TRAINING, include=INTERVAL_SETTINGS)
def get_coefficient_table(run: Run) -> pd.DataFrame:
    """Return the `build_coefficient_table` that the Model page and its exports show. Any run may be passed."""
    model = run.fit_result.model
    return build_coefficient_table(
        model,
        get_reference_optimum(run),
        get_coefficient_profiles(run),
        compute_marginal_effects(model, run.dataset.X_train) if run.dataset.is_binary else None,
    )


@cached(Stage.TRAINING, include=INTERVAL_SETTINGS)
def get_odds_effects(run: Run) -> pd.DataFrame:
    compute_intervals = partial(_compute_contrast_intervals, run) if uses_profile_intervals(run) else None
    return compute_odds_effects(run.fit_result.model, run.dataset.X_train, run.dataset.target, compute_intervals)


def _compute_contrast_intervals(run: Run, contrasts: np.ndarray) -> np.ndarray:
    """Return the interval of each contrast (k, 2). That of a multiple of one coefficient needs no further fits."""
    ends = _compute_coefficient_profiles(run)[["low", "high"]].to_numpy()
    intervals = ends[np.abs(contrasts).argmax(axis=1)] * (factors := contrasts.sum(axis=1, keepdims=True))
    intervals = np.where(factors < 0, intervals[:, ::-1], intervals)
    if (is_compound := np.count_nonzero(contrasts, axis=1) > 1).any():
        profiles = compute_profile_contrasts(run.fit_result.model, *run.dataset.training_rows, contrasts[is_compound])
        intervals[is_compound] = profiles[["low", "high"]]
    return intervals


def get_row_prediction(run: Run, row: Mapping[str, Any]) -> RowPrediction:
    """Return the prediction for one row, with the kind of interval that the coefficients have."""
    prediction = predict_row(run.fit_result.model, pd.DataFrame([row]))
    if prediction.interval and uses_profile_intervals(run):
        return replace(prediction, interval=_compute_probability_interval(run, frozendict(row)))
    return prediction


@cached(Stage.TRAINING, include=FIT_SETTINGS, private=True)
def _compute_probability_interval(run: Run, row: Mapping[str, Any]) -> tuple[float, float] | None:
    model = run.fit_result.model
    encoder = replace(model.encoder_, origin={}, units=Scaling.identity(len(model.encoder_.terms)))
    contrast = encoder.transform_with_ones(pd.DataFrame([dict(row)]))
    low, high = expit(compute_profile_contrasts(model, *run.dataset.training_rows, contrast).loc[0, ["low", "high"]])
    return None if np.isnan([low, high]).any() else (low, high)


def has_term_tests(run: Run) -> bool:
    """Return whether term tests are valid. Like standard errors, they need an unpenalised, unweighted optimum."""
    return has_standard_errors(run.fit_result.model)


@cached(Stage.TRAINING, include=FIT_SETTINGS)
def get_term_tests(run: Run) -> pd.DataFrame:
    return run.fit_result.model.term_tests(*run.dataset.training_rows)


@cached(Stage.TRAINING, include=INTERVAL_SETTINGS)
def get_term_verdicts(run: Run) -> dict[str, str]:
    model, tests = run.fit_result.model, get_term_tests(run)
    verdicts = describe_term_tests(model, run.dataset.X_train, tests)
    conflicts = {} if uses_profile_intervals(run) else describe_wald_conflicts(model, tests)
    return verdicts | {name: f"{verdicts[name]} {sentence}" for name, sentence in conflicts.items()}


def get_reference_optimum(run: Run) -> LogisticRegression | None:
    """Return the optimum to show beside an unconverged run, if it exists and is fast to compute."""
    if run.fit_result.kind != "run" or run.fit_result.is_converged:
        return None
    optimum = get_quick_optimum(run)
    return optimum if optimum is not None and optimum.converged_ else None


def get_fill_values(dataset: Dataset) -> dict[str, str | float]:
    """Return each feature's median or mode over the training rows, excluding painted rows (negative index)."""
    X = dataset.X_train[dataset.X_train.index >= 0]
    return {name: compute_fill_value(X[name].values) for name in X}
