"""Statistical inference: standard errors, Wald tests and goodness-of-fit statistics."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from logreg.estimator.encoder import Encoder
from logreg.estimator.rounding import subtract_first_class
from logreg.formatting import format_label
from logreg.trainer.algebra import solve_cholesky
from logreg.trainer.kernels.blocks import use_thread_pool
from logreg.trainer.problem import Family

WALD_Z_95 = ndtri(0.975)  # standard errors either side, for a 95% interval
DEVIANCE_TOLERANCE = 1e-9  # per case: how far a converged fit's deviance may be from the minimum


@dataclass(frozen=True)
class FitStatistics:
    log_likelihood: float
    null_log_likelihood: float  # with intercepts alone
    deviance: float
    null_deviance: float
    aic: float
    bic: float
    mcfadden_r2: float
    lr_statistic: float  # the likelihood-ratio test against intercepts alone
    lr_df: int
    lr_p: float


@dataclass(frozen=True, eq=False)
class FisherInformation:
    """Fisher's information, I = cases · Hessian. A linear function a·w of the weights has variance a·I⁻¹·a.

    Each column of `contrasts` (weights, quantities) is one such a.
    """

    case_count: float
    hessian: np.ndarray
    earlier_hessian: np.ndarray | None  # under separation, the Hessian two Newton steps earlier
    encoder: Encoder  # in the Hessian's units
    family: int
    weight_indices: np.ndarray

    def build_coefficient_contrasts(self) -> np.ndarray:
        """Return the contrasts that give the reported coefficients."""
        unit_matrices = np.eye(len(self.hessian))[:, self.weight_indices]
        return to_reported_coefficients(self.encoder.to_original_units(unit_matrices), self.family)

    def build_log_odds_contrasts(self, X: Any) -> np.ndarray:
        """Return the contrasts that give each row's log odds, for two classes."""
        return self.build_term_contrasts() @ self.encoder.transform_with_ones(X).T

    def build_term_contrasts(self) -> np.ndarray:
        """Return the contrasts that give the intercept and slopes of the log odds, in the Hessian's units."""
        return compute_log_odds(np.eye(len(self.hessian))[self.weight_indices].transpose(0, 2, 1))

    def compute_term_covariance(self) -> np.ndarray:
        """Return the covariance of the intercept and slopes of the log odds, in the Hessian's units."""
        contrasts = self.build_term_contrasts()
        return contrasts.T @ solve_cholesky(self.hessian, contrasts) / self.case_count

    def compute_standard_errors(self, contrasts: np.ndarray) -> np.ndarray:
        """Return each contrast's standard error, or NaN if its variance is still growing under separation."""
        scale = np.abs(contrasts).max(axis=0)  # factored out, since its square may overflow
        scaled = contrasts / scale
        with use_thread_pool(scaled.size * len(scaled)):
            variances = (scaled * solve_cholesky(self.hessian, scaled)).sum(axis=0)
            if self.earlier_hessian is not None:
                earlier_variances = (scaled * solve_cholesky(self.earlier_hessian, scaled)).sum(axis=0)
                # Above 1e12, rounding error hides the growth.
                variances[variances > np.minimum(1.5 * earlier_variances, 1e12)] = np.nan
        return scale * np.sqrt(variances / self.case_count)

    def compute_covariance(self, contrasts: np.ndarray) -> np.ndarray:
        covariance = contrasts.T @ solve_cholesky(self.hessian, contrasts) / self.case_count
        unbounded = np.isnan(self.compute_standard_errors(contrasts))
        covariance[unbounded] = covariance[:, unbounded] = np.nan
        return covariance


def compute_log_odds(scores: np.ndarray) -> np.ndarray:
    """Return the log odds of the second of two classes, from one or two scores (scores, ...)."""
    return scores[0] if len(scores) == 1 else scores[1] - scores[0]


def to_reported_coefficients(matrix: np.ndarray, family: int) -> np.ndarray:
    """Return the coefficients that R prints, from a score matrix (..., scores, 1 + terms)."""
    if family == Family.ORDINAL:
        return np.concatenate([matrix[..., 0, 1:], -matrix[..., 0]], axis=-1)
    if family == Family.SOFTMAX:
        matrix = subtract_first_class(matrix)[..., 1:, :]
    return matrix.reshape(*matrix.shape[:-2], -1)


def get_coefficient_names(family: int, classes: list[Any], terms: list[str]) -> dict[str, list[Any]]:
    """Return the `term` of each reported coefficient, and for softmax its `class`."""
    if family == Family.ORDINAL:
        return {"term": terms + [f"{format_label(a)}|{format_label(b)}" for a, b in pairwise(classes)]}
    names = {"term": ["(Intercept)", *terms] * (len(classes) - 1)}
    if family == Family.SOFTMAX:
        return {"class": [label for label in classes[1:] for _ in range(1 + len(terms))]} | names
    return names


def compute_wald_table(coef: np.ndarray, se: np.ndarray, unbounded: np.ndarray | bool) -> dict[str, np.ndarray]:
    """Return the columns of the coefficient table: Wald tests, and 95% Wald intervals of the odds ratios."""
    table = {"coef": coef, "se": se, "z": coef / se, "p": 2 * ndtr(-np.abs(coef / se))}
    with np.errstate(over="ignore"):
        table["odds_ratio"] = np.where(unbounded, np.nan, np.exp(coef))
        return table | {"ci_low": np.exp(coef - WALD_Z_95 * se), "ci_high": np.exp(coef + WALD_Z_95 * se)}


def validate_lr_statistic(statistic: np.ndarray | float, case_count: float) -> np.ndarray:
    """Return a difference of nested models' deviances, as 0 if it is within the fits' tolerance of 0.

    A more negative value means that the larger model missed its optimum, and becomes NaN.
    """
    is_zero = np.abs(statistic) <= DEVIANCE_TOLERANCE * case_count
    return np.select([is_zero, np.greater(statistic, 0)], [0.0, statistic], np.nan)


def compute_fit_statistics(
    log_likelihood: float, class_counts: np.ndarray, slope_count: int, is_testable: bool
) -> FitStatistics:
    """Return the fit's statistics. The p-value is NaN unless `is_testable`: it needs the maximum likelihood."""
    null = float(class_counts @ np.log(class_counts / class_counts.sum()))
    statistic, parameter_count = 2 * (log_likelihood - null), slope_count + len(class_counts) - 1
    validated = float(validate_lr_statistic(statistic, class_counts.sum()))
    return FitStatistics(
        log_likelihood=log_likelihood,
        null_log_likelihood=null,
        deviance=-2 * log_likelihood,
        null_deviance=-2 * null,
        aic=2 * parameter_count - 2 * log_likelihood,
        bic=float(np.log(class_counts.sum())) * parameter_count - 2 * log_likelihood,
        mcfadden_r2=1 - log_likelihood / null if validated else 0.0,
        lr_statistic=statistic if validated else 0.0,
        lr_df=slope_count,
        lr_p=float(chdtrc(slope_count, validated)) if is_testable else np.nan,
    )
