"""SPSS, Stata and ARFF files, and corrupt files of every format."""

import io
import random
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from logreg import DataError, Recipe, prepare, read_table

FIXTURE_DIRECTORY = Path(__file__).parents[1]
SURVEY = pd.DataFrame(
    {"age": [31.0, 45, 0, 52], "mood": [3.0, 1, 2, 8], "trust": [1.0, 2, 5, 3], "voted": [1.0, 2, 2, 1]}
)
LABELS = {
    "mood": {1: "sad", 2: "calm", 3: "glad", 8: "refused"},
    "trust": {1: "none", 5: "full"},
    "voted": {1: "Yes", 2: "No"},
}


@pytest.fixture
def spss_path(tmp_path):
    missing = {"age": [0], "mood": [{"lo": 7, "hi": 9}]}
    pyreadstat.write_sav(SURVEY, tmp_path / "survey.sav", variable_value_labels=LABELS, missing_ranges=missing)
    return tmp_path / "survey.sav"


def test_an_spss_file_has_its_labels_and_missing_codes(spss_path):
    frame = read_table(spss_path).frame
    assert frame["age"].dropna().tolist() == [31, 45, 52]
    assert frame["mood"].dropna().tolist() == ["glad", "sad", "calm"]
    assert frame["mood"].cat.categories.tolist() == ["sad", "calm", "glad"]
    assert frame["trust"].tolist() == [1, 2, 5, 3]
    assert prepare(frame[["trust", "voted"]]).classes == ("No", "Yes")


def test_labels_and_declared_codes_can_be_undone(spss_path):
    frame = read_table(spss_path, as_written=["voted"], not_missing={"age": [0], "mood": [8]}).frame
    assert frame.iloc[2:].to_numpy().tolist() == [[0, "calm", 5, "2"], [52, "refused", 3, "1"]]


@pytest.mark.parametrize("version", [114, 118])
def test_a_stata_file_has_its_labels(tmp_path, version):
    SURVEY.astype(int).to_stata(tmp_path / "s.dta", write_index=False, value_labels=LABELS, version=version)
    assert read_table(tmp_path / "s.dta").frame.iloc[0].tolist() == [31, "glad", 1, "Yes"]


def test_statas_lettered_missing_values_are_missing(tmp_path):
    frame = pd.DataFrame({"age": [31, "a", 52], "y": [0, 1, 1]})
    pyreadstat.write_dta(frame, tmp_path / "s.dta", missing_user_values={"age": ["a"]})
    assert read_table(tmp_path / "s.dta").notes == ["Treated as missing in “age”: “.a” (row 3)."]


def test_an_arff_file_may_have_quotes_text_dates_missing_values_and_accents():
    text = (
        "% Loans\n@RELATION loans\n@attribute 'loan size' real\n@attribute account {none, 'no checking'}\n"
        '@attribute name string\n@attribute day date "yyyy-MM-dd"\n@data\n'
        "1.250,none,Zoë,2024-01-31\n% a comment\n?, 'no checking', 'Lee, B',2024-02-01\n"
    )
    frame = read_table(io.StringIO(text)).frame
    assert list(frame) == ["loan size", "account", "name", "day"]
    assert frame.fillna(0).to_numpy().tolist() == [
        [1.25, "none", "Zoë", "2024-01-31"],
        [0, "no checking", "Lee, B", "2024-02-01"],
    ]


@pytest.mark.parametrize(
    "name", ["libreoffice/marks.xlsx", "libreoffice/marks.xls", "libreoffice/marks.ods", "awkward/weka.arff", None]
)
def test_a_corrupt_file_gives_a_table_or_a_data_error(name, spss_path):
    content, rng, error_count = (FIXTURE_DIRECTORY / name if name else spss_path).read_bytes(), random.Random(0), 0
    for _ in range(25):
        offset = rng.randrange(8, len(content))
        error_count += 1
        with suppress(DataError):
            read_table(io.BytesIO(content[:offset] + bytes(rng.choice([0, 9])) + content[offset + 200 :]))
            error_count -= 1
    assert error_count


def test_keeping_the_codes_keeps_the_declared_missing_codes_missing(spss_path):
    (undo,) = (decision.alternative for decision in read_table(spss_path).decisions if "“calm”" in decision.note)
    assert read_table(spss_path, **{undo.option: undo.value}).frame["mood"].fillna(0).tolist() == [3, 1, 2, 0]
    assert read_table(spss_path, as_written=["mood"]).frame["mood"].fillna("").tolist() == ["3", "1", "2", ""]


def test_the_order_of_the_codes_sets_the_positive_class_and_the_baseline():
    dataset = prepare(read_table(FIXTURE_DIRECTORY / "awkward" / "value-labels.sav"))
    assert dataset.classes == ("Well", "Relapse")
    assert dataset.X_train["dose"].cat.categories.tolist() == ["Low", "Medium", "High"]


@pytest.mark.parametrize(("levels", "positive"), [("good,bad", "bad"), ("bad,good", "good"), ("yes,no", "yes")])
def test_arff_types_and_level_orders_apply(levels, positive):
    first, second = levels.split(",")
    text = (
        f"@relation r\n@attribute x INTEGER [0,9]\n@attribute site {{30,10,NA}}\n@attribute y {{{levels}}}\n@data\n"
        f"6.1,10,{first}\n2,30,{second}\n3,NA,{first}\n"
    )
    dataset = prepare(read_table(io.StringIO(text)), Recipe(test_share=0))
    assert (dataset.classes[1], dataset.X_train["x"].tolist()) == (positive, [6.1, 2, 3])
    assert dataset.X_train["site"].cat.categories.tolist() == ["30", "10", "NA"]


def test_a_stata_float_has_the_digits_that_stata_shows():
    assert read_table(FIXTURE_DIRECTORY / "awkward" / "float32.dta").frame.iloc[0, :2].tolist() == [6.1, 58.7]


def test_spss_durations_are_seconds_and_strings_stay_text(tmp_path):
    frame = pd.DataFrame({"stay": [3600.0, 90000], "wait": [60.0, 180000], "ward": ["1", "2"]})
    pyreadstat.write_sav(frame, tmp_path / "s.sav", variable_format={"stay": "TIME8", "wait": "DTIME11"})
    assert read_table(tmp_path / "s.sav").frame.to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "да"), ("mac-roman", "äö"), ("utf-8", "é")])
def test_the_encoding_of_an_old_stata_file_can_be_given(encoding, word):
    pd.DataFrame({"y": ["QQ", "no"]}).to_stata(file := io.BytesIO(), write_index=False, version=114)
    data = file.getvalue().replace(b"QQ", word.encode(encoding))
    assert read_table(io.BytesIO(data), encoding=encoding).frame["y"].tolist() == [word, "no"]
