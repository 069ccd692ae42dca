"""Interactions, tests of whole terms and intervals, compared with statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.stats import chi2

from logreg import DataError, LogisticRegression
from logreg.estimator.inference import validate_lr_statistic


def fit_glm(formula, X, y):
    return smf.glm(f"passed ~ {formula}", X.assign(passed=1 * (y == "yes")), family=sm.families.Binomial()).fit(
        tol=1e-12
    )


@pytest.fixture
def students_with_year(students):
    return students[0].assign(year=np.resize(["first", "second"], 200)), students[1]


@pytest.mark.parametrize(
    ("settings", "formula", "last"),
    [
        ({"interactions": [("hours", "school")]}, "hours * school + score + year", "hours*school=south"),
        ({"interactions": [("school", "year")]}, "hours + school * year + score", "school=south*year=second"),
        ({"interactions": [("score", "hours"), ("hours", "score")]}, "hours * score + school + year", "score*hours"),
        ({"interactions": [("hours", "hours")]}, "hours + I(hours**2) + school + score + year", "hours^2"),
        (
            {"interactions": [("hours", "hours")], "dropped": ["hours", "school"]},
            "I(hours**2) + score + year",
            "hours^2",
        ),
        (
            {"interactions": [("score", "score")], "degree": 2, "dropped": ["hours"]},
            "school + score + I(score**2) + year",
            "score^2",
        ),
    ],
)
def test_chosen_terms_match_the_formula(students_with_year, settings, formula, last):
    model, reference_model = (
        LogisticRegression(**settings).fit(*students_with_year),
        fit_glm(formula, *students_with_year),
    )
    table, order = model.summary().sort_values("coef"), reference_model.params.sort_values().index
    assert model.feature_names_[-1] == last
    np.testing.assert_allclose(table.coef, reference_model.params[order], 1e-6)
    np.testing.assert_allclose(table.se, reference_model.bse[order], 1e-5)
    covariance = model.covariance()[np.ix_(table.index, table.index)]
    np.testing.assert_allclose(covariance, reference_model.cov_params().loc[order, order], 1e-3)
    statistics = model.statistics()
    np.testing.assert_allclose(
        [statistics.deviance, statistics.null_deviance, statistics.bic],
        [reference_model.deviance, reference_model.null_deviance, reference_model.bic_llf],
    )


def test_an_interaction_with_a_timestamp_keeps_its_accuracy(students):
    X, y = students
    model, late = LogisticRegression(interactions=[("hours", "school")]), X.assign(hours=X.hours + 1.7e9)
    np.testing.assert_allclose(model.fit(X, y).predict_proba(X), model.fit(late, y).predict_proba(late), atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"interactions": ("hours", "score")}, "list of pairs"),
        ({"interactions": [("hours", "age")]}, "“age”"),
        ({"interactions": [("school", "school")]}, "Only a number"),
        ({"dropped": "hours"}, "list of columns"),
        ({"dropped": ["hours", "school", "score"]}, "No feature"),
    ],
)
def test_terms_that_cannot_be_made_are_rejected(students, settings, message):
    with pytest.raises(DataError, match=message):
        LogisticRegression(**settings).fit(*students)


def test_each_term_that_can_be_dropped_gets_a_likelihood_ratio_test(students_with_year):
    tests = (
        LogisticRegression(interactions=[("hours", "school")]).fit(*students_with_year).term_tests(*students_with_year)
    )
    full = fit_glm("hours * school + score + year", *students_with_year)
    smaller = ["hours * school + year", "hours * school + score", "hours + school + score + year"]
    expected = [fit_glm(formula, *students_with_year).deviance - full.deviance for formula in smaller]
    assert tests[["term", "df"]].to_numpy().tolist() == [["score", 1], ["year", 1], ["hours*school", 2]]
    np.testing.assert_allclose(tests.lr_statistic, expected, atol=1e-8)
    np.testing.assert_allclose(tests.p, chi2.sf(expected, [1, 1, 2]), 1e-6)


def test_the_test_of_an_only_column_is_against_the_intercepts(make_data, family):
    X, y = make_data(family, column_count=1)
    model = LogisticRegression(family=family).fit(X, y)
    null = np.bincount(y) @ np.log(np.bincount(y) / 300)
    [test] = model.term_tests(X, y).itertuples()
    assert test.df == (2 if family == "softmax" else 1)
    assert test.lr_statistic == pytest.approx(2 * (model.log_likelihood_ - null))


def test_a_collinear_column_stays_out_of_the_reduced_models(students):
    X, y = students
    repeated = X.assign(minutes=60 * X.hours, first_school=X.school == min(X.school))
    tests = LogisticRegression().fit(repeated, y).term_tests(repeated, y)
    reduced = ["school + score", "hours + score", "hours + school"]
    expected = [
        fit_glm(formula, X, y).deviance - fit_glm("hours + school + score", X, y).deviance for formula in reduced
    ]
    assert tests.df.tolist() == [1, 2, 1, 0, 0]
    np.testing.assert_allclose(tests.lr_statistic, [*expected, np.nan, np.nan], atol=1e-8)
    assert tests.p.isna().tolist() == [False, False, False, True, True]


def test_a_column_is_tested_when_its_square_is_excluded_as_collinear(students):
    X, y = (
        students[0].assign(late=(students[0].hours > students[0].hours.median()) * 1.0)[["score", "late"]],
        students[1],
    )
    tests = LogisticRegression(interactions=[("late", "late")]).fit(X, y).term_tests(X, y).set_index("term")
    assert tests.lr_statistic["late"] == pytest.approx(
        fit_glm("score", X, y).deviance - fit_glm("score + late", X, y).deviance
    )


def test_a_negative_likelihood_ratio_is_nan_unless_it_is_rounding_error():
    statistics = validate_lr_statistic(np.array([3.0, 1e-13, -1e-13, -1.4, np.nan]), case_count=100)
    np.testing.assert_array_equal(statistics, [3, 0, 0, np.nan, np.nan])


@pytest.mark.parametrize("family", ["binary", "softmax", "ordinal"])
def test_a_probabilitys_interval_matches_statsmodels(students, family):
    X, y = students
    model, rows = LogisticRegression(family=family, classes=["no", "yes"], interactions=[("hours", "school")]), X[5:9]
    expected = fit_glm("hours * school + score", X, y).get_prediction(rows).summary_frame(alpha=0.1)
    interval = model.fit(X, y).predict_interval(rows, level=0.9)
    assert interval.index.equals(rows.index)
    np.testing.assert_allclose(interval, expected[["mean", "mean_ci_lower", "mean_ci_upper"]], 1e-5)


def test_only_the_rows_of_a_separating_level_lose_their_interval(students):
    X, y = students
    X.loc[X.index[y == "yes"][:2], "school"] = "west"
    interval = LogisticRegression().fit(X, y).predict_interval(X)
    pd.testing.assert_series_equal(interval.low.isna(), X.school == "west", check_names=False)


def test_a_penalised_fit_has_probabilities_but_no_intervals_or_tests(students):
    model = LogisticRegression(l2=0.1).fit(*students)
    interval, tests = model.predict_interval(students[0]), model.term_tests(*students)
    np.testing.assert_allclose(interval.probability, model.predict_proba(students[0])[:, 1])
    assert interval[["low", "high"]].isna().all(axis=None)
    assert tests.df.tolist() == [1, 2, 1]
    assert tests.p.isna().all()
    assert np.isnan(model.covariance()).all()


def test_an_interval_needs_two_classes_and_a_level_below_one(make_data):
    X, y = make_data("softmax")
    with pytest.raises(DataError, match="two classes"):
        LogisticRegression().fit(X, y).predict_interval(X)
    with pytest.raises(DataError, match="level is 95"):
        LogisticRegression().fit(X, y > 0).predict_interval(X, 95)
