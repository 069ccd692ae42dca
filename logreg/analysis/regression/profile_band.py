"""Pointwise profile likelihood intervals of a curve that is a nonlinear function of the weights.

At each position the interval is the curve's range over the likelihood region, the weights whose deviance is within
the χ²₁ quantile of the optimum's. Its ends are found at a few knots, by repeatedly maximising the curve's linear
approximation over the region. The band is the envelope of the curves of all the weights found.
"""

from collections.abc import Callable

import numpy as np

from logreg.analysis.regression.profile import Likelihood
from logreg.estimator import LogisticRegression
from logreg.estimator.inference import WALD_Z_95
from logreg.progress import track_progress

MAX_WEIGHTS = 16
MAX_WORK = 1e6  # rows × weights², the cost of one evaluation of Firth's objective
MAX_LINEARISATIONS = 10  # at one knot
PROBABILITY_TOLERANCE = 2e-3  # a smaller gain ends the search at a knot, whose remaining error is smaller still


def can_profile_band(model: LogisticRegression) -> bool:
    """Return whether `model` is small enough for the hundreds of constrained fits that a band takes."""
    weight_count = len(model.weights_)
    return weight_count <= MAX_WEIGHTS and model.n_rows_ * weight_count**2 <= MAX_WORK


def compute_profile_band(
    likelihood: Likelihood,
    compute_curve: Callable[[np.ndarray], np.ndarray],
    compute_gradient: Callable[[np.ndarray, int], np.ndarray],
    knot_indices: list[int],
) -> tuple[np.ndarray, np.ndarray]:
    """Return the low and the high ends (positions,) of the 95% band. They are NaN if a constrained fit fails.

    `compute_curve` maps weights to probabilities (positions,). `compute_gradient` takes weights and a position's index,
    and returns a positive multiple of that probability's gradient.
    """
    all_weights = [likelihood.optimum.weights]
    curves = [compute_curve(all_weights[0])]
    for index, sign in track_progress([(index, sign) for index in knot_indices for sign in (-1, 1)]):
        for _ in range(MAX_LINEARISATIONS):
            best = int(np.argmax([sign * curve[index] for curve in curves]))
            weights = likelihood.maximize_contrast(sign * compute_gradient(all_weights[best], index), WALD_Z_95)
            if weights is None:
                return curves[0] * np.nan, curves[0] * np.nan
            all_weights.append(weights)
            curves.append(compute_curve(weights))
            if sign * (curves[-1][index] - curves[best][index]) < PROBABILITY_TOLERANCE:
                break
    return np.min(curves, axis=0), np.max(curves, axis=0)
