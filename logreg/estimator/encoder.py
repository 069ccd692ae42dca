"""Encoding of a table's columns as the model's terms: indicators, products and standardisation."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress, product
from math import comb, prod
from typing import Any

import numpy as np

from logreg.errors import DataError
from logreg.estimator.feature_table import FeatureTable
from logreg.estimator.scaling import Scaling
from logreg.estimator.terms import Factor, Term
from logreg.formatting import format_label, format_list, quote_text
from logreg.progress import track_progress
from logreg.trainer.problem import apply_score_matrix

MAX_TERM_MAGNITUDE = 1e100  # beyond it, squares and scores could overflow
MIN_UNSCALED_CELLS = 100_000
MAX_UNSCALED_OFFSET = 1000  # in standard deviations; scoring without centring then loses at most three digits


@dataclass(frozen=True, eq=False)
class RowExclusion:
    """The columns whose missing values made `fit` exclude rows, and statistics that identify the remaining rows."""

    columns: tuple[str, ...]
    total_weight: float
    term_sizes: dict[Term, float]  # root mean squares


@dataclass(frozen=True, eq=False)
class Encoder:
    columns: tuple[str, ...]  # every column that was passed to `fit`
    has_names: bool
    numeric_columns: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]  # the first is the baseline
    terms: tuple[Term, ...]
    origin: dict[str, float]  # subtracted before taking products, which a huge offset would make collinear
    units: Scaling
    time_kinds: dict[str, str]  # "date" or "duration", for each numeric column that has such a type
    row_exclusion: RowExclusion | None = None  # None if no feature had a missing value

    @property
    def used_columns(self) -> list[str]:
        """The columns that are in a term: the numeric ones, then the categorical ones."""
        return [*self.numeric_columns, *self.levels]

    @property
    def highest_power(self) -> int:
        """The highest power of any column in any term."""
        return max(term.columns.count(name) for term in self.terms for name in term.columns)

    def transform(self, X: Any) -> np.ndarray:
        """Return the design matrix (rows, terms) in the units of training."""
        return self.units.apply(self._compute_terms(X))

    def compute_scores(self, X: Any, matrix: np.ndarray) -> np.ndarray:
        """Return the scores (scores, rows) of `X` under a score matrix in the units of training."""
        terms, units = self._compute_terms(X), self.units
        if terms.size > MIN_UNSCALED_CELLS and (np.abs(units.centre) < MAX_UNSCALED_OFFSET * units.scale).all():
            # Converting the weights instead of the rows is three times as fast at 250,000 × 16.
            return apply_score_matrix(terms, units.convert(matrix, Scaling.identity(len(self.terms))))
        return apply_score_matrix(units.apply(terms), matrix)

    def _compute_terms(self, X: Any) -> np.ndarray:
        """Return the unstandardised terms of `X`. Raise `DataError` if a row cannot be scored."""
        columns = self.read_table(X)
        numbers = columns.to_floats(self.numeric_columns)
        for name, is_valid in self._check_rows(columns, numbers).items():
            if not is_valid.all():
                raise DataError(self._describe_invalid_value(columns, name, int(is_valid.argmin())))
        return self.expand(columns, numbers)

    def transform_with_ones(self, X: Any) -> np.ndarray:
        """Return the design matrix (rows, 1 + terms) with a leading column of ones for the intercept."""
        return np.insert(self.transform(X), 0, 1, axis=1)

    def scorable(self, X: Any) -> np.ndarray:
        """Return a mask of the rows that `transform` accepts."""
        columns = self.read_table(X)
        checks = self._check_rows(columns, columns.to_floats(self.numeric_columns))
        return np.logical_and.reduce([np.ones(len(columns), bool), *checks.values()])

    def read_table(self, X: Any) -> FeatureTable:
        """Return `X` under the column names of training. Raise `DataError` if dates and numbers are mixed up."""
        columns = self._match_columns(X if isinstance(X, FeatureTable) else FeatureTable.from_input(X))
        for name in self.numeric_columns:
            expected_kind, kind = self.time_kinds.get(name, "number"), columns.infer_kind(name)
            if kind != expected_kind and (expected_kind, kind) != ("number", "text"):
                raise DataError(
                    f"Column {quote_text(name)} held {expected_kind}s in training, and now does not. Convert it."
                )
        return columns

    def _match_columns(self, columns: FeatureTable) -> FeatureTable:
        """Match columns by name if both tables have names, and otherwise by position."""
        if self.has_names and columns.has_names:
            if missing := [name for name in self.used_columns if name not in columns.column_indices]:
                raise DataError(f"The model needs {format_list(missing)}, which X lacks. Add or rename the column.")
            return columns
        if columns.table.shape[1] != len(self.columns):
            raise DataError(
                f"X has {columns.table.shape[1]} features, but LogisticRegression is expecting "
                f"{len(self.columns)} features as input. Give the columns it was trained on."
            )
        return FeatureTable({name: j for j, name in enumerate(self.columns)}, False, columns.table)

    def expand(self, columns: FeatureTable, numbers: np.ndarray) -> np.ndarray:
        """Return the unstandardised terms. `numbers` holds the numeric columns."""
        is_identity = [term.columns for term in self.terms] == [(name,) for name in self.numeric_columns]
        if is_identity and not (self.levels or self.origin):
            return numbers
        codes = {name: columns.encode_levels(name, levels) for name, levels in self.levels.items()}
        indicators = {factor for term in self.terms for factor in term.factors if factor[1] is not None}
        level_codes: dict[Factor, int] = {
            (name, level): code for name in codes for code, level in enumerate(self.levels[name])
        }
        origin = np.array([self.origin.get(name, 0.0) for name in self.numeric_columns])
        terms, factors = np.empty((len(numbers), len(self.terms))), [term.factors for term in self.terms]
        for start in track_progress(range(0, len(terms), 4096)):
            rows = slice(start, start + 4096)
            values: dict[Factor, np.ndarray] = {
                factor: codes[factor[0]][rows] == level_codes[factor] for factor in indicators
            }
            values |= {
                (name, None): x for name, x in zip(self.numeric_columns, (numbers[rows] - origin).T, strict=True)
            }
            for j, term_factors in enumerate(factors):
                terms[rows, j] = prod(values[factor] for factor in term_factors)
        return terms

    def to_original_units(self, matrix: np.ndarray) -> np.ndarray:
        """Convert a score matrix (..., 1 + terms) from the units of training to those of the input columns."""
        matrix = self.units.convert(matrix, Scaling.identity(len(self.terms)))
        if not self.origin:
            return matrix
        return matrix @ self._build_shift_matrix({name: -centre for name, centre in self.origin.items()}, self.terms)

    def convert_matrix_from(self, matrix: np.ndarray, other: Encoder) -> np.ndarray:
        """Convert a score matrix from the design of `other` to the design of this encoder."""
        if missing_terms := set(other.terms) - set(self.terms):
            raise DataError(
                f"This model lacks {format_list(sorted(t.name for t in missing_terms))}. Use the same features."
            )
        shift = {name: self.origin.get(name, 0.0) - other.origin.get(name, 0.0) for name in other.numeric_columns}
        matrix = other.units.convert(matrix, Scaling.identity(len(other.terms)))
        matrix = matrix @ other._build_shift_matrix(shift, self.terms)
        return Scaling.identity(len(self.terms)).convert(matrix, self.units)

    def select_terms(self, mask: np.ndarray, units: Scaling) -> Encoder:
        """Return an encoder with only the terms in `mask`, and only the columns that they use."""
        terms = tuple(compress(self.terms, mask.tolist()))
        used_columns = {name for term in terms for name in term.columns}
        numeric = tuple(name for name in self.numeric_columns if name in used_columns)
        levels = {name: column_levels for name, column_levels in self.levels.items() if name in used_columns}
        return replace(self, numeric_columns=numeric, levels=levels, terms=terms, units=units)

    def _build_shift_matrix(self, shift: dict[str, float], terms: tuple[Term, ...]) -> np.ndarray:
        """Return a matrix whose row i expands term i of (x + shift) in `terms` of x, by the binomial theorem."""
        intercept = Term((), ())
        term_indices = {term: j for j, term in enumerate((intercept, *terms))}
        shift_matrix = np.zeros((1 + len(self.terms), len(term_indices)))
        for i, term in enumerate((intercept, *self.terms)):
            powers = Counter(term.factors)
            for reduced_powers in product(*(range(power + 1) for power in powers.values())):
                remaining = Counter(dict(zip(powers, reduced_powers, strict=True)))
                coefficient = prod(
                    comb(n, remaining[x]) * shift.get(x[0], 0.0) ** (n - remaining[x]) for x, n in powers.items()
                )
                if coefficient:
                    shift_matrix[i, term_indices[Term.from_factors(remaining.elements())]] = coefficient
        return shift_matrix

    def _check_rows(self, columns: FeatureTable, numbers: np.ndarray) -> dict[str, np.ndarray]:
        """Return a mask of the valid rows for each column that may have invalid ones."""
        checks = {name: columns.encode_levels(name, levels) >= 0 for name, levels in self.levels.items()}
        max_magnitude = MAX_TERM_MAGNITUDE ** (1 / max((len(term.columns) for term in self.terms), default=1))
        if not np.vdot(numbers, numbers) < max_magnitude**2:  # one fast pass, which NaN also fails
            checks |= {name: np.abs(numbers[:, j]) < max_magnitude for j, name in enumerate(self.numeric_columns)}
        return checks

    def _describe_invalid_value(self, columns: FeatureTable, name: str, row: int) -> str:
        values = columns.get_series(name)
        prefix = f"Row {row + 1:,} cannot be scored: column {quote_text(name)}"
        if values.isna().iloc[row]:
            return f"{prefix} has a missing value (NaN). Fill it in, or leave the row out."
        value = format_label(values.iloc[row]) if name in self.levels else str(values.iloc[row])
        if name in self.levels:
            levels = format_list(self.levels[name])
            return f"{prefix} has {quote_text(value)}, which was not seen in training. Use {levels}."
        return f"{prefix} has {quote_text(value)}. Give a finite number of ordinary size, or leave the row out."
