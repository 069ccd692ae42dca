"""Wide exact fits by L-BFGS, against Newton's method and scikit-learn."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import softmax
from sklearn import linear_model
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss

from logreg import LogisticRegression
from logreg.analysis.worked_step import compute_worked_step
from logreg.estimator import assessment, solver_choice, training
from logreg.progress import observe_progress
from logreg.trainer import newton
from logreg.trainer.hessian import compute_hessian


def make_data(row_count, column_count, class_count, signal=1.5):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((row_count, column_count)) + 0.5 * rng.standard_normal((row_count, 1))
    scores = X @ rng.standard_normal((column_count, class_count)) * signal / column_count**0.5
    return X, (softmax(scores, axis=1).cumsum(axis=1) < rng.random((row_count, 1))).sum(axis=1)


def fit_by_newton(model, *data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solver_choice, "MIN_LBFGS_EPOCHS", np.inf)
        return model.fit_copy(*data)


@pytest.fixture
def hessians(monkeypatch):
    """The Hessians that Newton's method forms."""
    results = []

    def record_hessian(*arguments):
        results.append(compute_hessian(*arguments))
        return results[-1]

    monkeypatch.setattr(newton, "compute_hessian", record_hessian)
    return results


@pytest.fixture
def low_hessian_limit(monkeypatch):
    def set_limit(limit):
        for module in (training, solver_choice, assessment):
            monkeypatch.setattr(module, "MAX_NEWTON_PARAMETERS", limit)

    return set_limit


@pytest.mark.parametrize("shape", [(500, 260, 2), (150, 300, 2), (600, 70, 4)])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"l2": 1e-6},
        {"l2": 100},
        {"class_weight": "balanced"},
        {"standardize": False},
        {"init": "uniform"},
        {"l1": 0.02, "l2": 0},
        {"l1": 0.02},
    ],
    ids=str,
)
def test_objective_matches_newton_on_weighted_badly_scaled_rows(shape, parameters, hessians):
    X, y = make_data(*shape)
    X[:, 1] = X[:, 0] + 1e-2 * X[:, 1]  # a direction of low curvature, which the last steps do not reveal
    X, sample_weight = (X + 3) * np.logspace(-3, 3, X.shape[1]), np.random.default_rng(1).integers(0, 5, len(y))
    model = LogisticRegression(**{"l2": 0.01} | parameters).fit(X, y, sample_weight)
    assert not (hessians and model.standardize)  # otherwise some penalties are so weak that Newton may have to finish
    expected = fit_by_newton(model, X, y, sample_weight)
    assert model.converged_
    assert expected.converged_
    objective, minimum = model.objective(X, y, [model.weights_, expected.weights_], sample_weight)
    assert -1e-11 < objective - minimum < 1e-7
    cost = log_loss(y, model.predict_proba(X), sample_weight=sample_weight)
    assert model.log_likelihood_ == pytest.approx(-cost * sample_weight.sum(), abs=1e-8)
    if model.l1 and shape[2] == 2:  # with l1, softmax weights are unique only up to a common shift
        np.testing.assert_array_equal(model.coef_ == 0, expected.coef_ == 0)


def test_strong_penalty_leaves_small_weights_with_their_digits():
    X, y = make_data(500, 260, 2)
    y = np.arange(len(y)) % 2  # with balanced classes, zero weights are already within the tolerance
    model = LogisticRegression(l2=1e8).fit(X, y)
    np.testing.assert_allclose(model.coef_, fit_by_newton(model, X, y).coef_, rtol=1e-3, atol=1e-15)


def test_digits_match_scikit_learn(hessians):
    X, y = load_digits(return_X_y=True)
    expected = linear_model.LogisticRegression(alpha=0.01 * len(y), solver="newton-cholesky", tol=1e-12).fit(X, y)
    model = LogisticRegression(l2=0.01, standardize=False).fit(X, y)
    assert model.converged_
    assert not hessians
    np.testing.assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=2e-3)


def test_fit_above_the_hessian_limit_matches_scikit_learn():
    X, y = make_data(300, 420, 10)
    model = LogisticRegression(l2=0.05, standardize=False).fit(X, y)
    expected = linear_model.LogisticRegression(alpha=0.05 * len(y), solver="newton-cg", tol=1e-11).fit(X, y)
    assert model.converged_
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-4)
    first_step, last_step = (compute_worked_step(model, X, y, step) for step in (0, -1))
    assert "L-BFGS" in first_step.caption
    np.testing.assert_allclose(first_step.weights["after"], model.history_.weights[1], atol=1e-9)
    assert last_step.weights["change"].abs().max() < 1e-3


def test_unfinished_fit_is_not_converged():
    model = LogisticRegression(l2=1e-4, epochs=1).fit(*make_data(300, 420, 10))
    assert not model.converged_
    assert model.n_iter_ == 1


def test_newton_continues_an_unfinished_fit(monkeypatch):
    X, y = make_data(600, 70, 4)
    model = LogisticRegression(l2=1e-4, epochs=20)
    monkeypatch.setattr("logreg.trainer.lbfgs.STEPS_PER_ITERATION", 4)
    monkeypatch.setattr("logreg.trainer.lbfgs.GAP_TOLERANCE", 1e-100)
    assert model.fit(X, y).converged_
    np.testing.assert_allclose(model.weights_, fit_by_newton(model, X, y).weights_, atol=1e-6)


def test_unpenalised_fit_above_the_limit_has_no_standard_errors(low_hessian_limit):
    X, y = make_data(600, 10, 3)
    expected = LogisticRegression().fit(X, y)
    low_hessian_limit(20)
    model = LogisticRegression().fit(X, y)
    assert model.converged_
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-6)
    assert model.summary()["se"].isna().all()
    assert "over 20 weights" in model.notes_[-1]


def test_complete_separation_above_the_limit_is_reported():
    model = LogisticRegression().fit(*make_data(500, 420, 10))
    assert not model.converged_
    assert model.separation_.complete


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("separated_count", [1, 4, 40])
def test_partial_separation_above_the_limit_is_not_converged(
    monkeypatch, low_hessian_limit, class_count, separated_count
):
    X, y = make_data(600, 10, class_count)
    X[:, 0] = 0
    X[np.flatnonzero(y == 1)[:separated_count], 0] = 1
    low_hessian_limit(5)
    monkeypatch.setattr("logreg.estimator.separation.MAX_SEPARATION_CHECK_WORK", 0)
    model = LogisticRegression().fit(X, y)
    assert not model.converged_
    assert "Add an L2 penalty" in model.notes_[-1]


def test_l1_fit_above_the_limit_meets_the_optimality_conditions():
    X, y = make_data(300, 420, 10)
    model = LogisticRegression(l1=0.03, standardize=False).fit(X, y)
    gradient, is_zero = (model.predict_proba(X) - np.eye(10)[y]).T @ X / len(y), model.coef_ == 0
    assert model.converged_
    assert 0.5 < is_zero.mean() < 1
    assert np.abs(gradient[is_zero]).max() < 0.03 + 1e-7
    np.testing.assert_allclose(gradient[~is_zero], -0.03 * np.sign(model.coef_[~is_zero]), atol=1e-7)


@pytest.mark.parametrize(("row_count", "se_tolerance"), [(1150, 1e-6), (2000, 1e-3)])
def test_unpenalised_fit_forms_one_hessian_and_matches_statsmodels(row_count, se_tolerance, hessians, monkeypatch):
    X, y = make_data(row_count, 120, 2)
    monkeypatch.setattr(solver_choice, "MIN_WARM_START_WORK", 0)
    table, expected = LogisticRegression().fit(X, y).summary(), sm.Logit(y, sm.add_constant(X)).fit(disp=False)
    assert len(hessians) == 1
    np.testing.assert_allclose(table["coef"], expected.params, atol=1e-8)
    np.testing.assert_allclose(table["se"], expected.bse, rtol=se_tolerance)


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("separated_count", [1, 40, None])
def test_separated_fit_does_not_depend_on_the_warm_start(monkeypatch, class_count, separated_count):
    X, y = make_data(600, 10, class_count)
    X[:, 0] = 0
    X[np.flatnonzero(y == 1)[:separated_count], 0] = 1
    expected = LogisticRegression().fit(X, y)
    monkeypatch.setattr(solver_choice, "MIN_WARM_START_WORK", 0)
    monkeypatch.setattr(solver_choice, "MIN_WARM_START_WEIGHTS", 0)
    model = LogisticRegression().fit(X, y)
    assert expected.separation_
    assert model.separation_ == expected.separation_
    np.testing.assert_array_equal(model.weights_, expected.weights_)


def test_fit_can_be_cancelled_between_iterations():
    reports = []

    def cancel_third_report(progress):
        reports.append(progress)
        if len(reports) == 3:
            raise InterruptedError

    with observe_progress(cancel_third_report), pytest.raises(InterruptedError) as error:
        LogisticRegression(l2=1e-4).fit(*make_data(600, 70, 4))
    assert "fit_lbfgs" in [entry.name for entry in error.traceback]
