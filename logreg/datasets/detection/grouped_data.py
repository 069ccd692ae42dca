"""Grouped data, in which a row stands for many cases: its detection, and its expansion to one row per case."""

import math
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from logreg.datasets.decisions import Alternative, Decision
from logreg.datasets.detection.column_kinds import Column, Kind, split_name
from logreg.datasets.detection.positive_class import choose_positive_label
from logreg.datasets.detection.target import guess_target, has_outcome_name
from logreg.datasets.number_parsing import has_fractions, to_floats
from logreg.datasets.splitting import make_exclusion
from logreg.datasets.table import Recipe, Table
from logreg.errors import DataError
from logreg.formatting import format_count, format_label, quote_text
from logreg.limits import MAX_CASES, MAX_SHEET_CELLS
from logreg.progress import track_progress

FREQUENCY_WORDS = {"freq", "frequency", "count", "counts", "n", "cases", "number", "num", "total", "weight", "wt"}
FREQUENCY_WORDS |= {"anzahl"}
TRIAL_WORDS = {"n", "m", "trials", "total", "tested", "exposed", "treated", "attempts", "size", "number", "num"}
SUCCESS_WORDS = {
    *("y", "r", "yes", "success", "successes", "events", "cases", "killed", "dead", "died", "deaths", "survived"),
    *("responded", "responses", "affected", "positive", "passed", "admitted", "germinated", "made", "damage"),
}
OPPOSITE_NAMES = [
    *(("yes", "no"), ("success", "failure"), ("successes", "failures"), ("positive", "negative"), ("pass", "fail")),
    *(("passed", "failed"), ("dead", "alive"), ("killed", "alive"), ("killed", "survived"), ("survived", "died")),
    *(("dead", "survived"), ("admitted", "rejected"), ("cases", "controls"), ("ncases", "ncontrols")),
    *(("present", "absent"), ("diseased", "healthy"), ("agree", "disagree"), ("wins", "losses"), ("won", "lost")),
    *(("true", "false"), ("1", "0")),
]
MAX_SMALL_TABLE_ROWS = 50
MAX_CONTINGENCY_ROWS = 12  # unless the columns have opposite names
MAX_CANDIDATES = 8  # per rule. Each candidate is compared with every column, so testing all would be quadratic.


@dataclass(frozen=True, eq=False)
class Cases:
    """The cases that a table's rows stand for."""

    row_indices: np.ndarray  # each case's row in the table
    outcome: pd.Categorical | None  # each case's class, if the target counts successes
    input_count: int  # the cases, plus the rows whose count is missing


def detect_grouping(columns: dict[str, Column], recipe: Recipe) -> Recipe:
    """Validate the `counts`, `trials` or `failures` of `recipe` or, if none is set, detect them."""
    given = [name for name in (recipe.counts, recipe.trials, recipe.failures) if name]
    if len(given) > 1:
        raise DataError("Give only one of counts, trials and failures.")
    if recipe.trials or recipe.failures:
        if recipe.target in (None, *given):
            raise DataError(
                f"Choose the column that counts the successes as the target, beside {quote_text(given[0])}."
            )
        return replace(recipe, counts="")
    if recipe.counts and recipe.counts == recipe.target:
        raise DataError(f"{quote_text(recipe.counts)} counts the cases, so it cannot be the target. Choose another.")
    if recipe.counts is not None:
        return recipe
    reserved = {*(recipe.features or ()), *recipe.as_text}
    candidates = [column for column in columns.values() if column.name not in reserved and can_hold_counts(column)]
    rules = [_detect_frequencies]
    if recipe.cutoff is None and recipe.order is None:
        rules += [_detect_failures, _detect_trials, _detect_contingency_table]
    results = (rule(columns, candidates, recipe.target) for rule in rules)
    fields: dict[str, Any] = {"counts": ""} | next(filter(None, results), {})
    return replace(recipe, **fields)


def can_hold_counts(column: Column) -> bool:
    """Whether the column holds non-negative integers, and not only 0 and 1."""
    if not column.is_numeric or column.value_count < max(2, column.row_count / 2):
        return False
    values = column.numbers[column.is_present]
    return values.max() > 1 and values.min() >= 0 and not has_fractions(values)


def _filter_by_name(columns: list[Column], keywords: set[str]) -> list[Column]:
    """Return the first MAX_CANDIDATES columns whose name ends with a keyword, or starts with "<keyword> of"."""

    def has_keyword(column: Column) -> bool:
        words = split_name(column.name)
        return words[-1] in keywords or (words[0] in keywords and words[1:2] == ["of"])

    return list(islice(filter(has_keyword, columns), MAX_CANDIDATES))


def _mask_duplicate_rows(columns: list[Column]) -> np.ndarray:
    """Mask the rows that equal another row in all of `columns`, ignoring numeric identifiers."""
    keys = {column.name: column.values for column in columns if column.kind != Kind.IDENTIFIER or not column.is_numeric}
    return pd.DataFrame(keys, copy=False).duplicated(keep=False).to_numpy() if keys else np.ones(1, bool)


def _detect_frequencies(columns: dict[str, Column], candidates: list[Column], target: str | None) -> dict[str, str]:
    """Find a column with the name and the structure of frequencies."""
    for counts in track_progress(_filter_by_name(candidates, FREQUENCY_WORDS)):
        if _is_frequency_column(columns, counts, target):
            return {"counts": counts.name}
    return {}


def _is_frequency_column(columns: dict[str, Column], counts: Column, target: str | None) -> bool:
    """Whether the other columns form a unique key, and most rows recur with another class."""
    others = [column for column in columns.values() if column is not counts and not _is_proportion(column, counts)]
    if counts.name == target or len(others) < 2 or _mask_duplicate_rows(others).any():
        return False
    outcome = columns[target] if target else guess_target(others)
    return bool(_mask_duplicate_rows([column for column in others if column is not outcome]).mean() >= 0.5)


def suggest_frequency_column(columns: dict[str, Column], recipe: Recipe) -> list[Decision]:
    """Point out a column that has the structure of frequencies, but not their name: the others are fully crossed."""
    for counts in columns.values() if len(columns) <= MAX_CANDIDATES else ():
        combination_count = math.prod(column.distinct_count for column in columns.values() if column is not counts)
        is_crossed = counts.row_count <= combination_count <= 1.5 * counts.row_count
        if is_crossed and can_hold_counts(counts) and _is_frequency_column(columns, counts, recipe.target):
            note = (
                f"{quote_text(counts.name)} may count the cases of each row, since every combination of the other "
                "columns occurs once. If so, say so with “Each row is”."
            )
            return [Decision(note, Alternative("Use as counts", "counts", counts.name), column=counts.name)]
    return []


def _is_proportion(column: Column, counts: Column) -> bool:
    """Whether `column` is `counts` as a fraction or percentage of its total."""
    if not column.is_numeric or column.value_count < column.row_count or column.numbers.max() > 101:
        return False
    total = counts.numbers.sum()
    return any(np.allclose(column.numbers, scale * counts.numbers / total, 0, scale / 200) for scale in (1, 100))


def _detect_failures(columns: dict[str, Column], candidates: list[Column], target: str | None) -> dict[str, str]:
    """Find success and failure counts: two columns with opposite names, such as yes and no."""
    by_name = {" ".join(split_name(column.name)).removeprefix("n "): column for column in candidates}
    negations = [(name, f"{prefix} {name}") for name in by_name for prefix in ("no", "not", "non")]
    pairs = [(by_name[yes], by_name[no]) for yes, no in OPPOSITE_NAMES + negations if yes in by_name and no in by_name]
    pairs = [(no, yes) if target == no.name else (yes, no) for yes, no in pairs if target in (None, yes.name, no.name)]
    for successes, failures in track_progress(pairs[:MAX_CANDIDATES]):
        if _is_binomial_table(columns, successes, successes.numbers + failures.numbers):
            return {"target": successes.name, "failures": failures.name}
    return {}


def _detect_trials(columns: dict[str, Column], candidates: list[Column], target: str | None) -> dict[str, str]:
    """Find a column named like n, and one bounded by it that is named like successes or is the only such column."""
    for trials in track_progress(_filter_by_name(candidates, TRIAL_WORDS)):
        others = (column for column in candidates if column is not trials)
        bounded = [column for column in others if not (column.numbers > trials.numbers).any()]
        named = _filter_by_name(bounded, SUCCESS_WORDS)
        has_standard_name = split_name(trials.name)[-1] in ("n", "trials", "total")
        is_unambiguous = len(bounded) == 1 and has_standard_name and trials.row_count <= MAX_SMALL_TABLE_ROWS
        for successes in named or (bounded if is_unambiguous else []):
            if target in (None, successes.name) and _is_binomial_table(columns, successes, trials.numbers, not named):
                return {"target": successes.name, "trials": trials.name}
    return {}


def _detect_contingency_table(
    columns: dict[str, Column], candidates: list[Column], target: str | None
) -> dict[str, str]:
    """Find a cross-tabulation with a blank corner: a few named rows, and a column of counts for each of two classes."""
    groups, *others = columns.values()
    is_named = groups.name == "column 1" and not groups.is_numeric and groups.row_count == groups.distinct_count
    if not is_named or groups.row_count > MAX_CONTINGENCY_ROWS or len(others) != 2 or others != candidates:
        return {}
    names = [column.name for column in others]
    if "column 2" in names or target not in (None, *names):  # the file has no header
        return {}
    names.remove(successes := target or choose_positive_label(names))
    return {"target": successes, "failures": names[0]}


def _is_binomial_table(columns: dict[str, Column], successes: Column, trials: np.ndarray, strict: bool = False) -> bool:
    """Whether the rows are groups, not individuals: no other column is a binary outcome.

    `strict` also requires at most three other columns, which form a unique key.
    """
    others = [column for column in columns.values() if not _is_derived(column, successes.numbers, trials)]
    last_name = next(reversed(columns))
    if not others or any(_is_binary_outcome(column, column.name == last_name) for column in others):
        return False
    return not strict or (len(others) <= 3 and not _mask_duplicate_rows(others).any())


def _is_binary_outcome(column: Column, is_last: bool) -> bool:
    return column.distinct_count == 2 and (has_outcome_name(column) or (is_last and column.row_count > 12))


def _is_derived(column: Column, successes: np.ndarray, trials: np.ndarray) -> bool:
    """Whether `column` equals the successes, the trials, the failures or the success rate."""
    if not column.is_numeric:
        return False
    rows = np.flatnonzero(column.is_present & (trials > 0) & ~np.isnan(successes))

    def is_equal_in(rows: np.ndarray) -> bool:
        y, n = successes[rows], trials[rows]
        forms = [(y, 0), (n, 0), (n - y, 0), (y / n, 0.0051), (100 * (y / n), 0.51)]
        return any((np.abs(column.numbers[rows] - form) <= tolerance).all() for form, tolerance in forms)

    return rows.size > 0 and is_equal_in(rows[:100]) and is_equal_in(rows)  # the first rows reject most columns


def find_count_columns(columns: dict[str, Column], recipe: Recipe) -> list[str]:
    """Return the names of the columns that hold the counts or are derived from them, and so are no features."""
    if recipe.counts:
        counts = columns[recipe.counts]
        return [name for name, column in columns.items() if column is counts or _is_proportion(column, counts)]
    if not (count_name := recipe.trials or recipe.failures):
        return []
    successes, trials = (np.asarray(columns[name].values, float) for name in (str(recipe.target), count_name))
    trials = trials + successes if recipe.failures else trials
    return [count_name, *(name for name, column in columns.items() if _is_derived(column, successes, trials))]


def expand_cases(table: Table, recipe: Recipe, row_noun: str, decisions: list[Decision]) -> Cases:
    """Repeat each row once per case. `recipe` is the result of `detect_grouping`."""
    row_count, column_count = table.frame.shape
    if not (count_name := recipe.trials or recipe.failures or recipe.counts):
        return Cases(np.arange(row_count), None, row_count)
    sizes = _parse_counts(table, count_name)[:, None] if recipe.counts else _parse_outcomes(table, recipe, count_name)
    missing_rows = np.flatnonzero(np.isnan(sizes).any(axis=1))
    sizes[missing_rows] = 0
    if (case_count := sizes.sum()) > (max_cases := min(MAX_CASES, MAX_SHEET_CELLS // column_count)):
        raise DataError(
            f"By {quote_text(count_name)}, the rows stand for {case_count:,.0f} cases, and the limit is {max_cases:,}. "
            "Use fewer rows or, if it holds no counts, say that each row is one case."
        )
    if not case_count:
        raise DataError(f"By {quote_text(count_name)}, the rows stand for no cases at all. Choose another column.")
    row_indices, class_codes = np.divmod(np.repeat(np.arange(sizes.size), sizes.ravel().astype(int)), sizes.shape[1])
    classes = [recipe.failures or f"not {recipe.target}", str(recipe.target)]
    outcome = None if recipe.counts else pd.Categorical.from_codes(class_codes, classes, ordered=True)

    expansion = f"{format_count(row_count, row_noun)} became {format_count(len(row_indices), 'case')}"
    note = f"A table of counts: {_describe_grouping(recipe)}, so {expansion}."
    decisions.append(Decision(note, Alternative("One case a row", "counts", "")))
    if missing_rows.size:
        note = f"Left out {format_count(missing_rows.size, row_noun)} with no count."
        decisions.append(make_exclusion(note, missing_rows))
    return Cases(row_indices, outcome, len(row_indices) + len(missing_rows))


def _parse_outcomes(table: Table, recipe: Recipe, count_name: str) -> np.ndarray:
    """Return each row's failures and successes, with shape (rows, 2)."""
    counts, successes = _parse_counts(table, count_name), _parse_counts(table, str(recipe.target))
    failures = counts - successes if recipe.trials else counts
    if (failures < 0).any():
        row = int(np.argmax(failures < 0))
        raise DataError(
            f"In row {row + 1:,} of the table, {quote_text(recipe.target)} is {format_label(successes[row])}, "
            f"more than the {format_label(counts[row])} trials in {quote_text(count_name)}. "
            "If that column counts the failures, say so."
        )
    return np.column_stack([failures, successes])


def _parse_counts(table: Table, name: str) -> np.ndarray:
    if (cells := table.find_column(name)) is None:
        raise DataError(f"The test table has no column {quote_text(name)}, which holds the counts. Add it.")
    counts = to_floats(cells, table.decimal)
    if (is_invalid := cells.notna().to_numpy() & ~((counts >= 0) & (counts % 1 == 0))).any():
        example = quote_text(cells[is_invalid].iloc[0])
        raise DataError(
            f"Counts are whole numbers from 0, but {quote_text(name)} has {example}. Choose another column."
        )
    return counts


def _describe_grouping(recipe: Recipe) -> str:
    if recipe.trials:
        return f"{quote_text(recipe.target)} counts the successes out of {quote_text(recipe.trials)}"
    if recipe.failures:
        return f"{quote_text(recipe.target)} counts the successes and {quote_text(recipe.failures)} the failures"
    return f"{quote_text(recipe.counts)} counts the cases of each row"
