"""Newton's method: step to the minimum of the local quadratic model, with a backtracking line search."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from logreg.progress import track_progress
from logreg.trainer.algebra import solve_cholesky
from logreg.trainer.gradient import compute_gradient
from logreg.trainer.hessian import compute_hessian
from logreg.trainer.kernels.blocks import compute_block_mean, map_blocks
from logreg.trainer.kernels.jit import compiled
from logreg.trainer.kernels.matrix_products import make_scratch
from logreg.trainer.lasso import compute_lasso_step
from logreg.trainer.problem import Problem, apply_score_matrix, slice_rows

STEP_TOLERANCE = 1e-6  # on the last step's largest change of a score; the remaining error is about its square
OBJECTIVE_TOLERANCE = 1e-11  # on the Newton decrement, the predicted decrease of the objective
BALANCE_TOLERANCE = 1e-3  # on a subgradient, relative to the penalty's
SMALL_DECREMENT = 1e-8  # below it, an iteration tests for convergence


@dataclass(eq=False, slots=True)
class Iterate:
    weights: np.ndarray
    objective: float
    gradient: np.ndarray  # without l1, which has no derivative at 0


class Solution(NamedTuple):
    path: list[np.ndarray]  # the weights at the start and after each iteration
    objective: float
    converged: bool = False
    hessian: np.ndarray | None = None  # at the optimum, if the solver reached it and forms the Hessian
    separating_direction: np.ndarray | None = None  # along which the loss decreases without reaching a minimum
    final: Iterate | None = None  # at the end of `path`, if the solver evaluated it
    is_multimodal: bool = False  # Firth's restarts found different local optima


def compute_newton_step(problem: Problem, current: Iterate, H: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the step −H⁻¹ · gradient, and the decrement: the decrease in the objective that its slope predicts."""
    if problem.l1[-1] > 0:
        return compute_lasso_step(H, current.gradient, problem.l1, current.weights)
    step = -solve_cholesky(H, current.gradient)
    return step, -current.gradient.dot(step)


def compute_subgradient(problem: Problem, current: Iterate) -> np.ndarray:
    """Return the gradient with l1, which is 0 at the optimum. At a weight of 0, l1 offsets up to its size of it."""
    if not problem.l1[-1]:
        return current.gradient
    offset = np.minimum(np.maximum(-current.gradient, -problem.l1), problem.l1)
    return current.gradient + np.where(current.weights == 0, offset, np.copysign(problem.l1, current.weights))


def _is_penalised_optimum(problem: Problem, current: Iterate) -> bool:
    """Return whether each slope's subgradient is negligible beside its penalty's, which holds in any units.

    A small decrement is no proof of an optimum: one distant row can supply nearly all the curvature.
    """
    penalty_gradient = problem.l1 + problem.l2 * np.abs(current.weights)
    is_balanced = np.abs(compute_subgradient(problem, current)) <= BALANCE_TOLERANCE * penalty_gradient
    is_near_zero = current.objective < SMALL_DECREMENT  # so no step can gain more than that
    return problem.penalised and bool(is_near_zero or is_balanced[problem.n_scores :].all())


def run_line_search[T: Iterate](
    evaluate: Callable[[np.ndarray], T], current: T, step: np.ndarray, decrement: float
) -> T | None:
    """Halve `step` until the objective decreases enough (Armijo's rule). Return None if it never does."""
    for _ in range(100):
        trial = evaluate(current.weights + step)
        if trial.objective <= current.objective - 1e-4 * decrement + 1e-12:
            return trial
        step, decrement = step / 2, decrement / 2
    return None


def fit_newton(
    problem: Problem,
    current: Iterate,
    max_iterations: int,
    should_stop: Callable[[Iterate], bool] = lambda _: False,
    step_tolerance: float = STEP_TOLERANCE,
    objective_tolerance: float = OBJECTIVE_TOLERANCE,
) -> Solution:
    """Iterate until a step changes no score by more than `step_tolerance`, or the classes prove to be separated."""
    path, previous_decrement, is_stopping = [current.weights], np.inf, False
    evaluate = partial(evaluate_objective, problem)
    for _ in track_progress(range(max_iterations), may_end_early=True):
        H = compute_hessian(problem, current.weights)
        step, decrement = compute_newton_step(problem, current, H)
        if decrement < -SMALL_DECREMENT:  # an ill-conditioned l1 step can point uphill, which is not convergence
            break
        if decrement < max(step_tolerance**2, SMALL_DECREMENT):
            change = compute_max_score_change(problem, step)
            # The decrement falls quadratically near an optimum. Under separation it falls only linearly,
            # and each step still changes some score by 1 or more.
            is_stalled = previous_decrement / 20 < decrement < objective_tolerance or decrement < objective_tolerance**2
            if change < step_tolerance or (is_stalled and (change < 1e-3 or _is_penalised_optimum(problem, current))):
                return Solution([*path, current.weights + step], current.objective - decrement / 2, True, H)
            if is_stalled and change > 0.5 and not problem.penalised:
                return Solution(path, current.objective, separating_direction=step)
        if is_stopping or not (accepted := run_line_search(evaluate, current, step, decrement)):
            break
        current, previous_decrement = accepted, decrement
        path.append(current.weights)
        is_stopping = should_stop(current)  # one more iteration tests for convergence
    return Solution(path, current.objective)


def evaluate_objective(problem: Problem, weights: np.ndarray) -> Iterate:
    """Return the objective and its gradient over all rows. Cut points out of order make the objective infinite."""
    loss_and_gradient = compute_block_mean(lambda block: _compute_loss_and_gradient(block, weights), problem)
    objective = loss_and_gradient[0] + problem.compute_penalty(weights) if problem.penalised else loss_and_gradient[0]
    return Iterate(
        weights, float(objective) if problem.has_ordered_cut_points(weights) else np.inf, loss_and_gradient[1:]
    )


def _compute_loss_and_gradient(problem: Problem, weights: np.ndarray) -> np.ndarray:
    loss_and_gradient = np.empty(1 + len(weights))
    loss_and_gradient[0] = _compute_full_gradient(problem, weights, loss_and_gradient[1:], make_scratch(problem))
    return loss_and_gradient


@compiled
def _compute_full_gradient(problem: Problem, weights: np.ndarray, gradient: np.ndarray, scratch: np.ndarray) -> float:
    rows = slice_rows(problem, 0, len(problem.y))  # all rows, with the array types that descent compiles for
    return compute_gradient(rows, weights, gradient, scratch)


def compute_max_score_change(problem: Problem, step: np.ndarray) -> float:
    """Return the largest absolute change that `step` makes to any score of any row."""
    matrix, X = step[problem.weight_indices], problem.X
    return max(map_blocks(lambda rows: np.abs(apply_score_matrix(X[rows], matrix)).max(), len(X), len(step)))
