"""Values that are exactly 0 in theory are reported without floating-point residue."""

import numpy as np
import pandas as pd
import pytest

from logreg import LogisticRegression
from logreg.analysis.effects import predict_row
from logreg.analysis.worked_step import compute_worked_step
from logreg.charts.readout import build_equation
from logreg.reporting.equation import format_equations
from logreg.reporting.odds import compute_odds_effects
from logreg.reporting.summary_tables import build_coefficient_table, format_coefficient_cells, format_statistics

# Symmetric about x = 0, with every row at both values of z: the intercept and z's coefficient are exactly 0.
X = pd.DataFrame([(x, z) for x in (-0.7, -0.3, -0.1, 0.1, 0.3, 0.7) for z in (0.1, 0.7)], columns=["x", "z"])
Y = np.repeat([0, 0, 1, 0, 1, 1], 2)


@pytest.mark.parametrize("settings", [{}, {"l2": 0.1}, {"optimizer": "gd"}, {"interactions": [("x", "z")]}])
def test_a_coefficient_that_is_zero_by_symmetry_is_reported_as_zero(settings):
    model = LogisticRegression(**settings).fit(X, Y)
    [(_, cells)] = format_coefficient_cells(build_coefficient_table(model), 5)
    assert set(cells["Estimate"].drop("x")) == {"0"}
    assert "z" not in format_equations(model, X)[0].right
    assert not build_equation(model, model.history_.weights, "y").values[:, [0, 2]].any()
    assert predict_row(model, pd.DataFrame({"x": [0.0], "z": [0.4]})).scores == {"score": 0}


def test_a_tiny_coefficient_of_a_huge_column_is_kept():
    slope = LogisticRegression().fit(X, Y).coef_[0, 0]
    assert LogisticRegression().fit(X * 1e20, Y).coef_[0, 0] * 1e20 == pytest.approx(slope)


def test_an_odds_ratio_near_one_does_not_round_to_one():
    model = LogisticRegression().fit(X * 1e6, Y)
    [(_, cells)] = format_coefficient_cells(build_coefficient_table(model), 5)
    assert np.log(float(cells["Odds ratio"]["x"])) == pytest.approx(model.coef_[0, 0], 0.05)
    assert float(cells["2.5 %"]["z"]) < 1 < float(cells["97.5 %"]["z"])


def test_a_column_without_effect_has_a_statistic_of_zero_and_keeps_its_interval():
    model = LogisticRegression().fit(X[["z"]], Y)
    assert "against no terms: 0 on 1 degree of freedom, p = 1" in format_statistics(model)
    assert "by 1 (95% interval" in compute_odds_effects(model, X[["z"]]).sentence[0]


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "newton"])
def test_a_worked_step_shows_a_zero_gradient_as_zero(optimizer):
    step = compute_worked_step(LogisticRegression(optimizer=optimizer).fit(X, Y), X, Y, 2)
    assert not step.weights.set_index("term").drop("x").to_numpy().any()
    assert step.weights.set_index("term").loc["x"].all()
