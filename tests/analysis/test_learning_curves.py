import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from logreg import DataError, LogisticRegression, gaussian_data, learning_curve
from logreg.analysis.learning_curves import compute_learning_path, describe_learning_curve
from logreg.config.experiment import Experiment
from logreg.datasets import two_clouds_data
from logreg.experiment import Run
from logreg.experiment.fitting import get_learning_path
from tests.analysis.parameters import reset_ignored_parameters

SGD = {"optimizer": "gd", "batch_size": 1, "epochs": 2, "init": "uniform"}


@pytest.mark.parametrize("settings", [{}, SGD, {"l1": 0.02}, {"degree": 2, "l2": 0.01, "standardize": False}])
@pytest.mark.parametrize(("family", "classes"), [("binary", 2), ("softmax", 3), ("ordinal", 3)])
def test_each_size_equals_a_fit_on_those_rows_alone(settings, family, classes):
    X, y = gaussian_data(rows=130, n_classes=classes, noise=0.2)
    test = gaussian_data(seed=1, n_classes=classes)
    model = LogisticRegression(family=family, class_weight="balanced", **settings)
    path = compute_learning_path(model, X, y, test, increment=40, repeats=2)
    assert path.table["size"].tolist() == [40, 80, 120, 130] * 2
    for row, weights in zip(path.table.itertuples(), np.concatenate(path.weights), strict=True):
        indices = path.order[row.repeat, : row.size]
        if (row.repeat, row.size) == (0, len(y)):  # the model's own run
            indices = np.sort(indices)
        expected_model = clone(model).set_params(seed=row.repeat).fit(X.iloc[indices], y.iloc[indices])
        np.testing.assert_allclose(
            path.model.with_weights(weights).predict_proba(X), expected_model.predict_proba(X), atol=1e-5
        )
        assert row.train_error == pytest.approx(1 - expected_model.score(X.iloc[indices], y.iloc[indices]))
        assert row.test_error == pytest.approx(1 - expected_model.score(*test))


@pytest.mark.parametrize("optimizer", ["newton", "gd"])
@pytest.mark.parametrize(("family", "classes"), [("binary", 2), ("softmax", 4), ("ordinal", 4)])
def test_classes_absent_from_a_prefix_are_not_predicted(optimizer, family, classes):
    X, y = gaussian_data(rows=80, n_classes=classes, noise=0.2)
    order = np.argsort(np.array([1, 2, 0, 3])[y.factorize(sort=True)[0]], kind="stable")
    X, y = X.iloc[order], y.iloc[order]
    path = compute_learning_path(LogisticRegression(family=family, optimizer=optimizer), X, y, shuffle=False)
    assert path.table.train_error[0] == 0
    for size, weights in zip(path.sizes, path.weights[0], strict=True):
        assert set(path.model.with_weights(weights).predict(X[:size])) <= set(y[:size])


def test_levels_absent_from_a_prefix_do_not_affect_its_fit():
    X, y = gaussian_data(rows=90)
    X, model = X.assign(town=["b", "c"] * 15 + ["a", "d"] * 30), LogisticRegression(**SGD)
    path = compute_learning_path(model, X, y, increment=30, shuffle=False)
    expected = clone(model).fit(X[:30], y[:30]).predict_proba(X[:30])
    np.testing.assert_allclose(path.model.with_weights(path.weights[0, 0]).predict_proba(X[:30]), expected)


@pytest.mark.parametrize(
    ("budget", "equivalent"),
    [("updates", {"epochs": 10}), ("optimum", {"optimizer": "newton", "epochs": 99, "batch_size": None})],
)
def test_a_budget_gives_a_small_size_more_training(budget, equivalent):
    X, y = gaussian_data()
    path = compute_learning_path(LogisticRegression(**SGD), X, y, increment=100, shuffle=False, budget=budget)
    expected = reset_ignored_parameters(LogisticRegression(**SGD | equivalent)).fit(X[:100], y[:100]).predict_proba(X)
    np.testing.assert_allclose(path.model.with_weights(path.weights[0, 0]).predict_proba(X), expected, atol=1e-9)


def test_incomplete_rows_are_excluded_and_test_error_is_nan_without_a_test_set():
    X, y = gaussian_data(rows=20)
    X.iloc[3, 0] = np.nan
    path = compute_learning_path(LogisticRegression(), X, y)
    assert sorted(path.order[0]) == [row for row in range(20) if row != 3]
    assert path.table.test_error.isna().all()


def test_two_clouds_test_error_decreases_with_size():
    model = LogisticRegression(
        **SGD, learning_rate=0.01, decay=0.999, standardize=False, classes=[1, -1], target_cost=0.01
    )
    test = two_clouds_data(rows=2000, seed=1)
    errors = (
        learning_curve(model, *two_clouds_data(), test, repeats=10, shuffle=False).groupby("size").test_error.mean()
    )
    assert errors[5] > 0.25
    assert errors[500] < 0.03


@pytest.mark.parametrize(
    "arguments",
    [{"increment": 0}, {"repeats": 0}, {"budget": "time"}, {"test": 5}, {"increment": 1, "repeats": 99}],
)
def test_invalid_or_excessive_arguments_raise(arguments):
    with pytest.raises(DataError, match=next(iter(arguments))):
        learning_curve(LogisticRegression(), *gaussian_data(), **arguments)


def test_other_model_type_raises():
    with pytest.raises(DataError, match="model is a str"):
        learning_curve("gd", [[0], [1]], [0, 1])


@pytest.mark.parametrize("settings", [{"optimizer": "gd", "epochs": 2}, {}])
def test_peak_memory_is_below_two_and_a_half_copies_of_the_encoded_table(settings):
    rng, rows = np.random.default_rng(0), 30_000
    X, y = pd.DataFrame(rng.choice(list("abcdefghijklmnopqrstu"), (rows, 5))), rng.integers(2, size=rows)
    model = LogisticRegression(**settings)
    compute_learning_path(model, X[:500], y[:500], increment=250)  # compiling takes memory too
    tracemalloc.start()
    try:
        compute_learning_path(model, X, y, increment=rows // 2, repeats=2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak / (rows * 5 * 20 * 8) < 2.5


@pytest.mark.parametrize(
    ("train_error", "test_errors", "test_row_count", "expected"),
    [
        (0.02, (0.25, 0.20), 100, "should help"),  # a gap of 0.18, with a standard error of 0.04
        (0.10, (0.20, 0.12), 100, "raised the test accuracy from 80% to 88%"),
        (0.10, (0.16, 0.15), 20, "could be chance"),  # a gap of 0.05, with a standard error of 0.08
        (0.10, (0.02, 0.11), 100, "lowered the test accuracy from 98% to 89%"),
        (0.10, (0.11, 0.11), 100, "would hardly"),
        (0.10, (np.nan, np.nan), 0, "cannot say"),
    ],
)
def test_description_states_whether_more_rows_would_help(train_error, test_errors, test_row_count, expected):
    table = pd.DataFrame({"size": [200, 400], "train_error": train_error, "test_error": test_errors})
    assert expected in describe_learning_curve(table, test_row_count)


@pytest.mark.parametrize("sizes", [[48], [40, 48]])
def test_a_curve_with_no_point_in_its_first_half_claims_no_trend(sizes):
    table = pd.DataFrame({"size": sizes, "train_error": 0.1, "test_error": 0.1})
    assert describe_learning_curve(table, 12).endswith("whether more rows would help. Try an increment of 5.")


@pytest.mark.parametrize(("row_count", "increment"), [(40, 5), (1_000, 5), (1_001, 10), (120_000, 1_000)])
def test_the_default_increment_gives_at_most_200_sizes(row_count, increment):
    sizes = learning_curve(LogisticRegression(optimizer="gd", epochs=1), *gaussian_data(rows=row_count))["size"]
    assert sizes.tolist() == [*range(increment, row_count, increment), row_count]


def test_the_default_increment_gives_fewer_sizes_for_a_large_model():
    # 10,000 rows × 100 weights allow 100 sizes.
    X, y = np.random.default_rng(0).standard_normal((10_000, 99)), np.arange(10_000) % 2
    assert learning_curve(LogisticRegression(optimizer="gd", epochs=1), X, y)["size"][0] == 100


@pytest.mark.parametrize("settings", [{"batch_size": 1, "l1": 0.01}, {"batch_size": 8, "optimizer": "adam"}, {}])
@pytest.mark.parametrize(("family", "classes"), [("binary", 2), ("softmax", 3), ("ordinal", 3)])
def test_descents_that_share_their_setup_equal_separate_weighted_fits(settings, family, classes):
    X, y = gaussian_data(rows=90, n_classes=classes, noise=0.2)
    model = LogisticRegression(**{"family": family, "optimizer": "gd", "epochs": 3} | settings)
    counts = 1 + np.arange(90) % 3
    path = compute_learning_path(model, X, y, increment=30, shuffle=False, sample_weight=counts)
    for size, weights in zip(path.sizes, path.weights[0], strict=True):
        expected = clone(model).fit(X[:size], y[:size], counts[:size]).predict_proba(X)
        assert path.model.with_weights(weights).predict_proba(X) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("settings", [{}, {"batch_size": 8}, {"optimizer": "newton", "epochs": 2}])
def test_last_size_equals_the_run_with_explicit_initial_weights(settings):
    run = Run(Experiment(**{"epochs": 10, "start": (0.0007804, 4.584, -2.651), "repeats": 1} | settings))
    last = get_learning_path(run).table.iloc[-1]
    assert 1 - last.train_error == pytest.approx(run.model.score(*run.dataset.training_rows))
    assert 1 - last.test_error == pytest.approx(run.model.score(*run.dataset.splits["Test"]))
    np.testing.assert_allclose(get_learning_path(run).weights[0, -1], run.model.weights_)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(
    ("family", "class_count", "init"),
    [("binary", 2, [1, 2, -3, 4]), ("softmax", 3, np.sin(np.arange(12))), ("ordinal", 3, [1, -1, 2, -3, 4])],
)
def test_every_size_starts_from_the_same_scores(family, class_count, init, standardize):
    X, y = gaussian_data(rows=90, n_classes=class_count)
    X = X.assign(late=np.maximum(np.arange(90), 40) / 50)  # constant in the first size
    settings = {"optimizer": "gd", "learning_rate": 1e-12, "epochs": 1, "init": init, "standardize": standardize}
    path = compute_learning_path(
        LogisticRegression(family=family, **settings), X, y, increment=30, repeats=2, shuffle=False
    )
    expected = path.model.with_weights(init).scores(X)
    for size, weights in zip(path.sizes, path.weights[1], strict=True):
        np.testing.assert_allclose(path.model.with_weights(weights).scores(X[:size]), expected[:size], atol=1e-8)


@pytest.mark.parametrize("optimizer", ["newton", "gd"])
@pytest.mark.parametrize(("family", "init"), [("softmax", np.sin(np.arange(9))), ("ordinal", [1, -1, 2, -3])])
def test_init_and_class_weights_apply_while_classes_are_absent_or_terms_collinear(optimizer, family, init):
    X, y = gaussian_data(rows=60, n_classes=3, noise=0.3)
    labels = sorted(set(y))
    y = pd.Series([*labels[1:] * 10, *y[20:]])
    settings = {"family": family, "optimizer": optimizer, "epochs": 3_000, "class_weight": {labels[2]: 4}}
    path = compute_learning_path(LogisticRegression(init=init, **settings), X, y, increment=2, shuffle=False)
    expected_model = LogisticRegression(class_weight={labels[2]: 4}).fit(X[:20], y[:20])
    actual = path.model.with_weights(path.weights[0, 9]).predict_proba(X[:20])
    np.testing.assert_allclose(actual[:, 1:], expected_model.predict_proba(X[:20]), atol=0.01)
