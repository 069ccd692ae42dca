import numpy as np
import pytest
from scipy.special import softmax
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from logreg.charts.learning_curve_scene import build_learning_curve_scene, build_learning_curve_table
from logreg.charts.playground_scenes import build_playground_scene
from logreg.config.experiment import DEFAULT_EXPERIMENT
from logreg.experiment import Run
from logreg.experiment.fitting import get_learning_path
from logreg.experiment.reference_results import get_reference_curve, get_reference_fit
from logreg.experiment.run import create_preview_run


def create_run(data="gaussian", **settings):
    return Run(DEFAULT_EXPERIMENT.with_data(data).with_settings({"epochs": 3} | settings))


def evaluate_surface(scene, name):
    """Return the grid's coordinates (2, points) and its scores (points, scores), as the player computes them."""
    [trajectory] = [trajectory for trajectory in scene.trajectories if trajectory.name == name]
    surface = trajectory.renderer_data["picture"]["surface"]
    grid = np.meshgrid(*(np.linspace(*span, len(surface.basis)) for span in surface.spans))
    scores = np.kron(surface.basis, surface.basis) @ surface.anchors @ trajectory.weights[-1].T
    return np.reshape(grid, (2, -1)), scores


def get_readout_value(scene, label):
    assert label in [item.label for item in scene.readout]
    return scene.current.series[label].values[-1, 0]


def test_boundary_and_accuracy_of_four_features_and_three_classes_match_scikit_learn():
    run = create_run("iris", reference_model="qda", degree=2, l2=1)
    scene, (X, y) = build_playground_scene(run), run.dataset.training_rows
    expected = QuadraticDiscriminantAnalysis().fit(X, y)
    grid, scores = evaluate_surface(scene, "QDA")
    rows = X.mean().to_frame().T.iloc[np.zeros(len(scores), int)]
    rows = rows.assign(**dict(zip(scene.panes["picture"].renderer_data["names"], grid, strict=True)))
    assert softmax(scores, axis=1) == pytest.approx(expected.predict_proba(rows), abs=1e-8)
    assert get_readout_value(scene, "QDA, test") == pytest.approx(expected.score(*run.dataset.splits["Test"]))


@pytest.mark.parametrize(("positive", "sign"), [("1", 1), ("0", -1)])
def test_bayes_log_odds_use_the_true_means_and_class_shares(positive, sign):
    run = create_run(bayes_boundary=True, means=[-1, 0, 1, 0], correlation=0, balance=0.2, positive=positive)
    scene, (X, y) = build_playground_scene(run), run.dataset.splits["Test"]
    (x1, _), scores = evaluate_surface(scene, "Bayes-optimal")
    assert scores[:, 0] == pytest.approx(sign * (2 * x1 + np.log(0.2 / 0.8)))
    assert get_readout_value(scene, "Bayes-optimal, test") == pytest.approx(np.mean((X.x1 > np.log(2)) == (y == "1")))


def test_scene_says_why_a_model_is_missing():
    scene = build_playground_scene(create_run("penguins", reference_model="qda", bayes_boundary=True))
    assert "QDA cannot be fitted: a level of “island”" in scene.note
    assert "only for generated Gaussian clouds" in scene.note
    assert not {"QDA", "Bayes-optimal"} & {trajectory.name for trajectory in scene.trajectories}


def test_curve_is_fitted_to_the_same_rows_as_logistic_regression():
    run = create_run(reference_model="naive_bayes", increment=150, repeats=2, growth="error")
    X, y = run.dataset.training_rows
    prefixes = [[order[:size] for order in get_learning_path(run).order] for size in (150, 300, 400)]
    scores = [
        [GaussianNB().fit(X.iloc[i], y.iloc[i]).score(*run.dataset.splits["Test"]) for i in row] for row in prefixes
    ]
    label, expected = "Naive Bayes, test error", 1 - np.mean(scores, axis=1)
    assert build_learning_curve_scene(run).trajectories[-1].series[label].values[:, 0] == pytest.approx(expected)
    assert build_learning_curve_table(run)[label].tolist() == pytest.approx(expected)


def test_only_a_change_of_the_rows_refits_the_reference_model():
    run = create_run(reference_model="lda", increment=200, repeats=1)
    fit, curve = get_reference_fit(run), get_reference_curve(run)
    preview = create_preview_run(run, {"learning_rate": 2, "degree": 2, "l2": 0.1, "threshold": 0.3})
    assert get_reference_fit(preview) is fit
    assert get_reference_curve(preview) is curve
    assert (
        get_reference_fit(create_preview_run(run, {"separation": 0})).accuracies["Test"] < 0.7 < fit.accuracies["Test"]
    )
