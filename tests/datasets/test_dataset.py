"""Missing values, the split, and second tables."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from logreg import DataError, LogisticRegression
from logreg.datasets import Recipe, gaussian_data, load_sample, new_rows, prepare, read_like
from logreg.progress import observe_progress

TRAIN = pd.DataFrame(
    {
        "age": [20, 30, 70, np.nan, 40, 25],
        "town": ["Ayr", "Ayr", "Ely", "Ely", None, "Ayr"],
        "passed": ["no", "yes", "no", "yes", "yes", None],
    }
)


def test_incomplete_rows_are_dropped_and_counted():
    dataset = prepare(TRAIN, Recipe(test_share=0))
    assert dataset.X_train.index.tolist() == [0, 1, 2]
    assert dataset.X_train.dtypes.astype(str).tolist() == ["float64", "category"]
    assert dataset.X_test.shape == (0, 2)
    assert (dataset.rows_read, dataset.left_out) == (6, 3)
    assert dataset.notes == [
        "Too rare to learn: “no” (2 rows).",
        "Left out 1 row with no value in the target, “passed”.",
        "Left out 2 rows with a missing value in “age” (1) and “town” (1).",
    ]


def test_missing_values_are_imputed_from_the_training_rows_only():
    test = pd.DataFrame({"age": [900, 900, np.nan], "town": ["Ely", "Ely", None], "passed": "no"})
    dataset = prepare(TRAIN, Recipe(fill_missing=True), test)
    assert dataset.X_train.loc[3, "age"] == 35
    assert dataset.X_test.loc[2].tolist() == [35, "Ayr"]
    assert TRAIN["age"].isna().sum() == 1


def test_the_split_is_stratified_and_seeded():
    frame = pd.concat(gaussian_data(200, balance=0.1), axis=1)
    first, repeated, other = (prepare(frame, Recipe(data_seed=seed)) for seed in (1, 1, 2))
    assert first.y_test.value_counts().to_dict() == {"0": 36, "1": 4}
    assert sorted([*first.X_train.index, *first.X_test.index]) == list(range(200))
    assert first.X_test.equals(repeated.X_test)
    assert not first.X_test.equals(other.X_test)
    assert first.X_test.equals(frame.loc[first.X_test.index, ["x1", "x2"]])


@pytest.mark.parametrize("share", [0.2, 0.99])
def test_a_class_of_one_row_goes_to_training(share):
    frame = pd.DataFrame({"x": np.sqrt(np.arange(21)), "y": ["a", "b"] * 10 + ["c"]})
    assert set(prepare(frame, Recipe(test_share=share)).y_train) == {"a", "b", "c"}


def test_a_test_table_is_matched_by_name_and_spelling():
    test = pd.DataFrame({"Passed": ["YES", "no "], "extra": 0, "TOWN": ["ely", "AYR"], " Age": ["33", "44"]})
    dataset = prepare(TRAIN, test=test)
    assert dataset.X_test.to_dict("list") == {"age": [33, 44], "town": ["Ely", "Ayr"]}
    assert dataset.y_test.tolist() == ["yes", "no"]


def test_unscorable_test_rows_are_dropped_and_counted():
    test = pd.DataFrame(
        {"age": [1, 2, np.inf, 4], "town": ["Ayr", "Rye", "Ayr", "Ayr"], "passed": ["no", "no", "no", "ill"]}
    )
    dataset = prepare(TRAIN, test=test)
    assert dataset.X_test.index.tolist() == [0]
    for cause in ("“Rye”", "“ill”", "“age”"):
        assert any("1 test row " in note and cause in note for note in dataset.notes)


@pytest.mark.parametrize("absent", [["age"], ["age", "passed"]])
def test_a_second_table_that_lacks_a_feature_is_rejected(absent):
    with pytest.raises(DataError, match="no column “age”"):
        prepare(TRAIN, test=TRAIN.drop(columns=absent))


@pytest.mark.parametrize("second", [TRAIN.drop(columns="passed"), TRAIN.assign(passed=None)])
def test_a_second_table_without_target_values_has_rows_to_predict_and_leaves_the_split_unchanged(second):
    recipe = Recipe(fill_missing=True)
    dataset, expected = prepare(TRAIN, recipe, second), prepare(TRAIN, recipe)
    assert dataset.X_test.index.tolist() == expected.X_test.index.tolist() != []
    assert (dataset.has_test_table, dataset.rows_read) == (False, 6)
    assert dataset.rows_to_predict.frame.equals(second)
    assert any("6 rows to predict" in note for note in dataset.notes)


def test_a_test_table_with_other_classes_is_rejected():
    with pytest.raises(DataError, match="“passed” is “1”"):
        prepare(TRAIN, test=TRAIN.assign(passed=1))


def test_losing_a_class_to_missing_values_names_the_column():
    with pytest.raises(DataError, match=r"Only “no” is left.*“age”"):
        prepare(TRAIN.assign(age=[1, np.nan, 2, np.nan, np.nan, 3]), Recipe(features=("age",)))


@pytest.mark.parametrize("recipe", [Recipe(), Recipe(target="body_mass_g"), Recipe(positive="Adelie")])
def test_the_resolved_recipe_gives_the_same_dataset(recipe):
    first = prepare(load_sample("penguins"), recipe)
    repeated = prepare(load_sample("penguins"), first.recipe)
    assert repeated.recipe == first.recipe
    assert repeated.X_train.equals(first.X_train)
    assert repeated.y_train.equals(first.y_train)


def test_rows_to_predict_are_all_kept_with_unusable_cells_missing():
    rows = new_rows(pd.DataFrame({"Town": ["ELY", "Rye"], "age": ["old", "1,200.5"]}), prepare(TRAIN, test=TRAIN))
    assert rows.isna().to_numpy().tolist() == [[True, False], [False, True]]
    assert (rows.loc[0, "town"], rows.loc[1, "age"]) == ("Ely", 1200.5)


@pytest.mark.parametrize("convert", [pl.from_pandas, pl.LazyFrame, pa.Table.from_pandas])
def test_polars_and_pyarrow_tables_are_matched_by_column_name(convert):
    reordered = convert(TRAIN[["passed", "town", "age"]])
    dataset = prepare(convert(TRAIN), test=reordered)
    expected = {"age": [20, 30, 70], "town": ["Ayr", "Ayr", "Ely"]}
    assert dataset.X_train.to_dict("list") == dataset.X_test.to_dict("list") == expected
    assert new_rows(reordered, dataset)[:3].to_dict("list") == expected
    assert read_like(io.StringIO("town,age\nELY,5\nayr,6\n"), reordered).frame["town"].tolist() == ["Ely", "Ayr"]


def test_an_object_that_is_not_a_table_is_rejected_with_its_type():
    with pytest.raises(DataError, match="of type ndarray"):
        prepare(np.eye(3))


DOSES = ["low", "High", "none"] * 8


@pytest.mark.parametrize(
    ("make_frame", "dose", "expected_levels"),
    [
        (pd.DataFrame, pd.Categorical(DOSES, ["unused", "none", "low", "High"]), ["none", "low", "High"]),
        (pd.DataFrame, pd.Categorical([2, 10, 1] * 8, [10, 1, 2], ordered=True), ["10", "1", "2"]),
        (pl.DataFrame, pl.Series(DOSES, dtype=pl.Enum(["none", "low", "High"])), ["none", "low", "High"]),
        (pd.DataFrame, ["a", "B", "c"] * 8, ["a", "B", "c"]),
        (pd.DataFrame, ["10", "9", "100"] * 8, ["9", "10", "100"]),
    ],
)
def test_a_categorical_keeps_its_level_order_and_text_is_sorted(make_frame, dose, expected_levels):
    frame = make_frame({"dose": dose, "y": [0, 1] * 12})
    dataset = prepare(frame)
    for X in (dataset.X_train, dataset.X_test, new_rows(frame, dataset)):
        assert X["dose"].cat.categories.tolist() == expected_levels
    model = LogisticRegression().fit(dataset.X_train, dataset.y_train)
    assert model.feature_names_ == [f"dose={level}" for level in expected_levels[1:]]


@pytest.mark.parametrize(("sorted_levels", "baseline"), [((), "strong Democrat"), (("party",), "independent")])
def test_a_feature_keeps_its_declared_order_unless_it_is_in_sorted_levels(sorted_levels, baseline):
    dataset = prepare(load_sample("anes96"), Recipe(target="age", sorted_levels=sorted_levels))
    assert dataset.X_train["party"].cat.categories[0] == baseline


def test_constant_columns_share_one_note():
    frame = pd.DataFrame(0, range(4), [f"p{index}" for index in range(60)]).assign(x=[1, 4, 2, 3], y=[0, 0, 1, 1])
    (note,) = prepare(frame, Recipe(test_share=0)).notes
    assert "“p4” and 55 more are not used" in note


def test_the_progress_listener_can_cancel_prepare():
    def cancel_halfway(progress):
        if progress.fraction >= 0.5:
            raise TimeoutError

    with pytest.raises(TimeoutError), observe_progress(cancel_halfway):
        prepare(TRAIN)
