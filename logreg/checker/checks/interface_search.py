"""Searches for the interface under which a trainer does best: code is right if it is right under any of them."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

from logreg.checker.calling.call_guard import CallError, CallTimeoutError
from logreg.checker.calling.discovery import Trainer, locate_function
from logreg.checker.calling.failures import describe_error, is_environment_error
from logreg.checker.calling.loading import Submission
from logreg.checker.calling.outputs import get_output_name
from logreg.checker.calling.roles import Role, find_role
from logreg.checker.calling.trainer_calls import (
    FEATURE_COUNTS,
    Interface,
    TrainingResult,
    list_readings,
    list_trial_interfaces,
    run_trial,
)
from logreg.checker.catalog import (
    DEFAULT_DOUBTS,
    GUESSED_ARGUMENTS_DOUBT,
    GUESSED_SIZE_DOUBT,
    UNNAMED_CODES,
    make_finding,
)
from logreg.checker.checks.end_point_checks import check_long_runs
from logreg.checker.checks.training_checks import TrainingVerdict, check_first_updates
from logreg.checker.reference import ROW_COUNT
from logreg.checker.report import Finding, Severity

MAX_VERDICTS = 60
MAX_LONG_RUN_CALLS = 5

# The checker's own choice of shapes can cause these, so they do not end the search.
PROVISIONAL_CODES = {*UNNAMED_CODES, "shape_broadcast", "missing_intercept"}
SHAPE_ERROR = re.compile("not aligned|mismatch in its core dimension|broadcast")
ONES_COLUMN_PATTERNS = [
    r"(stack|concat\w*|[cr]_|append|insert)\s*[(\[].*\bones",  # np.c_[np.ones(n), X]
    r"\bones\(.*(, ?1\)|\+ ?1)",  # np.ones((n, 1))
    r"\binsert\(.*[ ,=]1(\.0?)?\s*[,)]",  # np.insert(X, 0, 1, axis=1)
    r"""\[[^\]\n]*(['"]\w+['"]|:, ?-?[01])\]\s*=\s*1(\.0?)?\s*$""",  # frame["bias"] = 1
    r"\[\s*1(\.0?)?\s*\]\s*\+|\[\s*1\.0?\s*,\s*[a-z]",  # [1] + row
    r"add_constant|PolynomialFeatures|add_(ones|bias|intercept)",
    r"(column|vector) of (ones|1)|(ones|bias|intercept|constant)[ _]col",
]


@dataclass
class InterfaceSearch:
    submission: Submission
    trainer: Trainer
    verdicts: list[TrainingVerdict] = field(default_factory=list)
    failures: list[tuple[Interface, CallError]] = field(default_factory=list)
    unreadable_results: list[tuple[Interface, TrainingResult]] = field(default_factory=list)
    long_run_call_count: int = 0

    @cached_property
    def shows_ones(self) -> bool:
        """Whether the source adds or mentions a column of ones."""
        return bool(re.search("|".join(ONES_COLUMN_PATTERNS), self.submission.source, re.IGNORECASE | re.MULTILINE))

    @property
    def error_codes(self) -> set[str]:
        return {code for verdict in self.verdicts for code in verdict.error_codes}

    def find_best_verdict(self) -> TrainingVerdict | None:
        seen_keys: set[object] = set()
        for interface in list_trial_interfaces(self.submission, self.trainer):
            if self._should_skip(interface):
                continue
            try:
                interface, result = run_trial(interface)
                readings = list(list_readings(interface, result, seen_keys))
                if not readings:
                    self.unreadable_results.append((interface, result))
                elif verdict := self._find_passing_verdict(readings):
                    return self._add_interface_notes(verdict)
            except CallError as failure:
                self.failures.append((interface, failure))
                if failure.is_timeout:
                    break
        best = min(self.verdicts, key=self._rank_verdict, default=None)
        # If it runs on more features but gives no weights, then with two, any pair of numbers was taken for them.
        if best and any(item.feature_count > best.interface.feature_count for item, _ in self.unreadable_results):
            return None
        return best and best.map_findings(lambda finding: finding.add_doubt(self._find_doubt(best, finding.code)))

    def _find_doubt(self, verdict: TrainingVerdict, code: str) -> str:
        """Return why the checker's own call may have caused the mistake `code`, or "" if the call was understood."""
        interface = verdict.interface
        # An exact match of the updates shows that the data, the weights and the epochs are what they were taken for.
        verified_roles = {Role.X, Role.Y, Role.WEIGHTS, Role.BIAS, Role.EPOCHS, Role.RATE} if verdict.rule else set()
        if interface.guessed_roles - verified_roles:
            return GUESSED_ARGUMENTS_DOUBT
        if code in ("step_scale", "penalty_formula") and self.submission.has_guessed_sizes:
            return GUESSED_SIZE_DOUBT
        if verdict.rule is None and interface.feature_count != FEATURE_COUNTS[0]:
            return "The code runs only on two features, and the checker may have misread its weights."
        if code in PROVISIONAL_CODES and self._has_undecided_call(interface):
            return "With its data in another shape, the code does something that the checker cannot judge."
        return ""

    def _has_undecided_call(self, interface: Interface) -> bool:
        """Return whether a call in other shapes was stopped from outside, or ran with a result that has no name."""
        errors = [failure.error for _, failure in self.failures]
        return any(
            isinstance(error, CallTimeoutError) or is_environment_error(self.submission, error) for error in errors
        ) or any(
            UNNAMED_CODES.issuperset(verdict.error_codes)
            for verdict in self.verdicts
            if verdict.interface.convention.label_shape != interface.convention.label_shape
            and verdict.interface.convention.ones_index == interface.convention.ones_index
        )

    def _should_skip(self, interface: Interface) -> bool:
        convention, codes = interface.convention, self.error_codes
        # A class that has no intercept is wrong, unless its caller is meant to add the column of ones.
        if convention.ones_index is not None and "missing_intercept" in codes and not self._can_caller_add_ones():
            return True
        # Numbers that match a mistake show that the labels and the feature count were suitable.
        if codes - UNNAMED_CODES and (
            convention.has_signed_labels or interface.feature_count != self.verdicts[0].interface.feature_count
        ):
            return True
        # Leaving the penalty at its default would only hide its mistake.
        if any(code.startswith("penal") for code in codes) and not interface.has_role(Role.PENALTY):
            return self.verdicts[0].interface.has_role(Role.PENALTY)
        return len(self.verdicts) >= MAX_VERDICTS

    def _can_caller_add_ones(self) -> bool:
        return self.shows_ones or self.trainer.model_class is None

    def _find_passing_verdict(self, readings: list[Interface]) -> TrainingVerdict | None:
        """Evaluate the readings of one call: all by their first updates, and only then by long runs."""
        inconclusive = []
        for reading in readings:
            verdict = check_first_updates(reading)
            if not verdict.is_conclusive:
                inconclusive.append(verdict)
                continue
            self.verdicts.append(verdict if verdict.error_codes else check_long_runs(verdict))
            if not self.verdicts[-1].error_codes:
                return self.verdicts[-1]
        self.long_run_call_count += bool(inconclusive)
        for verdict in inconclusive:
            if self.error_codes - PROVISIONAL_CODES or self.long_run_call_count > MAX_LONG_RUN_CALLS:
                break
            self.verdicts.append(check_long_runs(verdict))
            if not self.verdicts[-1].error_codes:
                return self.verdicts[-1]
        return None

    def _rank_verdict(self, verdict: TrainingVerdict) -> tuple[bool, ...]:
        codes, layout = verdict.error_codes, verdict.interface.layout
        needs_ones = layout is not None and not layout.has_intercept and self._can_caller_add_ones()
        return not UNNAMED_CODES.isdisjoint(codes), "shape_broadcast" in codes, needs_ones, len(codes) > 1

    def _add_interface_notes(self, verdict: TrainingVerdict) -> TrainingVerdict:
        """Add what a caller must know about the interface under which the trainer is right."""
        interface, convention, causes = verdict.interface, verdict.interface.convention, {}
        if convention.ones_index is not None and not (self.shows_ones or interface.has_role(Role.WEIGHTS)):
            causes["missing_intercept"] = "It has an intercept only if its caller adds a column of ones to X."
        broadcasts = "shape_broadcast" in self.error_codes or any(
            _find_broadcast_shape(result) for _, result in self.unreadable_results
        )
        if self.trainer.model_class and convention.label_shape != "flat" and broadcasts:
            causes["shape_broadcast"] = (
                f"It is right with y as a {convention.label_shape}, and silently wrong with y of shape (n,)."
            )
        findings = [make_finding(code, cause, "", verdict.location, Severity.WARNING) for code, cause in causes.items()]
        if interface.scaling:
            findings.append(Finding("scaling", Severity.NOTE, f"It {interface.scaling} the columns before training."))
        last_check = replace(verdict.checks[-1], findings=(*verdict.checks[-1].findings, *findings))
        return replace(verdict, checks=(*verdict.checks[:-1], last_check))

    def describe_failures(self) -> Finding:
        """Return why no call of the trainer gave weights."""
        submission, trainer = self.submission, self.trainer
        location = locate_function(submission, trainer.function)
        findings = [describe_error(submission, failure.error) for _, failure in self.failures]
        for (interface, _), finding in zip(self.failures, findings, strict=True):
            if finding.is_confirmed_error and not interface.guessed_roles:
                return finding
        # Any other error may be the code's rejection of one form of the data.
        for (_, failure), finding in zip(self.failures, findings, strict=True):
            if failure.is_timeout or is_environment_error(submission, failure.error):
                return finding.add_doubt(DEFAULT_DOUBTS["exception"])
        if self.unreadable_results:
            shapes = [_find_broadcast_shape(result) for _, result in self.unreadable_results]
            if not shapes[0]:
                cause = f"{trainer.name} runs, but neither returns nor stores one weight for each feature."
                return make_finding("unrecognized_interface", cause, location=location)
            cause = f"After training on {ROW_COUNT} rows, the weights or the intercept have the shape {shapes[0]}."
            finding = make_finding("shape_broadcast", cause, location=location)
            is_understood = all(shapes) and self.unreadable_results[0][0].is_certain
            return finding if is_understood else finding.add_doubt("The array may be something other than the weights.")
        if findings and self.failures[0][0].is_certain:
            return replace(findings[0], doubt="") if self._has_axis_conflict() else findings[0]
        names = ", ".join(item.name for item in trainer.parameters)
        cause = f"The checker found no way to call {trainer.name}({names})."
        return make_finding("unrecognized_interface", cause, findings[0].evidence if findings else "", location)

    def _has_axis_conflict(self) -> bool:
        """Return whether every form of the arrays raises a shape error among only the sizes that the checker chose."""
        interface = self.failures[0][0]
        takes_size = interface.has_role(Role.FEATURE_COUNT) or interface.has_role(Role.ROW_COUNT)
        if takes_size or self.submission.data_globals or not interface.has_role(Role.EPOCHS):
            return False  # with no epochs, it may be one update on one row
        sizes = {0, 1, 2, interface.feature_count, interface.feature_count + 1, interface.feature_count + 2}
        messages = [
            str(failure.error)
            for item, failure in self.failures
            if item.is_certain and item.convention.container == "array" and not item.convention.is_transposed
        ]
        return str(ROW_COUNT) in messages[0] and all(
            SHAPE_ERROR.search(message)
            and set(map(int, re.findall(r"\d+", message))) <= {*sizes, ROW_COUNT, ROW_COUNT**2}
            for message in messages
        )


def _find_broadcast_shape(result: TrainingResult) -> tuple[int, ...] | None:
    """Return the shape of weights that have gained an axis of rows."""
    for path, array in result.outputs.items():
        name = get_output_name(path)
        is_weights = find_role(name) in (Role.WEIGHTS, Role.BIAS) if name else array.ndim == 2 and min(array.shape) > 1
        if is_weights and ROW_COUNT in array.shape:
            return array.shape
    return None
