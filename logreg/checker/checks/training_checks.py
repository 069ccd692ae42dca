"""Evaluates a trainer under one interface, by its first updates."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from logreg.checker.calling.call_guard import CallError
from logreg.checker.calling.discovery import locate_function
from logreg.checker.calling.roles import Role
from logreg.checker.calling.trainer_calls import TRIAL_RATE, Interface
from logreg.checker.catalog import CORRECT_GRADIENTS, make_finding
from logreg.checker.reference import REPLICATION_SEED, TEST_PENALTY, Sample
from logreg.checker.report import Check, Finding, Severity, format_comparison
from logreg.checker.update_rule import PLAIN_DESCENT, UpdateRule, diagnose_rule, fit_terms, is_close, match_descent_rule

OBSERVED_RUN_COUNT = 8
NEGLIGIBLE_RATE = 1e-14  # a run at this rate returns its starting weights
TARGET_RATE = 0.5  # of the mean gradient: large enough to tell rules apart, and stable
LONG_RUN_EPOCHS = 200


@dataclass(frozen=True, eq=False)
class TrainingVerdict:
    interface: Interface
    rate: float  # one at which the trainer makes good progress
    start: np.ndarray | None  # None if the learning rate cannot be set
    has_epochs: bool
    rule: UpdateRule | None = None  # with TEST_PENALTY, if the trainer takes a penalty
    checks: tuple[Check, ...] = ()

    @property
    def error_codes(self) -> list[str]:
        return [item.code for check in self.checks for item in check.findings if item.severity == Severity.ERROR]

    @property
    def confirmed_codes(self) -> set[str]:
        return {item.code for check in self.checks for item in check.findings if item.is_confirmed_error}

    @property
    def is_conclusive(self) -> bool:
        return self.rule is not None or bool(self.error_codes)

    @property
    def sample(self) -> Sample:
        return self.interface.scale_sample(self.interface.sample)

    @property
    def location(self) -> str:
        return locate_function(self.interface.submission, self.interface.trainer.function)

    def add_check(self, name: str, findings: list[Finding], skip_reason: str = "") -> TrainingVerdict:
        return replace(self, checks=(*self.checks, Check(name, tuple(findings), skip_reason)))

    def map_findings(self, convert: Callable[[Finding], Finding]) -> TrainingVerdict:
        checks = (replace(check, findings=tuple(map(convert, check.findings))) for check in self.checks)
        return replace(self, checks=tuple(checks))


def is_same(first: np.ndarray, second: np.ndarray) -> bool:
    return np.allclose(first, second, rtol=1e-6, atol=1e-9)


def _calibrate_rate(interface: Interface) -> TrainingVerdict:
    """Find which settings have an effect, and a rate that suits the size of the trainer's steps."""
    epochs, sample = interface.min_epochs, interface.scale_sample(interface.sample)
    trial_rate = TRIAL_RATE / epochs
    first, second = (interface.fit_weights(trial_rate, count) for count in (epochs, epochs + 1))
    has_epochs = interface.has_role(Role.EPOCHS) or not is_same(first, second)
    if not has_epochs:  # a loop that runs until it converges would never end at a negligible rate
        return TrainingVerdict(interface, TRIAL_RATE, None, has_epochs)
    start = interface.fit_weights(NEGLIGIBLE_RATE, epochs + 1)
    if not np.isfinite(start).all() or (is_same(start, second) and not is_same(first, second)):
        return TrainingVerdict(interface, TRIAL_RATE, None, has_epochs)
    step = (second if is_same(first, start) else first) - start
    gain = np.linalg.norm(step) / np.linalg.norm(TRIAL_RATE * sample.compute_gradient(start))
    return TrainingVerdict(
        interface, float(f"{TARGET_RATE / max(1, gain) / epochs:.1g}") or TRIAL_RATE, start, has_epochs
    )


def check_first_updates(interface: Interface) -> TrainingVerdict:
    """Match the first updates to a rule exactly. Raises `CallError`."""
    verdict = _calibrate_rate(interface)
    if not verdict.has_epochs:
        return verdict.add_check("first updates", [], "the number of epochs cannot be set")
    rule, findings = _observe_updates(verdict, 0.0)
    if rule and interface.has_role(Role.PENALTY):
        penalized_rule, penalty_findings = _observe_updates(verdict, TEST_PENALTY)
        findings += [item for item in penalty_findings if item.code.startswith("penal")]
        if penalized_rule is None:
            message = "With a penalty, the updates match no formula that the checker knows, so it was not checked."
            findings.append(Finding("unchecked_penalty", Severity.WARNING, message))
        rule = penalized_rule or replace(rule, penalty_strength=np.nan)
    skip_reason = "" if rule or findings else "they are not those of full-batch gradient descent"
    return replace(verdict, rule=rule).add_check("first updates", findings, skip_reason)


def _observe_updates(verdict: TrainingVerdict, penalty: float) -> tuple[UpdateRule | None, list[Finding]]:
    interface, sample, rate, start = verdict.interface, verdict.sample, verdict.rate, verdict.start
    epochs = range(interface.min_epochs, interface.min_epochs + OBSERVED_RUN_COUNT)
    weights = np.array([interface.fit_weights(rate, count, penalty=penalty) for count in epochs])
    if start is not None and is_same(weights, weights[0]):
        return None, _diagnose_single_update(verdict, start, weights[0])
    rule = match_descent_rule(sample, weights, rate)
    if rule is None or not _is_replicated(verdict, rule, epochs, penalty):
        return None, []
    if start is None:
        evidence = format_comparison(
            "One update", weights[2] - weights[1], -abs(rule.scale) * rate * sample.compute_gradient(weights[1])
        )
        return rule, diagnose_rule(rule, sample, evidence, verdict.location, checks_scale=False)

    right_rule = replace(PLAIN_DESCENT, penalty=rule.penalty, penalty_strength=0.0)
    expected = right_rule.simulate_updates(sample, start, rate, epochs[1])[-1]
    subject = f"Intercept and slopes after {epochs[1]} epochs at rate {rate:g}"
    if penalty:
        subject += f", yours with a penalty of {penalty:g} and the lab's with none"
    evidence = format_comparison(subject, weights[1], expected)
    findings = diagnose_rule(rule, sample, evidence, verdict.location, checks_scale=True)
    simulated = rule.simulate_updates(sample, start, rate, epochs[2])
    has_exact_count = interface.has_role(Role.EPOCHS) and not rule.has_schedule  # `range(1, 1001)` is as intended
    for update_count in (epochs[0], epochs[2]):
        if has_exact_count and np.allclose(weights[1], simulated[update_count], atol=1e-5):
            cause = f"Asked for {epochs[1]} iterations, it makes {update_count}."
            findings.append(make_finding("iteration_count", cause, evidence, verdict.location))
    return rule, findings


def _is_replicated(verdict: TrainingVerdict, rule: UpdateRule, epochs: range, penalty: float) -> bool:
    """Return whether other data gives the same rule. A rule with several free terms can fit one run by chance."""
    if rule.gradient in CORRECT_GRADIENTS and rule.intercept_scale == rule.scale and not rule.penalty:
        return True
    if rule.has_class_weights and not rule.penalty:
        return True  # the weights may depend on the labels
    interface = replace(verdict.interface, sample_seed=REPLICATION_SEED, results={})
    weights = np.array([interface.fit_weights(verdict.rate, count, penalty=penalty) for count in epochs])
    other = match_descent_rule(interface.scale_sample(interface.sample), weights, verdict.rate)
    if other is None or (other.gradient, other.penalty) != (rule.gradient, rule.penalty):
        return False
    first, second = ([item.scale, item.intercept_scale, item.penalty_strength] for item in (rule, other))
    return np.allclose(first, second, rtol=0.01, atol=1e-4 * np.abs(first).max())


def _diagnose_single_update(verdict: TrainingVerdict, start: np.ndarray, weights: np.ndarray) -> list[Finding]:
    """Diagnose a trainer whose result does not depend on the number of epochs."""
    step, expected_step = weights - start, -verdict.rate * verdict.sample.compute_gradient(start)
    fit = fit_terms([expected_step], step, tolerance=0.5)  # an epoch of SGD is only close to one full step
    if fit is None or not any(is_close(fit[0], scale, 0.4) for scale in (1, len(verdict.sample.y))):
        return []
    if not is_same(weights, verdict.interface.fit_weights(verdict.rate, LONG_RUN_EPOCHS)):
        return []  # the parameter counts single rows, and is tested after each epoch
    epochs = verdict.interface.min_epochs + OBSERVED_RUN_COUNT - 1
    expected = PLAIN_DESCENT.simulate_updates(verdict.sample, start, verdict.rate * fit[0], epochs)[-1]
    evidence = format_comparison(
        f"Intercept and slopes after {epochs} epochs at rate {verdict.rate:g}", weights, expected
    )
    cause = "The weights get one epoch's update, however many epochs are asked for."
    finding = make_finding("loop_indentation", cause, evidence, verdict.location)
    with suppress(CallError):  # an update after a loop of 0 epochs has no gradient, and raises
        if np.isfinite(verdict.interface.fit_weights(verdict.rate, 0)).all():
            return [finding.add_doubt("It may stop early, or be one step of a loop that its caller runs.")]
    return [finding]
