"""Profile likelihood intervals and tests of linear functions a·w of the weights.

The profile deviance D(c) is twice the log-likelihood lost by the best fit with a·w = c. An interval's ends solve
√D(c) = z, which is nearly linear in c, by Newton's method. For Firth's fit the likelihood includes Jeffreys' prior.
"""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from logreg.analysis.regression.inputs import require_information, select_training_rows, validate_model
from logreg.errors import DataError
from logreg.estimator import Family, LogisticRegression
from logreg.estimator.hyperparameters import validate_range
from logreg.estimator.training import EncodedRows, make_problem
from logreg.progress import track_progress
from logreg.trainer.algebra import CurvatureMemory, solve_cholesky
from logreg.trainer.firth import RIDGE_STRENGTHS, FirthIterate, evaluate_with_prior, fit_ridge
from logreg.trainer.hessian import compute_hessian
from logreg.trainer.kernels.blocks import use_thread_pool
from logreg.trainer.newton import Iterate, compute_max_score_change, evaluate_objective, run_line_search
from logreg.trainer.problem import flatten_score_matrix

MAX_ITERATIONS = 200  # of one constrained fit, and of one search for an interval's end
HESSIAN_REUSE_COUNT = 4  # steps for each Hessian; with many rows, the optimum's suffices
DEVIANCE_TOLERANCE = 1e-6  # on the predicted gain of a constrained fit's last step
RESTART_TOLERANCE = 0.03  # the same for a restart, which only has to find a better local optimum
STALL_TOLERANCE = 0.01  # the same once rounding error, as of Firth's determinant, stops the line search
OBJECTIVE_RESOLUTION = 1e-14  # rounding error hides a smaller gain in the mean loss
ROOT_TOLERANCE = 1e-3  # on √D before the last Newton step, which leaves an error of about its square
MAX_SCORE_CHANGE = 200  # an unbounded coefficient's interval that extends further than this is infinite
SEPARATION_RIDGE = 1e-10  # added to the Hessian, whose curvature along a separating direction is rounding error
MAX_RESTART_WORK = 1e6  # rows × weights², up to which Firth's constrained fits try several starts


def compute_profile_intervals(
    model: LogisticRegression, X: Any, y: Any, level: float = 0.95, sample_weight: Any = None
) -> pd.DataFrame:
    """Return the `low` and `high` ends of the interval of each `term` in `summary()`, given the training rows."""
    likelihood = Likelihood(model, X, y, sample_weight, "compute_profile_intervals")
    table = likelihood.build_table(None, level, includes_p=False)
    return pd.concat([model.summary().filter(["class", "term"]), table], axis=1)


def compute_profile_contrasts(
    model: LogisticRegression, X: Any, y: Any, contrasts: Any = None, level: float = 0.95, sample_weight: Any = None
) -> pd.DataFrame:
    """Return the interval (`low`, `high`) of each contrast, and the likelihood-ratio `p` of its being 0.

    Each row of `contrasts` multiplies the coefficients in `summary()`. The default is the identity matrix.
    """
    likelihood = Likelihood(model, X, y, sample_weight, "compute_profile_contrasts")
    return likelihood.build_table(contrasts, level, includes_p=True)


class Likelihood:
    """The objective of a fitted model on its training rows, in the units of its Hessian."""

    def __init__(self, model: LogisticRegression, X: Any, y: Any, sample_weight: Any, function_name: str) -> None:
        validate_model(model, function_name, needs_two_classes=False)
        self.information = information = require_information(model, function_name)
        rows = select_training_rows(model, X, y, sample_weight, function_name)
        design = information.encoder.transform(rows.columns)
        self.problem = make_problem(
            EncodedRows(information.family, len(model.order_), design, rows.labels, rows.counts)
        )
        self.case_count, self.is_firth = information.case_count, model.settings_.firth
        self.evaluate: Callable[[np.ndarray], Iterate] = (
            partial(evaluate_with_prior, self.problem, self.case_count)
            if self.is_firth
            else partial(evaluate_objective, self.problem)
        )
        self.ridge = SEPARATION_RIDGE * np.eye(len(information.hessian)) if model.separation_ else 0.0
        matrix = model.encoder_.units.convert(model.to_score_matrix(model.weights_), information.encoder.units)
        self.optimum = self.evaluate(flatten_score_matrix(matrix, information.weight_indices))

    @cached_property
    def restarts(self) -> list[np.ndarray]:
        """Further starting points. On few rows, Firth's objective can have several local optima."""
        if not self.is_firth or len(self.problem.y) * len(self.problem.l2) ** 2 > MAX_RESTART_WORK:
            return []
        return [fit_ridge(self.problem, RIDGE_STRENGTHS[0] / self.case_count), self.problem.make_neutral_weights()]

    def build_table(self, contrasts: Any, level: float, includes_p: bool) -> pd.DataFrame:
        z = ndtri(0.5 + validate_range("level", level, float, 1e-9, 1 - 1e-9) / 2)
        matrix = self.information.build_coefficient_contrasts()
        if contrasts is not None:
            matrix = matrix @ _validate_contrasts(contrasts, matrix.shape[1]).T
        names = ["low", "high", "p"] if includes_p else ["low", "high"]
        with use_thread_pool(len(self.problem.y) * len(matrix)):
            records = [self._compute_record(contrast, z, includes_p) for contrast in track_progress([*matrix.T])]
        return pd.DataFrame(records, columns=["low", "high", "p"], dtype=float)[names]

    def maximize_contrast(self, contrast: np.ndarray, z: float) -> np.ndarray | None:
        """Return the weights with √D ≤ `z` at which `contrast` · weights is highest, or None if fits failed."""
        profile = _Profile(self, contrast / np.abs(contrast).max())
        end = profile.find_end(profile.peak, 1, z)
        return None if np.isnan(end.value) else end.weights

    def _compute_record(self, contrast: np.ndarray, z: float, includes_p: bool) -> tuple[float, float, float]:
        if (scale := np.abs(contrast).max()) == 0:
            return 0.0, 0.0, np.nan
        profile = _Profile(self, contrast / scale)
        low, high = (profile.find_end(profile.peak, sign, z).value for sign in (-1, 1))
        at_zero = profile.fit(0.0, profile.peak) if includes_p or self.restarts else None
        at_zero = at_zero and profile.try_restarts(at_zero)
        # With local optima the accepted values can form separate ranges. The interval then spans the one around 0 too.
        if at_zero and at_zero.root < z:
            low = profile.find_end(at_zero, -1, z).value if low > 0 else low
            high = profile.find_end(at_zero, 1, z).value if high < 0 else high
        return scale * low, scale * high, float(chdtrc(1, at_zero.root**2)) if at_zero else np.nan


def _validate_contrasts(contrasts: Any, coefficient_count: int) -> np.ndarray:
    try:
        matrix = np.atleast_2d(np.asarray(contrasts, float))
    except TypeError, ValueError:
        raise DataError("contrasts is not a matrix of numbers. Give one row of numbers for each contrast.") from None
    if matrix.shape[1:] != (coefficient_count,) or not np.isfinite(matrix).all():
        raise DataError(
            f"contrasts has shape {matrix.shape}. Give rows of {coefficient_count} finite numbers, as in summary()."
        )
    return matrix


class _ProfilePoint(NamedTuple):
    value: float  # c
    root: float  # √D(c)
    derivative: float  # of D at c
    weights: np.ndarray
    hessian: np.ndarray  # of the loss, at or near `weights`


class _Profile:
    """The profile deviance of one contrast."""

    def __init__(self, likelihood: Likelihood, contrast: np.ndarray) -> None:
        self.likelihood, self.contrast = likelihood, contrast
        weights, hessian = likelihood.optimum.weights, likelihood.information.hessian
        self.peak = _ProfilePoint(contrast @ weights, 0.0, 0.0, weights, hessian)
        self.se = likelihood.information.compute_standard_errors(contrast[:, None])[0]  # NaN if unbounded

    def find_end(self, inner: _ProfilePoint, sign: int, z: float) -> _ProfilePoint:
        """Return the point beyond `inner`, in the direction `sign`, where √D = `z`. Its value is NaN if fits failed."""
        step, max_distance = z * self.se, np.inf
        if np.isnan(self.se):
            step = 1 / compute_max_score_change(self.likelihood.problem, self._compute_tangent(self.peak.hessian))
            max_distance = MAX_SCORE_CHANGE * step
        value, outer_value = inner.value + sign * step, None
        for _ in track_progress(range(MAX_ITERATIONS), may_end_early=True):
            point, proposal = self.fit(value, inner), np.nan
            if point and point.root > z / 100 and sign * point.derivative > 0:  # a flat profile has no usable slope
                proposal = value + (z - point.root) * 2 * point.root / point.derivative
                if abs(z - point.root) < ROOT_TOLERANCE * min(z, 1):
                    if (restarted := self.try_restarts(point)).root >= point.root:
                        return point._replace(value=proposal)
                    point, proposal, outer_value, step = restarted, np.nan, None, abs(value - self.peak.value) / 8
            if point and point.root < z:
                inner = point
            else:
                outer_value = value
            if outer_value is None:  # not yet bracketed: at most double the step
                if abs(value - self.peak.value) > max_distance:
                    return inner._replace(value=sign * np.inf)
                step *= 2
                value += sign * np.fmin(step, abs(proposal - value))
            elif abs(outer_value - inner.value) < 1e-7 * step:  # D jumps here, from one local optimum to another
                return inner if point else inner._replace(value=np.nan)
            else:
                is_bracketed = (proposal - inner.value) * (outer_value - proposal) > 0
                value = proposal if is_bracketed else (inner.value + outer_value) / 2
        return inner._replace(value=np.nan)

    def fit(self, value: float, neighbour: _ProfilePoint) -> _ProfilePoint | None:
        """Return the constrained fit at `value`, starting from `neighbour`, or None if it does not converge."""
        if point := self._minimize(value, neighbour.weights, neighbour.hessian):
            return point
        # A distant start can saturate the probabilities.
        neutral = self.likelihood.problem.make_neutral_weights()
        return self._minimize(value, neutral, compute_hessian(self.likelihood.problem, neutral))

    def try_restarts(self, point: _ProfilePoint) -> _ProfilePoint:
        """Return `point`, or a better local optimum at the same value."""
        # At 0 the starts of `term_tests` are tried too: an identity Hessian makes the projection orthogonal.
        hessians = [point.hessian, np.eye(len(point.weights))] if point.value == 0 else [point.hessian]
        for weights, hessian in product(self.likelihood.restarts, hessians):
            candidate = self._minimize(point.value, weights, hessian, RESTART_TOLERANCE)
            if candidate and candidate.root**2 < point.root**2 - RESTART_TOLERANCE:
                point = self.fit(point.value, candidate) or point
        return point

    def _compute_tangent(self, hessian: np.ndarray) -> np.ndarray:
        """Return the change in weights that raises the contrast by 1 at the least cost in the quadratic model."""
        direction = solve_cholesky(hessian + self.likelihood.ridge, self.contrast)
        return direction / (self.contrast @ direction)

    def _project(self, weights: np.ndarray, hessian: np.ndarray, value: float) -> np.ndarray:
        """Return `weights` moved along the tangent until the contrast is `value`, keeping cut points in order."""
        problem, change = self.likelihood.problem, value - self.contrast @ weights
        projected = weights + change * self._compute_tangent(hessian)
        if problem.family == Family.ORDINAL and not problem.has_ordered_cut_points(projected):
            direction = self.contrast.copy()
            direction[: problem.n_scores] = direction[: problem.n_scores].mean()
            if direction.any():
                return weights + change * direction / (self.contrast @ direction)
        return projected

    def _minimize(
        self, value: float, start: np.ndarray, hessian: np.ndarray, tolerance: float = DEVIANCE_TOLERANCE
    ) -> _ProfilePoint | None:
        """Run L-BFGS from the projection of `start`, keeping the contrast at `value`. Return None if it fails."""
        likelihood, memory = self.likelihood, CurvatureMemory()
        current, deviance_scale = likelihood.evaluate(self._project(start, hessian, value)), 2 * likelihood.case_count
        if not np.isfinite(current.objective):
            return None
        for iteration in track_progress(range(1, MAX_ITERATIONS), may_end_early=True):
            if isinstance(current, FirthIterate):
                hessian = current.hessian
            elif iteration % HESSIAN_REUSE_COUNT == 0:
                hessian, memory = compute_hessian(likelihood.problem, current.weights), CurvatureMemory()
            step = -memory.solve(current.gradient, partial(self._solve_constrained, hessian))
            decrement = -current.gradient @ step
            if not np.isfinite(decrement):
                return None
            if abs(decrement) >= max(tolerance / deviance_scale, OBJECTIVE_RESOLUTION):
                accepted = run_line_search(likelihood.evaluate, current, step, decrement) if decrement > 0 else None
                if accepted and accepted.objective < current.objective:
                    memory.append(accepted.weights - current.weights, accepted.gradient - current.gradient)
                    current = accepted
                    continue
                if deviance_scale * abs(decrement) > STALL_TOLERANCE:
                    return None
            deviance = deviance_scale * (current.objective - decrement / 2 - likelihood.optimum.objective)
            derivative = deviance_scale * current.gradient @ self._compute_tangent(hessian)
            return _ProfilePoint(value, np.sqrt(max(deviance, 0)), derivative, current.weights + step, hessian)
        return None

    def _solve_constrained(self, hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Return H⁻¹ · gradient within the subspace where the contrast is constant."""
        step, direction = solve_cholesky(hessian + self.likelihood.ridge, np.column_stack([gradient, self.contrast])).T
        return step - direction * (self.contrast @ step) / (self.contrast @ direction)
