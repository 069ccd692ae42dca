"""`prepare`: from a table and a recipe to a training set and a test set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from logreg.datasets.categoricals import Values, count_labels, map_categories, match_spellings, to_categorical
from logreg.datasets.decisions import Action, Alternative, Decision
from logreg.datasets.detection.feature_screening import ColumnReport
from logreg.datasets.detection.grouped_data import expand_cases
from logreg.datasets.detection.image_columns import ImageLayout
from logreg.datasets.detection.schema import Schema, detect_schema
from logreg.datasets.detection.target import Target
from logreg.datasets.number_parsing import to_floats
from logreg.datasets.splitting import (
    Rows,
    detect_train_test_overlap,
    drop_incomplete_rows,
    drop_unseen_labels,
    filter_categories,
    split_rows,
)
from logreg.datasets.table import Recipe, Table, TableLike, to_table
from logreg.errors import DataError
from logreg.formatting import format_count, format_list, quote_text
from logreg.progress import track_progress


@dataclass(frozen=True, eq=False)
class Dataset:
    """Training and test rows with no missing values. Every label of a test row occurs in the training rows.

    The index is the row's index in its table. Grouped data has one row per case here, so its index repeats.
    """

    X_train: pd.DataFrame
    y_train: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series
    target: str
    classes: tuple[str, ...]  # of two, the last is the positive class
    ordered: bool  # there are over two classes, and they are ordinal
    recipe: Recipe  # with the detected values filled in
    columns: tuple[ColumnReport, ...]
    decisions: tuple[Decision, ...]  # from `prepare`; those from `read_table` are in the table
    rows_read: int  # or cases, of the table and the test table together
    has_test_table: bool = False  # the test rows come from a second table, and not from a split
    rows_to_predict: Table | None = None  # the second table, if it has no target values
    image: ImageLayout | None = None  # if columns are the pixels of an image
    sample_weights: Mapping[str, np.ndarray] = frozendict()  # by split name; `prepare` gives none

    @property
    def splits(self) -> dict[str, tuple[pd.DataFrame, pd.Series]]:
        """(X, y) of the "Training" split and, unless it is empty, the "Test" split."""
        splits = {"Training": (self.X_train, self.y_train), "Test": (self.X_test, self.y_test)}
        return {name: (X, y) for name, (X, y) in splits.items() if len(y)}

    @property
    def training_rows(self) -> tuple[pd.DataFrame, pd.Series]:
        return self.X_train, self.y_train

    @property
    def scored_split(self) -> str:
        """The split that best measures a model: "Test" or, if that is empty, "Training"."""
        return "Test" if len(self.y_test) else "Training"

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def is_split(self) -> bool:
        """Whether the test rows are held out from the table, and not read from a test file."""
        return self.recipe.test_share > 0 and not self.has_test_table

    @cached_property
    def level_counts(self) -> tuple[int, ...]:
        """The number of levels of each categorical feature."""
        return tuple(len(dtype.categories) for dtype in self.X_train.dtypes if isinstance(dtype, pd.CategoricalDtype))

    @property
    def notes(self) -> list[str]:
        return [decision.note for decision in self.decisions]

    @property
    def left_out(self) -> int:
        """The number of rows that were read, but are in neither the training set nor the test set."""
        return sum(len(decision.rows) for decision in self.decisions if decision.action is Action.LEAVE_OUT)

    @property
    def is_grouped(self) -> bool:
        return bool(self.recipe.counts or self.recipe.trials or self.recipe.failures)

    @property
    def rows_description(self) -> str:
        """The training data, as in "all 23 rows" or, for grouped data, "the 385 training cases"."""
        count, unit = len(self.y_train), "cases" if self.is_grouped else "rows"
        description = f"the {count:,} training {unit}" if len(self.y_test) else f"all {count:,} {unit}"
        return f"{description} (weighted)" if "Training" in self.sample_weights else description

    def get_weighted_rows(self, split: str = "Training") -> tuple[pd.DataFrame, pd.Series, np.ndarray | None]:
        """Return the split's (X, y, sample_weight)."""
        return *self.splits[split], self.sample_weights.get(split)


def prepare(
    table: TableLike,
    recipe: Recipe = Recipe(),  # noqa: B008 (it is frozen)
    test: TableLike | None = None,
) -> Dataset:
    """Select the target and features, handle missing values, and split the rows unless `test` has target values."""
    table = to_table(table)
    return build_dataset(table, detect_schema(table, recipe), recipe, None if test is None else to_table(test))


def build_dataset(table: Table, schema: Schema, recipe: Recipe, test_table: Table | None) -> Dataset:
    """Run the second stage of `prepare`. Only the split and imputation fields of `recipe` are used."""
    recipe, target, decisions = schema.recipe.with_split_of(recipe), schema.target, list(schema.decisions)
    rows = Rows(schema.extract_features(table), target.classify(target.column.values), schema.cases.row_indices)
    rows = drop_incomplete_rows(rows, target.column.values, recipe, "row", decisions)
    rows_read, training_decision_count = schema.cases.input_count, len(decisions)
    rows_to_predict = None
    if test_table is not None and not _has_target_values(test_table, target.column.name):
        rows_to_predict, test_table = test_table, None
        decisions.append(_validate_rows_to_predict(rows_to_predict, rows, target.column.name))
    if test_table is None:
        train, test = split_rows(rows, recipe)
        _require_two_classes(train, target, decisions)
    else:
        _require_two_classes(train := rows, target, decisions)
        test, test_rows_read = _extract_test_rows(test_table, train, target, recipe, decisions)
        rows_read += test_rows_read
        decisions += detect_train_test_overlap(train, test)
    if recipe.fill_missing:
        train, test = _impute_missing(train, test, decisions)
    train, test = drop_unseen_labels(train, test, decisions)
    if test_table is not None and not len(test.y):
        raise DataError(
            f"No row of the test table can be scored. {_describe_exclusions(decisions[training_decision_count:])}"
            "Give it the same labels as the training table."
        )

    classes = tuple(train.y.categories.tolist())
    return Dataset(
        *train.to_pandas(target.column.name),
        *test.to_pandas(target.column.name),
        target=target.column.name,
        classes=classes,
        ordered=len(classes) > 2 and bool(train.y.ordered),
        recipe=recipe,
        columns=schema.reports,
        decisions=tuple(decisions),
        rows_read=rows_read,
        has_test_table=test_table is not None,
        rows_to_predict=rows_to_predict,
        image=schema.image,
    )


def new_rows(table: TableLike, dataset: Dataset) -> pd.DataFrame:
    """Return the features of `dataset` for the rows to predict. Every row is kept; an unusable cell is NA."""
    reference = {
        str(name): series.array if series.dtype == "category" else series.to_numpy()
        for name, series in dataset.X_train.items()
    }
    columns = _match_columns(to_table(table), reference, "The rows to predict have")
    return pd.DataFrame({name: filter_categories(values, reference[name]) for name, values in columns.items()})


def _has_target_values(table: Table, target_name: str) -> bool:
    return (column := table.find_column(target_name)) is not None and bool(column.notna().any())


def _validate_rows_to_predict(table: Table, train: Rows, target_name: str) -> Decision:
    """Validate that `table` has every feature, and return the decision that it is not a test table."""
    _match_columns(table, train.features, "The rows to predict have")
    note = (
        f"The second file has no values of {quote_text(target_name)}, so it is kept as "
        f"{format_count(len(table.frame), 'row')} to predict. The test rows are split from the first file."
    )
    return Decision(note, Alternative("Remove the file", "test", None), Action.ROWS_TO_PREDICT)


def _extract_test_rows(
    table: Table, train: Rows, target: Target, recipe: Recipe, decisions: list[Decision]
) -> tuple[Rows, int]:
    """Return the complete rows of a separate test table, and the number of rows read."""
    target_name = target.column.name
    if recipe.counts and table.find_column(recipe.counts) is None:
        recipe = replace(recipe, counts="")  # the test table has one case per row
    cases = expand_cases(table, recipe, "test row", decisions)
    columns = _match_columns(table, train.features | {target_name: target.column.values}, "The test table has")
    columns = {name: values[cases.row_indices] for name, values in columns.items()}
    target_values = columns.pop(target_name)
    if cases.outcome is not None:
        target_values = cases.outcome
    rows = Rows(columns, target.classify(target_values), cases.row_indices)
    return drop_incomplete_rows(rows, target_values, recipe, "test row", decisions), cases.input_count


def _require_two_classes(train: Rows, target: Target, decisions: list[Decision]) -> None:
    present = count_labels(train.y)
    if len(present) < 2:
        summary = f"Only {format_list(present)} is left among the training rows" if present else "No rows are left"
        raise DataError(
            f"{summary}, and two classes are needed. {_describe_exclusions(decisions)}"
            "Fill in missing values, switch off a column that has many, or lower the test share."
        )
    if absent := [name for name in target.classes if name not in present]:
        decisions.append(Decision(f"No training row is left of {format_list(absent)}, so the model will not know it."))


def _describe_exclusions(decisions: list[Decision]) -> str:
    return "".join(f"{decision.note} " for decision in decisions if decision.action is Action.LEAVE_OUT)


def compute_fill_value(values: Values) -> str | float:
    """Return the value to impute: the mode of labels, or the median of numbers."""
    if isinstance(values, pd.Categorical):
        counts = count_labels(values)
        return max(counts, key=counts.__getitem__)
    return float(2 * np.nanmedian(values / 2))  # halved, so that no sum overflows


def _impute_missing(train: Rows, test: Rows, decisions: list[Decision]) -> tuple[Rows, Rows]:
    """Impute from the training rows only, so that nothing leaks from the test rows."""
    train_features, test_features = dict(train.features), dict(test.features)
    for name, train_values in track_progress(list(train.features.items())):
        missing_count = int(pd.isna(train_values).sum() + pd.isna(test.features[name]).sum())
        if not missing_count:
            continue
        if pd.isna(train_values).all():
            raise DataError(f"{quote_text(name)} has no value in any training row. Switch it off.")
        fill_value = compute_fill_value(train_values)
        for features in (train_features, test_features):
            values = features[name].copy()
            if isinstance(values, pd.Categorical) and fill_value not in values.categories:
                values = values.add_categories([fill_value])
            values[pd.isna(values)] = fill_value
            features[name] = values
        is_label = isinstance(fill_value, str)
        text, statistic = (
            (quote_text(fill_value), "most common value") if is_label else (f"{fill_value:.10g}", "median")
        )
        gaps = format_count(missing_count, "gap")
        note = f"Filled {gaps} in {quote_text(name)} with {text}, the training rows' {statistic}."
        decisions.append(Decision(note, Alternative("Leave the gaps", "fill_missing", False)))
    return replace(train, features=train_features), replace(test, features=test_features)


def _match_columns(table: Table, reference: dict[str, Values], error_prefix: str) -> dict[str, Values]:
    """Return `table`'s counterpart of each column of `reference`. Labels that `reference` lacks are unchanged."""
    names = match_spellings(table.frame.columns, reference)
    index_by_name = {name: index for index, name in reversed(list(enumerate(names)))}
    if absent := [name for name in reference if name not in index_by_name]:
        raise DataError(
            f"{error_prefix} no column {format_list(absent)}. Columns are matched by name, and these were found: "
            f"{format_list(names, max_items=10)}. Add or rename the column."
        )
    columns: dict[str, Values] = {}
    for name, reference_values in reference.items():
        series = table.frame[name] if name in table.frame else table.frame.iloc[:, index_by_name[name]]
        if isinstance(reference_values, pd.Categorical):
            labels = to_categorical(series)
            spellings = match_spellings(labels.categories.tolist(), reference_values.categories.tolist())
            columns[name] = map_categories(labels, spellings, dict.fromkeys(spellings))
        else:
            columns[name] = to_floats(series, table.decimal)
    return columns
