"""Diagnoses a training history that was written by a program in any language. No code is run."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from logreg.checker.catalog import LOG_LOSS_GRADIENT, SQUARED_ERROR_GRADIENT, UNNAMED_CODES, make_finding, sort_findings
from logreg.checker.cost_matching import match_cost_history, match_costs
from logreg.checker.history import RecordedRun, make_recorded_run
from logreg.checker.history_csv import HistoryTable, read_history_csv
from logreg.checker.reference import Sample, compare_with_optimum, compute_excess_loss
from logreg.checker.report import Check, CheckReport, Finding, Severity, format_comparison
from logreg.checker.update_rule import EXACT_TOLERANCE, PLAIN_DESCENT, UpdateRule, diagnose_rule, match_update_rule

COMPARED_STEP_COUNT = 12
MAX_STEP_COUNT = 200  # of the returned history
MAX_STEP_ERROR = 0.01  # a step that rounding changes by more is not compared
MAX_EXCESS_LOSS = 0.02


@dataclass(frozen=True, eq=False)
class TableDiagnosis:
    report: CheckReport
    run: RecordedRun | None  # None if the file has only costs
    epochs: np.ndarray
    costs: np.ndarray  # those of `run`, or else the file's


def diagnose_history_csv(
    content: bytes, X: np.ndarray, y: np.ndarray, learning_rate: float, name: str = ""
) -> TableDiagnosis:
    """Diagnose a CSV of weights or costs by iteration, trained on `X` and the 0/1 labels `y`. Raises `DataError`."""
    sample = Sample(np.asarray(X, float), np.asarray(y))
    table = read_history_csv(content, sample.X.shape[1])
    with np.errstate(all="ignore"):
        if table.weight_options:
            readings = [
                (_diagnose_weights(sample, option, learning_rate, table), option) for option in table.weight_options
            ]
            (findings, first_epoch), weights = min(readings, key=lambda reading: _rank_findings(reading[0][0]))
            weights = np.vstack([np.zeros((first_epoch, weights.shape[1])), weights])
            epochs = _select_steps(len(weights))
            run = make_recorded_run(sample.X, sample.y, epochs, weights[epochs])
            subject, costs = "weights", run.costs
        else:
            assert table.costs is not None
            findings, first_epoch = _diagnose_costs(sample, table.costs, learning_rate, table.precision)
            steps = _select_steps(len(table.costs))
            subject, run, epochs, costs = "costs", None, steps + first_epoch, table.costs[steps]
    report = CheckReport(name or "Your history", sort_findings(findings), (Check(subject, tuple(findings)),))
    return TableDiagnosis(report, run, epochs, costs)


def _select_steps(row_count: int) -> np.ndarray:
    if row_count <= MAX_STEP_COUNT:
        return np.arange(row_count)
    return np.unique(np.geomspace(1, row_count, MAX_STEP_COUNT).round().astype(int)) - 1


def _rank_findings(findings: list[Finding]) -> tuple[bool, int]:
    codes = [finding.code for finding in findings]
    is_unmatched = not {*UNNAMED_CODES, "other_optimizer"}.isdisjoint(codes)
    return is_unmatched, sum(finding.severity == Severity.ERROR for finding in findings)


def _diagnose_weights(
    sample: Sample, weights: np.ndarray, rate: float, table: HistoryTable
) -> tuple[list[Finding], int]:
    """Return the findings, and the epoch of the first row: 1 if it is one update from zero, and otherwise 0."""
    steps = np.diff(weights, axis=0)
    errors = table.precision * np.linalg.norm(weights[1:], axis=1) / np.linalg.norm(steps, axis=1)
    usable = np.flatnonzero(errors[1:] < MAX_STEP_ERROR) + 1
    rule = None
    if len(usable) >= 4:  # steps from the whole run tell rules apart better than its first ones do
        indices = usable[np.unique(np.geomspace(1, len(usable), COMPARED_STEP_COUNT).astype(int)) - 1]
        rounding_error = np.linalg.norm(errors[indices] * np.linalg.norm(steps[indices], axis=1)) / np.linalg.norm(
            steps[indices]
        )
        directions, previous = -steps[indices] / rate, -steps[indices - 1] / rate
        rule = match_update_rule(
            sample, weights[indices], directions, previous, max(EXACT_TOLERANCE, float(rounding_error))
        )
    if rule is None:
        losses = [sample.compute_loss(weights[index]) for index in (0, len(weights) // 2, -1)]
        return [_evaluate_end_point(sample, losses, compare_with_optimum(sample, weights[-1]))], 0

    evidence = format_comparison("The second step", steps[1], -rate * sample.compute_gradient(weights[1]))
    findings = diagnose_rule(rule, sample, evidence, "", checks_scale=True)
    if table.costs is not None:
        compared, tolerance = weights[:-1][:COMPARED_STEP_COUNT], max(1e-4, 10 * table.precision)
        if match := match_cost_history(sample, compared, table.costs, False, "", tolerance):
            findings += match.findings
    first_update = rule.simulate_updates(sample, 0 * weights[0], rate, 1)[-1]
    return findings, int(np.allclose(weights[0], first_update, rtol=0.01, atol=1e-12))


def _list_candidate_rules(sample: Sample) -> Iterator[UpdateRule]:
    """Yield the rules to simulate when only costs are known, the correct ones first."""
    row_count, feature_count = sample.X.shape
    for scale in (1, row_count, -1, -row_count, row_count / feature_count, row_count / (feature_count + 1), 0.5, 2):
        yield UpdateRule(LOG_LOSS_GRADIENT, scale, scale)
    for scale in (1, row_count):
        yield UpdateRule(LOG_LOSS_GRADIENT, scale, 0.0)
        yield UpdateRule(SQUARED_ERROR_GRADIENT, scale, scale)
    yield UpdateRule(LOG_LOSS_GRADIENT, 1, row_count)


def _diagnose_costs(sample: Sample, costs: np.ndarray, rate: float, precision: float) -> tuple[list[Finding], int]:
    """Return the findings, and the epoch of the first row. It simulates each rule from zero weights."""
    start, count = np.zeros(1 + sample.X.shape[1]), min(COMPARED_STEP_COUNT, len(costs))
    expected = map(sample.compute_loss, PLAIN_DESCENT.simulate_updates(sample, start, rate, count))
    evidence = format_comparison("The first costs", costs, expected)
    for rule, first_epoch in product(_list_candidate_rules(sample), (0, 1)):
        weights = rule.simulate_updates(sample, start, rate, count)[first_epoch:][:count]
        match = match_costs(sample, weights, costs[:count], False, "", max(1e-5, 10 * precision))
        if match and match.penalty_strength == 0:
            return [*diagnose_rule(rule, sample, evidence, "", checks_scale=True), *match.findings], first_epoch
    return [_evaluate_end_point(sample, costs[[0, len(costs) // 2, -1]].tolist(), evidence)], 0


def _evaluate_end_point(sample: Sample, losses: list[float], evidence: str) -> Finding:
    """Evaluate a run that matches no rule by its first, middle and last losses."""
    first, middle, last = (compute_excess_loss(sample, loss) for loss in losses)
    if abs(last) < MAX_EXCESS_LOSS:
        message = "The updates are not those of full-batch gradient descent from this data, but they reach the optimum."
        return Finding("other_optimizer", Severity.NOTE, message)
    if 0 < last < first and middle - last > MAX_EXCESS_LOSS * last:
        message = (
            "The updates match no known rule, and the cost is still falling. Check the data and the learning rate, "
            "then give the weights of a longer run, with at least 8 digits."
        )
        return Finding("unrecognized_interface", Severity.ERROR, message, evidence, doubt="The run may still be right.")
    return make_finding("unexplained_mismatch", "The run does not reach the optimum of this data.", evidence)
