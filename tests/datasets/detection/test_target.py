"""Detection of the target and its classes."""

import numpy as np
import pandas as pd
import pytest

from logreg import DataError
from logreg.datasets import Recipe, prepare

ROW_COUNT = 60
RNG = np.random.default_rng(0)
X = RNG.normal(size=ROW_COUNT).round(2)
GROUP = RNG.integers(1, 4, ROW_COUNT)
Y = RNG.integers(0, 2, ROW_COUNT)


def repeat_values(*values):
    return [values[row % len(values)] for row in range(ROW_COUNT)]


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"survived": Y, "class": GROUP, "x": X, "alone": repeat_values(True, False)}, "survived"),
        ({"class": GROUP, "x": X, "sporty": Y}, "sporty"),
        ({"class": GROUP, "x": X, "habitat": repeat_values(*"abcd")}, "class"),
        ({"sick": Y, "x": X, "z": X**2}, "sick"),
        ({"x": X, "y": X**2, "colour": repeat_values(*"abc")}, "colour"),
        (
            {"x": X, "sex": Y, "kind": repeat_values(*"abc"), "remark": repeat_values(None, None, None, "a", "b")},
            "kind",
        ),
        ({"x": X, "sex": Y, "kind": repeat_values(*"abc"), "site": repeat_values("here")}, "kind"),
        ({"x": X, "price": X**2}, "price"),
    ],
)
def test_the_target_is_detected_from_names_values_and_position(columns, target):
    assert prepare(pd.DataFrame(columns)).target == target


def prepare_target(values, **fields):
    return prepare(pd.DataFrame({"x": X, "y": values}), Recipe(test_share=0, **fields))


@pytest.mark.parametrize(
    "pair",
    [
        (0, 1),
        (-1, 1),
        (2, 10),
        ("no", "Yes"),
        ("nein", "ja"),
        ("None", "Mild"),
        ("not spam", "junk"),
        ("-", "+"),
    ],
)
def test_the_affirmative_label_is_the_positive_class(pair):
    assert prepare_target(repeat_values(*pair)).classes == tuple(map(str, pair))


def test_a_continuous_target_is_binarised_at_its_median_with_a_note():
    dataset = prepare_target(np.arange(ROW_COUNT) / 2)
    assert dataset.y_train.value_counts().to_dict() == {"≤ 14.5": 30, "> 14.5": 30}
    assert "cut in two at 14.5, its median" in dataset.notes[0]
    assert (prepare_target(np.arange(ROW_COUNT) / 2, cutoff=24.5).y_train == "> 24.5").sum() == 10


def test_positive_selects_one_class_versus_the_rest():
    assert prepare_target(repeat_values(*"abc"), positive="a").y_train.tolist()[:3] == ["a", "not a", "not a"]


def test_classes_are_ordered_only_if_their_order_is_known():
    assert prepare_target(repeat_values(10, 9, 8)).classes == ("8", "9", "10")
    assert prepare_target(repeat_values("High", "Low", "Medium")).classes == ("Low", "Medium", "High")
    assert prepare_target(repeat_values(*"abc"), order=("c", "a", "b")).y_train.cat.codes.tolist()[:3] == [1, 2, 0]
    unordered = prepare_target(repeat_values(*"abc"))
    assert not unordered.ordered
    assert not unordered.y_train.cat.ordered


@pytest.mark.parametrize("typo", ["yse", "yess", "Y"])
def test_a_likely_typo_is_reported_and_can_be_excluded(typo):
    values = [typo, *repeat_values("yes", "no")[1:]]
    assert any(f"“{typo}” (1 row) may be a slip for “yes”" in note for note in prepare_target(values).notes)
    assert prepare_target(values, leave_out=(typo,)).classes == ("no", "yes")


@pytest.mark.parametrize(
    ("values", "fields", "message"),
    [
        (repeat_values("yes"), {}, "only one class, “yes”"),
        (Y, {"target": "z"}, "no column “z”"),
        (Y, {"features": ("z",)}, "no column “z”"),
        (Y, {"features": ()}, "Switch on"),
        (Y, {"positive": "2"}, "no value “2”"),
        (Y, {"leave_out": ("2",)}, "no value “2”"),
        (GROUP, {"order": ("1", "2")}, "lacks “3”"),
        (X, {"cutoff": 99}, "every row in one class"),
        (repeat_values(*"ab"), {"cutoff": 1}, "holds text"),
        (np.arange(ROW_COUNT), {"target": "y", "as_text": ("y",)}, "60 classes.*cut-off"),
    ],
)
def test_an_invalid_recipe_raises_a_specific_error(values, fields, message):
    with pytest.raises(DataError, match=message):
        prepare_target(values, **fields)


def test_a_month_is_not_a_typo_of_another_month():
    assert not any("slip" in note for note in prepare_target(["mar", *repeat_values("may", "jun")[1:]]).notes)


def test_a_class_of_one_row_is_too_rare_among_two_classes_too():
    assert prepare_target(["yes", *repeat_values("no")[1:]]).notes == ["Too rare to learn: “yes” (1 row)."]


def test_an_order_may_name_a_class_that_has_no_rows():
    assert prepare_target(repeat_values(*"abd"), order=tuple("dcba")).classes == ("d", "b", "a")


def test_occasionally_is_ordered_in_the_frequency_scale():
    assert prepare_target(repeat_values("Often", "Occasionally", "Never")).classes == ("Never", "Occasionally", "Often")


def test_a_constant_timestamp_in_the_last_column_is_not_the_target():
    frame = pd.DataFrame({"quiz": X, "course total": RNG.permutation(X) + 50, "last downloaded": 1_700_000_000})
    assert prepare(frame).target == "course total"


@pytest.mark.parametrize("step", [1, -1])
def test_reversing_the_columns_keeps_a_target_that_is_named_as_a_class(step):
    frame = pd.DataFrame({"species": list("abc") * 6, "mass": range(3000, 3018), "sex": ["f", "m"] * 9})
    assert prepare(frame.iloc[:, ::step]).target == "species"


@pytest.mark.parametrize("name", ["Default_Ind", "churn_status", "target_class", "outcome_30d"])
def test_an_outcome_name_may_have_a_suffix(name):
    assert prepare(pd.DataFrame({name: [0, 1, 1] * 6, "mass": range(3000, 3018), "owner": [0, 1] * 9})).target == name
