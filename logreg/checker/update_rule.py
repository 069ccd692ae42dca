"""Identifies the rule behind observed updates, by least squares on the terms that a rule can have.

    direction = scale · gradient(w) + strength · penalty(w) + momentum · previous direction

The direction of an update is −step / learning rate. The simplest set of terms that leaves no residual is the rule.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, product

import numpy as np

from logreg.checker.catalog import (
    GRADIENTS,
    LOG_LOSS_GRADIENT,
    OPPOSITE_LABELS_DOUBT,
    PENALTY_GRADIENTS,
    SIGMOID_MISTAKES,
    Formula,
    make_finding,
    make_weighted_gradient,
)
from logreg.checker.reference import Sample
from logreg.checker.report import Finding, Severity

EXACT_TOLERANCE = 2e-6  # relative residual; it allows for float32, and for 1e-8 added to a divisor
LOOSE_TOLERANCE = 1e-3  # accepted for the plain, correct gradient only
SCALE_TOLERANCE = 0.005


@dataclass(frozen=True)
class UpdateRule:
    gradient: Formula
    scale: float  # of the slopes' gradient: 1 for a mean, the row count for a sum
    intercept_scale: float
    penalty: Formula | None = None
    penalty_strength: float = 0.0
    penalizes_intercept: bool = False
    momentum: float = 0.0
    has_schedule: bool = False  # the scale changes from step to step

    @property
    def has_class_weights(self) -> bool:
        return self.gradient is not LOG_LOSS_GRADIENT and not self.gradient.code

    @property
    def relative_penalty(self) -> float:
        """The penalty's strength beside the mean loss."""
        return self.penalty_strength / self.scale if self.scale else 0.0

    def simulate_updates(self, sample: Sample, start: np.ndarray, rate: float, update_count: int) -> np.ndarray:
        """Return the weights after 0 to `update_count` updates."""
        history, direction, is_intercept = [start], 0 * start, np.arange(len(start)) == 0
        scales = np.where(is_intercept, self.intercept_scale, self.scale)
        strengths = np.where(is_intercept & (not self.penalizes_intercept), 0, self.penalty_strength)
        for _ in range(update_count):
            direction = self.momentum * direction + scales * self.gradient.compute(sample, history[-1])
            if self.penalty:
                direction += strengths * self.penalty.compute(history[-1])
            history.append(history[-1] - rate * direction)
        return np.array(history)


PLAIN_DESCENT = UpdateRule(LOG_LOSS_GRADIENT, 1.0, 1.0)


def is_close(value: float, expected: float, tolerance: float = SCALE_TOLERANCE) -> bool:
    return abs(value - expected) <= tolerance * abs(expected)


def fit_terms(terms: list[np.ndarray], observed: np.ndarray, tolerance: float) -> np.ndarray | None:
    """Return the coefficients of `terms` whose sum is `observed`, or None if the relative residual is too large."""
    matrix = np.column_stack([term.ravel() for term in terms])
    if not (np.isfinite(matrix).all() and np.isfinite(observed).all() and observed.any()):
        return None
    coefficients = np.linalg.lstsq(matrix, observed.ravel())[0]
    residual = np.linalg.norm(matrix @ coefficients - observed.ravel())
    return coefficients if residual <= tolerance * np.linalg.norm(observed) else None


def match_update_rule(
    sample: Sample,
    points: np.ndarray,
    directions: np.ndarray,
    previous_directions: np.ndarray | None = None,
    tolerance: float = EXACT_TOLERANCE,
) -> UpdateRule | None:
    """Return the rule that gives `directions` at the weights `points`. All arrays are (steps, weights)."""
    if not (np.isfinite(points).all() and np.isfinite(directions).all()):
        return None
    with np.errstate(all="ignore"):
        gradients = [np.array([formula.compute(sample, point) for point in points]) for formula in GRADIENTS]
    if rule := next(_list_matching_rules(gradients, points, directions, previous_directions, tolerance), None):
        return rule
    class_1_gradient = make_weighted_gradient(lambda y: y)
    class_1_terms = np.array([class_1_gradient.compute(sample, point) for point in points])
    class_fit = fit_terms([gradients[0] - class_1_terms, class_1_terms], directions, tolerance)
    if class_fit is not None and (class_fit > tolerance * class_fit.max()).all():
        return UpdateRule(make_weighted_gradient(lambda y: class_fit[y]), 1.0, 1.0)
    if (fit := fit_terms([gradients[0]], directions, max(tolerance, LOOSE_TOLERANCE))) is not None:
        return UpdateRule(LOG_LOSS_GRADIENT, fit[0], fit[0])
    return None


def match_descent_rule(sample: Sample, weights: np.ndarray, rate: float) -> UpdateRule | None:
    """Return the rule that leads from each row of `weights` to the next."""
    with np.errstate(all="ignore"):
        directions = -np.diff(weights, axis=0) / rate
    return match_update_rule(sample, weights[1:-1], directions[1:], directions[:-1])


def _list_matching_rules(
    gradients: list[np.ndarray],
    points: np.ndarray,
    directions: np.ndarray,
    previous_directions: np.ndarray | None,
    tolerance: float,
) -> Iterator[UpdateRule]:
    """Yield the rules that match, the simplest first."""
    is_intercept = np.arange(points.shape[1]) == 0
    for formula, gradient in zip(GRADIENTS, gradients, strict=True):
        if (fit := fit_terms([gradient], directions, tolerance)) is not None:
            yield UpdateRule(formula, fit[0], fit[0])
    if previous_directions is not None:
        step_fits = [fit_terms([row], step, tolerance) for row, step in zip(gradients[0], directions, strict=True)]
        scales = [fit[0] for fit in step_fits if fit is not None]
        if len(scales) == len(points) and abs(np.sign(scales).sum()) == len(scales):
            yield UpdateRule(LOG_LOSS_GRADIENT, scales[0], scales[0], has_schedule=True)

    momentum_options = [[]] if previous_directions is None else [[], [previous_directions]]
    matches = []
    for penalty in [None, *PENALTY_GRADIENTS]:
        values = np.array([penalty.compute(point) for point in points]) if penalty else None
        penalty_options = (
            [[]] if values is None else [[values * ~is_intercept], [values * ~is_intercept, values * is_intercept]]
        )
        for formula, gradient in zip(GRADIENTS, gradients, strict=True):
            if formula.code and penalty and penalty.code:
                continue  # two rare mistakes at once are less likely than a chance fit
            gradient_options = [[gradient], [gradient * ~is_intercept, gradient * is_intercept]]
            options = list(product(gradient_options, momentum_options, penalty_options))
            if fit_terms([*chain(*options[-1])], directions, tolerance) is None:
                continue  # no subset of all the terms can fit either
            for gradient_terms, momentum_terms, penalty_terms in options:
                if (fit := fit_terms(gradient_terms + momentum_terms + penalty_terms, directions, tolerance)) is None:
                    continue
                momentum = fit[len(gradient_terms)] if momentum_terms else 0.0
                if momentum_terms and not 0 < momentum < 1 - SCALE_TOLERANCE:
                    continue
                strength = fit[-len(penalty_terms)] if penalty else 0.0
                scale, intercept_scale = fit[0], fit[len(gradient_terms) - 1]
                if abs(scale) < 1e-4 * abs(strength) or (penalty and abs(strength) < 1e-4 * abs(fit[-1])):
                    continue  # no penalty replaces the gradient, or applies to the intercept alone
                rule = UpdateRule(formula, scale, intercept_scale, penalty, strength, len(penalty_terms) > 1, momentum)
                matches.append((len(fit), rule))
    yield from (rule for _, rule in sorted(matches, key=lambda match: match[0]))


def diagnose_rule(rule: UpdateRule, sample: Sample, evidence: str, location: str, checks_scale: bool) -> list[Finding]:
    """Return the mistakes and variations in `rule`. Without `checks_scale`, any positive scale is accepted."""
    row_count, findings = len(sample.y), []

    def add_mistake(code: str, cause: str, doubt: str = "") -> None:
        findings.append(make_finding(code, cause, evidence, location).add_doubt(doubt))

    def add_note(code: str, message: str) -> None:
        findings.append(Finding(code, Severity.NOTE, message))

    if rule.gradient.code:
        # σ(−z) − y is minus the right error for the labels 1 − y.
        is_class_0_model = rule.scale < 0 and rule.gradient.description == SIGMOID_MISTAKES[0].description
        add_mistake(rule.gradient.code, rule.gradient.description, OPPOSITE_LABELS_DOUBT if is_class_0_model else "")
        if rule.gradient.code != "extra_derivative":
            return findings  # the scale of such a gradient has no meaning
    elif rule.has_class_weights:
        add_note("class_weights", rule.gradient.description)

    scale, intercept_scale = abs(rule.scale), abs(rule.intercept_scale)
    has_intercept, has_slopes = intercept_scale > 1e-4 * scale, scale > 1e-4 * intercept_scale
    if not has_slopes:
        return [make_finding("unexplained_mismatch", "Only the intercept is updated.", evidence, location)]
    if rule.scale < 0 or (has_intercept and rule.intercept_scale < 0):
        part = "The intercept's step" if rule.scale > 0 else "The step"
        add_mistake("update_sign", f"{part} has the wrong sign.")
    if not has_intercept:
        add_mistake("missing_intercept", "The intercept is absent, or is never updated.")
    elif not is_close(intercept_scale, scale):
        ratio = intercept_scale / scale
        cause = f"The intercept's gradient is multiplied by {ratio:.4g}, relative to the slopes'."
        add_mistake("step_scale", cause, find_factor_doubt(ratio, sample))
    if rule.momentum and any(is_close(scale, (1 - rule.momentum) * factor) for factor in (1, row_count)):
        scale /= 1 - rule.momentum  # momentum written as a moving average
    if checks_scale and not (rule.has_schedule or rule.gradient.code or is_close(scale, 1)):
        if is_close(scale, row_count):
            add_note(
                "summed_gradient",
                "The gradient is summed over the rows, not averaged. That is correct, and multiplies the learning "
                "rate by the row count: more rows need a smaller rate.",
            )
        else:
            add_mistake("step_scale", _describe_scale(scale, sample), find_factor_doubt(scale, sample))

    if rule.penalty and rule.penalty.code:
        add_mistake(rule.penalty.code, rule.penalty.description)
    elif rule.penalty and rule.penalty_strength < 0 < rule.scale:
        add_mistake("penalty_formula", "The penalty has the wrong sign: it makes the weights grow.")
    elif rule.penalty and rule.penalizes_intercept:
        add_mistake("penalized_intercept", "The penalty shrinks the intercept as well as the slopes.")
    elif rule.penalty:
        add_note("penalty", f"The slopes have an {rule.penalty.description} penalty.")
    if rule.momentum:
        add_note("momentum", f"The updates have a momentum of {rule.momentum:.3g}.")
    if rule.has_schedule:
        add_note("rate_schedule", "The step size changes from one update to the next.")
    return findings


def find_factor_doubt(factor: float, sample: Sample) -> str:
    """Return "" if a wrong `factor` is made of the data's sizes and 2, as a mistake's is, or else the doubt."""
    row_count, feature_count = sample.X.shape
    divisors = (1, 2, 1 / 2, feature_count, feature_count + 1)
    if any(is_close(abs(factor), row_count**power / item) for power in (-1, 0, 1) for item in divisors):
        return ""
    return "The factor may be deliberate, such as a fixed batch size or the row count of your own data."


def _describe_scale(scale: float, sample: Sample) -> str:
    row_count, feature_count = sample.X.shape
    divisor = row_count / scale
    is_column_count = is_close(divisor, feature_count) or is_close(divisor, feature_count + 1)
    return (
        f"The step is {scale:.4g} times what the learning rate asks for: on {row_count} rows, the sum is divided by "
        f"{divisor:.4g}{', the column count' if is_column_count else ''}."
    )
