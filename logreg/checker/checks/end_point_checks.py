"""Evaluates a trainer by long runs, which is how SGD, Adam, Newton's method and the like are shown to be right."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from logreg.checker.calling.call_guard import CallError
from logreg.checker.catalog import (
    CORRECT_GRADIENTS,
    LOG_LOSS_GRADIENT,
    OPPOSITE_LABELS_DOUBT,
    SQUARED_ERROR_GRADIENT,
    Formula,
    make_finding,
)
from logreg.checker.checks.row_checks import TEST_BATCH_SIZE, check_row_usage
from logreg.checker.checks.training_checks import TrainingVerdict, is_same
from logreg.checker.reference import Sample, compare_with_optimum, compute_excess_loss
from logreg.checker.report import Finding, Severity
from logreg.checker.update_rule import UpdateRule

# A multiple of the calibrated rate, and the epochs. A decaying rate needs the large multiple, and noise the small one.
LONG_RUNS = ((1, 60), (0.4, 250), (8, 100), (0.05, 1000), (1, 1500))
SHORT_RUN_COUNT = 3
FIXED_LENGTH_RUNS = ((1, 100), (10, 100), (0.1, 100))  # for a trainer whose epochs cannot be set
MAX_NOISE = 0.3  # the relative distance between two runs beyond which their end point says nothing
MAX_WEIGHT_NORM = 1e4
MAX_EXCESS_LOSS = 0.03
MAX_HOLDOUT_EXCESS_LOSS = 0.3  # a part of the rows has another optimum
PROMISING_EXCESS_LOSS = 0.15  # beyond it after the short runs, a low-noise trainer gets no longer ones
FIXED_POINT_RUNS = ((4, 300), (3, 700))
FIXED_POINT_TOLERANCE = 0.002  # relative to the length of the weights
END_POINT_TOLERANCE = 0.05  # relative to the length of the weights
L2_STRENGTHS = np.append(0, np.geomspace(1e-3, 1e3, 150))


def check_long_runs(verdict: TrainingVerdict) -> TrainingVerdict:
    """Add the checks of the rows and of the end point to a verdict that has no error."""
    rule, batch_size = verdict.rule, TEST_BATCH_SIZE if _has_batch_size(verdict) else None
    if (rule is None or batch_size) and (row_findings := check_row_usage(verdict)) is not None:
        verdict = verdict.add_check("rows", row_findings)
        if row_findings:
            return verdict
    findings = _check_end_point(verdict, batch_size)
    if rule and not batch_size:  # the updates are right, so it can only have stopped short, or have another objective
        is_plain = rule.gradient is LOG_LOSS_GRADIENT and not rule.penalty
        findings = [replace(item, severity=Severity.WARNING) for item in findings if is_plain]
    elif verdict.has_epochs and not (rule or findings):
        message = "The updates are not those of full-batch gradient descent, but they reach the optimum."
        findings = [_find_wrong_fixed_point(verdict) or Finding("other_optimizer", Severity.NOTE, message)]
    return verdict.add_check("end point", findings)


def _find_wrong_fixed_point(verdict: TrainingVerdict) -> Finding | None:
    """Return a finding if runs at different rates converge to one point that is near the optimum, but is not it.

    A right optimizer's distance from the optimum depends on its rate and epochs. A wrong gradient's does not.
    """
    interface, sample = verdict.interface, verdict.sample
    if interface.trainer.holds_out_rows or verdict.start is None:
        return None
    with suppress(CallError):
        first, end = (interface.fit_weights(verdict.rate * factor, epochs) for factor, epochs in FIXED_POINT_RUNS)
        has_converged = _measure_distance(end, first) < FIXED_POINT_TOLERANCE
        if has_converged and _estimate_distance_to_right_optima(sample, end) > 5 * FIXED_POINT_TOLERANCE:
            cause = "Training converges, but not to the optimum."
            return make_finding("unexplained_mismatch", cause, compare_with_optimum(sample, end), verdict.location)
    return None


def _has_batch_size(verdict: TrainingVerdict) -> bool:
    interface = verdict.interface
    with suppress(CallError):  # it may require a batch size that divides the row count
        options = (None, TEST_BATCH_SIZE)
        return not is_same(
            *(interface.fit_weights(verdict.rate, interface.min_epochs + 1, batch_size=size) for size in options)
        )
    return False


def _measure_distance(weights: np.ndarray, other: np.ndarray) -> float:
    return float(np.linalg.norm(weights - other) / np.linalg.norm(weights))


def _estimate_distance_to_right_optima(sample: Sample, weights: np.ndarray) -> float:
    """Return the relative distance from `weights` to the nearest optimum of the `CORRECT_GRADIENTS`."""
    return min(_estimate_distance_to_optimum(formula, sample, weights) for formula in CORRECT_GRADIENTS)


def _check_end_point(verdict: TrainingVerdict, batch_size: int | None) -> list[Finding]:
    interface, sample = verdict.interface, verdict.sample
    base_rate = verdict.rate * interface.min_epochs / (10 if batch_size else 1)
    start = np.zeros(1 + interface.feature_count) if verdict.start is None else verdict.start
    start_loss, ends = min(sample.compute_loss(start), np.log(2)), list[np.ndarray]()
    max_excess = MAX_HOLDOUT_EXCESS_LOSS if interface.trainer.holds_out_rows else MAX_EXCESS_LOSS
    should_skip_longer_runs = False
    for index, (rate_factor, epochs) in enumerate(LONG_RUNS if verdict.has_epochs else FIXED_LENGTH_RUNS):
        if index >= SHORT_RUN_COUNT and should_skip_longer_runs:
            break
        rate, epochs = base_rate * rate_factor, max(epochs, interface.min_epochs)
        try:
            pair = [interface.fit_weights(rate, epochs + seed, batch_size=batch_size, seed=seed) for seed in (0, 1)]
            end, noise = np.mean(pair, axis=0), _measure_distance(*pair)
            if not np.isfinite(end).all():
                continue
            if not ends and _matches_squared_error(verdict, rate, epochs, batch_size, end):
                formula = SQUARED_ERROR_GRADIENT
                return [
                    make_finding(formula.code, formula.description, compare_with_optimum(sample, end), verdict.location)
                ]
        except CallError as failure:
            if failure.is_timeout:
                break
            continue
        ends.append(end)
        if verdict.start is None and np.linalg.norm(end) > MAX_WEIGHT_NORM:
            break  # with no rate to reduce, a longer run would diverge too
        excess = compute_excess_loss(sample, sample.compute_loss(end))
        if excess < max_excess:
            return []
        if noise > MAX_NOISE:
            continue
        tolerance = max(END_POINT_TOLERANCE, noise / 2)
        if sample.compute_loss(end) < start_loss and _estimate_distance_to_right_optima(sample, end) < tolerance:
            return []
        if rate_factor > 1:
            continue  # an overshoot says nothing about mistakes
        if verdict.start is not None and (finding := _diagnose_end_point(verdict, start, end)):
            return [finding]
        if len(ends) > 1 and noise < 2 * END_POINT_TOLERANCE:
            is_far = excess > PROMISING_EXCESS_LOSS and not start.round(1).any()
            should_skip_longer_runs = is_far or _measure_distance(end, ends[-2]) < END_POINT_TOLERANCE

    best = min(ends, key=sample.compute_loss, default=start * np.nan)
    evidence = compare_with_optimum(sample, best)
    cause = "The weights never change." if is_same(best, start) else "Training does not reach the optimum."
    return [make_finding("unexplained_mismatch", cause, evidence, verdict.location)]


def _matches_squared_error(
    verdict: TrainingVerdict, rate: float, epochs: int, batch_size: int | None, end: np.ndarray
) -> bool:
    """Return whether descent at the trainer's own speed reaches `end` on the squared error, and not on the log loss."""
    sample, start = verdict.sample, verdict.start
    if start is None or verdict.rule:
        return False
    slow_rate = rate * 1e-5
    speed = np.linalg.norm(verdict.interface.fit_weights(slow_rate, epochs, batch_size=batch_size) - start) / (
        slow_rate * epochs
    )
    for formula in (SQUARED_ERROR_GRADIENT, LOG_LOSS_GRADIENT):
        scale = float(speed / np.linalg.norm(formula.compute(sample, start)))
        predicted = UpdateRule(formula, scale, scale).simulate_updates(sample, start, rate, epochs)[-1]
        is_match = _measure_distance(end, predicted) < END_POINT_TOLERANCE / 2
        if is_match != (formula is SQUARED_ERROR_GRADIENT):
            return False
    return True


def _is_first_step_uphill(verdict: TrainingVerdict, start: np.ndarray) -> bool:
    """Return whether a run climbs the gradient at a rate that is too small to overshoot."""
    with suppress(CallError):
        step = verdict.interface.fit_weights(verdict.rate * 1e-6, max(100, verdict.interface.min_epochs)) - start
        gradient = verdict.sample.compute_gradient(start)
        return bool(step @ gradient > 0.7 * np.linalg.norm(step) * np.linalg.norm(gradient))
    return False


def _diagnose_end_point(verdict: TrainingVerdict, start: np.ndarray, end: np.ndarray) -> Finding | None:
    """Name the mistakes that show in any optimiser's end point."""
    sample, evidence = verdict.sample, compare_with_optimum(verdict.sample, end)
    step = end - start
    if sample.compute_loss(end) > sample.compute_loss(start) and _is_first_step_uphill(verdict, start):
        finding = make_finding("update_sign", "The step has the wrong sign.", evidence, verdict.location)
        is_mirrored = compute_excess_loss(sample, sample.compute_loss(-end)) < PROMISING_EXCESS_LOSS
        return finding.add_doubt(OPPOSITE_LABELS_DOUBT if is_mirrored else "")
    slope_gradients = [np.linalg.norm(sample.compute_gradient(weights)[1:]) for weights in (end, 0 * end)]
    if abs(step[0]) < 1e-12 and slope_gradients[0] < 0.5 * slope_gradients[1]:
        return make_finding(
            "missing_intercept", "The intercept is absent, or is never updated.", evidence, verdict.location
        )
    return None


def _estimate_distance_to_optimum(formula: Formula, sample: Sample, weights: np.ndarray) -> float:
    """Return the relative length of a Newton step from `weights`, under the L2 penalty that makes it shortest.

    The log loss may have any penalty, because one may be hard-coded, and stopping early has much the same effect.
    """
    gradient, identity, step = formula.compute(sample, weights), np.eye(len(weights)), 1e-6
    hessian = np.array([formula.compute(sample, weights + step * unit) - gradient for unit in identity]) / step
    strengths = L2_STRENGTHS if formula is LOG_LOSS_GRADIENT else L2_STRENGTHS[:1]
    penalties = np.vstack([np.outer(strengths, mask) for mask in (1 - identity[0], np.ones(len(weights)))])
    matrices = hessian + (penalties[:, None] + 1e-12) * identity
    steps = np.linalg.solve(matrices, (gradient + penalties * weights)[..., None])
    return float(np.linalg.norm(steps, axis=(1, 2)).min() / np.linalg.norm(weights))
