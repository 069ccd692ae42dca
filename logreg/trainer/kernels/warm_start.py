"""Warm start for Newton's method on many rows, where one Hessian costs as much as many gradients.

It fits a subsample, and continues on all rows by BFGS from the subsample's Hessian. Newton's method then needs about
one iteration instead of six, which is three times as fast at 100,000 × 20.
"""

from functools import partial

import numpy as np

from logreg.trainer.algebra import apply_bfgs_update
from logreg.trainer.hessian import compute_hessian
from logreg.trainer.newton import Iterate, compute_newton_step, evaluate_objective, run_line_search
from logreg.trainer.problem import Problem

MIN_WARM_START_WORK = 40_000  # rows × weights
SAMPLE_STRIDE = 5 * 2**0.5  # about 7, but irrational, so that it matches no period in the rows


def needs_warm_start(problem: Problem) -> bool:
    row_count, weight_count = len(problem.y), len(problem.l1)
    return row_count * weight_count > MIN_WARM_START_WORK and row_count > 10 * weight_count


def can_subsample(row_count: int, weight_count: int) -> bool:
    """Return whether a subsample has enough rows for its Hessian to resemble that of all the rows."""
    return row_count > max(MIN_WARM_START_WORK / weight_count, SAMPLE_STRIDE * 10 * weight_count)


def compute_warm_start(problem: Problem, start: np.ndarray, min_decrement: float) -> list[Iterate]:
    """Return iterates from `start`, until the decrement is below `min_decrement` or stops falling quickly."""
    path, sample = [], _select_subsample(problem)
    sampling_error = len(start) / len(problem.y)  # a closer fit to the sample is no closer to all the rows
    if sample and (sample_path := compute_warm_start(sample, start, sampling_error)):
        current = evaluate_objective(problem, sample_path[-1].weights)
        if current.objective < np.log(problem.n_classes) + 0.1:  # the subsample's optimum is usable
            path, H = [current], compute_hessian(sample, current.weights)
    if not path:
        current, H = evaluate_objective(problem, start), compute_hessian(problem, start)
    previous_decrement = np.inf
    while True:
        step, decrement = compute_newton_step(problem, current, H)
        is_progressing = min_decrement < decrement < previous_decrement / 3
        if not is_progressing or not (
            accepted := run_line_search(partial(evaluate_objective, problem), current, step, decrement)
        ):
            return path
        H, current, previous_decrement = (
            apply_bfgs_update(H, accepted.weights - current.weights, accepted.gradient - current.gradient),
            accepted,
            decrement,
        )
        path.append(current)


def _select_subsample(problem: Problem) -> Problem | None:
    """Return a systematic sample of the rows, or None if they are few or it would miss a class or a rare level."""
    row_count = len(problem.y)
    if not can_subsample(row_count, len(problem.l1)):
        return None
    sample = problem.select_rows((np.arange(row_count // SAMPLE_STRIDE) * SAMPLE_STRIDE).astype(int))
    min_class_count = np.bincount(sample.y, minlength=problem.n_classes).min()
    return sample if min_class_count >= 5 and (sample.X[0] != sample.X).any(axis=0).all() else None
