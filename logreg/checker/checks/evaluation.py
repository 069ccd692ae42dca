"""Evaluates a loaded submission: finds the interface under which it does best, and combines the checks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logreg.checker.calling.discovery import Trainer, list_parts, list_trainers
from logreg.checker.calling.failures import describe_error
from logreg.checker.calling.loading import Submission
from logreg.checker.calling.trainer_calls import Interface
from logreg.checker.catalog import OTHER_MODEL_GRADIENTS, make_finding, sort_findings
from logreg.checker.checks.cost_checks import check_cost, check_recorded_costs
from logreg.checker.checks.gradient_checks import check_consistency, check_gradient, check_returned_gradients
from logreg.checker.checks.interface_search import InterfaceSearch
from logreg.checker.checks.part_context import PartContext, count_errors
from logreg.checker.checks.prediction_checks import check_predict
from logreg.checker.checks.sigmoid_checks import check_sigmoid
from logreg.checker.checks.training_checks import TrainingVerdict
from logreg.checker.report import Check, CheckReport, Finding, Severity

MAX_TRAINERS = 4
# What a wrong sigmoid causes in the functions that call it.
SIGMOID_EFFECTS = {"unexplained_mismatch", "inconsistent_gradient", "cost_formula", "predict_mismatch"}
MAX_PARTS_PER_KIND = 3
UNCALLABLE = "the checker cannot call or interpret it"


def evaluate_submission(submission: Submission) -> tuple[CheckReport, Interface | None]:
    """Return the report, and the interface under which the trainer's weights could be read."""
    with np.errstate(all="ignore"):
        trainer, verdict, failure = _evaluate_trainers(submission)
        context = PartContext(submission, trainer, verdict)
        part_checks = _evaluate_parts(context)

    checks = [check for check in part_checks if check.name != "predict"]
    if verdict:
        checks += verdict.checks
    elif context.gradients and (failure is None or failure.code == "unrecognized_interface"):
        message = "No training loop could be called, so only the functions above were checked."
        warning = Finding("unchecked_training", Severity.WARNING, message, failure.evidence if failure else "")
        checks.append(Check("training", (warning,), "no training loop could be called"))
    else:
        failure = failure or _describe_missing_trainer(submission)
        checks.append(Check("training", (failure,)))
    checks += [check for check in part_checks if check.name == "predict"]

    findings = [finding for check in checks for finding in check.findings]
    if any(item.code == "sigmoid_formula" and item.is_confirmed_error for item in findings):
        findings = [item for item in findings if item.code not in SIGMOID_EFFECTS]
    elif any(item.is_confirmed_error for item in findings):
        findings = [item for item in findings if item.code != "inconsistent_gradient"]
    calls = [verdict.interface.describe()] if verdict else []
    report = CheckReport(
        submission.name, sort_findings(findings), tuple(checks), tuple(dict.fromkeys(calls + context.calls))
    )
    return report, verdict.interface if verdict else None


class TrainerOutcome(NamedTuple):
    trainer: Trainer | None = None
    verdict: TrainingVerdict | None = None
    failure: Finding | None = None  # why there is no verdict

    @property
    def is_wrong(self) -> bool:
        return bool(self.verdict.confirmed_codes if self.verdict else self.failure and self.failure.is_confirmed_error)

    @property
    def is_other_model(self) -> bool:
        """Whether it trains a model that a file may well have beside its logistic regression."""
        return bool(self.verdict and self.verdict.rule and self.verdict.rule.gradient in OTHER_MODEL_GRADIENTS)


def _evaluate_trainers(submission: Submission) -> TrainerOutcome:
    """Return the outcome of the likeliest trainer, or of one that is right if the likeliest is not understood."""
    outcomes = []
    for trainer in list_trainers(submission)[:MAX_TRAINERS]:
        search = InterfaceSearch(submission, trainer)
        verdict = search.find_best_verdict()
        outcomes.append(TrainerOutcome(trainer, verdict, None if verdict else search.describe_failures()))
        first = outcomes[0]
        has_raised = first.failure is not None and first.failure.code != "unrecognized_interface"
        if (verdict and not verdict.error_codes) or has_raised or (first.is_wrong and not first.is_other_model):
            return outcomes[-1]
    if not outcomes or outcomes[0].verdict or outcomes[0].is_wrong:
        return next(iter(outcomes), TrainerOutcome())
    doubt = "This function may not be the one that trains the model, and that one could not be called."
    for outcome in outcomes:
        if outcome.verdict:
            return outcome._replace(verdict=outcome.verdict.map_findings(lambda finding: finding.add_doubt(doubt)))
    return outcomes[0]


def _describe_missing_trainer(submission: Submission) -> Finding:
    if submission.load_errors:
        return describe_error(submission, submission.load_errors[0])
    return make_finding("unrecognized_interface", "No class or function that trains a model was found.")


def _evaluate_parts(context: PartContext) -> list[Check]:
    """Check the sigmoid, predict, gradient and cost functions, each where it exists."""
    checks: dict[str, Check | None] = {}
    for kind, check_part in (
        ("sigmoid", check_sigmoid),
        ("predict", check_predict),  # before the others, which may modify the model
        ("gradient", check_gradient),  # before the cost, whose sign it decides
        ("cost", check_cost),
    ):
        parts = list_parts(kind, context.submission, context.trainer)[:MAX_PARTS_PER_KIND]
        results = [check_part(context, part) for part in parts]
        findings = tuple(finding for result in results for finding in result or ())
        if any(result is not None and not count_errors(result) for result in results):
            findings = tuple(_exclude_other_purposes(kind, findings))
        if parts:
            checks[kind] = Check(kind, findings, UNCALLABLE if all(item is None for item in results) else "")
    if not context.gradients and (returned_gradients := check_returned_gradients(context)):
        checks["gradient"] = returned_gradients
    if context.verdict and not context.costs:
        checks["cost history"] = check_recorded_costs(context.verdict)
    return list(filter(None, [*checks.values(), check_consistency(context)]))


def _exclude_other_purposes(kind: str, findings: tuple[Finding, ...]) -> Iterator[Finding]:
    """Weaken the errors of functions beside a right one of the same `kind`: they may compute a term or a metric."""
    for finding in findings:
        if finding.severity == Severity.ERROR and finding.doubt:
            yield replace(finding, severity=Severity.WARNING)
        elif finding.code == f"{kind}_formula":
            yield finding.add_doubt(f"Another function is a right {kind}, so this one may have another purpose.")
        else:
            yield finding
