"""Classification of a fit as converged, unconverged or separated, which decides what statistics are reported."""

from dataclasses import dataclass, replace

import numpy as np

from logreg.estimator.encoder import Encoder
from logreg.estimator.hyperparameters import Hyperparameters
from logreg.estimator.inference import FisherInformation
from logreg.estimator.separation import Separation, can_check_separation, describe_separation, detect_separation
from logreg.estimator.training import TrainingResult, compute_cost, make_problem
from logreg.limits import MAX_NEWTON_PARAMETERS
from logreg.trainer.algebra import find_independent_columns, solve_cholesky
from logreg.trainer.hessian import compute_hessian
from logreg.trainer.newton import Iterate, Solution, compute_max_score_change, evaluate_objective
from logreg.trainer.problem import Problem

GRADIENT_TOLERANCE = 1e-5  # on each element of a converged descent's gradient, for standardised terms
LOCAL_OPTIMA_NOTE = (
    "Firth's likelihood has several peaks on these rows. The fit is the highest that restarts found, and a missed peak "
    "can make an interval too narrow or a p-value too small. Fewer terms avoid that."
)


@dataclass(frozen=True, eq=False)
class Assessment:
    cost: float
    converged: bool
    information: FisherInformation | None  # None if standard errors would be invalid
    note: str | None = None  # the reason for that, or a limit of the fit
    separation: Separation | None = None
    unbounded: np.ndarray | bool = False  # which reported coefficients depend on where training stopped


def evaluate_fit(
    training: TrainingResult, settings: Hyperparameters, encoder: Encoder, term_deviations: np.ndarray
) -> Assessment:
    """Assess the end of `training`. `term_deviations` is each term's standard deviation in its original units."""
    rows, problem = training.rows, training.problem
    if training.solution:
        solution = training.solution
        converged, H = solution.converged, solution.hessian
    else:
        final = evaluate_objective(problem, training.history.weights[-1])
        solution = Solution([final.weights], final.objective)
        converged = _is_stationary(problem, final, term_deviations / training.units.scale)
        H = _compute_hessian_at_optimum(problem, final) if converged and not settings.penalised else None
    if solution.final and not settings.class_weight:  # this saves a pass over the rows
        cost = solution.objective - float(problem.compute_penalty(solution.path[-1]))
    else:
        cost = compute_cost(solution.path[-1], solution.objective, rows, settings)

    has_finite_optimum = H is not None or settings.penalised or settings.firth
    if not has_finite_optimum and (separated_fit := detect_separation(rows, solution, cost)):
        return _evaluate_separated_fit(training, settings, encoder, cost, separated_fit)
    if H is not None and not (settings.penalised or settings.class_weight):
        note = LOCAL_OPTIMA_NOTE if solution.is_multimodal else None
        return Assessment(cost, True, _build_information(training, encoder, H), note)
    reason = _explain_missing_standard_errors(training, settings, converged, cost)
    return Assessment(cost, converged, None, f"Standard errors are withheld: {reason}.")


def _evaluate_separated_fit(
    training: TrainingResult, settings: Hyperparameters, encoder: Encoder, cost: float, separated_fit: Solution
) -> Assessment:
    """Assess a separated fit. If only a few levels separate, the other coefficients keep their standard errors."""
    unpenalised, weights, direction = (
        make_problem(training.rows),
        separated_fit.path[-1],
        separated_fit.separating_direction,
    )
    separation = describe_separation(
        unpenalised, weights if direction is None else direction, direction is None, encoder.terms
    )
    if direction is None or not separation.local:
        return Assessment(cost, False, None, separation.note, separation, True)
    information = _build_information(
        training, encoder, compute_hessian(unpenalised, weights), compute_hessian(unpenalised, weights - 2 * direction)
    )
    unbounded = np.isnan(information.compute_standard_errors(information.build_coefficient_contrasts()))
    is_at_limit = separated_fit is training.solution and not settings.class_weight
    return Assessment(cost, False, information if is_at_limit else None, separation.note, separation, unbounded)


def _build_information(
    training: TrainingResult, encoder: Encoder, H: np.ndarray, earlier_hessian: np.ndarray | None = None
) -> FisherInformation:
    rows, encoder = training.rows, replace(encoder, units=training.problem_units)
    return FisherInformation(
        rows.counts.sum(), H, earlier_hessian, encoder, rows.family, training.problem.weight_indices
    )


def _explain_missing_standard_errors(
    training: TrainingResult, settings: Hyperparameters, converged: bool, cost: float
) -> str:
    if settings.penalised:
        return "a penalty pulls the coefficients towards 0. Set the L1 and L2 penalties to 0 to get them"
    if settings.class_weight:
        return "class weights count some rows more than once. Turn them off to get them"
    if len(training.problem.l2) > MAX_NEWTON_PARAMETERS:
        reason = f"the model has over {MAX_NEWTON_PARAMETERS:,} weights. Choose fewer features to get them"
        if training.solution and not converged:
            return f"{reason}. The fit has not converged either, as happens under separation. Add an L2 penalty"
        return reason
    if converged:
        return "the run has not converged to a single optimum. Newton's method finds it, or says why not"
    if training.solution:
        return "the run has not converged. Allow more epochs, and set tolerance and target_cost to 0"
    start, uniform_cost = training.history.weights[0], np.log(training.rows.n_classes)
    if cost <= (evaluate_objective(training.problem, start).objective if start.any() else uniform_cost):
        if can_check_separation(training.rows, len(start)):
            return "the run has not converged. Train for longer, or by Newton's method"
        return "the run has not converged, and is too large to check for separation. Train by Newton's method"
    advice = (
        "Lower the learning rate" if settings.standardize else "Lower the learning rate, or standardise the features"
    )
    return f"the run has not converged, and its cost rose. {advice}"


def _is_stationary(problem: Problem, final: Iterate, term_deviations: np.ndarray) -> bool:
    """Return whether the subgradient is within tolerance of 0. At a zero weight, l1 offsets the gradient."""
    subgradient = np.abs(final.gradient + problem.l1 * np.sign(final.weights)) - problem.l1 * (final.weights == 0)
    matrix = subgradient[problem.weight_indices]
    return bool(
        matrix[:, 0].max() < GRADIENT_TOLERANCE and (matrix[:, 1:] < GRADIENT_TOLERANCE * term_deviations).all()
    )


def _compute_hessian_at_optimum(problem: Problem, final: Iterate) -> np.ndarray | None:
    """Return the Hessian at `final` if it has full rank and Newton's step is negligible, and otherwise None."""
    if len(final.weights) > MAX_NEWTON_PARAMETERS:
        return None
    H = compute_hessian(problem, final.weights)
    if not find_independent_columns(H).all():
        return None
    return H if compute_max_score_change(problem, solve_cholesky(H, final.gradient)) < 1e-3 else None
