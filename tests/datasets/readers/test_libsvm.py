"""LIBSVM files."""

import io

import pytest

from logreg import DataError, read_like, read_table


def test_omitted_features_are_zero_also_in_a_narrower_test_file():
    table = read_table(io.StringIO("# scaled\n+1 2:0.5 \n-1 1:1e-1 3:-2 # remark\n"))
    assert table.frame.to_dict("list") == {"x1": [0, 0.1], "x2": [0.5, 0], "x3": [0, -2], "label": [1, -1]}
    assert read_like(io.StringIO("1 1:3 2:4\n"), table).frame.iloc[0].tolist() == [3, 4, 0, 1]


def test_a_number_and_a_time_are_not_libsvm():
    assert read_table(io.StringIO("1 10:30\n0 11:45\n1 12:15\n")).frame.shape == (3, 2)


@pytest.mark.parametrize(("line", "message"), [("1 3:1 2:1", "ascending"), ("1 999999999:1", "columns")])
def test_an_invalid_or_oversized_file_is_rejected(line, message):
    with pytest.raises(DataError, match=message):
        read_table(io.StringIO(f"1 1:1 2:1\n{line}\n"))
