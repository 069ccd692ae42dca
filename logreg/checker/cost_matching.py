"""Identifies the formula behind observed costs, and compares its penalty with that of the updates."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from logreg.checker.catalog import COST_MISTAKES, make_finding
from logreg.checker.reference import Sample, sigmoid
from logreg.checker.report import Finding, format_comparison
from logreg.checker.update_rule import UpdateRule, find_factor_doubt, fit_terms, is_close

COST_TOLERANCE = 2e-3  # allows for clipping, and for a small constant inside the logarithm
PENALTY_TOLERANCE = 0.1
# The name, whether the intercept is included, and the penalty at strength 1.
PENALTIES: list[tuple[str, bool, Callable[[np.ndarray], np.ndarray]]] = [
    ("L2", False, lambda w: (w[:, 1:] ** 2).sum(axis=1) / 2),
    ("L2", True, lambda w: (w**2).sum(axis=1) / 2),
    ("L1", False, lambda w: np.abs(w[:, 1:]).sum(axis=1)),
    ("L1", True, lambda w: np.abs(w).sum(axis=1)),
]


@dataclass(frozen=True)
class CostMatch:
    findings: tuple[Finding, ...] = ()
    penalty_strength: float = 0.0  # beside the mean loss
    location: str = ""


def match_costs(
    sample: Sample,
    weights: np.ndarray,
    costs: np.ndarray,
    allows_negative: bool,
    location: str,
    tolerance: float = COST_TOLERANCE,
) -> CostMatch | None:
    """Return the formula that gives `costs` at the rows of `weights`, or None if no known one does."""
    row_count, losses = len(sample.y), np.array([sample.compute_loss(point) for point in weights])
    evidence = format_comparison("The cost at several weights, beside the mean log loss", costs, losses)
    signs = (1, -1) if allows_negative else (1,)
    candidates: list[tuple[tuple[Finding, ...], np.ndarray, float]] = [
        ((), losses, sign * scale / log_base)
        for sign, scale, log_base in product(signs, (1, row_count), (1, np.log(2)))
    ]
    p = sigmoid(weights @ sample.design.T)
    for mistake in COST_MISTAKES:
        finding = make_finding(mistake.code, mistake.description, evidence, location)
        scales = (1, row_count, row_count**2) if mistake.code == "shape_broadcast" else (1, row_count)
        candidates += [((finding,), mistake.compute(p, sample.y).mean(axis=1), scale) for scale in scales]

    for findings, expected, scale in candidates:
        if np.allclose(costs / scale, expected, rtol=tolerance / 10, atol=0):
            return CostMatch(findings, 0.0, location)
    for findings, expected, scale in candidates:
        excess = costs / scale - expected
        for _, on_intercept, compute_penalty in PENALTIES:
            # A free strength can make a wrong formula fit by chance, so a mistake must fit far more closely.
            if (
                fit := fit_terms([compute_penalty(weights)], excess, tolerance / 100 if findings else tolerance)
            ) is None:
                continue
            if fit[0] < 0 and not findings:
                findings = (make_finding("penalty_formula", "The cost rewards large weights.", evidence, location),)
            elif on_intercept:
                cause = "The cost's penalty includes the intercept."
                findings += (make_finding("penalized_intercept", cause, evidence, location),)
            return CostMatch(findings, fit[0], location)
    for findings, expected, scale in candidates:
        if np.allclose(costs / scale, expected, rtol=5 * tolerance, atol=0):
            return CostMatch(findings, np.nan, location)
    if (fit := fit_terms([losses], costs, tolerance / 10)) is not None:
        cause = f"The cost is {fit[0]:.4g} times the mean log loss, on {row_count} rows."
        finding = make_finding("cost_formula", cause, evidence, location).add_doubt(find_factor_doubt(fit[0], sample))
        return CostMatch((finding,), 0.0, location)
    return None


def match_cost_history(
    sample: Sample, weights: np.ndarray, costs: np.ndarray, allows_negative: bool, location: str, tolerance: float
) -> CostMatch | None:
    """Return the better `match_costs`: a cost may be recorded before or after its update. `costs` has an extra item."""
    matches = (
        match_costs(sample, weights, costs[offset : offset + len(weights)], allows_negative, location, tolerance)
        for offset in (0, 1)
    )
    return min(filter(None, matches), key=lambda match: len(match.findings), default=None)


def compare_penalties(cost: CostMatch, rules: list[UpdateRule], shares_setting: bool) -> list[Finding]:
    """Compare a cost's penalty with those of `rules`. With `shares_setting`, both were given the same strength."""
    strengths = [rule.relative_penalty for rule in rules]
    if not (strengths and cost.penalty_strength > 0 and np.isfinite(strengths).all()):
        return []
    if any(is_close(strength, cost.penalty_strength, PENALTY_TOLERANCE) for strength in strengths):
        return []
    strength = max(strengths, key=abs)
    if not (strength or shares_setting):
        return []
    cause = "The cost has a penalty, and the gradient has none."
    if strength:
        cause = f"The gradient's penalty is {strength / cost.penalty_strength:.3g} times the derivative of the cost's."
    evidence = format_comparison(
        "The penalty's strength in the gradient, beside the mean loss", [strength], [cost.penalty_strength]
    )
    return [make_finding("penalty_formula", cause, evidence, cost.location)]
