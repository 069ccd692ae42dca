"""Evaluates a gradient function, and whether it is the derivative of the implementation's own cost."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from logreg.checker.calling.call_guard import CallError
from logreg.checker.calling.discovery import Part
from logreg.checker.calling.outputs import Outputs, list_layouts
from logreg.checker.calling.part_calls import PartCall, Point, describe_certain_error
from logreg.checker.calling.roles import Role
from logreg.checker.catalog import UNNAMED_CODES, make_finding
from logreg.checker.checks.cost_checks import evaluate_cost
from logreg.checker.checks.part_context import PartContext, count_errors, rank_reading
from logreg.checker.cost_matching import compare_penalties
from logreg.checker.report import Check, Finding, Severity, format_comparison
from logreg.checker.update_rule import diagnose_rule, fit_terms, match_update_rule

CALLER_DEPENDENT_CODES = {"step_scale", "update_sign", "missing_intercept", "shape_broadcast"}


def check_gradient(context: PartContext, part: Part) -> list[Finding] | None:
    points, errors = context.get_points(part), list[CallError]()
    if len(points) < 3:
        return None
    weights, readings = np.array([point.weights for point in points]), []
    for call, gradients in _list_gradients(context, part, points, errors):
        evidence = format_comparison("The gradient", gradients[0], context.sample.compute_gradient(weights[0]))
        rule = match_update_rule(context.sample, weights, gradients)
        if rule and rule.scale < 0:  # the gradient of the likelihood
            rule = match_update_rule(context.sample, weights, -gradients)
        if rule:
            findings = diagnose_rule(rule, context.sample, evidence, call.location, checks_scale=True)
        elif call.is_certain and call.has_role(Role.Y):
            findings = [make_finding("unexplained_mismatch", "The gradient differs.", evidence, call.location)]
        else:
            continue
        readings.append((findings, call, rule, gradients[0]))
        if not count_errors(findings):
            break
    if not readings:
        return describe_certain_error(context.submission, errors) or None
    findings, call, rule, gradient = min(readings, key=lambda reading: rank_reading(reading[0]))
    if context.verdict and UNNAMED_CODES.isdisjoint(context.verdict.error_codes):
        # The trainer may scale, negate or sum what this function returns, so its verdict decides.
        confirmed = [
            item
            for item in findings
            if item.code in context.verdict.confirmed_codes
            or (item.code.startswith("penal") and call.has_role(Role.PENALTY))
        ]
        if count_errors(findings) and not count_errors(confirmed):
            return None
        findings = confirmed
    else:
        doubt = "The training loop may make up for that, or pass other shapes."
        findings = [item.add_doubt(doubt) if item.code in CALLER_DEPENDENT_CODES else item for item in findings]
    context.calls.append(call.describe())
    context.gradients.append((call, rule, gradient))
    return findings


def _list_gradients(
    context: PartContext, part: Part, points: list[Point], errors: list[CallError]
) -> Iterator[tuple[PartCall, np.ndarray]]:
    """Yield each way to call `part` and to read a gradient from its result, with the gradients at `points`."""
    for call, first_outputs in context.list_calls(part, context.sample, points[0], errors):
        ones_index = call.convention.ones_index
        for layout in list_layouts(_drop_names(first_outputs), context.sample.X.shape[1], ones_index):
            if layout.has_intercept and not layout.is_history:
                with suppress(CallError, LookupError, ValueError):
                    outputs = [_drop_names(call.evaluate(context.sample, point)) for point in points]
                    yield call, np.array([layout.read_weights(item) for item in outputs])


def check_returned_gradients(context: PartContext) -> Check | None:
    """Evaluate the gradient that a cost function returns beside its cost."""
    parts = [
        call.part
        for call, _ in context.costs
        if len(call.evaluate(context.sample, context.get_points(call.part)[0])) > 1
    ]
    results = [result for part in parts if (result := check_gradient(context, part)) is not None]
    return Check("gradient", tuple(finding for result in results for finding in result)) if results else None


def check_consistency(context: PartContext) -> Check | None:
    """Compare the gradient with the derivative of the implementation's own cost."""
    rules = [rule for _, rule, _ in context.gradients if rule]
    takes_penalty = any(call.has_role(Role.PENALTY) for call, _, _ in context.gradients)
    if context.verdict and context.verdict.rule:
        rules.append(context.verdict.rule)
        takes_penalty |= context.verdict.interface.has_role(Role.PENALTY)
    else:  # the update itself may apply the penalty that the gradient lacks
        rules = [rule for rule in rules if rule.penalty or context.trainer is None]
    findings, is_checked = [], False
    for call, match in context.costs:
        findings += compare_penalties(match, rules, takes_penalty or call.part.is_method)
        differences = _compare_finite_differences(context, call)
        is_checked |= differences is not None or bool(rules and match.penalty_strength > 0)
        findings += differences or []
    return Check("gradient of the cost", tuple(findings)) if is_checked else None


def _compare_finite_differences(context: PartContext, cost_call: PartCall) -> list[Finding] | None:
    gradients = [
        gradient
        for call, _, gradient in context.gradients
        if not call.part.is_method and call.has_role(Role.PENALTY) == cost_call.has_role(Role.PENALTY)
    ]
    if cost_call.part.is_method or not gradients:
        return None
    weights, step = context.free_points[0].weights, 1e-3
    try:
        costs = [
            [evaluate_cost(cost_call, context.sample, Point(weights + sign * step * unit)) for sign in (1, -1)]
            for unit in np.eye(len(weights))
        ]
    except CallError:
        return None
    derivative = np.array(costs) @ [1, -1] / (2 * step)
    if any(fit_terms([derivative], gradient, tolerance=0.01) is not None for gradient in gradients):
        return []
    evidence = format_comparison("The gradient, beside finite differences of your cost", gradients[0], derivative)
    message = "The gradient is not the derivative of the cost."
    return [Finding("inconsistent_gradient", Severity.WARNING, message, evidence, cost_call.location)]


def _drop_names(outputs: Outputs) -> Outputs:
    return {(index,): array for index, array in enumerate(outputs.values())}
