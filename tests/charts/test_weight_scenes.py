import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression as ReferenceModel
from sklearn.metrics import confusion_matrix

from logreg import LogisticRegression, watch
from logreg.charts.playground_scenes import build_playground_scene, build_weights_scene
from logreg.config.links import parse_query_parameters
from logreg.experiment import Run
from logreg.experiment.named_runs import list_named_runs
from logreg.experiment.pins import Pin
from logreg.export import watch as watch_module


def create_run(data, **settings):
    return Run(parse_query_parameters({"data": data}).with_settings(settings), advise=False)


def get_bar_heights(scene, trajectory_index=0):
    trajectory = scene.trajectories[trajectory_index]
    data = scene.panes["bars"].renderer_data | trajectory.renderer_data.get("bars", {})
    return trajectory.weights[-1][0, data["columns"]] * data["scales"]


def test_bars_are_sorted_by_size_and_no_penalty_reorders_them():
    unpenalised, lasso, ridge = (
        build_weights_scene(create_run("breast_cancer", **penalty)) for penalty in ({}, {"l1": 0.1}, {"l2": 0.1})
    )
    assert (np.diff(np.abs(get_bar_heights(unpenalised))) <= 0).all()
    assert unpenalised.panes["bars"].figure == lasso.panes["bars"].figure == ridge.panes["bars"].figure
    assert np.count_nonzero(get_bar_heights(lasso)) < 10 < np.count_nonzero(get_bar_heights(ridge)) == 30


def test_bars_of_raw_columns_are_slopes_times_standard_deviations():
    run = create_run("exam", standardize=False, optimizer="newton")
    X, y = run.dataset.training_rows
    expected = ReferenceModel(alpha=0, tol=1e-10).fit((X - X.mean()) / X.std(ddof=0), y).coef_[0]
    assert get_bar_heights(build_weights_scene(run)) == pytest.approx(expected, rel=1e-4)


def test_a_pin_is_marked_on_the_bars_of_its_own_terms():
    run, pinned = create_run("gaussian", degree=2), create_run("gaussian")
    scene = build_weights_scene(run, list_named_runs(run, [Pin.from_index(0, pinned)]))
    marks = dict(zip(scene.panes["bars"].renderer_data["labels"], get_bar_heights(scene, 1), strict=True))
    x1, x2 = pinned.model.weights_[1:]
    assert marks == pytest.approx({"x1": x1, "x2": x2, "x1²": 0, "x1·x2": 0, "x2²": 0})


@pytest.mark.parametrize(("penalty", "l1_ratio", "solver"), [("l1", 1, "saga"), ("l2", 0, "lbfgs")])
def test_the_path_matches_scikit_learn(penalty, l1_ratio, solver):
    run = create_run("gaussian", rows=100, **{penalty: 0.03})
    pane, (X, y) = build_weights_scene(run).panes["path"], run.dataset.training_rows
    assert pane.renderer_data["strength"] == 0.03
    traces = {trace["name"]: trace for trace in pane.figure["data"]}
    for index in (12, 18):
        alpha = len(y) * traces["x1"]["x"][index]
        reference = ReferenceModel(
            alpha=alpha, l1_ratio=l1_ratio, solver=solver, tol=1e-8, max_iter=5_000, random_state=0
        )
        expected = reference.fit((X - X.mean()) / X.std(ddof=0), y).coef_[0]
        assert [traces[name]["y"][index] for name in X] == pytest.approx(expected, abs=1e-4)


@pytest.fixture(scope="module")
def digits_run():
    return create_run("digits", epochs=10, l1=0.001)


def test_digits_open_on_images_in_which_constant_pixels_keep_their_position(digits_run):
    encoding = build_playground_scene(digits_run).panes["images"].renderer_data["encoding"]
    assert encoding["side"] == 8
    assert encoding["pixels"].tolist() == np.flatnonzero(load_digits().data.std(axis=0)).tolist()


def test_the_confusion_matrix_and_worst_images_match_the_predictions(digits_run):
    scene, (X, y) = build_weights_scene(digits_run), digits_run.dataset.splits["Test"]
    predicted, probabilities = digits_run.model.predict(X), digits_run.model.predict_proba(X)
    np.testing.assert_array_equal(
        scene.panes["confusion"].renderer_data["counts"][-1, 0], confusion_matrix(y, predicted)
    )

    true_probabilities = np.where(predicted == y, np.inf, probabilities[np.arange(len(y)), y.cat.codes])
    rows, data = true_probabilities.argsort()[:10], scene.panes["mistakes"].renderer_data
    images, encoding = data["images"][data["indices"][-1]], data["encoding"]
    np.testing.assert_array_equal(16 * images, load_digits().data[X.index[rows]])
    design = np.insert(encoding["offsets"] + encoding["gains"] * images[:, encoding["pixels"]], 0, 1, axis=1)
    assert softmax(design @ scene.current.weights[-1].T, axis=1) == pytest.approx(probabilities[rows], abs=1e-5)


def test_a_binary_confusion_matrix_follows_the_threshold():
    run = create_run("digits", positive="8", epochs=10, l1=0.001)
    scene, (X, y) = build_weights_scene(run), run.dataset.splits["Test"]
    for index in (0, 19, 49, 98):
        expected = confusion_matrix(y == "8", run.model.probabilities(X)[:, 1] > scene.threshold.stops[index])
        np.testing.assert_array_equal(scene.panes["confusion"].renderer_data["counts"][-1, index], expected)


def test_watch_draws_dark_ink_on_a_light_background_as_the_same_images(monkeypatch):
    scenes = []
    monkeypatch.setattr(watch_module, "build_single_scene_bundle", lambda _, scene: scenes.append(scene) or ({}, {}))
    monkeypatch.setattr(watch_module, "render_replay_page", lambda *_: "")
    X, y = load_digits(return_X_y=True)
    for pixels in (X[:200], 16 - X[:200]):
        watch(LogisticRegression(optimizer="gd", epochs=3, l2=0.01).fit(pixels, y[:200]), pixels, y[:200])
    plain, inverted = (scene.panes["mistakes"].renderer_data["images"] for scene in scenes)
    np.testing.assert_array_equal(plain, inverted)


def test_products_of_pixels_are_drawn_as_bars():
    run = create_run("digits", positive="8", epochs=2, l1=0.01, features=("pixel_2_2", "pixel_3_3"), degree=2)
    assert list(build_weights_scene(run).panes) == ["bars", "path"]
