"""Parsing of a numeric column, with its decimal mark, its unit and any non-numeric cells."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logreg.datasets.decisions import Action, Alternative
from logreg.datasets.detection.column_context import ColumnContext, DistinctCells
from logreg.datasets.detection.column_kinds import MAX_CATEGORY_CODES
from logreg.datasets.detection.missing_values import MISSING_MARKERS, NUMERIC_MISSING_MARKERS, list_present_cells
from logreg.datasets.number_parsing import (
    AMBIGUOUS_NUMBER,
    CURRENCY,
    ParsedNumber,
    has_fractions,
    infer_decimal_mark,
    is_word_unit,
    parse_number,
    to_float,
)
from logreg.formatting import quote_text

SAMPLE_CELLS = 40

type ParsedCells = dict[str, ParsedNumber]


def parse_numeric_column(cells: pa.Array, context: ColumnContext) -> np.ndarray | None:
    """Return the column's numbers, or None if it holds labels."""
    can_be_text = context.reference is None
    if can_be_text and _is_mostly_text(cells):
        return None
    # Arrow converts the plain numbers in one call. Only the other distinct texts go through `parse_number`.
    is_plain = np.asarray(pc.match_substring_regex(cells, rf"^-?\d+([{context.decimal}]\d+)?([eE][-+]?\d\d?)?$"))
    values = np.full(len(cells), np.nan)
    values[is_plain] = pc.replace_substring(cells.filter(is_plain), ",", ".").cast(pa.float64())
    others = DistinctCells(cells.filter(~is_plain))
    parsed = _parse_with_common_unit(others, int(is_plain.sum()))
    decimal = _resolve_decimal_mark(cells, is_plain, values, parsed, context)
    floats = [parsed[text].to_float(decimal or context.decimal) if text in parsed else np.nan for text in others.texts]
    values[~is_plain] = np.array(floats)[others.codes]
    values[np.isinf(values)] = np.nan

    unparsed = [text for text in others.texts if text and text not in parsed]
    markers = [text for text in unparsed if text.lower() in NUMERIC_MISSING_MARKERS]
    word_counts = {text: others.counts[text] for text in unparsed if text.lower() not in NUMERIC_MISSING_MARKERS}
    has_declared_label = any(map(context.is_declared_value, unparsed))
    if can_be_text and (has_declared_label or _has_label_markers(markers, values) or _has_labels(word_counts, values)):
        return None

    def find_rows(texts: list[str]) -> np.ndarray:
        return np.flatnonzero(~is_plain)[others.mask_texts(texts)]

    _record_decimal_mark(cells, parsed, decimal, context)
    texts_with_unit = [text for text, number in parsed.items() if number.unit]
    if texts_with_unit and (unit := parsed[texts_with_unit[0]].unit) != "%":
        context.has_currency = bool(re.fullmatch(CURRENCY, unit))
        context.record(f"The numbers in {quote_text(context.name)} were read as shown, without {quote_text(unit)}.")
    elif texts_with_unit or context.metadata.has_percent_format:
        _scale_percentages(values, find_rows(texts_with_unit), context)
    context.record_missing(markers, find_rows(markers))
    context.record_missing(list(word_counts), find_rows(list(word_counts)), ", a column of numbers")
    return values


def _is_mostly_text(cells: pa.Array) -> bool:
    """Whether under a quarter of a sample are numbers. This avoids parsing every cell of a text column."""
    sample = list_present_cells(cells[:: len(cells) // SAMPLE_CELLS + 1])
    return len(sample) > 4 * sum(parse_number(text) is not None for text in sample)


def _parse_with_common_unit(cells: DistinctCells, plain_count: int) -> ParsedCells:
    """Parse the texts with no unit or the most common one. A word is a unit only on most of many distinct numbers."""
    parsed = {text: number for text in cells.texts if (number := parse_number(text))}
    unit_counts: Counter[str] = Counter()
    for text, number in parsed.items():
        unit_counts[number.unit_key] += cells.counts[text]
    unit = max(filter(None, unit_counts), key=unit_counts.__getitem__, default="")
    is_prevalent = len(parsed) > MAX_CATEGORY_CODES and unit_counts[unit] >= plain_count + unit_counts[""]
    if is_word_unit(unit) and not is_prevalent:
        unit = ""
    return {text: number for text, number in parsed.items() if number.unit_key in ("", unit)}


def _mask_ambiguous(cells: pa.Array) -> np.ndarray:
    """Mask the numbers such as 1.234, whose mark may be a thousands separator."""
    return np.asarray(pc.match_substring_regex(cells, f"^{AMBIGUOUS_NUMBER.pattern}$"))


def _resolve_decimal_mark(
    cells: pa.Array, is_plain: np.ndarray, values: np.ndarray, parsed: ParsedCells, context: ColumnContext
) -> str | None:
    """Return the column's own decimal mark, if any. If that is not the file's, 1.234 in `values` becomes 1234."""
    if context.is_decimal_certain and not parsed:
        return context.decimal
    is_ambiguous = is_plain & _mask_ambiguous(cells)
    if (values[is_plain & ~is_ambiguous] % 1).any():
        return context.decimal
    decimal = infer_decimal_mark(parsed.values())
    if decimal not in (None, context.decimal):
        values[is_ambiguous] = np.round(values[is_ambiguous] * 1000)
    return decimal


def _has_label_markers(markers: list[str], values: np.ndarray) -> bool:
    """Whether None or - is a label: the column has no numbers, or it is the scale None, 1, 2."""
    if np.isnan(values).all():
        return any(marker.lower() not in MISSING_MARKERS for marker in markers)
    return "none" in map(str.lower, markers) and set(values[~np.isnan(values)]) in ({1}, {1, 2}, {1, 2, 3})


def _has_labels(word_counts: dict[str, int], values: np.ndarray) -> bool:
    """Whether the words among the numbers are too frequent to be typos and remarks."""
    if not word_counts:
        return False
    word_count, numbers = sum(word_counts.values()), values[~np.isnan(values)]
    cell_count = word_count + len(numbers)
    if word_count >= len(numbers):
        return True
    if len(np.unique(numbers)) > MAX_CATEGORY_CODES:
        return len(word_counts) > 5 and word_count > 0.15 * cell_count
    has_open_range = any(count >= 3 and re.search(r"\d", word) for word, count in word_counts.items())  # 0, 1, 2, 3+
    return has_open_range or word_count > max(min(3, len(numbers) / 2), 0.05 * cell_count)


def _record_decimal_mark(cells: pa.Array, parsed: ParsedCells, decimal: str | None, context: ColumnContext) -> None:
    """Record how 1,234 was read if the column is ambiguous, or that the column differs from the file's mark."""
    name, other_mark = quote_text(context.name), "," if context.decimal == "." else "."
    if decimal is None:
        texts = [text for text, number in parsed.items() if number.is_ambiguous]
        texts = texts or cells.filter(_mask_ambiguous(cells))[:1].to_pylist()
        if texts and not (context.is_decimal_certain and context.decimal in texts[0]):
            value, other = to_float(texts[0], context.decimal), to_float(texts[0], other_mark)
            note = (
                f"In {name}, {quote_text(texts[0])} was read as {value:g}. With the other decimal mark it is {other:g}."
            )
            context.record(note, Alternative(f"Read as {other:g}", "decimal", other_mark), Action.AMBIGUOUS_DECIMAL)
    elif texts := [text for text, number in parsed.items() if number.decimal == other_mark]:
        example = f"{quote_text(texts[0])} was read as {parsed[texts[0]].to_float(decimal):.15g}"
        context.record(f"{name} has numbers with the other decimal mark: {example}.")


def _scale_percentages(values: np.ndarray, percent_rows: np.ndarray, context: ColumnContext) -> None:
    """Scale `values` in place. 12% is 12, unless the column's other numbers are fractions such as 0.3."""
    name, has_no_sign = quote_text(context.name), np.ones(len(values), bool)
    has_no_sign[percent_rows] = False
    if context.reference is not None:
        others = context.reference.to_numpy(float)
    else:
        others = values[:0] if context.metadata.has_percent_format else values[has_no_sign]
    as_shares = context.as_shares
    if as_shares is None:
        as_shares = has_fractions(others) and np.nanmax(np.abs(others)) <= 1
    if as_shares:
        values[percent_rows] /= 100
        context.record(f"The percentages in {name} were read as shares, so 50% is 0.5.")
        return
    if context.metadata.has_percent_format:
        values[has_no_sign] = np.round(values[has_no_sign] * 100, 12)
    note = f"The numbers in {name} were read as shown, without “%”, so 50% is 50."
    action = Action.PERCENT_FORMAT if context.metadata.has_percent_format else Action.PERCENT
    context.record(note, Alternative("Read as 0.5", "as_shares", (context.name,)), action)
