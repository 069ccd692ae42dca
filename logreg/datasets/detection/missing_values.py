"""Detection of missing values: text markers such as NA, and numeric codes such as −99."""

import re
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logreg.datasets.decisions import Action
from logreg.datasets.detection.column_context import ColumnContext, DistinctCells
from logreg.datasets.detection.column_kinds import MAX_CATEGORY_CODES, split_name
from logreg.datasets.number_parsing import to_float
from logreg.formatting import format_count, format_label, format_list, quote_text

# All markers are in lower case.
MISSING_MARKERS = {
    *("", "na", "n/a", "n.a.", "nan", "null", "?", ".", "<na>", "nat", "\\n"),
    *(f".{letter}" for letter in ascii_lowercase),  # Stata
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!"),
    *("#na", "#nv", "#wert!", "#n/d", "#¡valor!", "#¡div/0!", "#valeur!"),
}
# These are missing only in a numeric column. Among labels they can be values: a class named None, or + and -.
DASHES = {"-", "--", "---", "–", "—"}
INFINITIES = {sign + word for sign in ("", "+", "-", "−") for word in ("inf", "infinity", "∞")}
NUMERIC_MISSING_MARKERS = MISSING_MARKERS | DASHES | INFINITIES | {"none", "missing", "..", "...", "n.d.", "k.a."}
SALES_REGIONS = {"EU", "EMEA", "APAC", "LATAM", "MEA", "ANZ", "OCE", "EUW"}

# Surveys encode a missing answer as an out-of-range number: 99, 998, 7777, −9 or 999.9.
NINES = [10**digits - 1 for digits in range(2, 8)]
LARGE_CODES = [code for n in NINES for code in (n, n - 1, n - 2, n // 9 * 8, n // 9 * 7)] + [99.9, 999.9, 99.99, 999.99]
COMMON_CODES = np.array([9, -9, -8, -7, *LARGE_CODES, *(-code for code in LARGE_CODES)])
MIN_VALUES_FOR_OUTLIER = 8
PRICE_WORDS = {"price", "cost", "fee", "fare", "amount", "charge", "charges", "preis", "prix", "precio"}


def list_present_cells(cells: pa.Array) -> list[str]:
    """Return the cells that are neither empty nor a missing marker."""
    return [cell for cell in cells.to_pylist() if cell.lower() not in NUMERIC_MISSING_MARKERS]


def clear_declared_codes(cells: pa.Array, missing: tuple[str, ...], context: ColumnContext) -> pa.Array:
    """Empty the cells whose text is in `missing`."""
    codes = [code.lower() for code in missing if code and not context.is_declared_value(code)]
    if not codes:
        return cells
    is_code = pc.is_in(pc.utf8_lower(cells), pa.array(codes, cells.type))
    context.record_missing(cells.filter(is_code).unique().to_pylist(), np.asarray(is_code), "", Action.MISSING_CODE)
    return pc.if_else(is_code, "", cells)


def detect_missing_labels(cells: DistinctCells, reference_labels: list[str], context: ColumnContext) -> list[str]:
    """Return the missing markers of a text column."""
    markers = [text for text in cells.texts if text and text.lower() in MISSING_MARKERS]
    markers = [text for text in markers if text not in reference_labels and not context.is_declared_value(text)]
    if "NA" in markers and _is_region_column([text for text in cells.texts if text]):
        markers.remove("NA")
        note = f"“NA” in {quote_text(context.name)} stands among codes of places, so it is one too."
        context.record_possibly_missing(["NA"], note)
    if markers:
        context.record_missing(markers, cells.mask_texts(markers))
    return markers


def _is_region_column(texts: list[str]) -> bool:
    """Among country codes NA is Namibia, and among sales regions North America."""
    are_country_codes = len(texts) > 4 and all(re.fullmatch("[A-Z]{2}", text) for text in texts)
    return are_country_codes or not SALES_REGIONS.isdisjoint(texts)


def clear_numeric_codes(values: np.ndarray, context: ColumnContext) -> None:
    """Set to NaN, in place, the numbers in `context.missing` and the common codes that are outliers."""

    def clear_codes(codes: list[float], reason: str) -> None:
        if not codes:
            return
        is_code = np.isin(values, codes)
        context.record_missing(
            list(map(format_label, np.unique(values[is_code]))), is_code, reason, Action.MISSING_CODE
        )
        values[is_code] = np.nan

    kept = {to_float(text, ".") for text in context.not_missing}
    clear_codes([code for text in context.missing if (code := to_float(text, ".")) not in kept], "")
    reference = np.zeros(0) if context.reference is None else context.reference.to_numpy(float)
    certain, possible = _find_outlier_codes(values, reference)
    if (certain or possible) and _is_price_column(values, context):  # 99.99 is an ordinary price, and 999 may be one
        possible = [code for code in certain if code > 0] + possible
        certain, possible = [code for code in certain if code < 0], [code for code in possible if code % 1 == 0]
    clear_codes([code for code in certain if code not in kept], ", as they lie far from its other numbers")
    if texts := [format_label(code) for code in possible if code not in kept]:
        note = f"{format_list(texts)} in {quote_text(context.name)} may be a code for a missing value, but was kept."
        context.record_possibly_missing(texts, note)
    if 0 not in kept and context.reference is None and _has_outlying_zeros(values):
        note = (
            f"{quote_text(context.name)} is 0 in {format_count(int((values == 0).sum()), 'row')}, far below its "
            "other numbers. That may stand for a missing value, but was kept."
        )
        context.record_possibly_missing(["0"], note)


def _is_price_column(values: np.ndarray, context: ColumnContext) -> bool:
    """Whether the column has a currency or a name such as price, or its other numbers often end in .99."""
    if context.has_currency or not PRICE_WORDS.isdisjoint(split_name(context.name)):
        return True
    others = values[~np.isnan(values) & ~np.isin(values, COMMON_CODES)]
    return bool(np.count_nonzero(np.isclose(others % 1, 0.99)) > len(others) / 5)


def _has_outlying_zeros(values: np.ndarray) -> bool:
    """Whether a measurement has some zeros, and a wide gap separates them from its other values, all positive."""
    if values.all() or (values < 0).any():
        return False
    others = values[values > 0]
    if len(others) < max(MIN_VALUES_FOR_OUTLIER, len(values) / 2):
        return False
    others = others / others.max()  # so that no square overflows
    if others.mean() < 2.5 * (deviation := others.std()) or others.min() < deviation / 2:
        return False
    distinct = np.unique(others)
    return len(distinct) > MAX_CATEGORY_CODES and distinct[0] > 3 * np.diff(distinct[:6]).mean()


def _find_outlier_codes(values: np.ndarray, reference: np.ndarray) -> tuple[list[float], list[float]]:
    """Return the COMMON_CODES in `values` that certainly mean missing, and those that possibly do.

    `reference` has the same column's numbers in the training table.
    """
    is_code = np.asarray(pc.is_in(pa.array(values), pa.array(COMMON_CODES)))  # by hashing; np.isin would sort
    if not is_code.any():
        return [], []
    others = np.concatenate([values[~is_code], reference])
    others = others[~np.isnan(others)]
    if len(others) < 3 or others.min() == others.max():
        return [], []
    low, high = float(others.min()), float(others.max())
    codes, counts = np.unique(values[is_code], return_counts=True)
    certain, possible = [], []
    for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
        distance = max(low - code, code - high) / (high - low)  # in multiples of the other numbers' range
        is_only_negative = code < 0 <= low and (code <= -9 or count > 1)
        is_outlier = distance > 2 or (is_only_negative and (count > 1 or distance > 0.25))
        is_distinctive = _is_distinctive_code(code, count) and len(others) >= MIN_VALUES_FOR_OUTLIER
        if is_outlier and is_distinctive:
            certain.append(code)
        elif is_outlier or is_only_negative or (is_distinctive and distance > 0.5):
            possible.append(code)
    return certain, possible


def _is_distinctive_code(code: float, count: int) -> bool:
    """A 9, or a single 88 or 99.99, is too often a real value."""
    return code != 9 and (count > 1 or (abs(code) >= 99 and code not in (99.99, 999.99)) or code == -9)
