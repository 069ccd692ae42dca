"""The bars of an unpenalised exact fit, which is trained on centred products."""

import numpy as np
import pytest
import statsmodels.api as sm

from logreg.charts.playground_scenes import build_playground_scene
from logreg.config.experiment import Experiment
from logreg.experiment import Run


@pytest.mark.parametrize("settings", [{}, {"standardize": False}, {"race": "optimizer"}, {"l2": 1e-10}])
def test_bars_and_outlines_are_the_slopes_of_standardised_uncentred_products(settings):
    run = Run(Experiment(data="two_clouds", noise=0.1, degree=2, optimizer="newton", view="weights", **settings))
    X, y = run.dataset.training_rows
    terms = np.column_stack([X.x1, X.x2, X.x1**2, X.x1 * X.x2, X.x2**2])
    expected = sm.Logit(y.cat.codes.to_numpy(), sm.add_constant(terms / terms.std(axis=0))).fit(disp=False).params

    scene = build_playground_scene(run)
    bars = scene.panes["bars"].renderer_data
    expected = expected[bars["columns"]]
    assert scene.current.weights[-1, 0, bars["columns"]] * bars["scales"] == pytest.approx(expected, abs=1e-3)
    assert bars["unpenalised"][:, 0] == pytest.approx(expected, abs=1e-3)
