"""Losses and their first and second derivatives."""

import numba
import numpy as np
import pytest
from scipy.special import expit, log_softmax

from logreg import LogisticRegression
from logreg.trainer.hessian import compute_hessian
from logreg.trainer.kernels.fast_math import exp, log1p
from logreg.trainer.newton import evaluate_objective


def make_model_and_problem(make_data, family, **settings):
    X, y = make_data(family, row_count=60)
    model = LogisticRegression(family=family, optimizer="gd", init="uniform", epochs=2, **settings).fit(X, y)
    return model, model.build_problem(X, y)


def compute_central_differences(function, weights):
    return np.array([(function(weights + h) - function(weights - h)) / 2e-6 for h in 1e-6 * np.eye(len(weights))])


def test_the_cost_is_the_textbook_log_loss(make_data, family):
    model, problem = make_model_and_problem(make_data, family)
    matrix = model.to_score_matrix(model.weights_)
    scores = matrix[:, 0] + problem.X @ matrix[:, 1:].T
    log_p = log_softmax(scores, axis=1) if family == "softmax" else np.log(-np.diff(expit(scores), prepend=1, append=0))
    assert evaluate_objective(problem, model.weights_).objective == pytest.approx(
        -log_p[range(60), problem.y].mean(), 1e-12
    )


def test_the_gradient_matches_finite_differences(make_data, family):
    model, problem = make_model_and_problem(make_data, family, l2=0.3, class_weight="balanced")
    expected = compute_central_differences(
        lambda weights: evaluate_objective(problem, weights).objective, model.weights_
    )
    assert evaluate_objective(problem, model.weights_).gradient == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("l2", [0, 0.3])
def test_the_hessian_matches_finite_differences(make_data, family, l2):
    model, problem = make_model_and_problem(make_data, family, l2=l2, class_weight="balanced")
    expected = compute_central_differences(
        lambda weights: evaluate_objective(problem, weights).gradient, model.weights_
    )
    directions = np.random.default_rng(0).standard_normal((20, len(expected)))
    if family == "softmax":  # a shift common to all classes is given a curvature on purpose
        directions[:, problem.weight_indices] -= directions[:, problem.weight_indices].mean(axis=1, keepdims=True)
    assert directions @ compute_hessian(problem, model.weights_) == pytest.approx(directions @ expected, abs=1e-7)


def test_a_confident_mistake_costs_its_score_and_not_infinity():
    X, y = [[-1.0], [1.0]], [1, 0]
    model = LogisticRegression(optimizer="gd", epochs=1).fit(X, y)
    assert model.objective(X, y, [[0, 5000]]) == pytest.approx([5000])


def test_exp_and_log_agree_with_numpy_to_fifteen_digits():
    compute_both = numba.njit(lambda x: (exp(x), log1p(exp(x))))
    x = -np.concatenate([[0], np.geomspace(1e-18, 700, 3000)])
    expected = np.column_stack([np.exp(x), np.log1p(np.exp(x))])
    np.testing.assert_allclose([compute_both(value) for value in x], expected, rtol=1e-15)
