from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import pandas as pd
import pytest
import statsmodels.formula.api as smf

from logreg import DataError
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.export.file_predictions import predict_file
from logreg.export.result_tables import to_submission_bytes
from tests.export.test_result_tables import fit_reference_model

CLASS_INDICES_BY_HOURS = [0, 0, 0, 1, 0, 1, 0, 1, 1, 1]


def create_run(second_file, labels=("0", "1"), class_indices=CLASS_INDICES_BY_HOURS, **settings):
    """Return a run in which the class rises with `hours`, from 0 to 9. `second_file` is CSV text."""
    rows = [f"{100 + row},{row % 10},{labels[class_indices[row % 10]]}\n" for row in range(40)]
    file = DataFile("train.csv", ("id,hours,outcome\n" + "".join(rows)).encode())
    return Run(Experiment(data=UPLOAD, file=file, test_file=DataFile("test.csv", second_file.encode()), **settings))


def download_submission(run, probabilities=False):
    predictions = predict_file(run)
    return to_submission_bytes(predictions.build_submission(predictions.identifier, probabilities)).decode()


@pytest.mark.parametrize(
    "labels", [("0", "1"), ("No", "Yes"), ("FALSE", "TRUE"), ("0.0", "1.0"), ("-1", "+1"), ("<=50K", ">50K")]
)
def test_the_submission_has_only_identifiers_and_classes_as_the_files_spell_them(labels):
    run = create_run("id,hours\n12,9\n007,0\n", labels)
    assert download_submission(run) == f"id,outcome\r\n12,{labels[1]}\r\n007,{labels[0]}\r\n"


@pytest.mark.parametrize("identifier", ["1e5", "1.50", "NA", "-999", "12345678901234567891", "-aB_3", "@ann", " é "])
def test_an_identifier_is_unchanged(identifier):
    lines = download_submission(create_run(f"ID,hours\n1,9\n{identifier},0\n3,9\n")).splitlines()
    assert lines == ["ID,outcome", "1,1", f"{identifier},0", "3,1"]


@pytest.mark.parametrize("formula", ["=1+1", "@SUM(A1)", "-2+cmd|A1"])
def test_an_identifier_that_a_spreadsheet_would_execute_is_escaped(formula):
    assert f"\n'{formula},0" in download_submission(create_run(f"id,hours\na,9\n{formula},0\n"))


@pytest.mark.parametrize(
    ("second_file", "expected"),
    [
        ("hours\n9\n0\n", "row,outcome 1,1 2,0"),
        ("hours,outcome\n9,\n0,\n", "row,outcome 1,1 2,0"),
        ("key,hours\nb,9\na,0\n", "key,outcome b,1 a,0"),
        ("hours,comment,id\n9,x,5\n0,y,6\n", "id,outcome 5,1 6,0"),
        ("id,hours\n5,9\n5,0\n", "id,outcome 5,1 5,0"),
        ("Unnamed: 0,hours\n0,9\n1,0\n2,9\n", "Unnamed: 0,outcome 0,1 1,0 2,1"),
    ],
)
def test_the_identifier_column_is_detected_or_else_the_rows_are_numbered(second_file, expected):
    assert " ".join(download_submission(create_run(second_file)).splitlines()) == expected


@pytest.mark.parametrize("blank_index", [0, 15, 29])
def test_a_row_with_only_an_identifier_is_scored(blank_index):
    rows = "".join(f"{row},{'' if row == blank_index else row % 10}\n" for row in range(30))
    submission = pd.read_csv(BytesIO(download_submission(create_run("id,hours\n" + rows)).encode()))
    assert submission.id.tolist() == list(range(30))
    assert submission.outcome.notna().all()


def test_the_submitted_probability_is_that_of_the_positive_class():
    run = create_run("id,hours\n1,9\n2,3\n")
    reference_model = smf.logit("outcome ~ hours", run.tables[0].frame).fit(disp=False)
    submission = pd.read_csv(BytesIO(download_submission(run, probabilities=True).encode()))
    assert submission.outcome.tolist() == pytest.approx(
        reference_model.predict(pd.DataFrame({"hours": [9, 3]})).tolist()
    )


def test_three_classes_have_one_probability_column_each():
    run = create_run("id,hours\n1,0\n2,9\n", ("01", "02", "03"), [0, 0, 1, 0, 1, 1, 2, 1, 2, 2])
    assert download_submission(run).split() == ["id,outcome", "1,01", "2,03"]
    submission = pd.read_csv(BytesIO(download_submission(run, probabilities=True).encode()), index_col="id")
    assert submission.idxmax(axis="columns").tolist() == ["01", "03"]
    assert submission.sum(axis="columns").tolist() == pytest.approx([1, 1])


def test_of_several_spellings_the_submission_has_the_one_on_screen():
    run = create_run("id,hours\n1,0\n2,9\n", ("no", "no ", "No", "yes"), [0, 1, 2, 3, 2, 3, 0, 3, 3, 3])
    assert download_submission(run).split() == ["id,outcome", "1,no", "2,yes"]


def test_one_versus_rest_classes_keep_their_names():
    run = create_run("id,hours\n1,0\n2,9\n", ("a", "b", "c"), [0, 0, 1, 0, 1, 1, 2, 1, 2, 2], positive="c")
    assert download_submission(run).splitlines() == ["id,outcome", "1,not c", "2,c"]


def test_the_rows_to_predict_can_be_in_the_training_files_archive():
    experiment, buffer = create_run("id,hours\n12,9\n007,0\n").experiment, BytesIO()
    with ZipFile(buffer, "w") as archive:
        for member in (experiment.file, experiment.test_file):
            archive.writestr(member.name, member.content)
    file = DataFile("competition.zip", buffer.getvalue())
    run = Run(Experiment(data=UPLOAD, file=file, test_file=file, test_sheet="test.csv"))
    assert download_submission(run).split() == ["id,outcome", "12,1", "007,0"]


def test_a_list_of_choices_is_returned_as_written_and_is_not_the_identifier():
    lists = ["a;b", "a", "b;c", "c", "a;b;c"]
    rows = "".join(f"{lists[row % 5]},{row % 7},{row % 2}\n" for row in range(40))
    file, second_file = DataFile("a.csv", f"uses,x,y\n{rows}".encode()), DataFile("b.csv", b"uses,x\nb;a,1\nc,2\n")
    predictions = predict_file(Run(Experiment(data=UPLOAD, file=file, test_file=second_file)))
    assert predictions.table.uses.tolist() == ["b;a", "c"]
    assert (predictions.identifier, predictions.filled_count, predictions.unscored_count) == (None, 0, 0)


def test_missing_and_unknown_values_are_imputed_from_the_training_rows_and_marked(upload):
    second_file = DataFile("test.csv", b"id,hours,Group\n01,,\n02,3,z\n03,900,b\n04,1e200,\n")
    run = Run(replace(upload(), test_file=second_file))
    frame, predictions = run.tables[0].frame, predict_file(run)
    median, mode = frame.hours.median(), frame.group.mode()[0]
    expected = fit_reference_model(run).predict(pd.DataFrame({"hours": [median, 3, 900], "group": [mode, mode, "b"]}))
    table = predictions.table
    assert table["P(yes)"][:3].tolist() == pytest.approx(expected.tolist())
    assert table.id.tolist() == ["01", "02", "03", "04"]
    assert table.filled.dropna().to_dict() == {0: "hours, group", 1: "group"}
    assert table["not scored"].dropna().to_dict() == {3: "a value is out of range"}
    assert predictions.warnings == ["In 1 row, “group” has a value that the model never saw: “z”."]
    assert f"Filled “hours” in 1 row with {median:g}, the median of the model's rows." in predictions.notes


def test_without_imputation_incomplete_rows_are_kept_and_marked_as_not_scored(upload):
    run = Run(upload(test_share=0, optimizer="newton", threshold=0.99))
    content = b"who,Group,hours,predicted\nAnn,A,7,x\nBo,b,,x\nCy,z,3,y\nDi,b,1e200,y\nEd,b,2,y\n"
    result = predict_file(run, content, impute=False)
    expected = fit_reference_model(run).predict(pd.DataFrame({"hours": [7, 2], "group": ["a", "b"]}))
    assert result.table["P(yes)"][[0, 4]].tolist() == pytest.approx(expected.tolist())
    assert result.table["predicted (model)"].fillna("").tolist() == ["no", "", "", "", "no"]
    assert result.table.who.tolist() == ["Ann", "Bo", "Cy", "Di", "Ed"]
    assert result.table.predicted.tolist() == list("xxyyy")
    assert result.unscored_count == 3
    assert result.table["not scored"].dropna().to_dict() == {
        1: "missing or unknown: hours",
        2: "missing or unknown: group",
        3: "a value is out of range",
    }


def test_a_file_in_which_no_row_can_be_scored_is_still_returned(upload):
    result = predict_file(Run(upload()), b"hours,group\n1,y\n2,z\n", impute=False)
    assert (len(result.table), result.unscored_count) == (2, 2)


def test_a_single_new_row_is_scored():
    assert predict_file(Run(Experiment()), b"x1,x2\n1,2\n").table["P(1)"].notna().tolist() == [True]


def test_new_rows_without_a_feature_are_rejected_with_its_name(upload):
    with pytest.raises(DataError, match="no column “group”"):
        predict_file(Run(upload()), b"hours,other\n1,2\n3,4\n")
