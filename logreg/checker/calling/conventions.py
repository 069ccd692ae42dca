"""The shapes, containers and label codings in which an implementation may expect its data."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np
lazy import pandas as pd

from logreg.checker.calling.roles import Role

type Shape = Literal["flat", "column", "row"]
type Container = Literal["array", "list", "matrix", "pandas"]

SHAPES = {"flat": (-1,), "column": (-1, 1), "row": (1, -1)}
# Whether X is transposed, the shape of y, the shape of the weights, and the container. The commonest come first.
FORMS: list[tuple[bool, Shape, Shape, Container]] = [
    (False, "flat", "flat", "array"),
    (False, "column", "column", "array"),
    (True, "row", "column", "array"),
    (True, "flat", "flat", "array"),
    (False, "flat", "column", "array"),
    (False, "column", "row", "array"),
    (False, "column", "flat", "array"),
    (False, "flat", "row", "array"),
    (False, "row", "row", "array"),
    (True, "row", "row", "array"),
    (True, "column", "column", "array"),
    (False, "flat", "flat", "list"),
    (False, "column", "column", "matrix"),
    (False, "column", "row", "matrix"),
    (False, "flat", "flat", "pandas"),
    (False, "column", "column", "pandas"),
]


@dataclass(frozen=True)
class Convention:
    is_transposed: bool = False
    label_shape: Shape = "flat"
    weight_shape: Shape = "flat"
    container: Container = "array"
    ones_index: int | None = None  # where the caller puts a column of ones: 0, −1 or nowhere
    has_signed_labels: bool = False
    is_intercept_last: bool = False  # among the weights, when the implementation adds the ones itself

    def convert_features(self, X: np.ndarray) -> Any:
        if self.ones_index is not None:
            X = np.insert(X, 0 if self.ones_index == 0 else X.shape[1], 1.0, axis=1)
        return self._wrap_array(X.T if self.is_transposed else X)

    def convert_row_values(self, values: np.ndarray) -> Any:
        return self._wrap_array(values.reshape(SHAPES[self.label_shape]))

    def convert_weights(self, weights: np.ndarray, has_separate_bias: bool) -> Any:
        """Convert the intercept and slopes to what the implementation takes as its weights."""
        if has_separate_bias:
            weights = weights[1:]
        elif self.ones_index == -1 or self.is_intercept_last:
            weights = np.roll(weights, -1)
        weights = weights.reshape(SHAPES[self.weight_shape])
        return weights.copy() if self.container == "pandas" else self._wrap_array(weights)

    def make_arguments(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, has_separate_bias: bool
    ) -> dict[Role, Any]:
        """Return fresh copies of the data by role, since an implementation may modify them."""
        return {
            Role.X: self.convert_features(X),
            Role.Y: self.convert_row_values(2 * y - 1 if self.has_signed_labels else y),
            Role.WEIGHTS: self.convert_weights(weights, has_separate_bias),
            Role.BIAS: float(weights[0]),
            Role.ROW_COUNT: len(y),
            Role.FEATURE_COUNT: X.shape[1] + (self.ones_index is not None),
            Role.THRESHOLD: 0.5,
            Role.VERBOSE: False,
        }

    def describe(self) -> str:
        parts = ["X transposed" if self.is_transposed else "X as rows × features"]
        if self.ones_index is not None:
            parts.append(f"a {'first' if self.ones_index == 0 else 'last'} column of ones")
        labels = "−1 and 1" if self.has_signed_labels else "0 and 1"
        parts.append(f"y as a {'vector' if self.label_shape == 'flat' else self.label_shape} of {labels}")
        if self.container != "array":
            parts.append(f"in {self.container} form")
        return ", ".join(parts)

    def _wrap_array(self, array: np.ndarray) -> Any:
        match self.container:
            case "list":
                return array.tolist()
            case "matrix":
                return array.copy().view(np.matrix)
            case "pandas":
                return pd.Series(array) if array.ndim == 1 else pd.DataFrame(array)
        return array.copy()


def list_conventions(includes_pandas: bool) -> list[Convention]:
    return [
        Convention(*form, ones_index, has_signed_labels)
        for has_signed_labels, form, ones_index in product((False, True), FORMS, (None, 0, -1))
        if includes_pandas or form[3] != "pandas"
    ]
