"""Scenes of a run whose raw terms are so large that its scores are near the limit of floating point."""

import json

import pytest

from logreg.charts.playground_scenes import build_playground_scene
from logreg.config.experiment import Experiment
from logreg.experiment import Run


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("view", "pane"), [("weights", "path"), ("landscape", "landscape")])
def test_a_huge_outlier_in_a_raw_polynomial_is_drawn(view, pane):
    experiment = Experiment(rows=30, degree=8, standardize=False, learning_rate=1000, added=(1e11, 1e11, 0), view=view)
    assert pane in json.loads(build_playground_scene(Run(experiment)).to_json())["scene"]["panes"]
