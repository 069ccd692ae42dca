"""Average marginal effects on the positive class's probability, with standard errors by the delta method."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from logreg.analysis.curves import warn_about_omitted_sample_weight
from logreg.analysis.regression.inputs import select_usable_rows, validate_model
from logreg.estimator import LogisticRegression
from logreg.estimator.encoder import Encoder
from logreg.estimator.feature_table import FeatureTable
from logreg.estimator.inference import compute_log_odds
from logreg.estimator.terms import Factor, Term
from logreg.progress import track_progress
from logreg.trainer.hessian import compute_bernoulli_variance


class _Effect(NamedTuple):
    name: str
    value: float
    gradient: np.ndarray  # (1 + terms,): with respect to the standardised weights
    term_indices: list[int]  # of the terms that contain the column or level


def compute_marginal_effects(model: LogisticRegression, X: Any, sample_weight: Any = None) -> pd.DataFrame:
    """Return the average `effect` over the rows of `X`, and its `se`, for each `term`: a numeric column or a level.

    For a number it is the derivative of the probability, through every term that contains the column. For a level it
    is the change in probability from the baseline. `se` is NaN if the model has no valid standard errors.
    """
    validate_model(model, "compute_marginal_effects")
    warn_about_omitted_sample_weight(model, sample_weight)
    columns = model.encoder_.read_table(X)
    placeholder_labels = pd.Categorical.from_codes(np.zeros(len(columns), int), model.order_[:1])
    rows = select_usable_rows(model, X, placeholder_labels, sample_weight)
    calculator = _EffectCalculator(model, rows.columns, rows.counts)
    effects = [effect for name in track_progress(calculator.column_names) for effect in calculator.compute(name)]
    return pd.DataFrame(
        {
            "term": [effect.name for effect in effects],
            "effect": [effect.value for effect in effects],
            "se": _compute_standard_errors(model, effects),
        }
    )


def _compute_standard_errors(model: LogisticRegression, effects: list[_Effect]) -> np.ndarray:
    if (information := model.information_) is None:
        return np.full(len(effects), np.nan)
    contrasts = information.build_term_contrasts()
    se = information.compute_standard_errors(contrasts @ np.array([effect.gradient for effect in effects]).T)
    # Along a separating direction the gradient vanishes, so the delta method would ignore that uncertainty.
    is_unbounded = np.isnan(information.compute_standard_errors(contrasts))[1:]
    return np.where([is_unbounded[effect.term_indices].any() for effect in effects], np.nan, se)


class _EffectCalculator:
    """Computes effects in the units of Fisher's information, where the model has one."""

    def __init__(self, model: LogisticRegression, columns: FeatureTable, counts: np.ndarray) -> None:
        self.encoder = model.information_.encoder if model.information_ else model.encoder_
        matrix = model.encoder_.units.convert(model.to_score_matrix(model.weights_), self.encoder.units)
        weights = compute_log_odds(matrix)
        self.columns, self.shares = columns, counts / counts.sum()
        self.design = self.encoder.transform_with_ones(columns)
        self.log_odds, self.slopes = self.design @ weights, weights[1:] / self.encoder.units.scale
        self.probabilities, self.variances = expit(self.log_odds), compute_bernoulli_variance(self.log_odds)

    @property
    def column_names(self) -> list[str]:
        used_names = set(self.encoder.used_columns)
        return [name for name in self.encoder.columns if name in used_names]

    def compute(self, name: str) -> Iterator[_Effect]:
        """Yield the effect of a numeric column, or that of each level that has a term."""
        if name in self.encoder.levels:
            yield from self._compute_level_effects(name)
            return
        indices, derivatives = _compute_term_derivatives(self.encoder, self.columns, (name, None))
        row_slopes, weighted_variances = derivatives @ self.slopes[indices], self.shares * self.variances
        gradient = (weighted_variances * (1 - 2 * self.probabilities) * row_slopes) @ self.design
        gradient[1:][indices] += weighted_variances @ derivatives / self.encoder.units.scale[indices]
        yield _Effect(name, float(weighted_variances @ row_slopes), gradient, indices)

    def _compute_level_effects(self, name: str) -> Iterator[_Effect]:
        centre, scale = self.encoder.units
        column_indices = np.flatnonzero([name in term.columns for term in self.encoder.terms])
        # At the baseline, every term that contains the column is 0 before standardisation.
        baseline_terms = -centre[column_indices] / scale[column_indices]
        term_changes = baseline_terms - self.design[:, 1 + column_indices]
        baseline = self.log_odds + term_changes @ (self.slopes * scale)[column_indices]
        baseline_probabilities, baseline_variances = expit(baseline), compute_bernoulli_variance(baseline)
        for level in track_progress(self.encoder.levels[name][1:]):
            indices, derivatives = _compute_term_derivatives(self.encoder, self.columns, (name, level))
            if not indices:  # it was left out as collinear
                continue
            log_odds = baseline + derivatives @ self.slopes[indices]
            variances = compute_bernoulli_variance(log_odds)
            variance_changes = self.shares * (variances - baseline_variances)
            gradient = variance_changes @ self.design
            gradient[1:][column_indices] = variance_changes.sum() * baseline_terms
            gradient[1:][indices] += (self.shares * variances) @ derivatives / scale[indices]
            value = float(self.shares @ (expit(log_odds) - baseline_probabilities))
            yield _Effect(Term((name,), (level,)).name, value, gradient, indices)


def _compute_term_derivatives(encoder: Encoder, columns: FeatureTable, factor: Factor) -> tuple[list[int], np.ndarray]:
    """Return the indices of the terms that contain `factor`, and their derivatives (rows, terms) with respect to it."""
    indices, powers, cofactors = [], [], []
    for index, term in enumerate(encoder.terms):
        if factor[0] in term.columns and factor in (factors := term.factors):
            indices.append(index)
            powers.append(factors.count(factor))
            factors.remove(factor)
            cofactors.append(Term.from_factors(factors))
    if not any(term.columns for term in cofactors):  # no products: every derivative is 1
        return indices, np.ones((len(columns), len(indices)))
    reduced = replace(encoder, terms=tuple(cofactors)).select_terms(np.ones(len(indices), bool), encoder.units)
    return indices, reduced.expand(columns, columns.to_floats(reduced.numeric_columns)) * powers
