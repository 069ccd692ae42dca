"""Reads a CSV of weights or costs by iteration, as R, MATLAB or a spreadsheet writes it."""

import csv
import io
import re
from dataclasses import dataclass

import numpy as np

from logreg.checker.calling.outputs import COST_NAME
from logreg.errors import DataError
from logreg.formatting import format_count, quote_text

MAX_FILE_BYTES = 10_000_000
MIN_ROW_COUNT = 6
INTERCEPT_NAME = re.compile(r"intercept|bias|const|^b$|^[a-z_]+0$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class HistoryTable:
    weight_options: list[np.ndarray]  # each (iterations, 1 + features), intercept first; empty for costs alone
    costs: np.ndarray | None
    precision: float  # the relative error of a value, from its digits


def format_training_csv(X: np.ndarray, y: np.ndarray) -> bytes:
    """Return the data to train on, with every digit, in the columns x1, x2, … and y."""
    header = [*(f"x{index + 1}" for index in range(X.shape[1])), "y"]
    rows = [[*map(str, row), str(int(label))] for row, label in zip(X.tolist(), y, strict=True)]
    return "".join(",".join(row) + "\n" for row in [header, *rows]).encode()


def read_history_csv(content: bytes, feature_count: int) -> HistoryTable:
    """Read one row for each iteration: a cost, the weights, or both. Raises `DataError`."""
    cells = _read_cells(content)
    has_header = _parse_number(cells[0][-1]) is None
    names, cells = (cells[0], cells[1:]) if has_header else ([""] * len(cells[0]), cells)
    for row_number, row in enumerate(cells, 1 + has_header):
        if len(row) != len(cells[0]):
            raise DataError(
                f"Row {row_number} has {format_count(len(row), 'value')}, and the first has {len(cells[0])}."
            )
        if texts := [cell for cell in row if _parse_number(cell) is None]:
            raise DataError(f"Row {row_number} has {quote_text(texts[0])}, which is not a number.")
    values = np.array([[_parse_number(cell) for cell in row] for row in cells], float, ndmin=2)
    names = ([""] * values.shape[1] + names)[-values.shape[1] :]  # R's header has no name for its row numbers
    if not has_header and len(values) <= feature_count + 2 < values.shape[1]:  # a column for each iteration
        values, names = values.T, [""] * len(values)
    if len(values) < MIN_ROW_COUNT:
        raise DataError(f"The file needs at least {MIN_ROW_COUNT} iterations, one in each row.")
    while values.shape[1] > 1 and (np.diff(values[:, 0]) > 0).all() and (values[:, 0] % 1 == 0).all():
        if (np.diff(values[:, 0]) != 1).any():
            raise DataError("The file skips iterations. Write a row for every one.")
        values, names = values[:, 1:], names[1:]

    digit_count = max(len(re.sub(r"[eE].*|\D", "", cell).lstrip("0")) for row in cells[:100] for cell in row)
    return HistoryTable(*_split_columns(values, names, feature_count), 10.0 ** (1 - digit_count))


def _read_cells(content: bytes) -> list[list[str]]:
    if len(content) > MAX_FILE_BYTES:
        raise DataError(f"The file has {len(content) / 1e6:.0f} MB; the limit is {MAX_FILE_BYTES / 1e6:.0f} MB.")
    lines = [line.strip() for line in content.decode("utf-8-sig", "replace").splitlines() if line.strip()]
    if not lines:
        raise DataError("The file is empty.")
    delimiter = next((char for char in ";\t," if char in lines[0] + lines[-1]), " ")
    try:
        return list(csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise DataError(f"The file is not a CSV: {error}.") from error


def _parse_number(cell: str) -> float | None:
    try:
        return float("nan" if cell in ("NA", "") else cell.replace(",", "."))
    except ValueError:
        return None


def _split_columns(
    values: np.ndarray, names: list[str], feature_count: int
) -> tuple[list[np.ndarray], np.ndarray | None]:
    """Return each possible reading of the weights, and the costs if their column is known."""
    cost_index = next((index for index, name in enumerate(names) if COST_NAME.search(name)), None)
    if values.shape[1] == 1:
        return [], values[:, 0]
    cost_indices = (
        [cost_index] if cost_index is not None else [0, len(names) - 1] if len(names) == feature_count + 2 else [None]
    )
    options = []
    for index in cost_indices:
        columns = [column for column in range(len(names)) if column != index]
        if len(columns) == feature_count:
            options.append(np.insert(values[:, columns], 0, 0.0, axis=1))
        elif len(columns) == feature_count + 1:
            named = [column for column in columns if INTERCEPT_NAME.search(names[column])]
            for intercept in named if len(named) == 1 else [columns[0], columns[-1]]:
                options.append(values[:, [intercept, *(column for column in columns if column != intercept)]])
    if not options:
        raise DataError(
            f"The file has {len(names)} columns of values. It needs one for the cost, or {feature_count + 1} for the "
            f"intercept and the {format_count(feature_count, 'weight')}, or both."
        )
    return options, None if cost_index is None else values[:, cost_index]
