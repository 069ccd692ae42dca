"""polars, pyarrow and sparse input, and the order of a categorical column's levels."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from logreg import DataError, LogisticRegression, learning_curve, training_curves, watch

CONVERTERS = {
    "polars": pl.from_pandas,
    "polars_lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow_table": pa.Table.from_pandas,
    "arrow_batch": pa.RecordBatch.from_pandas,
}


@pytest.fixture(params=CONVERTERS)
def convert(request):
    return CONVERTERS[request.param]


def test_columns_are_matched_by_name(students, convert):
    X, y = students
    X.loc[3, "hours"] = np.nan
    reference, model = LogisticRegression().fit(X, y), LogisticRegression().fit(convert(X), convert(y.to_frame("y")))
    pd.testing.assert_frame_equal(model.summary(), reference.summary())
    reordered = convert(X.iloc[4:, ::-1].reset_index(drop=True))
    for fitted in (reference, model):
        np.testing.assert_allclose(fitted.predict_proba(reordered), reference.predict_proba(X[4:]))
    with pytest.raises(DataError, match="needs “score”"):
        model.predict(convert(X[["hours", "school"]]))


@pytest.mark.parametrize("to_column", [pl.Series, pa.array, lambda values: pa.chunked_array([values])])
def test_every_public_function_gives_what_it_gives_for_pandas(students, convert, to_column):
    X, y = students
    weights = np.arange(len(y)) % 3
    model = LogisticRegression().fit(X, y, weights)

    def compute_results(X, y, weights):
        return [
            training_curves(model, X, y, weights),
            learning_curve(model, X, y, (X, y, weights), increment=70, sample_weight=weights),
            model.term_tests(X, y, weights).set_index("term").sort_index(),
            model.predict_interval(X),
            model.score(X, y, weights),
        ]

    table, labels, column = convert(X.iloc[:, ::-1]), to_column(y.tolist()), to_column(weights.tolist())
    for actual, expected in zip(compute_results(table, labels, column), compute_results(X, y, weights), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-5)
    assert "133 rows" in watch(model, table, labels, sample_weight=column).html


@pytest.mark.parametrize("ordered", [False, True])
def test_the_baseline_is_a_categoricals_first_level_that_has_rows(students, ordered):
    X, y = students
    X["school"] = pd.Categorical(X.school, ["unused", "south", "north", "east"], ordered)
    assert LogisticRegression().fit(X, y).feature_names_[1:3] == ["school=north", "school=east"]
    model = LogisticRegression(baselines={"school": "east"}).fit(X, y)
    assert model.feature_names_[1:3] == ["school=south", "school=north"]


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        (pl.Enum(["south", "north", "east"]), ["school=north", "school=east"]),
        (pl.Categorical, ["school=north", "school=south"]),
    ],
)
def test_a_polars_enum_has_an_order_and_a_polars_categorical_is_sorted(students, dtype, expected):
    X = pl.from_pandas(students[0]).cast({"school": dtype})
    assert LogisticRegression().fit(X, students[1]).feature_names_[1:3] == expected


def test_a_polars_enum_orders_the_classes_of_an_ordinal_model(students):
    order = ["south", "east", "north"]
    y = pl.Series(students[0].school.tolist(), dtype=pl.Enum(order))
    assert LogisticRegression(family="ordinal").fit(students[0][["hours"]], y).order_.tolist() == order


@pytest.mark.parametrize("to_sparse", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array])
def test_sparse_input_gives_the_results_of_its_dense_array(make_data, to_sparse):
    X, y = make_data()
    X[np.abs(X) < 1] = 0

    def compute_results(X):
        model = LogisticRegression().fit(X, y)
        return [
            model.coef_,
            model.predict_interval(X),
            model.term_tests(X, y).lr_statistic,
            training_curves(model, X, y),
            learning_curve(model, X, y, (X, y), increment=100),
        ]

    for actual, expected in zip(compute_results(to_sparse(X)), compute_results(X), strict=True):
        np.testing.assert_allclose(actual, expected)
    assert "300 rows" in watch(LogisticRegression().fit(X, y), to_sparse(X), y).html


@pytest.mark.parametrize("shape", [(10, 2_001), (10**9, 2_000)])
def test_a_sparse_matrix_above_a_size_limit_is_rejected_before_conversion(shape):
    with pytest.raises(DataError, match=r"sparse matrix of shape .* at most 2,000 columns and 250,000,000 cells"):
        LogisticRegression().fit(sparse.coo_array(shape), [0, 1] * 5)
