"""Residuals, leverage and Cook's distance, as in R's glm."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from logreg.analysis.regression.inputs import Observations, require_information, select_training_rows, validate_model
from logreg.errors import DataError
from logreg.estimator import LogisticRegression

MAX_LEVERAGE = 1 - 1e-6  # an observation above this is fitted exactly, and has no Cook's distance


def compute_influence(
    model: LogisticRegression, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None
) -> pd.DataFrame:
    """Return the `deviance_residual`, `pearson_residual`, `leverage` and `cooks_distance` of each training row.

    A row that `fit` excluded is NaN. A weighted row is one observation, with all its cases. `groups` gives each row a
    label: rows that share one are pooled into a binomial observation, and the result has a row for each label.
    """
    validate_model(model, "compute_influence")
    information = require_information(model, "compute_influence")
    rows = select_training_rows(model, X, y, sample_weight, "compute_influence")
    design = information.encoder.transform_with_ones(rows.columns)
    if groups is None:
        table = build_influence_table(model, Observations.from_rows(model, rows), design)
        table = table.set_axis(np.flatnonzero(rows.mask)).reindex(range(len(rows.mask)))
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table
    if np.shape(groups) != rows.mask.shape:
        raise DataError(
            f"groups has shape {np.shape(groups)}, and X has {len(rows.mask):,} rows. Give one label a row."
        )
    codes, labels = pd.Index(groups)[rows.mask].factorize(use_na_sentinel=False)
    observations = Observations.from_rows(model, rows, codes)
    group_design = design[observations.row_indices]
    if not np.array_equal(group_design[codes], design):
        raise DataError("Rows with the same label in groups differ in their features. Give each its own label.")
    return build_influence_table(model, observations, group_design).set_axis(labels)


def build_influence_table(model: LogisticRegression, observations: Observations, design: np.ndarray) -> pd.DataFrame:
    """Return the table of `compute_influence`. `design` (observations, 1 + terms) is in the Hessian's units."""
    covariance = require_information(model, "compute_influence").compute_term_covariance()
    log_odds_variances = np.einsum("ij,ij->i", design @ covariance, design)
    residuals, variances = observations.residuals, observations.variances
    leverage = np.clip(variances * log_odds_variances, 0, 1)
    # An observation pulls on the weights by its term of the score equation, to which Firth's prior adds h · (½ − p).
    score_residuals = residuals
    if model.settings_.firth:
        score_residuals = residuals + leverage * (0.5 - expit(observations.log_odds))
    with np.errstate(divide="ignore", invalid="ignore"):  # a variance can underflow, and a leverage can be 1
        pearson = np.where(residuals == 0, 0.0, residuals / np.sqrt(variances))
        # Without a prior this is pearson² · h / (k · (1 − h)²), with the variance cancelled.
        cooks_distance = score_residuals**2 * log_odds_variances / (design.shape[1] * (1 - leverage) ** 2)
    return pd.DataFrame(
        {
            "deviance_residual": np.sign(residuals) * np.sqrt(observations.deviances),
            "pearson_residual": pearson,
            "leverage": leverage,
            "cooks_distance": np.where(leverage > MAX_LEVERAGE, np.nan, cooks_distance),
        }
    )
