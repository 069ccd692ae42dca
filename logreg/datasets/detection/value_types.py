"""Type detection: converts a column of cells to numbers or to labels, and merges the spellings of a label."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from logreg.datasets.categoricals import make_label_keys, match_spellings, normalize_text
from logreg.datasets.decisions import Action, Alternative
from logreg.datasets.detection.column_context import ColumnContext, DistinctCells
from logreg.datasets.detection.column_kinds import MAX_CATEGORY_CODES, split_name
from logreg.datasets.detection.missing_values import (
    clear_declared_codes,
    clear_numeric_codes,
    detect_missing_labels,
    list_present_cells,
)
from logreg.datasets.detection.numeric_columns import parse_numeric_column
from logreg.formatting import format_count, format_list, quote_text

# Exports write ="007" so that Excel does not convert the value, and some programs put labels in single quotes.
WRAPPER_PATTERNS = {'="…"': '(?s)^(?:=")+(.*?)"?$', "'…'": "(?s)^'(.*)'$"}
CHECK_MARKS = {"x", "✓", "✔", "☑", "✗", "✅", "yes", "y", "true", "checked", "ja"}
SAMPLE_CELLS = 50
MAX_LABELS_ALWAYS_MERGED = 200


def convert_verbatim(cells: pa.Array, context: ColumnContext) -> ExtensionArray:
    """Convert to text. Only empty cells, and the codes that the file declares, are missing."""
    cells = clear_declared_codes(cells, context.metadata.missing_codes, context)
    return pd.array(pc.if_else(pc.equal(cells, ""), None, cells), "str")


def convert_column(cells: pa.Array, context: ColumnContext) -> np.ndarray | ExtensionArray:
    """Apply the cell rules to one column, in order."""
    metadata, reference = context.metadata, context.reference
    cells = clear_declared_codes(_unwrap_cells(cells, context), context.missing + metadata.missing_codes, context)
    if metadata.value_labels and not context.as_codes and (labels := _apply_value_labels(cells, context)) is not None:
        return labels
    if metadata.levels and not _has_undeclared_cells(cells, metadata.levels):
        return _build_declared_categorical(cells, {level: level for level in metadata.levels})
    if reference is None:
        is_text = _is_numeric_checkbox(cells, context) or _detect_digit_labels(cells, context)
    else:
        is_text = reference.dtype.kind not in "iuf"
    numbers = None if is_text else parse_numeric_column(cells, context)
    if numbers is None:
        return _convert_labels(cells, context)
    clear_numeric_codes(numbers, context)
    is_integer = (numbers == np.floor(numbers)).all() and np.abs(numbers).max() < 2**53  # float64 is exact below this
    return numbers.astype(np.int64) if is_integer else numbers


def _unwrap_cells(cells: pa.Array, context: ColumnContext) -> pa.Array:
    sample = list_present_cells(cells[:SAMPLE_CELLS])
    candidates = [cell for cell in sample if cell[0] in "='"]
    for wrapper, pattern in WRAPPER_PATTERNS.items():
        if sum(bool(re.match(pattern, cell)) for cell in candidates) > len(sample) / 2:
            context.record(f"The cells of {quote_text(context.name)} were read without their {wrapper}.")
            return pc.replace_substring_regex(cells, pattern, r"\1")
    return cells


def _apply_value_labels(cells: pa.Array, context: ColumnContext) -> ExtensionArray | None:
    """Replace the codes by their labels. Return None unless every code has one: a scale may label only its ends."""
    codes, labels = list_present_cells(cells.unique()), context.metadata.value_labels
    if not codes or not set(codes) <= labels.keys():
        return None
    values = _build_declared_categorical(cells, labels)
    note = f"The codes in {quote_text(context.name)} were read as their labels: {format_list(values.categories)}."
    context.record(note, Alternative("Keep the codes", "as_codes", (context.name,)), Action.VALUE_LABELS)
    return values


def _has_undeclared_cells(cells: pa.Array, levels: tuple[str, ...]) -> bool:
    return not set(cells.unique().to_pylist()) <= {"", *levels}


def _build_declared_categorical(cells: pa.Array, labels: dict[str, str]) -> pd.Categorical:
    """Map the cells through `labels`. The categories are the labels that occur, in the order of `labels`."""
    levels = pd.Index(list(dict.fromkeys(labels.values())), dtype="str")
    return pd.Categorical(cells.to_pandas().map(labels), levels, ordered=True).remove_unused_categories()


def _detect_digit_labels(cells: pa.Array, context: ColumnContext) -> bool:
    """Return whether cells of digits are labels: declared as text, postcodes such as 02134, or lists such as 1,3."""
    sample = list_present_cells(cells[:SAMPLE_CELLS])
    is_declared = context.metadata.is_text
    if not sample or not all(re.fullmatch(r"-?[\d.,]+" if is_declared else r"\d+(,\d+)*", cell) for cell in sample):
        return False
    if is_declared:
        reason = "are declared as text, so they were read as labels"
    elif len(set(map(len, sample))) == 1 and _is_zero_padded(cells):
        reason = "have leading zeros, so they were read as codes"
    elif _is_choice_list(cells, context):
        reason = "look like lists of choices, such as 1,3, so they were read as labels"
    else:
        return False
    alternative = Alternative("Read as numbers", "as_number", (context.name,))
    context.record(f"The digits in {quote_text(context.name)} {reason}.", alternative)
    return True


def _is_zero_padded(cells: pa.Array) -> bool:
    """Whether the cells are fixed-width codes with leading zeros: long ones, or a few short ones."""
    if not pc.any(pc.starts_with(cells, "0")).as_py():
        return False
    codes = list_present_cells(cells.unique())
    width = len(codes[0])
    is_fixed_width = all(len(code) == width and "," not in code for code in codes)
    return is_fixed_width and width >= (3 if len(codes) <= MAX_CATEGORY_CODES else 5)


def _is_choice_list(cells: pa.Array, context: ColumnContext) -> bool:
    """Whether the cells are ascending lists of small integers that cannot be decimals, as 1,5 and 2,5 can."""
    if not pc.any(pc.match_substring(cells, ",")).as_py():
        return False
    texts = list_present_cells(cells.unique())
    if not all(re.fullmatch(r"[1-9]\d?(,[1-9]\d?)*", text) for text in texts):
        return False
    lists = [list(map(int, text.split(","))) for text in texts if "," in text]
    if any(choices != sorted(set(choices)) for choices in lists):
        return False
    uses_decimal_point = context.decimal == "." and context.is_decimal_certain
    are_common_fractions = {choices[1] for choices in lists} <= {5, 25, 75}
    return max(map(len, lists)) > 2 or (uses_decimal_point and not are_common_fractions)


def _convert_labels(raw_cells: pa.Array, context: ColumnContext) -> ExtensionArray:
    """Convert to text, with each label in its most common spelling or in the training table's."""
    cells = DistinctCells(raw_cells)
    reference_labels = [] if context.reference is None else list(map(str, context.reference.dropna().unique()))
    markers = detect_missing_labels(cells, reference_labels, context)
    labels = {text: text for text in cells.texts if text and text not in markers}
    if len(labels) <= max(MAX_LABELS_ALWAYS_MERGED, len(raw_cells) / 2):  # identifiers and free text are unchanged
        labels = _merge_spellings({text: cells.counts[text] for text in labels}, context)
    if reference_labels:
        labels = dict(zip(labels, match_spellings(labels.values(), reference_labels), strict=True))
    if checked_label := _find_checked_label(cells, labels, context):
        if checked_label.lower() not in CHECK_MARKS:
            labels = {text: "yes" if label == checked_label else label for text, label in labels.items()}
        labels[""] = "no"
        note = f"{quote_text(context.name)} is ticked or blank, so blank was read as “no”."
        context.record(note, action=Action.CHECKBOX, cells=(checked_label,))
    return pd.array([labels.get(text) for text in cells.texts], "str").take(cells.codes)


def _merge_spellings(counts: dict[str, int], context: ColumnContext) -> dict[str, str]:
    """Map each text to the most common spelling with the same label key."""
    spellings_by_key = defaultdict(list)
    for text, key in zip(counts, make_label_keys(counts), strict=True):
        spellings_by_key[key].append(text)
    labels, merges = dict[str, str](), []
    for spellings in spellings_by_key.values():
        normalized_counts = Counter[str]()
        for text in spellings:
            normalized_counts[normalize_text(text) or text] += counts[text]
        canonical = max(normalized_counts, key=normalized_counts.__getitem__)
        labels |= dict.fromkeys(spellings, canonical)
        if len(spellings) > 1:
            merges.append(
                f"{format_list([text for text in spellings if text != canonical])} as {quote_text(canonical)}"
            )
    if merges:
        remainder = f"; and {format_count(len(merges) - 5, 'more label')}" if len(merges) > 5 else ""
        context.record(f"Spellings merged in {quote_text(context.name)}: read {'; '.join(merges[:5])}{remainder}.")
    return labels


def _find_checked_label(cells: DistinctCells, labels: dict[str, str], context: ColumnContext) -> str | None:
    """Return the only label, if it is a check mark or the column's name, or the column is one of a group."""
    if context.reference is not None or len(set(labels.values())) != 1:
        return context.checked_label
    label, empty_count = min(labels.values()), cells.counts.get("", 0)
    if _is_name_suffix(label, context.name) and empty_count:
        return label
    # A single empty cell may be a missing value.
    return label if empty_count > 1 and (label.lower() in CHECK_MARKS or context.has_siblings) else None


def _is_numeric_checkbox(cells: pa.Array, context: ColumnContext) -> bool:
    """Whether a column in a group has only 1 and empty cells."""
    if not context.has_siblings or not set(cells[:SAMPLE_CELLS].to_pylist()) <= {"", "1"}:
        return False
    counts = DistinctCells(cells).counts
    return counts.keys() == {"", "1"} and counts[""] > 1


def _is_name_suffix(label: str, name: str) -> bool:
    """Whether `name` ends with the words of `label`, as "Devices: Laptop" does with Laptop."""
    words = split_name(label)
    return label.lower() not in CHECK_MARKS and words != [""] and split_name(name)[-len(words) :] == words
