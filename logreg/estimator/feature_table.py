"""Uniform access to the columns of a pandas, polars or pyarrow table, an array or a sparse matrix."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from logreg.errors import DataError
from logreg.formatting import format_label, quote_text
from logreg.limits import MAX_COLUMNS, MAX_ENCODED_CELLS
from logreg.tabular import convert_to_pandas, sort_levels
from logreg.trainer.kernels.jit import make_read_only

NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
DATE_KINDS = {"datetime64", "datetime", "date"}
DURATION_KINDS = {"timedelta64", "timedelta"}


@dataclass(frozen=True)
class FeatureTable:
    column_indices: dict[str, int]  # by name
    has_names: bool  # whether the names are the user's, rather than x1, x2, …
    table: Any  # an array if every column is plain numbers, otherwise a DataFrame
    _series_cache: dict[str, pd.Series] = field(default_factory=dict)
    _factorization_cache: dict[str, tuple[np.ndarray, list[str]]] = field(default_factory=dict)

    @classmethod
    def from_input(cls, X: Any) -> FeatureTable:
        X = convert_to_pandas(X)
        if isinstance(X, pd.DataFrame):
            names = [str(name) for name in X.columns.tolist()]
            is_numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in X.dtypes.tolist())
            table = X.to_numpy() if is_numeric else X
            if is_numeric and table.dtype == object:  # booleans beside numbers
                table = X.to_numpy(float)
        else:
            table = _convert_array_like(X)
            names = [f"x{j + 1}" for j in range(min(table.shape[1], MAX_COLUMNS + 1))]
        column_indices = {name: j for j, name in enumerate(names)}
        if len(column_indices) < len(names):
            raise DataError(f"Two columns are named {quote_text(Counter(names).most_common(1)[0][0])}. Rename one.")
        return cls(column_indices, isinstance(X, pd.DataFrame), table)

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: np.ndarray) -> FeatureTable:
        """Return the rows in the mask `rows`."""
        return FeatureTable(self.column_indices, self.has_names, self.table[rows])

    def infer_kind(self, name: str) -> str:
        """Return "number", "date", "duration" or "text"."""
        if isinstance(self.table, np.ndarray):
            return "number"
        kind = pd.api.types.infer_dtype(self.get_series(name))
        if kind == "complex":
            raise DataError(f"Complex data not supported: give the parts of {quote_text(name)} as two columns.")
        if kind in NUMBER_KINDS:
            return "number"
        return "date" if kind in DATE_KINDS else "duration" if kind in DURATION_KINDS else "text"

    def get_series(self, name: str) -> pd.Series:
        if name not in self._series_cache:
            index = self.column_indices[name]
            self._series_cache[name] = (
                self.table.iloc[:, index] if hasattr(self.table, "iloc") else pd.Series(self.table[:, index])
            )
        return self._series_cache[name]

    def to_floats(self, names: Sequence[str]) -> np.ndarray:
        """Return floats (rows, names), with NaN for non-numeric values. A view of the caller's array is read-only."""
        if isinstance(self.table, np.ndarray):
            indices = [self.column_indices[name] for name in names]
            selected = self.table if indices == list(range(self.table.shape[1])) else self.table.take(indices, 1)
            numbers = np.ascontiguousarray(selected, float)
            return make_read_only(numbers) if np.may_share_memory(numbers, self.table) else numbers
        numbers = np.empty((len(self), len(names)))
        for j, name in enumerate(names):
            values, kind = self.get_series(name), self.infer_kind(name)
            if kind == "date":
                values = pd.to_datetime(values, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
            if kind in ("date", "duration"):
                values = pd.to_timedelta(values) / pd.Timedelta(days=1)
            if values.dtype.kind == "O":
                values = pd.to_numeric(values, errors="coerce")
            numbers[:, j] = values.to_numpy(float, na_value=np.nan)
        return numbers

    def factorize(self, name: str) -> tuple[np.ndarray, list[str]]:
        """Return each row's code, which is −1 for a missing value, and the text of each code."""
        if name not in self._factorization_cache:
            try:
                codes, uniques = self.get_series(name).array.factorize()
            except TypeError:
                raise DataError(
                    f"Column {quote_text(name)} holds lists or other unhashable values. Give scalars."
                ) from None
            self._factorization_cache[name] = (
                codes.astype(np.int32),
                [format_label(value) for value in uniques.tolist()],
            )
        return self._factorization_cache[name]

    def list_levels(self, name: str) -> list[str]:
        """Return the levels that occur, in a Categorical's order, or else sorted."""
        present, dtype = set(self.factorize(name)[1]), self.get_series(name).dtype
        if isinstance(dtype, pd.CategoricalDtype):
            return [level for level in dict.fromkeys(map(format_label, dtype.categories.tolist())) if level in present]
        return sort_levels(present)

    def encode_levels(self, name: str, levels: Sequence[str]) -> np.ndarray:
        """Return each row's index in `levels`, or −1."""
        codes, uniques = self.factorize(name)
        level_indices = {level: index for index, level in enumerate(levels)}
        return np.array([*(level_indices.get(text, -1) for text in uniques), -1], np.int32)[codes]


def _convert_sparse_to_dense(X: Any) -> np.ndarray:
    """Return `X` as a dense array. Raise `DataError`, before allocating it, if it would exceed a size limit."""
    if X.shape[-1] > MAX_COLUMNS or prod(X.shape) > MAX_ENCODED_CELLS:
        raise DataError(
            f"X is a sparse matrix of shape {X.shape}, and is converted to a dense array of at most {MAX_COLUMNS:,} "
            f"columns and {MAX_ENCODED_CELLS:,} cells. Choose fewer features or rows."
        )
    return X.toarray(order="C")


def _convert_array_like(X: Any) -> Any:
    if issparse(X):
        X = _convert_sparse_to_dense(X)
    try:
        array = np.asarray(X)
    except ValueError:
        raise DataError("The rows of X differ in length. Give every row the same columns.") from None
    if array.ndim != 2:
        raise DataError(
            f"X has {array.ndim} dimensions, and needs rows and columns. "
            "Reshape your data, with X.reshape(-1, 1) for a single feature."
        )
    if isinstance(X, np.ma.MaskedArray):
        return np.where(X.mask, np.nan, array)
    # In a list of mixed rows, NumPy would turn the numbers into text.
    return array if array.dtype.kind in "fiub" else pd.DataFrame(X if isinstance(X, list) else array)
