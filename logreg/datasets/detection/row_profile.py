"""The profile of a typical data row, against which titles, headers, units and totals are detected."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from logreg.datasets.detection.missing_values import NUMERIC_MISSING_MARKERS
from logreg.datasets.number_parsing import AMBIGUOUS_NUMBER, infer_decimal_mark, is_number, parse_number
from logreg.datasets.readers.grid import Grid, Row

SAMPLE_ROWS = 20
COMMENT = re.compile(r"[#*].* .*|[^\W\d][^:]{0,30}:( .*)?|sep=")  # "# text", or "Exported: today"


@dataclass(frozen=True, eq=False)
class RowProfile:
    grid: Grid
    sample: list[Row]  # from the middle of the file
    used_columns: list[int]  # mostly non-empty
    numeric_columns: list[int]  # mostly numbers
    text_columns: list[int]  # the other used columns
    width: int  # the median number of cells in a row
    header: Row | None = None  # once this is set, `grid` starts at the first row below it
    decimal: str = "."
    is_decimal_certain: bool = False

    def get_numbers(self, row: Row) -> list[str]:
        """Return the row's numbers in the numeric columns."""
        return [row.cells[index] for index in self.numeric_columns if _is_quantity(row.cells[index])]

    def get_words(self, row: Row) -> list[str]:
        """Return the row's text in the numeric columns, without missing markers."""
        cells = (row.cells[index] for index in self.numeric_columns)
        return [cell for cell in cells if cell.lower() not in NUMERIC_MISSING_MARKERS and not _is_quantity(cell)]

    def has_only_words(self, row: Row) -> bool:
        return bool(self.get_words(row)) and not self.get_numbers(row)

    def find_empty_columns(self, row: Row) -> list[int]:
        return [index for index in self.used_columns if not row.cells[index]]

    def iter_recurrences(self, row: Row, columns: Iterable[int]) -> Iterator[bool]:
        """Yield, for each of `columns`, whether a different row has the same cell. A label recurs; a name does not."""

        @cache
        def count_identical_rows() -> int:
            return len(self.grid.find_rows({index: [cell] for index, cell in enumerate(row.cells)}))

        other_rows = [other for other in self.sample if other.cells != row.cells]
        for index in columns:
            cell = row.cells[index]
            if cell.lower() in NUMERIC_MISSING_MARKERS:
                yield False
            elif any(other.cells[index] == cell for other in other_rows):
                yield True
            else:
                match_count = len(self.grid.find_rows({index: [cell]}))
                yield match_count > 1 and match_count > count_identical_rows()

    def has_recurring_label(self, row: Row) -> bool:
        return any(self.iter_recurrences(row, self.text_columns))

    def is_comment(self, row: Row) -> bool:
        if self._is_sentence_split_at_comma(row):
            return True
        index = row.cells.index(row.nonempty_cells[0])
        if not COMMENT.fullmatch(row.cells[index]) or self.has_recurring_label(row):
            return False
        return sum(bool(COMMENT.fullmatch(other.cells[index])) for other in self.sample) <= len(self.sample) / 2

    def detect_decimal_mark(self, separator: str | None, default: str | None) -> tuple[str, bool]:
        """Return the file's decimal mark, and whether it is certain."""
        cells = [row.cells[index] for row in self.sample for index in self.numeric_columns]
        cells = [cell for cell in cells if "." in cell or "," in cell]
        # In a workbook only a text cell can be ambiguous, and the stored numbers say little about its mark.
        ambiguous_texts = [] if separator else list(filter(AMBIGUOUS_NUMBER.fullmatch, cells))
        if decimal := infer_decimal_mark(map(parse_number, cells)):
            return decimal, not ambiguous_texts
        if ambiguous_texts:  # either mark is taken to group thousands
            return default or ("," if "." in ambiguous_texts[0] else "."), False
        # Spreadsheets separate with semicolons in locales where the comma is the decimal mark.
        decimal = default or ("," if separator == ";" else ".")
        return decimal, decimal == "." and separator in (",", None)

    def _is_sentence_split_at_comma(self, row: Row) -> bool:
        """Detect "Results, autumn" above two columns: a space follows its comma, and none does in the data."""
        if len(self.used_columns) != 2 or not self.has_only_words(row):
            return False
        index = self.used_columns[1]
        return row.raw_cells[index].startswith(" ") and not self.sample[-1].raw_cells[index].startswith(" ")


def build_row_profile(grid: Grid) -> RowProfile:
    sample = _sample_data_rows(grid)
    used_columns, numeric_columns = [], []
    for index, cells in enumerate(zip(*(row.cells for row in sample), strict=True)):
        is_numeric = [_is_quantity(cell) for cell in cells if cell.lower() not in NUMERIC_MISSING_MARKERS]
        if 0 < len(is_numeric) <= 2 * sum(is_numeric):
            numeric_columns.append(index)
        if cells.count("") < len(cells) / 2:
            used_columns.append(index)
    text_columns = sorted({*used_columns} - {*numeric_columns})
    width = sorted(row.width for row in sample)[len(sample) // 2]
    return RowProfile(grid, sample, used_columns or [0], numeric_columns, text_columns, width)


def _sample_data_rows(grid: Grid) -> list[Row]:
    start = max(len(grid) // 2 - SAMPLE_ROWS // 4, len(grid) // 3, min(1, len(grid) - 1))
    sample = grid.get_rows(start, start + SAMPLE_ROWS)
    if grid.column_count > 2 and sum(len(row.nonempty_cells) <= 2 for row in sample) > len(sample) / 2:
        # A long preamble may extend past the middle. The wider rows are then contiguous at the end.
        tail = [row for row in grid.get_rows(-SAMPLE_ROWS) if len(row.nonempty_cells) > 2]
        if len(tail) > 3 and len(tail) > 0.8 * (tail[-1].index - tail[0].index):
            sample = tail[1:]
    return [row for row in sample if len(row.nonempty_cells) > 1] or sample


def _is_quantity(cell: str) -> bool:
    """Whether the cell is a number, or a number, a space and a unit."""
    return is_number(cell) or (" " in cell and parse_number(cell) is not None)
