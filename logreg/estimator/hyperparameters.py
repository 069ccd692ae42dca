"""The estimator's hyperparameters, and their validation."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from logreg.errors import DataError
from logreg.formatting import format_label, format_list
from logreg.trainer.optimizers import OPTIMIZER_TITLES, Optimizer
from logreg.trainer.state import DescentSettings

EXACT_FIT_PARAMETERS: dict[str, Any] = {
    "optimizer": "newton",
    "epochs": 200,
    "tolerance": 0.0,
    "target_cost": 0.0,
    "init": "zeros",
}
OPTIMIZERS = {rule.name.lower(): title for rule, title in OPTIMIZER_TITLES.items()} | {"newton": "Newton (exact)"}
CHOICES: dict[str, tuple[Any, ...]] = {
    "family": ("auto", "binary", "softmax", "multinomial", "ordinal"),
    "optimizer": tuple(OPTIMIZERS),
    "init": ("zeros", "uniform"),
    "standardize": (True, False),
    "firth": (False, True),
    "class_weight": (None, "balanced"),
}
DESCENT_OPTIMIZERS = tuple(rule.name.lower() for rule in Optimizer)
# The parameters that only some optimizers read, each with those optimizers.
OPTIMIZERS_BY_PARAMETER = {
    "batch_size": DESCENT_OPTIMIZERS,
    "learning_rate": DESCENT_OPTIMIZERS,
    "decay": DESCENT_OPTIMIZERS,
    "momentum": ("momentum",),
}
RANGES = {
    "batch_size": (int, 1, 1e18),
    "learning_rate": (float, 1e-100, 1e12),
    "decay": (float, 1e-100, 1),
    "momentum": (float, 0, 0.9999),
    "epochs": (int, 1, 1e9),
    "tolerance": (float, 0, 1e12),
    "target_cost": (float, 0, 1e12),
    "seed": (int, 0, 2**64),
    "degree": (int, 1, 50),
    "l1": (float, 0, 1e12),
    "l2": (float, 0, 1e12),
    "threshold": (float, 0, 1),
}


@dataclass(frozen=True)
class Hyperparameters:
    """A validated snapshot of every parameter that affects the fitted weights."""

    family: str
    optimizer: str
    batch_size: int | None
    learning_rate: float
    decay: float
    momentum: float
    epochs: int
    tolerance: float
    target_cost: float
    init: str | tuple[float, ...]
    seed: int
    standardize: bool
    degree: int
    interactions: tuple[tuple[str, ...], ...]
    dropped: tuple[str, ...]
    baselines: dict[str, str]
    l1: float
    l2: float
    firth: bool
    class_weight: str | dict[Any, float] | tuple[float, ...] | None  # fit resolves a dict to a weight for each class

    @classmethod
    def from_estimator(cls, model: Any) -> Hyperparameters:
        validate_hyperparameter("threshold", model.threshold)
        settings = cls(*[validate_hyperparameter(name, getattr(model, name)) for name in cls.__dataclass_fields__])
        if settings.firth and not settings.is_maximum_likelihood:
            raise DataError("firth is True, which needs the optimizer 'newton', and l1 and l2 of 0. Set those.")
        return settings

    @property
    def penalised(self) -> bool:
        return self.l1 > 0 or self.l2 > 0

    @property
    def is_maximum_likelihood(self) -> bool:
        """Whether this is unpenalised Newton, whose solution is invariant to the units of the terms."""
        return self.optimizer == "newton" and not self.penalised

    def to_descent_settings(self, row_count: int) -> DescentSettings:
        rule, batch_size = Optimizer[self.optimizer.upper()], min(self.batch_size or row_count, row_count)
        return DescentSettings(rule, batch_size, self.learning_rate, self.decay, self.momentum, self.seed)


def find_ignored_parameters(model: Any) -> dict[str, Any]:
    """Return the parameters that differ from their defaults, and that the model's optimizer does not read."""
    defaults = type(model)()
    return {
        name: getattr(model, name)
        for name, optimizers in OPTIMIZERS_BY_PARAMETER.items()
        if model.optimizer not in optimizers and getattr(model, name) != getattr(defaults, name)
    }


def warn_about_ignored_parameters(model: Any) -> None:
    """Emit a `UserWarning` at the line that called the calling function. The parameters must be valid."""
    if not (ignored := find_ignored_parameters(model)):
        return
    assignments = format_list([f"{name}={value}" for name, value in ignored.items()], quote=False)
    message = f'optimizer="{model.optimizer}" ignores {assignments}.'
    if model.optimizer == "newton":
        message += ' For gradient descent, set optimizer="gd".'
    if "momentum" in ignored:
        message += ' Only optimizer="momentum" uses momentum.'
    warnings.warn(message, UserWarning, stacklevel=3)


def validate_hyperparameter(name: str, value: Any) -> Any:
    """Return `value` converted to the built-in type of the parameter `name`, or raise `DataError`."""
    if name == "interactions":
        return _validate_interactions(value)
    if name == "dropped":
        return _validate_dropped(value)
    if name == "baselines":
        return _validate_baselines(value)
    if name == "class_weight":
        return _validate_class_weight(value)
    if name == "init" and isinstance(value, list | tuple | np.ndarray):
        return _validate_initial_weights(value)
    if name in CHOICES:
        if getattr(value, "ndim", 0) or value not in CHOICES[name]:
            raise DataError(f"{name} is {value!r}. Choose from {', '.join(map(repr, CHOICES[name]))}.")
        return value
    if name == "batch_size" and value is None:
        return None
    return validate_range(name, value, *RANGES[name])


def _validate_interactions(value: Any) -> tuple[tuple[str, ...], ...]:
    pairs = () if value is None else value
    if not isinstance(pairs, list | tuple) or not all(isinstance(p, list | tuple) and len(p) == 2 for p in pairs):
        raise DataError(f"interactions is {value!r}. Give a list of pairs of columns, as in [('gpa', 'rank')].")
    return tuple(tuple(map(str, pair)) for pair in pairs)


def _validate_dropped(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list | tuple | None):
        raise DataError(f"dropped is {value!r}. Give a list of columns.")
    return tuple(map(str, value or ()))


def _validate_baselines(value: Any) -> dict[str, str]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise DataError(f"baselines is {value!r}. Give a level for each column, as in {{'rank': '4'}}.")
    return {str(name): format_label(level) for name, level in value.items()}


def _validate_class_weight(value: Any) -> str | dict[Any, float] | None:
    if isinstance(value, Mapping):
        return {
            label: validate_range(f"class_weight[{label!r}]", weight, float, 1e-100, 1e100)
            for label, weight in value.items()
        }
    if not isinstance(value, str | None) or value not in CHOICES["class_weight"]:
        raise DataError(f"class_weight is {value!r}. Give None, 'balanced' or a dict of {{label: weight}}.")
    return value


def _validate_initial_weights(value: Any) -> tuple[float, ...]:
    if not all(isinstance(weight, Real) and abs(float(weight)) <= 1e30 for weight in value):
        raise DataError(f"init is {value!r}. Give 'zeros', 'uniform' or a flat list of finite weights.")
    return tuple(map(float, value))


def validate_range(name: str, value: Any, number_type: type, low: float, high: float) -> Any:
    """Return `value` as `number_type`, or raise `DataError` unless `low` ≤ `value` ≤ `high`."""
    is_number = type(value) is number_type or isinstance(value, Integral if number_type is int else Real)
    if is_number and low <= value <= high:
        return number_type(value)
    lower_bound = "above 0" if 0 < low < 1 else f"of at least {low:g}"
    upper_bound = f" and at most {high:g}" if high < 1e9 or (is_number and value > high) else ""
    noun = "whole number" if number_type is int else "number"
    raise DataError(f"{name} is {value!r}. Give a {noun} {lower_bound}{upper_bound}.")
