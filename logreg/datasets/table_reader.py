"""`read_table`: read a file into a grid, then detect the header, the data rows, the columns and their values."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from logreg.datasets.categoricals import match_spellings
from logreg.datasets.decisions import Action, Alternative, Decision
from logreg.datasets.detection.choice_lists import expand_choice_lists
from logreg.datasets.detection.column_context import ColumnContext
from logreg.datasets.detection.header import find_columns, find_header
from logreg.datasets.detection.non_data_rows import drop_non_data_rows, make_skip_decision
from logreg.datasets.detection.row_profile import RowProfile, build_row_profile
from logreg.datasets.detection.two_row_header import merge_header_rows
from logreg.datasets.detection.value_types import convert_column, convert_verbatim
from logreg.datasets.readers import read_contents
from logreg.datasets.readers.delimited import SEPARATORS
from logreg.datasets.readers.grid import FileContents, Grid
from logreg.datasets.table import MissingCodes, ReadOptions, Table, TableLike, to_table
from logreg.errors import DataError
from logreg.formatting import format_label, format_list, quote_text
from logreg.limits import MAX_FILE_BYTES
from logreg.progress import track_progress

type Source = str | PathLike[str] | IO[Any]

SUBQUESTION_NAME = re.compile(r"(.{1,300}?)(_\d+|(\[|: | - ).+)")
EXCERPT_HEAD_ROWS, EXCERPT_TAIL_ROWS, MAX_EXCERPT_SKIPPED_ROWS = 8, 4, 25


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    keep_rows: Iterable[int] = (),
    skip_rows: Iterable[int] = (),
    keep_columns: Iterable[str] = (),
    as_written: Iterable[str] = (),
    as_shares: Iterable[str] = (),
    as_codes: Iterable[str] = (),
    missing: Mapping[str, Any] | None = None,
    not_missing: Mapping[str, Any] | None = None,
) -> Table:
    """Read delimited text, a workbook, or an SPSS, Stata, ARFF or LIBSVM file, from a path or a file object.

    The file may be compressed or in an archive, whose tables `sheet` selects among.

    Options that are not given are detected, and listed in the table's `decisions`. Rows are 1-based line numbers, and
    `header_row=0` means no header. Columns in `as_written` stay verbatim text. In the columns in `as_shares`, 50% is
    0.5. Those in `as_codes` ignore their declared value labels. `missing` and `not_missing` add and remove missing
    codes per column: {"age": [999]}.
    """
    options = ReadOptions(
        sheet, header_row, decimal, encoding, separator,
        *map(_to_tuple, (keep_rows, skip_rows, keep_columns, as_written, as_shares, as_codes)),
        *map(_to_code_pairs, (missing, not_missing)),
    )  # fmt: skip
    table = read_with_options(source, options)
    names = {*options.as_written, *options.as_shares, *options.as_codes}
    names |= {name for name, _ in options.missing + options.not_missing}
    if absent := sorted(names - set(table.frame), key=str):
        raise DataError(
            f"The table has no column {format_list(absent)}. Choose from {format_list(table.frame.columns, 10)}."
        )
    return table


def read_like(
    source: Source,
    table: TableLike,
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    keep_rows: Iterable[int] = (),
    skip_rows: Iterable[int] = (),
) -> Table:
    """Read a test file or rows to predict with `table`'s decimal mark, types, spellings and missing codes."""
    reference = to_table(table)
    options = replace(
        reference.options, sheet=sheet, header_row=header_row, decimal=None, encoding=encoding, separator=separator,
        keep_rows=_to_tuple(keep_rows), skip_rows=_to_tuple(skip_rows),
    )  # fmt: skip
    return read_with_options(source, options, reference)


def read_with_options(source: Source, options: ReadOptions, reference: Table | None = None) -> Table:
    """Read `source`. `reference` is the training table, if `source` is a test file or has rows to predict."""
    if options.decimal not in (None, ".", ","):
        raise DataError(f"The decimal mark must be “.” or “,”, not {quote_text(options.decimal)}.")
    if options.separator not in (None, *SEPARATORS):
        raise DataError(f"The separator must be one of {', '.join(map(repr, SEPARATORS))}.")
    contents = read_contents(_read_bytes(source), options, reference.frame.columns.tolist() if reference else ())
    decisions = list(contents.decisions)
    profile = _find_data_rows(contents, options, reference, decisions)
    names = find_columns(profile, options, decisions)

    columns, grid, siblings = {}, profile.grid, _find_sibling_names(names.values())
    reference_names = match_spellings(names.values(), _list_source_columns(reference)) if reference else names.values()
    for (index, name), reference_name in track_progress(list(zip(names.items(), reference_names, strict=True))):
        context = ColumnContext(reference_name, grid.lines, profile.decimal, profile.is_decimal_certain)
        context.has_siblings = name in siblings
        context.apply_options(options)
        if reference and reference_name in reference.frame:
            context.apply_reference(reference)
        context.metadata = contents.column_metadata.get(index, context.metadata)
        if reference_name in options.as_written:
            columns[name] = convert_verbatim(grid.get_raw_column(index), context)
        else:
            cells = grid.get_column(index)
            can_expand = reference_name not in options.keep_columns and not contents.file_format.declares_columns
            choices = expand_choice_lists(cells, context, reference) if can_expand else {}
            if choices and choices.keys().isdisjoint(names.values()):
                columns |= choices
            else:
                context.decisions.clear()
                columns[name] = convert_column(cells, context)
        decisions += context.decisions

    table = Table(
        pd.DataFrame(columns, copy=False), tuple(decisions), options, contents.sheets, contents.sheet,
        profile.header.line if profile.header else 0, profile.decimal, contents.encoding, contents.separator,
    )  # fmt: skip
    excerpt = _build_excerpt(contents.grid, table)
    return replace(table, excerpt=excerpt, file_format=contents.file_format)


def _find_sibling_names(names: Iterable[str]) -> set[str]:
    """Return the names whose stem another name shares, as in Q4_1 and Q4_2, or "Pets [Cat]" and "Pets [Dog]"."""
    stems = {name: match[1] for name in names if (match := SUBQUESTION_NAME.fullmatch(name))}
    counts = Counter(stems.values())
    return {name for name, stem in stems.items() if counts[stem] > 1}


def _list_source_columns(table: Table) -> list[str]:
    """Return the column names of `table`, and those of the columns that were expanded into choices."""
    return [*table.frame.columns, *(str(decision.column) for decision in table.find_decisions(Action.CHOICE_LIST))]


def _find_data_rows(
    contents: FileContents, options: ReadOptions, reference: Table | None, decisions: list[Decision]
) -> RowProfile:
    """Return a profile with the header and the decimal mark, whose grid has only the data rows."""
    grid = contents.grid
    is_skipped = grid.mask_lines(options.skip_rows) & ~grid.mask_lines(options.keep_rows)
    if is_skipped.all():
        raise DataError("Every row is skipped. Keep some.")
    if is_skipped.any():
        decisions.append(make_skip_decision(grid[is_skipped], "as you asked"))
    profile = build_row_profile(grid := grid[~is_skipped])
    detected, is_certain = profile.detect_decimal_mark(contents.separator, reference.decimal if reference else None)
    decimal = options.decimal or detected

    header_line = 1 if contents.file_format.declares_columns else options.header_row
    header, data_start = find_header(profile, header_line, _list_source_columns(reference) if reference else ())
    if header is None and header_line is None:
        alternative = Alternative("Use it as names", "header_row", int(grid.lines[data_start]))
        note = "The first row looks like data, not names, so the columns are numbered."
        decisions.append(Decision(note, alternative))
    is_header = grid.mask_lines([header.line] if header else [])
    if header and (merged := merge_header_rows(profile, header, options.keep_rows)):
        header, data_start = merged.header, max(data_start, merged.other_row.index + 1)
        is_header[merged.other_row.index] = True
        decisions.append(merged.decision)
    is_preamble = (np.arange(len(grid)) < data_start) & ~is_header & ~grid.mask_lines(options.keep_rows)
    if is_preamble.any():
        decisions.append(make_skip_decision(grid[is_preamble], "above the table"))

    sample = [row for row in profile.sample if row.index >= data_start] or profile.sample
    profile = replace(profile, grid=grid[~is_preamble & ~is_header], sample=sample, header=header, decimal=decimal)
    keep_lines = tuple(grid.lines.tolist()) if contents.file_format.declares_columns else options.keep_rows
    data = drop_non_data_rows(profile, keep_lines, decisions)
    return replace(profile, grid=data, is_decimal_certain=is_certain and decimal == detected)


def _build_excerpt(grid: Grid, table: Table) -> dict[int, tuple[str, ...]]:
    limit, start = MAX_EXCERPT_SKIPPED_ROWS, int(np.searchsorted(grid.lines, table.header_row))
    is_included = grid.mask_lines([*sorted(table.skipped_rows)[:limit], *table.options.keep_rows[:limit]])
    is_included[start : start + EXCERPT_HEAD_ROWS] = is_included[-EXCERPT_TAIL_ROWS:] = True
    return {row.line: row.raw_cells for row in grid[is_included].get_rows()}


def _to_tuple(values: Any) -> tuple[Any, ...]:
    """Convert a collection to a tuple, and wrap a scalar in one."""
    return tuple(values) if pd.api.types.is_list_like(values) else (values,)


def _to_code_pairs(codes_by_column: Mapping[str, Any] | None) -> MissingCodes:
    if not isinstance(codes_by_column, Mapping | None):
        raise DataError("Give missing codes for each column, as in {'age': [999]}.")
    return tuple(
        (name, format_label(code)) for name, codes in (codes_by_column or {}).items() for code in _to_tuple(codes)
    )


def _read_bytes(source: Source) -> bytes:
    if not (isinstance(source, str | PathLike) or hasattr(source, "read")):
        raise DataError(f"The source is of type {type(source).__name__}. Give a path, or a file such as io.BytesIO.")
    try:
        with Path(source).open("rb") if isinstance(source, str | PathLike) else nullcontext(source) as file:
            if file.seekable():
                file.seek(0)
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise DataError(f"{source} cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        raise DataError(f"The file was opened as {error.encoding} text, which it is not. Pass its path.") from None
    if len(content) > MAX_FILE_BYTES:
        raise DataError(f"The file is over the limit of {MAX_FILE_BYTES // 2**20} MB. Use fewer rows or columns.")
    return content.encode(errors="replace") if isinstance(content, str) else content
