"""Exact l1 fits to raw polynomial terms with an outlier, whose Hessian is singular in floating point."""

import numpy as np
import pytest
from scipy.special import expit

from logreg import LogisticRegression
from logreg.analysis import regularisation_path
from logreg.charts.compare_scenes import describe_path_gaps
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.fitting import get_quick_optimum


@pytest.mark.parametrize(
    ("degree", "l1", "outlier"),
    [(8, 1.0, (30, 30)), (8, 0.01, (30, 30)), (8, 1e-4, (30, 30)), (5, 1e-4, (30, -25)), (2, 0.01, (1e5, 1))],
)
def test_the_fit_descends_to_weights_that_meet_the_optimality_conditions(degree, l1, outlier):
    run = Run(Experiment(rows=30, degree=degree, l1=l1, standardize=False, added=(*outlier, 0)))
    model, (X, y) = run.optimum, run.dataset.training_rows
    assert model.converged_
    assert np.diff(model.objective(X, y, model.history_.weights)).max(initial=0) < 1e-6

    terms, slopes = model.encoder_.transform(X), model.coef_[0]
    residuals = expit(terms @ slopes + model.intercept_) - y.cat.codes.to_numpy()
    gradient = residuals @ terms / len(y)
    assert residuals.mean() == pytest.approx(0, abs=1e-8)
    assert np.abs(gradient).max() < 1.01 * l1
    assert gradient[slopes != 0] == pytest.approx(-l1 * np.sign(slopes[slopes != 0]), rel=0.01)


def test_the_path_omits_and_counts_unconverged_fits(make_data, monkeypatch):
    monkeypatch.setitem(regularisation_path.EXACT_FIT_PARAMETERS, "epochs", 4)
    X, y = make_data()
    path = regularisation_path.compute_regularisation_path(LogisticRegression(), X, y, None, "l1", [1e-4, 10.0])
    np.testing.assert_equal(path["x1"], [[np.nan], [0]])
    assert describe_path_gaps(path["x1"]).startswith("1 of 2 fits did not converge")


def test_an_unconverged_penalised_fit_is_not_offered_as_the_optimum(monkeypatch):
    monkeypatch.setitem(regularisation_path.EXACT_FIT_PARAMETERS, "epochs", 1)
    assert get_quick_optimum(Run(Experiment(rows=31, l1=0.00123))) is None
