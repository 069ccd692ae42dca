"""L-BFGS: Newton's method for wide models, with H⁻¹ estimated from the last steps and their changes of gradient.

With l1, a step moves only the weights that are free to move, and a weight that would change sign stops at 0.
"""

from collections.abc import Callable

import numpy as np

from logreg.progress import track_progress
from logreg.trainer.algebra import CurvatureMemory
from logreg.trainer.kernels.mixed_precision import MixedPrecisionObjective, ScoredIterate
from logreg.trainer.kernels.preconditioner import Preconditioner
from logreg.trainer.newton import Iterate, Solution, compute_subgradient, run_line_search
from logreg.trainer.problem import Family, Problem, flatten_score_matrix

STEPS_PER_ITERATION = 8  # an iteration is one entry of the path, and gains about as much as one of Newton's
GAP_TOLERANCE = 1e-7  # on an upper bound of objective − minimum; the gap itself is several times smaller
MAX_WEIGHT_STEP = 10.0  # where the objective is flat, the estimate can ask for a step too long for float32
ROUNDING_DECREMENT = 2e-9  # below it, each iteration ends by discarding float32's accumulated error


def fit_lbfgs(
    problem: Problem,
    start: np.ndarray,
    max_iterations: int,
    should_stop: Callable[[Iterate], bool] = lambda _: False,
    min_decrement: float = 0.0,
) -> Solution:
    """Minimise a binary or softmax objective to within `GAP_TOLERANCE`. The terms must be roughly standardised.

    As a warm start for Newton's method, it converges instead when the decrement is below `min_decrement`.
    """
    objective, memory = MixedPrecisionObjective(problem), CurvatureMemory()
    initial = current = objective.evaluate(_remove_slope_shift(problem, start))
    preconditioner, path = Preconditioner(problem, objective.X_float32, current.scores), [start]

    def compute_step(current: Iterate) -> tuple[np.ndarray, float, float]:
        """Return the step, its decrement, and the remaining error as a multiple of its tolerance."""
        step, decrement = compute_lbfgs_step(problem, current, memory, preconditioner.solve)
        if min_decrement:
            return step, decrement, decrement / min_decrement
        return step, decrement, compute_gap_bound(problem, current, step) / GAP_TOLERANCE

    for _ in track_progress(range(max_iterations), may_end_early=True):
        previous, decrements = current, []
        for _ in range(STEPS_PER_ITERATION):
            step, decrement, error = compute_step(current)
            if error < 1 and not current.is_exact and current is not initial:  # confirm it in float64
                current = objective.evaluate_exactly(current.weights)
                step, decrement, error = compute_step(current)
            if error < 1 and current.is_exact:
                return Solution([*path, current.weights], current.objective, converged=True, final=current)
            if not (accepted := _search_line(objective, current, step, decrement)):
                return Solution(path, objective.evaluate_exactly(path[-1]).objective)
            memory.append(accepted.weights - current.weights, accepted.gradient - current.gradient)
            current = accepted
            decrements.append(decrement)
        if _has_stalled(problem, previous, current):
            break
        if decrement < ROUNDING_DECREMENT or previous.objective - current.objective < sum(decrements) / 20:
            current = objective.evaluate_exactly(current.weights)  # rounding error may be misleading the search
        path.append(current.weights)
        if should_stop(current):
            break
        preconditioner.update(current, decrements, final_decrement=decrement / max(error, 1))
    return Solution(path, objective.evaluate_exactly(path[-1]).objective)


def compute_lbfgs_step(
    problem: Problem, current: Iterate, memory: CurvatureMemory, solve_initial: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, float]:
    """Return the estimate of −H⁻¹ · gradient, and the decrement. `solve_initial` applies a rough H⁻¹."""
    gradient = compute_subgradient(problem, current)
    if problem.l1[-1] > 0:
        is_free = (current.weights != 0) | (gradient != 0)
        step = -memory.restrict(is_free).solve(gradient, lambda vector: solve_initial(vector) * is_free, rescale=True)
    else:
        step = -memory.solve(gradient, solve_initial, rescale=True)
    step *= MAX_WEIGHT_STEP / max(np.abs(step).max(), MAX_WEIGHT_STEP)
    return step, -gradient.dot(step)


def _search_line(
    objective: MixedPrecisionObjective, current: ScoredIterate, step: np.ndarray, decrement: float
) -> ScoredIterate | None:
    """Run the line search. Under l1, each weight keeps its sign, and a weight of 0 may only move downhill."""
    l1 = objective.problem.l1

    def evaluate_trial(weights: np.ndarray) -> ScoredIterate:
        if l1[-1] > 0:
            signs = np.where(current.weights == 0, -current.gradient, current.weights)
            weights[(weights * signs < 0) & (l1 > 0)] = 0
        return objective.evaluate(weights, current)

    return run_line_search(evaluate_trial, current, step, decrement)


def compute_gap_bound(problem: Problem, current: Iterate, step: np.ndarray) -> float:
    """Return an upper bound on objective − minimum, from the gradient g. A small step alone would prove nothing."""
    gradient = compute_subgradient(problem, current)
    if problem.l2[-1] > 0 and not problem.l1[-1]:
        # The curvature is at least l2, so the gap is at most Σ g² / (2 · l2). The intercepts take the smallest l2.
        intercept_curvature = np.clip(problem.l2[problem.n_scores :].min(), 1e-20, 1e-3)
        return gradient.dot(gradient / np.maximum(problem.l2, intercept_curvature)) / 2
    if not problem.penalised and np.abs(step).max() > GAP_TOLERANCE:
        return np.inf  # there may be no minimum: under separation g tends to 0, but the steps stay long
    # By convexity the gap is at most ‖g‖ times the distance to the optimum, which by now is less than 1 + ‖weights‖.
    return float(np.linalg.norm(gradient) * (1 + np.linalg.norm(current.weights)))


def _has_stalled(problem: Problem, previous: Iterate, current: Iterate) -> bool:
    """Return whether neither the objective nor the gradient decreased, as happens under partial separation."""
    previous_size, size = (np.abs(compute_subgradient(problem, iterate)).max() for iterate in (previous, current))
    return current.objective > previous.objective - 1e-15 and size >= previous_size


def _remove_slope_shift(problem: Problem, weights: np.ndarray) -> np.ndarray:
    """Return the weights with the same probabilities and the least l2 penalty: softmax slopes that sum to 0."""
    matrix = weights[problem.weight_indices]
    if problem.family == Family.SOFTMAX and problem.l2[-1] > 0 and not problem.l1[-1]:
        matrix[:, 1:] -= matrix[:, 1:].mean(axis=0)
    return flatten_score_matrix(matrix, problem.weight_indices)
