"""Evaluates a sigmoid function by its values at a few scores."""

from contextlib import suppress

import numpy as np

from logreg.checker.calling.call_guard import CallError, guard_call
from logreg.checker.calling.discovery import Part, locate_function
from logreg.checker.calling.loading import Submission
from logreg.checker.calling.part_calls import describe_certain_error
from logreg.checker.catalog import SIGMOID_MISTAKES, make_finding
from logreg.checker.checks.part_context import PartContext
from logreg.checker.reference import sigmoid
from logreg.checker.report import Finding, Severity, format_comparison

SCORES = np.array([-4.0, -1.0, 0.0, 0.5, 2.0, 5.0])


def check_sigmoid(context: PartContext, part: Part) -> list[Finding] | None:
    try:
        values = _evaluate_sigmoid(context.submission, part, _get_instance(context) if part.is_method else None)
    except CallError as failure:
        return describe_certain_error(context.submission, [failure]) or None
    context.calls.append(f"{part.name}(<scores>)")
    # If training is right, its caller makes up for a wrong sigmoid, for example by negating the score.
    severity = Severity.WARNING if context.verdict and not context.verdict.error_codes else Severity.ERROR
    is_training_wrong = bool(context.verdict and context.verdict.confirmed_codes)
    return _diagnose_sigmoid(values, locate_function(context.submission, part.function), severity, is_training_wrong)


def _get_instance(context: PartContext) -> object:
    """Return a fitted model, or else an uninitialised one, which is enough for a method that uses no attribute."""
    if context.verdict:
        return next(iter(context.verdict.interface.results.values())).instance
    model_class = context.trainer and context.trainer.model_class
    with guard_call(context.submission.filenames):
        return object.__new__(model_class or object)


def _evaluate_sigmoid(submission: Submission, part: Part, instance: object) -> np.ndarray:
    """Return the values at `SCORES`, passed as an array or else one at a time. Raises `CallError`."""
    function = part.get_callable(instance)
    with suppress(CallError), guard_call(submission.filenames):
        return np.array(function(SCORES.copy()), float).reshape(SCORES.shape)
    with guard_call(submission.filenames):
        return np.array([function(score) for score in SCORES], float).reshape(SCORES.shape)


def _diagnose_sigmoid(values: np.ndarray, location: str, severity: Severity, is_training_wrong: bool) -> list[Finding]:
    if np.allclose(values, sigmoid(SCORES), atol=2e-3):
        return []
    matches = [mistake for mistake in SIGMOID_MISTAKES if np.allclose(values, mistake.compute(SCORES), atol=1e-4)]
    cause = matches[0].description if matches else "The sigmoid returns other values."
    evidence = format_comparison(f"At the scores {SCORES.tolist()}", values, sigmoid(SCORES))
    finding = make_finding("sigmoid_formula", cause, evidence, location, severity)
    return [
        finding
        if matches or is_training_wrong
        else finding.add_doubt("The function may be meant to compute something else.")
    ]
