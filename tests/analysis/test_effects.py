import numpy as np
import pandas as pd

from logreg import LogisticRegression
from logreg.analysis.effects import (
    build_typical_row,
    compute_observed_proportions,
    find_absent_combination,
    find_nearest_row,
    find_reversed_effects,
)
from tests.exam_data import PASSED, X


def test_typical_row_has_means_and_modes():
    row = build_typical_row(LogisticRegression().fit(X.assign(constant=1), PASSED), X.assign(constant=1))
    assert row.to_dict("records") == [{"hours": X.hours.mean(), "income": X.income.mean(), "sex": "male"}]


def test_observed_proportions_are_grouped_by_bin_or_level():
    positive = np.array([False, True, True, True, False])
    by_bin = compute_observed_proportions(pd.Series([0, 0.5, 5.5, 9.5, 10]), positive)
    assert by_bin.to_numpy().tolist() == [[0.25, 0.5, 2], [5.5, 1, 1], [9.75, 0.5, 2]]
    by_level = compute_observed_proportions(pd.Series(list("abbba"), dtype="category"), positive)
    assert by_level.to_numpy().tolist() == [[0, 0, 2], [1, 1, 3]]


def test_absent_combination_is_detected_and_the_nearest_row_exists():
    people = pd.DataFrame(
        {"sex": list("mmfff"), "who": ["man", "child", "woman", "woman", "child"], "deck": list("ababa")},
        dtype="category",
    ).assign(age=[30.0, 5, 28, 60, 7])
    row = {"sex": "f", "who": "man", "deck": "a", "age": 31.0}
    assert find_absent_combination(people, row) == ["sex", "who"]
    assert find_absent_combination(people, row | {"who": "woman"}) == []
    assert find_nearest_row(people, row, priority_columns=["sex"]) == {
        "sex": "f",
        "who": "woman",
        "deck": "a",
        "age": 28,
    }


def test_confounded_column_is_reported_as_reversed():
    # Students hold higher balances, so they default more often, though less often at any one balance.
    rng = np.random.default_rng(0)
    student = rng.random(2000) < 0.5
    X = pd.DataFrame({"balance": rng.normal(2 * student), "student": np.where(student, "yes", "no")})
    X["noise"] = rng.normal(size=2000)
    y = 2 * X.balance - 1.5 * student + rng.logistic(size=2000) > 1
    assert y[student].mean() > y[~student].mean()
    model = LogisticRegression().fit(X, y)
    assert find_reversed_effects(model, X, X.columns) == ["student"]
