"""Validation of a diagnostic's model and rows, and pooling of cases into binomial observations."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, xlogy
from sklearn.utils.validation import check_is_fitted

from logreg.errors import DataError
from logreg.estimator import LogisticRegression
from logreg.estimator.feature_table import FeatureTable
from logreg.estimator.inference import FisherInformation, compute_log_odds
from logreg.estimator.input_validation import select_complete_rows

COST_TOLERANCE = 1e-8  # how far the training rows' mean log loss may be from the fit's


def validate_model(model: Any, function_name: str, needs_two_classes: bool = True) -> None:
    """Raise `DataError` or `NotFittedError` unless `model` is a fitted model that `function_name` accepts."""
    if not isinstance(model, LogisticRegression):
        raise DataError(f"{function_name} needs a fitted logreg.LogisticRegression, and got {type(model).__name__}.")
    check_is_fitted(model, "weights_")
    if needs_two_classes and len(model.order_) > 2:
        raise DataError(
            f"{function_name} needs a model of two classes, and this one has {len(model.order_)}. "
            "Set one class against the rest."
        )


def require_information(model: LogisticRegression, function_name: str) -> FisherInformation:
    """Return the model's Fisher information, or raise `DataError` with the reason why it has none."""
    if model.information_ is None:
        raise DataError(f"{function_name} needs a fit with standard errors. {model.notes_[-1]}")
    return model.information_


@dataclass(frozen=True, eq=False)
class UsableRows:
    """The rows that have a label, all their values and a sample weight above 0."""

    columns: FeatureTable
    labels: np.ndarray  # class indices
    counts: np.ndarray  # sample weights
    mask: np.ndarray  # of these rows in the input

    def is_training_set(self, model: LogisticRegression) -> bool:
        """Return whether these rows, in any order, reproduce the class counts and log-likelihood of the fit."""
        class_counts = np.bincount(self.labels, self.counts, len(model.order_))
        if not np.allclose(class_counts, model.class_counts_, rtol=1e-9, atol=0):
            return False
        columns = pd.Index(model.classes_).get_indexer(model.order_)[self.labels]
        log_probabilities = model.predict_log_proba(self.columns)[np.arange(len(columns)), columns]
        cost, fit_cost = -self.counts @ log_probabilities / model.n_rows_, -model.log_likelihood_ / model.n_rows_
        return math.isclose(cost, fit_cost, rel_tol=COST_TOLERANCE, abs_tol=COST_TOLERANCE)


def select_usable_rows(model: LogisticRegression, X: Any, y: Any, sample_weight: Any) -> UsableRows:
    """Return the usable rows. Of the training table, these are exactly the rows that `fit` used."""
    return UsableRows(*select_complete_rows(model.encoder_, model.order_, X, y, sample_weight))


def select_training_rows(
    model: LogisticRegression, X: Any, y: Any, sample_weight: Any, function_name: str
) -> UsableRows:
    """Return the rows that `fit` used, or raise `DataError` if the arguments are not the training data."""
    rows = select_usable_rows(model, X, y, sample_weight)
    if not rows.is_training_set(model):
        arguments = "X, y and sample_weight" if model.has_sample_weight_ or sample_weight is not None else "X and y"
        raise DataError(
            f"{function_name} needs the rows that the model was fitted to, and these differ. "
            f"Give the same {arguments} as to fit."
        )
    return rows


@dataclass(frozen=True, eq=False)
class Observations:
    """Binomial observations: `successes` of the positive class in `trials`, at the model's `log_odds`."""

    successes: np.ndarray
    trials: np.ndarray
    log_odds: np.ndarray
    row_indices: np.ndarray  # of each observation's first row, among the usable rows

    @classmethod
    def from_rows(cls, model: LogisticRegression, rows: UsableRows, groups: np.ndarray | None = None) -> Observations:
        """Make an observation of each row, or of each group. `groups` numbers rows with equal features from 0."""
        log_odds, successes = compute_log_odds(model.scores(rows.columns).T), rows.counts * rows.labels
        if groups is None:
            return cls(successes, rows.counts, log_odds, np.arange(len(log_odds)))
        first_rows = np.unique(groups, return_index=True)[1]
        return cls(np.bincount(groups, successes), np.bincount(groups, rows.counts), log_odds[first_rows], first_rows)

    @property
    def failures(self) -> np.ndarray:
        return self.trials - self.successes

    @property
    def expected_successes(self) -> np.ndarray:
        return self.trials * expit(self.log_odds)

    @property
    def expected_failures(self) -> np.ndarray:
        return self.trials * expit(-self.log_odds)

    @property
    def residuals(self) -> np.ndarray:
        """Observed minus expected successes, without cancellation where a probability is close to 1."""
        return self.successes * expit(-self.log_odds) - self.failures * expit(self.log_odds)

    @property
    def variances(self) -> np.ndarray:
        return self.expected_successes * expit(-self.log_odds)

    @property
    def deviances(self) -> np.ndarray:
        """Twice each observation's log loss beyond that of its own proportion."""
        saturated = sum(xlogy(count, count / self.trials) for count in (self.successes, self.failures))
        fitted = self.successes * log_expit(self.log_odds) + self.failures * log_expit(-self.log_odds)
        return np.maximum(2 * (saturated - fitted), 0)


@dataclass(frozen=True, eq=False)
class FittedRows:
    """A model of two classes, with its complete training cases pooled into binomial observations."""

    model: LogisticRegression
    X: pd.DataFrame  # a row for each case
    y: pd.Series
    groups: np.ndarray  # (cases,): the index of each case's observation
    observations: Observations

    @classmethod
    def from_cases(cls, model: LogisticRegression, X: pd.DataFrame, y: pd.Series, groups: np.ndarray) -> FittedRows:
        return cls(model, X, y, groups, Observations.from_rows(model, select_usable_rows(model, X, y, None), groups))

    @property
    def features(self) -> pd.DataFrame:
        """A row of `X` for each observation."""
        return self.X.iloc[self.observations.row_indices]

    @property
    def is_grouped(self) -> bool:
        return len(self.observations.trials) < len(self.groups)

    @property
    def information(self) -> FisherInformation:
        return require_information(self.model, "This diagnostic")

    def build_design(self) -> np.ndarray:
        """Return the design matrix (observations, 1 + terms), in the units of the Hessian."""
        return self.information.encoder.transform_with_ones(self.features)
