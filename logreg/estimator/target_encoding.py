"""Encoding of the target: its classes and their order, the family, class weights and sample weights."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from logreg.errors import DataError
from logreg.formatting import format_label, format_list, quote_text
from logreg.limits import MAX_CLASSES
from logreg.tabular import convert_to_pandas
from logreg.trainer.problem import Family


@dataclass(frozen=True)
class EncodedTarget:
    codes: np.ndarray  # (rows,): an index in `values`, or −1 for a missing label
    values: list[Any]
    ordered: bool  # whether the input was an ordered Categorical

    @classmethod
    def from_input(cls, y: Any, row_count: int) -> EncodedTarget:
        if y is None:
            raise DataError("This model requires y to be passed, but the target y is None.")
        y = convert_to_pandas(y)
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
            y = y.iloc[:, 0]  # as an array it would lose its classes' order
        y = y.array if isinstance(y, pd.Series | pd.CategoricalIndex) else y
        if isinstance(y, pd.Categorical):
            target = cls(y.codes, y.categories.tolist(), bool(y.ordered))
        else:
            target = cls(*_encode_labels(y), False)
        if len(target.codes) != row_count:
            raise DataError(f"X has {row_count:,} rows and y has {len(target.codes):,}. Give one label a row.")
        return target

    def take(self, rows: np.ndarray) -> EncodedTarget:
        return EncodedTarget(self.codes[rows], self.values, self.ordered)

    def list_present(self) -> list[Any]:
        counts = np.bincount(self.codes, minlength=len(self.values)).tolist()
        return [value for value, count in zip(self.values, counts, strict=True) if count]

    def find_indices(self, classes: list[Any]) -> np.ndarray:
        """Return each row's index in `classes`, or −1. Labels also match as text, so the class 1 matches "1"."""
        indices = {format_label(c): k for k, c in enumerate(classes)} | {c: k for k, c in enumerate(classes)}
        lookup = [indices.get(value, indices.get(format_label(value), -1)) for value in self.values]
        return np.array(lookup, np.int8).take(self.codes)

    def to_class_indices(self, classes: list[Any]) -> np.ndarray:
        """Return each row's index in `classes`, or raise `DataError` for an unknown label. No label may be missing."""
        labels = self.find_indices(classes)
        if labels.min() < 0:
            unknown_label = self.values[self.codes[labels.argmin()]]
            raise DataError(
                f"The label {quote_text(unknown_label)} is not among the classes {format_list(classes)}. "
                "Add it to the classes, or leave those rows out."
            )
        return labels


def _encode_labels(y: Any) -> tuple[np.ndarray, list[Any]]:
    if isinstance(y, pd.arrays.NumpyExtensionArray) or not isinstance(y, pd.api.extensions.ExtensionArray):
        # With the object dtype, a NaN among strings stays missing and does not become "nan".
        y = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    if y.ndim == 2 and y.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        y = y[:, 0]
    if y.ndim != 1:
        raise DataError(f"y has shape {y.shape}. Give one label a row.")
    if y.dtype.kind in "iub" and isinstance(y, np.ndarray) and len(y):
        low, high = int(y.min()), int(y.max())
        if high - low < MAX_CLASSES:  # a small range of integers needs no hashing
            return (y - low).astype(np.int8), np.array(range(low, high + 1), y.dtype).tolist()
    try:
        codes, uniques = pd.factorize(y)
    except TypeError:
        raise DataError("y holds lists or other unhashable values. Give one label a row.") from None
    values = uniques.tolist()
    for infinite in {np.inf, -np.inf}.intersection(values):
        codes[codes == values.index(infinite)] = -1
    return codes, values


def is_all_numeric(values: list[Any]) -> bool:
    return all(isinstance(value, (int, float, np.bool_, Real)) for value in values)


def choose_classes(target: EncodedTarget, classes: Any, is_ordinal: bool, notes: list[str]) -> list[Any]:
    """Return the classes that have rows, in order."""
    present = target.list_present()
    is_numeric = is_all_numeric(present)
    has_fractions = is_numeric and classes is None and any(value % 1 for value in present)
    if len(present) > MAX_CLASSES or (has_fractions and len(present) > max(2, len(target.codes) / 2)):
        advice = "It looks continuous: split it at a cut-off, as in y > 10." if is_numeric else "Merge rare classes."
        raise DataError(
            f"The target has {len(present):,} different values in {len(target.codes):,} rows, "
            f"and can have at most {MAX_CLASSES} classes. {advice}"
        )
    if len(present) < 2:
        raise DataError(f"The target has only one class, {format_list(present)}. Add rows of another class.")
    duplicate, count = Counter(map(format_label, present)).most_common(1)[0]
    if count > 1:
        raise DataError(
            f"The target has {quote_text(duplicate)} both as text and as a value. Give all labels one type."
        )
    if classes is not None:
        return _order_classes(present, classes, notes)
    if target.ordered:
        return present
    if is_ordinal and not is_numeric:
        raise DataError(
            f"An ordinal model needs the order of {format_list(present)}. Give classes=[...], from lowest to highest."
        )
    return sorted(present, key=None if is_numeric else str)


def _order_classes(present: list[Any], classes: Any, notes: list[str]) -> list[Any]:
    if not pd.api.types.is_list_like(classes, allow_sets=False) or not all(map(pd.api.types.is_scalar, classes)):
        raise DataError(f"classes is {classes!r}. Give a list of the labels, in order.")
    classes = list(classes)
    if len(set(classes)) < len(classes) or len(classes) > MAX_CLASSES:
        raise DataError(f"classes is {format_list(classes)}. Name each class once, and at most {MAX_CLASSES}.")
    ranks = EncodedTarget(np.arange(len(present)), present, False).to_class_indices(classes).tolist()
    if unused := [value for rank, value in enumerate(classes) if rank not in ranks]:
        notes.append(f"Left out of the classes, with no rows: {format_list(unused)}.")
    return [present[index] for index in np.argsort(ranks)]


def choose_family(name: str, classes: list[Any]) -> Family:
    if name == "binary" and len(classes) > 2:
        raise DataError(
            f"A binary model needs two classes, and the target has {format_list(classes)}. "
            "Choose the softmax family, or set one class against the rest."
        )
    if name == "auto":
        return Family.BINARY if len(classes) == 2 else Family.SOFTMAX
    return Family.SOFTMAX if name == "multinomial" else Family[name.upper()]


def resolve_class_weight(class_weight: Any, classes: list[Any]) -> str | tuple[float, ...] | None:
    """Convert a {label: weight} mapping to a weight for each class, or None if those are all equal.

    As in scikit-learn, a class without an entry gets 1, and an unknown label is an error only if some class has no
    entry: a cross-validation fold may lack a class.
    """
    if not isinstance(class_weight, Mapping):
        return class_weight
    labels = list(class_weight)
    indices = EncodedTarget(np.arange(len(labels)), labels, False).find_indices(classes).tolist()
    weight_by_index = dict(zip(indices, class_weight.values(), strict=True))
    if -1 in weight_by_index and len(weight_by_index) <= len(classes):
        raise DataError(
            f"class_weight has the label {quote_text(labels[indices.index(-1)])}, which is not a class. "
            f"Choose from {format_list(classes)}."
        )
    weights = tuple(weight_by_index.get(index, 1.0) for index in range(len(classes)))
    return weights if len(set(weights)) > 1 else None


def validate_sample_weight(sample_weight: Any, row_count: int) -> np.ndarray:
    """Return `sample_weight` as floats, or ones if it is None."""
    if sample_weight is None:
        return np.ones(row_count)
    try:
        counts = np.asarray(sample_weight).astype(float)
    except TypeError, ValueError:
        raise DataError("sample_weight holds something other than numbers. Give one weight a row.") from None
    if counts.shape != (row_count,):
        raise DataError(f"sample_weight has shape {counts.shape}, and X has {row_count:,} rows. Give one weight a row.")
    if not ((counts >= 0) & (counts < 1e100)).all():
        raise DataError("sample_weight has a negative, missing or infinite value. Give numbers of at least 0.")
    if not counts.any():
        raise DataError("Every sample_weight is zero. Give some rows a weight above 0.")
    return counts
