"""The mean predicted probability of a set of rows as one column varies: its partial dependence."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from logreg.analysis.regression.profile import Likelihood
from logreg.analysis.regression.profile_band import compute_profile_band
from logreg.estimator import LogisticRegression
from logreg.estimator.inference import WALD_Z_95
from logreg.trainer.multiclass import predict_probabilities
from logreg.trainer.problem import Family

MAX_AVERAGED_ROWS = 1_000
MIN_AVERAGED_ROWS = 100
MAX_CELLS = 3_000_000  # values × rows × terms that contain the column
PROFILE_KNOT_COUNT = 13  # values of a numeric column at which a profile band is exact


@dataclass(frozen=True, eq=False)
class AveragePredictions:
    probabilities: np.ndarray  # (values, classes)
    # The 95% interval of the positive class's probability (values,). NaN if there is none.
    low: np.ndarray
    high: np.ndarray


def select_representative_rows(model: LogisticRegression, X: pd.DataFrame) -> pd.DataFrame:
    """Return at most `MAX_AVERAGED_ROWS` rows, at evenly spaced quantiles of the score and in its order."""
    scores = model.scores(X)
    order = np.argsort(scores[:, -1] - scores[:, 0] if model.family_ == "softmax" else scores[:, 0], kind="stable")
    return X.iloc[_select_evenly_spaced(order, MAX_AVERAGED_ROWS)]


def compute_average_predictions(
    model: LogisticRegression, rows: pd.DataFrame, name: str, values: Any, likelihood: Likelihood | None = None
) -> AveragePredictions:
    """Return the mean probabilities of `rows` with the column `name` set to each of `values`.

    The interval is profiled if the model's `likelihood` is given. Otherwise it is by the delta method, except that
    Firth's fit has none: its likelihood is far from quadratic, so that interval can contradict its tests.
    """
    design, matrix = _build_varied_design(model, rows, name, values), model.to_score_matrix(model.weights_)
    scores, family = design.compute_scores(matrix), Family[model.family_.upper()]
    probabilities = predict_probabilities(int(family), np.ascontiguousarray(scores.reshape(-1, len(matrix)).T))
    means = probabilities.reshape(*scores.shape[:2], -1).mean(axis=1)
    if family != Family.BINARY or model.information_ is None or (model.firth and likelihood is None):
        return AveragePredictions(means, *np.full((2, len(values)), np.nan))

    # Weights in the units of the information, times this matrix, are in the model's units.
    conversion = model.information_.encoder.units.convert(np.eye(matrix.shape[1]), model.encoder_.units)
    if likelihood is None:
        se = model.information_.compute_standard_errors(conversion @ design.compute_logit_gradients(matrix[0]).T)
        return AveragePredictions(means, *(expit(logit(means[:, 1]) + sign * WALD_Z_95 * se) for sign in (-1, 1)))

    def compute_curve(weights: np.ndarray) -> np.ndarray:
        return expit(design.compute_scores(weights[None] @ conversion)).mean(axis=(1, 2))

    def compute_gradient(weights: np.ndarray, index: int) -> np.ndarray:
        at_value = replace(design, varied=design.varied[[index]])
        return conversion @ at_value.compute_logit_gradients(weights @ conversion)[0]

    knot_count = len(values) if name in model.encoder_.levels else PROFILE_KNOT_COUNT
    knot_indices = np.unique(np.linspace(0, len(values) - 1, knot_count).round().astype(int)).tolist()
    return AveragePredictions(means, *compute_profile_band(likelihood, compute_curve, compute_gradient, knot_indices))


@dataclass(frozen=True, eq=False)
class _VariedDesign:
    """The design matrix of some rows, for each value of one column."""

    is_varied: np.ndarray  # (terms,): whether the term contains the column
    varied: np.ndarray  # (values, rows, terms that contain it)
    fixed: np.ndarray  # (rows, other terms)

    def compute_scores(self, matrix: np.ndarray) -> np.ndarray:
        """Return the scores (values, rows, scores) of a score matrix."""
        slopes = matrix[:, 1:].T
        return self.varied @ slopes[self.is_varied] + (self.fixed @ slopes[~self.is_varied] + matrix[:, 0])

    def compute_logit_gradients(self, weights: np.ndarray) -> np.ndarray:
        """Return the gradients (values, weights) of logit(p̄) for two classes: mean(p·(1 − p)·x) / (p̄·(1 − p̄))."""
        scores = self.compute_scores(weights[None])[..., 0]
        p, complement = expit(scores), expit(-scores)
        factors = np.maximum(p * complement, 1e-100)
        factors /= np.maximum(p.sum(axis=1) * complement.mean(axis=1), 1e-100)[:, None]
        gradients = np.empty((len(scores), len(self.is_varied)))
        gradients[:, self.is_varied] = np.einsum("vr,vrt->vt", factors, self.varied)
        gradients[:, ~self.is_varied] = factors @ self.fixed
        return np.column_stack([factors.sum(axis=1), gradients])


def _build_varied_design(model: LogisticRegression, rows: pd.DataFrame, name: str, values: Any) -> _VariedDesign:
    """Evaluate only the terms that contain `name` for each value. If those are many, `rows` are thinned evenly."""
    encoder = model.encoder_
    is_varied = np.array([name in term.columns for term in encoder.terms])
    row_limit = max(MAX_CELLS // (len(values) * int(is_varied.sum())), MIN_AVERAGED_ROWS)
    rows = rows.iloc[_select_evenly_spaced(np.arange(len(rows)), row_limit)]

    varied_encoder = encoder.select_terms(is_varied, encoder.units.select(is_varied))
    copies = rows[varied_encoder.used_columns].iloc[np.tile(range(len(rows)), len(values))]
    column = pd.Categorical(values) if name in encoder.levels else np.asarray(values, float)
    copies[name] = column.repeat(len(rows))
    varied = varied_encoder.transform(copies).reshape(len(values), len(rows), -1)
    return _VariedDesign(is_varied, varied, encoder.transform(rows)[:, ~is_varied])


def _select_evenly_spaced(indices: np.ndarray, max_count: int) -> np.ndarray:
    """Return the middle one of each of `max_count` equal parts of `indices`, or all if they are fewer."""
    count = min(len(indices), max_count)
    return indices[((np.arange(count) + 0.5) * len(indices) / count).astype(int)]
