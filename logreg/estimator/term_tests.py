"""Likelihood-ratio tests of the full model against the model without each column or interaction."""

from functools import partial
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from logreg.estimator.encoder import Encoder
from logreg.estimator.hyperparameters import Hyperparameters
from logreg.estimator.inference import validate_lr_statistic
from logreg.estimator.scaling import compute_moments
from logreg.estimator.training import EncodedRows, TrainingResult, train_model
from logreg.progress import track_progress
from logreg.trainer.algebra import solve_cholesky
from logreg.trainer.firth import RIDGE_STRENGTHS, find_local_optimum, fit_ridge, project_optimum
from logreg.trainer.hessian import compute_hessian
from logreg.trainer.kernels.jit import make_read_only
from logreg.trainer.newton import Solution
from logreg.trainer.problem import Family
from logreg.trainer.reduced_models import find_reduced_minimum


def compute_term_tests(
    settings: Hyperparameters, encoder: Encoder, rows: EncodedRows, is_testable: bool
) -> pd.DataFrame:
    """Return the table of tests. `settings` are an exact fit's, and `rows` have all the terms, unstandardised."""
    full = train_model(settings, rows._replace(X=make_read_only(rows.X)), encoder.units) if is_testable else None
    is_fitted = full.term_mask if full else np.ones(len(encoder.terms), bool)
    effects = _find_droppable_effects(encoder, is_fitted)
    df = np.array([np.count_nonzero(term_mask & is_fitted) for term_mask in effects.values()])
    statistic = np.full(len(effects), np.nan)
    if full:
        masks = [term_mask[is_fitted] for term_mask in effects.values() if term_mask[is_fitted].any()]
        compute_increases = _compute_firth_increases if settings.firth else _compute_likelihood_increases
        statistic[df > 0] = 2 * rows.counts.sum() * compute_increases(settings, full, masks)
    statistic = validate_lr_statistic(statistic, rows.counts.sum())
    if rows.family == Family.SOFTMAX:
        df *= rows.n_classes - 1
    return pd.DataFrame({"term": list(effects), "df": df, "lr_statistic": statistic, "p": chdtrc(df, statistic)})


def _compute_likelihood_increases(
    settings: Hyperparameters, full: TrainingResult, masks: list[np.ndarray]
) -> np.ndarray:
    """Return how much the objective rises without each mask's terms, or NaN where a fit did not converge.

    `full.rows` lack the terms that were left out as collinear, so those cannot return in a reduced model.
    """
    assert full.solution
    optimum, H = full.solution.path[-1], full.solution.hessian
    if full.solution.separating_direction is not None:
        H = compute_hessian(full.problem, optimum)
    H_inverse = None if H is None else solve_cholesky(H, np.eye(len(H)))
    objectives = []
    for mask in track_progress(masks):
        fixed = np.unique(full.problem.weight_indices[:, 1:][:, mask])
        objective = np.nan if H_inverse is None else find_reduced_minimum(full.problem, optimum, H_inverse, fixed)
        if np.isnan(objective):  # the full model's optimum is too far away
            rows = full.rows._replace(X=full.rows.X.compress(~mask, axis=1))
            objective = _get_minimum(train_model(settings, rows, compute_moments(rows.X, rows.counts)).solution)
        objectives.append(objective)
    return np.array(objectives) - _get_minimum(full.solution)


def _get_minimum(solution: Solution | None) -> float:
    """Return the objective at the optimum, or its limit under partial separation. Otherwise return NaN."""
    if solution and (solution.converged or solution.separating_direction is not None):
        return solution.objective
    return np.nan


def _compute_firth_increases(settings: Hyperparameters, full: TrainingResult, masks: list[np.ndarray]) -> np.ndarray:
    """Return how much Firth's objective rises with each mask's slopes fixed at 0, under the full model's prior.

    It has local optima, so each reduced model takes the best of several starts. One that beats the full fit shows
    that fit to be a local optimum, and restarts it.
    """
    if not (full.solution and full.solution.converged):
        return np.full(len(masks), np.nan)
    problem, case_count = full.problem, full.rows.counts.sum()
    descend = partial(find_local_optimum, problem, max_iterations=settings.epochs, case_count=case_count)
    minimum, objectives = _get_minimum(full.solution), []
    ridge_weights = fit_ridge(problem, RIDGE_STRENGTHS[0] / case_count)
    for mask in track_progress(masks):
        free = np.append(True, ~mask)
        starts = [project_optimum(full.solution, free), ridge_weights * free, problem.make_neutral_weights()]
        reduced = min((descend(start, free=free) for start in track_progress(starts)), key=_rank_solution)
        objectives.append(_get_minimum(reduced))
        if reduced.objective < minimum:
            minimum = _get_minimum(descend(reduced.path[-1]))
    return np.array(objectives) - minimum


def _rank_solution(solution: Solution) -> tuple[bool, float]:
    return not solution.converged, solution.objective


def _find_droppable_effects(encoder: Encoder, is_fitted: np.ndarray) -> dict[str, np.ndarray]:
    """Return a term mask for each column or product that no higher-order product with a fitted term contains."""
    effects = {term.columns: term.effect for term in encoder.terms}
    products = {tuple(sorted(term.columns)) for term in compress(encoder.terms, is_fitted)}
    contained: set[tuple[str, ...]] = set()
    while products := {product[:j] + product[j + 1 :] for product in products for j in range(len(product))} - contained:
        contained |= products
    effect_indices = {columns: index for index, columns in enumerate(effects)}
    term_effects = np.array([effect_indices[term.columns] for term in encoder.terms])
    return {
        name: term_effects == effect_indices[columns]
        for columns, name in effects.items()
        if tuple(sorted(columns)) not in contained
    }
