"""Separators, quotes, encodings and limits."""

import csv
import gzip
import io
import os

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logreg import DataError
from logreg.datasets import prepare, read_table
from logreg.limits import MAX_FILE_BYTES

ROWS = [[6.1, 58, "no"], [8.6, 61, "yes"], [7.5, 60, "yes"], [2.5, 45, "no"]]
TEXT = "hours,score,passed\n6.1,58,no\n8.6,61,yes\n7.5,60,yes\n2.5,45,no\n"


def read_text(text, encoding="utf-8"):
    return read_table(io.BytesIO(text.encode(encoding)))


@pytest.mark.parametrize(
    "text",
    [
        *(TEXT.replace(",", separator) for separator in [",", ";", "\t", "|", " ", "    ", ", ", " | "]),
        *(TEXT.replace("\n", end) for end in ["\r\n", "\r", "\r\r\n", ",\n", ",,,\n", " \n"]),
        *(TEXT.replace(",", separator).replace(".", ",") for separator in ";\t "),
        TEXT.rstrip(),
        TEXT.replace(",", " ").replace("\n", "  \r\n  "),
        TEXT.replace(",no\n", ',"no" \n'),
        "\ufeff" + TEXT,
        "sep=;\n" + TEXT.replace(",", ";"),
        "# " + TEXT,
        "# " + TEXT.replace(",", " "),
        TEXT.replace("no\n", "no,\n"),
        TEXT.replace("passed", "passed,"),
        TEXT.replace(",yes", ', "yes"'),
        "| hours | score | passed |\n|---|---|---|\n" + "".join(f"| {a} | {b} | {c} |\n" for a, b, c in ROWS),
    ],
)
def test_every_dialect_gives_the_same_table(text):
    frame = read_text(text).frame
    assert list(frame) == ["hours", "score", "passed"]
    assert frame.to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8", "Prüfung"),
        ("utf-8-sig", "Prüfung"),
        ("utf-16", "Prüfung"),
        ("utf-16-be", "Prüfung"),
        ("cp1252", "Año de examen"),
        ("cp1251", "Результат экзамена"),
        ("gb18030", "考试是否通过"),
        ("cp932", "試験のごうかく"),
        ("cp1253", "επιτυχία"),
        ("cp1254", "sınavı geçti"),
        ("cp1255", "עבר את המבחן"),
        ("cp1256", "نتيجة الامتحان"),
        ("cp874", "ผลการสอบ"),
        ("cp1250", "úspěšně prošel"),
        ("big5", "考試是否通過"),
        ("cp850", "Prüfung"),
        ("mac_roman", "Prüfung"),
        ("cp949", "시험 합격 여부입니다"),
    ],
)
def test_the_encodings_that_excel_writes_are_read(encoding, word):
    assert list(read_text(TEXT.replace("passed", word), encoding).frame) == ["hours", "score", word]


def test_a_detected_code_page_gets_a_note():
    text = TEXT.replace("passed", "Prüfung")
    assert read_text(text, "utf-16").notes == read_text(text).notes == []
    for encoding in ("cp1252", "mac_roman", "cp1250"):
        table = read_text(text, encoding)
        assert table.frame.to_numpy().tolist() == ROWS
        assert "set Encoding" in table.notes[0]


@pytest.mark.parametrize(("name", "sign"), [("price", "£"), ("price", "€")])
def test_currency_signs_among_many_digits_leave_the_numbers_readable(name, sign):
    frame = read_text(
        f"{name},age,y\n" + "".join(f"{sign}{n}.50,{n % 7},{n % 2}\n" for n in range(300)), "cp1252"
    ).frame
    assert frame[name].tolist() == [n + 0.5 for n in range(300)]


def test_the_encoding_and_the_separator_can_be_given():
    data = "wynik;długość\n1,5;tak\n2,5;żle\n".encode("cp1250")
    assert read_table(io.BytesIO(data), encoding="cp1250").frame["długość"].tolist() == ["tak", "żle"]
    assert read_table(io.BytesIO(b"a;b,c\n1;2,3\n"), separator=",").frame["a;b"].tolist() == ["1;2"]
    with pytest.raises(DataError, match="no encoding"):
        read_table(io.BytesIO(data), encoding="rot13")


@pytest.mark.parametrize("suffix", ["", '1,"a\nb"\n', "1,a\n" * 3000])
def test_a_byte_order_mark_before_a_quote_is_not_part_of_the_name(suffix):
    assert list(read_text('"x, cm",y\n1,a\n2,b\n' + suffix, "utf-8-sig").frame) == ["x, cm", "y"]


def test_an_accent_at_the_end_of_a_large_file_determines_its_encoding():
    text = TEXT + "1.5,50,no\n" * 40_000 + "2.5,60,réussi\n"
    assert read_text(text, "cp1252").frame["passed"].iloc[-1] == "réussi"


def test_quoted_cells_keep_separators_and_quotes_and_may_span_lines():
    frame = read_text('x,remark,y\n1.5,"a, ""b""",0\n2.5,"one\ntwo",1\n3.5,5" nail,1\n').frame
    assert frame["remark"].tolist() == ['a, "b"', "one two", '5" nail']


def test_a_stray_nul_in_a_cell_does_not_make_a_file_binary():
    assert read_text(TEXT.replace("58,no", "58,n\0o")).frame["score"].tolist() == [58, 61, 60, 45]


def test_a_single_column_keeps_its_decimal_commas():
    assert read_text("study hours\n6,1\n8\n7,5\n").frame.to_dict("list") == {"study hours": [6.1, 8, 7.5]}


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("8.6,61,yes", "8,6,61,yes", "Line 3 has 4 cells, but the header on line 1 has 3"),
        ("8.6,61,yes", "8.6,yes", "Line 3 has 2 cells"),
        ("2.5,45,no", "2.5;45;no", "Line 5 has 1 cell"),
        ("8.6,61,yes", "8.6;61;yes", "Line 3 has 1 cell"),
        ("2.5,45,no", "2.5,4", "Line 5 has 2 cells"),
        ("hours,score,passed", "hours,score", "Line 2 has 3 cells"),
        ("8.6,61,yes", '8.6,61,"yes', "opens on line 3"),
        ("8.6,61,yes", '"8.6,61,yes', "opens on line 3"),
        (",yes", ',"yes', "opens on line 3"),
    ],
)
def test_a_malformed_line_is_named_in_the_error(before, after, message):
    with pytest.raises(DataError, match=message):
        read_text(TEXT.replace(before, after))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\n,,\n", "empty"),
        (b"a,b\n", "no rows"),
        (b'[{"a": 1}]', "JSON"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a picture"),
        (bytes(range(256)), "neither text"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"\x1f\x8b\x08", "damaged"),
        (gzip.compress(b"X\n\0\0\0\3", mtime=0), "R data"),
        (b"\xd0\xcf\x11\xe0 old", "xls"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"a," * 2000 + b"a\n" + b"1," * 2000 + b"1\n", "2,001 columns"),
        (b"a,b\n1,2\n" + b"1," * 100_000, "100,000 columns"),
    ],
    ids=range(13),
)
def test_an_unreadable_file_is_rejected_with_its_cause(data, message):
    with pytest.raises(DataError, match=message):
        read_table(io.BytesIO(data))


def test_a_file_past_the_limit_is_rejected(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(DataError, match="200 MB"):
        read_table(tmp_path / "big.csv")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DataError, match="absent"):
        read_table(tmp_path / "absent.csv")


def test_a_file_object_can_be_read_twice():
    file = io.BytesIO(TEXT.encode())
    assert len(read_table(file).frame) == len(read_table(file).frame) == 4


LABELS = ["yes", "no", "None", "a, b", "x;y", 'say "hi"', "Größe", "two words", "Total", "p|q"]
CELLS = {
    "whole": st.integers(-(10**9), 10**9),
    "decimal": st.integers(-(10**7), 10**7).map(lambda n: n / 100),
    "label": st.sampled_from(LABELS),
}


@settings(derandomize=True, deadline=None, max_examples=75, database=None)
@given(st.data())
def test_random_tables_in_random_dialects_round_trip(data):
    kinds = ["decimal", *data.draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=4))]
    rows = data.draw(st.lists(st.tuples(*(CELLS[kind] for kind in kinds)), min_size=2, max_size=12))
    decimal = data.draw(st.sampled_from(".,"))
    names = [f"{kind} {index}" for index, kind in enumerate(kinds)]
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=data.draw(st.sampled_from(",;\t|")),
        lineterminator=data.draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    writer.writerows(data.draw(st.sampled_from([[], [["Results"]], [["Results"], []]])))
    writer.writerow(names)
    writer.writerows([str(cell).replace(".", decimal) for cell in row] for row in rows)
    frame = read_text(text.getvalue(), data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))).frame
    pd.testing.assert_frame_equal(frame, pd.DataFrame(rows, columns=names), check_dtype=False)


ANY_TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)  # no surrogates
SYNTAX_TEXT = st.lists(st.sampled_from([*",;\t|\"' \n\r#", "a", "Total", "1", "NA", ", ", "é"]), max_size=8).map(
    "".join
)


@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(
    texts=st.lists(st.tuples(*[ANY_TEXT | SYNTAX_TEXT] * 2), min_size=3, max_size=10),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    use_pandas=st.booleans(),
    order=st.permutations(["hours", "remark", "answer", "passed"]),
)
def test_a_table_with_any_text_in_its_cells_round_trips(texts, separator, quoting, use_pandas, order):
    frame = pd.DataFrame(texts, columns=["remark", "answer"])
    frame = frame.assign(hours=(frame.index * 7 % 5) + 0.5, passed=frame.index % 2)[order]
    if use_pandas:
        text = frame.to_csv(index=False, sep=separator, quoting=quoting, lineterminator="\r\n")
    else:
        csv.writer(buffer := io.StringIO(), delimiter=separator, quoting=quoting).writerows([order, *frame.to_numpy()])
        text = buffer.getvalue()
    assert read_text(text).frame[["hours", "passed"]].equals(frame[["hours", "passed"]])
    verbatim = read_table(io.BytesIO(text.encode()), as_written=["remark", "answer"]).frame.fillna("")
    assert verbatim.to_dict("list") == frame.to_dict("list")


def test_an_empty_line_in_a_long_file_does_not_shift_the_line_numbers():
    lines = ["Title", "id,hours,passed", *(f"S{row},{row % 40}.5,{row % 2}" for row in range(30_000)), "Source: us"]
    lines[25_000:25_000] = ["", "S,ill,0"]
    table = read_text("\n".join(lines))
    assert (table.frame["hours"].count(), "“ill” (row 25002)" in table.notes[-1]) == (30_000, True)


def test_spaces_before_a_quote_belong_to_the_separator():
    frame = read_text("x,y,name\n" + "".join(f'{row}.5,{row % 2},  "Lee, {"AB"[row % 2]}"\n' for row in range(9))).frame
    assert frame.iloc[1].tolist() == [1.5, 1, "Lee, B"]


FRAGMENTS = [*',,,;\t\n\n\n\r" #-.%(', "1", "0", "2.5", "1,234", "a", "b", "NA", "Total", "1e999", "é", "\0"]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.binary() | st.lists(st.sampled_from(FRAGMENTS), max_size=60).map(lambda p: "".join(p).encode()))
def test_arbitrary_bytes_give_a_table_or_a_data_error(data):
    try:
        dataset = prepare(read_table(io.BytesIO(data)))
    except DataError as error:
        message = str(error)
    else:
        assert dataset.X_train.notna().all(axis=None)
        return
    assert message.endswith(".")


@pytest.mark.parametrize("truncated_bytes", [1, 2])
def test_a_file_truncated_inside_a_character_has_an_escape(truncated_bytes):
    data = TEXT.replace("yes", "合格").replace("no", "不合格").rstrip().encode()[:-truncated_bytes]
    last_label = "不合" + r"\xe6\xa0"[: 4 * (3 - truncated_bytes)]
    assert read_table(io.BytesIO(data)).frame["passed"].tolist() == ["不合格", "合格", "合格", last_label]


def test_forcing_utf_8_on_another_encoding_keeps_the_labels_distinct():
    table = read_table(io.BytesIO("x,y\n1,Bär\n2,Bör\n".encode("cp1252")), encoding="utf-8")
    assert table.frame["y"].tolist() == [r"B\xe4r", r"B\xf6r"]
    assert "not utf-8" in table.notes[0]


@pytest.mark.parametrize(("closing", "message"), [('"', "Line 6 has a cell that is too long"), ("", "is not closed")])
def test_a_long_quoted_cell_is_distinguished_from_an_unclosed_quote(closing, message):
    with pytest.raises(DataError, match=message):
        read_text(TEXT + '1.5,50,"' + "some words\n" * 15_000 + f"{closing}\n2.5,45,no\n")


def test_any_path_or_file_object_can_be_the_source(tmp_path):
    (path := tmp_path / "marks.csv").write_text(TEXT)
    (entry,) = os.scandir(tmp_path)
    read_descriptor, write_descriptor = os.pipe()
    os.write(write_descriptor, TEXT.encode())
    os.close(write_descriptor)
    with path.open() as text, path.open("rb") as binary, os.fdopen(read_descriptor) as pipe:
        for source in (path, str(path), entry, text, binary, pipe, io.StringIO(TEXT)):
            assert read_table(source).frame.to_numpy().tolist() == ROWS


def test_a_file_opened_as_text_in_the_wrong_encoding_is_rejected():
    with pytest.raises(DataError, match="opened as utf-8"):
        read_table(io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-16")), "utf-8"))


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        *(("utf-8", label) for label in ("no", '"né, no"', '"two\nlines"')),
        ("utf-16", '"two\nlines"'),
        ("cp1252", '"né, no"'),
    ],
)
def test_a_large_file_reads_from_its_path_as_it_was_written(tmp_path, encoding, label):
    path = tmp_path / "large.csv"
    path.write_text("hours,passed\n" + "1234.5678,yes\n" * 80_000 + f"2.5,{label}\n", encoding)
    frame = read_table(path).frame
    assert frame["hours"].tolist() == [1234.5678] * 80_000 + [2.5]
    assert frame["passed"].iloc[-1] == " ".join(label.strip('"').split())
