"""The verdict, small multiples and equation of data with many classes."""

import numpy as np
import pytest

from logreg.charts.compare_scenes import build_sweep_scene
from logreg.charts.readout import build_equation, build_verdict
from logreg.config.links import parse_query_parameters
from logreg.experiment import Run
from logreg.experiment.comparisons import get_sweep


def create_run(**parameters):
    return Run(parse_query_parameters(parameters))


@pytest.mark.parametrize("data", ["digits", "iris"])
def test_separation_is_no_problem_while_the_test_cost_falls(data):
    verdict = build_verdict(create_run(data=data))
    assert verdict.status == "converging"
    assert "separable" in verdict.message


def test_separation_is_a_problem_once_the_run_has_separated_the_rows():
    assert build_verdict(create_run(separation="12", learning_rate="1")).status == "problem"


def test_small_multiples_of_images_draw_each_models_weights():
    run = create_run(data="digits", epochs="3")
    sweep = get_sweep(run, "learning_rate", (0.1, 0.5))
    panes = build_sweep_scene(run, sweep).panes
    for index, trial in enumerate(sweep.trials):
        assert panes[f"map{index}"].renderer == "weight_images"
        expected = trial.model.to_score_matrix(trial.model.weights_)
        np.testing.assert_allclose(panes[f"map{index}"].fixed_model.weights, expected, atol=1e-6)


@pytest.mark.parametrize(("parameters", "number_count"), [({"n_classes": "3"}, 3 * 3), ({"data": "iris"}, 1 + 4)])
def test_a_three_class_equation_omits_no_term_of_a_score(parameters, number_count):
    model = create_run(**parameters).model
    equation = build_equation(model, model.history_.weights, "y")
    assert equation.values.shape[1] == number_count
    assert "…" not in "".join(equation.literals)
