"""The first stage of `prepare`: each column's kind and role. It does not depend on the split, so it can be cached."""

from dataclasses import dataclass, replace

import pandas as pd

from logreg.datasets.categoricals import Values, describe_likely_typos
from logreg.datasets.decisions import Alternative, Decision
from logreg.datasets.detection.column_kinds import Column, build_column
from logreg.datasets.detection.feature_screening import ColumnReport, build_column_reports
from logreg.datasets.detection.grouped_data import (
    Cases,
    detect_grouping,
    expand_cases,
    find_count_columns,
    suggest_frequency_column,
)
from logreg.datasets.detection.image_columns import ImageLayout, detect_image_layout
from logreg.datasets.detection.target import Target, define_target, guess_target
from logreg.datasets.number_parsing import to_floats
from logreg.datasets.table import Recipe, Table
from logreg.errors import DataError
from logreg.formatting import format_count, format_list, quote_text
from logreg.progress import track_progress
from logreg.tabular import sort_levels


@dataclass(frozen=True, eq=False)
class Schema:
    recipe: Recipe  # with the detected values filled in
    target: Target
    cases: Cases
    reports: tuple[ColumnReport, ...]
    categorical_features: dict[str, pd.Categorical]  # numeric ones are cheap to extract and large, so are not stored
    decisions: tuple[Decision, ...]
    image: ImageLayout | None

    def extract_features(self, table: Table) -> dict[str, Values]:
        """Return the features of `table`, from which the schema was detected, with one value per case."""
        return {
            name: self.categorical_features[name]
            if name in self.categorical_features
            else to_floats(table.frame[name], table.decimal)[self.cases.row_indices]
            for name in track_progress(self.recipe.features or ())
        }


def detect_schema(table: Table, recipe: Recipe) -> Schema:
    """Detect what `recipe` leaves open: the grouping, the target and its classes, and the features."""
    decisions: list[Decision] = []
    columns = _build_columns(table, recipe, decisions)
    detects_grouping, recipe = recipe.counts is None, detect_grouping(columns, recipe)
    cases = expand_cases(table, recipe, "row", decisions)
    if count_columns := find_count_columns(columns, recipe):
        columns = {name: column.expand(cases.row_indices) for name, column in columns.items()}
        if cases.outcome is not None:
            columns[str(recipe.target)] = build_column(pd.Series(cases.outcome, name=recipe.target), ".", as_text=True)
            recipe = replace(recipe, positive=recipe.positive or recipe.target)
    elif detects_grouping:
        decisions += suggest_frequency_column(columns, recipe)

    candidates = [column for name, column in columns.items() if name not in count_columns]
    image = detect_image_layout(candidates, recipe.target)
    pixels = set(image.columns if image else ())
    candidates = [column for column in candidates if column.name not in pixels]
    target_column = guess_target(candidates) if recipe.target is None else columns[recipe.target]
    if not recipe.as_image:
        image, pixels = None, set()
    decisions += [image.decision] if image else []
    target = define_target(target_column, recipe, decisions)
    y = target.classify(target_column.values)
    reports = build_column_reports(list(columns.values()), target_column, y, recipe.features, count_columns, pixels)
    decisions += _explain_unused_columns(reports, target.recipe, count_columns)
    for report in track_progress(reports):
        if report.used or report.name == target_column.name:
            decisions += _list_warnings(report, columns[report.name])
    features = tuple(report.name for report in reports if report.used)
    categoricals = {name: columns[name].to_categorical() for name in features if not columns[name].is_numeric}
    decisions += _order_levels(categoricals, table, recipe)
    recipe, image = replace(target.recipe, features=features), image if pixels.intersection(features) else None
    return Schema(recipe, target, cases, reports, categoricals, tuple(decisions), image)


def _build_columns(table: Table, recipe: Recipe, decisions: list[Decision]) -> dict[str, Column]:
    names = table.frame.columns.tolist()
    required = {*(recipe.features or ()), *recipe.as_text, *recipe.as_number, recipe.target} - {None}
    required |= {recipe.counts, recipe.trials, recipe.failures} - {None, ""}
    if absent := sorted(map(str, required - set(names))):
        raise DataError(
            f"The table has no column {format_list(absent)}. Choose from {format_list(names, max_items=10)}."
        )
    columns = {
        name: build_column(table.frame[name], table.decimal, name in recipe.as_text, name in recipe.as_number)
        for name in track_progress(names)
    }
    for name in recipe.as_number:
        if unparsed_count := table.frame[name].count() - columns[name].value_count:
            note = f"Treated as missing in {quote_text(name)}: {format_count(unparsed_count, 'cell')} with no number."
            decisions.append(Decision(note))
    return columns


def _explain_unused_columns(
    reports: tuple[ColumnReport, ...], recipe: Recipe, count_columns: list[str]
) -> list[Decision]:
    """Return one note for each reason that columns are not used, except for those that `recipe` leaves out."""
    names_by_reason: dict[tuple[str, bool], list[str]] = {}
    for report in reports:
        is_requested = recipe.features is None or report.name in recipe.features
        if is_requested and not report.used and report.name not in (recipe.target, *count_columns):
            names_by_reason.setdefault((report.reason, report.usable), []).append(report.name)
    decisions = []
    for (reason, is_usable), names in names_by_reason.items():
        verb, pronoun, column = ("is", "it", names[0]) if len(names) == 1 else ("are", "them", None)
        alternative = Alternative(f"Use {pronoun}", "features", tuple(names)) if is_usable else None
        decisions.append(Decision(f"{format_list(names)} {verb} not used ({reason}).", alternative, column=column))
    return decisions


def _list_warnings(report: ColumnReport, column: Column) -> list[Decision]:
    """Return the notes on a feature or the target: possible leakage, and likely typos."""
    decisions = []
    if report.used and report.reason:
        note = f"{quote_text(report.name)} is used, but take care ({report.reason})."
        decisions.append(Decision(note, column=report.name))
    if not column.is_numeric:
        decisions += map(Decision, describe_likely_typos(report.name, column.to_categorical()))
    return decisions


def _order_levels(features: dict[str, pd.Categorical], table: Table, recipe: Recipe) -> list[Decision]:
    """Sort the levels of `features` in place, except for declared orders, on which a decision is returned."""
    declared = []
    for name, values in features.items():
        levels = values.categories.tolist()
        if (sorted_levels := sort_levels(levels)) == levels:
            continue
        if table.frame[name].dtype == "category" and name not in recipe.sorted_levels:
            declared.append(name)
        else:
            features[name] = values.reorder_categories(sorted_levels)
    if not declared:
        return []
    note = f"The levels of {format_list(declared)} keep their declared order, so the first is the baseline."
    return [Decision(note, Alternative("Sort them", "sorted_levels", tuple(declared)))]
