"""The S-curves' bands under Firth's fit, on rows where x = 1 always has the positive class."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import chi2

from logreg import LogisticRegression
from logreg.analysis.average_predictions import compute_average_predictions
from logreg.analysis.regression import profile_band
from logreg.analysis.regression.profile import Likelihood
from logreg.charts.model_scenes import build_s_curves_scene, describe_s_curves
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from tests.trainer.test_firth import compute_penalised_deviance

X = pd.DataFrame({"x": np.repeat([0.0, 1.0], [24, 8]), "z": np.random.default_rng(0).normal(5, 2, 32)})
Y = (X["x"] == 1) | (X["z"] + np.random.default_rng(1).logistic(size=32) > 6)


@pytest.mark.parametrize("name", ["x", "z"])
def test_the_band_is_the_range_of_the_mean_probability_over_the_likelihood_region(name):
    model, values = LogisticRegression(firth=True).fit(X, Y), np.linspace(X[name].min(), X[name].max(), 120)
    band = compute_average_predictions(model, X, name, values, Likelihood(model, X, Y, None, "test"))
    design, start = np.insert(X.to_numpy(), 0, 1, axis=1), model.summary()["coef"].to_numpy()
    max_deviance = compute_penalised_deviance(start, design, Y) + chi2.ppf(0.95, 1)
    region = {"type": "ineq", "fun": lambda weights: max_deviance - compute_penalised_deviance(weights, design, Y)}

    def find_extreme(index, sign):
        varied = np.insert(X.assign(**{name: values[index]}).to_numpy(), 0, 1, axis=1)
        return sign * minimize(lambda w: sign * expit(varied @ w).mean(), start, constraints=region, tol=1e-9).fun

    for index in (0, 65, 119):  # 65 is between two knots
        expected = [find_extreme(index, 1), find_extreme(index, -1)]
        assert [band.low[index], band.high[index]] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(("max_weights", "caption"), [(3, "profile of the penalised"), (2, "There are no bands")])
def test_a_firth_fit_has_a_profile_band_or_none_and_the_caption_says_which(max_weights, caption, monkeypatch):
    monkeypatch.setattr(profile_band, "MAX_WEIGHTS", max_weights)
    run = Run(Experiment(rows=40, estimation="firth", data_seed=max_weights))
    traces = build_s_curves_scene(run, ["x1"]).panes["curve0"].figure["data"]
    assert ("95% band" in [trace["name"] for trace in traces]) == (max_weights == 3)
    assert caption in describe_s_curves(run)
