"""Conversion of cells to numbers and labels."""

import io

import numpy as np
import pytest

from logreg.datasets import read_like, read_table

NAN = np.nan


def make_file(cells, separator=";", name="x"):
    lines = [f'"{cell}"{separator}{"ab"[row % 2]}' for row, cell in enumerate(cells)]
    return io.BytesIO("\n".join([f"{name}{separator}y", *lines]).encode())


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2", "1.234,5", "1,234"], [1.5, 2, 1234.5, 1.234]),
        (["1.5", "2", "1,234.5", "1,234"], [1.5, 2, 1234.5, 1234]),
        (["1.234.567", "1.234", "12"], [1234567, 1234, 12]),
        (["1 234,5", "12\u00a0345", "1\u202f000"], [1234.5, 12345, 1000]),
        (["1'234.5", "1’000", "12,34,567"], [1234.5, 1000, 1234567]),
        (["−1.5", "–2", "(3.5)", "4.5-", "+5"], [-1.5, -2, -3.5, -4.5, 5]),
        (["$1,200.50", "-$3", "$-4", "($5.00)"], [1200.5, -3, -4, -5]),
        (["1,50 €", "€2", "3"], [1.5, 2, 3]),
        (["$5", " $-   ", "$7"], [5, 0, 7]),
        (["63.-", "CHF 1'200.–", "12.50", "4.50-"], [63, 1200, 12.5, -4.5]),
        (["63,-", "1.200,-- €", "12,50"], [63, 1200, 12.5]),
        (["'6.1'", "'-2'", "'7'"], [6.1, -2, 7]),
        (["SEK 5", "SEK 6,5", "SEK 7"], [5, 6.5, 7]),
        (["\u20101.5", "—2", "\u200e-3"], [-1.5, -2, -3]),
        ([f"{n:03}" for n in range(95, 110)], list(range(95, 110))),
        (["12%", "7.5 %", "100%"], [12, 7.5, 100]),
        (["0.25", "50%", "0.75"], [0.25, 0.5, 0.75]),
        (["1,5E-03", "2E+2", "1e−1"], [0.0015, 200, 0.1]),
        (["１２．５", " 3 ", ".5", "'7"], [12.5, 3, 0.5, 7]),
        (["1.5", "2.5", "3,5"], [1.5, 2.5, 3.5]),
        ([f"{n} kg" for n in range(12)], list(range(12))),
        ([f"{n}{(' kg', 'Kg', '')[n % 3]}" for n in range(18)], list(range(18))),
        (["1 year", *(f"{n} years" for n in range(2, 14))], list(range(1, 14))),
        (["7 / 10", "10 / 10", "7.5 / 10"], [7, 10, 7.5]),
        ([f"{n}/20" for n in range(8, 21)], list(range(8, 21))),
        (["1", "NA", "?", "", "#DIV/0!", "inf", "-Infinity", "-", "None", "1e999", "7"], [1, *[NAN] * 9, 7]),
        (["0", "1", "see above", "1", "0"], [0, 1, NAN, 1, 0]),
        (["$1", "$2", "€3", "$4"], [1, 2, NAN, 4]),
        ([*range(20), *["absent"] * 9], [*range(20), *[NAN] * 9]),
    ],
)
def test_formatted_numbers_are_parsed(cells, values):
    np.testing.assert_array_equal(read_table(make_file(cells)).frame["x"].to_numpy(), values)


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Some", "None"],
        ["None", "1", "2", "None"],
        ["+", "-", "+", "-"],
        ["A+", "A", "A-", "A"],
        ["1st", "2nd", "3rd", "1st"],
        ["0", "1", "2", "3+"] * 4,
        ["1", "2", "many", "many", "few"] * 2,
        ["10001", "02134", "00501"],
        ["001", "010", "001"],
        ["3/10", "4/10", "5/10"],
        ["120 / 80", "135 / 85", "110 / 70", "140 / 90"],
        ["N", "S", "NO", "N"],
        ["DE", "NA", "FR", "ZA", "US"],
        ["01.02.2024", "13.02.2024", "14.03.2024"],
    ],
)
def test_labels_stay_as_written(cells):
    assert read_table(make_file(cells)).frame["x"].tolist() == cells


def test_words_among_numbers_are_reported_with_their_rows():
    (note,) = read_table(make_file([1.5, 2.5, "ill", 4.5, 5.5, "approx 6", 7.5])).notes
    assert "“ill” and “approx 6” (rows 4 and 7)" in note


@pytest.mark.parametrize("variant", ["YES", "Yes.", "ｙｅｓ", "y\u200bes", "“yes”", "Y"])
def test_another_spelling_is_the_same_label_with_a_note(variant):
    table = read_table(make_file(["yes", "no", variant, "yes"]))
    assert table.frame["x"].tolist() == ["yes", "no", "yes", "yes"]
    assert "Spellings merged" in table.notes[0]


def test_composed_and_decomposed_accents_are_one_label():
    assert set(read_table(make_file(["caf\u00e9", "cafe\u0301", "tea"])).frame["x"]) == {"café", "tea"}


@pytest.mark.parametrize(
    ("separator", "expected_default", "decimal", "expected_override"),
    [(",", 1234, ",", 1.234), (";", 1.234, ".", 1234)],
)
def test_an_ambiguous_number_is_noted_and_can_be_overridden(separator, expected_default, decimal, expected_override):
    source = make_file(["1,234", "5,678"], separator)
    table = read_table(source)
    assert (table.frame["x"][0], table.decimal_assumed) == (expected_default, True)
    assert f"“1,234” was read as {expected_default}" in table.notes[0]
    assert read_table(source, decimal=decimal).frame["x"][0] == expected_override


def test_a_late_cell_determines_the_decimal_mark():
    table = read_table(make_file(["1,234"] * 300 + ["1,5"], "\t"))
    assert (table.frame["x"][0], table.decimal_assumed) == (1.234, False)


def test_a_second_file_follows_the_conventions_of_the_first():
    numbers, labels = read_table(make_file(["1,5", "2,25"], "\t")), read_table(make_file(["Yes", "No", "007"]))
    assert read_like(make_file(["1,234"], "\t"), numbers).frame["x"].tolist() == [1.234]
    assert read_like(make_file(["ill", "ill", "2"]), numbers).frame["x"].count() == 1
    assert read_like(make_file(["YES", "no"], name="X"), labels).frame["X"].tolist() == ["Yes", "No"]
    assert read_like(make_file(["007"]), labels).frame["x"].tolist() == ["007"]


def test_values_wrapped_as_text_formulas_are_unwrapped():
    frame = read_table(io.BytesIO(b'x,y\n="6.1",="no"\n="7",="yes"\n="2.5",="no"\n')).frame
    assert frame.to_dict("list") == {"x": [6.1, 7, 2.5], "y": ["no", "yes", "no"]}


def test_codes_with_a_hyphen_and_letters_are_not_negative_numbers():
    codes = [f"{100 + row}-AB" for row in range(30)]
    assert read_table(make_file(codes)).frame["x"].tolist() == codes


def test_a_long_table_has_its_notes_in_the_order_of_its_columns_and_can_be_edited():
    lines = [f"{row}.5,{row % 9},{row}" for row in range(8000)]
    lines[7000], lines[6000] = "NA,1,?", "2.5,#N/A,"
    table = read_table(io.BytesIO("\n".join(["a,b,c", *lines]).encode()))
    assert [note.split(" in ")[1] for note in table.notes] == [
        "“a”: “NA” (row 7002).",
        "“b”: “#N/A” (row 6002).",
        "“c”: “?” (row 7002).",
    ]
    assert np.flatnonzero(table.frame["c"].isna()).tolist() == [6000, 7000]
    table.frame.loc[0, "a"] = 1


def test_initials_among_the_two_words_are_those_words_in_a_second_file_too():
    table = read_table(make_file(["Male", "F", "m", "Female", "Male", "Female"]))
    assert table.frame["x"].tolist() == ["Male", "Female"] * 3
    assert read_like(make_file(["F", "M", "F"]), table).frame["x"].tolist() == ["Female", "Male", "Female"]


def test_codes_keep_their_zeros_after_a_space():
    table = read_table(io.BytesIO(b"n, zip\n1, 10001\n2, 02134\n3, 00501\n"))
    assert table.frame["zip"].tolist() == ["10001", "02134", "00501"]


@pytest.mark.parametrize("label", ["Laptop", "1"])
def test_a_group_of_columns_with_one_label_and_blanks_are_checkboxes_also_in_a_second_table(label):
    text = "Q4_1,Q4_2,remark,y\n" + f"{label},,late,0\n,{label},,1\n" * 3
    table = read_table(io.StringIO(text))
    for frame in (table.frame, read_like(io.StringIO(text), table).frame):
        assert frame.iloc[:2, :3].fillna("").to_numpy().tolist() == [["yes", "no", "late"], ["no", "yes", ""]]
