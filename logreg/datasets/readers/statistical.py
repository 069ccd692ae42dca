"""Readers for SPSS, Stata and ARFF files, which declare their columns' types, levels and missing codes."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
lazy import pyreadstat
lazy from sklearn.externals import _arff  # liac-arff, which has no wheel; SciPy's reader rejects many files

from logreg.datasets.decisions import Decision
from logreg.datasets.number_parsing import format_cell
from logreg.datasets.readers.delimited import decode_text
from logreg.datasets.readers.grid import ColumnMetadata, FileContents, build_typed_grid, check_size
from logreg.errors import DataError
from logreg.formatting import format_list
from logreg.limits import MAX_SHEET_CELLS

ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+))[ \t]+"""
ARFF_TYPE_REPLACEMENTS = {"date": "string", "integer": "real"}  # the library rejects dates, and truncates integers
SPSS_DURATION_FORMATS = ("TIME", "DTIME", "MTIME")
ICONV_NAMES = {"mac-roman": "macintosh", "big5hkscs": "big5-hkscs"}


def read_spss(data: bytes, encoding: str | None) -> FileContents:
    return _read_with_pyreadstat(pyreadstat.read_sav, data, encoding, "SPSS")


def read_stata(data: bytes, encoding: str | None) -> FileContents:
    return _read_with_pyreadstat(pyreadstat.read_dta, data, encoding, "Stata")


def read_arff(data: bytes, encoding: str | None) -> FileContents:
    text, encoding, decisions = decode_text(data, encoding)
    for declared, replacement in ARFF_TYPE_REPLACEMENTS.items():
        text = re.sub(rf"{ATTRIBUTE}{declared}\b.*", rf"\1 {replacement}", text)
    try:
        document = _arff.ArffDecoder().decode(text, return_type=_arff.DENSE_GEN)
        grid = build_typed_grid([name for name, _ in document["attributes"]], document["data"])
    except DataError:
        raise
    except _arff.ArffException, ValueError, OverflowError:
        raise DataError("The ARFF file has an attribute or a row that cannot be read. Save it as CSV.") from None
    columns = {
        index: ColumnMetadata(levels=tuple(level.strip() for level in declared if level), is_text=True)
        if isinstance(declared, list)
        else ColumnMetadata(is_text=declared == "STRING")
        for index, (_, declared) in enumerate(document["attributes"])
    }
    return FileContents(grid, decisions, encoding, column_metadata=columns)


def _read_with_pyreadstat(
    read: Callable[..., Any], data: bytes, encoding: str | None, format_name: str
) -> FileContents:
    read = partial(
        read, user_missing=True, output_format="dict", encoding=encoding and ICONV_NAMES.get(encoding, encoding)
    )
    try:
        _, metadata = read(io.BytesIO(data), metadataonly=True)
        check_size(metadata.number_rows or 0, metadata.number_columns, MAX_SHEET_CELLS)
        columns, metadata = read(io.BytesIO(data))
        formats = metadata.original_variable_types
        if durations := [name for name in columns if (formats[name] or "").startswith(SPSS_DURATION_FORMATS)]:
            # The library converts these to a time of day, which wraps at 24 hours.
            columns |= read(io.BytesIO(data), usecols=durations, disable_datetime_conversion=True)[0]
    except DataError:
        raise
    except Exception:  # the library raises many types, its own and Python's
        raise DataError(
            f"The {format_name} file is damaged, or in another encoding. Set Encoding, or save it again as CSV."
        ) from None
    cells = [_restore_cells(list(values), name, metadata) for name, values in columns.items()]
    column_metadata = {index: _describe_column(cells[index], name, metadata) for index, name in enumerate(columns)}
    decisions = (Decision(f"The times in {format_list(durations)} are in seconds, as stored."),) if durations else ()
    grid = build_typed_grid(list(columns), zip(*cells, strict=True))
    return FileContents(grid, decisions, encoding, column_metadata=column_metadata)


def _restore_cells(cells: list[Any], name: str, metadata: Any) -> list[Any]:
    """Return the cells as Stata shows them: missing values as .a to .z, and a float32 with its shortest digits."""
    if letters := metadata.missing_user_values.get(name):
        cells = [f".{cell}" if cell in letters else cell for cell in cells]
    if metadata.readstat_variable_types[name] == "float":
        cells = [float(str(np.float32(cell))) if isinstance(cell, float) else cell for cell in cells]
    return cells


def _describe_column(cells: list[Any], name: str, metadata: Any) -> ColumnMetadata:
    labels = list(metadata.variable_value_labels.get(name, {}).items())
    labels.sort(key=lambda item: (isinstance(item[0], str), item[0]))  # Stata's missing codes are letters
    missing_codes = [f".{letter}" for letter in metadata.missing_user_values.get(name, ())]
    for bounds in metadata.missing_ranges.get(name, ()):
        with suppress(TypeError):  # the cells were converted to dates
            missing_codes += {cell for cell in cells if cell is not None and bounds["lo"] <= cell <= bounds["hi"]}
    return ColumnMetadata(
        missing_codes=tuple(map(format_cell, missing_codes)),
        value_labels={format_cell(code): label for code, label in labels},
        is_text=metadata.readstat_variable_types[name] == "string",
    )
