"""The model's terms: products of numeric columns and of categorical levels."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations_with_replacement, product
from math import comb, prod
from typing import NamedTuple

from logreg.errors import DataError
from logreg.estimator.hyperparameters import Hyperparameters
from logreg.formatting import format_count, format_list
from logreg.limits import MAX_COLUMNS, MAX_ENCODED_CELLS

type Factor = tuple[str, str | None]  # a numeric column and None, or a categorical column and a level


class Term(NamedTuple):
    """A product of factors. A level's factor is 1 in the rows that have the level, and 0 in the others."""

    columns: tuple[str, ...]
    levels: tuple[str | None, ...]

    @classmethod
    def from_factors(cls, factors: Iterable[Factor]) -> Term:
        factors = list(factors)
        return cls(tuple(name for name, _ in factors), tuple(level for _, level in factors))

    @property
    def factors(self) -> list[Factor]:
        return list(zip(self.columns, self.levels, strict=True))

    @property
    def level(self) -> str | None:
        """The level, if the term is nothing but its indicator."""
        return self.levels[0] if len(self.levels) == 1 else None

    @property
    def name(self) -> str:
        """Such as `gpa*rank=2`."""
        return _format_product([name if level is None else f"{name}={level}" for name, level in self.factors])

    @property
    def effect(self) -> str:
        """The whole column or interaction that the term is part of, such as `gpa*rank`."""
        return _format_product(list(self.columns))


def _format_product(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    return "*".join(name if power == 1 else f"{name}^{power}" for name, power in Counter(names).items())


def can_be_centred(terms: tuple[Term, ...]) -> bool:
    """Return whether expanding each product of centred columns gives only terms that are in `terms`."""
    present = set(terms)
    return all(
        Term.from_factors(term.factors[:j] + term.factors[j + 1 :]) in present
        for term in terms
        for j, level in enumerate(term.levels)
        if level is None and len(term.levels) > 1
    )


def list_terms(
    names: list[str], numeric: list[str], levels: dict[str, tuple[str, ...]], settings: Hyperparameters, row_count: int
) -> tuple[Term, ...]:
    """Return the main effects in column order, the polynomial terms by increasing degree, then the interactions."""
    level_choices: dict[str, tuple[str | None, ...]] = dict.fromkeys(numeric, (None,))
    level_choices |= {name: column_levels[1:] for name, column_levels in levels.items()}
    main_effects = [(name,) for name in names if name in level_choices and name not in settings.dropped]
    polynomial_columns = [name for name in numeric if name not in settings.dropped]
    pairs: dict[frozenset[str], tuple[str, ...]] = {}
    for pair in settings.interactions:
        is_polynomial_term = settings.degree > 1 and set(pair) <= set(polynomial_columns)
        if set(pair) <= level_choices.keys() and not is_polynomial_term:
            pairs.setdefault(frozenset(pair), pair)

    count = comb(len(polynomial_columns) + settings.degree, settings.degree) - 1 - len(polynomial_columns)
    count += sum(prod(len(level_choices[name]) for name in effect) for effect in [*main_effects, *pairs.values()])
    if count == 0:
        raise DataError(
            f"No feature is usable in {format_count(row_count, 'sample')}: each of {format_list(names)} is "
            "constant, empty, an identifier or dropped. Add a column that varies."
        )
    if count > MAX_COLUMNS or (count > len(names) and row_count * count > MAX_ENCODED_CELLS):
        widest = sorted(levels, key=lambda name: -len(levels[name]))[:1]
        advice = "Drop an interaction" if pairs else f"Merge levels of {format_list(widest)}"
        advice = "Lower the degree" if settings.degree > 1 else advice
        raise DataError(
            f"Encoding would make {count:,} columns of {row_count:,} rows, and the limits are {MAX_COLUMNS:,} "
            f"columns and {MAX_ENCODED_CELLS:,} cells. {advice}, or choose fewer features."
        )
    powers = [
        columns
        for n in range(2, settings.degree + 1)
        for columns in combinations_with_replacement(polynomial_columns, n)
    ]
    effects = [*main_effects, *powers, *pairs.values()]
    return tuple(
        Term(effect, term_levels)
        for effect in effects
        for term_levels in product(*(level_choices[name] for name in effect))
    )
