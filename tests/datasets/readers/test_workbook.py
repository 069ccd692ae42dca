"""xlsx, xls and ods. The workbooks in ../libreoffice were saved by LibreOffice Calc."""

import datetime
import io
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import Workbook

from logreg import DataError
from logreg.datasets import prepare, read_like, read_table
from logreg.limits import MAX_FILE_BYTES

FIXTURE_DIRECTORY = Path(__file__).parents[1]
CLEAN_FRAME = pd.read_csv(FIXTURE_DIRECTORY / "awkward" / "clean.csv")
ROWS = [["hours", "score", "passed"], [1.234, 58, "no"], [8.125, 61, "yes"], [7.5, 60, "yes"]]


def build_workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def read_workbook(book, **options):
    book.save(file := io.BytesIO())
    return read_table(file, **options)


def test_a_table_is_found_on_a_later_sheet_and_offset_from_a1():
    book = build_workbook(Cover=[["Results"], ["by", "the office"]], Empty=[], Marks=ROWS)
    book["Marks"].move_range("A1:C4", rows=4, cols=2)
    book["Marks"]["B2"] = "Autumn"
    table = read_workbook(book)
    assert [list(table.frame), *table.frame.to_numpy().tolist()] == ROWS
    assert (table.sheets, table.sheet, table.header_row) == (("Cover", "Empty", "Marks"), "Marks", 5)


def test_the_sheet_can_be_given():
    book = build_workbook(Train=ROWS, Test=ROWS[:3])
    assert (len(read_workbook(book).frame), len(read_workbook(book, sheet="Test").frame)) == (3, 2)
    with pytest.raises(DataError, match=r"no sheet “Other”. Choose from “Train” and “Test”"):
        read_workbook(book, sheet="Other")


def test_a_stored_number_does_not_depend_on_the_decimal_mark():
    table = read_workbook(build_workbook(Marks=ROWS[:3]), decimal=",")
    assert (table.frame["hours"].tolist(), table.decimal_assumed) == ([1.234, 8.125], False)


@pytest.mark.parametrize("mark", ".,")
def test_a_mark_in_a_text_cell_groups_thousands_with_a_note(mark):
    rows = [["age", "income", "y"], [36, f"63{mark}491", "yes"], [21, f"55{mark}293", "no"], [20, 950, "no"]]
    table = read_workbook(build_workbook(Pay=rows))
    assert (table.frame["income"].tolist(), table.decimal_assumed) == ([63491, 55293, 950], True)


def test_errors_dates_booleans_and_merged_cells_are_parsed():
    rows = [[datetime.date(2024, 1, day), day / 4, "a", day % 2 == 0] for day in range(1, 7)]
    book = build_workbook(Marks=[["day", "x", "group", "ok"], *rows])
    book["Marks"]["B3"], book["Marks"]["C5"] = "#DIV/0!", "b"
    book["Marks"].merge_cells("C5:C7")
    table = read_workbook(book)
    assert table.notes == ["Treated as missing in “x”: “#DIV/0!” (row 3)."]
    assert table.frame["group"].tolist() == list("aaabbb")
    dataset = prepare(table)
    assert (dataset.columns[0].kind, dataset.classes) == ("date", ("False", "True"))


@pytest.mark.parametrize(("cell", "message"), [("XFD1", "16,384 columns"), ("ZZ1000000", "stray cells")])
def test_a_distant_cell_is_rejected_before_the_sheet_is_allocated(cell, message):
    book = build_workbook(Marks=ROWS)
    book["Marks"][cell] = 1
    with pytest.raises(DataError, match=message):
        read_workbook(book)


def test_a_distant_cell_in_another_sheet_is_ignored():
    book = build_workbook(Marks=ROWS, Scratch=ROWS)
    book["Scratch"]["XFD1000000"] = 1
    assert len(read_workbook(book).frame) == len(read_workbook(book, sheet="Marks").frame) == 3


def test_an_overflowing_duration_raises_a_data_error():
    book = build_workbook(Marks=ROWS)
    book["Marks"]["A2"].value, book["Marks"]["A2"].number_format = 1e10, "[h]:mm:ss"
    with pytest.raises(DataError, match="workbook"):
        read_workbook(book)


def test_a_workbook_that_unpacks_past_the_limit_is_rejected():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/workbook.xml", "w") as part,
    ):
        for _ in range(MAX_FILE_BYTES // 2**20 + 1):
            part.write(bytes(2**20))
    with pytest.raises(DataError, match="unpacks to 201 MB"):
        read_table(file)


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
def test_a_workbook_with_a_cover_a_title_formulas_percentages_and_a_total_gives_the_clean_table(extension):
    table = read_table(FIXTURE_DIRECTORY / "libreoffice" / f"marks.{extension}")
    pd.testing.assert_frame_equal(table.frame.drop(columns="day"), CLEAN_FRAME)
    assert (table.sheet, table.header_row, table.skipped_rows) == ("Marks", 3, {1, 44})


def test_a_stray_cell_far_from_an_ods_table_is_rejected():
    with pytest.raises(DataError, match="1,000,000 rows and 79 columns"):
        read_table(FIXTURE_DIRECTORY / "libreoffice" / "stray-cell.ods")


@pytest.mark.parametrize(
    ("part", "name"), [("word/document.xml", "Word"), ("a.pdf", "no table"), ("xl/workbook.bin", "xlsb")]
)
def test_another_archive_is_named(part, name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(part, "x")
    with pytest.raises(DataError, match=name):
        read_table(file)


def test_a_test_file_has_its_own_sheet():
    path = FIXTURE_DIRECTORY / "awkward" / "train-and-test.xlsx"
    table = read_table(path)
    assert any("test rows are the training rows" in note for note in prepare(table, test=read_like(path, table)).notes)
    dataset = prepare(table, test=read_like(path, table, sheet="test"))
    assert (len(dataset.y_train), len(dataset.y_test), dataset.notes) == (30, 10, [])


def rewrite_sheet_xml(book, transform):
    book.save(original := io.BytesIO())
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for path in source.namelist():
            archive.writestr(path, transform(source.read(path)) if "worksheets/" in path else source.read(path))
    return file


def test_percent_formats_are_found_with_any_xml_quotes_and_whitespace():
    book = build_workbook(Marks=[["rate", "passed"], [0.125, "no"], [0.5, "yes"]])
    book["Marks"]["A2"].number_format = book["Marks"]["A3"].number_format = "0.0%"
    file = rewrite_sheet_xml(book, lambda xml: xml.replace(b'"', b"'").replace(b"<v>", b"\n  <v>"))
    assert read_table(file).frame["rate"].tolist() == [12.5, 50]


@pytest.mark.parametrize("rename", [str.upper, str.title, lambda path: path.replace("/", "\\")])
def test_parts_may_be_named_in_another_case_or_with_backslashes(rename):
    source = zipfile.ZipFile(FIXTURE_DIRECTORY / "awkward" / "percent.xlsx")
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for path in source.namelist():
            archive.writestr(rename(path), source.read(path))
    assert read_table(file).frame.equals(read_table(source.filename).frame)


def test_a_distant_cell_is_rejected_with_any_xml_attribute_spacing():
    book = build_workbook(Marks=ROWS)
    book["Marks"]["ZZ100000"] = 1
    with pytest.raises(DataError, match="100,000 rows and 702 columns"):
        read_table(rewrite_sheet_xml(book, lambda xml: xml.replace(b' r="', b' r = "')))
