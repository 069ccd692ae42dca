"""Exact fits, compared with statsmodels and scikit-learn."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model
from sklearn.preprocessing import PolynomialFeatures, scale
from statsmodels.miscmodels.ordinal_model import OrderedModel

from logreg import LogisticRegression

ANES = sm.datasets.anes96.load_pandas().data
FEATURES = ANES[["selfLR", "age", "educ", "income"]]


def assert_same_fit(model, reference_model, tolerance=1e-5):
    table = model.summary()
    assert model.log_likelihood_ == pytest.approx(reference_model.llf, abs=1e-5)
    coef, se = np.ravel(reference_model.params, "F"), np.ravel(reference_model.bse, "F")
    assert (np.abs(table.coef - coef) < tolerance * se).all()
    assert table.se.to_numpy() == pytest.approx(se, tolerance)


def test_binary_matches_statsmodels():
    model, reference_model = (
        LogisticRegression().fit(FEATURES, ANES.vote),
        sm.Logit(ANES.vote, sm.add_constant(FEATURES)).fit(),
    )
    assert_same_fit(model, reference_model)
    table, statistics = model.summary(), model.statistics()
    assert table.term.tolist() == ["(Intercept)", *FEATURES]
    np.testing.assert_allclose(
        table[["z", "p"]], np.column_stack([reference_model.tvalues, reference_model.pvalues]), 1e-4
    )
    np.testing.assert_allclose(table[["ci_low", "ci_high"]], np.exp(reference_model.conf_int()), 1e-5)
    np.testing.assert_allclose(table.odds_ratio, np.exp(reference_model.params), 1e-6)
    np.testing.assert_allclose(
        [statistics.aic, statistics.mcfadden_r2, statistics.lr_statistic, statistics.lr_df, statistics.lr_p],
        [
            reference_model.aic,
            reference_model.prsquared,
            reference_model.llr,
            reference_model.df_model,
            reference_model.llr_pvalue,
        ],
        1e-5,
    )


def test_softmax_matches_statsmodels():
    model, reference_model = (
        LogisticRegression().fit(FEATURES, ANES.PID),
        sm.MNLogit(ANES.PID, sm.add_constant(FEATURES)).fit(),
    )
    assert_same_fit(model, reference_model)
    assert model.summary()["class"].tolist() == np.repeat([1, 2, 3, 4, 5, 6], 5).tolist()
    assert model.statistics().aic == pytest.approx(reference_model.aic)


def test_ordinal_matches_statsmodels():
    model = LogisticRegression(family="ordinal").fit(FEATURES, ANES.PID)
    reference_model = OrderedModel(ANES.PID, FEATURES, distr="logit").fit(method="newton")
    table, cuts = model.summary(), reference_model.model.transform_threshold_params(reference_model.params)[1:-1]
    assert table.term.tolist() == [*FEATURES, "0|1", "1|2", "2|3", "3|4", "4|5", "5|6"]
    np.testing.assert_allclose(table.coef, [*reference_model.params[:4], *cuts], 1e-5)
    np.testing.assert_allclose(table.se[:5], reference_model.bse[:5], 1e-3)  # the later ones are of log gaps there
    np.testing.assert_allclose(model.predict_proba(FEATURES), reference_model.predict(FEATURES), atol=1e-6)
    assert model.statistics().aic == pytest.approx(reference_model.aic)


def test_text_columns_are_coded_against_their_first_sorted_level(students):
    X, y = students
    model = LogisticRegression().fit(X, y)
    design = np.column_stack([np.ones(200), X.hours, X.school == "north", X.school == "south", X.score])
    assert model.feature_names_ == ["hours", "school=north", "school=south", "score"]
    assert_same_fit(model, sm.Logit(y == "yes", design).fit())


def test_polynomial_terms_are_reported_in_the_original_units(students):
    X, y = students[0][["hours", "score"]], students[1]
    model = LogisticRegression(degree=3).fit(X, y)
    assert model.feature_names_[2:7] == ["hours^2", "hours*score", "score^2", "hours^3", "hours^2*score"]
    assert_same_fit(
        model,
        sm.GLM(y == "yes", PolynomialFeatures(3).fit_transform(X), sm.families.Binomial()).fit(tol=1e-12),
    )


def test_a_product_survives_when_its_factor_is_excluded_as_collinear(students):
    X, y = students[0].assign(south=students[0].school == "south"), students[1]
    model = LogisticRegression(degree=2).fit(X, y)
    assert "south" not in model.feature_names_
    assert "hours*south" in model.feature_names_
    design = model.encoder_.transform(X) * model.encoder_.units.scale + model.encoder_.units.centre
    assert_same_fit(model, sm.Logit(y == "yes", sm.add_constant(design)).fit())


@pytest.mark.parametrize("family", ["binary", "softmax"])
@pytest.mark.parametrize("offset", [0, 50])
def test_the_warm_start_keeps_the_accuracy(make_data, family, offset):
    X, y = make_data(family, row_count=30_000, column_count=10)
    X[:, 0] = np.arange(30_000) % 700 == 1 if offset else X[:, 0]  # a rare level that the sample misses
    model = LogisticRegression(family=family).fit(X + offset, y)
    assert_same_fit(model, sm.MNLogit(y, sm.add_constant(X + offset)).fit(), tolerance=1e-3)


def test_a_class_with_one_row_among_many_gets_a_total_probability_near_one(make_data):
    X, y = make_data(row_count=60_000)
    y = np.where(np.arange(60_000) == 5, 1, 2 * y)
    model = LogisticRegression(family="ordinal").fit(X, y)
    assert model.converged_
    assert model.predict_proba(X)[:, 1].sum() == pytest.approx(1, 0.5)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("degree", [1, 4])
@pytest.mark.parametrize("init", ["zeros", "uniform"])
def test_timestamps_and_tiny_units_change_nothing(make_data, family, standardize, degree, init):
    X, y = make_data(family, column_count=2)
    badly_scaled = X * [1e3, 1e-8] + [1.7e9, 0]
    model = LogisticRegression(family=family, degree=degree, standardize=standardize, init=init).fit(badly_scaled, y)
    reference_model = LogisticRegression(family=family, degree=degree).fit(X, y)
    assert model.converged_
    np.testing.assert_allclose(model.predict_proba(badly_scaled), reference_model.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("outlier", [1e5, 999_999_999, 1e11])
def test_a_huge_outlier_on_the_right_side_is_not_separation(make_data, outlier):
    X, y = make_data()
    expected_fit = sm.Logit(y, sm.add_constant(X)).fit()
    model = LogisticRegression().fit(np.vstack([X, [outlier, 0, 0]]), [*y, int(expected_fit.params[1] > 0)])
    assert_same_fit(model, expected_fit, tolerance=1e-3)


@pytest.mark.parametrize("family", ["binary", "softmax"])
@pytest.mark.parametrize("standardize", [True, False])
def test_l2_and_class_weights_match_scikit_learn(make_data, family, standardize):
    X, y = make_data(family)
    X = X * [1, 10, 0.1] + 3
    model = LogisticRegression(l2=0.05, class_weight="balanced", standardize=standardize).fit(X, y)
    reference_model = linear_model.LogisticRegression(
        alpha=0.05 * 300, class_weight="balanced", tol=1e-12, solver="newton-cg"
    )
    reference_model.fit(scale(X) if standardize else X, y)
    np.testing.assert_allclose(model.coef_ * (X.std(axis=0) if standardize else 1), reference_model.coef_, atol=1e-6)
    assert model.intercept_.shape == reference_model.intercept_.shape


@pytest.mark.parametrize(("l1", "l2"), [(0.03, 0), (0.03, 0.1)])
def test_l1_matches_scikit_learn_and_has_the_same_zeros(make_data, l1, l2):
    X, y = make_data(column_count=12)
    X = X.cumsum(axis=1) * np.linspace(0.2, 2, 12)
    model = LogisticRegression(l1=l1, l2=l2, standardize=False).fit(X, y)
    reference_model = linear_model.LogisticRegression(
        alpha=len(y) * (l1 + l2), l1_ratio=l1 / (l1 + l2), solver="saga", tol=1e-12, max_iter=100_000, random_state=0
    )
    np.testing.assert_allclose(model.coef_, reference_model.fit(X, y).coef_, atol=1e-6)
    assert 0 < (model.coef_ == 0).sum() == (reference_model.coef_ == 0).sum()


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    family=st.sampled_from(["binary", "softmax", "ordinal"]),
    seed=st.integers(0, 1000),
    factor=st.floats(1e-9, 1e9),
    degree=st.integers(1, 2),
)
def test_row_order_class_names_and_units_do_not_change_the_probabilities(make_data, family, seed, factor, degree):
    X, y = make_data(family, seed=seed)
    expected = LogisticRegression(family=family, degree=degree).fit(X, y).predict_proba(X)
    names, order = np.array(["z", "a", "m", "b"])[: y.max() + 1], np.random.default_rng(seed).permutation(300)
    X = X * [factor, -1, 1]
    model = LogisticRegression(family=family, degree=degree, classes=names[::-1]).fit(X[order], names[y][order])
    np.testing.assert_allclose(model.probabilities(X)[:, ::-1], expected, atol=1e-8)
    np.testing.assert_allclose(expected.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("rows", "columns", "tolerance"), [(1500, 40, 1e-5), (8000, 6, 1e-5), (4000, 60, 1e-3), (3000, 100, 1e-3)]
)
def test_reusing_a_hessian_keeps_the_accuracy(make_data, rows, columns, tolerance):
    X, y = make_data(row_count=rows, column_count=columns)
    assert_same_fit(LogisticRegression().fit(X, y), sm.Logit(y, sm.add_constant(X)).fit(), tolerance)


def test_a_wide_fit_of_correlated_columns_matches_statsmodels(make_data):
    X, y = make_data(row_count=3000, column_count=100)
    X[:, 1::2] = X[:, ::2] + 0.1 * X[:, 1::2]
    assert_same_fit(LogisticRegression().fit(X, y), sm.Logit(y, sm.add_constant(X)).fit(), 1e-3)


def test_a_weekly_cycle_in_the_rows_costs_no_extra_iterations(make_data):
    X, y = make_data(row_count=30_000, column_count=6)
    weekly = np.column_stack([X, np.arange(30_000) % 7 == 2])
    model = LogisticRegression().fit(weekly, y)
    assert model.converged_
    assert model.history_.update[-1] <= LogisticRegression().fit(X, y).history_.update[-1] + 1


def test_a_tolerance_that_stops_at_the_optimum_keeps_the_standard_errors():
    model = LogisticRegression(tolerance=1e-8).fit(FEATURES, ANES.vote)
    assert_same_fit(model, sm.Logit(ANES.vote, sm.add_constant(FEATURES)).fit())


def test_l1_with_more_terms_than_rows_meets_the_conditions_of_an_optimum():
    rng, l1 = np.random.default_rng(0), 1e-4
    X, y = rng.normal(size=(40, 150)), np.arange(40) % 2
    model = LogisticRegression(l1=l1, standardize=False).fit(X, y)
    [weights], slope = model.coef_, X.T @ (model.predict_proba(X)[:, 1] - y) / 40
    assert model.converged_
    assert slope[weights != 0] == pytest.approx(-l1 * np.sign(weights[weights != 0]), rel=1e-4)
    assert np.abs(slope[weights == 0]).max() <= l1


@pytest.mark.parametrize(("l1", "l2"), [(0.02, 0), (0.003, 0.01), (5, 0)])
@pytest.mark.parametrize("row_count", [120, 500])
def test_wide_l1_fit_satisfies_the_optimality_conditions(row_count, l1, l2):
    rng = np.random.default_rng(0)
    X = (rng.standard_normal((row_count, 300)) + rng.standard_normal((row_count, 1))) * np.logspace(-1, 1, 300)
    y, counts = X[:, -5:].sum(axis=1) / 20 + rng.logistic(size=row_count) > 0, rng.integers(1, 4, row_count)
    model = LogisticRegression(l1=l1, l2=l2, standardize=False).fit(X, y, counts)
    slopes = model.coef_[0]
    residuals = counts / counts.sum() * (1 / (1 + np.exp(-X @ slopes - model.intercept_)) - y)
    gradient = residuals @ X + l2 * slopes
    assert model.converged_
    assert abs(residuals.sum()) < 1e-7
    np.testing.assert_allclose(gradient[slopes != 0], -l1 * np.sign(slopes[slopes != 0]), atol=1e-7)
    assert (np.abs(gradient[slopes == 0]) <= l1 + 1e-7).all()
