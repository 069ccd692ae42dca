"""Training with sample weights: a weight of 3 counts as three identical rows."""

from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from logreg import DataError, LogisticRegression

COUNTS = np.random.default_rng(0).integers(0, 5, 300)


@pytest.mark.parametrize(
    "settings",
    [
        {"degree": 2},
        {"l1": 0.02, "l2": 0.1, "class_weight": "balanced"},
        {"optimizer": "gd", "tolerance": 1e-3},
        {"optimizer": "momentum", "class_weight": "balanced"},
        {"optimizer": "adam", "l1": 0.01},
    ],
)
def test_weights_give_the_fit_of_repeated_rows(make_data, family, settings):
    X, y = make_data(family)
    weighted = LogisticRegression(family=family, **settings).fit(X, y, COUNTS)
    repeated = LogisticRegression(family=family, **settings).fit(X.repeat(COUNTS, axis=0), y.repeat(COUNTS))
    np.testing.assert_allclose(weighted.history_.weights, repeated.history_.weights, atol=1e-8)
    pd.testing.assert_frame_equal(weighted.summary(), repeated.summary())
    np.testing.assert_allclose(astuple(weighted.statistics()), astuple(repeated.statistics()), 1e-6)
    pd.testing.assert_frame_equal(
        weighted.term_tests(X, y, COUNTS), repeated.term_tests(X.repeat(COUNTS, axis=0), y.repeat(COUNTS))
    )


def test_a_table_of_counts_matches_statsmodels():
    X = pd.DataFrame({"ward": np.repeat([f"ward {n:02}" for n in range(12)], 2)})
    y, counts = np.resize([0, 1], 24), np.arange(5, 29)
    design = sm.add_constant(pd.get_dummies(X, drop_first=True, dtype=float))
    reference_model = sm.GLM(y, design, sm.families.Binomial(), freq_weights=counts).fit(tol=1e-12)
    table = LogisticRegression().fit(X, y, counts).summary()
    np.testing.assert_allclose(
        table[["coef", "se"]], np.column_stack([reference_model.params, reference_model.bse]), 1e-6
    )


def test_batches_of_weighted_rows_lead_to_the_weighted_optimum(make_data):
    X, y = make_data()
    counts = np.where(y == 1, 5, 1)
    model = LogisticRegression(optimizer="gd", batch_size=10, learning_rate=0.5, decay=0.999, epochs=300).fit(
        X, y, counts
    )
    assert model.weights_ == pytest.approx(model.optimum(X, y, counts).weights_, abs=0.02)
    assert model.intercept_ > model.optimum(X, y).intercept_ + 1


def test_tiny_weights_are_not_taken_for_separation(make_data):
    model = LogisticRegression().fit(*make_data(), np.full(300, 1e-9))
    assert model.separation_ is None
    np.testing.assert_allclose(model.coef_, LogisticRegression().fit(*make_data()).coef_)


@pytest.mark.parametrize("weights", [[1, 2], -COUNTS, COUNTS * np.nan, COUNTS * 0, ["many"] * 300])
def test_unusable_weights_are_rejected(make_data, weights):
    with pytest.raises(DataError, match="sample_weight"):
        LogisticRegression().fit(*make_data(), weights)
