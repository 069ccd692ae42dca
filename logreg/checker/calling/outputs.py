"""Finds the weights and the cost history among an implementation's attributes and return values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from logreg.checker.calling.roles import Role, find_role
from logreg.checker.reference import ROW_COUNT

type OutputPath = tuple[str | int, ...]
type Outputs = dict[OutputPath, np.ndarray]

MAX_DEPTH = 4
MAX_TUPLE_LENGTH = 8
COST_NAME = re.compile(r"cost|loss|likelihood|entropy|nll|objective|^_*j(_|$)", re.IGNORECASE)
OTHER_NAME = re.compile(r"grad|^_*d_?[wb]|mean|std|^_*mu|sigma|min|max|scale|veloc|class|err|acc|tol", re.IGNORECASE)


def convert_to_array(value: Any) -> np.ndarray | None:
    """Return a float copy of a number or a rectangular collection of numbers, or else None."""
    if value is None or isinstance(value, str | bytes | dict):
        return None
    first = value
    for _ in range(MAX_DEPTH):
        first = first[0] if isinstance(first, list | tuple) and first else None
    if first is not None:  # NumPy would expand a list that contains itself to 64 dimensions
        return None
    try:
        return np.array(value, float)
    except TypeError, ValueError, OverflowError:
        return None


def collect_outputs(value: Any, path: OutputPath = ()) -> Outputs:
    """Return the numeric arrays inside `value`, by their path of attributes, keys and indices."""
    if len(path) > MAX_DEPTH or isinstance(value, bool) or callable(value):
        return {}
    children: Any
    if isinstance(value, tuple) and len(value) <= MAX_TUPLE_LENGTH:
        children = zip(getattr(value, "_fields", range(len(value))), value, strict=True)
    elif isinstance(value, dict):
        children = value.items()
    elif (array := convert_to_array(value)) is not None:
        return {path: array}
    elif isinstance(value, list):
        children = enumerate(value[:MAX_TUPLE_LENGTH])
    else:
        children = list_attributes(value).items()
    return {key: array for name, child in children for key, array in collect_outputs(child, (*path, name)).items()}


def list_attributes(instance: Any) -> dict[str, Any]:
    slots = {name: getattr(instance, name, None) for name in getattr(instance, "__slots__", ())}
    return slots | getattr(instance, "__dict__", {})


def get_output_name(path: OutputPath) -> str:
    """Return the attribute or key at the end of `path`, or "" for an unnamed return value."""
    return path[-1] if path and isinstance(path[-1], str) else ""


@dataclass(frozen=True)
class WeightLayout:
    """Where the weights are. With neither `bias_path` nor `intercept_index`, there is no intercept."""

    path: OutputPath
    bias_path: OutputPath | None = None
    intercept_index: int | None = None
    is_history: bool = False  # the array has a row for each iteration

    @property
    def has_intercept(self) -> bool:
        return self.bias_path is not None or self.intercept_index is not None

    def read_weights(self, outputs: Outputs) -> np.ndarray:
        """Return the intercept, then the slopes."""
        values = (outputs[self.path][-1] if self.is_history else outputs[self.path]).ravel()
        if self.intercept_index is not None:
            return np.append(values[self.intercept_index], np.delete(values, self.intercept_index))
        return np.append(0.0 if self.bias_path is None else outputs[self.bias_path], values)


def list_layouts(outputs: Outputs, feature_count: int, ones_index: int | None) -> Iterator[WeightLayout]:
    """Yield the ways to read weights from `outputs`. Arrays that are named as weights exclude all others."""
    sizes = (feature_count, feature_count + 1)
    vectors = {path: False for path, array in outputs.items() if array.size in sizes and array.size in array.shape}
    histories = {
        path: True for path, array in outputs.items() if array.ndim > 1 and array.size and array[-1].size in sizes
    }
    paths = _select_paths(list(vectors), Role.WEIGHTS) or [
        path for path in _select_paths(list(histories), Role.WEIGHTS) if len(outputs[path]) != ROW_COUNT
    ]
    bias_paths = _select_paths([path for path, array in outputs.items() if array.size == 1], Role.BIAS)
    # An unnamed scalar may be a cost. One that stays at 0 is an intercept that is never updated.
    has_bias = any(
        find_role(get_output_name(path)) == Role.BIAS or not (get_output_name(path) or outputs[path].any())
        for path in bias_paths
    )
    for path in paths:
        is_history = path not in vectors
        size = outputs[path][-1].size if is_history else outputs[path].size
        if size > feature_count and ones_index is None:
            yield from (WeightLayout(path, None, index, is_history) for index in (0, -1, *range(1, feature_count)))
        elif size > feature_count and not has_bias:
            yield WeightLayout(path, None, ones_index, is_history)
        elif ones_index is None:
            yield from (WeightLayout(path, bias_path, None, is_history) for bias_path in bias_paths)
            if not has_bias and all(map(get_output_name, bias_paths)):
                yield WeightLayout(path, None, None, is_history)


def _select_paths(paths: list[OutputPath], role: Role) -> list[OutputPath]:
    """Return the paths that are named for `role`, or else those whose names do not say that they are something else."""
    names = {path: get_output_name(path) for path in paths}
    # `w0` and `theta_0` are aliases of the weights, but as scalars they are the intercept.
    return [path for path, name in names.items() if find_role(name) == role] or [
        path
        for path, name in names.items()
        if find_role(name) in (None, Role.WEIGHTS) and not (OTHER_NAME.search(name) or COST_NAME.search(name))
    ]


def find_cost_history(outputs: Outputs, epochs: int) -> OutputPath | None:
    """Return the path of the array that has a cost for each epoch, if there is one."""
    paths = [
        path for path, array in outputs.items() if array.size in (epochs, epochs + 1) and array.size in array.shape
    ]
    named = [path for path in paths if COST_NAME.search(get_output_name(path))]
    return next(iter(named + [path for path in paths if not get_output_name(path)]), None)
