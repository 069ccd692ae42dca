"""Headers that span two rows."""

import io

import pytest

from logreg import read_table

ROWS = "".join(f"{row}.5,{50 + row},{row}.25,{70 - row},{'yes' if row % 2 else 'no'}\n" for row in range(12))
TERM_NAMES = ["A hours", "A score", "B hours", "B score", "passed"]


@pytest.mark.parametrize(
    ("header", "expected_names"),
    [
        ("A,,B,,passed\nhours,score,hours,score,\n", TERM_NAMES),
        ("A,,B,,\nhours,score,hours,score,passed\n", TERM_NAMES),
        ("A,A,B,B,passed\nhours,score,hours,score,\n", TERM_NAMES),
        ("Results\n\nA,,B,,passed\nhours,score,hours,score,\n", TERM_NAMES),
        ("2025,,2026,,\nh,s,h,s,passed\n", ["2025 h", "2025 s", "2026 h", "2026 s", "passed"]),
        ("age,Marks,,,passed\n,a,b,c,\n", ["age", "a", "b", "c", "passed"]),
        ("Results,,,,\nh,s,h,s,passed\n", ["h", "s", "h (2)", "s (2)", "passed"]),
        ("A,,B,,\na,b,c,d,passed\n", ["a", "b", "c", "d", "passed"]),
        ("a,b,,d,passed\n", ["a", "b", "column 3", "d", "passed"]),
    ],
)
def test_two_rows_are_merged_only_if_one_does_not_name_every_column(header, expected_names):
    table = read_table(io.StringIO(header + ROWS))
    assert (list(table.frame), len(table.frame)) == (expected_names, 12)
    assert read_table(io.StringIO(header + ROWS), header_row=table.header_row).frame.equals(table.frame)


def test_the_merge_can_be_undone():
    text = "A,,B,,\nh,s,h,s,passed\n" + ROWS
    undo = read_table(io.StringIO(text)).decisions[0].alternative
    assert list(read_table(io.StringIO(text), **{undo.option: undo.value}).frame)[2] == "h (2)"


def test_checkbox_columns_are_found_in_a_table_without_numbers():
    rows = "Ayr,Cat,,no\nEly,,Dog,yes\nAyr,Cat,Dog,yes\nEly,,,no\n" * 3
    frame = read_table(io.StringIO("Town?,Pets?,,Happy?\nResponse,Cat,Dog,Response\n" + rows)).frame
    assert (list(frame), frame.iloc[0].tolist()) == (["Town?", "Cat", "Dog", "Happy?"], ["Ayr", "yes", "no", "no"])
