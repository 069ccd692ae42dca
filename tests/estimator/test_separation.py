"""Separation, and the other reasons to withhold standard errors."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_iris

from logreg import LogisticRegression


def test_complete_separation_names_the_separating_feature(students, family):
    X = students[0]
    y = np.digitize(X.hours, [5] if family == "binary" else [3, 7])
    model = LogisticRegression(family=family).fit(X, y)
    assert (model.separation_.complete, model.separation_.features) == (True, ("hours",))
    assert "Complete separation by “hours”" in model.notes_[-1]
    assert model.score(X, y) == 1
    assert model.summary().se.isna().all()


def test_partial_separation_names_the_separating_level(make_data, family):
    X, y = make_data(family)
    frame = pd.DataFrame(X).assign(group="common")
    frame.loc[np.flatnonzero(y == y.max())[:3], "group"] = "rare"
    model = LogisticRegression(family=family).fit(frame, y)
    assert (model.separation_.complete, model.separation_.features) == (False, ("group=rare",))
    assert not model.converged_


def test_a_combination_that_separates_is_named_without_the_noise(make_data):
    X, _ = make_data(row_count=2000, column_count=5)
    assert set(LogisticRegression().fit(X, X[:, 1] > X[:, 3]).separation_.features) == {"x2", "x4"}


@pytest.mark.parametrize("start", [[0, 1, 0], [0, 0, 1], [1, -1, 1]])
def test_a_descent_whose_boundary_runs_through_both_classes_knows_whether_they_are_separable(make_data, start):
    X, y = make_data(row_count=400, column_count=2)
    model = LogisticRegression(optimizer="gd", epochs=1, init=start)
    assert model.fit(X, y).separation_ is None
    assert model.fit(X, X[:, 1] > 0).separation_.complete


def test_setosa_is_separated_by_its_petals():
    separation = LogisticRegression().fit(*load_iris(return_X_y=True, as_frame=True)).separation_
    assert not separation.complete
    assert set(separation.features) == {"petal length (cm)", "petal width (cm)"}


@pytest.mark.parametrize("settings", [{}, {"optimizer": "gd", "epochs": 3}])
@pytest.mark.parametrize(("rows", "slope"), [(25, 3), (120, 15)])
def test_separation_detection_agrees_with_a_linear_programme_on_small_tables(rows, slope, settings):
    outcomes = set()
    for seed in range(100):
        rng = np.random.default_rng(seed)
        X = np.column_stack([rng.standard_normal(rows), np.arange(rows) < 3])
        X[:3, 0] *= 3 / slope  # far from the boundary a level is all but certain, which counts as separated
        y = slope * X[:, 0] + rng.logistic(size=rows) > 0
        margins = np.column_stack([np.ones(rows), X]) * np.where(y, 1, -1)[:, None]
        partial = linprog(-margins.sum(axis=0), -margins, np.zeros(rows), bounds=(-1, 1)).fun < -1e-7
        complete = linprog(np.zeros(3), -margins, -np.ones(rows), bounds=(None, None)).success
        separation_result = LogisticRegression(**settings).fit(X, y).separation_
        assert (separation_result is not None, bool(separation_result and separation_result.complete)) == (
            partial,
            complete,
        )
        outcomes.add((partial, complete))
    assert len(outcomes) == 3


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"l2": 0.1}, "penalty"),
        ({"l1": 0.01}, "penalty"),
        ({"class_weight": "balanced"}, "class weights"),
        ({"optimizer": "gd", "epochs": 5}, "not converged"),
        ({"epochs": 1}, "not converged"),
    ],
)
def test_misleading_standard_errors_are_withheld_with_the_reason(students, settings, reason):
    model = LogisticRegression(**settings).fit(*students)
    assert model.summary()[["se", "z", "p", "ci_low", "ci_high"]].isna().all(axis=None)
    assert model.summary().coef.notna().all()
    assert np.isnan(model.statistics().lr_p)
    assert reason in model.notes_[-1]


def test_a_converged_descent_has_newtons_standard_errors_unless_columns_are_collinear(students):
    X, y = students
    model = LogisticRegression(optimizer="gd", learning_rate=2, epochs=500)
    np.testing.assert_allclose(model.fit(X, y).summary().se, model.optimum(X, y).summary().se, 1e-6)
    assert model.fit(X.assign(minutes=60 * X.hours), y).summary().se.isna().all()


def test_a_separating_baseline_level_is_not_attributed_to_the_other_levels(students):
    X, y = students
    X.loc[X.index[y == "yes"][:3], "school"] = "central"
    assert LogisticRegression().fit(X, y).separation_.features == ("school",)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"epochs": 2}, "Allow more epochs"),
        ({"optimizer": "gd", "epochs": 2}, "Train for longer"),
        ({"optimizer": "gd", "standardize": False}, "Lower the learning rate, or standardise"),
    ],
)
def test_an_unfinished_run_gets_the_advice_that_would_finish_it(students, settings, advice):
    assert advice in LogisticRegression(**settings).fit(*students).notes_[-1]


def test_levels_that_have_both_classes_are_not_named_when_the_baseline_and_another_separate():
    X = pd.DataFrame({"group": list("a" * 4 + "b" * 10 + "c" * 10 + "d" * 10 + "e" * 4)})
    assert LogisticRegression().fit(X, [0] * 4 + [0, 1] * 15 + [0] * 4).separation_.features == ("group",)


def test_a_rare_level_of_one_class_leaves_the_other_coefficients_those_of_the_other_rows(students):
    X, y = students
    rare = X.index.isin(X.index[y == "yes"][:2])
    model = LogisticRegression().fit(X[["hours"]].assign(school=np.where(rare, "rare", "common")), y)
    expected = sm.Logit(y[~rare] == "yes", sm.add_constant(X.hours[~rare])).fit(disp=False)
    assert (model.separation_.features, model.separation_.local) == (("school=rare",), True)
    np.testing.assert_allclose(model.summary().coef[:2], expected.params, 1e-6)


@pytest.mark.parametrize("settings", [{}, {"epochs": 2}, {"optimizer": "gd", "epochs": 5}])
@pytest.mark.parametrize("load", [load_iris, load_breast_cancer])
def test_unbounded_statistics_are_withheld_for_separable_classes(load, settings):
    model = LogisticRegression(**settings).fit(*load(return_X_y=True))
    statistics = model.statistics()
    assert model.summary()[["se", "p", "odds_ratio", "ci_low"]].isna().all(axis=None)
    assert np.isnan([statistics.aic, statistics.bic, statistics.deviance, statistics.mcfadden_r2]).all()
    assert np.isfinite(statistics.null_deviance)
    assert "separation" in model.notes_[-1]


def test_a_penalty_gives_separable_classes_their_odds_ratios():
    assert LogisticRegression(l2=0.01).fit(*load_iris(return_X_y=True)).summary().odds_ratio.notna().all()


@pytest.mark.parametrize(("level", "withheld"), [("west", ["school=west"]), ("central", None)])
def test_a_rare_level_leaves_the_other_terms_their_intervals(students, level, withheld):
    X, y = students
    rare = X.index.isin(X.index[y == "yes"][:2])
    reference_model = LogisticRegression().fit(X[~rare], y[~rare])
    model = LogisticRegression().fit(X.assign(school=X.school.mask(rare, level)), y)
    table = model.summary().set_index("term")
    # Against a baseline that separates, the intercept and every level grow.
    withheld = withheld or ["(Intercept)", "school=east", "school=north", "school=south"]
    assert table.index[table.odds_ratio.isna()].tolist() == withheld
    estimable = table.dropna()
    assert len(estimable) == len(table) - len(withheld)
    np.testing.assert_allclose(estimable, reference_model.summary().set_index("term").loc[estimable.index], 1e-5)
    assert model.statistics().aic == pytest.approx(reference_model.statistics().aic + 2)


def test_a_rare_level_in_an_interaction_leaves_the_other_terms_their_intervals(students):
    X, y = students
    rare, model = X.index.isin(X.index[y == "yes"][:4]), LogisticRegression(interactions=[("hours", "school")])
    expected = model.fit(X[~rare], y[~rare]).summary().set_index("term")
    table = model.fit(X.assign(school=X.school.mask(rare, "west")), y).summary().set_index("term")
    assert table.index[table.se.isna()].tolist() == ["school=west", "hours*school=west"]
    np.testing.assert_allclose(table.dropna(), expected, 1e-5)


@pytest.mark.parametrize(("class_count", "column_count", "is_checked"), [(2, 200, True), (4, 50, False)])
def test_a_wide_descent_detects_separation_or_says_that_it_was_not_checked(class_count, column_count, is_checked):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1_500, column_count))
    y = X[:, :class_count].argmax(axis=1)  # separable by construction
    model = LogisticRegression(optimizer="gd", epochs=3).fit(X, y)
    assert (model.separation_ is not None) == is_checked
    assert ("too large to check for separation" in model.notes_[-1]) != is_checked
