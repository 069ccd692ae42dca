"""Table conventions that the datasets and the estimator share: conversion to pandas, level order, identifiers."""

from collections.abc import Iterable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa


def convert_to_pandas(data: Any) -> Any:
    """Return another library's table as a DataFrame, or its column as a Series. Other objects pass through.

    A polars Enum and an Arrow dictionary keep their level order. A polars Categorical has none, and becomes text.
    """
    if isinstance(data, pd.DataFrame | pd.Series | np.ndarray):
        return data
    if isinstance(data, pa.Table | pa.RecordBatch | pa.Array | pa.ChunkedArray):
        return data.to_pandas()
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        return convert_to_pandas(wrapped.collect().to_native())
    if isinstance(wrapped, nw.Series):
        return convert_to_pandas(wrapped.to_frame().to_native()).iloc[:, 0]
    if isinstance(wrapped, nw.DataFrame):
        return wrapped.with_columns(nw.selectors.categorical().cast(nw.String)).to_pandas()
    return data


def sort_levels(levels: Iterable[str]) -> list[str]:
    """Sort case-insensitively or, if every level is a number, numerically, so that 9 precedes 10."""
    alphabetical = sorted(levels, key=lambda level: (level.casefold(), level))
    try:
        return sorted(alphabetical, key=float)
    except ValueError:
        return alphabetical


def is_identifier(distinct_count: int, value_count: int) -> bool:
    """Whether a text column's values rarely repeat, as with names or free text. `value_count` excludes missing ones."""
    return distinct_count > max(value_count / 2, 10) or distinct_count == value_count > 4
