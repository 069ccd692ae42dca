"""Detection of column kinds and features."""

import numpy as np
import pandas as pd
import pytest

from logreg.datasets import Recipe, prepare

ROW_COUNT = 60
RNG = np.random.default_rng(0)
X = RNG.normal(size=ROW_COUNT).round(2)
GROUP = RNG.integers(1, 4, ROW_COUNT)
Y = RNG.integers(0, 2, ROW_COUNT)


def repeat_values(*values):
    return [values[row % len(values)] for row in range(ROW_COUNT)]


def get_report(name, values, recipe=None):
    frame = pd.DataFrame({"x": X, "group": GROUP, name: values, "outcome": Y})
    return prepare(frame, recipe or Recipe()).columns[2]


@pytest.mark.parametrize(
    ("name", "values", "kind", "reason"),
    [
        ("who", [f"S{row}" for row in range(ROW_COUNT)], "identifier", "identifier"),
        ("n", RNG.permutation(ROW_COUNT) + 101, "identifier", "identifier"),
        ("CustomerId", RNG.integers(0, 10**6, ROW_COUNT), "identifier", "identifier"),
        ("student no.", RNG.integers(0, 10**6, ROW_COUNT), "identifier", "identifier"),
        ("patientid", RNG.choice(10**6, ROW_COUNT, replace=False), "identifier", "identifier"),
        ("comment", repeat_values("fine", None, "too fast", None, "fine"), "category", "40% empty"),
        ("when", repeat_values("3/22/82", "04/12/1981", "1/28/86"), "date", "dates"),
        ("when", repeat_values("31 Jan 2024", "Feb 3, 2024", "2024-03-01T10:00"), "date", "dates"),
        ("when", pd.date_range("2024", periods=ROW_COUNT), "date", "dates"),
        ("when", repeat_values("Jan-24", "Feb-24", "March 2024"), "date", "dates"),
        ("when", repeat_values(20240131, 20240201, 20231224), "date", "dates"),
        ("Zip code", repeat_values(2134, 10001, 90210), "identifier", "identifier"),
        ("remark", [f"seen on day {row}" for row in range(ROW_COUNT)], "free text", "free text"),
        ("deck", repeat_values("A", None, None, "B", None), "category", "60% empty"),
        ("site", repeat_values("here"), "category", "the same"),
        ("nothing", repeat_values(np.nan), "number", "empty"),
        ("alive", np.where(Y, "yes", "no"), "category", "gives the target away"),
        ("dead", 1 - Y, "number", "gives the target away"),
        ("tier", np.array(["", "c", "a", "b"])[GROUP], "category", "repeats “group”"),
        ("fahrenheit", 32 - 1.8 * X, "number", "repeats “x”"),
    ],
)
def test_an_uninformative_column_is_excluded_by_default_with_a_reason(name, values, kind, reason):
    column = get_report(name, values)
    assert (column.kind, column.used) == (kind, False)
    assert reason in column.reason


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", RNG.choice(10**6, ROW_COUNT, replace=False)),
        ("week", np.arange(ROW_COUNT)),
        ("cost per student", RNG.choice(10**4, ROW_COUNT, replace=False)),
        ("region id", RNG.integers(1, 5, ROW_COUNT)),
        ("paid", RNG.integers(0, 50, ROW_COUNT)),
        ("room number", RNG.integers(1, 6, ROW_COUNT)),
        ("squared", GROUP**2),
        ("age", repeat_values(31, 45, np.nan, 52, 28)),
        ("range", repeat_values("10-19", "20-29", "30-39")),
    ],
)
def test_an_ordinary_column_is_used(name, values):
    column = get_report(name, values)
    assert (column.used, column.reason) == (True, "")


def test_a_separating_numeric_column_is_flagged_and_used():
    column = get_report("marker", 10 * Y + RNG.random(ROW_COUNT))
    assert column.used
    assert "give the target away" in column.reason


def test_the_user_can_change_kind_and_use():
    assert get_report("n", np.arange(ROW_COUNT), Recipe(features=("n",))).used
    assert get_report("n", np.arange(ROW_COUNT), Recipe(as_number=("n",))).used
    assert get_report("code", repeat_values(1, 2, 3), Recipe(as_text=("code",))).kind == "category"
    assert get_report("size", repeat_values("1", "2", "big"), Recipe(as_number=("size",))).missing == 20


def test_missing_values_in_several_columns_drop_at_most_half_of_the_rows():
    sparse_columns = {f"g{k}": np.where(np.arange(ROW_COUNT) % 4 == k, np.nan, RNG.random(ROW_COUNT)) for k in range(4)}
    assert len(prepare(pd.DataFrame({**sparse_columns, "y": Y}), Recipe(test_share=0)).X_train) == ROW_COUNT / 2


def test_a_column_excluded_by_default_is_used_if_it_is_the_only_one():
    assert list(prepare(pd.DataFrame({"hours": np.arange(ROW_COUNT), "y": Y})).X_train) == ["hours"]


def test_an_unnamed_first_column_of_long_numbers_that_all_differ_is_an_identifier():
    frame = pd.DataFrame({"column 1": RNG.choice(10**7, ROW_COUNT, replace=False), "column 2": X, "column 3": Y})
    assert list(prepare(frame).X_train) == ["column 2"]
