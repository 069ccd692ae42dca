"""Calls a cost, gradient or predict function under every binding and convention that it accepts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, permutations, product
from typing import Any

import numpy as np

from logreg.checker.calling.call_guard import CallError, guard_call
from logreg.checker.calling.conventions import Convention, list_conventions
from logreg.checker.calling.discovery import Part, locate_function
from logreg.checker.calling.failures import describe_error
from logreg.checker.calling.loading import Submission
from logreg.checker.calling.outputs import Outputs, collect_outputs
from logreg.checker.calling.roles import (
    Binding,
    Role,
    assign_roles,
    call_with_roles,
    format_call,
    list_bindings,
    list_parameters,
)
from logreg.checker.calling.trainer_calls import set_globals, uses_pandas
from logreg.checker.reference import TEST_PENALTY, Sample, sigmoid
from logreg.checker.report import Finding

MAX_PART_CALLS = 1200
GUESSED_ROLES = (Role.X, Role.Y, Role.WEIGHTS, Role.BIAS, Role.PENALTY, Role.ROW_COUNT)
PART_ROLES = {*GUESSED_ROLES, Role.PROBABILITIES, Role.SCORES, Role.FEATURE_COUNT, Role.THRESHOLD, Role.VERBOSE}
# Names such as `y`, `x` and `h` mean different things in different courses, so these are also tried in every order.
COMMON_SIGNATURES = [
    (Role.Y, Role.PROBABILITIES),
    (Role.Y, Role.SCORES),
    (Role.X, Role.WEIGHTS),
    (Role.X, Role.Y, Role.PROBABILITIES),
    (Role.X, Role.Y, Role.WEIGHTS),
]


@dataclass(frozen=True, eq=False)
class Point:
    """Weights at which to call a function. For a method, `instance` is a model that has those weights."""

    weights: np.ndarray
    instance: Any = None


@dataclass(frozen=True, eq=False)
class PartCall:
    submission: Submission
    part: Part
    binding: Binding
    is_certain: bool  # every argument has a distinct alias
    convention: Convention
    has_separate_bias: bool

    @property
    def location(self) -> str:
        return locate_function(self.submission, self.part.function)

    def has_role(self, role: Role) -> bool:
        return role in self.binding.values()

    def describe(self) -> str:
        return format_call(self.part.function, self.part.name, self.binding)

    def evaluate(self, sample: Sample, point: Point) -> Outputs:
        """Return the numbers that the function returns. Raises `CallError`."""
        scores = sample.design @ point.weights
        values = self.convention.make_arguments(sample.X, sample.y, point.weights, self.has_separate_bias)
        values[Role.PENALTY] = TEST_PENALTY
        for role, row_values in ((Role.SCORES, scores), (Role.PROBABILITIES, sigmoid(scores))):
            if self.has_role(role):
                values[role] = self.convention.convert_row_values(row_values)
        set_globals(self.submission, values, {})
        with guard_call(self.submission.filenames):
            return collect_outputs(call_with_roles(self.part.get_callable(point.instance), self.binding, values))


def list_part_calls(
    submission: Submission, part: Part, sample: Sample, point: Point, preferred: Convention, errors: list[CallError]
) -> Iterator[tuple[PartCall, Outputs]]:
    """Yield the calls that return distinct numbers at `point`, and append the others' errors to `errors`."""
    parameters = list_parameters(part.get_callable(point.instance))
    required_names = [item.name for item in parameters if item.default is item.empty]
    aliases = assign_roles(item.name for item in parameters)
    bindings = list(list_bindings(parameters, PART_ROLES, GUESSED_ROLES))[:24]
    for signature in COMMON_SIGNATURES:
        if len(signature) == len(required_names) and Role.BIAS not in aliases.values():
            bindings += [dict(zip(required_names, roles, strict=True)) for roles in permutations(signature)]
    conventions = dict.fromkeys([preferred, *list_conventions(uses_pandas(submission))])
    seen_keys, seen_outputs = set[object](), set[object]()
    for convention, binding in product(conventions, bindings):
        roles = set(binding.values())
        is_certain = binding.items() <= aliases.items() and len(roles) == len(binding)
        for call_convention, has_separate_bias in _list_weight_forms(convention, roles, part.is_method):
            key = (tuple(binding.items()), call_convention, has_separate_bias)
            if key in seen_keys or len(seen_keys) > MAX_PART_CALLS:
                continue
            seen_keys.add(key)
            call = PartCall(submission, part, binding, is_certain, call_convention, has_separate_bias)
            try:
                outputs = call.evaluate(sample, point)
            except CallError as failure:
                errors.append(failure)
                if failure.is_timeout:
                    return
                continue
            fingerprint = (is_certain, *(array.round(9).tobytes() for array in outputs.values()))
            if fingerprint not in seen_outputs:
                seen_outputs.add(fingerprint)
                yield call, outputs


def _list_weight_forms(convention: Convention, roles: set[Role], is_method: bool) -> list[tuple[Convention, bool]]:
    """Return the conventions that differ for a function with `roles`, each with whether the bias is separate."""
    if Role.X not in roles:
        convention = replace(convention, is_transposed=False, ones_index=None)
    if Role.Y not in roles:
        convention = replace(convention, label_shape="flat", has_signed_labels=False)
    if Role.WEIGHTS not in roles:
        return [(replace(convention, weight_shape="flat"), False)]
    if Role.BIAS in roles:
        return [(replace(convention, ones_index=None), True)]
    if convention.ones_index is not None:
        return [(convention, False)]
    forms = [(convention, False), (replace(convention, is_intercept_last=True), False)]
    return [*forms, (convention, True)] if is_method or Role.X not in roles else forms


def describe_certain_error(submission: Submission, errors: list[CallError]) -> list[Finding]:
    """Return a finding if a call failed for a reason that cannot be its arguments."""
    findings = (describe_error(submission, failure.error) for failure in errors)
    return list(islice((finding for finding in findings if finding.is_confirmed_error), 1))
