"""Evaluates a cost function or a recorded cost history."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from logreg.checker.calling.call_guard import CallError
from logreg.checker.calling.discovery import Part
from logreg.checker.calling.outputs import (
    COST_NAME,
    convert_to_array,
    find_cost_history,
    get_output_name,
    list_attributes,
)
from logreg.checker.calling.part_calls import PartCall, Point, describe_certain_error
from logreg.checker.calling.roles import Role
from logreg.checker.catalog import GUESSED_ARGUMENTS_DOUBT, GUESSED_SIZE_DOUBT, make_finding
from logreg.checker.checks.part_context import PartContext, rank_reading
from logreg.checker.checks.training_checks import OBSERVED_RUN_COUNT, TrainingVerdict
from logreg.checker.cost_matching import CostMatch, compare_penalties, match_cost_history, match_costs
from logreg.checker.reference import ROW_COUNT, TEST_PENALTY, Sample
from logreg.checker.report import Check, Finding, Severity, format_comparison

CONFIDENT_SCALE = 1000  # of X: every probability then rounds to 0 or 1
LIKELIHOOD_NAME = re.compile(r"likelihood|ascent|objective|log_?lik|(^|_)ll($|_)", re.IGNORECASE)


def check_cost(context: PartContext, part: Part) -> list[Finding] | None:
    points, errors = context.get_points(part), list[CallError]()
    is_weighted = bool(context.verdict and context.verdict.rule and context.verdict.rule.has_class_weights)
    if len(points) < 3 or is_weighted or _uses_stored_predictions(part, points[0]):
        return None
    weights, readings = np.array([point.weights for point in points]), []
    # A method of a model that rescales X may or may not rescale its own argument.
    is_ambiguous = part.is_method and context.verdict is not None and bool(context.verdict.interface.scaling)
    is_ambiguous |= not COST_NAME.search(part.name)  # `propagate` need not return a cost
    trainer_name = context.trainer.function.__name__ if context.trainer else ""
    for call, _ in context.list_calls(part, context.sample, points[0], errors):
        try:
            costs = np.array([evaluate_cost(call, context.sample, point) for point in points])
        except CallError:
            continue
        is_likelihood = context.has_likelihood_gradient or _is_likelihood_function(call, trainer_name)
        match = match_costs(context.sample, weights, costs, is_likelihood, call.location)
        has_labels = call.has_role(Role.Y) and not call.convention.has_signed_labels
        if match is None and call.is_certain and has_labels and np.isfinite(costs).all() and not is_ambiguous:
            losses = map(context.sample.compute_loss, weights)
            evidence = format_comparison("The cost at several weights, beside the mean log loss", costs, losses)
            finding = make_finding("unexplained_mismatch", "The cost is not the log loss.", evidence, call.location)
            match = CostMatch((finding,), np.nan, call.location)
        if match:
            readings.append((call, match))
            # Another shape can hide a wrong divisor, since len(y) is 1 for a row.
            is_own_form = bool(
                context.verdict and call.convention.label_shape == context.verdict.interface.convention.label_shape
            )
            is_wrong_formula = (
                call.is_certain and is_own_form and any(item.code == "cost_formula" for item in match.findings)
            )
            if is_wrong_formula or not match.findings:
                break
    if not readings:
        return describe_certain_error(context.submission, errors) or None
    call, match = min(readings, key=lambda reading: rank_reading(reading[1].findings))
    context.calls.append(call.describe())
    context.costs.append((call, match))
    if match.findings:
        return [item.add_doubt(_find_cost_doubt(context, call, item.code)) for item in match.findings]
    return _check_confident_rows(lambda sample: evaluate_cost(call, sample, points[-1]), context.sample, call.location)


def _find_cost_doubt(context: PartContext, call: PartCall, code: str) -> str:
    """Return why the checker's own call may have caused the mistake `code` in a cost, or ""."""
    if context.submission.has_guessed_sizes:
        return GUESSED_SIZE_DOUBT
    if not call.is_certain and len(call.binding) > 3:  # every order of fewer arguments is tried
        return GUESSED_ARGUMENTS_DOUBT
    if code == "shape_broadcast" and not (context.verdict and call.convention == context.verdict.interface.convention):
        return "The function may expect its arguments in shapes that the checker does not try."
    return ""


def evaluate_cost(call: PartCall, sample: Sample, point: Point) -> float:
    """Return the scalar that a cost function returns, or the mean of its rows' costs. Raises `CallError`."""
    outputs, row_count = call.evaluate(sample, point), len(sample.y)
    arrays = [array for path, array in outputs.items() if not (name := get_output_name(path)) or COST_NAME.search(name)]
    return next((float(array.mean()) for array in arrays if array.size in (1, row_count)), np.nan)


def _is_likelihood_function(call: PartCall, trainer_name: str) -> bool:
    """Return whether the names in a cost function, or that of its trainer, say that it is to be maximised."""
    code = getattr(call.part.function, "__code__", None)
    names = [trainer_name, call.part.name, call.part.function.__doc__ or "", *(code.co_varnames if code else ())]
    return any(LIKELIHOOD_NAME.search(name) and not re.search("neg|nll", name, re.IGNORECASE) for name in names)


def _check_confident_rows(compute_costs: Callable[[Sample], object], sample: Sample, location: str) -> list[Finding]:
    """Return a warning if the cost is not finite when the probabilities round to 0 and 1."""
    try:
        costs = np.ravel(np.array(compute_costs(Sample(CONFIDENT_SCALE * sample.X, sample.y))))
        if np.isfinite(costs).all():
            return []
        outcome = f"is {costs[~np.isfinite(costs)][0]}"
    except CallError as failure:
        outcome = f"raises {type(failure.error).__name__}"
    cause = f"With scores in the hundreds, the cost {outcome}."
    return [make_finding("log_zero", cause, location=location, severity=Severity.WARNING)]


def _uses_stored_predictions(part: Part, point: Point) -> bool:
    """Return whether a method uses row values that training stored, which are those before its last update."""
    attributes = list_attributes(point.instance)
    arrays = (
        [convert_to_array(attributes.get(name)) for name in part.function.__code__.co_names] if part.is_method else []
    )
    return any(array is not None and array.size == ROW_COUNT and (array % 1).any() for array in arrays)


def check_recorded_costs(verdict: TrainingVerdict) -> Check | None:
    """Evaluate the costs that a trainer records. Return None if there are none, or if they match no formula."""
    with suppress(CallError):
        if verdict.rule and (match := _match_recorded_costs(verdict)):
            penalty_findings = compare_penalties(match, [verdict.rule], shares_setting=True)
            return Check("recorded costs", (*match.findings, *penalty_findings))
    return None


def _match_recorded_costs(verdict: TrainingVerdict) -> CostMatch | None:
    interface, rate, epochs = verdict.interface, verdict.rate, OBSERVED_RUN_COUNT
    if verdict.start is None or interface.min_epochs > 1:
        return None
    outputs = interface.get_result(rate, epochs, penalty=TEST_PENALTY).outputs
    if (path := find_cost_history(outputs, epochs)) is None:
        return None
    weights = np.array([interface.fit_weights(rate, count, penalty=TEST_PENALTY) for count in range(1, epochs + 1)])
    name, costs = get_output_name(path), outputs[path].ravel()
    allows_negative = not name or bool(LIKELIHOOD_NAME.search(interface.submission.source + name))
    match = match_cost_history(verdict.sample, weights[:-1], costs, allows_negative, verdict.location, 1e-4)
    if match is None or match.findings:
        return match
    warnings = _check_confident_rows(
        lambda sample: interface.train(sample, rate, epochs).outputs.get(path, 0.0), interface.sample, verdict.location
    )
    return CostMatch(tuple(warnings), match.penalty_strength, match.location)
