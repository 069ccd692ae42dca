"""Training on encoded rows: dispatch to descent, Newton's method, L-BFGS or Firth's fit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from logreg.errors import DataError
from logreg.estimator.hyperparameters import Hyperparameters
from logreg.estimator.scaling import Scaling
from logreg.estimator.solver_choice import Solver, choose_solver
from logreg.limits import MAX_NEWTON_PARAMETERS
from logreg.trainer.algebra import find_independent_columns
from logreg.trainer.descent import run_descent
from logreg.trainer.firth import fit_firth
from logreg.trainer.kernels.blocks import map_blocks
from logreg.trainer.kernels.jit import make_read_only
from logreg.trainer.kernels.warm_start import compute_warm_start, needs_warm_start
from logreg.trainer.lbfgs import fit_lbfgs
from logreg.trainer.newton import OBJECTIVE_TOLERANCE, STEP_TOLERANCE, Iterate, Solution, evaluate_objective, fit_newton
from logreg.trainer.problem import Family, Problem, build_weight_layout, count_weights, flatten_score_matrix
from logreg.trainer.state import History, select_recorded_steps

SEPARATED_TOTAL_LOSS = 1e-3  # below this, every row gives its true class a probability above 99.9%
# From this many rows × weights, the last step may change a score by 0.001: 1.3 times as fast at 100,000 × 20.
MIN_LOOSE_TOLERANCE_WORK = 150_000
MAX_WARM_START_ITERATIONS = 16  # of L-BFGS; with two of Newton's and a reset, fewer than MIN_LBFGS_EPOCHS
MAX_WARM_START_WEIGHT = 15.0  # of a standardised term; a larger one suggests separation
MAX_FIRTH_WORK = 1e9  # rows × weights², the cost of one iteration
MAX_INITIAL_COST_RATIO = 3.0  # to log(classes); above it the probabilities saturate, and have little curvature


class InitSizeError(DataError):
    """The parameter `init` lists more or fewer weights than the model has."""


class EncodedRows(NamedTuple):
    """Encoded rows, with the family of the model to fit."""

    family: int
    n_classes: int
    X: np.ndarray  # (rows, terms)
    y: np.ndarray  # class indices
    counts: np.ndarray  # sample weights

    def compute_total_loss(self, cost: float) -> float:
        """Return an upper bound on each row's loss, given the mean `cost`: the sum with weights of at least 1."""
        return cost * self.counts.sum() / min(self.counts.min(), 1)

    def is_completely_separated(self, cost: float) -> bool:
        """Return whether the total loss is below log 2, so that every true class has a probability above 0.5."""
        return bool(self.compute_total_loss(cost) < np.log(2))


class InitialModel(NamedTuple):
    """Initial weights with their units, so that they give the same scores under any standardisation."""

    matrix: np.ndarray  # (scores, 1 + terms)
    units: Scaling


class TrainingResult(NamedTuple):
    """The result of one optimizer on one set of rows."""

    term_mask: np.ndarray  # a mask of the terms that were trained on
    units: Scaling  # of the history's weights
    history: History
    rows: EncodedRows
    problem: Problem
    problem_units: Scaling  # Newton's method chooses its units, regardless of `standardize`
    solution: Solution | None  # Newton's


def make_problem(rows: EncodedRows, settings: Hyperparameters | None = None) -> Problem:
    """Return the problem that `settings` define. Without `settings` it has no penalty or class weights."""
    weight_indices = build_weight_layout(rows.family, rows.n_classes, rows.X.shape[1])
    n_scores, weight_count = len(weight_indices), count_weights(weight_indices)
    l1, l2, row_weights = np.zeros(weight_count), np.zeros(weight_count), rows.counts
    if settings:
        l1[n_scores:], l2[n_scores:] = settings.l1, settings.l2
        if settings.class_weight == "balanced":
            row_weights = row_weights / np.maximum(np.bincount(rows.y, row_weights), 1e-300)[rows.y]
        elif settings.class_weight:
            row_weights = row_weights * np.array(settings.class_weight)[rows.y]
    row_weights = row_weights * (len(row_weights) / row_weights.sum())
    return Problem(
        int(rows.family), n_scores, make_read_only(np.ascontiguousarray(rows.X)), rows.y, row_weights, l1, l2
    )


def compute_cost(weights: np.ndarray, objective: float, rows: EncodedRows, settings: Hyperparameters) -> float:
    """Return the mean log loss of `weights`, which is `objective` unless there is a penalty, class weight or prior."""
    if settings.penalised or settings.class_weight or settings.firth:
        return evaluate_objective(make_problem(rows), weights).objective
    return objective


def train_model(
    settings: Hyperparameters,
    rows: EncodedRows,
    moments: Scaling,
    update_count: int | None = None,
    previous: Solution | None = None,
    initial: InitialModel | None = None,
) -> TrainingResult:
    """Train on the non-constant terms. `moments` describes `rows.X`, which is overwritten unless it is read-only.

    For a learning curve, `update_count` replaces a descent's epochs, `previous` is Newton's fit to fewer rows, and
    `initial` replaces `settings.init`.
    """
    term_mask = moments.scale > 0
    if initial:
        initial = _drop_terms(initial, moments.centre, term_mask)
    if not term_mask.all():
        rows, moments = rows._replace(X=rows.X.compress(term_mask, axis=1)), moments.select(term_mask)
    if settings.optimizer == "newton":
        return _train_newton(settings, rows, moments, term_mask, previous, initial)
    units = moments if settings.standardize else Scaling.identity(rows.X.shape[1])
    rows = rows._replace(X=units.apply(rows.X)) if settings.standardize else rows
    problem, descent = make_problem(rows, settings), settings.to_descent_settings(len(rows.y))
    start = _make_initial_weights(problem, _replace_init(settings, initial, rows, units))
    keep_history, should_stop = update_count is None, _make_stopping_rule(settings, rows, start)
    update_count = update_count or settings.epochs * ceil(len(rows.y) / descent.batch_size)
    history, _ = run_descent(problem, descent, start, update_count, should_stop, keep_history)
    return TrainingResult(term_mask, units, history, rows, problem, units, None)


def _drop_terms(initial: InitialModel, mean: np.ndarray, term_mask: np.ndarray) -> InitialModel:
    """Keep the terms in `term_mask`. Each other term's contribution at its `mean` moves into the intercepts."""
    units = Scaling(np.where(term_mask, initial.units.centre, mean), initial.units.scale)
    return InitialModel(
        initial.units.convert(initial.matrix, units)[:, np.append(True, term_mask)], units.select(term_mask)
    )


def _replace_init(
    settings: Hyperparameters, initial: InitialModel | None, rows: EncodedRows, units: Scaling
) -> Hyperparameters:
    """Return the settings with `init` set to `initial` in `units`, or unchanged if `initial` is None."""
    if initial is None:
        return settings
    weight_indices = build_weight_layout(rows.family, rows.n_classes, rows.X.shape[1])
    return replace(
        settings, init=tuple(flatten_score_matrix(initial.units.convert(initial.matrix, units), weight_indices))
    )


def _make_initial_weights(problem: Problem, settings: Hyperparameters) -> np.ndarray:
    weights = problem.make_neutral_weights()
    if settings.init == "uniform":
        first = problem.n_scores if problem.family == Family.ORDINAL else 0  # cut points stay in order
        weights[first:] = np.random.default_rng(settings.seed).random(len(weights) - first)
    elif settings.init != "zeros":
        if len(settings.init) != len(weights):
            raise InitSizeError(
                f"init has {len(settings.init)} weights, and the model has {len(weights)}. Give one each."
            )
        weights[:] = settings.init
        if not problem.has_ordered_cut_points(weights):
            raise DataError("init has an ordinal model's intercepts out of order. Make each lower than the last.")
    return weights


def _make_stopping_rule(
    settings: Hyperparameters, rows: EncodedRows, start: np.ndarray
) -> Callable[[np.ndarray], bool] | None:
    """Return a predicate on an epoch's weights for `tolerance` and `target_cost`, or None if both are 0."""
    if not (settings.tolerance or settings.target_cost):
        return None
    unpenalised = make_problem(rows)
    cost = evaluate_objective(unpenalised, start).objective

    def should_stop(weights: np.ndarray) -> bool:
        nonlocal cost
        previous_cost, cost = cost, evaluate_objective(unpenalised, weights).objective
        return abs(previous_cost - cost) < settings.tolerance or (
            settings.target_cost > 0 and cost <= settings.target_cost
        )

    return should_stop


def _train_newton(
    settings: Hyperparameters,
    rows: EncodedRows,
    moments: Scaling,
    term_mask: np.ndarray,
    previous: Solution | None,
    initial: InitialModel | None,
) -> TrainingResult:
    """Train by Newton's method. It is affine invariant, so it runs in units that minimise rounding error."""
    terms = rows.X.shape[1]
    weight_count = count_weights(build_weight_layout(rows.family, rows.n_classes, terms))
    _check_size(settings, rows, weight_count)
    if rows.X.size > 1e5 and max(np.abs(moments.centre).max(), np.abs(moments.scale - 1).max()) < 0.5:
        # The terms are nearly standardised. Skipping the copy is 1.3 times as fast at 100,000 × 20.
        solver_units = Scaling.identity(terms)
    else:
        solver_units = (
            _replace_outlying_centres(rows.X, moments) if settings.penalised and not settings.standardize else moments
        )
        rows = rows._replace(X=solver_units.apply(rows.X))
    if previous and len(previous.path[-1]) != weight_count:
        previous = None
    # If fewer rows had no collinear terms, these have none either.
    if (
        settings.is_maximum_likelihood
        and not previous
        and not (is_independent := _find_independent_terms(rows.X)).all()
    ):
        if initial:
            initial = _drop_terms(initial, moments.centre, is_independent)
        rows, moments, solver_units = (
            rows._replace(X=rows.X.compress(is_independent, axis=1)),
            moments.select(is_independent),
            solver_units.select(is_independent),
        )
        term_mask[term_mask] = is_independent
    units = moments if settings.standardize else Scaling.identity(rows.X.shape[1])
    settings = _replace_init(settings, initial, rows, units)

    problem, solution = _solve_in_units(solver_units, units, settings, rows, previous, OBJECTIVE_TOLERANCE)
    has_stalled = not (solution.converged or rows.is_completely_separated(solution.objective))
    if has_stalled and (shift := _find_median_shift(rows.X)):
        rows = rows._replace(X=shift.apply(rows.X))
        solver_units = Scaling(solver_units.centre + shift.centre * solver_units.scale, solver_units.scale)
        problem, solution = _solve_in_units(solver_units, units, settings, rows, None, OBJECTIVE_TOLERANCE / 1e6)

    steps, weight_indices = select_recorded_steps(len(solution.path) - 1, 1, len(problem.l1)), problem.weight_indices
    path = flatten_score_matrix(
        solver_units.convert(np.array(solution.path)[steps][:, weight_indices], units), weight_indices
    )
    return TrainingResult(
        term_mask, units, History(steps, steps.astype(float), path), rows, problem, solver_units, solution
    )


def _check_size(settings: Hyperparameters, rows: EncodedRows, weight_count: int) -> None:
    if settings.firth and len(rows.y) * weight_count**2 > MAX_FIRTH_WORK:
        raise DataError(
            f"Firth's fit of {weight_count:,} weights to {len(rows.y):,} rows would take too long. "
            "Choose fewer terms, or an l2 penalty instead."
        )


def _solve_in_units(
    solver_units: Scaling,
    units: Scaling,
    settings: Hyperparameters,
    rows: EncodedRows,
    previous: Solution | None,
    objective_tolerance: float,
) -> tuple[Problem, Solution]:
    """Solve with `rows` and the result in `solver_units`. The start and penalties of `settings` are in `units`."""
    problem = make_problem(rows, settings)
    weight_indices = problem.weight_indices
    if settings.penalised:
        ratio = np.minimum(units.scale / solver_units.scale, 1e100)
        problem.l1[weight_indices[:, 1:]] *= ratio
        problem.l2[weight_indices[:, 1:]] *= ratio**2
    if previous and previous.converged:  # a learning curve needs few digits, and its optima are close together
        return problem, _run_solver(settings, rows, problem, previous.path[-1], 1e-2, objective_tolerance)
    start = flatten_score_matrix(
        units.convert(_make_initial_weights(problem, settings)[weight_indices], solver_units), weight_indices
    )
    return problem, _run_solver(settings, rows, problem, start, STEP_TOLERANCE, objective_tolerance)


def _run_solver(
    settings: Hyperparameters,
    rows: EncodedRows,
    problem: Problem,
    start: np.ndarray,
    step_tolerance: float,
    objective_tolerance: float,
) -> Solution:
    """Run Newton's method, L-BFGS or Firth's fit, after resetting a saturated start and taking any warm start."""
    path, stopping_rule = [start], _make_stopping_rule(settings, rows, start)
    if start.any() and evaluate_objective(problem, start).objective > MAX_INITIAL_COST_RATIO * np.log(rows.n_classes):
        path.append(problem.make_neutral_weights())
    if settings.firth:
        solution = fit_firth(problem, path[-1], settings.epochs - len(path) + 1, rows.counts.sum())
        return solution._replace(path=path + solution.path[1:])

    def should_stop(iterate: Iterate) -> bool:
        if stopping_rule and stopping_rule(iterate.weights):
            return True
        if settings.penalised or iterate.objective >= 0.1:
            return False
        return (
            rows.compute_total_loss(compute_cost(iterate.weights, iterate.objective, rows, settings))
            < SEPARATED_TOTAL_LOSS
        )

    solver = choose_solver(settings, problem.family, len(rows.y), len(start))
    if solver == Solver.LBFGS:
        can_form_hessian = len(start) <= MAX_NEWTON_PARAMETERS
        max_iterations = settings.epochs // 2 if can_form_hessian else settings.epochs
        solution = fit_lbfgs(problem, path[-1], max_iterations - len(path) + 1, should_stop)
        path += solution.path[1:]
        if solution.converged or not can_form_hessian:  # otherwise Newton's method continues
            return solution._replace(path=path)
    has_warm_start = solver != Solver.LBFGS and needs_warm_start(problem) and not stopping_rule
    # With l1, a tiny step can change which weights are 0.
    if has_warm_start and len(rows.y) * len(start) > MIN_LOOSE_TOLERANCE_WORK and not settings.l1:
        step_tolerance = max(step_tolerance, 1e-3)
    min_decrement = (step_tolerance / 15) ** 2
    run_newton = partial(
        fit_newton,
        problem,
        should_stop=should_stop,
        step_tolerance=step_tolerance,
        objective_tolerance=objective_tolerance,
    )
    if solver == Solver.LBFGS_THEN_NEWTON:
        approach = fit_lbfgs(
            problem, path[-1], MAX_WARM_START_ITERATIONS, partial(_is_likely_separated, rows), min_decrement / 20
        )
        if approach.final and _has_unique_optimum(solution := run_newton(approach.final, 2)):
            return solution._replace(path=path + approach.path[1:] + solution.path[1:])
        # The classes may be separated. Detecting that relies on Newton's own steps, so it starts again.
    iterates = compute_warm_start(problem, path[-1], min_decrement)[: settings.epochs // 2] if has_warm_start else []
    path += [iterate.weights for iterate in iterates]
    iterate = iterates[-1] if iterates else evaluate_objective(problem, path[-1])
    solution = run_newton(iterate, settings.epochs - len(path) + 1)
    return solution._replace(path=path + solution.path[1:])


def _is_likely_separated(rows: EncodedRows, iterate: Iterate) -> bool:
    return rows.is_completely_separated(iterate.objective) or np.abs(iterate.weights).max() > MAX_WARM_START_WEIGHT


def _has_unique_optimum(solution: Solution) -> bool:
    return solution.hessian is not None and bool(find_independent_columns(solution.hessian).all())


def _replace_outlying_centres(X: np.ndarray, moments: Scaling) -> Scaling:
    """Return `moments`, with the median as the centre of each column whose mean an outlier has moved far from it.

    Subtracting such a mean would round away the differences between the other rows.
    """
    sample = X[:: 1 + len(X) // 100]
    median = np.median(sample, axis=0)
    spread = np.median(np.abs(sample - median), axis=0)
    is_far = (spread > 0) & (spread < 1e-3 * np.abs(moments.centre - median))
    return moments._replace(centre=np.where(is_far, median, moments.centre))


def _find_median_shift(X: np.ndarray) -> Scaling | None:
    """Return a shift to the medians if an outlier such as 999999999 has collapsed a standardised column, or None."""
    sample = X[:: 1 + len(X) // 1000]
    median = np.median(sample, axis=0)
    distance = np.abs(sample - median)
    is_collapsed = ((distance > 0) & (distance < 1e-5)).mean(axis=0) > 0.1
    return Scaling(median, np.ones(len(median))) if is_collapsed.any() else None


def _find_independent_terms(X: np.ndarray) -> np.ndarray:
    """Return a mask of the columns that are linearly independent of the intercept and earlier columns."""
    if (stride := len(X) // (4 * X.shape[1] + 500)) > 1:
        # Independence in a subsample implies it in all the rows, unless a column is nearly constant there.
        # This makes a fit to 20,000 × 200 about 1.4 times as fast.
        sample = _compute_covariance(X[::stride].copy())
        if (sample.diagonal() > 1e-3).all() and (is_independent := find_independent_columns(sample)).all():
            return is_independent
    return find_independent_columns(_compute_covariance(X))


def _compute_covariance(X: np.ndarray) -> np.ndarray:
    mean = np.ones(len(X)).dot(X) / len(X)
    return sum(map_blocks(lambda rows: X[rows].T.dot(X[rows]), *X.shape)) / len(X) - mean[:, None] * mean
