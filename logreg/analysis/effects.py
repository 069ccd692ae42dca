"""Predictions and marginal curves of a fitted model, in the data's original units and names."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from logreg.estimator import LogisticRegression
from logreg.estimator.rounding import clear_residue

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
MAX_GROUP_COUNT = 6  # a numeric column with at most this many values is treated as group codes
CURVE_POINT_COUNT = 120
MAX_TREND_ROWS = 10_000  # more rows are subsampled in `find_reversed_effects`
BIN_COUNT = 10  # of a numeric column, in `compute_observed_proportions`
PRIORITY_WEIGHT = 1e6  # the distance weight of a priority column in `find_nearest_row`


def build_typical_row(model: LogisticRegression, X: pd.DataFrame) -> pd.DataFrame:
    """Return one row of the model's columns: the mean of each numeric column and the mode of each categorical one."""
    means = {name: X[name].mean() for name in model.encoder_.numeric_columns}
    modes = {name: X[name].value_counts(sort=False).idxmax() for name in model.encoder_.levels}
    row = means | modes
    return pd.DataFrame({name: [row[name]] for name in X.columns if name in row}, index=[0])


def describe_class(label: object, target: str) -> str:
    """Return `label` for use in a sentence, prefixed with `target` if it is ambiguous alone, like "1" or "Yes"."""
    text = str(label)
    if text[:1] in "≤>":
        return f"{target} {text}"
    is_ambiguous = text.lstrip("-")[:1].isdigit() or text.lower() in ("yes", "no", "true", "false")
    return f"{target} = {text}" if is_ambiguous and text != target else text


def list_groups(values: pd.Series) -> list[Any]:
    """Return a categorical column's levels, or a numeric column's values if there are at most `MAX_GROUP_COUNT`."""
    if values.dtype == "category":
        return values.cat.categories.tolist()
    if values.iloc[:100].nunique() > MAX_GROUP_COUNT:  # avoids a full scan of most columns
        return []
    distinct = values.unique()
    return sorted(distinct.tolist()) if len(distinct) <= MAX_GROUP_COUNT else []


def format_terms(model: LogisticRegression, typeset: bool = False) -> list[str]:
    """Return the terms in equation notation, such as [sex=male] and x1^2*x2, or x1²·x2 if `typeset`."""
    symbols = []
    for term in model.encoder_.terms:
        powers = Counter(name if level is None else f"[{name}={level}]" for name, level in term.factors)
        factors = [name if power == 1 else name + _format_exponent(power, typeset) for name, power in powers.items()]
        symbols.append(("·" if typeset else "*").join(factors))
    return symbols


def _format_exponent(power: int, typeset: bool) -> str:
    return str(power).translate(SUPERSCRIPTS) if typeset else f"^{power}"


def build_curve_grid(model: LogisticRegression, values: pd.Series, extended: bool = False) -> Any:
    """Return a categorical column's levels, or a grid over a numeric column's range, tripled if `extended`."""
    if values.name in model.encoder_.levels:
        return values.cat.categories.tolist()
    low, high = values.min(), values.max()
    if extended:
        floor = 0 if low >= 0 else -np.inf  # a non-negative column stays non-negative
        low, high = max(2 * low - high, floor), 2 * high - low
    return np.linspace(low, high, CURVE_POINT_COUNT)


def build_rows_varying_column(base_row: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    """Return copies of `base_row` in which the column `name` takes each of `values`."""
    rows = base_row.take(np.zeros(len(values), int)).reset_index(drop=True)
    rows[name] = values
    return rows


def compute_observed_proportions(values: pd.Series, in_class: np.ndarray) -> pd.DataFrame:
    """Return the `position`, mean of `in_class` (`share`) and `row_count` of each non-empty level or bin.

    With predicted probabilities as `in_class`, the share is the model's expectation.
    A level's position is its category code, and a bin's is the mean of its values.
    """
    if values.dtype == "category":
        positions = bins = values.cat.codes.to_numpy()
    else:
        positions = values.to_numpy()
        bins = np.searchsorted(np.linspace(positions.min(), positions.max(), BIN_COUNT + 1)[1:-1], positions)
    counts = np.bincount(bins)
    is_filled = counts > 0
    position, proportion = (np.bincount(bins, array)[is_filled] / counts[is_filled] for array in (positions, in_class))
    return pd.DataFrame({"position": position, "share": proportion, "row_count": counts[is_filled]})


def find_reversed_effects(model: LogisticRegression, X: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Return the columns of a binary model whose adjusted effect is opposite to their marginal trend."""
    X = X[:: 1 + len(X) // MAX_TREND_ROWS]
    typical_row, fitted, reversed_names = build_typical_row(model, X), model.probabilities(X)[:, 1], []
    for name in names:
        curve = model.probabilities(build_rows_varying_column(typical_row, name, X[name].to_numpy()))[:, 1]
        low, high = curve.min(), curve.max()
        is_flat = high * (1 - low) <= 1.5 * low * (1 - high)  # the odds ratio over the range is at most 1.5
        if not is_flat and np.corrcoef(curve, fitted)[0, 1] < -2 / np.sqrt(len(X)):  # about 2 standard errors
            reversed_names.append(name)
    return reversed_names


@dataclass(frozen=True, eq=False)
class RowPrediction:
    scores: dict[str, float]  # named as in `format_equations`
    probabilities: pd.Series  # indexed by class
    predicted: Any
    interval: tuple[float, float] | None  # 95%, of the positive class's probability


def predict_row(model: LogisticRegression, row: pd.DataFrame) -> RowPrediction:
    """Return the scores, probabilities and predicted class of one row."""
    scores, interval = model.scores(row)[0], None
    if model.family_ == "softmax":
        scores_by_name = {f"score({name})": score for name, score in zip(model.order_, scores - scores[0], strict=True)}
    elif model.family_ == "ordinal":  # the equation's score excludes the cut points
        scores_by_name = {"score": scores[0] - model.intercept_[0]}
    else:
        scores_by_name = {"score": scores[0]}
        low, high = model.predict_interval(row).iloc[0][["low", "high"]]
        interval = None if np.isnan(low) else (low, high)
    scores_by_name = {name: float(clear_residue(score)) for name, score in scores_by_name.items()}
    return RowPrediction(
        scores_by_name, pd.Series(model.probabilities(row)[0], model.order_), model.predict(row)[0], interval
    )


def find_nearest_row(X: pd.DataFrame, row: dict[str, Any], priority_columns: Collection[str] = ()) -> dict[str, Any]:
    """Return the row of `X` nearest to `row`. A different level counts as two standard deviations."""
    distance = np.zeros(len(X))
    for name, value in row.items():
        if isinstance(value, str):
            difference = 2.0 * (X[name] != value).to_numpy()
        else:
            difference = np.abs(X[name].to_numpy() - value) / X[name].std()
        distance += PRIORITY_WEIGHT * difference if name in priority_columns else difference
    return {name: X[name].iloc[distance.argmin()] for name in row}


def find_absent_combination(X: pd.DataFrame, row: dict[str, Any]) -> list[str]:
    """Return a minimal set of columns whose values in `row` each occur in `X`, but never together."""
    matches = {name: (X[name] == value).to_numpy() for name, value in row.items() if value in list_groups(X[name])}

    def has_matching_row(names: list[str]) -> bool:
        return bool(np.all([matches[name] for name in names], axis=0).any())

    absent = list(matches)
    if has_matching_row(absent):
        return []
    for name in reversed(matches):
        if not has_matching_row(subset := [other for other in absent if other != name]):
            absent = subset
    return absent
