"""The alternative of each decision undoes it."""

import io

import numpy as np
import pytest

from logreg import DataError, read_table

AGES = [23, 35, 41, 29, 62, 57, 33, 48, 19, 65]

MESSY_CSV = (
    "Results\n,hours,share,pay,town,tick,passed,,remark\n,h,%,,,,,,\n"
    + "".join(
        f'{row},{999 if row == 4 else age},{age}%,"1,{age}0",{["York", "york", "Bath", "?"][row % 4]},'
        f"{'x' if row % 3 else ''},'{'yes' if row % 2 else 'no'}',,{'' if row else 'late'}\n"
        for row, age in enumerate(AGES)
    )
    + "Source: the office\n"
)


def test_every_decision_about_a_messy_file_can_be_undone():
    table = read_table(io.StringIO(MESSY_CSV))
    assert list(table.frame) == ["hours", "share", "pay", "town", "tick", "passed"]
    without_alternative = [decision.note for decision in table.decisions if not decision.alternative]
    assert (without_alternative, len(table.decisions)) == (["Skipped 1 empty column."], 13)
    for decision in (decision for decision in table.decisions if decision.alternative):
        option, value = decision.alternative.option, decision.alternative.value
        if option == "not_missing":
            value = {decision.column: decision.cells}
        reread = read_table(io.StringIO(MESSY_CSV), **{option: value})
        assert decision.note not in reread.notes
        assert not reread.frame.equals(table.frame)


ROWS = "".join(f"{age},{row % 2}\n" for row, age in enumerate(AGES))


@pytest.mark.parametrize(
    ("text", "expected_note", "first_column"),
    [
        ("x,y,remark\n7,1,late\n8,0,ill\n" + ROWS, "taken to be empty", [7, 8]),
        ("x,y\n0.25,0\n50%,1\n0.75,1\n", "read as shares", ["0.25", "50%", "0.75"]),
        ("x,y\n" + ROWS + "\nx,y\n" + ROWS, "names again", [*AGES, 0, *AGES]),
    ],
)
def test_a_decision_about_short_lines_shares_or_a_second_header_can_be_undone(text, expected_note, first_column):
    decisions = read_table(io.StringIO(text)).decisions
    (undo,) = (decision.alternative for decision in decisions if expected_note in decision.note)
    table = read_table(io.StringIO(text), **{undo.option: undo.value})
    assert table.frame["x"].fillna(0).tolist() == first_column
    assert not any(expected_note in note for note in table.notes)


def test_rows_can_be_skipped_and_kept_and_the_excerpt_shows_both_ends():
    text = "x,y\n" + "".join(f"{row},{row % 2}\n" for row in range(30)) + "1,2,3\nTotal,15\n"
    with pytest.raises(DataError, match="Line 32 has 3 cells") as error:
        read_table(io.StringIO(text), keep_rows=[33])
    table = read_table(io.StringIO(text), skip_rows=[*error.value.lines, 15])
    assert table.frame["x"].tolist() == np.delete(np.arange(30), 13).tolist()
    assert list(table.excerpt) == [*range(1, 9), 15, 30, 31, 32, 33]
    assert (table.skipped_rows, table.excerpt[33]) == ({15, 32, 33}, ("Total", "15", ""))
