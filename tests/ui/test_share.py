from unittest.mock import Mock

import pytest

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.pins import Pin
from logreg.export import saved
from tests.component_queries import find_components, get_app_experiment, get_app_session, set_field

MARKS_FILE = DataFile("marks.csv", b"hours,passed\n" + b"1,no\n2,no\n3,yes\n4,no\n5,yes\n6,yes\n" * 4)


def open_dialog(app, tab="Save and open"):
    next(button for button in app.sidebar.button if button.label == "Share and save").click().run()
    return set_field(app, "sharing_tab", tab)


def upload_file(app, key, name, content):
    assert not app.file_uploader(key=key).set_value((name, content, "text/plain")).run().exception


def get_download_labels(app):
    return [data["label"] for _, data in find_components(app, "download_button").values()]


@pytest.fixture
def app_with_upload(visit):
    app = open_dialog(visit())
    upload_file(app, "saved", "a.json", saved.save(Run(Experiment(data=UPLOAD, file=MARKS_FILE, epochs=7))))
    return app


def test_no_download_is_registered_until_the_dialog_opens(visit):
    app = visit()
    assert not get_download_labels(app)
    assert len(get_download_labels(open_dialog(app, "Take it home"))) == 7


def test_a_replay_with_sliders_is_built_by_its_download_and_not_by_the_dialog(visit, monkeypatch):
    factories = {}
    monkeypatch.setattr("logreg.ui.widgets.components.register_download", factories.__setitem__)
    monkeypatch.setattr("logreg.ui.embedding.build_replay_html", build_replay_html := Mock())
    set_field(open_dialog(visit(), "Take it home"), "Sliders in the replay", ["Degree", "Epochs"])
    build_replay_html.assert_not_called()
    factories["logreg-replay.html"]()
    assert build_replay_html.call_args.args[1] == ("degree", "epochs")


def test_opening_a_file_loads_its_data_and_closes_the_dialog(app_with_upload):
    assert get_app_experiment(app_with_upload) == Experiment(data=UPLOAD, file=MARKS_FILE, epochs=7)
    assert not app_with_upload.file_uploader


@pytest.mark.parametrize(("saved_count", "expected_epochs"), [(1, [10, 3]), (5, [10, 11, 12, 13, 14])])
def test_opening_a_file_adds_its_pins_and_reports_replaced_pins(visit, saved_count, expected_epochs):
    pins = [Pin.from_index(index, Run(Experiment(epochs=10 + index))) for index in range(saved_count)]
    app = open_dialog(visit(pin_a="data=moons&epochs=3"))
    upload_file(app, "saved", "a.json", saved.save(Run(Experiment()), pins))
    assert [pin.experiment.epochs for pin in get_app_session(app).pins] == expected_epochs
    assert ["Moons" in toast.value for toast in app.toast] == ([True] if saved_count == 5 else [])


def test_link_caption_warns_that_an_upload_is_not_included(app_with_upload):
    assert any("does not travel" in caption.value for caption in open_dialog(app_with_upload).caption)


def test_an_invalid_saved_file_leaves_the_experiment_unchanged(app_with_upload):
    previous_experiment = get_app_experiment(app_with_upload)
    upload_file(
        open_dialog(app_with_upload), "saved", "b.json", saved.save(Run(Experiment())).replace(b'"x1"', b'"x9"')
    )
    assert "x9" in app_with_upload.error[0].value
    assert get_app_experiment(app_with_upload) == previous_experiment


def get_submission_preview(app):
    return (
        next(frame.value for frame in app.dataframe if list(frame.value)[1:] == ["passed"]).fillna("").to_dict("list")
    )


def test_uploaded_rows_are_predicted_and_counted(app_with_upload):
    app = open_dialog(app_with_upload, "Predict new rows")
    upload_file(app, "new_rows", "new.csv", b"who,hours\nAnn,0\nBo,\nCy,9\n")
    assert any("Scored 3 of 3 rows" in markdown.value and "1 of them" in markdown.value for markdown in app.markdown)
    set_field(app, "impute_new_rows", False)
    assert get_submission_preview(app) == {"who": ["Ann", "Bo", "Cy"], "passed": ["no", "", "yes"]}
    assert any("Scored 2 of 3 rows" in markdown.value for markdown in app.markdown)


def test_a_second_file_with_no_target_is_predicted_with_no_further_upload(visit):
    app = visit("data")
    app.file_uploader[0].upload("train.csv", MARKS_FILE.content).run()
    app.file_uploader[1].upload("test.csv", b"id,hours\n007,9\n3,0\n").run()
    next(button for button in app.button if button.label == "Predict these rows").click().run()
    assert not app.exception
    assert any("on all 24 rows from train" in markdown.value for markdown in app.markdown)
    assert get_submission_preview(app) == {"id": ["007", "3"], "passed": ["yes", "no"]}
    open_dialog(app, "Predict new rows")
    assert get_submission_preview(app) == {"id": ["007", "3"], "passed": ["yes", "no"]}
    assert get_download_labels(app).count("Download submission") == 1


def test_a_model_that_cannot_be_trained_can_still_be_saved(visit):
    app = visit(data="breast_cancer", degree=5)
    assert get_download_labels(open_dialog(app)) == ["Save experiment"]
    assert not get_download_labels(open_dialog(app, "Take it home"))
    assert "limit" in app.error[0].value
