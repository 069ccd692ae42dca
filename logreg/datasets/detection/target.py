"""Detection of the target column, and the mapping from its values to classes."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from logreg.datasets.categoricals import Values, count_labels, make_label_key, map_categories, to_categorical
from logreg.datasets.decisions import Alternative, Decision
from logreg.datasets.detection.column_kinds import Column, Kind, split_name
from logreg.datasets.detection.metadata_columns import find_metadata_columns
from logreg.datasets.detection.positive_class import choose_declared_positive_label, choose_positive_label
from logreg.datasets.table import Recipe
from logreg.errors import DataError
from logreg.formatting import format_count, format_label, format_list, quote_text
from logreg.limits import MAX_CLASSES

MAX_NUMERIC_CLASSES = 12  # a numeric column with more distinct values is continuous
MIN_CLASS_ROWS = 3

TARGET_WORDS = {
    *("target", "label", "outcome", "response", "result", "diagnosis", "survived", "died", "churn"),
    *("churned", "exited", "attrition", "passed", "admit", "admitted", "approved", "purchased", "success"),
}
CLASS_WORDS = {"class", "species", "quality", "grade", "status", "default", "fraud", "spam", "disease"}
CLASS_WORDS |= {"defaulted", "relapse", "relapsed", "recurrence", "death", "mortality", "readmitted", "dropout"}
INDICATOR_WORDS = {"flag", "flg", "ind", "indicator", "yn", "binary", "bin", "value", "var", "variable"}  # suffixes
ORDINAL_SCALES = [
    "none|very low|low|mild|mid|medium|moderate|high|severe|very high",
    "very poor|very bad|poor|bad|fair|average|ok|good|very good|great|excellent",
    "strongly disagree|disagree|somewhat disagree|neutral|neither agree nor disagree|somewhat agree|agree"
    "|strongly agree",
    "very dissatisfied|dissatisfied|neutral|satisfied|very satisfied",
    "very unlikely|unlikely|somewhat likely|likely|very likely",
    "never|almost never|rarely|seldom|occasionally|sometimes|often|frequently|usually|almost always|always",
    "small|medium|large",
    "negative|neutral|positive",
    "first|second|third|fourth|fifth",
]


@dataclass(frozen=True, eq=False)
class Target:
    """The mapping from the target column's values to classes."""

    column: Column
    recipe: Recipe  # with the detected target fields filled in
    classes: tuple[str, ...]  # of two, the last is the positive class
    class_by_label: dict[str, str]  # empty if `recipe.cutoff` is set

    def classify(self, values: Values) -> pd.Categorical:
        """Return each row's class, or NA if its value is missing, unknown or in `recipe.leave_out`."""
        if self.recipe.cutoff is not None:
            numbers = _mask_excluded(np.asarray(values), self.recipe)
            codes = np.where(np.isnan(numbers), -1, numbers > self.recipe.cutoff)
            return pd.Categorical.from_codes(codes, list(self.classes), ordered=True)
        labels = to_categorical(values)
        # Nominal classes stay unordered, so that an ordinal model rejects them.
        ordered = len(self.classes) == 2 or self.recipe.order is not None
        return map_categories(labels, map(self.class_by_label.get, labels.categories.tolist()), self.classes, ordered)


def guess_target(columns: list[Column]) -> Column:
    """Return the most likely target, ranked by name, cardinality and position. The later column wins a tie."""
    candidates = _find_candidates(columns)
    first, last = columns[0], candidates[-1]

    def rank_column(column: Column) -> tuple[bool, ...]:
        has_classes = _has_classes(column)
        is_binary = has_classes and column.distinct_count == 2
        return (
            has_outcome_name(column) and (has_classes or column is last),
            is_binary and column is last and not _is_sex_column(column),
            has_classes and _find_head_word(column.name) in CLASS_WORDS,
            column is first and _is_class_first_layout(first, last),
            has_classes and column is last,
            is_binary and column is first,
            is_binary,
            has_classes and not column.is_numeric,
            column is last,
        )

    return max(reversed(candidates), key=rank_column)


def _find_candidates(columns: list[Column]) -> list[Column]:
    eligible = [column for column in columns if column.kind in (Kind.NUMBER, Kind.CATEGORY) and column.value_count]
    metadata = find_metadata_columns(columns)
    eligible = [column for column in eligible if column.name not in metadata] or eligible
    any_has_classes = any(map(_has_classes, eligible))

    def is_single_class_target(column: Column) -> bool:
        """Such a column stays a candidate, so that the error message can name it."""
        return has_outcome_name(column) or (not any_has_classes and _can_be_class_label(column))

    candidates = [column for column in eligible if column.distinct_count > 1 or is_single_class_target(column)]
    if not candidates:
        raise DataError(
            f"None of the columns ({format_list([column.name for column in columns])}) holds classes or numbers, "
            "so there is nothing to predict. Add a column with each row's class."
        )
    return [column for column in candidates if column.value_count > column.row_count / 2] or candidates


def _is_class_first_layout(first: Column, last: Column) -> bool:
    """Whether the first column has two labels, other than sexes, and the last has over three nominal ones."""
    if first.is_numeric or last.is_numeric or first.distinct_count != 2 or last.distinct_count <= 3:
        return False
    return (
        not _is_sex_column(first) and _find_class_order(last, last.to_categorical().categories.tolist(), None) is None
    )


def _is_sex_column(column: Column) -> bool:
    """Whether a binary column has sexes, which are more often a feature than the target."""
    return set(map(make_label_key, column.to_categorical().categories)) <= {"m", "f", "male", "female"}


def has_outcome_name(column: Column) -> bool:
    """Whether the name is such as y, survived, churn_status or default_flag."""
    words, head = split_name(column.name), _find_head_word(column.name)
    if words[-1] in INDICATOR_WORDS and head in CLASS_WORDS - {"status", "class", "grade", "quality"}:
        return True
    if words[-1] in ("status", "class") and len(words) > 1:
        head = words[-2]
    return head in TARGET_WORDS or words == ["y"]


def _find_head_word(name: str) -> str:
    """Return the last word of `name` that is no suffix such as flag or 30d."""
    words = (word for word in reversed(split_name(name)) if word not in INDICATOR_WORDS)
    return next((word for word in words if not re.fullmatch(r"\d+[a-z]+", word)), "")


def _can_be_class_label(column: Column) -> bool:
    """Whether the values are text or small numbers, unlike a constant export timestamp."""
    return not column.is_numeric or bool(np.nanmax(np.abs(column.numbers)) <= MAX_NUMERIC_CLASSES)


def _has_classes(column: Column) -> bool:
    if column.kind is Kind.NUMBER:
        return column.distinct_count > 1 and not _is_continuous(column)
    return column.kind is Kind.CATEGORY and 1 < column.distinct_count <= MAX_CLASSES


def _is_continuous(column: Column) -> bool:
    return column.is_numeric and column.distinct_count > min(MAX_NUMERIC_CLASSES, max(4, column.value_count / 2))


def define_target(column: Column, recipe: Recipe, decisions: list[Decision]) -> Target:
    """Resolve `cutoff`, `positive` and `order`, and append what was detected to `decisions`."""
    positive, leave_out = recipe.positive, recipe.leave_out or ()
    recipe = replace(recipe, target=column.name, leave_out=leave_out)
    has_explicit_classes = recipe.order is not None or positive is not None
    if recipe.cutoff is not None or (_is_continuous(column) and not has_explicit_classes):
        return _define_cutoff_target(column, recipe, decisions)

    counts = count_labels(column.to_categorical())
    _require_labels(column.name, [*leave_out, *filter(None, [positive])], counts)
    labels = [label for label in counts if label not in leave_out]
    _require_two_labels(column, labels)
    if positive in leave_out:
        raise DataError(f"{quote_text(positive)} is both the positive class and left out. Choose one of the two.")

    if positive is None and len(labels) == 2:
        if recipe.order is None and _is_ordered(column) and not column.is_numeric:
            positive = choose_declared_positive_label(labels)
        else:
            order = _find_class_order(column, labels, recipe.order)
            positive = order[-1] if order else choose_positive_label(labels, column.name)
    if positive is not None:
        rest = [label for label in labels if label != positive]
        negative = rest[0] if len(rest) == 1 else f"not {positive}"
        class_by_label = dict.fromkeys(rest, negative) | {positive: positive}
        decisions += _detect_rare_classes({positive: counts[positive], negative: sum(counts[label] for label in rest)})
        return Target(column, replace(recipe, positive=positive, order=None), (negative, positive), class_by_label)

    if len(labels) > MAX_CLASSES:
        raise DataError(
            f"The target {quote_text(column.name)} has {len(labels):,} classes, and the limit is {MAX_CLASSES}. "
            "Choose another target, one class against the rest or, for numbers, a cut-off."
        )
    order = _find_class_order(column, labels, recipe.order)
    if order and recipe.order is None and not _is_ordered(column):
        decisions.append(Decision(f"The classes are taken to be in the order {' < '.join(order)}."))
    decisions += _detect_rare_classes({label: counts[label] for label in labels})
    return Target(column, replace(recipe, order=order), order or tuple(labels), {label: label for label in labels})


def _detect_rare_classes(counts: dict[str, int]) -> list[Decision]:
    rare = tuple(name for name, count in counts.items() if count < MIN_CLASS_ROWS)
    if len(rare) in (0, len(counts)):
        return []
    sizes = [f"{quote_text(name)} ({format_count(counts[name], 'row')})" for name in rare]
    note = f"Too rare to learn: {format_list(sizes, quote=False)}."
    if len(counts) - len(rare) < 2:
        return [Decision(note)]
    return [Decision(f"{note} A stray value can be left out.", Alternative("Leave out", "leave_out", rare))]


def _define_cutoff_target(column: Column, recipe: Recipe, decisions: list[Decision]) -> Target:
    name, cutoff = quote_text(column.name), recipe.cutoff
    if not column.is_numeric:
        raise DataError(f"A cut-off needs numbers, and {name} holds text. Choose a positive class instead.")
    if recipe.leave_out:
        _require_labels(column.name, recipe.leave_out, count_labels(column.to_categorical()))
    numbers = _mask_excluded(column.numbers, recipe)
    numbers = numbers[~np.isnan(numbers)]
    if not numbers.size or numbers.min() == numbers.max():
        raise DataError(f"The target {name} has fewer than two values. Choose another target.")
    if cutoff is None:
        median = float(np.quantile(numbers, 0.5, method="lower"))
        cutoff = min(median, float(numbers[numbers < numbers.max()].max()))
        description = "its median" if cutoff == median else "just below its highest value"
        note = (
            f"{name} has {column.distinct_count:,} different numbers, so it is cut in two at {format_label(cutoff)}, "
            f"{description}. Choose another cut-off if one means more."
        )
        decisions.append(Decision(note))
    if not numbers.min() <= cutoff < numbers.max():
        raise DataError(
            f"A cut-off of {format_label(cutoff)} puts every row in one class. "
            f"Choose one from {format_label(numbers.min())} to below {format_label(numbers.max())}, "
            f"the range of {name}."
        )
    classes = (f"≤ {format_label(cutoff)}", f"> {format_label(cutoff)}")
    return Target(column, replace(recipe, cutoff=cutoff, positive=None, order=None), classes, {})


def _mask_excluded(numbers: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Replace the values in `recipe.leave_out` by NaN."""
    return np.where(np.isin(numbers, [float(label) for label in recipe.leave_out or ()]), np.nan, numbers)


def _require_labels(name: str, required: Iterable[str], labels: Collection[str]) -> None:
    if absent := [label for label in required if label not in labels]:
        raise DataError(
            f"The target {quote_text(name)} has no value {format_list(absent)}. It has {format_list(labels)}."
        )


def _require_two_labels(column: Column, labels: list[str]) -> None:
    if len(labels) < 2:
        summary = f"only one class, {quote_text(labels[0])}" if labels else "no values"
        if labels and (missing_count := column.row_count - column.value_count):
            summary += f", and {format_count(missing_count, 'row')} with none (give them a label if they are a class)"
        raise DataError(
            f"The target {quote_text(column.name)} has {summary}. "
            "Two classes or more are needed: add rows of another class, or choose another target."
        )


def _is_ordered(column: Column) -> bool:
    return column.is_numeric or column.to_categorical().ordered


def _find_class_order(column: Column, labels: list[str], order: tuple[str, ...] | None) -> tuple[str, ...] | None:
    """Sort `labels` by `order`, by the column's own order or by a known scale. Return None if they are nominal."""
    if order is not None:
        if absent := [label for label in labels if label not in order]:
            raise DataError(f"The order of the classes lacks {format_list(absent)}. Add it, or leave it out.")
        return tuple(label for label in dict.fromkeys(order) if label in labels)  # a class may have no rows
    if _is_ordered(column):
        return tuple(labels)
    for scale in (words.split("|") for words in ORDINAL_SCALES):
        if all(make_label_key(label) in scale for label in labels):
            return tuple(sorted(labels, key=lambda label: scale.index(make_label_key(label))))
    return None
