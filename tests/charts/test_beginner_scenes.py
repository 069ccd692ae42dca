"""The beginner scenes, compared with statsmodels and hand calculations."""

import numpy as np
import pytest
import statsmodels.api as sm

from logreg.charts.beginner_scenes import (
    build_beginner_question_scene,
    build_beginner_threshold_scene,
    build_beginner_training_scene,
    build_curve_shape_scene,
    build_read_off_scene,
    build_straight_line_scene,
    validate_beginner_run,
)
from logreg.config.experiment import DEFAULT_EXPERIMENT
from logreg.errors import DataError
from logreg.experiment import Run

EXAM = DEFAULT_EXPERIMENT.with_data("exam").with_settings({"test_share": 0, "optimizer": "newton", "slide": 0.7})
HOURS, PASSED = Run(EXAM).dataset.X_train["hours"].to_numpy(), (Run(EXAM).dataset.y_train == "pass").to_numpy(int)
REFERENCE_MODEL = sm.Logit(PASSED, sm.add_constant(HOURS)).fit(disp=False)


def test_straight_line_extends_to_twenty_hours():
    scene, line = build_straight_line_scene(Run(EXAM)), sm.OLS(PASSED, sm.add_constant(HOURS)).fit()
    assert scene.timeline.values[-1] == 20
    assert scene.current.series["Chance"].values[-1] == pytest.approx(line.predict([1, 20]))


def test_readout_starts_at_seven_hours():
    scene = build_read_off_scene(Run(EXAM))
    assert scene.timeline.values[scene.timeline.initial_step] == pytest.approx(7)
    assert scene.current.series["Chance"].values[scene.timeline.initial_step] == pytest.approx(
        REFERENCE_MODEL.predict([1, 7])
    )


def test_training_goes_from_a_flat_curve_to_the_fitted_one():
    renderer_data = build_beginner_training_scene(Run(EXAM)).panes["picture"].renderer_data
    assert renderer_data["curves"][0]["y"][0] == pytest.approx(0.5)
    assert renderer_data["curves"][0]["y"][-1] == pytest.approx(
        REFERENCE_MODEL.predict(sm.add_constant(renderer_data["x"])), rel=1e-5
    )


def test_flat_curve_costs_log_2_and_a_manual_fit_can_approach_the_optimum():
    flat = build_curve_shape_scene(Run(EXAM.with_settings({"steepness": 0})))
    assert flat.current.series["Your cost"].values == pytest.approx(np.log(2))
    assert flat.current.series["The lowest possible"].values == pytest.approx(-REFERENCE_MODEL.llf / 60)
    assert "better" in flat.note
    assert "Very close" in build_curve_shape_scene(Run(EXAM.with_settings({"slide": 0.5, "steepness": 5.9}))).note
    assert "as good as" in build_curve_shape_scene(Run(EXAM.with_settings({"slide": 0.5, "steepness": 3.5}))).note


def test_threshold_scene_counts_false_positives_and_false_negatives():
    scene, is_predicted_positive = build_beginner_threshold_scene(Run(EXAM)), REFERENCE_MODEL.predict() > 0.3
    column = scene.threshold.stops.searchsorted(0.3)
    assert scene.current.series["Wrong yeses"].values[0, column] == sum(is_predicted_positive & (PASSED == 0))
    assert scene.current.series["Wrong noes"].values[0, column] == sum(~is_predicted_positive & (PASSED == 1))


def test_two_features_raise():
    with pytest.raises(DataError, match="a single feature"):
        validate_beginner_run(Run(DEFAULT_EXPERIMENT))


def test_question_scene_includes_the_curve_unless_it_is_the_answer():
    renderer_data = {
        show: build_beginner_question_scene(Run(EXAM), show).panes["picture"].renderer_data
        for show in ("cut", "training", "reading")
    }
    assert renderer_data["cut"]["curves"][0]["y"][0] == pytest.approx(
        REFERENCE_MODEL.predict(sm.add_constant(renderer_data["cut"]["x"])), 1e-5
    )
    assert renderer_data["training"]["curves"][0]["y"] == pytest.approx(0.5)
    assert not renderer_data["reading"]["curves"]
