"""Sample weights in the curves and in `watch`, against repeated rows and scikit-learn's metrics."""

import numpy as np
import pytest
from sklearn import metrics

from logreg import LogisticRegression, gaussian_data, learning_curve, training_curves, watch
from logreg.analysis.learning_curves import compute_learning_path
from logreg.export import watch as watch_module

FAMILIES = [("binary", 2), ("softmax", 3), ("ordinal", 3)]


def make_rows(class_count=2, seed=0):
    X, y = gaussian_data(rows=90, n_classes=class_count, noise=0.2, seed=seed)
    return X, y, np.random.default_rng(seed).integers(0, 3, 90) * np.where(y == y[0], 3, 1)


def repeat_rows(X, y, counts):
    indices = np.repeat(np.arange(len(y)), counts)
    return X.iloc[indices].reset_index(drop=True), y.iloc[indices].reset_index(drop=True)


@pytest.fixture
def capture_scene(monkeypatch):
    """Call `watch`, and return the scene that it bundles."""
    scenes, build_bundle = [], watch_module.build_single_scene_bundle
    monkeypatch.setattr(
        watch_module, "build_single_scene_bundle", lambda name, scene: scenes.append(scene) or build_bundle(name, scene)
    )

    def call_watch(*arguments, **options):
        watch(*arguments, **options)
        return scenes[-1]

    return call_watch


@pytest.mark.parametrize(("family", "class_count"), FAMILIES)
@pytest.mark.parametrize("scale", [1, 0.013])
def test_training_curves_match_scikit_learns_weighted_metrics(family, class_count, scale):
    X, y, counts = make_rows(class_count)
    weights = counts * scale
    model = LogisticRegression(family=family, optimizer="gd", epochs=5, class_weight="balanced").fit(X, y, weights)
    last = training_curves(model, X, y, weights).iloc[-1]
    assert last.cost == pytest.approx(metrics.log_loss(y, model.predict_proba(X), sample_weight=weights))
    assert last.accuracy == pytest.approx(metrics.accuracy_score(y, model.predict(X), sample_weight=weights))
    repeated = training_curves(model, *repeat_rows(X, y, counts)).iloc[-1]
    assert last.absolute_error == pytest.approx(scale * repeated.absolute_error)


@pytest.mark.parametrize(("family", "class_count"), FAMILIES)
def test_each_size_of_a_learning_curve_is_a_weighted_fit(family, class_count):
    (X, y, counts), test = make_rows(class_count), make_rows(class_count, seed=1)
    weights, model = counts / 7, LogisticRegression(family=family, l2=0.1)
    path = compute_learning_path(model, X, y, test, increment=25, sample_weight=weights)
    assert sorted(path.order[0]) == np.flatnonzero(weights).tolist()
    for row in path.table.itertuples():
        indices = path.order[0, : row.size]
        rows = X.iloc[indices], y.iloc[indices], weights[indices]
        assert row.train_error == pytest.approx(1 - model.fit(*rows).score(*rows))
        assert row.test_error == pytest.approx(1 - model.score(*test))


@pytest.mark.parametrize("view", ["curves", "threshold", "landscape", "learning_curve"])
def test_watch_shows_weighted_rows_as_it_shows_repeated_rows(capture_scene, view):
    training, test = make_rows(), make_rows(seed=1)
    model = LogisticRegression(optimizer="gd", epochs=20).fit(*training)
    actual = capture_scene(model, *training[:2], test, sample_weight=training[2], view=view)
    repeated = repeat_rows(*training)
    expected = capture_scene(model.fit(*repeated), *repeated, repeat_rows(*test), view=view)
    assert "(weighted)" in actual.subject
    for name, series in expected.current.series.items():
        steps = slice(-1, None) if view == "learning_curve" else slice(None)  # only the last size has the same rows
        np.testing.assert_allclose(actual.current.series[name].values[steps], series.values[steps], err_msg=name)
        assert actual.current.series[name].denominator == series.denominator
    compared_traces = {"landscape": ("landscape", 0, "z"), "threshold": ("calibration", 1, "y")}
    compared_traces |= {"learning_curve": ("curves", -1, "y")}
    if view in compared_traces:
        pane, index, key = compared_traces[view]
        values = [scene.panes[pane].figure["data"][index][key] for scene in (actual, expected)]
        np.testing.assert_allclose(*values, rtol=1e-4)
    if view == "threshold":
        assert actual.panes["roc"].title == expected.panes["roc"].title


@pytest.mark.parametrize("function", [watch, learning_curve])
def test_a_weighted_model_without_its_weights_warns(function):
    X, y, counts = make_rows()
    with pytest.warns(UserWarning, match="fitted with sample_weight"):
        function(LogisticRegression().fit(X, y, counts), X, y)


@pytest.mark.parametrize("view", watch_module.VIEWS)
def test_with_weights_has_only_those_weights_as_its_history(view):
    X, y, _ = make_rows()
    model = LogisticRegression(optimizer="gd", epochs=20, class_weight={y[0]: 2}).fit(X, y)
    changed = model.with_weights([0.5, -1, 2])
    assert changed.history_.weights.tolist() == [[0.5, -1, 2]]
    assert training_curves(changed, X, y).accuracy.tolist() == [pytest.approx(changed.score(X, y))]
    assert changed.notes_ == ["Standard errors are withheld: the weights were set by with_weights."]
    assert (changed.n_iter_.tolist(), model.n_iter_.tolist()) == ([0], [20])
    assert "90 rows" in watch(changed, X, y, view=view).html
