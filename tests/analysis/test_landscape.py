import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

from logreg import LogisticRegression, gaussian_data, prepare
from logreg.analysis.landscape import compute_landscape
from logreg.datasets import SAMPLES, load_sample, ordered_data


def fit_landscape(X, y, size=41, **settings):
    model = LogisticRegression(**{"optimizer": "gd", "learning_rate": 0.5} | settings).fit(X, y)
    return model, compute_landscape(model, X, y, model.optimum(X, y), size)


def load_training_rows(name):
    rows = prepare(load_sample(name), SAMPLES[name].recipe)
    return rows.X_train, rows.y_train


def interpolate_cost(landscape, points):
    return RegularGridInterpolator((landscape.x, landscape.y), landscape.cost.T)(points)


def test_one_feature_landscape_is_the_weighted_penalized_log_loss():
    X, y = gaussian_data(balance=0.2)
    model, landscape = fit_landscape(X[["x1"]], y, 5, standardize=False, l1=0.02, l2=0.1, class_weight="balanced")
    assert (landscape.x_name, landscape.y_name) == ("Intercept", "Weight of x1")
    np.testing.assert_array_equal(landscape.path, model.history_.weights)
    counts = compute_sample_weight("balanced", y)
    for row, column in np.ndindex(5, 5):
        intercept, slope = landscape.x[column], landscape.y[row]
        loss = log_loss(y, expit(intercept + slope * X["x1"]), sample_weight=counts)
        assert landscape.cost[row, column] == pytest.approx(loss + 0.02 * abs(slope) + 0.05 * slope**2)


@pytest.mark.parametrize("rate", [0.001, 0.3, 30])
def test_with_two_features_the_axes_are_their_slopes(rate):
    model, landscape = fit_landscape(*gaussian_data(), learning_rate=rate)
    assert "x1" in landscape.x_name
    assert "x2" in landscape.y_name
    np.testing.assert_array_equal(landscape.path, model.history_.weights[:, -2:])


def test_slopes_are_not_the_axes_when_the_intercept_dominates():
    X, y = gaussian_data()
    _, landscape = fit_landscape(X + np.array([8, 0]), y, standardize=False, learning_rate=0.01)
    assert "slice" in landscape.description


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        (gaussian_data(), {}),
        (gaussian_data(), {"degree": 3, "l2": 0.01}),
        (gaussian_data(n_classes=3), {"optimizer": "adam"}),
        (ordered_data(), {"family": "ordinal"}),
        (load_training_rows("penguins"), {"l2": 0.01}),
        (load_training_rows("anes96"), {"family": "ordinal"}),
    ],
)
def test_optimum_is_the_minimum_of_the_landscape(rows, settings):
    model, landscape = fit_landscape(*rows, **settings)
    min_cost = model.objective(*rows, model.convert_weights_from(model.optimum(*rows)))[0]
    tolerance = 0.05 if "sample" in landscape.description else 0.005
    assert interpolate_cost(landscape, landscape.optimum) == pytest.approx(min_cost, abs=tolerance)
    assert landscape.cost.min() == pytest.approx(min_cost, abs=tolerance)


def test_projected_oscillation_preserves_the_cost():
    X, y = load_training_rows("breast_cancer")
    model, landscape = fit_landscape(X, y, 81, standardize=False, learning_rate=1e-4, epochs=200)
    assert landscape.optimum is None  # the rows are separable
    assert (
        np.corrcoef(interpolate_cost(landscape, landscape.path), model.objective(X, y, model.history_.weights))[0, 1]
        > 0.95
    )
    y_steps = np.diff(landscape.path[:, 1])
    assert np.mean(y_steps[1:] * y_steps[:-1] < 0) > 0.4
    assert np.median(np.abs(y_steps)) > 0.02 * np.ptp(landscape.y)


def test_many_rows_are_sampled_without_changing_the_class_balance():
    X, y = gaussian_data(rows=30_000, balance=0.02)
    model, landscape = fit_landscape(X[["x1"]], y, 81, epochs=5)
    assert "of the 30,000 rows" in landscape.description
    expected = model.objective(X, y, model.history_.weights)
    np.testing.assert_allclose(interpolate_cost(landscape, landscape.path), expected, atol=0.01)


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(
    "settings", [{"learning_rate": 1e3, "l2": 1}, {"learning_rate": 1e-9, "epochs": 1}, {"l1": 100}]
)
def test_divergent_or_stationary_path_stays_finite_and_within_the_grid(settings, degree):
    X, y = gaussian_data(rows=20)
    model = LogisticRegression(optimizer="gd", degree=degree, **settings).fit(X, y)
    landscape = compute_landscape(model, X, y, None)
    assert np.isfinite(interpolate_cost(landscape, landscape.path)).all()


@pytest.mark.parametrize("degree", [1, 2])
def test_like_reuses_the_plane_for_other_initial_weights(degree):
    X, y = gaussian_data(noise=0.1)
    model = LogisticRegression(optimizer="gd", degree=degree)
    first = compute_landscape(model.fit(X, y), X, y)
    coordinates = [first.x[5], first.y[30]]
    moved = compute_landscape(
        model.set_params(init=first.origin + coordinates @ first.axes).fit(X, y), X, y, reference=first
    )
    assert moved.path[0] == pytest.approx(coordinates)
    assert moved.cost is first.cost


@pytest.mark.parametrize(("settings", "row_count"), [({"l2": 0.3}, 500), ({}, 400)])
def test_a_reference_with_another_objective_gives_only_its_grid(settings, row_count):
    X, y = gaussian_data(500)
    _, first = fit_landscape(X[["x1"]], y, 5, standardize=False)
    X, y = X[["x1"]][:row_count], y[:row_count]
    model = LogisticRegression(optimizer="gd", standardize=False, **settings).fit(X, y)
    intercept, slope = first.x[1], first.y[3]
    expected = log_loss(y, expit(intercept + slope * X["x1"])) + settings.get("l2", 0) / 2 * slope**2
    assert compute_landscape(model, X, y, reference=first).cost[3, 1] == pytest.approx(expected)
