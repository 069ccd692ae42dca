"""Detection of the header row, and of the columns that belong to the table and their names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
import pandas as pd

from logreg.datasets.categoricals import make_label_key, normalize_text
from logreg.datasets.decisions import Alternative, Decision
from logreg.datasets.detection.row_profile import RowProfile
from logreg.datasets.number_parsing import is_number
from logreg.datasets.readers.grid import Grid, Row, UnreadableRowsError
from logreg.datasets.table import ReadOptions
from logreg.errors import DataError
from logreg.formatting import format_count, format_list, format_row_numbers, quote_text
from logreg.limits import MAX_CLASSES

MAX_NUMBERED_GROUPS = 5  # in more rows, numbers under a blank corner are an index
MAX_PREAMBLE_ROWS = 200
MAX_METADATA_ROWS = 30
YEAR = re.compile(r"(19|20)\d\d")
INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|index|level_0|\.\.\.1|rownames")  # empty, or from pandas or R


def find_header(profile: RowProfile, line: int | None, expected_names: Iterable[str]) -> tuple[Row | None, int]:
    """Return the header, if any, and the index of the first data row. `line` is the `header_row` option."""
    grid = profile.grid
    if line is None:
        return _guess_header(profile, set(map(make_label_key, expected_names)))
    if line == 0:
        return None, 0
    if line not in grid.lines:
        raise DataError(
            f"Row {line} is empty or skipped, so it cannot be the header. "
            f"The file has text from row {grid.lines[0]} to row {grid.lines[-1]:,}."
        )
    index = int(np.searchsorted(grid.lines, line))
    return grid.get_row(index), index + 1


def _guess_header(profile: RowProfile, expected_keys: set[str]) -> tuple[Row | None, int]:
    head = profile.grid.get_rows(0, MAX_PREAMBLE_ROWS)
    candidates = [row for row in head if not profile.is_comment(row)] or head
    candidates = candidates[_count_metadata_rows(profile, candidates) :]
    first_full = next((row for row in candidates if _is_full_width(profile, row)), candidates[0])
    header = (
        next((row for row in head if expected_keys and _has_expected_names(profile, row, expected_keys)), None)
        or (first_full if _is_header(profile, first_full) else None)
        or _find_partial_header(profile, head[: first_full.index])
    )
    if header:
        return header, header.index + 1
    data_rows = (row for row in candidates if len(row.nonempty_cells) > 1 or profile.get_numbers(row))
    return None, min(next(data_rows, first_full).index, first_full.index)


def _is_full_width(profile: RowProfile, row: Row) -> bool:
    """Whether the row is as wide as the data. A header may lack its first cell or, in R's files, its last."""
    empty = profile.find_empty_columns(row)
    lacks_first = empty == profile.used_columns[:1]
    lacks_last = empty == profile.used_columns[-1:] and row.width < profile.width
    return not empty or ((lacks_first or lacks_last) and len(row.nonempty_cells) > 1)


def _has_expected_names(profile: RowProfile, row: Row, expected_keys: set[str]) -> bool:
    match_count = sum(make_label_key(cell) in expected_keys for cell in row.nonempty_cells)
    return match_count > len(row.nonempty_cells) / 2 and _is_full_width(profile, row)


def _count_metadata_rows(profile: RowProfile, rows: list[Row]) -> int:
    """Count the leading rows of export metadata. The real header follows an empty row, or has no competitor."""
    data_count = 0
    for index, row in enumerate(rows[1:MAX_METADATA_ROWS], 1):
        preceding = rows[:index]
        if _is_complete_data_row(profile, preceding[-1]):
            data_count += 1
        if data_count > 3:
            break
        if data_count > index / 2 or any(row.cells == other.cells for other in preceding):
            continue
        is_candidate = _is_full_width(profile, row) and _is_header(profile, row)
        if not is_candidate or profile.has_recurring_label(row):
            continue
        if row.follows_blank or not any(_is_competing_header(profile, other, row) for other in preceding):
            return index
    return 0


def _is_competing_header(profile: RowProfile, other: Row, candidate: Row) -> bool:
    """A row with a number in a text column, as in "Class 7b, 2026", is a title and does not compete."""
    is_title = any(is_number(other.cells[index]) for index in profile.text_columns)
    return len(other.nonempty_cells) >= len(candidate.nonempty_cells) and not is_title and _is_header(profile, other)


def _is_complete_data_row(profile: RowProfile, row: Row) -> bool:
    if len(profile.get_numbers(row)) < len(profile.numeric_columns) or profile.find_empty_columns(row):
        return False
    return profile.has_recurring_label(row) or not profile.has_recurring_label(profile.sample[0])


def _find_partial_header(profile: RowProfile, rows: list[Row]) -> Row | None:
    """Return the widest of `rows` that names at least half of the columns."""
    wide = (row for row in reversed(rows) if len(row.nonempty_cells) >= max(len(profile.used_columns) / 2, 2))
    headers = (row for row in wide if _is_header(profile, row))
    candidates = (row for row in headers if _is_full_width(profile, row) or not profile.is_comment(row))
    return max(candidates, key=lambda row: len(row.nonempty_cells), default=None)


def _is_header(profile: RowProfile, row: Row) -> bool:
    numbers, words = profile.get_numbers(row), profile.get_words(row)
    if words and not numbers:
        repeats_one_word = len(words) > 1 and len(set(words)) == 1  # as in the data row: absent, absent, no
        return not (repeats_one_word and profile.has_recurring_label(row))
    if not numbers:
        recurring_count = sum(profile.iter_recurrences(row, profile.used_columns))
        return recurring_count < (1 if profile.numeric_columns else len(profile.used_columns) / 2)
    if _has_question_numbers(profile, numbers, words):
        return not profile.has_recurring_label(row)
    has_names = len(words) >= len(numbers) or _has_numeric_names(profile, row, numbers)
    if not has_names or profile.has_recurring_label(row):
        return False
    return len(words) > 1 or not all(profile.iter_recurrences(row, profile.numeric_columns))


def _has_question_numbers(profile: RowProfile, numbers: list[str], words: list[str]) -> bool:
    """Detect a header such as: name, 1, 2, 3, passed."""
    counts_from_one = len(numbers) > 2 and numbers == list(map(str, range(1, len(numbers) + 1)))
    return counts_from_one and (bool(words) or profile.has_recurring_label(profile.sample[-1]))


def _has_numeric_names(profile: RowProfile, row: Row, numbers: list[str]) -> bool:
    """Detect pandas' default names 0, 1, 2, or years above columns that hold no years."""
    if len(numbers) < 2:
        return False
    if numbers == list(map(str, range(len(numbers)))):
        return len(row.nonempty_cells) > 2 or not row.cells[0]
    return all(map(YEAR.fullmatch, numbers)) and not any(map(YEAR.fullmatch, profile.get_numbers(profile.sample[-1])))


def find_columns(profile: RowProfile, options: ReadOptions, decisions: list[Decision]) -> dict[int, str]:
    """Return the name of each of the table's columns, by its index in the grid."""
    grid, header = profile.grid, profile.header
    raw_names = [normalize_text(cell) for cell in header.cells] if header else [""] * grid.column_count
    raw_names[0] = re.sub("^# (?!of )", "", raw_names[0])  # NumPy writes the header as a comment
    raw_names = [re.sub("^'(.+)'$", r"\1", name) for name in raw_names]
    indices = [index for index, name in enumerate(raw_names) if name or grid.mask_nonempty(index).any()]
    width = header.width if header else int(np.bincount(grid.widths).argmax())
    if header and indices[-1] == width and _has_unnamed_row_names(grid, width):
        raw_names, width, indices = ["", *raw_names], width + 1, list(range(width + 1))
    decisions += _check_row_widths(profile, grid[~grid.mask_lines(options.keep_rows)], width, indices)
    unique_names, renamings = _dedupe_names([raw_names[index] for index in indices])
    names = dict(zip(indices, unique_names, strict=True))

    skipped_by_reason = {
        "as notes beside the table": _find_side_notes(profile, indices),
        "as saved row numbers or row names": _find_saved_indexes(grid, indices, raw_names) if header else [],
    }
    for reason, skipped_indices in skipped_by_reason.items():
        if skipped := tuple(names.pop(index) for index in skipped_indices if names[index] not in options.keep_columns):
            alternative = Alternative("Keep as data", "keep_columns", skipped)
            decisions.append(Decision(f"Skipped {format_list(skipped)} {reason}.", alternative))
    if empty_count := indices[-1] - indices[0] + 1 - len(indices):
        decisions.append(Decision(f"Skipped {format_count(empty_count, 'empty column')}."))
    decisions += renamings + _detect_transposed_table(profile)
    return names


def _find_saved_indexes(grid: Grid, indices: list[int], raw_names: list[str]) -> list[int]:
    """Return the leading columns whose names and values are those of an index saved by pandas or R."""
    if _is_contingency_table(grid, indices):
        return []
    saved_indexes = []
    for index in indices[:-1]:
        if not (INDEX_NAME.fullmatch(raw_names[index]) and _is_row_index(grid.get_column(index).to_pandas())):
            break
        saved_indexes.append(index)
    return saved_indexes


def _is_contingency_table(grid: Grid, indices: list[int]) -> bool:
    """Whether a few rows have only a name and two counts, and perhaps their total. The names are then a feature."""
    if len(indices) not in (3, 4) or len(grid) > MAX_CLASSES:
        return False
    if len(grid) > MAX_NUMBERED_GROUPS and is_number(grid.get_row(0).cells[indices[0]]):
        return False
    cells = [[row.cells[index] for index in indices[1:]] for row in grid.get_rows()]
    if not all(cell.isdecimal() and len(cell) < 10 for row in cells for cell in row):
        return False
    counts = np.array([list(map(int, row)) for row in cells])
    has_total = len(indices) == 4 and (counts[:, 0] + counts[:, 1] == counts[:, 2]).all()
    return bool((len(indices) == 3 or has_total) and (counts.max(axis=0) > 1).all() and counts.max() > 2)


def _is_row_index(cells: pd.Series) -> bool:
    """Whether the cells are unique text, or integers that are mostly consecutive or mostly distinct."""
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
    if numbers.dtype.kind == "i":
        return (numbers.diff() == 1).mean() > 0.8 or numbers.nunique() >= min(len(cells), max(len(cells) / 3, 11))
    return numbers.count() < len(cells) / 2 and bool(cells.is_unique)


def _has_unnamed_row_names(grid: Grid, header_width: int) -> bool:
    """R's write.table writes row names with no cell for them in the header."""
    if not (grid.widths > header_width).all():
        return False
    cells = grid.get_column(0).to_pandas()
    return cells.is_unique and not cells.str.fullmatch(r"-?\d*[.,]\d+").any()


def _check_row_widths(profile: RowProfile, grid: Grid, width: int, indices: list[int]) -> list[Decision]:
    """Reject rows with too few or too many cells, since their values cannot be assigned to columns."""
    header, is_ragged, decisions = profile.header, grid.widths <= min(indices[-1], width - 1), []
    if header and len(grid) / 2 < is_ragged.sum() < len(grid):  # the writer omits trailing empty cells
        short_lines = tuple(grid.lines[is_ragged].tolist())
        note = f"The cells that are lacking at the end of {format_row_numbers(short_lines)} were taken to be empty."
        decisions.append(Decision(note, Alternative("Skip these rows", "skip_rows", short_lines)))
        is_ragged &= grid.widths < profile.width
    for extra_index in (index for index in indices if index >= width):
        is_ragged |= grid.mask_nonempty(extra_index)
    if is_ragged.any():
        lines, actual = grid.lines[is_ragged], format_count(grid.widths[is_ragged][0], "cell")
        expected = f"the header on line {header.line} has {width}" if header else f"most lines have {width}"
        total = f" ({len(lines):,} lines differ)" if len(lines) > 1 else ""
        raise UnreadableRowsError(
            f"Line {lines[0]:,} has {actual}, but {expected}{total}. "
            "Give every line the same number, and put quotes around any value that holds the separator.",
            lines.tolist(),
        )
    return decisions


def _find_side_notes(profile: RowProfile, indices: list[int]) -> list[int]:
    """Return the nearly empty columns that an empty column separates from the right of the table."""
    empty_indices = set(range(profile.used_columns[-1] + 1, indices[-1])) - set(indices)
    boundary = min(empty_indices, default=indices[-1])
    detached = [index for index in indices if index > boundary]
    are_sparse = all(profile.grid.mask_nonempty(index).mean() < 0.25 for index in detached)
    return detached if are_sparse and detached != indices else []


def _detect_transposed_table(profile: RowProfile) -> list[Decision]:
    """In a short, wide table, a row with a few distinct labels suggests one case per column."""
    numeric_count = len(profile.numeric_columns)
    if len(profile.grid) >= min(numeric_count / 2, 100):
        return []
    for row in profile.grid.get_rows():
        labels = {} if profile.get_numbers(row) else dict.fromkeys(profile.get_words(row))
        if 1 < len(labels) < numeric_count / 3:
            note = (
                f"Row {row.line} has {format_list(labels)} across the columns of numbers, "
                "so each column may be one case. If so, turn the table so that each row is."
            )
            return [Decision(note)]
    return []


def _dedupe_names(raw_names: list[str]) -> tuple[list[str], list[Decision]]:
    """Number the unnamed columns, and add a suffix to the later columns of a repeated name."""
    reserved, names, decisions = set(raw_names), dict[str, None](), []
    suffixes = defaultdict[str, Iterator[int]](lambda: count(2))
    for column_number, raw_name in enumerate(raw_names, 1):
        name = stem = raw_name or f"column {column_number}"
        if name in (names if raw_name else reserved):
            name = next(name for suffix in suffixes[stem] if (name := f"{stem} ({suffix})") not in reserved)
            decisions.append(
                Decision(f"More than one column is named {quote_text(stem)}, so one is now {quote_text(name)}.")
            )
        reserved.add(name)
        names[name] = None
    return list(names), decisions
