"""Odds ratios for a change in each column, and term significance, as sentences."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from logreg.analysis.effects import describe_class
from logreg.estimator import LogisticRegression
from logreg.estimator.encoder import Encoder
from logreg.estimator.inference import WALD_Z_95
from logreg.estimator.terms import Term
from logreg.formatting import count_ratio_digits, format_label, format_number, format_p_value

MIN_COLLINEAR_R2 = 0.75  # the R² of a term on the others from which it is reported as collinear
SIGNIFICANCE_LEVEL = 0.05
MAX_CONDITIONS = 24  # combinations of values of the columns that a column interacts with
EFFECT_COLUMNS = [
    *("column", "label", "outcome", "coefficient", "step", "change"),
    *("log_odds", "low", "high", "strength", "sentence"),
]

# Maps contrasts (k, coefficients) to the ends of their 95% intervals (k, 2).
type IntervalMethod = Callable[[np.ndarray], np.ndarray]


class Step(NamedTuple):
    """A change of one column from `start` to `end`."""

    start: Any
    end: Any
    label: str
    subject: str
    change: str  # as in "+10" or "vs female"
    spread: float  # the column's standard deviation in steps; for a level, that of its indicator


@dataclass(frozen=True)
class Change:
    """A change in one column, with the columns that it interacts with held constant."""

    column: str
    label: str  # for an axis
    subject: str  # of a sentence
    term_deltas: dict[int, float]  # by term index
    step: Step
    is_conditional: bool  # it holds another column constant


def compute_odds_effects(
    model: LogisticRegression, X: pd.DataFrame, target: str = "y", compute_intervals: IntervalMethod | None = None
) -> pd.DataFrame:
    """Return a row per change and outcome, with the columns `EFFECT_COLUMNS`.

    `low` to `high` is the 95% interval of `log_odds`, by Wald's method unless `compute_intervals` is given.
    `log_odds` is `step` times row `coefficient` of `summary()`; that index is −1 if another column is held constant.
    `strength` is the absolute change in the log odds per standard deviation. There is no row for a column with
    polynomial terms, whose effect is not constant, nor for an unbounded weight.
    """
    summary, covariance, term_count = model.summary(), model.covariance(), len(model.encoder_.terms)
    coefficients, is_bounded = summary["coef"].to_numpy(), summary["odds_ratio"].notna().to_numpy()
    changes, contrasts = list(_iter_changes(model.encoder_, X)), []
    for outcome_index, outcome in enumerate(describe_outcomes(model, target)):
        offset = 0 if model.family_ == "ordinal" else 1 + outcome_index * (1 + term_count)  # of this outcome's slopes
        for change in changes:
            indices, deltas = offset + np.array(list(change.term_deltas)), np.array(list(change.term_deltas.values()))
            if is_bounded[indices].all():
                contrasts.append((change, outcome, indices, deltas))

    if compute_intervals and contrasts:
        matrix = np.zeros((len(contrasts), len(coefficients)))
        for contrast, (*_, indices, deltas) in zip(matrix, contrasts, strict=True):
            contrast[indices] = deltas
        intervals = list(compute_intervals(matrix))
    else:
        intervals = [
            deltas @ coefficients[indices]
            + np.array([-WALD_Z_95, WALD_Z_95]) * np.sqrt(deltas @ covariance[np.ix_(indices, indices)] @ deltas)
            for *_, indices, deltas in contrasts
        ]

    rows = []
    for (change, outcome, indices, deltas), (low, high) in zip(contrasts, intervals, strict=True):
        log_odds, coefficient = deltas @ coefficients[indices], -1 if change.is_conditional else indices[0]
        rows.append((
            change.column, change.label, outcome, coefficient, deltas[0], change.step.change, log_odds, low, high,
            abs(log_odds) * change.step.spread, _describe_effect(change, outcome, log_odds, low, high),
        ))  # fmt: skip
    return pd.DataFrame(rows, columns=EFFECT_COLUMNS)


def is_significant(effects: pd.DataFrame) -> pd.Series:
    """Return whether each interval of the log odds, from `low` to `high`, excludes 0."""
    return (effects["low"] > 0) | (effects["high"] < 0)


def describe_strongest_effect(model: LogisticRegression, effects: pd.DataFrame) -> tuple[str, str]:
    """Return a heading and a sentence for the row of `effects` with the greatest `strength`, or "" if there is none.

    Effects whose interval excludes 0 take precedence, since a large estimate may only be a noisy one.
    """
    effects = effects[effects["strength"] > 0]
    if effects.empty:
        return "", ""
    is_clear, heading = is_significant(effects), "Strongest effect"
    strongest = effects.loc[effects["strength"].idxmax()]
    if is_clear.any() and not is_clear[strongest.name]:
        strongest, heading = effects.loc[effects["strength"][is_clear].idxmax()], "Strongest clear effect"
    if find_polynomial_columns(model.encoder_):
        heading += " without a power"
    sentence = strongest["sentence"]
    if not is_clear.any() and not math.isnan(strongest["low"]):
        sentence = f"{sentence.removesuffix('.')}, which these rows cannot tell from no effect."
    return heading, sentence


def find_polynomial_columns(encoder: Encoder) -> set[str]:
    """Return the numeric columns that have a term of degree 2 or higher."""
    return {name for term in encoder.terms for name in term.columns if term.columns.count(name) > 1}


def describe_term_tests(model: LogisticRegression, X: pd.DataFrame, tests: pd.DataFrame) -> dict[str, str]:
    """Return a verdict to follow each term's name in a sentence. A large p-value is reported as inconclusive."""
    tests, verdicts = tests[tests["p"].notna() | (tests["df"] == 0)], {}
    collinear = _find_collinear_columns(model, X) if (tests["p"] >= SIGNIFICANCE_LEVEL).any() else {}
    for name, p in zip(tests["term"], tests["p"], strict=True):
        if math.isnan(p):
            verdicts[name] = "adds nothing to the earlier columns, so the fit left it out."
            continue
        evidence = f"(likelihood-ratio {format_p_value(p)})"
        if p < SIGNIFICANCE_LEVEL:
            verdicts[name] = f"matters {evidence}."
        elif name in collinear:
            verdicts[name] = f"overlaps with {collinear[name]}, so its own part is unclear {evidence}."
        else:
            verdicts[name] = f"may or may not matter: these rows cannot tell {evidence}."
    return verdicts


def describe_wald_conflicts(model: LogisticRegression, tests: pd.DataFrame) -> dict[str, str]:
    """Return a sentence for each single-coefficient term of `tests` whose Wald interval contradicts its verdict."""
    wald_p = model.summary().groupby("term")["p"].first()
    effect_p = {term.effect: wald_p[term.name] for term in model.encoder_.terms}
    sentences = {}
    for name, p in tests.loc[tests["df"] == 1, ["term", "p"]].dropna().itertuples(index=False):
        if (effect_p[name] - SIGNIFICANCE_LEVEL) * (p - SIGNIFICANCE_LEVEL) < 0:
            verb = "includes" if p < SIGNIFICANCE_LEVEL else "excludes"
            sentences[name] = (
                f"Its Wald interval {verb} 1 ({format_p_value(effect_p[name])}), but is the rougher approximation: "
                "the profile interval agrees with this test."
            )
    return sentences


def describe_outcomes(model: LogisticRegression, target: str) -> list[str]:
    """Return what each set of slopes gives the odds of."""
    classes = model.order_
    if model.family_ == "ordinal":
        return [f"a higher {target} (towards {classes[-1]})"]
    baseline_clause = f" rather than {describe_class(classes[0], target)}" if len(classes) > 2 else ""
    return [f"{describe_class(name, target)}{baseline_clause}" for name in classes[1:]]


def _iter_changes(encoder: Encoder, X: pd.DataFrame) -> Iterator[Change]:
    polynomial_columns = find_polynomial_columns(encoder)
    for column in X:
        terms = {j: term for j, term in enumerate(encoder.terms) if column in term.columns}
        if not terms or column in polynomial_columns:
            continue
        interacting = list(dict.fromkeys(name for term in terms.values() for name in term.columns if name != column))
        conditions = islice(
            product(*(_list_conditioning_values(encoder, X[name]) for name in interacting)), MAX_CONDITIONS
        )
        for values, step in product(conditions, _list_steps(encoder, X[column])):
            fixed_values = dict(zip(interacting, values, strict=True))
            before, after = fixed_values | {column: step.start}, fixed_values | {column: step.end}
            deltas = {
                j: delta
                for j, term in terms.items()
                if (delta := _evaluate_term(term, after) - _evaluate_term(term, before))
            }
            if not (deltas and _has_level_combination(X, before) and _has_level_combination(X, after)):
                continue
            label, subject = step.label, step.subject
            if fixed_values:
                condition = " and ".join(f"{name} = {_format_value(value)}" for name, value in fixed_values.items())
                label, subject = f"{label} at {condition}", f"Where {condition}, {subject[0].lower()}{subject[1:]}"
            yield Change(column, label, subject, deltas, step, bool(fixed_values))


def _list_steps(encoder: Encoder, values: pd.Series) -> list[Step]:
    """Return steps from the baseline to each level or, for a numeric column, by a power of ten near its spread."""
    name = str(values.name)
    if name in encoder.levels:
        (baseline, *others), shares = encoder.levels[name], values.value_counts(normalize=True).rename(format_label)
        return [
            Step(
                baseline, level, f"{name}={level}", f"Having {name} = {level}, instead of {baseline},",
                f"vs {baseline}", math.sqrt(shares[level] * (1 - shares[level])),
            )
            for level in others
        ]  # fmt: skip
    numbers = values.to_numpy(float)
    deviation = numbers.std()
    if ((numbers == 0) | (numbers == 1)).all():
        return [Step(0, 1, name, f"Having {name} = 1, instead of 0,", "+1", deviation)]
    is_integral = (numbers == np.rint(numbers)).all()
    step = 10.0 ** max(math.floor(math.log10(2 * deviation)), 0 if is_integral else -300)
    if step == 1:
        return [Step(0, 1, name, f"Each extra unit of {name}", "+1", deviation)]
    size = format_number(step)
    return [Step(0, step, f"{name} (+{size})", f"Each extra {size} of {name}", f"+{size}", deviation / step)]


def _list_conditioning_values(encoder: Encoder, values: pd.Series) -> list[Any]:
    """Return the values at which to hold an interacting column: its levels, or its lower and upper quartiles."""
    if values.name in encoder.levels:
        return list(encoder.levels[str(values.name)])
    if values.nunique() <= 2:
        return sorted(values.unique())
    return sorted({float(f"{value:.6g}") for value in values.quantile([0.25, 0.75], interpolation="nearest")})


def _format_value(value: Any) -> str:
    return value if isinstance(value, str) else format_number(value, 6)


def _evaluate_term(term: Term, row: dict[str, Any]) -> float:
    return math.prod(row[name] if level is None else row[name] == level for name, level in term.factors)


def _has_level_combination(X: pd.DataFrame, row: dict[str, Any]) -> bool:
    """Return whether any row of `X` has all the categorical levels of `row`."""
    matches = [(X[name] == value).to_numpy() for name, value in row.items() if isinstance(value, str)]
    return len(matches) < 2 or bool(np.all(matches, axis=0).any())


def _describe_effect(change: Change, outcome: str, log_odds: float, low: float, high: float) -> str:
    if log_odds == 0 and math.isnan(low):
        return f"{change.label} has a weight of exactly 0, so it leaves the odds of {outcome} as they are."
    interval = "" if math.isnan(low) else f" (95% interval {_format_odds_ratio(low)} to {_format_odds_ratio(high)})"
    return f"{change.subject} multiplies the odds of {outcome} by {_format_odds_ratio(log_odds)}{interval}."


def _format_odds_ratio(log_odds: float) -> str:
    if abs(log_odds) > math.log(1e6):
        return "over a million" if log_odds > 0 else "under a millionth"
    return format_number(math.exp(log_odds), count_odds_ratio_digits(log_odds))


def count_odds_ratio_digits(log_odds: float) -> int:
    """Return 3 significant digits, or more if the odds ratio would otherwise read as 1."""
    return 3 if abs(log_odds) > 0.005 else count_ratio_digits(log_odds, 4)


def _find_collinear_columns(model: LogisticRegression, X: pd.DataFrame) -> dict[str, str]:
    """Map each collinear column to the single term that explains it, or to "other features"."""
    terms = model.encoder_.terms
    design = model.encoder_.transform(X[:: len(X) // (2_000 + 10 * len(terms)) + 1])
    design = design - design.mean(axis=0)
    design /= np.maximum(np.linalg.norm(design, axis=0), 1e-300)
    correlation, effects = design.T @ design, np.array([term.effect for term in terms])
    precision, collinear = np.linalg.inv(correlation + 1e-9 * np.eye(len(terms))), {}
    for column in {term.effect for term in terms if len(term.columns) == 1}:
        indices = np.flatnonzero(effects == column)
        r_squared = correlation[indices, indices] - np.linalg.inv(precision[np.ix_(indices, indices)]).diagonal()
        if r_squared.max() > MIN_COLLINEAR_R2:
            pairwise_r_squared = np.where(effects == column, 0, correlation[indices[r_squared.argmax()]] ** 2)
            collinear[column] = (
                terms[pairwise_r_squared.argmax()].name
                if pairwise_r_squared.max() > MIN_COLLINEAR_R2
                else "other features"
            )
    return collinear
