"""Input validation: selection of the usable rows and columns, with a note for each exclusion."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from logreg.errors import DataError
from logreg.estimator.encoder import MAX_TERM_MAGNITUDE, Encoder, RowExclusion
from logreg.estimator.feature_table import FeatureTable
from logreg.estimator.hyperparameters import Hyperparameters
from logreg.estimator.scaling import Scaling, compute_moments
from logreg.estimator.target_encoding import EncodedTarget, validate_sample_weight
from logreg.estimator.terms import can_be_centred, list_terms
from logreg.formatting import format_list, quote_text
from logreg.limits import MAX_COLUMNS
from logreg.tabular import is_identifier


@dataclass(frozen=True)
class ValidatedInputs:
    """The usable rows, encoded as terms, with their labels and sample weights."""

    encoder: Encoder  # with each term's mean and standard deviation
    terms: np.ndarray  # (rows, terms), not yet standardised
    target: EncodedTarget
    counts: np.ndarray


def validate_inputs(
    X: Any, y: Any, sample_weight: Any, settings: Hyperparameters, should_centre: bool, notes: list[str]
) -> ValidatedInputs:
    """Validate and encode the training data, appending to `notes` for each exclusion.

    With `should_centre`, products use centred columns if the terms allow it.
    """
    columns = FeatureTable.from_input(X)
    _check_shape(*columns.table.shape)
    _check_named_columns(settings, columns)
    target, counts = EncodedTarget.from_input(y, len(columns)), validate_sample_weight(sample_weight, len(columns))
    if not (has_weight := counts > 0).all():
        columns, target, counts = columns.take(has_weight), target.take(has_weight), counts[has_weight]
    degree = max(settings.degree, 2) if settings.interactions else settings.degree
    if _has_permuted_index(X, y):
        notes.append(
            "X and y have the same index in different orders, and their rows were paired by position. "
            "To pair them by index, give y.loc[X.index]."
        )
    numeric, text, time_kinds = _classify_columns(columns, counts, notes)
    numbers = columns.to_floats(numeric)
    mean, deviation = compute_moments(numbers, counts)

    missing_masks = {name: columns.factorize(name)[0] < 0 for name in text} | {"the target": target.codes < 0}
    for j in np.flatnonzero(~np.isfinite(deviation)):
        finite = np.isfinite(numbers[:, j])
        _check_magnitude(numeric[j], np.abs(numbers[finite, j]).max(initial=0), degree)
        if (numbers[finite, j] != numbers[finite.argmax(), j]).any():  # a constant column is dropped, not its rows
            missing_masks[numeric[j]] = ~finite
    is_usable = _find_complete_rows(missing_masks, notes)
    if not is_usable.all():
        numbers, target, counts = numbers[is_usable], target.take(is_usable), counts[is_usable]
        columns = columns.take(is_usable) if text else columns
        mean, deviation = compute_moments(numbers, counts)

    levels = {name: tuple(columns.list_levels(name)) for name in text}
    levels = _apply_baselines(levels, settings.baselines)
    is_varying = deviation > 0
    constant = [name for name, varies in zip(numeric, is_varying.tolist(), strict=True) if not varies]
    if constant := constant + [name for name in text if len(levels[name]) < 2]:
        notes.append(f"Left out as constant or empty: {format_list(constant, MAX_COLUMNS)}.")
        numeric = [name for name in numeric if name not in constant]
        levels = {name: column_levels for name, column_levels in levels.items() if name not in constant}
        numbers, mean, deviation = numbers.compress(is_varying, axis=1), mean[is_varying], deviation[is_varying]
    if numeric:
        magnitudes = np.abs(mean) + deviation * len(numbers) ** 0.5  # an upper bound
        _check_magnitude(numeric[magnitudes.argmax()], magnitudes.max(), degree)

    terms = list_terms(list(columns.column_indices), numeric, levels, settings, len(numbers))
    origin = (
        dict(zip(numeric, mean.tolist(), strict=True)) if should_centre and degree > 1 and can_be_centred(terms) else {}
    )
    units = Scaling(mean, deviation)
    encoder = Encoder(
        tuple(columns.column_indices), columns.has_names, tuple(numeric), levels, terms, origin, units, time_kinds
    )
    expanded = encoder.expand(columns, numbers)
    if expanded is not numbers:
        encoder = replace(encoder, units=compute_moments(expanded, counts))
    if names := tuple(name for name, mask in missing_masks.items() if name in encoder.columns and mask.any()):
        term_sizes = dict(zip(terms, np.hypot(*encoder.units).tolist(), strict=True))
        encoder = replace(encoder, row_exclusion=RowExclusion(names, float(counts.sum()), term_sizes))
    return ValidatedInputs(encoder, expanded, target, counts)


def select_complete_rows(
    encoder: Encoder, classes: np.ndarray, X: Any, y: Any, sample_weight: Any = None
) -> tuple[FeatureTable, np.ndarray, np.ndarray, np.ndarray]:
    """Return the features, class indices, sample weights and mask of the rows without a missing or infinite value.

    Rows with a `sample_weight` of 0 are excluded. Of the training table, the result is the rows that `fit` used.
    """
    columns = encoder.read_table(X)
    target, finite = EncodedTarget.from_input(y, len(columns)), np.isfinite(columns.to_floats(encoder.numeric_columns))
    is_usable = target.codes >= 0 if finite.all() else (target.codes >= 0) & finite.all(axis=1)
    counts = validate_sample_weight(sample_weight, len(columns))
    is_usable &= counts > 0
    for name in encoder.levels:
        is_usable &= columns.factorize(name)[0] >= 0
    if not is_usable.any():
        raise DataError("No row has both a label and all its values. Give at least one complete row.")
    is_usable = _repeat_row_exclusion(encoder, columns, counts, is_usable)
    if not is_usable.all():
        columns, target, counts = columns.take(is_usable), target.take(is_usable), counts[is_usable]
    return columns, target.to_class_indices(classes.tolist()), counts, is_usable


def _repeat_row_exclusion(
    encoder: Encoder, columns: FeatureTable, counts: np.ndarray, is_usable: np.ndarray
) -> np.ndarray:
    """Return the mask of the rows that `fit` used if `columns` is the training table, in any order; else `is_usable`.

    `fit` also excludes a row for a missing value in a column that has no term, such as a dropped or collinear one.
    Other rows can be scored without that column, so they are retained.
    """
    exclusion = encoder.row_exclusion
    if exclusion is None or not columns.column_indices.keys() >= set(exclusion.columns):
        return is_usable
    is_complete = is_usable.copy()
    for name in set(exclusion.columns).difference(encoder.used_columns):
        if columns.infer_kind(name) == "text":
            is_complete &= columns.factorize(name)[0] >= 0
        else:
            is_complete &= np.isfinite(columns.to_floats([name])[:, 0])
    if np.array_equal(is_complete, is_usable) or not math.isclose(counts[is_complete].sum(), exclusion.total_weight):
        return is_usable
    complete_rows = columns.take(is_complete)
    terms = encoder.expand(complete_rows, complete_rows.to_floats(encoder.numeric_columns))
    term_sizes = np.hypot(*compute_moments(terms, counts[is_complete]))
    is_training_table = np.allclose(term_sizes, [exclusion.term_sizes[term] for term in encoder.terms], 1e-9, 0)
    return is_complete if is_training_table else is_usable


def _apply_baselines(levels: dict[str, tuple[str, ...]], baselines: dict[str, str]) -> dict[str, tuple[str, ...]]:
    """Return each categorical column's levels, with its level in `baselines` first."""
    levels = dict(levels)
    for name, baseline in baselines.items():
        if name not in levels:  # it was left out, with a note
            continue
        if baseline not in levels[name]:
            raise DataError(
                f"The baseline {quote_text(baseline)} is in no usable row of {quote_text(name)}. "
                f"Choose from {format_list(levels[name])}."
            )
        levels[name] = (baseline, *(level for level in levels[name] if level != baseline))
    return levels


def _check_named_columns(settings: Hyperparameters, columns: FeatureTable) -> None:
    interacting = [name for pair in settings.interactions for name in pair]
    for parameter, names in [
        ("interactions", interacting),
        ("dropped", settings.dropped),
        ("baselines", settings.baselines),
    ]:
        if missing := [name for name in names if name not in columns.column_indices]:
            choices = format_list(columns.column_indices)
            raise DataError(f"{parameter} names {format_list(missing)}, which X lacks. Choose from {choices}.")
    if numbers := [name for name in settings.baselines if columns.infer_kind(name) != "text"]:
        raise DataError(f"baselines names {format_list(numbers)}, which is no category. Convert it to text.")
    if squared := [a for a, b in settings.interactions if a == b and columns.infer_kind(a) == "text"]:
        raise DataError(
            f"interactions squares {format_list(squared)}, which is a category. Only a number has a square."
        )


def _check_shape(row_count: int, column_count: int) -> None:
    if column_count == 0:
        raise DataError(f"X has 0 feature(s) (shape=({row_count}, 0)) while a minimum of 1 is required. Add a column.")
    if column_count > MAX_COLUMNS:
        raise DataError(f"X has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}. Choose fewer features.")
    if row_count == 0:
        raise DataError("X has no rows. Give rows of at least two classes.")


def _has_permuted_index(X: Any, y: Any) -> bool:
    if not (isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame)):
        return False
    return not X.index.equals(y.index) and bool(X.index.isin(y.index).all())


def _check_magnitude(name: str, magnitude: float, degree: int) -> None:
    if magnitude >= MAX_TERM_MAGNITUDE ** (1 / degree):
        raise DataError(f"Column {quote_text(name)} is too large to compute with at degree {degree}. Use larger units.")


def _classify_columns(
    columns: FeatureTable, counts: np.ndarray, notes: list[str]
) -> tuple[list[str], list[str], dict[str, str]]:
    """Return the numeric columns, the usable categorical columns, and the kind of each date or duration column."""
    numeric, text, time_kinds = [], [], {}
    for name in columns.column_indices:
        kind = columns.infer_kind(name)
        if kind != "text":
            numeric.append(name)
            if kind != "number":
                time_kinds[name] = kind
                unit = "days since 1970" if kind == "date" else "days"
                notes.append(f"Column {quote_text(name)} is counted in {unit}.")
            continue
        codes, uniques = columns.factorize(name)
        filled_count = np.count_nonzero(codes >= 0)
        if is_identifier(len(uniques), int(max(filled_count, counts[codes >= 0].sum()))):
            notes.append(
                f"Left out as an identifier or free text: {quote_text(name)}, "
                f"with {len(uniques):,} different texts in {filled_count:,} rows. If it holds numbers, convert it."
            )
        elif 0 < filled_count < len(codes) / 5 and len(uniques) > 1:
            notes.append(
                f"Left out as mostly empty text: {quote_text(name)}, filled in {filled_count:,} of {len(codes):,} rows."
            )
        elif len(uniques) == 1 and filled_count < len(codes):
            notes.append(
                f"Left out as constant where it is not blank: {quote_text(name)}. If blank means no, fill it in."
            )
        elif len(uniques) < 2:
            notes.append(f"Left out as constant or empty: {quote_text(name)}.")
        else:
            text.append(name)
            if len(uniques) > 10 and columns.get_series(name).dtype != "category":
                notes += _detect_numeric_text(name, uniques)
    return numeric, text, time_kinds


def _detect_numeric_text(name: str, uniques: list[str]) -> list[str]:
    """Return a note if a text column is mostly numeric, as when one "?" turns numbers into categories."""
    if pd.to_numeric(pd.Series(uniques), errors="coerce").notna().mean() < 0.8:
        return []
    return [
        f"Column {quote_text(name)} is text, so it has {len(uniques):,} categories. If it holds numbers, convert it."
    ]


def _find_complete_rows(missing_masks: dict[str, np.ndarray], notes: list[str]) -> np.ndarray:
    """Return the mask of rows that are in none of `missing_masks`, and append a note on the others."""
    is_usable = ~np.logical_or.reduce(list(missing_masks.values()))
    if dropped_count := len(is_usable) - np.count_nonzero(is_usable):
        details = ", ".join(f"{name} ({mask.sum():,})" for name, mask in missing_masks.items() if mask.any())
        if dropped_count == len(is_usable):
            raise DataError(f"Every row has a missing or infinite value: {details}. Fill or drop those columns.")
        notes.append(
            f"Left out {dropped_count:,} of {len(is_usable):,} rows, for a missing or infinite value: {details}."
        )
    return is_usable
