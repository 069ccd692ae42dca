"""Cost and accuracy over a run's history, and the majority-class baseline."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from logreg.errors import DataError
from logreg.estimator import LogisticRegression, Metrics
from logreg.estimator.hyperparameters import validate_hyperparameter
from logreg.estimator.metrics import compute_metrics
from logreg.estimator.training import make_problem


def compute_history_metrics(
    model: LogisticRegression, X: Any, y: Any, weights: Any = None, thresholds: Any = None, sample_weight: Any = None
) -> Metrics:
    """Return the metrics of each row of flat `weights` (by default the history) at each ascending threshold."""
    rows = model.encode_rows(X, y, sample_weight)
    weights = model.history_.weights if weights is None else np.atleast_2d(weights)
    if not np.isfinite(weights).all():
        raise DataError("weights contains NaN or infinity. Give finite numbers.")
    thresholds = np.array(
        validate_hyperparameter("threshold", model.threshold) if thresholds is None else thresholds, float, ndmin=1
    )
    if not (np.diff(thresholds, prepend=0, append=1) >= 0).all():
        raise DataError(f"thresholds is {thresholds.tolist()!s:.60}. Give ascending numbers from 0 to 1.")
    return compute_metrics(make_problem(rows), model.to_score_matrix(weights), thresholds, counts=rows.counts)


def training_curves(model: LogisticRegression, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
    """Return a row for each recorded step: `update`, `epoch`, `cost`, `accuracy` and `absolute_error`.

    A `sample_weight` of 3 counts as three such rows.
    """
    metrics = compute_history_metrics(model, X, y, sample_weight=sample_weight)
    return pd.DataFrame(
        {
            "update": model.history_.update,
            "epoch": model.history_.epoch,
            "cost": metrics.cost,
            "accuracy": metrics.accuracy,
            "absolute_error": metrics.absolute_error,
        }
    )


def validate_test_set(test: Any) -> None:
    """Raise a `DataError` unless `test` is None, (X, y) or (X, y, sample_weight)."""
    if test is not None and not (isinstance(test, tuple | list) and len(test) in (2, 3)):
        raise DataError("test must be a pair (X_test, y_test), or a triple (X_test, y_test, sample_weight).")


def warn_about_omitted_sample_weight(model: LogisticRegression, sample_weight: Any) -> None:
    """Emit a `UserWarning` if `model` was fitted with sample weights and `sample_weight` is None."""
    if sample_weight is None and getattr(model, "has_sample_weight_", False):
        message = "The model was fitted with sample_weight, but sample_weight is None here, so every row counts once."
        warnings.warn(message, UserWarning, stacklevel=3)


def compute_majority_accuracy(
    y_train: pd.Series, y: pd.Series, train_weight: np.ndarray | None = None, sample_weight: np.ndarray | None = None
) -> float:
    """Return the accuracy on `y` of predicting the majority class of `y_train`, or NaN if `y` is empty."""
    if not len(y):
        return np.nan
    labels = pd.Series(y_train)
    counts = pd.Series(1 if train_weight is None else train_weight, labels.index)
    majority_class = counts.groupby(labels.array).sum().idxmax()
    return float(np.average(pd.Series(y) == majority_class, weights=sample_weight))
