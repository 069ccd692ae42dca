"""The influence check: an outlier test, and the exact refit without one observation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from logreg.analysis.regression.influence import build_influence_table
from logreg.analysis.regression.inputs import FittedRows
from logreg.errors import DataError


@dataclass(frozen=True, eq=False)
class Deletion:
    """The effect of refitting without one observation."""

    # `term`, `coef`, `se`, `coef_without` (NaN if it becomes unbounded), and `shift` in units of `se`
    coefficients: pd.DataFrame
    deviance_change: float  # the likelihood-ratio statistic of giving the observation a coefficient of its own


def refit_without(fit: FittedRows, index: int) -> FittedRows | None:
    """Refit without the observation `index`. Return None if the other rows cannot estimate the same terms."""
    is_kept = fit.groups != index
    X, y = fit.X[is_kept], fit.y[is_kept]
    try:
        model = fit.model.optimum(X, y)
    except DataError:  # it was the only row of its class, or of a chosen baseline
        return None
    if model.feature_names_ != fit.model.feature_names_:
        return None
    return FittedRows.from_cases(model, X, y, np.unique(fit.groups[is_kept], return_inverse=True)[1])


def compute_deletion(fit: FittedRows, index: int) -> Deletion | None:
    """Compare `fit` with `refit_without(fit, index)`, or return None if there is no such refit."""
    if (refit := refit_without(fit, index)) is None:
        return None
    before, after = fit.model.summary(), refit.model.summary()
    coef_without = after["coef"].where(after["se"].notna())
    table = before[["term", "coef", "se"]].assign(
        coef_without=coef_without, shift=(coef_without - before["coef"]) / before["se"]
    )
    return Deletion(table, max(fit.observations.deviances.sum() - refit.observations.deviances.sum(), 0))


@dataclass(frozen=True, eq=False)
class InfluenceCheck:
    # The columns of `compute_influence`, and `outlier_p`, with Bonferroni's correction as in R's `car::outlierTest`
    table: pd.DataFrame
    most_influential: int  # the observation with the largest Cook's distance


def check_influence(fit: FittedRows, refit: Callable[[int], Deletion | None]) -> InfluenceCheck | None:
    """Return each observation's influence, or None if the fit is saturated. `refit` caches `compute_deletion`."""
    design = fit.build_design()
    table = build_influence_table(fit.model, fit.observations, design)
    if table["cooks_distance"].isna().all():
        return None
    # The squared studentised residual approximates the fall in deviance without the observation.
    # Its term pearson² · h / (1 − h) is taken from Cook's distance, which allows for Firth's prior.
    statistics = table["deviance_residual"] ** 2 + table["cooks_distance"] * design.shape[1] * (1 - table["leverage"])
    # An influential outlier pulls the fit towards itself, which that approximation underrates.
    most_influential = int(table["cooks_distance"].idxmax())
    if deletion := refit(most_influential):
        statistics[most_influential] = deletion.deviance_change
    return InfluenceCheck(table.assign(outlier_p=np.minimum(len(table) * chdtrc(1, statistics), 1)), most_influential)
