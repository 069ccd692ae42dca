"""Standardised weights, and their exact optimum along a range of penalties."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from logreg.estimator import EXACT_FIT_PARAMETERS, LogisticRegression
from logreg.estimator.scaling import Scaling
from logreg.progress import track_progress


def compute_term_scales(model: LogisticRegression, X: pd.DataFrame, sample_weight: Any = None) -> np.ndarray:
    """Return the factors (terms,) that standardise `get_slopes`: each term's standard deviation in `X`."""
    term_count = len(model.feature_names_)
    if model.standardize and not model.encoder_.origin:
        return np.ones(term_count)
    design = replace(model.encoder_, origin={}, units=Scaling.identity(term_count)).transform(X)
    deviations = design - np.average(design, axis=0, weights=sample_weight)
    return np.sqrt(np.average(deviations**2, axis=0, weights=sample_weight))


def to_uncentred_matrix(model: LogisticRegression, weights: np.ndarray) -> np.ndarray:
    """Return the score matrix of flat `weights`: as trained, or in the original units if the products are centred.

    Only an unpenalised exact fit centres columns before it multiplies them. That changes its lower-order slopes,
    which could not be compared with those of any other fit.
    """
    return model.to_score_matrix(weights, original_units=bool(model.encoder_.origin))


def get_slopes(model: LogisticRegression) -> np.ndarray:
    """Return the final slopes (scores, terms) of `to_uncentred_matrix`. An ordinal model's scores share one row."""
    slopes = to_uncentred_matrix(model, model.weights_)[:, 1:]
    return slopes if model.family_ == "softmax" else slopes[:1]


def fit_along_penalty(
    estimator: LogisticRegression, X: Any, y: Any, penalty: str, strengths: Sequence[float], sample_weight: Any = None
) -> list[LogisticRegression]:
    """Return the exact fit at each of `strengths`, which are positive and ascending.

    `penalty` is "l1" or "l2", and the other keeps its value in `estimator`.
    """
    fits: list[LogisticRegression] = []
    for strength in track_progress(strengths[::-1]):  # each fit starts from that of the next stronger penalty
        init = fits[-1].weights_ if fits and fits[-1].converged_ else "zeros"
        changes = {penalty: strength, "init": init, "firth": False}
        fits.append(estimator.fit_copy(X, y, sample_weight, **EXACT_FIT_PARAMETERS | changes))
    return fits[::-1]


def compute_regularisation_path(
    estimator: LogisticRegression, X: pd.DataFrame, y: Any, sample_weight: Any, penalty: str, strengths: Sequence[float]
) -> dict[str, np.ndarray]:
    """Return each term's standardised slopes (strengths, scores) along `penalty`. An unconverged fit gives NaN."""
    fits = fit_along_penalty(estimator, X, y, penalty, strengths, sample_weight)
    slopes = np.array([get_slopes(fit) for fit in fits]) * compute_term_scales(fits[0], X, sample_weight)
    slopes[[not fit.converged_ for fit in fits]] = np.nan
    return dict(zip(fits[0].feature_names_, slopes.transpose(2, 0, 1), strict=True))
