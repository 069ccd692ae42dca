"""Profiles and influence of Firth's fit, on rows that are nearly or wholly separable."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from logreg import LogisticRegression, compute_influence, compute_profile_contrasts


@pytest.fixture(scope="module")
def cancer_fit():
    X, y = load_breast_cancer(return_X_y=True)
    return LogisticRegression(firth=True).fit(X, y), X, y


def test_profile_is_finite_when_rounding_error_stops_the_line_search():
    rng = np.random.default_rng(15)
    row_count, column_count = rng.integers(6, 31), rng.integers(1, 5)
    X = rng.normal(size=(row_count, column_count))
    y = X @ rng.normal(size=column_count) * 3 + rng.logistic(size=row_count) > 0
    weights = rng.integers(1, 50, row_count)
    model = LogisticRegression(firth=True).fit(X, y, sample_weight=weights)
    table = compute_profile_contrasts(model, X, y, sample_weight=weights)
    assert np.isfinite(table).all(axis=None)
    assert (table["p"] < 0.05).tolist() == (table["low"] * table["high"] > 0).tolist()


def test_profile_finds_the_local_optimum_of_the_term_test(cancer_fit):
    model, X, y = cancer_fit
    worst_concavity = np.eye(31)[27]
    assert compute_profile_contrasts(model, X, y, worst_concavity)["p"][0] == pytest.approx(0.1791, abs=1e-3)


def test_largest_cooks_distance_has_the_magnitude_of_an_exact_refit(cancer_fit):
    model, X, y = cancer_fit
    distances = compute_influence(model, X, y)["cooks_distance"]
    is_kept = distances.index != distances.idxmax()
    refit = LogisticRegression(firth=True).fit(X[is_kept], y[is_kept])
    score_changes = refit.decision_function(X) - model.decision_function(X)
    expected = model.predict_proba(X).prod(axis=1) @ score_changes**2 / 31
    assert expected / 5 < distances.max() < expected * 5
