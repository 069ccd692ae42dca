"""A student's run, the lab's like-for-like run, and the first step at which they differ."""

from dataclasses import dataclass, replace

import numpy as np

from logreg.checker.api import record_implementation
from logreg.checker.history import (
    DIVERGENCE_TOLERANCE,
    RecordedRun,
    find_first_divergence,
    make_recorded_run,
    train_reference,
)
from logreg.checker.history_table import diagnose_history_csv
from logreg.checker.report import CheckReport
from logreg.checker.sources import Source
from logreg.experiment import Run
from logreg.experiment.plain_descent import PlainProblem, get_plain_problem

VISIBLE_TOLERANCE = 0.01  # relative; it allows for rounding in a file, and for an epsilon in correct code
MAX_WEIGHT = 1e30  # the player draws in float32
ROUNDING_ERROR = 1e-7  # of float32
# The codes of the correct variations that change the path of the weights.
VARIATIONS = {
    "other_optimizer": "uses another optimizer",
    "momentum": "uses momentum",
    "rate_schedule": "changes its learning rate as it goes",
    "penalty": "has a penalty",
    "class_weights": "weights the classes",
    "scaling": "rescales the columns",
}


@dataclass(frozen=True, eq=False)
class Comparison:
    report: CheckReport
    problem: PlainProblem
    name: str  # of the student's run
    summary: str  # how the runs compare, or why there is no run
    run: RecordedRun | None = None  # it ends before any overflow
    reference: RecordedRun | None = None
    divergence_epoch: int | None = None
    has_weights: bool = True  # if not, only the epochs and costs of `run` are the student's


def compare_source(run: Run, source: Source, **limits: float) -> Comparison:
    """Check `source`, and train it on the data of `run` at its learning rate. Raises `DataError`."""
    problem, rate = get_plain_problem(run), run.experiment.learning_rate
    recording = record_implementation(source, problem.X, problem.y, rate, run.experiment.epochs, **limits)
    comparison = Comparison(recording.report, problem, "Your code", "")
    if recording.run is None:
        summary = recording.run_error or "Your run will appear here once the training loop can be called."
        return replace(comparison, summary=summary)
    comparison = _compare_weights(comparison, recording.run, rate)
    if comparison.report.has_finding("summed_gradient"):
        note = f"Your code sums the gradient, so it is given the learning rate ÷ {len(problem.y):,} rows."
        return replace(comparison, summary=f"{comparison.summary} {note}")
    return comparison


def compare_history(run: Run, content: bytes, name: str, rate: float) -> Comparison:
    """Diagnose a CSV of weights or costs that was trained on the data of `run` at `rate`. Raises `DataError`."""
    problem = get_plain_problem(run)
    diagnosis = diagnose_history_csv(content, problem.X, problem.y, rate, name)
    comparison = Comparison(diagnosis.report, problem, "Your history", "")
    is_summed = diagnosis.report.has_finding("summed_gradient")
    reference_rate = rate * len(problem.y) if is_summed else rate
    if diagnosis.run is None:
        comparison = _compare_costs(comparison, diagnosis.epochs, diagnosis.costs, reference_rate)
    else:
        comparison = _compare_weights(comparison, diagnosis.run, reference_rate, VISIBLE_TOLERANCE)
    summary = f"{comparison.summary} The file is read as trained at learning rate {rate:g}."
    if is_summed:
        summary += f" Your code sums the gradient, so the lab uses that rate × {len(problem.y):,} rows."
    elif not diagnosis.report.passed:
        summary += " If you used another rate, set the slider to it."
    return replace(comparison, summary=summary)


def _compare_weights(
    comparison: Comparison, run: RecordedRun, rate: float, tolerance: float = DIVERGENCE_TOLERANCE
) -> Comparison:
    X, y = comparison.problem.X, comparison.problem.y
    finite_count = _count_finite_steps(run.weights)
    if finite_count == 0:
        return replace(comparison, summary="Your starting weights are not finite numbers on this data.")
    reference = train_reference(X, y, rate, run)
    step = find_first_divergence(run, reference, VISIBLE_TOLERANCE if comparison.report.passed else tolerance)
    comparison = replace(comparison, run=_truncate_run(run, finite_count), reference=reference)
    comparison = _mark_divergence(comparison, step, rate)
    if finite_count < len(run.epochs):
        overflow = f"By epoch {run.epochs[finite_count]:,} your weights overflow or are NaN, so your line stops."
        return replace(comparison, summary=f"{comparison.summary} {overflow}")
    return comparison


def _compare_costs(comparison: Comparison, epochs: np.ndarray, costs: np.ndarray, rate: float) -> Comparison:
    X, y = comparison.problem.X, comparison.problem.y
    finite_count = _count_finite_steps(costs[:, None])
    if finite_count == 0:
        return replace(comparison, summary="The first cost is not a finite number.")
    epochs, costs, all_epochs = epochs[:finite_count], costs[:finite_count], np.union1d(0, epochs)
    start = make_recorded_run(X, y, all_epochs, np.zeros((len(all_epochs), 1 + X.shape[1])))
    reference = train_reference(X, y, rate, start)
    steps = all_epochs.searchsorted(epochs)
    expected = reference.costs[steps]
    factor = 1.0 if comparison.report.has_finding("cost_formula") else _find_cost_factor(costs[0], expected[0], len(y))
    costs = costs / factor
    differing_steps = steps[~np.isclose(costs, expected, rtol=VISIBLE_TOLERANCE, atol=1e-4)]
    run = RecordedRun(epochs, reference.weights[steps], costs)
    comparison = replace(comparison, run=run, reference=reference, has_weights=False)
    comparison = _mark_divergence(comparison, int(differing_steps[0]) if len(differing_steps) else None, rate)
    note = "" if factor == 1 else f" They are drawn divided by {factor:.4g}, as mean log losses."
    return replace(comparison, summary=comparison.summary + note)


def _find_cost_factor(cost: float, mean_loss: float, row_count: int) -> float:
    """Return the ratio of `cost` to `mean_loss` if it is that of a summed, negated or base-2 cost, or else 1."""
    factors = np.outer([1, -1, row_count, -row_count], [1, 1 / np.log(2)]).ravel()
    return next(iter(factors[np.isclose(cost, factors * mean_loss, rtol=VISIBLE_TOLERANCE)].tolist()), 1.0)


def _count_finite_steps(values: np.ndarray) -> int:
    """Return the number of leading rows of `values` that the player can draw."""
    return int(np.logical_and.accumulate((np.abs(values) < MAX_WEIGHT).all(axis=1)).sum())


def _truncate_run(run: RecordedRun, step_count: int) -> RecordedRun:
    return RecordedRun(run.epochs[:step_count], run.weights[:step_count], run.costs[:step_count])


def _mark_divergence(comparison: Comparison, step: int | None, rate: float) -> Comparison:
    """Describe the first differing `step` of the reference. One that is no mistake is explained, and not marked."""
    report, reference = comparison.report, comparison.reference
    assert reference is not None
    subject = "weights" if comparison.has_weights else "costs"
    if step is None:
        summary = f"Your {subject} match the lab's at every recorded epoch, so the two lines overlap."
        note = " The mistake does not show here." if report.verdict == "failed" else ""
        return replace(comparison, summary=summary + note)
    epoch, previous_epoch = int(reference.epochs[step]), int(reference.epochs[max(step - 1, 0)])
    when = f"at epoch {epoch:,}" if epoch - previous_epoch <= 1 else f"between epochs {previous_epoch:,} and {epoch:,}"
    summary = f"Your {subject} first differ from the lab's {when}."
    if not report.passed:
        return replace(comparison, summary=summary, divergence_epoch=epoch)
    if variations := [text for code, text in VARIATIONS.items() if report.has_finding(code)]:
        summary = f"Your code {' and '.join(variations)}, so it takes its own path. That is no mistake."
    elif _is_unstable(comparison.problem, reference, rate):
        summary += " That is no mistake: at a learning rate this high, rounding alone sends two runs apart."
    else:
        summary += " The checks found no mistake: stopping early, clipping or rounding can cause this."
    return replace(comparison, summary=summary)


def _is_unstable(problem: PlainProblem, reference: RecordedRun, rate: float) -> bool:
    """Return whether the lab's own run changes visibly if its start changes by a rounding error."""
    perturbed = train_reference(
        problem.X, problem.y, rate, replace(reference, weights=reference.weights + ROUNDING_ERROR)
    )
    perturbed.weights[0] = reference.weights[0]
    return find_first_divergence(perturbed, reference, VISIBLE_TOLERANCE) is not None
