"""Detection of the header and of non-data rows (titles, units, totals), without dropping a data row."""

import io

import pandas as pd
import pytest

from logreg import DataError
from logreg.datasets import read_table

HEADER = "student,hours,score,passed\n"
HOURS = [6.5, 8.5, 7.5, 2.5, 0.5, 4.5, 3.0, 9.0]  # sum 42, mean 5.25
SCORES = [58, 61, 60, 45, 41, 55, 50, 70]  # sum 440, mean 55
LINES = [f"S{i},{h},{s},{'yes' if h > 4 else 'no'}\n" for i, (h, s) in enumerate(zip(HOURS, SCORES, strict=True))]
DATA = "".join(LINES)


def read_text(text, **options):
    return read_table(io.BytesIO(text.encode()), **options)


@pytest.mark.parametrize(
    "text",
    [
        "Autumn results\n" + HEADER + DATA,
        "Results, autumn term, class 4\n" + HEADER + DATA,
        "Results,autumn,class,four\n\n" + HEADER + DATA,
        "Year:,2024,,\nTerm:,3,,\n" + HEADER + DATA,
        "Exported,2024,12,by Ann\n" + HEADER + DATA,
        "# made by a, b, c, d\n# version 2\n" + HEADER + DATA,
        "".join(f"Setting {i}: on\n" for i in range(60)) + HEADER + DATA,
        ",Effort,,Outcome\n" + HEADER + DATA,
        HEADER + ",h,points,\n" + DATA,
        HEADER + ",-,-,\n" + DATA,
        HEADER + "(id),[h],%,yes/no\n" + DATA,
        HEADER + 'Who?,How long?,How well?,Passed?\n"{""Id"":1}","{""Id"":2}","{""Id"":3}",x\n' + DATA,
        HEADER + DATA + "Total,42,440,\n",
        HEADER + DATA + "TOTAL,42,440,5\n",
        HEADER + DATA + ",42,440,\n",
        HEADER + DATA + "Class average,5.25,55,\nMin,0.5,41,\nMax,9,70,\n",
        HEADER + DATA + "Max,9,70,\n",
        HEADER + DATA + ",5.25,55,\n",
        HEADER + DATA + "Pass rate,,,62.5%\n",
        HEADER + DATA + ",,,\nAverage,5.25,55,\nHighest,9,70,\nLowest,0.5,41,\nNumber passed,,,5\n",
        HEADER + "    Points Possible,10.00,(read only),(read only)\n" + DATA,
        HEADER + "Max points,10,100,\n" + DATA,
        HEADER + DATA + ",,,\nTotal,42,440,\n\nSource: the office, 2024\n",
        HEADER + DATA + "(8 rows)\n",
        HEADER + DATA + "\nSummary\nclass,mean,sd\nyes,7.2,1.8\n",
        HEADER + "Total,42,440,\n" + DATA,
        HEADER + "Total,42,440,5\n" + DATA,
        HEADER + "".join(LINES[:4]) + "\nPage 2\n" + HEADER + "".join(LINES[4:]),
        HEADER.replace("\n", ",,mean\n") + DATA.replace("\n", ",,5.25\n", 1),
        "index," + HEADER + "".join(f"{i},{line}" for i, line in enumerate(LINES)),
        HEADER + "".join(LINES[:4]) + "Subtotal,25,224,3\n" + "".join(LINES[4:]),
        HEADER + "".join(LINES[:4]) + "\n,,,\n" + "".join(LINES[4:]),
        HEADER + "".join(LINES[:4]) + "# second group\n" + "".join(LINES[4:]),
        HEADER + "".join(LINES[:4]) + HEADER + "".join(LINES[4:]),
        HEADER + "".join(LINES[:4]) + "\n\ufeff" + HEADER.title() + "".join(LINES[4:]),
        (HEADER + DATA).replace(",", ",,"),
        "," + HEADER + "".join(f"{i},{line}" for i, line in enumerate(LINES)),
        ",Unnamed: 0," + HEADER + "".join(f"{i},{i * i},{line}" for i, line in enumerate(LINES)),
        HEADER + "".join(f'"{i + 1}",{line}' for i, line in enumerate(LINES)),
    ],
)
def test_non_data_rows_and_columns_are_skipped_with_a_note(text):
    table = read_text(text)
    assert list(table.frame) == ["student", "hours", "score", "passed"]
    assert table.frame["hours"].tolist() == HOURS
    assert table.frame["score"].tolist() == SCORES
    assert any(note.startswith("Skipped") for note in table.notes)


@pytest.mark.parametrize("header", [HEADER, ""])
@pytest.mark.parametrize("index", [0, 4, 8])
@pytest.mark.parametrize(
    "line",
    [
        "Total,5.5,52,yes",
        "Max,5.5,52,",
        "Total Energies,5.5,52,",
        "S9,absent,absent,no",
        "S9,absent,52,no",
        "S9,?,?,no",
        "S9,,,no",
        "S9,500,9000,yes",
        "S9,42,440,yes",
        "Note: late,5.5,52,no",
        "#9,5.5,52,no",
    ],
)
def test_an_atypical_data_row_is_kept(line, index, header):
    frame = read_text(header + "".join([*LINES[:index], line + "\n", *LINES[index:]])).frame
    assert len(frame) == 9
    assert frame.iloc[index, 0] == line.split(",")[0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1.5,2,0\n2.5,3,1\n3.5,1,0\n", ["column 1", "column 2", "column 3"]),
        ("Results\n1.5,,rare\n2.5,3,a\n3.5,1,a\n", ["column 1", "column 2", "column 3"]),
        ("red,big,yes\nred,small,no\nblue,big,no\n", ["column 1", "column 2", "column 3"]),
        ("2001,2004,a\n1999,2005,b\n2003,2010,b\n", ["column 1", "column 2", "column 3"]),
        ("colour,size,ok\nred,big,yes\nred,small,no\nblue,big,no\n", ["colour", "size", "ok"]),
        ("0,1,2\n1.5,2.5,0\n2.5,3.5,1\n3.5,1.5,0\n", ["0", "1", "2"]),
        ("2019,2020,won\n1.5,2,a\n2.5,3,b\n3.5,1,a\n", ["2019", "2020", "won"]),
        ("name,1,2,3,won\nAl,1,0,3,a\nBo,0,2,1,b\nCy,1,2,3,a\n", ["name", "1", "2", "3", "won"]),
        ("1,2,3,won\n1,0,3,0\n0,2,1,1\n1,2,3,0\n", ["1", "2", "3", "won"]),
        ("1,2,3,a\n0,2,1,b\n1,2,0,a\n", ["column 1", "column 2", "column 3", "column 4"]),
        ("hours,2020,won\n1.5,2,a\n2.5,3,b\n3.5,1,a\n", ["hours", "2020", "won"]),
        ("hours,pass\n1.5,pass\n2.5,fail\n3.5,pass\n", ["hours", "pass"]),
        ("Results, autumn\nx,y\n1.5,a\n2.5,b\n3.5,a\n", ["x", "y"]),
        ("x, y\n1.5,a\n2.5,b\n3.5,a\n", ["x", "y"]),
        ("x,y\n1.5,a\n2.5,b\n3.5,a\n2.5,Average\n", ["x", "y"]),
        ("Q1: age,Q2: vote\n31,a\n45,b\n52,a\n", ["Q1: age", "Q2: vote"]),
        ("x,,y\n1.5,2,0\n2.5,3,1\n3.5,1,0\n", ["x", "column 2", "y"]),
        (",x,y\n1.5,2,0\n2.5,3,1\n3.5,1,0\n", ["column 1", "x", "y"]),
        ("x,x,x (2)\n1.5,2,0\n2.5,3,1\n3.5,1,0\n", ["x", "x (3)", "x (2)"]),
    ],
)
def test_a_header_is_distinguished_from_data(text, names):
    frame = read_text(text).frame
    assert list(frame) == names
    assert len(frame) == 3


GROUP_A = "A,6.5,58,1\nA,8.5,61,1\nA,7.5,60,1\nA,2.5,45,0\n"
GROUP_B = "B,0.5,41,0\nB,4.5,55,1\nB,3,50,0\nB,9,70,1\n"


@pytest.mark.parametrize(
    "rows",
    [
        GROUP_A + "A Total,25,224,3\n" + GROUP_B + "B Total,17,216,2\nGrand Total,42,440,5\n",
        GROUP_A + "Total A,25,224,3\n" + GROUP_B + "Total B,17,216,2\nTotal,42,440,5\n",
        "Total,25,224,3\n" + GROUP_A + "Total,17,216,2\n" + GROUP_B,
        GROUP_A + GROUP_B + "Promedio,5.25,55,0.625\n",
        GROUP_A + GROUP_B + "Pass rate,,,0.625\n",
        GROUP_A + GROUP_B + "Overall,5.25,55,62.5%\n",
    ],
)
def test_totals_and_means_of_a_binary_target_are_skipped(rows):
    assert read_text("group,hours,score,passed\n" + rows).frame["hours"].tolist() == HOURS


def test_lines_may_omit_the_cells_of_a_mostly_empty_last_column():
    table = read_text(HEADER.replace("\n", ",remark\n") + DATA.replace("\n", ",late\n", 1))
    assert (table.frame["hours"].tolist(), table.frame["remark"].count()) == (HOURS, 1)
    assert "taken to be empty" in table.notes[0]


def test_short_lines_of_two_cells_are_not_a_preamble():
    rows = "".join(f"{row}.5,{'ab'[row % 2]}{'' if row % 3 else ',late'}\n" for row in range(40))
    assert read_text("hours,passed,remark\n" + rows).frame.count().tolist() == [40, 40, 14]


def test_the_header_row_can_be_given():
    text = "Title\n\n1,2,3\n4,5,6\n7,8,9\n"
    assert (read_text(text).header_row, len(read_text(text).frame)) == (0, 3)
    assert read_text(text, header_row=3).frame.to_dict("list") == {"1": [4, 7], "2": [5, 8], "3": [6, 9]}
    assert len(read_text(HEADER + DATA, header_row=0).frame) == 9
    with pytest.raises(DataError, match="Row 2 is empty"):
        read_text(text, header_row=2)


@pytest.mark.parametrize(
    ("between", "message"),
    [("student,score,hours,passed\n", "Row 10 repeats .* another order"), ("\nname,age,size,ok\n", "row 11")],
)
def test_a_second_table_is_never_mixed_into_the_first(between, message):
    with pytest.raises(DataError, match=message):
        read_text(HEADER + DATA + between + DATA)


def test_a_second_header_in_an_all_text_table_is_skipped():
    rows = "".join(f"{'mf'[i % 2]},{('York', 'Bath', 'Hull')[i % 3]},{'yes' if i % 5 else 'no'}\n" for i in range(40))
    table = read_text("Survey,Autumn term,Class B\nsex,town,passed\n" + rows)
    assert table.frame.nunique().tolist() == [2, 3, 2]
    assert (len(table.frame), "row 2" in table.notes[0]) == (40, True)
    assert list(read_text("Survey,Autumn term,Class B\n\nsex,town,passed\n" + rows).frame) == ["sex", "town", "passed"]


def test_the_saved_index_of_rows_drawn_with_replacement_is_skipped():
    resampled = pd.DataFrame({"hours": range(60), "passed": ["no", "yes"] * 30}).sample(
        60, replace=True, random_state=0
    )
    assert read_text(resampled.to_csv()).frame.to_numpy().tolist() == resampled.to_numpy().tolist()


@pytest.mark.parametrize("title", ["", "Marks\n", "# Marks\n\n"])
def test_lines_that_a_spreadsheet_saved_as_single_cells_are_split(title):
    table = read_text(title + "".join(f'"{line}"\n' for line in (HEADER + DATA).splitlines()))
    assert (table.frame["hours"].tolist(), table.frame["score"].tolist()) == (HOURS, SCORES)


def test_an_unlabelled_last_row_of_low_variance_columns_is_not_a_mean():
    rows = "".join(f"{36.5 + i % 5 / 4},{37.5 - i % 3 / 2},{'ab'[i % 2]}\n" for i in range(15))
    assert len(read_text("morning,evening,group\n" + rows + "36.9,37.2,\n").frame) == 16


def test_a_transposed_table_is_reported_but_a_row_of_one_word_is_not():
    hours, scores = (",".join(map(str, values * 2)) for values in (HOURS, SCORES))
    for last, is_transposed in (("passed" + ",yes,no" * 8, True), ("Cy" + ",absent" * 16, False)):
        notes = read_text(f"hours,{hours}\nscore,{scores}\nage,{scores}\n{last}\n").notes
        assert any("Row 4" in note and "turn the table" in note for note in notes) == is_transposed


def test_a_double_spaced_file_has_no_notes():
    table = read_text((HEADER + DATA).replace("\n", "\n\n"))
    assert (table.frame["hours"].tolist(), table.notes) == (HOURS, [])
