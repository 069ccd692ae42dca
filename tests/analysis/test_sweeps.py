import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression as SklearnLogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import scale

from logreg import DataError, LogisticRegression, Recipe, gaussian_data, load_sample, prepare
from logreg.analysis.sweeps import (
    compute_coefficient_paths,
    find_elbow_index,
    find_epoch_elbow,
    run_rate_epoch_grid,
    run_sweep,
)
from logreg.datasets import circles_data

X, y = gaussian_data(rows=200, balance=0.3)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def create_model(**settings):
    return LogisticRegression(**{"optimizer": "gd", "epochs": 30} | settings)


def compute_reference_scores(**settings):
    """Return scikit-learn's cross-validated cost and accuracy."""
    model = create_model(**settings)
    cost = log_loss(y, cross_val_predict(model, X, y, cv=FOLDS, method="predict_proba"))
    return cost, accuracy_score(y, cross_val_predict(model, X, y, cv=FOLDS))


def test_error_is_the_standard_error_of_the_validation_losses():
    p = cross_val_predict(create_model(), X, y, cv=FOLDS, method="predict_proba")
    losses = pd.Series(-np.log(np.where(y == max(y), p[:, 1], p[:, 0])))
    assert run_sweep(create_model(), X, y, "l2", [0.0]).best.validation.cost.error == pytest.approx(losses.sem())


def test_penalties_too_weak_to_matter_tie_whatever_the_split():
    table = pd.concat(gaussian_data(), axis=1)
    for seed in range(5):
        rows = prepare(table, Recipe(target="y", data_seed=seed))
        sweep = run_sweep(LogisticRegression(), rows.X_train, rows.y_train, "l2", [0, 1e-4, 1e-3, 1])
        assert ([trial.value for trial in sweep.tied], sweep.best.value) == ([0, 1e-4, 1e-3], 1e-3)


@pytest.mark.parametrize(
    ("setting", "values"),
    [
        ("learning_rate", [0.01, 1]),
        ("batch_size", [8, None]),
        ("threshold", [0.2, 0.6]),
    ],
)
def test_each_trial_matches_a_direct_fit_and_scikit_learn_validation(setting, values):
    for trial, value in zip(run_sweep(create_model(), X, y, setting, values).trials, values, strict=True):
        expected_model = create_model(**{setting: value}).fit(X, y)
        np.testing.assert_array_equal(trial.model.weights_, expected_model.weights_)
        assert trial.curves["accuracy"].iloc[-1] == accuracy_score(y, expected_model.predict(X))
        assert (trial.validation.cost.mean, trial.validation.accuracy.mean) == pytest.approx(
            compute_reference_scores(**{setting: value})
        )


def test_circles_choose_degree_two_though_a_higher_one_fits_the_training_rows_better():
    sweep = run_sweep(LogisticRegression(), *circles_data(rows=200, noise=0.1), "degree", [1, 2, 7])
    assert sweep.best.value == 2
    assert sweep.trials[2].curves["cost"].iloc[-1] < sweep.best.curves["cost"].iloc[-1]


def test_value_over_a_limit_is_skipped_with_its_error():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 30))).add_prefix("x")
    sweep = run_sweep(create_model(), wide, y, "degree", [1, 4])
    assert [trial.value for trial in sweep.trials] == [1]
    assert "Lower the degree" in sweep.errors[4]
    with pytest.raises(DataError, match="Lower the degree"):
        run_sweep(create_model(), wide, y, "degree", [4])


@pytest.mark.parametrize("batch_size", [None, 32])
def test_each_cell_of_the_grid_is_that_run_cross_validated(batch_size):
    grid = run_rate_epoch_grid(create_model(batch_size=batch_size), X, y, [0.001, 0.05], [2, 300, 1_000]).cells
    for cell in grid.itertuples():
        assert (cell.cost, cell.accuracy) == pytest.approx(
            compute_reference_scores(learning_rate=cell.learning_rate, epochs=cell.epochs, batch_size=batch_size)
        )
    assert grid[grid["best"]][["learning_rate", "epochs"]].to_numpy().tolist() == [[0.05, 1_000]]


def test_the_elbow_of_a_saturating_curve_is_where_its_slope_equals_the_chords():
    x = np.linspace(0, 10, 1001)
    assert x[find_elbow_index(x, 1 - np.exp(-x))] == pytest.approx(-np.log((1 - np.exp(-10)) / 10), abs=0.01)


@pytest.mark.parametrize("curve", [[1, 1, 1, 1], [4, 3, 2, 1], [1, 2, 3, 4], [0, 1, 4, 9], [0, 1]])
def test_a_curve_that_never_levels_off_has_no_elbow(curve):
    assert find_elbow_index(range(len(curve)), curve) is None


def test_most_of_the_validation_accuracy_is_gained_by_the_elbow():
    result = find_epoch_elbow(create_model(learning_rate=0.5, epochs=300), X, y)
    first, elbow_accuracy, last = (
        compute_reference_scores(learning_rate=0.5, epochs=epochs)[1] for epochs in (1, result.epoch, 300)
    )
    assert result.epoch < 150
    assert elbow_accuracy - first > 0.7 * (last - first) > 0


def test_l2_paths_match_scikit_learn():
    paths = compute_coefficient_paths(create_model(), X, y, "l2", [0.01, 1])
    assert list(paths.columns) == ["x1", "x2"]
    for l2, slopes in paths.iterrows():
        np.testing.assert_allclose(
            slopes, SklearnLogisticRegression(alpha=l2 * 200, tol=1e-10).fit(scale(X), y).coef_[0], atol=1e-5
        )


def test_l1_paths_reach_zero_where_the_penalty_exceeds_the_steepest_gradient():
    max_gradient = np.abs(scale(X).T @ (y == max(y)).to_numpy(float)).max() / len(y)
    paths = compute_coefficient_paths(create_model(), X, y, "l1", [0.99 * max_gradient, 1.01 * max_gradient])
    assert (paths != 0).sum(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize("table", [pd.concat(gaussian_data(), axis=1), load_sample("penguins").frame])
def test_best_grid_cell_is_stable_and_has_the_lowest_stable_cost(table):
    rows = prepare(table, Recipe(target="y" if "y" in table else "sex"))
    grid = run_rate_epoch_grid(
        create_model(), rows.X_train, rows.y_train, [0.1, 3, 100], [1, 10, 100, 300, 1_000]
    ).cells
    best = grid[grid["best"]].iloc[0]
    assert best["learning_rate"] < 100
    assert grid.query("learning_rate == 0.1")["steady"].all()
    assert best["cost"] < grid.query("steady")["cost"].min() + 0.001


def test_best_grid_cell_precedes_overfitting():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 100))).add_prefix("noise")
    grid = run_rate_epoch_grid(create_model(), X.join(noise), y, [0.1], [1, 10, 100, 300, 1_000]).cells
    assert grid["best"].idxmax() == grid["cost"].idxmin() < 4


def test_lowest_tied_learning_rate_is_selected():
    rows = prepare(pd.concat(gaussian_data(), axis=1))
    result = run_sweep(create_model(epochs=100), rows.X_train, rows.y_train, "learning_rate", [0.003, 3.0, 30.0])
    assert [trial.value for trial in result.tied] == [3.0, 30.0]
    assert result.best.value == 3.0


@pytest.mark.parametrize("learning_rate", [0.003, 0.01, 0.03])
def test_the_accuracy_at_the_elbow_of_a_long_run_is_that_of_the_run_that_stops_there(learning_rate):
    result = find_epoch_elbow(create_model(learning_rate=learning_rate, epochs=10_000), X, y)
    assert result.accuracy[result.epoch] == pytest.approx(
        compute_reference_scores(learning_rate=learning_rate, epochs=result.epoch)[1]
    )


@pytest.mark.parametrize(("max_work", "expected_epochs"), [(2_400 * 200, [10, 100, 200]), (1, [10, 100])])
def test_the_grid_omits_long_runs_that_exceed_its_work_limit(monkeypatch, max_work, expected_epochs):
    # An epoch takes 5 folds × 160 rows × 3 weights.
    monkeypatch.setattr("logreg.analysis.sweeps.MAX_GRID_WORK", max_work)
    grid = run_rate_epoch_grid(create_model(), X, y, [0.1], [10, 100, 200, 201])
    assert grid.cells["epochs"].tolist() == expected_epochs
    assert expected_epochs + grid.omitted_epochs == [10, 100, 200, 201]
