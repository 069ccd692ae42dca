"""Expansion of multiple-choice answers."""

import io

import pytest

from logreg import read_like, read_table

ANSWERS = ["Laptop;Phone", "Phone", "", "tablet; Laptop", "Laptop", "NA"] * 2


def build_csv(answers):
    return io.StringIO("x,devices,y\n" + "".join(f'{row},"{text}",{row % 2}\n' for row, text in enumerate(answers)))


@pytest.mark.parametrize("separator", ";|,")
def test_each_choice_becomes_a_yes_or_no_column(separator):
    frame = read_table(build_csv(answer.replace(";", separator) for answer in ANSWERS)).frame
    assert frame.iloc[:6, 1:-1].fillna("").to_dict("list") == {
        "devices: Laptop": ["yes", "no", "no", "yes", "yes", ""],
        "devices: Phone": ["yes", "yes", "no", "no", "no", ""],
        "devices: tablet": ["no", "no", "no", "yes", "no", ""],
    }


def test_a_second_table_gets_the_columns_of_the_first():
    frame = read_like(build_csv(["phone", "Watch"]), read_table(build_csv(ANSWERS))).frame
    assert frame.iloc[:, 1:-1].to_numpy().tolist() == [["no", "yes", "no"], ["no", "no", "no"]]


def test_the_expansion_can_be_undone():
    (undo,) = (decision.alternative for decision in read_table(build_csv(ANSWERS)).decisions)
    assert read_table(build_csv(ANSWERS), **{undo.option: undo.value}).frame["devices"][0] == "Laptop;Phone"


@pytest.mark.parametrize(
    "labels",
    [
        ["Yes, often", "Yes, rarely", "No"],
        ["Salem, OR", "Salem, MA", "Bend, OR"],
        ["1,5", "1", "5", "2,5", "2"],
        ["late; ill", "fine", "absent"],
    ],
)
def test_other_labels_with_separators_stay_whole(labels):
    assert list(read_table(build_csv(labels * 6)).frame) == ["x", "devices", "y"]
