"""The calibration check: the goodness-of-fit test that suits the data, and the bins to plot."""

from dataclasses import dataclass
from math import isqrt

import numpy as np
import pandas as pd
from scipy.special import chdtrc, kl_div

from logreg.analysis.regression.goodness_of_fit import (
    ChiSquareTest,
    assign_equal_count_bins,
    compute_pearson_statistic,
    sum_by_bin,
    sum_by_quantile,
)
from logreg.analysis.regression.inputs import FittedRows, Observations

CALIBRATION_BIN_COUNT = 10
MAX_BIN_COUNT = 40
MAX_DEVIANCE_BIAS = 0.4  # in standard deviations of its χ² distribution
MAX_CELL_BIAS = 0.2  # about the most that one small expected count adds to the mean deviance


@dataclass(frozen=True, eq=False)
class CalibrationCheck:
    residual_bins: pd.DataFrame  # from `sum_by_bin`
    calibration_bins: pd.DataFrame
    kind: str  # "deviance" or "hosmer_lemeshow"; without a test, "no_standard_errors", "saturated" or "too_few_groups"
    test: ChiSquareTest | None = None
    # The larger of the p-values of the Pearson and likelihood-ratio forms of the Hosmer–Lemeshow statistic.
    # Pearson's alone is too often tiny, from one case in a group that expects almost none.
    robust_p: float = np.nan


def check_calibration(fit: FittedRows) -> CalibrationCheck:
    """Run the deviance test if the data's groups are large enough, and otherwise the Hosmer–Lemeshow test."""
    observations, df = fit.observations, len(fit.observations.trials) - 1 - len(fit.model.feature_names_)
    has_large_groups = fit.is_grouped and _has_chi_square_deviance(observations, df)
    bin_counts = np.clip(isqrt(len(fit.groups)), CALIBRATION_BIN_COUNT, MAX_BIN_COUNT), CALIBRATION_BIN_COUNT
    log_odds = observations.log_odds.round(9)  # so that identical rows tie
    residual_bins, calibration_bins = (
        sum_by_bin(observations, assign_equal_count_bins(log_odds, observations.trials, bin_count))
        for bin_count in ((MAX_BIN_COUNT, MAX_BIN_COUNT) if has_large_groups else bin_counts)
    )
    if fit.model.information_ is None:
        return CalibrationCheck(residual_bins, calibration_bins, "no_standard_errors")
    if has_large_groups:
        test = ChiSquareTest.from_statistic(observations.deviances.sum(), df)
        return CalibrationCheck(residual_bins, calibration_bins, "deviance", test, test.p)
    if df < 1:
        return CalibrationCheck(residual_bins, calibration_bins, "saturated")
    if len(groups := sum_by_quantile(observations)) < 3:
        return CalibrationCheck(residual_bins, calibration_bins, "too_few_groups")
    test = ChiSquareTest.from_statistic(compute_pearson_statistic(groups), len(groups) - 2)
    deviance = 2 * sum(kl_div(groups[name], groups[f"expected_{name}"]).sum() for name in ("successes", "failures"))
    robust_p = max(test.p, float(chdtrc(test.df, max(deviance, 0))))
    return CalibrationCheck(residual_bins, calibration_bins, "hosmer_lemeshow", test, robust_p)


def _has_chi_square_deviance(observations: Observations, df: int) -> bool:
    """Return whether the deviance is close to χ². By Williams's correction, an expected count m adds about 1/(6m)."""
    expected = np.concatenate([observations.expected_successes, observations.expected_failures])
    bias = (1 / np.maximum(6 * expected, 1 / MAX_CELL_BIAS)).sum()
    return df > 0 and bias <= MAX_DEVIANCE_BIAS * np.sqrt(2 * df)
