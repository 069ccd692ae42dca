"""Firth's fit of two classes: maximise the likelihood times Jeffreys' prior, √det(information).

The prior vanishes as weights grow, so the optimum is finite even where the classes are separated.
"""

from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import expit

from logreg.progress import track_progress
from logreg.trainer.algebra import CurvatureMemory, solve_cholesky
from logreg.trainer.hessian import compute_bernoulli_variance, compute_hessian
from logreg.trainer.kernels.blocks import compute_block_mean
from logreg.trainer.newton import (
    OBJECTIVE_TOLERANCE,
    Iterate,
    Solution,
    evaluate_objective,
    fit_newton,
    run_line_search,
)
from logreg.trainer.problem import Problem, apply_score_matrix

RIDGE_STRENGTHS = (3.0, 0.03, 30.0, 0.3, 1e-4)  # l2 × cases of the ridge fits that serve as starting points
MAX_RESTARTS = 150
MAX_RESTART_WORK = 1e9  # rows × weights², summed over the restarts
# These are differences in the penalised log-likelihood.
RESTART_TOLERANCE = 1e-3  # a restart ends when it predicts a smaller gain
SAME_OPTIMUM_TOLERANCE = 1e-2  # between two fits of one optimum
MIN_RESTART_GAIN = 1e-6  # for a restart to replace the best fit


@dataclass(eq=False, slots=True)
class FirthIterate(Iterate):
    hessian: np.ndarray  # of the loss alone: the information per case


def fit_firth(problem: Problem, start: np.ndarray, max_iterations: int, case_count: float) -> Solution:
    """Return the best optimum found from `start` and from restarts. `case_count` is the sum of the sample weights.

    The objective is not convex, and nearly separable rows can give it many local optima. If restarts from ridge fits
    disagree, the best fit is restarted with each slope in turn projected to 0, until none improves it.
    """
    descend = partial(find_local_optimum, problem, max_iterations=max_iterations, case_count=case_count)
    first = descend(start)
    if not first.converged:
        return first
    best, is_multimodal = first, False
    restart_limit = int(min(MAX_RESTARTS, MAX_RESTART_WORK / (len(problem.y) * len(start) ** 2)))
    slope_indices, failure_count = cycle(range(1, len(start))), 0
    for restart in track_progress(range(restart_limit), may_end_early=True):
        if restart < len(RIDGE_STRENGTHS):
            weights = fit_ridge(problem, RIDGE_STRENGTHS[restart] / case_count)
        elif is_multimodal and failure_count < len(start) - 1:
            weights = project_optimum(best, np.arange(len(start)) != next(slope_indices))
            failure_count += 1
        else:
            break
        candidate = descend(weights, tolerance=RESTART_TOLERANCE / case_count)
        if not candidate.converged:
            continue
        gain = case_count * (best.objective - candidate.objective)
        is_multimodal |= abs(gain) > SAME_OPTIMUM_TOLERANCE
        if gain > MIN_RESTART_GAIN and (candidate := descend(candidate.path[-1])).converged:
            best, failure_count = candidate, 0
    path = first.path if best is first else [*first.path, best.path[-1]]
    return best._replace(path=path, is_multimodal=is_multimodal)


def fit_ridge(problem: Problem, l2: float) -> np.ndarray:
    """Return approximately the weights that minimise the loss with an `l2` penalty on the slopes."""
    ridge = problem._replace(l2=np.append(0.0, np.full(len(problem.l2) - 1, l2)))
    start = evaluate_objective(ridge, ridge.make_neutral_weights())
    return fit_newton(ridge, start, 50, step_tolerance=1e-2).path[-1]


def project_optimum(optimum: Solution, free: np.ndarray) -> np.ndarray:
    """Return the minimum of the quadratic approximation at `optimum`, with the weights outside `free` fixed at 0."""
    assert optimum.hessian is not None
    H, weights = optimum.hessian, optimum.path[-1]
    projected = np.zeros(len(weights))
    projected[free] = solve_cholesky(H[np.ix_(free, free)], H[free] @ weights)
    return projected


def find_local_optimum(
    problem: Problem,
    start: np.ndarray,
    max_iterations: int,
    case_count: float,
    free: np.ndarray | slice = np.s_[:],
    tolerance: float = OBJECTIVE_TOLERANCE,
) -> Solution:
    """Run L-BFGS from `start` until the decrement is below `tolerance`. Only the weights selected by `free` move.

    Its initial Hessian is the loss's. That lacks the prior's curvature, which the recent steps supply.
    """
    evaluate = partial(evaluate_with_prior, problem, case_count)
    current, path, memory = evaluate(start), [start], CurvatureMemory()
    if not np.isfinite(current.objective):
        return Solution(path, np.inf)
    for _ in track_progress(range(max_iterations), may_end_early=True):
        step = np.zeros(len(start))
        step[free] = -memory.solve(current.gradient[free], partial(solve_cholesky, current.hessian[free][:, free]))
        decrement = -current.gradient.dot(step)
        # The determinant has fewer accurate digits than the loss, so no line search could detect a smaller gain.
        if decrement < tolerance:
            return Solution([*path, current.weights + step], current.objective, True, current.hessian)
        accepted = run_line_search(evaluate, current, step, decrement)
        if not accepted or current.objective - accepted.objective < OBJECTIVE_TOLERANCE / 1000:
            break
        memory.append((accepted.weights - current.weights)[free], (accepted.gradient - current.gradient)[free])
        current = accepted
        path.append(current.weights)
    return Solution(path, current.objective)


@np.errstate(all="ignore")  # a trial step may make H singular; its objective is then infinite
def evaluate_with_prior(problem: Problem, case_count: float, weights: np.ndarray) -> FirthIterate:
    """Return Firth's objective and its gradient. The prior adds h·(p − ½) to the residual of a row of leverage h."""
    loss, H = evaluate_objective(problem, weights), compute_hessian(problem, weights)
    factor, status = dpotrf(H, lower=True)
    if status:
        return FirthIterate(weights, np.inf, loss.gradient, H)
    whitening, _ = dtrtri(factor, lower=True)  # xᵀH⁻¹x = |whitening · x|²

    def compute_prior_gradient(block: Problem) -> np.ndarray:
        scores, whitened = block.X @ weights[1:] + weights[0], apply_score_matrix(block.X, whitening)
        leverage = block.row_weights * compute_bernoulli_variance(scores) * np.einsum("ji,ji->i", whitened, whitened)
        residuals = leverage * (expit(scores) - 0.5)
        return np.concatenate([[residuals.sum()], residuals @ block.X]) / len(scores)

    gradient = loss.gradient + compute_block_mean(compute_prior_gradient, problem) / case_count
    objective = loss.objective - np.log(factor.diagonal()).sum() / case_count
    return FirthIterate(weights, objective if np.isfinite(gradient).all() else np.inf, gradient, H)
