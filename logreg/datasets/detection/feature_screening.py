"""Feature screening: which columns are unusable, which are off by default, and which may leak the target."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from logreg.datasets.detection.column_kinds import MIN_PATTERN_ROWS, Column, Kind
from logreg.datasets.detection.metadata_columns import find_metadata_columns
from logreg.errors import DataError
from logreg.formatting import format_list, quote_text
from logreg.limits import MAX_CLASSES
from logreg.progress import track_progress
from logreg.tabular import is_identifier

EXCLUDED_KINDS = {
    Kind.IDENTIFIER: "an identifier: it names the rows and says nothing about them",
    Kind.DATE: "dates or times: to use them, put them in the file as numbers, such as the year",
    Kind.FREE_TEXT: "free text: its values hardly repeat",
}
LEAKAGE_WARNING = "may give the target away: it alone tells the class of every row"


@dataclass(frozen=True)
class ColumnReport:
    name: str
    kind: Kind
    missing: int
    distinct: int
    used: bool  # as a feature
    usable: bool  # it can be selected as a feature
    reason: str  # why it is unused or, if it is used, a warning; otherwise empty


def build_column_reports(
    columns: list[Column],
    target: Column,
    y: pd.Categorical,
    features: tuple[str, ...] | None,
    count_columns: list[str],
    pixels: set[str],
) -> tuple[ColumnReport, ...]:
    """Return a report on every column. If `features` is None, the columns that pass every rule are used.

    The columns in `pixels` are exempt from the default exclusions, which would leave holes in the image.
    """
    requested = None if features is None else set(features)
    others = [column for column in columns if column is not target]
    unusable = {column.name: reason for column in others if (reason := _explain_unusable(column))}
    unusable |= {name: "it counts the cases" for name in count_columns if name != target.name}
    usable = {column.name: column for column in others if column.name not in unusable}
    screened = [column for name, column in usable.items() if name not in pixels]
    excluded = _find_default_exclusions(screened, target, y, requested, find_metadata_columns(columns))
    # If the defaults exclude every usable column, all of them are used.
    selected = (usable.keys() - excluded.keys() or set(usable)) if requested is None else requested & usable.keys()
    if not selected:
        raise DataError(_describe_no_features(target.name, unusable, bool(usable)))

    def build_report(column: Column) -> ColumnReport:
        name, is_used = column.name, column.name in selected
        reason = "the target" if column is target else unusable.get(name) or excluded.get(name)
        if reason is None and is_used:
            reason = LEAKAGE_WARNING if _is_perfect_predictor(column, y) else ""
        elif reason is None:
            reason = "switched off"
        missing_count = column.row_count - column.value_count
        return ColumnReport(name, column.kind, missing_count, column.distinct_count, is_used, name in usable, reason)

    return tuple(map(build_report, track_progress(columns)))


def _describe_no_features(target: str, unusable: dict[str, str], any_usable: bool) -> str:
    reasons = format_list([f"{quote_text(name)} ({reason})" for name, reason in unusable.items()], quote=False)
    details = f"These cannot be used: {reasons}. " if unusable else ""
    advice = "Switch on at least one feature." if any_usable else "Add a column of numbers or categories."
    return f"There is no column to predict {quote_text(target)} from. {details}{advice}"


def _explain_unusable(column: Column) -> str | None:
    """Return why the column cannot be a feature even on request, or None if it can."""
    if column.distinct_count < 2:
        return "the same in every row that has a value" if column.distinct_count else "empty"
    if not column.is_numeric and is_identifier(column.distinct_count, column.value_count):
        return EXCLUDED_KINDS.get(column.kind, "too many categories: its values hardly repeat")
    return None


def _find_default_exclusions(
    columns: list[Column], target: Column, y: pd.Categorical, requested: set[str] | None, metadata: dict[str, str]
) -> dict[str, str]:
    """Return the reason for each column that is off by default."""
    reasons = {}
    target_encodings = [y, target.to_categorical()] if _is_low_cardinality(target) else [y]
    for column in track_progress(columns):
        if column.kind in EXCLUDED_KINDS:
            reasons[column.name] = EXCLUDED_KINDS[column.kind]
        elif column.name in metadata:
            reasons[column.name] = metadata[column.name]
        elif not column.is_numeric and column.distinct_count > MAX_CLASSES:
            reasons[column.name] = f"{column.distinct_count:,} categories, each of which needs a weight of its own"
        elif any(_is_one_to_one(column, encoding) for encoding in target_encodings):
            reasons[column.name] = f"gives the target away: it is {quote_text(target.name)} under other labels"
    reasons |= _find_sparse_columns([column for column in columns if column.name not in reasons], y.codes >= 0)
    used = {column.name for column in columns} - reasons.keys() if requested is None else requested
    return _find_duplicate_columns(sorted(columns, key=lambda column: column.name not in used)) | reasons


def _find_sparse_columns(columns: list[Column], has_class: np.ndarray) -> dict[str, str]:
    """Add the columns from fullest to emptiest, and reject those whose missing values would drop too many rows.

    The limit is half of the rows cumulatively, or a quarter for one text column, which is then an optional field.
    """
    reasons, is_complete, row_count = {}, has_class, has_class.sum()
    for column in sorted(columns, key=lambda column: -column.value_count):
        remaining, missing_fraction = is_complete & column.is_present, 1 - column.is_present[has_class].mean()
        if remaining.sum() < row_count / 2:
            reasons[column.name] = f"{missing_fraction:.0%} empty: with it, most rows would have a missing value"
        elif not column.is_numeric and (is_complete & ~remaining).sum() > row_count / 4:
            reasons[column.name] = f"{missing_fraction:.0%} empty: with it, those rows would be left out"
        else:
            is_complete = remaining
    return reasons


def _find_duplicate_columns(columns: list[Column]) -> dict[str, str]:
    """Find the columns that are a relabelling or an affine transform of an earlier column."""
    reasons = {}
    name_by_key: dict[tuple[str, int], str] = {}
    cardinalities = Counter(column.distinct_count for column in columns)
    for column in track_progress(columns):
        if column.value_count < MIN_PATTERN_ROWS:
            continue
        own_keys, lookup_keys = [], []
        if _is_low_cardinality(column):
            partition = hash(pd.factorize(column.values)[0].tobytes())
            # Two numeric columns can partition the rows alike and still be different features, as x and x² are.
            own_keys = [("numbers" if column.is_numeric else "labels", partition)]
            lookup_keys = [("labels", partition)] + ([] if column.is_numeric else [("numbers", partition)])
        if column.is_numeric and cardinalities[column.distinct_count] > 1:
            own_keys.append(affine_key := ("affine", _hash_affine_invariant(column)))
            lookup_keys.append(affine_key)
        if original := next((name_by_key[key] for key in lookup_keys if key in name_by_key), None):
            reasons[column.name] = f"repeats {quote_text(original)}"
        else:
            name_by_key |= dict.fromkeys(own_keys, column.name)
    return reasons


def _hash_affine_invariant(column: Column) -> int:
    """Return a hash that is equal for x and a + b·x."""
    halves = column.numbers / 2  # so that no difference overflows
    shifted = np.where(column.is_present, halves - halves[column.is_present.argmax()], 0)
    scale = np.sign(shifted[(shifted != 0).argmax()]) * np.abs(shifted).max()
    scaled = (shifted / (scale or 1)).astype(np.float32) + 0  # -0 becomes 0
    return hash((scaled.tobytes(), column.is_present.tobytes(), column.distinct_count))


def _is_low_cardinality(column: Column) -> bool:
    has_repeats = column.value_count >= max(MIN_PATTERN_ROWS, 2 * column.distinct_count)
    return column.distinct_count <= MAX_CLASSES and has_repeats


def _compute_cooccurrence(column: Column, y: pd.Categorical) -> np.ndarray:
    """Return a boolean matrix (values, classes) of the pairs that occur in some row."""
    codes = pd.factorize(column.values)[0]
    is_complete = (codes >= 0) & (y.codes >= 0)
    occurs = np.zeros((column.distinct_count, len(y.categories)), bool)
    occurs[codes[is_complete], y.codes[is_complete]] = True
    return occurs


def _is_one_to_one(column: Column, y: pd.Categorical) -> bool:
    if not _is_low_cardinality(column):
        return False
    occurs = _compute_cooccurrence(column, y)
    return bool((occurs.sum(axis=0) == 1).all() and occurs.sum(axis=1).max() == 1)


def _is_perfect_predictor(column: Column, y: pd.Categorical) -> bool:
    """Whether the column alone determines every row's class. That may be a real result, so it only gets a warning."""
    rows = np.flatnonzero(column.is_present & (y.codes >= 0))
    if len(rows) < MIN_PATTERN_ROWS:
        return False
    if not column.is_numeric:
        return bool(_compute_cooccurrence(column, y).sum(axis=1).max() == 1)
    # Classes that overlap in a sample overlap in all rows, so most columns skip the full check.
    subsets = (rows[:: len(rows) // 200 + 1], rows)
    is_separable = all(_has_disjoint_ranges(column.numbers[subset], y.codes[subset]) for subset in subsets)
    return is_separable and len(np.unique(y.codes[rows])) == len(y.categories)


def _has_disjoint_ranges(numbers: np.ndarray, class_codes: np.ndarray) -> bool:
    groups = [numbers[class_codes == code] for code in np.unique(class_codes)]
    ranges = sorted((group.min(), group.max()) for group in groups)
    return all(high < low for (_, high), (low, _) in pairwise(ranges))
