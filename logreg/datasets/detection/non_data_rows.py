"""Detection of the rows below the header that are not data: units, repeated headers, totals and footnotes."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from logreg.datasets.decisions import Action, Alternative, Decision
from logreg.datasets.detection.column_context import ColumnContext
from logreg.datasets.detection.missing_values import DASHES, NUMERIC_MISSING_MARKERS
from logreg.datasets.detection.numeric_columns import parse_numeric_column
from logreg.datasets.detection.row_profile import RowProfile
from logreg.datasets.number_parsing import is_number, to_float
from logreg.datasets.readers.grid import Grid, Row, UnreadableRowsError
from logreg.errors import DataError
from logreg.formatting import format_list, format_row_numbers
from logreg.progress import track_progress

MAX_FOOTER_ROWS = 20
MAX_CANDIDATE_ROWS = 500  # that a rule examines between the data rows
MAX_CHECKED_AGGREGATES = 10  # per row

ORANGE_FLAGS = {"class", "meta", "ignore", "weight", "c", "m", "i", "w"}  # the third header line of Orange's files
MAX_SCORE_LABEL = re.compile(r"(points possible|out of|(max\.?|maximum|full) (points|marks?|score)):?", re.I)
TOTAL = r"(.* )?((sub-?)?total(s|e|es)?|sum|summe|gesamt|(gesamt)?ergebnis|insgesamt|totaal|итого|合计|合計)"
AVERAGE = r"(.* )?(averages?|avg|means?|median|mittelwert|durchschnitt|moyenne)"
OTHER_STATISTIC = r"sd|std|stdev|count|all|overall|highest|lowest|minimum|maximum|pass rate"
TOTAL_LABEL = rf"(?i)^{TOTAL}(:| .*)?$"
EXACT_SUMMARY_LABEL = re.compile(rf"({TOTAL}|{AVERAGE})[:.]?", re.I)
SUMMARY_LABEL = re.compile(rf"({TOTAL}|{AVERAGE}|{OTHER_STATISTIC})( .*|[:.]|)|min|max|n", re.I)
STATISTICS = (np.mean, np.median, np.min, np.max, len, lambda values: np.std(values, ddof=min(len(values) - 1, 1)))


def drop_non_data_rows(profile: RowProfile, keep_lines: tuple[int, ...], decisions: list[Decision]) -> Grid:
    """Apply each rule to the rows that the earlier rules left. The rows at `keep_lines` are always data."""
    rules: dict[str, Callable[[RowProfile], list[int]]] = {
        "as the column names again": _find_repeated_headers,
        "as units or descriptions": _find_subheader_rows,
        "as a second table": _find_second_table,
        "as totals or footnotes": _find_footer_rows,
        "as comments or titles": _find_comment_rows,
        "as totals": _find_subtotal_rows,
    }
    remaining, skipped_lines = profile.grid[~profile.grid.mask_lines(keep_lines)], list[int]()
    for reason, find_rows in rules.items():
        if len(remaining) and (indices := find_rows(replace(profile, grid=remaining))):
            decisions.append(make_skip_decision(remaining[np.array(indices)], reason))
            skipped_lines += decisions[-1].rows
            remaining = remaining[np.delete(np.arange(len(remaining)), indices)]
    data = profile.grid[~profile.grid.mask_lines(skipped_lines)]
    if not len(data):
        raise DataError("The file has column names but no rows of data. Add some, or choose another header.")
    if lines := data.lines[1:][data.follows_blank[1:]].tolist():
        decisions.append(Decision(f"Skipped empty rows, above {format_row_numbers(lines)}."))
    return data


def make_skip_decision(rows: Grid, reason: str) -> Decision:
    lines = tuple(rows.lines.tolist())
    examples = format_list([", ".join(row.nonempty_cells) for row in rows.get_rows(0, 3)])
    note = f"Skipped {format_row_numbers(lines)} {reason}: {examples}{' and others' if len(lines) > 3 else ''}."
    return Decision(note, Alternative("Keep as data", "keep_rows", lines), Action.SKIP_ROWS, rows=lines)


def _find_repeated_headers(profile: RowProfile) -> list[int]:
    """Find the headers of concatenated files. One with the names in another order is an error."""
    grid, header = profile.grid, profile.header
    if header is None or len(header.nonempty_cells) == len(profile.get_numbers(header)):  # 0, 1, 2 may be data
        return []
    names = {index: [cell] for index, cell in enumerate(header.cells) if cell}
    repeats = grid.find_rows(names, ignore_case=True)
    candidates = grid[np.delete(np.arange(len(grid)), repeats)]
    permuted = candidates.find_rows(dict.fromkeys(names, header.nonempty_cells), ignore_case=True)
    for row in candidates[permuted].get_rows(0, MAX_CANDIDATE_ROWS):
        if sorted(row.cells[index].lower() for index in names) == sorted(map(str.lower, header.nonempty_cells)):
            raise DataError(
                f"Row {row.line:,} repeats the column names in another order, so the values below it would go "
                "to the wrong columns. Give both parts of the file the same order."
            )
    return repeats.tolist()


def _find_subheader_rows(profile: RowProfile) -> list[int]:
    """Find up to three rows below the header with units, questions, types, a horizontal rule or maximum scores."""
    head = profile.grid.get_rows(0, min(3, len(profile.grid) - 1)) if profile.header else []
    if len(head) > 1 and head[1].nonempty_cells[0].startswith('{"ImportId"'):  # Qualtrics: questions, then their keys
        return [0, 1]
    indices: list[int] = []
    for row in head:
        is_flag_row = bool(indices) and set(" ".join(row.nonempty_cells).split()) <= ORANGE_FLAGS
        rules = (_is_horizontal_rule, _is_max_score_row, _is_description_row)
        if not (is_flag_row or any(rule(profile, row) for rule in rules)):
            break
        indices.append(row.index)
    return indices


def _is_horizontal_rule(profile: RowProfile, row: Row) -> bool:
    can_be_label = not profile.numeric_columns and len(row.nonempty_cells[0]) <= 2  # a minus, among labels
    return not can_be_label and all(
        cell in DASHES or re.fullmatch(r":?[-=+]{3,}:?", cell) for cell in row.nonempty_cells
    )


def _is_max_score_row(profile: RowProfile, row: Row) -> bool:
    return bool(MAX_SCORE_LABEL.fullmatch(row.nonempty_cells[0])) and not profile.has_recurring_label(row)


def _is_description_row(profile: RowProfile, row: Row) -> bool:
    is_unlike_data = profile.has_only_words(row) or _has_only_new_labels(profile, row)
    return is_unlike_data and not _is_data_row_with_words(profile, row)


def _has_only_new_labels(profile: RowProfile, row: Row) -> bool:
    """Whether, in an all-text table with several low-cardinality columns, the row shares no label with another."""
    if profile.numeric_columns or profile.find_empty_columns(row):
        return False
    cardinalities = [len({other.cells[index] for other in profile.sample}) for index in profile.text_columns]
    categorical_count = sum(cardinality <= len(profile.sample) / 3 for cardinality in cardinalities)
    return categorical_count > 1 and not profile.has_recurring_label(row)


def _is_data_row_with_words(profile: RowProfile, row: Row) -> bool:
    """Whether a row with words for numbers is data: one of its cells recurs, or its ID has the usual pattern."""
    data_rows = (other for other in profile.sample if other.line != row.line and profile.get_numbers(other))
    typical = next(data_rows, profile.sample[-1])
    patterns = ([re.sub(r"\d+", "0", other.cells[index]) for other in (row, typical)] for index in profile.text_columns)
    has_identifier = any("0" in actual and actual == expected for actual, expected in patterns)
    return has_identifier or any(profile.iter_recurrences(row, profile.used_columns))


def _find_second_table(profile: RowProfile) -> list[int]:
    """Find another header after an empty row. A small table is a summary and is skipped; a large one is an error."""
    grid = profile.grid
    for start in (np.flatnonzero(grid.follows_blank[1:])[:MAX_FOOTER_ROWS] + 1).tolist():
        rows = grid.get_rows(start, start + 2)
        header = rows[-1] if len(rows[0].nonempty_cells) == 1 else rows[0]  # a title may precede it
        has_names = len(set(profile.get_words(header))) > 1 and not profile.get_numbers(header)
        if has_names and not _is_data_row_with_words(profile, header):
            if len(grid) - start > min(start - 1, MAX_FOOTER_ROWS):
                raise UnreadableRowsError(
                    f"A second table, with other column names, starts at row {rows[0].line:,}. "
                    "Keep one table in a file or a sheet.",
                    grid.lines[start:].tolist(),
                )
            return list(range(start, len(grid)))
    return []


def _find_footer_rows(profile: RowProfile) -> list[int]:
    """Find the totals and footnotes below the data."""
    grid, candidates = profile.grid, list[Row]()
    for row in map(grid.get_row, range(len(grid) - 1, max(len(grid) - MAX_FOOTER_ROWS, 0), -1)):
        if not _can_be_footer(profile, row):
            break
        candidates.insert(0, row)
    footer: list[Row] = []
    for row in candidates:  # top down, since a total is checked against the data above it
        data = grid[: (footer[0] if footer else row).index]
        is_footer = _is_footnote(profile, row, bool(footer)) or _is_summary_row(profile, row, data, bool(footer))
        footer = [*footer, row] if is_footer else []
    return [row.index for row in footer]


def _can_be_footer(profile: RowProfile, row: Row) -> bool:
    """A cheap test that rejects most data rows."""
    is_incomplete = bool(profile.find_empty_columns(row)) or profile.has_only_words(row)
    return is_incomplete or bool(SUMMARY_LABEL.fullmatch(_get_row_label(row)[:100])) or _is_outlier_row(profile, row)


def _is_footnote(profile: RowProfile, row: Row, follows_footer: bool) -> bool:
    text = row.nonempty_cells[0]
    if is_number(text) or text.lower() in NUMERIC_MISSING_MARKERS or len(profile.used_columns) == 1:
        return False
    if profile.has_recurring_label(row) or _has_other_separator(profile, row):
        return False
    is_detached = follows_footer or row.follows_blank
    is_detached_or_short = is_detached or row.width < profile.width
    if len(row.nonempty_cells) == 1:
        is_prose = profile.has_only_words(row) or profile.is_comment(row) or text.count(" ") > 2
        return is_detached_or_short or is_prose
    if profile.is_comment(row):
        has_all_numbers = len(profile.get_numbers(row)) == len(profile.numeric_columns) > 1
        return is_detached or (bool(profile.find_empty_columns(row)) and not has_all_numbers)
    if profile.get_numbers(row) or _is_data_row_with_words(profile, row):
        return False
    return _has_number_in_text_column(profile, row) or (is_detached_or_short and bool(profile.get_words(row)))


def _has_number_in_text_column(profile: RowProfile, row: Row) -> bool:
    """Detect a statistic of the labels, as in: Pass rate, , , 55%."""
    return bool(profile.numeric_columns) and any(is_number(row.cells[index]) for index in profile.text_columns)


def _find_comment_rows(profile: RowProfile) -> list[int]:
    """Find the short lines between the data rows: comments, and the titles of pages or groups."""
    grid, indices = profile.grid, []
    for row in map(grid.get_row, np.flatnonzero(grid.widths < profile.width)[:MAX_CANDIDATE_ROWS].tolist()):
        is_title = row.width == 1 and len(profile.used_columns) > 2 and not _has_other_separator(profile, row)
        if (is_title or row.nonempty_cells[0].startswith("#")) and not profile.get_numbers(row):
            indices.append(row.index)
    return indices if len(indices) < len(grid) else []


def _has_other_separator(profile: RowProfile, row: Row) -> bool:
    """Whether the row is data with another separator, as in concatenated files."""
    cells = row.nonempty_cells
    return len(cells) == 1 and len(re.findall(r"[,;|\t]\S", cells[0])) >= max(len(profile.used_columns) - 1, 2)


@dataclass(frozen=True, eq=False)
class Aggregate:
    """A number in a possible summary row, and the numbers of its column that it may summarise."""

    value: float
    inputs: np.ndarray

    @property
    def is_sum(self) -> bool:
        return len(self.inputs) > 1 and self.is_any_of([np.sum], 1e-3) and abs(self.value) > np.abs(self.inputs).max()

    @property
    def is_mean(self) -> bool:
        """With little variance any input is close to the mean, so the error must also be small relative to that."""
        return self.is_any_of([np.mean]) and abs(self.value - self.inputs.mean()) <= self.inputs.std() / 20

    def is_any_of(self, statistics: Iterable[Callable[..., Any]], tolerance: float = 1e-2) -> bool:
        with np.errstate(all="ignore"):
            results = [statistic(self.inputs) for statistic in statistics if self.inputs.size]
        return any(math.isclose(self.value, result, rel_tol=tolerance) for result in results)


def _is_summary_row(profile: RowProfile, row: Row, data: Grid, follows_footer: bool) -> bool:
    """Whether the row summarises `data`. A company or a grade may be named Total, so the numbers must confirm it."""
    if not any(map(is_number, profile.get_numbers(row))):
        return False
    if not _has_summary_label(profile, row):
        return len(data) >= 5 and _is_outlier_row(profile, row) and _is_unlabelled_summary(profile, row, data)
    has_data_label = profile.has_recurring_label(row)
    if not has_data_label and (follows_footer or _is_explicit_summary(profile, row)):
        return True
    aggregates = _list_aggregates(profile, row, data)
    if any(aggregate.is_sum for aggregate in aggregates):
        return True
    can_be_statistic = not has_data_label and not re.match(TOTAL_LABEL, _get_row_label(row))
    return can_be_statistic and all(aggregate.is_any_of(STATISTICS) for aggregate in aggregates)


def _has_summary_label(profile: RowProfile, row: Row) -> bool:
    """Whether the row's first or last cell is a label such as Total, which no other row has."""
    label = _get_row_label(row)
    if label not in (row.nonempty_cells[0], row.nonempty_cells[-1]) or not SUMMARY_LABEL.fullmatch(label[:100]):
        return False
    return not any(profile.iter_recurrences(row, [row.cells.index(label)]))


def _is_unlabelled_summary(profile: RowProfile, row: Row, data: Grid) -> bool:
    """Whether the numbers are all sums (two or more) or all means (three or more). Empty cells count as one."""
    if profile.has_recurring_label(row):
        return False
    aggregates = _list_aggregates(profile, row, data)
    evidence_count = len(aggregates) + min(len(profile.find_empty_columns(row)), 1)
    are_sums = evidence_count > 1 and all(aggregate.is_sum for aggregate in aggregates)
    return are_sums or (evidence_count > 2 and all(aggregate.is_mean for aggregate in aggregates))


def _is_explicit_summary(profile: RowProfile, row: Row) -> bool:
    """Whether the row starts with exactly Total or Average, in a position where no data label could be."""
    label = _get_row_label(row)
    if label != row.nonempty_cells[0] or not EXACT_SUMMARY_LABEL.fullmatch(label[:100]):
        return False
    label_cells = {row.cells[index] for index in (*profile.text_columns, profile.used_columns[-1])}
    has_no_other_label = label_cells - {label} == {""}
    return label in profile.get_words(row) or has_no_other_label or bool(re.match(r"(?i)sub|grand ", label))


def _find_subtotal_rows(profile: RowProfile) -> list[int]:
    """Find totals above or between the data rows, labelled in the first column or one of the first two text columns."""
    grid, label_columns = profile.grid, {profile.used_columns[0], *profile.text_columns[:2]}
    masks = [np.asarray(pc.match_substring_regex(grid.get_column(index), TOTAL_LABEL)) for index in label_columns]
    candidates = np.flatnonzero(np.logical_or.reduce(masks)).tolist()
    if not 0 < len(candidates) <= min(MAX_CANDIDATE_ROWS, len(grid) / 3):
        return []
    boundaries, indices = [-1, *candidates, len(grid)], []
    for previous, index, following in track_progress(list(zip(boundaries, candidates, boundaries[2:], strict=False))):
        row, groups = grid.get_row(index), [grid[previous + 1 : index], grid[index + 1 : following]]
        if index in (0, len(grid) - 1):  # it may be the grand total
            groups.append(grid[np.delete(np.arange(len(grid)), candidates)])
        if _is_explicit_summary(profile, row) or any(_is_sum_of(profile, row, group) for group in groups if len(group)):
            indices.append(index)
    return indices


def _is_sum_of(profile: RowProfile, row: Row, data: Grid) -> bool:
    aggregates = _list_aggregates(profile, row, data)
    return sum(aggregate.is_sum for aggregate in aggregates) > len(aggregates) / 2


def _get_row_label(row: Row) -> str:
    return next((cell for cell in row.nonempty_cells if not is_number(cell)), row.nonempty_cells[0])


def _is_outlier_row(profile: RowProfile, row: Row) -> bool:
    """Whether the row has numbers but no text, a fraction in a 0/1 column, or the maximum of every numeric column."""
    numbers, text_cells = profile.get_numbers(row), [row.cells[index] for index in profile.text_columns]
    if len(numbers) > 1 and set(text_cells) == {""}:
        return True
    preceding = [other for other in profile.sample if other.line < row.line]
    columns = [(row.cells[index], {other.cells[index] for other in preceding}) for index in profile.numeric_columns]
    if any(re.match(r"0[.,]\d", cell) and others <= {"0", "1"} for cell, others in columns):
        return True
    is_exceeded = (to_float(other, ".") >= to_float(cell, ".") for cell, others in columns for other in others)
    return bool(numbers) and not any(is_exceeded)


def _list_aggregates(profile: RowProfile, row: Row, data: Grid) -> list[Aggregate]:
    aggregates = []
    for index in [index for index in profile.numeric_columns if is_number(row.cells[index])][:MAX_CHECKED_AGGREGATES]:
        numbers = parse_numeric_column(data.get_column(index), ColumnContext("", data.lines, profile.decimal))
        inputs = np.zeros(0) if numbers is None else numbers[~np.isnan(numbers)]
        scale = 100 if "%" in row.cells[index] and (inputs <= 1).all() else 1
        aggregates.append(Aggregate(to_float(row.cells[index], profile.decimal) / scale, inputs))
    return aggregates
