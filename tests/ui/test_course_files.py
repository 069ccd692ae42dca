"""The tables in `LOGREG_DATA`, which every session can load."""

import pytest

from logreg import DataError
from logreg.config.course_files import list_course_files, load_course_file
from logreg.config.experiment import DEFAULT_EXPERIMENT
from logreg.config.links import to_query_parameters
from logreg.experiment import Run
from logreg.experiment.link_loading import load_linked_run
from tests.component_queries import (
    get_app_run,
    set_field,
)


def build_csv(row_count):
    return "hours,smoker,passed\n" + "".join(
        f"{index % 9}.5,{index % 3 == 0},{index % 2 == 0}\n" for index in range(row_count)
    )


@pytest.fixture(autouse=True)
def course_directory(tmp_path, monkeypatch):
    directory = tmp_path / "course"
    (directory / "solutions").mkdir(parents=True)
    for path in ("marks.csv", "solutions/key.csv", ".hidden.csv", "~$marks.xlsx", "notes.md", "../private.csv"):
        (directory / path).write_text(build_csv(40))
    (directory / "broken.csv").write_text("a,b\n1,x\n2,x\n")
    monkeypatch.setenv("LOGREG_DATA", str(directory))
    return directory


def get_row_count(app):
    return len(get_app_run(app).tables[0].frame)


def select_dataset(app, title):
    assert not set_field(app, "data", title).exception


def test_only_tables_directly_in_the_directory_can_be_loaded(course_directory):
    assert list(list_course_files()) == ["broken.csv", "marks.csv"]
    for name in (
        "solutions/key.csv",
        "../private.csv",
        str(course_directory / "marks.csv"),
        ".hidden.csv",
        "notes.md",
        "",
    ):
        with pytest.raises(DataError, match="has no course file"):
            load_course_file(name)


def test_a_link_round_trips_the_file_and_its_settings():
    link = {"data": "course:marks.csv", "target": "smoker", "features": '["hours"]', "across": "hours"}
    run = load_linked_run(link)
    assert (run.dataset.target, list(run.dataset.X_train)) == ("smoker", ["hours"])
    assert to_query_parameters(run.experiment) == link


def test_the_table_is_shared_between_sessions():
    first, second = (Run(DEFAULT_EXPERIMENT.with_data("course:marks.csv")) for _ in range(2))
    assert first.tables[0] is second.tables[0]


def test_an_edited_file_is_reloaded_and_a_corrupt_one_is_rejected(visit, course_directory):
    app = visit(data="course:marks.csv", target="smoker")
    (course_directory / "marks.csv").write_text(build_csv(60))
    assert (get_row_count(app.run()), get_app_run(app).dataset.target) == (60, "smoker")
    (course_directory / "marks.csv").write_text("")
    assert get_row_count(app.run()) == 60
    assert "has changed" in app.error[0].value


@pytest.mark.parametrize(("name", "message"), [("absent.csv", "has no course file"), ("broken.csv", "cannot be used")])
def test_a_link_to_a_missing_or_invalid_file_reports_an_error_and_other_files_load(visit, name, message):
    app = visit(data=f"course:{name}")
    assert message in app.error[0].value
    select_dataset(app, "Course: marks.csv")
    assert (get_row_count(app), len(app.error)) == (40, 0)


def test_an_upload_is_retained_while_a_course_file_is_in_use(visit):
    app = visit("data")
    app.file_uploader[0].upload("own.csv", build_csv(30).encode()).run()
    select_dataset(app, "Course: marks.csv")
    assert app.query_params["data"] == "course:marks.csv"
    select_dataset(app, "Your file: own.csv")
    assert (get_row_count(app), app.query_params["data"]) == (30, "upload")
