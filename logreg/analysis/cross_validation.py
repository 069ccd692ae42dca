"""Stratified k-fold cross-validation on the training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from sklearn.model_selection import StratifiedKFold

from logreg.errors import DataError
from logreg.estimator import LogisticRegression
from logreg.formatting import format_count

FOLD_COUNT = 5
SINGLE_FOLD_MIN_ROWS = 10_000  # from this row count, one fold's validation set is large enough by itself
# A model that is slow to fit settles for one fold from fewer rows, which still hold out 500.
COSTLY_SINGLE_FOLD_MIN_ROWS = 2_500
MIN_COSTLY_WORK = 500_000  # rows × weights


@dataclass(frozen=True, eq=False)
class Fold:
    """A partition of the training set into rows to fit and rows to validate on."""

    X_fit: pd.DataFrame
    y_fit: pd.Series
    X_validation: pd.DataFrame
    y_validation: pd.Series


@dataclass(frozen=True)
class Estimate:
    """A mean over the validation rows, and its standard error."""

    mean: float
    error: float

    @classmethod
    def from_values(cls, values: np.ndarray) -> Estimate:
        return cls(float(values.mean()), float(values.std() / np.sqrt(max(len(values) - 1, 1))))


@dataclass(frozen=True)
class Validation:
    cost: Estimate
    accuracy: Estimate


def make_folds(X: pd.DataFrame, y: pd.Series) -> list[Fold]:
    """Return stratified folds, or only the first for a large table."""
    classes = pd.factorize(y)[0]
    class_counts = np.bincount(classes)
    fold_count = min(FOLD_COUNT, int(class_counts.max()))
    if fold_count < 2:
        raise DataError("There are too few training rows to hold some out for validation. Add rows.")
    # A class with fewer rows than folds joins the majority class's stratum.
    strata = np.where(class_counts[classes] < fold_count, class_counts.argmax(), classes)
    splits = list(StratifiedKFold(fold_count, shuffle=True, random_state=0).split(strata, strata))
    code_arrays = [classes, *(pd.factorize(column)[0] for _, column in _select_categories(X).items())]

    is_costly = len(y) * estimate_weight_count(X, y) >= MIN_COSTLY_WORK
    is_single_fold = len(y) >= (COSTLY_SINGLE_FOLD_MIN_ROWS if is_costly else SINGLE_FOLD_MIN_ROWS)

    folds = []
    for fit_indices, held_out_indices in splits[:1] if is_single_fold else splits:
        # A class or level that is absent from the fit cannot be scored, so its rows move to the fit.
        is_known = np.logical_and.reduce(
            [np.isin(codes[held_out_indices], codes[fit_indices]) for codes in code_arrays]
        )
        fit_indices, held_out_indices = np.append(fit_indices, held_out_indices[~is_known]), held_out_indices[is_known]
        if len(held_out_indices):
            folds.append(
                Fold(X.iloc[fit_indices], y.iloc[fit_indices], X.iloc[held_out_indices], y.iloc[held_out_indices])
            )
    if not folds:
        raise DataError("No training row shares its levels with the others, so none can be held out. Add rows.")
    return folds


def estimate_weight_count(X: pd.DataFrame, y: pd.Series) -> int:
    """Return the number of free weights of a model of degree 1. It is the same for every value of a sweep."""
    categories = _select_categories(X)
    term_count = X.shape[1] + sum(column.nunique() - 2 for _, column in categories.items())
    return (1 + term_count) * (y.nunique() - 1)


def _select_categories(X: pd.DataFrame) -> pd.DataFrame:
    return X.select_dtypes(exclude=["number", "datetime", "timedelta"])


def describe_folds(folds: Sequence[Fold]) -> str:
    row_count = sum(len(fold.y_validation) for fold in folds)
    if len(folds) == 1:
        return f"validation on {format_count(row_count, 'held-out row')}"
    return f"{len(folds)}-fold cross-validation on {format_count(row_count, 'training row')}"


def score_folds(models: Sequence[LogisticRegression], folds: Sequence[Fold]) -> Validation:
    """Score each fold's model on that fold's validation rows."""
    losses, is_correct = [], []
    for model, fold in zip(models, folds, strict=True):
        probabilities = model.probabilities(fold.X_validation)
        actual = pd.Index(model.order_).get_indexer(fold.y_validation)
        actual_probabilities = probabilities[np.arange(len(actual)), actual]
        losses.append(-np.log(np.maximum(actual_probabilities, np.finfo(float).tiny)))
        is_correct.append(model.predict(fold.X_validation) == model.order_[actual])
    return Validation(Estimate.from_values(np.concatenate(losses)), Estimate.from_values(np.concatenate(is_correct)))
