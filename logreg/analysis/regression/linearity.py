"""The linearity check: whether each numeric column needs its next power, and its binned partial residuals."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit

from logreg.analysis.regression.goodness_of_fit import assign_equal_count_bins
from logreg.analysis.regression.inputs import FittedRows
from logreg.estimator import LogisticRegression
from logreg.estimator.inference import compute_log_odds
from logreg.limits import MAX_COLUMNS
from logreg.progress import track_progress
from logreg.trainer.algebra import solve_cholesky

MIN_UNEXPLAINED_FRACTION = 1e-9  # of a power's variance; below it, the model's terms already span the power
PAIR_P_FACTOR = 5  # `combined_p` weights the second test less, so that it adds few false alarms
MAX_REFIT_P = 0.05  # a score test below this is replaced by a likelihood-ratio test
MAX_REFIT_COUNT = 6  # columns
CURVE_POINT_COUNT = 41
MAX_AVERAGED_ROWS = 200
MIN_BIN_COUNT, MAX_BIN_COUNT, CASES_PER_BIN = 5, 12, 25
OFFSET_PRIOR_PRECISION = 0.25  # keeps a bin of one class finite: its offset has a normal prior with deviation 2


def check_linearity(fit: FittedRows) -> pd.DataFrame:
    """Test the next `power` of each numeric `column` that can take one, and return the most curved column first.

    `p` tests that power alone. `pair_p` tests it together with the following one, which finds an S shape, or is NaN.
    Score tests screen every column without a refit. They reject too often on skewed columns, so the smallest p-values
    are replaced by those of likelihood-ratio tests.
    """
    present, features = {term.columns for term in fit.model.encoder_.terms}, fit.features
    names = [name for name in fit.model.encoder_.numeric_columns if (name,) in present]
    powers = np.array([next(power for power in count(2) if (name,) * power not in present) for name in names], int)
    design, values = fit.build_design(), features[names].to_numpy(float)
    z_scores = (values - values.mean(axis=0)) / values.std(axis=0)
    first = z_scores**powers
    candidates = first, first * z_scores
    p_values = _compute_score_p_values(fit, design, *candidates)

    counts = np.concatenate([fit.observations.failures, fit.observations.successes])
    labels, rows = np.divmod(np.flatnonzero(counts), len(design))

    def fit_log_likelihood(added_terms: list[np.ndarray]) -> float:
        terms = np.column_stack([design[:, 1:], *added_terms])
        return LogisticRegression().fit(terms[rows], labels, counts[counts > 0]).log_likelihood_

    smallest = [j for j in np.argsort(np.fmin(*p_values))[:MAX_REFIT_COUNT] if np.fmin(*p_values[:, j]) < MAX_REFIT_P]
    if smallest and design.shape[1] < MAX_COLUMNS:
        baseline = fit_log_likelihood([])
        for j, df in track_progress([(j, df) for j in smallest for df in (1, 2) if p_values[df - 1, j] < MAX_REFIT_P]):
            gain = fit_log_likelihood([terms[:, j] for terms in candidates[:df]]) - baseline
            p_values[df - 1, j] = chdtrc(df, max(2 * gain, 0))
    table = pd.DataFrame({"column": names, "power": powers, "p": p_values[0], "pair_p": p_values[1]})
    table["combined_p"] = np.fmin(table["p"], PAIR_P_FACTOR * table["pair_p"])
    return table.dropna(subset="p").sort_values("combined_p", kind="stable", ignore_index=True)


def _compute_score_p_values(fit: FittedRows, design: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return Rao's score tests (2, columns) of adding `first`, and of adding both. A redundant term gives NaN."""
    variances = fit.observations.variances
    weighted_design = design.T * variances
    gram = weighted_design @ design
    statistics, previous = [], np.zeros_like(first)
    for terms in (first, second):
        remainders = terms - design @ solve_cholesky(gram, weighted_design @ terms)
        remainders -= previous * (variances @ (previous * remainders))
        information = variances @ remainders**2
        is_testable = information > MIN_UNEXPLAINED_FRACTION * (variances @ terms**2)
        previous = remainders / np.sqrt(np.where(is_testable, information, np.nan))
        statistics.append((fit.observations.residuals @ previous) ** 2)
    return chdtrc([[1], [2]], np.cumsum(statistics, axis=0))


@dataclass(frozen=True, eq=False)
class PartialResiduals:
    grid: np.ndarray  # over the column's range
    curve: np.ndarray  # the model's log odds on the grid, averaged over the other columns
    bins: pd.DataFrame  # `position`, `log_odds` (the curve plus the bin's offset), `se` and `trials`


def compute_partial_residuals(fit: FittedRows, name: str) -> PartialResiduals:
    """Return the model's log odds along the column `name`, and what the rows in each bin of that column suggest."""
    observations, values = fit.observations, fit.features[name].to_numpy(float)
    grid = np.linspace(values.min(), values.max(), CURVE_POINT_COUNT)
    sample_indices = np.linspace(0, len(fit.X) - 1, min(len(fit.X), MAX_AVERAGED_ROWS)).astype(int)
    rows = fit.X.iloc[np.tile(sample_indices, len(grid))]
    rows[name] = np.repeat(grid, len(sample_indices))
    curve = compute_log_odds(fit.model.scores(rows).T).reshape(len(grid), -1).mean(axis=1)

    bin_count = int(np.clip(len(fit.X) // CASES_PER_BIN, MIN_BIN_COUNT, MAX_BIN_COUNT))
    bins = assign_equal_count_bins(values, observations.trials, bin_count)
    trials = np.bincount(bins, observations.trials)
    position = np.bincount(bins, observations.trials * values) / trials
    offsets, precisions = _fit_bin_offsets(fit, bins)
    table = {"position": position, "log_odds": np.interp(position, grid, curve) + offsets}
    return PartialResiduals(grid, curve, pd.DataFrame(table | {"se": precisions**-0.5, "trials": trials}))


def _fit_bin_offsets(fit: FittedRows, bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the shift of the log odds that best fits each bin, and its precision, by damped Newton steps."""
    observations, offsets = fit.observations, np.zeros(bins.max() + 1)
    for _ in range(30):
        p = expit(observations.log_odds + offsets[bins])
        gradients = np.bincount(bins, observations.successes - observations.trials * p)
        precisions = np.bincount(bins, observations.trials * p * (1 - p)) + OFFSET_PRIOR_PRECISION
        steps = np.clip((gradients - OFFSET_PRIOR_PRECISION * offsets) / precisions, -1, 1)
        offsets += steps
        if np.abs(steps).max() < 1e-6:
            break
    return offsets, precisions
