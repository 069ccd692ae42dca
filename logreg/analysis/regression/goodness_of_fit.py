"""Goodness-of-fit tests: observed against expected counts, in bins of predicted probability or in given groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from logreg.analysis.curves import warn_about_omitted_sample_weight
from logreg.analysis.regression.inputs import Observations, require_information, select_usable_rows, validate_model
from logreg.errors import DataError
from logreg.estimator import LogisticRegression
from logreg.estimator.hyperparameters import validate_range

TIE_TOLERANCE = 1e-10  # on log odds: matrix products can round identical rows differently
MAX_GROUP_COUNT = 1_000_000


@dataclass(frozen=True)
class ChiSquareTest:
    statistic: float
    df: int
    p: float

    @classmethod
    def from_statistic(cls, statistic: float, df: int) -> ChiSquareTest:
        return cls(float(statistic), int(df), float(chdtrc(df, statistic)))


def compute_hosmer_lemeshow(
    model: LogisticRegression, X: Any, y: Any, group_count: int = 10, sample_weight: Any = None
) -> ChiSquareTest:
    """Return the Hosmer–Lemeshow test, on groups between the quantiles of the predicted probability.

    Tied probabilities stay in one group, which can leave fewer than `group_count`. `df` is the number of groups minus
    2 on the training rows, and the number of groups on other rows, to which nothing was fitted.
    """
    validate_model(model, "compute_hosmer_lemeshow")
    group_count = validate_range("group_count", group_count, int, 3, MAX_GROUP_COUNT)
    warn_about_omitted_sample_weight(model, sample_weight)
    rows = select_usable_rows(model, X, y, sample_weight)
    is_fitted = rows.is_training_set(model)
    if is_fitted or np.isnan(model.log_likelihood_):
        require_information(model, "compute_hosmer_lemeshow")
    observations = Observations.from_rows(model, rows)
    bins = sum_by_quantile(observations, group_count)
    if is_fitted and len(bins) < 3:
        raise DataError(
            f"The Hosmer–Lemeshow test needs at least 3 groups, and tied probabilities leave {len(bins)}. "
            "Add a column with more distinct values, or raise group_count."
        )
    return ChiSquareTest.from_statistic(compute_pearson_statistic(bins), len(bins) - 2 if is_fitted else len(bins))


def sum_by_quantile(observations: Observations, group_count: int = 10) -> pd.DataFrame:
    """Return `sum_by_bin` of the Hosmer–Lemeshow groups."""
    return sum_by_bin(observations, _assign_quantile_bins(observations.log_odds, observations.trials, group_count))


def assign_equal_count_bins(values: np.ndarray, counts: np.ndarray, bin_count: int) -> np.ndarray:
    """Return each value's bin, from 0, for a plot. Unlike quantile bins, a frequent value does not absorb the next."""
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= bin_count:
        return codes
    totals = np.bincount(codes, counts)
    midpoints = (np.cumsum(totals) - totals / 2) / totals.sum()
    return np.unique(np.floor(midpoints * bin_count), return_inverse=True)[1][codes]


def _assign_quantile_bins(log_odds: np.ndarray, counts: np.ndarray, bin_count: int) -> np.ndarray:
    """Return each value's bin, from 0, as R's `cut(x, unique(quantile(x)), include.lowest = TRUE)` of all the cases."""
    order = np.argsort(log_odds)
    sorted_ranks = np.cumsum(np.diff(log_odds[order], prepend=log_odds[order[0]]) > TIE_TOLERANCE)
    cumulative_counts = np.cumsum(counts[order])
    positions = np.arange(bin_count + 1) * max(cumulative_counts[-1] - 1, 0) / bin_count
    # Each quantile lies between the ranks of two consecutive cases.
    lower, upper = (
        sorted_ranks[np.searchsorted(cumulative_counts, indices, "right").clip(max=len(order) - 1)]
        for indices in (np.floor(positions), np.ceil(positions))
    )
    inner_breaks = np.unique((lower + upper) / 2)[1:-1]
    bins = np.empty(len(order), int)
    bins[order] = np.unique(np.searchsorted(inner_breaks, sorted_ranks), return_inverse=True)[1]
    return bins


def sum_by_bin(observations: Observations, bins: np.ndarray) -> pd.DataFrame:
    """Return the observed and expected counts of each bin, with their difference and its variance."""
    names = ["trials", "successes", "failures", "expected_successes", "expected_failures", "residuals", "variances"]
    return pd.DataFrame({name: np.bincount(bins, getattr(observations, name)) for name in names})


def compute_pearson_statistic(bins: pd.DataFrame) -> float:
    """Return Σ (observed − expected)² / expected over both classes, from the result of `sum_by_bin`."""
    expected = np.maximum(bins[["expected_successes", "expected_failures"]].to_numpy(), 1e-280)
    return float((bins[["residuals"]].to_numpy() ** 2 / expected).sum())
