"""What every reader returns: the file's cells as untyped text, and the metadata that its format declares."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logreg.datasets.decisions import Decision
from logreg.datasets.number_parsing import format_cell
from logreg.datasets.table import FileFormat
from logreg.errors import DataError
from logreg.limits import MAX_CELLS, MAX_COLUMNS

WHITESPACE = " \t\r\n\u00a0\u200b\u202f\u3000\ufeff"
# Bounds the cells held as Python strings. Arrow briefly releases the GIL for each block; with smaller blocks that
# happens more often than the 5 ms switch interval, and a waiting thread never requests the GIL.
BLOCK_CELLS = 100_000

type Record = tuple[int, list[str]]  # a row's line number and cells


class UnreadableRowsError(DataError):
    """The file is readable if the rows at `lines` are skipped."""

    def __init__(self, message: str, lines: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.lines = tuple(lines)


class UnsupportedFormatError(DataError):
    def __init__(self, format_name: str) -> None:
        super().__init__(f"The file is {format_name}, which cannot be read here. Save its table as CSV or xlsx.")


@dataclass(frozen=True)
class Row:
    index: int  # in its grid
    line: int  # in the file, 1-based
    width: int  # the number of cells in the file, including empty ones
    follows_blank: bool  # the row above it is empty
    raw_cells: tuple[str, ...]
    cells: tuple[str, ...]  # stripped of whitespace

    @cached_property
    def nonempty_cells(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True, eq=False)
class Grid:
    """Each NumPy array has one entry per row. Selecting rows indexes those arrays, and never copies `cells`."""

    cells: pa.Array  # one empty string, then the rows in order, without trailing empty cells
    column_count: int
    lines: np.ndarray
    widths: np.ndarray
    follows_blank: np.ndarray
    starts: np.ndarray  # each row's offsets in `cells`
    stops: np.ndarray

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | np.ndarray) -> Grid:
        row_arrays = (self.lines, self.widths, self.follows_blank, self.starts, self.stops)
        return Grid(self.cells, self.column_count, *(values[rows] for values in row_arrays))

    def mask_lines(self, lines: Iterable[int]) -> np.ndarray:
        """Mask the rows that start at one of `lines`."""
        return np.isin(self.lines, list(lines))

    def get_raw_column(self, index: int) -> pa.Array:
        offsets = self.starts + index
        return self.cells.take(np.where(offsets < self.stops, offsets, 0))

    def get_column(self, index: int) -> pa.Array:
        return pc.utf8_trim(self.get_raw_column(index), WHITESPACE)

    def mask_nonempty(self, column_index: int) -> np.ndarray:
        return pc.binary_length(self.get_column(column_index)).to_numpy() > 0

    def get_row(self, index: int) -> Row:
        stored = self.cells[self.starts[index] : self.stops[index]].to_pylist()
        raw_cells = (*stored, *[""] * (self.column_count - len(stored)))
        line, width, follows_blank = int(self.lines[index]), int(self.widths[index]), bool(self.follows_blank[index])
        return Row(index, line, width, follows_blank, raw_cells, tuple(cell.strip(WHITESPACE) for cell in raw_cells))

    def get_rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        return [self.get_row(index) for index in range(len(self))[start:stop]]

    def find_rows(self, texts_by_column: dict[int, list[str]], ignore_case: bool = False) -> np.ndarray:
        """Return the indices of the rows whose cell in every given column is one of that column's texts."""
        indices = np.arange(len(self))
        for column_index, texts in texts_by_column.items():
            if not indices.size:
                break
            cells, allowed = self[indices].get_column(column_index), pa.array(texts, pa.large_string())
            if ignore_case:
                cells, allowed = pc.utf8_lower(cells), pc.utf8_lower(allowed)
            indices = indices[np.asarray(pc.is_in(cells, allowed))]
        return indices


@dataclass(frozen=True)
class ColumnMetadata:
    """What a file declares about one column."""

    is_text: bool = False
    levels: tuple[str, ...] = ()  # of a nominal column, in order
    value_labels: dict[str, str] = field(default_factory=dict)  # by code, in the codes' order
    missing_codes: tuple[str, ...] = ()
    has_percent_format: bool = False


@dataclass(frozen=True, eq=False)
class FileContents:
    grid: Grid
    decisions: tuple[Decision, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    column_metadata: dict[int, ColumnMetadata] = field(default_factory=dict)  # by column index
    file_format: FileFormat = FileFormat.TEXT


def build_grid(records: Iterable[Record]) -> Grid:
    """Collect the non-empty records into a grid as wide as the widest."""
    blocks, block, row_metadata = [], [""], array("i")
    row_count, column_count, offset, follows_blank = 0, 0, 1, False
    for line, cells in records:
        width = len(cells)
        if not "".join(cells).strip(WHITESPACE):
            follows_blank = row_count > 0
            continue
        while not cells[-1]:
            cells.pop()
        row_count, column_count = row_count + 1, max(column_count, len(cells))
        check_size(row_count, column_count)
        row_metadata.extend((line, width, follows_blank, offset, offset + len(cells)))
        offset, follows_blank = offset + len(cells), False
        block += cells
        if len(block) > BLOCK_CELLS:
            blocks.append(pa.array(block, pa.large_string()))
            block.clear()
    if not row_count:
        raise DataError("The file, or the sheet, is empty. Choose one with a table in it.")
    all_cells = pa.concat_arrays([*blocks, pa.array(block, pa.large_string())])
    lines, widths, blanks, starts, stops = np.reshape(row_metadata, (row_count, -1)).T
    # In a double-spaced file, empty rows separate nothing.
    return Grid(all_cells, column_count, lines, widths, (blanks > 0) & (blanks.mean() < 0.75), starts, stops)


def build_typed_grid(names: list[str], rows: Iterable[Iterable[object]]) -> Grid:
    """Build a grid from column names, which become line 1, and rows of numbers, strings and dates."""
    return build_grid(enumerate((list(map(format_cell, row)) for row in chain([names], rows)), 1))


def check_size(row_count: int, column_count: int, max_cells: int = MAX_CELLS) -> None:
    if column_count > MAX_COLUMNS:
        raise DataError(
            f"The table has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Remove some or, if each column is one case, turn the table so that each row is."
        )
    if row_count * column_count > max_cells:
        raise DataError(
            f"The cells are spread over {row_count:,} rows and {column_count:,} columns, and the limit is "
            f"{max_cells:,} cells. Remove any stray cells far from the table."
        )
