"""The minimum of the objective with some weights fixed at 0, found from the full model's optimum and Hessian.

Each step takes one gradient, where a new fit would take several Hessians.
"""

from functools import partial

import numpy as np

from logreg.progress import track_progress
from logreg.trainer.algebra import CurvatureMemory, solve_cholesky
from logreg.trainer.newton import evaluate_objective, run_line_search
from logreg.trainer.problem import Problem

MAX_STEPS = 40
MIN_DECREMENT = 1e-12


def find_reduced_minimum(problem: Problem, optimum: np.ndarray, H_inverse: np.ndarray, fixed: np.ndarray) -> float:
    """Return the least objective with the weights at the indices `fixed` at 0, or NaN if L-BFGS does not reach it."""
    # In the quadratic model at the optimum, moving the fixed weights by d moves all weights by response @ d.
    response = solve_cholesky(H_inverse[np.ix_(fixed, fixed)], H_inverse[fixed]).T

    def apply_constraint(weights: np.ndarray) -> np.ndarray:
        projected = weights - response @ weights[fixed]
        projected[fixed] = 0
        return projected

    evaluate, memory = partial(evaluate_objective, problem), CurvatureMemory()
    current = evaluate(apply_constraint(optimum))
    if not np.isfinite(current.objective):
        return np.nan
    for _ in track_progress(range(MAX_STEPS), may_end_early=True):
        step = -memory.solve(current.gradient, lambda gradient: apply_constraint(H_inverse @ gradient))
        decrement = -current.gradient.dot(step)
        if abs(decrement) < MIN_DECREMENT:
            return current.objective - decrement / 2
        if not (accepted := run_line_search(evaluate, current, step, decrement)):
            break
        memory.append(accepted.weights - current.weights, accepted.gradient - current.gradient)
        current = accepted
    return np.nan
