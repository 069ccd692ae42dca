"""Detection of missing codes, and the options that override it."""

import io

import pytest

from logreg import DataError, read_like, read_table

AGES = [23, 35, 41, 29, 62, 57, 33, 48, 19, 65]


def make_file(cells):
    return io.StringIO("x,y\n" + "".join(f'"{cell}",{row % 2}.5\n' for row, cell in enumerate(cells)))


def read_column(cells, **options):
    return read_table(make_file(cells), **options).frame["x"]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (AGES, [999]),
        (AGES, [-99]),
        (AGES, [-9, -9]),
        (AGES, [9999, 9998, 9998]),
        ([1, 2, 3, 4, 5] * 2, [99]),
        ([age * 9 for age in AGES], [-9, -9]),
        ([age / 10 - 4 for age in AGES], [-999.9]),
    ],
)
def test_a_code_far_from_the_other_numbers_is_missing(values, codes):
    assert read_column(values + codes).dropna().tolist() == values


@pytest.mark.parametrize(
    ("values", "code", "is_reported"),
    [
        ([age * 30 for age in AGES], 999, False),
        ([age + 30 for age in AGES], 99, False),
        ([age - 25 for age in AGES], -9, False),
        ([0] * 10, 99, False),
        (AGES, 99, True),
        ([0, 1, 2] * 4, 9, True),
        (AGES[:4], 999, True),
    ],
)
def test_a_code_near_the_other_numbers_is_kept_and_reported_if_ambiguous(values, code, is_reported):
    table = read_table(make_file([*values, code]))
    assert table.frame["x"].tolist() == [*values, code]
    assert [decision.alternative.option for decision in table.decisions] == (["missing"] if is_reported else [])


def test_missing_codes_can_be_added_and_removed():
    assert read_column([*AGES, 999], not_missing={"x": [999]}).max() == 999
    assert read_column([*AGES, "0.0", "NA"], missing={"x": 0}).dropna().tolist() == AGES
    assert read_column(["a", "b", "Unknown", "NA"], missing={"x": ["unknown"]}).count() == 2
    assert read_column(["a", "b", "NA", "?"], not_missing={"x": ["NA"]}).dropna().tolist() == ["a", "b", "NA"]


def test_a_second_file_inherits_the_codes_checkboxes_and_options_of_the_first():
    coded, checkboxes = read_table(make_file([*AGES, -9, -9])), read_table(make_file(["x", "", "x", ""]))
    assert read_like(make_file([-9, 9999, 30]), coded).frame["x"].isna().tolist() == [True, True, False]
    assert read_like(make_file([""]), checkboxes).frame["x"].tolist() == ["no"]
    assert read_like(make_file(["NA"]), read_table(make_file(["NA", "EU", "APAC"]))).frame["x"].tolist() == ["NA"]
    assert read_like(make_file(["NA", "7"]), read_table(make_file("ab"), as_written=["x"])).frame["x"].tolist() == [
        "NA",
        "7",
    ]
    assert read_like(make_file(["50%"]), read_table(make_file([0.2, 0.7]))).frame["x"].tolist() == [0.5]


def test_a_column_as_written_is_kept_cell_for_cell():
    cells = ["NA", "007", " yes", "Yes", "1,5", "'a'", "-999", "two\nlines"]
    assert read_column(cells, as_written=["x"]).tolist() == cells
    with pytest.raises(DataError, match="no column “z”"):
        read_column(cells, as_written=["z"])


@pytest.mark.parametrize(
    ("cells", "values"),
    [(["1,5", "2", "2,5", "1"], [1.5, 2, 2.5, 1]), (["1,3", "2,0", "1,7"], [1.3, 2, 1.7])],
)
def test_decimal_commas_among_decimal_points_are_not_choice_lists(cells, values):
    assert read_column(cells).tolist() == values


def test_na_among_yes_and_no_is_missing_and_one_empty_cell_is_not_a_checkbox():
    assert read_column(["YES", "NO", "NA", "NO"]).count() == 3
    assert read_column(["yes", "yes", "", "yes"]).count() == 3


@pytest.mark.parametrize(("name", "cell"), [("price", "{}.50"), ("x", "${}.50"), ("x", "{}.99")])
def test_a_price_of_99_99_is_a_number(name, cell):
    cells = [cell.format(number) for number in range(5, 20)] + ["99.99"] * 2
    table = read_table(io.StringIO(f"{name},y\n" + "".join(f"{text},{row % 2}\n" for row, text in enumerate(cells))))
    assert table.frame[name].tolist()[-2:] == [99.99, 99.99]
    assert not any("missing" in note for note in table.notes)


@pytest.mark.parametrize("numbers", [range(30), [0, 0, *range(2, 30)], [0, 5, 6, 7] * 8, [0] * 40 + [*range(60, 80)]])
def test_zeros_near_the_other_numbers_or_in_most_rows_get_no_note(numbers):
    text = "x,y\n" + "".join(f"{number},{row % 2}\n" for row, number in enumerate(numbers))
    assert read_table(io.StringIO(text)).notes == []
