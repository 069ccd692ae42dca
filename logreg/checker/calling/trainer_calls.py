"""Calls a student's trainer, and lists the interfaces under which it yields weights."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any

import numpy as np

from logreg.checker.calling.call_guard import CallError, guard_call
from logreg.checker.calling.conventions import Convention, list_conventions
from logreg.checker.calling.discovery import Trainer, list_parts
from logreg.checker.calling.loading import SETTINGS_NAME, Submission
from logreg.checker.calling.outputs import Outputs, WeightLayout, collect_outputs, list_attributes, list_layouts
from logreg.checker.calling.roles import (
    Binding,
    Role,
    assign_roles,
    call_with_roles,
    format_call,
    is_setting_value,
    list_bindings,
)
from logreg.checker.reference import MAIN_SEED, Sample, make_sample

FEATURE_COUNTS = (4, 2)  # the second is for code that is written for two features only
MIN_EPOCH_OPTIONS = (1, 10, 100)  # `i % (epochs // 10)` divides by zero on a short run
TRIAL_RATE = 0.01
MAX_TRIAL_CALLS = 1500
GUESSED_ROLES = (
    *(Role.X, Role.Y, Role.RATE, Role.EPOCHS, Role.WEIGHTS),
    *(Role.BIAS, Role.ROW_COUNT, Role.FEATURE_COUNT, Role.PENALTY),
)
TRAINER_ROLES = set(Role) - {Role.PROBABILITIES, Role.SCORES}

# Each returns the centre and the scale of the columns.
SCALINGS = {
    "standardises": lambda X: (X.mean(axis=0), X.std(axis=0)),
    "standardises (with n − 1)": lambda X: (X.mean(axis=0), X.std(axis=0, ddof=1)),
    "min-max scales": lambda X: (X.min(axis=0), np.ptp(X, axis=0)),
    "mean-normalises": lambda X: (X.mean(axis=0), np.ptp(X, axis=0)),
    "max-scales": lambda X: (0 * X[0], np.abs(X).max(axis=0)),
}


@dataclass(frozen=True, eq=False)
class TrainingResult:
    outputs: Outputs
    instance: Any  # None for a function


@dataclass(frozen=True, eq=False)
class Interface:
    """One way to call a trainer and to read its weights."""

    submission: Submission
    trainer: Trainer
    binding: Binding
    convention: Convention
    feature_count: int
    min_epochs: int = 1
    layout: WeightLayout | None = None  # None: the weights are recovered from the predicted probabilities
    scaling: str = ""  # the key in SCALINGS of what the trainer does to X
    sample_seed: int = MAIN_SEED
    results: dict[tuple[Any, ...], TrainingResult] = field(default_factory=dict)  # shared by layouts and scalings

    @property
    def sample(self) -> Sample:
        return make_sample(self.feature_count, self.sample_seed)

    @property
    def guessed_roles(self) -> set[Role]:
        """The roles of the arguments that were bound by trial, and not by an alias."""
        aliases = assign_roles(parameter.name for parameter in self.trainer.parameters)
        return {role for name, role in self.binding.items() if aliases.get(name) != role}

    @property
    def is_certain(self) -> bool:
        """Whether every argument was bound by its alias, on the main problem."""
        return not self.guessed_roles and self.feature_count == FEATURE_COUNTS[0]

    def has_role(self, role: Role) -> bool:
        return role in self.binding.values()

    def scale_sample(self, sample: Sample) -> Sample:
        """Return `sample` as the trainer's weights see it."""
        if not self.scaling:
            return sample
        center, scale = SCALINGS[self.scaling](sample.X)
        return Sample((sample.X - center) / scale, sample.y)

    def unscale_weights(self, weights: np.ndarray, sample: Sample) -> np.ndarray:
        """Convert the trainer's weights to weights on the columns of `sample`."""
        if not self.scaling:
            return weights
        center, scale = SCALINGS[self.scaling](sample.X)
        return np.append(weights[0] - weights[1:] @ (center / scale), weights[1:] / scale)

    def train(
        self,
        sample: Sample,
        rate: float,
        epochs: int,
        penalty: float = 0.0,
        batch_size: int | None = None,
        seed: int = 0,
        timeout_seconds: float | None = None,
    ) -> TrainingResult:
        """Train from zero weights, if the trainer takes any. Raises `CallError`."""
        start = np.zeros(1 + sample.X.shape[1])
        settings = {Role.RATE: rate, Role.EPOCHS: epochs, Role.BATCH_SIZE: batch_size or len(sample.y)}
        tolerance = 1e-12 if self.has_role(Role.EPOCHS) else 1e-6
        values = self.convention.make_arguments(sample.X, sample.y, start, self.has_role(Role.BIAS)) | settings
        values |= {Role.PENALTY: penalty, Role.INVERSE_PENALTY: 1.0, Role.MOMENTUM: 0.5, Role.FIT_INTERCEPT: True}
        values |= {Role.TOLERANCE: tolerance, Role.THRESHOLD: 0.5 if self.trainer.model_class else tolerance}
        for role, kind in ((Role.COST_FUNCTION, "cost"), (Role.GRADIENT_FUNCTION, "gradient")):
            if self.has_role(role):
                values[role] = next((part.function for part in list_parts(kind, self.submission, None)), None)
        unbound_settings = {role: value for role, value in settings.items() if not self.has_role(role)}
        set_globals(self.submission, values, unbound_settings)

        with guard_call(self.submission.filenames, seed, timeout_seconds):
            if self.trainer.model_class is None:
                returned = call_with_roles(self.trainer.function, self.binding, values)
                modified = {"weights": values[Role.WEIGHTS]} if returned is None and self.has_role(Role.WEIGHTS) else {}
                return TrainingResult(collect_outputs((returned, modified)), None)
            instance = call_with_roles(self.trainer.model_class, self.binding, values)
            attributes = list_attributes(type(instance)) | list_attributes(instance)
            for name, role in assign_roles(attributes).items():
                if role in unbound_settings and is_setting_value(role, attributes[name]):
                    setattr(instance, name, unbound_settings[role])
            returned = call_with_roles(getattr(instance, self.trainer.name), self.binding, values)
            if isinstance(returned, type(instance)):
                instance, returned = returned, None
            return TrainingResult(collect_outputs((list_attributes(instance), returned)), instance)

    def read_weights(self, result: TrainingResult, sample: Sample) -> np.ndarray:
        """Return the intercept and slopes, which are NaN if they cannot be read."""
        unreadable = np.full(1 + sample.X.shape[1], np.nan)
        try:
            weights = (
                self.layout.read_weights(result.outputs) if self.layout else self._solve_for_weights(result, sample)
            )
        except LookupError:
            return unreadable
        return weights if weights.shape == unreadable.shape else unreadable

    def get_result(self, rate: float, epochs: int, **options: Any) -> TrainingResult:
        """Return the cached result of training on the main problem."""
        key = (rate, epochs, *options.items())
        if key not in self.results:
            self.results[key] = self.train(self.sample, rate, epochs, **options)
        return self.results[key]

    def fit_weights(self, rate: float, epochs: int, **options: Any) -> np.ndarray:
        return self.read_weights(self.get_result(rate, epochs, **options), self.sample)

    def _solve_for_weights(self, result: TrainingResult, sample: Sample) -> np.ndarray:
        """Solve for the weights that give the logits of `predict_proba`. Raises `LookupError` if none do."""
        for part in list_parts("predict", self.submission, self.trainer):
            if part.is_method and "prob" in part.name:
                try:
                    with guard_call(self.submission.filenames):
                        output = part.get_callable(result.instance)(self.convention.convert_features(sample.X))
                        p = np.array(output, float).reshape(len(sample.y), -1)[:, -1]
                        logits = np.log(p / (1 - p))
                        weights = np.linalg.lstsq(sample.design, logits)[0]
                except CallError:
                    continue
                if np.allclose(sample.design @ weights, logits, atol=1e-4):
                    return weights
        raise LookupError

    def describe(self) -> str:
        trainer = self.trainer
        call = format_call(trainer.function, trainer.name, self.binding)
        if trainer.model_class:
            call = f"{format_call(trainer.model_class, trainer.model_class.__name__, self.binding)}.{call}"
        return f"{call} with {self.convention.describe()}"


def set_globals(submission: Submission, values: dict[Role, Any], settings: dict[Role, Any]) -> None:
    """Override the hard-coded `settings`, and replace the script's globals with the checker's `values`."""
    for namespace, name, role in submission.global_settings:
        namespace[name] = settings.get(role, namespace[name])
    for namespace in submission.namespaces:
        namespace[SETTINGS_NAME] = settings
        roles = assign_roles(submission.skipped_names) | submission.data_globals
        namespace |= {name: values[role] for name, role in roles.items() if role in values}


def list_trainer_bindings(trainer: Trainer) -> list[Binding]:
    bindings = list(list_bindings(trainer.parameters, TRAINER_ROLES, GUESSED_ROLES))
    defaults = {item.name: item.default for item in trainer.parameters if item.default is not item.empty}
    for binding in bindings[:1]:
        if Role.EPOCHS not in binding.values():
            # An unknown parameter with a large whole default is probably the epoch count.
            names = [
                name for name, value in defaults.items() if type(value) is int and value >= 100 and name not in binding
            ]
            bindings[:0] = [binding | {name: Role.EPOCHS} for name in names if not re.search("seed|state|every", name)]
        bindings += [binding | {name: Role.TOLERANCE} for name, role in binding.items() if role == Role.THRESHOLD]
        for name in [name for name, role in binding.items() if role == Role.PENALTY]:
            if Role.RATE not in binding.values():  # some courses call the learning rate λ
                bindings.append(binding | {name: Role.RATE})
            if name in defaults:  # a penalty of 0 may be refused
                bindings.append({key: role for key, role in binding.items() if key != name})
    return [binding for binding in bindings if Role.X in binding.values() and Role.Y in binding.values()]


def list_trial_interfaces(submission: Submission, trainer: Trainer) -> Iterator[Interface]:
    """Yield the ways to call `trainer`, the likeliest first. They have no layout yet."""
    conventions = list_conventions(includes_pandas=uses_pandas(submission))
    trials = product(FEATURE_COUNTS, conventions, list_trainer_bindings(trainer))
    for feature_count, convention, binding in islice(trials, MAX_TRIAL_CALLS):
        if convention.ones_index is None or Role.BIAS not in binding.values():
            yield Interface(submission, trainer, binding, convention, feature_count)


def list_readings(interface: Interface, result: TrainingResult, seen_keys: set[object]) -> Iterator[Interface]:
    """Yield `interface` with each layout and scaling that reads new weights from `result`."""
    ones_index = interface.convention.ones_index
    layouts: list[WeightLayout | None] = [*list_layouts(result.outputs, interface.feature_count, ones_index)]
    for layout in [*layouts, None] if ones_index is None and interface.trainer.model_class else layouts:
        candidate = replace(interface, layout=layout)
        weights = candidate.read_weights(result, candidate.sample)
        key = (weights.round(9).tobytes(), ones_index, tuple(interface.binding.items()))
        if key not in seen_keys and (layout or np.isfinite(weights).all()):
            seen_keys.add(key)
            yield from _list_scalings(candidate, weights)


def uses_pandas(submission: Submission) -> bool:
    return bool(
        re.search(
            r"\.(values\b|i?loc\b|to_numpy|columns|iterrows|index\b|apply\b|insert|drop|assign)", submission.source
        )
    )


def run_trial(interface: Interface) -> tuple[Interface, TrainingResult]:
    """Find the shortest run that raises no error, and return the result of a trial run. Raises `CallError`."""
    for min_epochs in MIN_EPOCH_OPTIONS:
        try:
            interface.get_result(TRIAL_RATE, min_epochs)
            break
        except CallError as failure:
            is_short_run_error = isinstance(failure.error, ZeroDivisionError | UnboundLocalError | IndexError)
            if not is_short_run_error or min_epochs == MIN_EPOCH_OPTIONS[-1]:
                raise
    return replace(interface, min_epochs=min_epochs), interface.get_result(TRIAL_RATE, min_epochs + 1)


def _list_scalings(interface: Interface, trial_weights: np.ndarray) -> list[Interface]:
    """Return `interface` with each possible scaling if its weights do not depend on the units of X, or else alone."""
    sample = Sample(3 * interface.sample.X, interface.sample.y)
    try:
        weights = interface.read_weights(interface.train(sample, TRIAL_RATE, interface.min_epochs + 1), sample)
    except CallError:
        return [interface]
    if np.abs(weights[1:]).max() > 1e-9 and np.allclose(weights, trial_weights, rtol=1e-5, atol=1e-9):
        return [replace(interface, scaling=scaling) for scaling in SCALINGS]
    return [interface]
