"""Firth's fit, compared with hand calculations and to a general optimizer."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.datasets import load_breast_cancer, load_iris

from logreg import DataError, LogisticRegression


def compute_penalised_deviance(weights, design, y):
    scores = design @ weights
    information = design.T @ (design * (expit(scores) * expit(-scores))[:, None])
    return -2 * log_expit(np.where(y, scores, -scores)).sum() - np.linalg.slogdet(information)[1]


def test_firth_on_a_two_by_two_table_adds_a_half_to_each_cell():
    model = LogisticRegression(firth=True).fit([[0], [0], [1], [1]], [0, 1, 0, 1], [7, 3, 0, 6])
    intercept = np.log(3.5 / 7.5)
    np.testing.assert_allclose(model.summary().coef, [intercept, np.log(6.5 / 0.5) - intercept], 1e-6)
    assert model.summary().se[0] == pytest.approx((10 * 3.5 / 11 * 7.5 / 11) ** -0.5, 1e-5)


def test_firth_on_separable_rows_maximises_the_penalised_likelihood_and_tests_by_it(make_data):
    X, _ = make_data(row_count=40, column_count=2)
    y, design = X[:, 0] > 0, np.insert(X, 0, 1, axis=1)
    model, full = (
        LogisticRegression(firth=True).fit(X, y),
        minimize(compute_penalised_deviance, np.zeros(3), (design, y)),
    )
    without_x2 = minimize(lambda w: compute_penalised_deviance([*w, 0], design, y), np.zeros(2))
    np.testing.assert_allclose(model.summary().coef, full.x, atol=1e-3)
    assert model.term_tests(X, y).lr_statistic[1] == pytest.approx(without_x2.fun - full.fun, abs=1e-6)
    assert model.log_likelihood_ == pytest.approx(log_expit(np.where(y, 1, -1) * (design @ full.x)).sum(), 1e-4)
    assert model.predict_interval(X).notna().all(axis=None)


@pytest.mark.parametrize(("load", "is_multimodal"), [(load_breast_cancer, True), (load_iris, False)])
def test_firth_converges_on_the_separable_samples_and_notes_local_optima(load, is_multimodal):
    X, y = load(return_X_y=True)
    model = LogisticRegression(firth=True).fit(X, y == 0)
    assert (model.converged_, model.separation_) == (True, None)
    assert ["several peaks" in note for note in model.notes_] == ([True] if is_multimodal else [])
    assert model.summary().notna().all(axis=None)


@pytest.mark.parametrize("settings", [{"optimizer": "gd"}, {"l2": 0.1}, {"family": "softmax"}])
def test_firth_is_only_an_exact_unpenalised_binary_fit(make_data, settings):
    with pytest.raises(DataError, match="firth is True"):
        LogisticRegression(firth=True, **settings).fit(*make_data())


def test_a_fit_above_the_work_limit_is_rejected(make_data):
    with pytest.raises(DataError, match="too long"):
        LogisticRegression(firth=True, degree=3).fit(*make_data(row_count=1000, column_count=20))


@pytest.mark.parametrize("gap", [0.01, 0.05])
def test_firth_finds_the_better_of_two_local_optima(gap):
    """Rows at ±1 give an optimum at a shallow slope, and rows at ±gap a better one at a steep slope."""
    X = np.array([-1, *[-gap] * 5, *[gap] * 5, 1])[:, None]
    y, design = X[:, 0] > 0, np.insert(X, 0, 1, axis=1)
    grid_minimum = min(compute_penalised_deviance([0, slope], design, y) for slope in np.geomspace(0.1, 1000, 500))
    model = LogisticRegression(firth=True).fit(X, y)
    assert compute_penalised_deviance(model.summary().coef, design, y) == pytest.approx(grid_minimum, abs=1e-3)


def test_no_reduced_model_beats_the_fit_of_the_breast_cancer_sample():
    X, y = load_breast_cancer(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    model = LogisticRegression(firth=True).fit(X, y)
    # From zeros the penalised log-likelihood stops at −27.40. −24.92 is the best of 60 random restarts.
    assert -compute_penalised_deviance(model.summary().coef, np.insert(X, 0, 1, axis=1), y) / 2 > -24.93
    assert (model.term_tests(X, y).lr_statistic > 0).all()


def test_a_reduced_model_that_beats_the_full_fit_restarts_it(monkeypatch):
    X, y = load_breast_cancer(return_X_y=True)
    monkeypatch.setattr("logreg.trainer.firth.MAX_RESTARTS", 0)
    assert (LogisticRegression(firth=True).fit(X, y).term_tests(X, y).lr_statistic > 0).all()
