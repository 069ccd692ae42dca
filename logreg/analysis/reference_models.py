"""Generative classifiers to compare with logistic regression: LDA, QDA and naive Bayes, fitted by scikit-learn."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
lazy from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
lazy from sklearn.naive_bayes import CategoricalNB, GaussianNB

from logreg.errors import DataError
from logreg.formatting import format_count, quote_text
from logreg.limits import MAX_ENCODED_CELLS
from logreg.progress import track_progress

# Maps a matrix from `encode_features` to (rows, classes) log posteriors, up to an additive constant per row.
# Each score is at most quadratic in the numeric features.
type ScoreFunction = Callable[[np.ndarray], np.ndarray]

ABSENT_CLASS_OFFSET = 1e6  # a class with no training rows scores this far below the lowest of the others
RANK_TOLERANCE = 1e-10  # the smallest eigenvalue of a non-singular covariance matrix of z-scores


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows as arrays, which are far cheaper than DataFrames to slice for each fit of a learning curve."""

    X: np.ndarray  # from `encode_features`
    labels: np.ndarray  # class indices
    weights: np.ndarray
    names: np.ndarray  # (features,)
    level_counts: np.ndarray  # (features,); 0 for a numeric feature
    classes: tuple[str, ...]

    @classmethod
    def from_frames(cls, X: pd.DataFrame, y: pd.Series, sample_weight: np.ndarray | None = None) -> Self:
        level_counts = [len(dtype.categories) if isinstance(dtype, pd.CategoricalDtype) else 0 for dtype in X.dtypes]
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        labels, classes = y.cat.codes.to_numpy(), tuple(y.cat.categories)
        return cls(encode_features(X), labels, weights, X.columns.to_numpy(), np.array(level_counts), classes)

    def select_rows(self, indices: np.ndarray) -> Self:
        return replace(self, X=self.X[indices], labels=self.labels[indices], weights=self.weights[indices])

    def compute_accuracy(self, compute_scores: ScoreFunction) -> float:
        """Return the weighted fraction of rows whose class has the highest score."""
        return float(np.average(compute_scores(self.X).argmax(axis=1) == self.labels, weights=self.weights))


def encode_features(X: pd.DataFrame) -> np.ndarray:
    """Return `X` as a float matrix, with level codes in the categorical columns."""
    columns = [column.cat.codes if column.dtype == "category" else column for _, column in X.items()]
    return np.column_stack(columns).astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class Design:
    """The columns that one estimator receives: z-scores, then level indicators, then level codes."""

    numeric: np.ndarray  # feature indices
    centre: np.ndarray
    scale: np.ndarray
    indicators: Sequence[tuple[int, float]] = ()  # a feature index and a level code
    coded: Sequence[int] = ()  # feature indices

    @classmethod
    def from_rows(cls, rows: LabelledRows, numeric: np.ndarray, indicators: Sequence[tuple[int, float]] = ()) -> Self:
        """Standardize the features `numeric`, since scikit-learn's tolerances assume similar scales."""
        return cls(numeric, rows.X[:, numeric].mean(axis=0), rows.X[:, numeric].std(axis=0), indicators)

    def transform(self, X: np.ndarray) -> np.ndarray:
        z_scores = (X[:, self.numeric] - self.centre) / self.scale
        return np.column_stack([z_scores, *(X[:, j] == code for j, code in self.indicators), X[:, list(self.coded)]])


@dataclass(frozen=True, eq=False)
class ReferenceModel:
    """Fitted estimators of disjoint features, which are independent given the class."""

    parts: list[tuple[Design, ScoreFunction]]  # each scores the classes that have rows, and includes their prior
    class_weights: np.ndarray  # (classes,): the total weight of each class's training rows

    def compute_scores(self, X: np.ndarray) -> np.ndarray:
        """Return the scores of `X`. See `ScoreFunction`."""
        is_present = self.class_weights > 0
        log_priors = np.log(self.class_weights[is_present])
        present_scores = np.tile(log_priors, (len(X), 1))
        for design, score_design in self.parts:
            part_scores = score_design(design.transform(X))
            if part_scores.ndim == 1:  # for two classes, `decision_function` returns the log odds
                part_scores = np.column_stack([np.zeros(len(X)), part_scores])
            present_scores += part_scores - log_priors
        scores = np.repeat(present_scores.min(axis=1, keepdims=True) - ABSENT_CLASS_OFFSET, len(is_present), axis=1)
        scores[:, is_present] = present_scores
        return scores


def fit_reference_model(kind: str, rows: LabelledRows) -> ScoreFunction:
    """Fit the classifier `kind`: "lda", "qda" or "naive_bayes". Raise `DataError` with the reason if it has no fit."""
    class_weights = np.bincount(rows.labels, rows.weights, len(rows.classes))
    is_varying, is_numeric = rows.X.max(axis=0) > rows.X.min(axis=0), rows.level_counts == 0
    numeric, categorical = np.flatnonzero(is_varying & is_numeric), np.flatnonzero(is_varying & ~is_numeric)
    if np.count_nonzero(class_weights) == 1 or not is_varying.any():
        parts = []
    elif kind == "naive_bayes":
        parts = _fit_naive_bayes(rows, numeric, categorical)
    else:
        parts = [_fit_discriminant(kind, rows, numeric, categorical)]
    return ReferenceModel(parts, class_weights).compute_scores


def compute_reference_curve(
    kind: str, rows: LabelledRows, test_rows: LabelledRows | None, orders: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, list[ScoreFunction | None]]:
    """Fit `kind` to the first `sizes[step]` rows of each of `orders`.

    Return the accuracies (repeats, sizes) on `test_rows`, or on the fitted rows if that is None, and the models of the
    first repeat. Where there is no fit, the accuracy is NaN and the model is None.
    """
    accuracies = np.full((len(orders), len(sizes)), np.nan)
    models: list[ScoreFunction | None] = [None] * len(sizes)
    for repeat, step in track_progress(list(np.ndindex(accuracies.shape))):
        prefix = rows.select_rows(orders[repeat, : sizes[step]])
        with suppress(DataError):
            model = fit_reference_model(kind, prefix)
            accuracies[repeat, step] = (test_rows or prefix).compute_accuracy(model)
            if repeat == 0:
                models[step] = model
    return accuracies, models


def _fit_naive_bayes(
    rows: LabelledRows, numeric: np.ndarray, categorical: np.ndarray
) -> list[tuple[Design, ScoreFunction]]:
    """Fit a Gaussian to each `numeric` feature, and Laplace-smoothed level frequencies to each `categorical` one."""
    parts = []
    if len(numeric):
        parts.append((Design.from_rows(rows, numeric), GaussianNB()))
    if len(categorical):
        codes = replace(Design.from_rows(rows, numeric[:0]), coded=categorical.tolist())
        parts.append((codes, CategoricalNB(min_categories=rows.level_counts[categorical])))
    return [
        (design, estimator.fit(design.transform(rows.X), rows.labels, rows.weights).predict_joint_log_proba)
        for design, estimator in parts
    ]


def _fit_discriminant(
    kind: str, rows: LabelledRows, numeric: np.ndarray, categorical: np.ndarray
) -> tuple[Design, ScoreFunction]:
    """Fit LDA or QDA. A `categorical` feature has an indicator for each of its levels in `rows` but the first."""
    indicators = [(j, code) for j in categorical.tolist() for code in np.unique(rows.X[:, j])[1:]]
    feature_indices = [*numeric.tolist(), *(j for j, _ in indicators)]
    rows = _repeat_weighted_rows(rows, len(feature_indices))
    design = Design.from_rows(rows, numeric, indicators)
    matrix = design.transform(rows.X)
    _check_class_variances(kind, matrix, rows, feature_indices)
    estimator = LinearDiscriminantAnalysis() if kind == "lda" else QuadraticDiscriminantAnalysis(tol=RANK_TOLERANCE)
    try:
        with np.errstate(invalid="ignore"):  # with equal class means, LDA's unused explained variance ratio is 0 / 0
            return design, estimator.fit(matrix, rows.labels).decision_function
    except np.linalg.LinAlgError:
        raise DataError("within a class, a feature or a level is determined by the others.") from None


def _repeat_weighted_rows(rows: LabelledRows, column_count: int) -> LabelledRows:
    """Repeat each row by its weight, since scikit-learn's LDA and QDA take no `sample_weight`."""
    if (rows.weights == 1).all():
        return rows
    if (rows.weights % 1).any():
        raise DataError("it takes only whole numbers as sample weights. Naive Bayes takes any.")
    if rows.weights.sum() * column_count > MAX_ENCODED_CELLS:
        raise DataError(f"the sample weights add up to {rows.weights.sum():,.0f} rows, which is too many.")
    return rows.select_rows(np.repeat(np.arange(len(rows.labels)), rows.weights.astype(int)))


def _check_class_variances(kind: str, matrix: np.ndarray, rows: LabelledRows, feature_indices: list[int]) -> None:
    """Raise `DataError` if too few rows or a constant column of `matrix` make a covariance matrix singular."""

    def describe_constant_column(is_constant: np.ndarray) -> str:
        index = feature_indices[is_constant.argmax()]
        return f"{'a level of ' if rows.level_counts[index] else ''}{quote_text(rows.names[index])} does not vary"

    is_always_constant = np.ones(len(feature_indices), bool)
    for label in np.unique(rows.labels):
        class_matrix, class_name = matrix[rows.labels == label], quote_text(rows.classes[label])
        is_constant = np.ptp(class_matrix, axis=0) == 0
        is_always_constant &= is_constant
        if kind == "qda" and len(class_matrix) <= len(feature_indices):
            raise DataError(
                f"class {class_name} has {format_count(len(class_matrix), 'training row')}, and its covariance "
                f"matrix needs at least {len(feature_indices) + 1:,}."
            )
        if kind == "qda" and is_constant.any():
            raise DataError(
                f"{describe_constant_column(is_constant)} within class {class_name}, whose covariance matrix is "
                "therefore singular."
            )
    if is_always_constant.any():  # scikit-learn's LDA would ignore the column, although it separates the classes
        raise DataError(f"{describe_constant_column(is_always_constant)} within any class, so its variance is zero.")
