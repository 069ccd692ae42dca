"""Evaluates predictions against the weights that they should follow."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from logreg.checker.calling.call_guard import CallError, guard_call
from logreg.checker.calling.discovery import Part
from logreg.checker.calling.failures import describe_error, is_environment_error
from logreg.checker.calling.part_calls import Point, describe_certain_error
from logreg.checker.calling.roles import Role
from logreg.checker.catalog import DEFAULT_DOUBTS, PREDICTION_MISTAKES, make_finding
from logreg.checker.checks.part_context import POINT_EPOCHS, PartContext, count_errors
from logreg.checker.reference import Sample, sigmoid
from logreg.checker.report import Finding, Severity, format_comparison

# None is at 0 or 0.5, and they are dense enough to tell one threshold from another.
TEST_SCORES = np.linspace(-3.01, 3.01, 150)


def check_predict(context: PartContext, part: Part) -> list[Finding] | None:
    points, errors = context.get_points(part), list[CallError]()
    if not points:
        return None
    point = points[-1]
    sample = _make_prediction_sample(point.weights)
    scores = sample.design @ point.weights
    if part.is_method and context.verdict and (interface := context.verdict.interface).scaling:
        # Columns in other units show whether predict applies the scaling of fit.
        sample = Sample(3 * context.sample.X + 2, context.sample.y)
        try:
            result = interface.train(sample, context.verdict.rate, interface.min_epochs + POINT_EPOCHS[-1])
        except CallError:
            return None
        point = Point(interface.read_weights(result, sample), result.instance)
        scores = interface.scale_sample(sample).design @ point.weights

    readings = []
    for call, outputs in context.list_calls(part, sample, point, errors):
        results = [
            _evaluate_predictions(array, scores, sample.design @ point.weights, point.weights[0], call.location)
            for array in outputs.values()
        ]
        findings = min((item for item in results if item is not None), key=count_errors, default=None)
        is_trusted = call.is_certain or not (findings or call.has_role(Role.Y))
        if findings is not None and call.has_role(Role.X) and is_trusted:
            readings.append((findings, call))
            if not findings:
                break
    if not readings:
        return describe_certain_error(context.submission, errors) or _describe_predict_error(
            context, part, point, errors
        )
    findings, call = min(readings, key=lambda reading: count_errors(reading[0]))
    if context.verdict and context.verdict.interface.scaling and context.verdict.rule is None:
        findings = [item.add_doubt("The checker could not identify how training scales X.") for item in findings]
    context.calls.append(call.describe())
    if (
        part.is_method
        and context.verdict
        and context.verdict.interface.convention.ones_index is None
        and call.convention.ones_index is not None
    ):
        cause = f"{part.name} needs X with a column of ones, although training adds its own."
        findings = [*findings, Finding("predict_mismatch", Severity.WARNING, cause, location=call.location)]
    return findings


def _describe_predict_error(
    context: PartContext, part: Part, point: Point, errors: list[CallError]
) -> list[Finding] | None:
    """Return a warning if a model's `predict(X)` raises both on the data of its `fit` and on one row."""
    if not (part.is_method and errors) or is_environment_error(context.submission, errors[0].error):
        return None
    with suppress(CallError), guard_call(context.submission.filenames):
        part.get_callable(point.instance)(context.sample.X[0].copy())
        return None
    return [replace(describe_error(context.submission, errors[0].error), severity=Severity.WARNING)]


def _make_prediction_sample(weights: np.ndarray) -> Sample:
    """Return rows whose scores under `weights` are `TEST_SCORES`, in a random order."""
    generator, slopes = np.random.default_rng(0), weights[1:]
    X = generator.normal(size=(len(TEST_SCORES), len(slopes)))
    scores = generator.permutation(TEST_SCORES)
    X += np.outer(scores - weights[0] - X @ slopes, slopes / (slopes @ slopes))
    return Sample(X, (scores > 0).astype(int))


def _evaluate_predictions(
    output: np.ndarray, scores: np.ndarray, unscaled_scores: np.ndarray, intercept: float, location: str
) -> list[Finding] | None:
    """Return the findings on classes, probabilities or scores, or None if `output` is none of these.

    `unscaled_scores` are those of X without the scaling that training applies, if it applies any.
    """
    if output.shape == (len(scores), 2):
        output = output[:, 1]
    if output.size != len(scores):
        return None
    output, probabilities = output.ravel(), sigmoid(scores)
    if any(np.allclose(output, expected, atol=0.006) for expected in (probabilities, scores, np.log(probabilities))):
        return []
    if not np.isin(output, (-1, 0, 1)).all():
        evidence = format_comparison("Probabilities of class 1", output, probabilities)
        if np.allclose(output, 1 - probabilities, atol=0.006):
            return [make_finding("predict_mismatch", "It returns the probability of class 0.", evidence, location)]
        return [
            make_finding("unexplained_mismatch", "The probabilities are not those of the weights.", evidence, location)
        ]

    classes = output > 0
    is_wrong = classes != (scores > 0)
    if not is_wrong.any():
        return []
    examples = probabilities[is_wrong][:4].round(2).tolist()
    subject = f"{is_wrong.sum()} of {len(scores)} classes differ. At the probabilities {examples}"
    evidence = format_comparison(subject, classes[is_wrong][:4] * 1.0, ~classes[is_wrong][:4] * 1.0)
    for mistake in PREDICTION_MISTAKES:
        if (mistake.compute(scores, intercept) == classes).all():
            return [make_finding(mistake.code, mistake.description, evidence, location)]
    if 0 < probabilities[classes].min() - probabilities[~classes].max() < 0.011:
        message = f"Its threshold is about {probabilities[classes].min():.2f}, not 0.5."
        return [Finding("custom_threshold", Severity.WARNING, message, location=location)]
    if ((unscaled_scores > 0) == classes).all():
        cause = "It leaves out the scaling of X that training applies."
        return [make_finding("predict_mismatch", cause, evidence, location)]
    finding = make_finding(
        "predict_mismatch", "The predicted classes do not follow from the weights.", evidence, location
    )
    return [finding.add_doubt(DEFAULT_DOUBTS["unexplained_mismatch"])]
