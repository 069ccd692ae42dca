"""Linear algebra on symmetric matrices that may be close to singular."""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf

from logreg.progress import track_progress

COLLINEARITY_TOLERANCE = 1e-11  # the minimum fraction of a column's variance that earlier columns leave unexplained


def solve_cholesky(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Return matrix⁻¹ · vector by Cholesky factorisation, adding a small ridge if `matrix` is singular."""
    _, solution, status = dposv(matrix, vector)
    ridge = 1e-15
    while status and ridge < 1:
        _, solution, status = dposv(matrix + np.diag(ridge * matrix.diagonal() + 1e-20), vector)
        ridge *= 100
    return solution


def find_independent_columns(gram: np.ndarray) -> np.ndarray:
    """Return a mask of the columns of X that are linearly independent of earlier ones, given `gram` = XᵀX."""
    min_variance = COLLINEARITY_TOLERANCE * gram.diagonal()
    factor, status = dpotrf(gram)
    is_independent = factor.diagonal() ** 2 > min_variance
    if not status and is_independent.all():
        return is_independent
    factor = np.zeros_like(gram)
    for j in track_progress(range(len(gram))):  # Cholesky factorisation that skips dependent columns
        remainder = gram[j, j:] - factor[j:, :j] @ factor[j, :j]
        is_independent[j] = remainder[0] > min_variance[j]
        if is_independent[j]:
            factor[j:, j] = remainder / np.sqrt(remainder[0])
    return is_independent


def apply_bfgs_update(H: np.ndarray, step: np.ndarray, gradient_change: np.ndarray) -> np.ndarray:
    """Return the BFGS update of `H`, or `H` itself if the curvature along `step` is not positive."""
    predicted_change, curvature = H.dot(step), gradient_change.dot(step)
    if min(curvature, predicted_change.dot(step)) <= 0:
        return H
    return (
        H
        + np.outer(gradient_change, gradient_change / curvature)
        - np.outer(predicted_change, predicted_change / predicted_change.dot(step))
    )


class CurvatureMemory:
    """The last steps of L-BFGS with their changes of gradient, which approximate the Hessian without forming it."""

    def __init__(self, size: int = 10) -> None:
        self._pairs: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=size)

    def append(self, step: np.ndarray, gradient_change: np.ndarray) -> None:
        """Store a pair, unless its curvature is not positive."""
        if (curvature := step.dot(gradient_change)) > 0:
            self._pairs.append((step, gradient_change, curvature))

    def restrict(self, is_free: np.ndarray) -> CurvatureMemory:
        """Return the memory of the weights in the mask `is_free`, as if the others were fixed."""
        restricted = CurvatureMemory(len(self._pairs))
        for step, gradient_change, _ in self._pairs:
            restricted.append(step * is_free, gradient_change * is_free)
        return restricted

    def solve(
        self, gradient: np.ndarray, solve_initial: Callable[[np.ndarray], np.ndarray], rescale: bool = False
    ) -> np.ndarray:
        """Return H⁻¹ · gradient by the two-loop recursion. `solve_initial` applies the initial estimate of H⁻¹.

        `rescale` scales that estimate to match the curvature along the last step.
        """
        coefficients = []
        for step, gradient_change, curvature in reversed(self._pairs):
            coefficients.append(step.dot(gradient) / curvature)
            gradient = gradient - coefficients[-1] * gradient_change
        result = solve_initial(gradient)
        if rescale and self._pairs:
            _, gradient_change, curvature = self._pairs[-1]
            result = result * (curvature / gradient_change.dot(solve_initial(gradient_change)))
        for step, gradient_change, curvature in self._pairs:
            result = result + (coefficients.pop() - gradient_change.dot(result) / curvature) * step
        return result
