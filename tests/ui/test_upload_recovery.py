"""Recovery from the tab's sessionStorage after a reload. `reload_tab` simulates the browser."""

import json
from dataclasses import replace

import pytest

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.pins import Pin
from logreg.export import saved
from logreg.ui import tab_storage
from tests.component_queries import (
    find_components,
    get_app_session,
)


def build_file(name, repeat_count):
    return DataFile(name, b"hours,passed\n" + b"1,no\n2,no\n3,yes\n4,no\n5,yes\n6,yes\n" * repeat_count)


SMALL, OTHER_SMALL = build_file("small.csv", 4), build_file("other.csv", 5)
LARGE, OTHER_LARGE = build_file("large.csv", 50), build_file("huge.csv", 60)


@pytest.fixture(autouse=True)
def small_storage(monkeypatch):
    monkeypatch.setattr(tab_storage, "MAX_INPUT_BYTES", 1000)


def get_warnings(app):
    return " ".join(warning.value for warning in app.warning).replace("\\", "")


@pytest.fixture
def open_upload(visit):
    def open_app(file, test_file=None, pin_files=(), **settings):
        app = visit("data")
        get_app_session(app).pending_experiment = Experiment(data=UPLOAD, file=file, test_file=test_file, **settings)
        for index, pin_file in enumerate(pin_files):
            get_app_session(app).add_pin(Pin.from_index(index, Run(Experiment(data=UPLOAD, file=pin_file, epochs=3))))
        return app.run()

    return open_app


@pytest.fixture
def reload_tab(visit):
    def reload_app(app):
        app.session_state["storage_state"].sent_files = None
        stored = find_components(app.run(), "tab_storage")["tab_storage"][1]
        reloaded = visit("data", data=get_app_session(app).run.experiment.data)
        reloaded.session_state["storage_state"].received_snapshot = {
            "choices": stored["choices"],
            "file": stored["file"],
        }
        assert not reloaded.run().exception
        return reloaded

    return reload_app


def upload_file(app, file, index=0):
    app.file_uploader[index].set_value((file.name, file.content, "text/csv")).run()
    assert not app.exception


def test_a_large_file_is_requested_and_regains_its_settings(open_upload, reload_tab):
    app = reload_tab(open_upload(LARGE, test_share=0.4))
    assert "“large.csv” is too large for the browser to keep" in app.info[0].value.replace("\\", "")
    upload_file(app, LARGE)
    assert get_app_session(app).run.experiment.test_share == 0.4


def test_a_small_test_file_returns_with_its_large_training_file(open_upload, reload_tab):
    app = reload_tab(open_upload(LARGE, SMALL))
    upload_file(app, LARGE)
    assert get_app_session(app).run.experiment.test_file == SMALL


def test_a_large_test_file_is_requested_across_two_reloads_and_regains_its_settings(open_upload, reload_tab):
    app = reload_tab(open_upload(LARGE, OTHER_LARGE, test_skip_rows=(2,)))
    assert "“large.csv” and “huge.csv” are too large" in app.info[0].value.replace("\\", "")
    upload_file(app, LARGE)
    app = reload_tab(app)
    upload_file(app, LARGE)
    assert "Your test file “huge.csv”" in get_warnings(app)
    upload_file(app, OTHER_LARGE, 1)
    assert len(get_app_session(app).run.dataset.y_test) == 6 * 60 - 1
    assert "too large" not in get_warnings(app)


def test_dismissing_a_missing_test_file_persists_across_a_reload(open_upload, reload_tab):
    app = reload_tab(open_upload(SMALL, LARGE))
    app.button(key="dismiss_test_file").click().run()
    assert "too large" not in get_warnings(app) + get_warnings(reload_tab(app))


def test_pins_on_other_uploads_return_or_name_the_file_that_they_need(open_upload, reload_tab):
    app = reload_tab(open_upload(SMALL, pin_files=[SMALL, OTHER_SMALL, LARGE]))
    assert [pin.data_title for pin in get_app_session(app).pins] == ["small.csv", "other.csv"]
    assert get_app_session(app).pins[0].has_same_rows(get_app_session(app).run)
    assert "“large.csv” is too large for the browser to keep. Upload it again to get 1 pin back" in get_warnings(app)
    upload_file(app, LARGE)
    assert [pin.data_title for pin in get_app_session(app).pins] == ["small.csv", "other.csv", "large.csv"]


def test_a_pin_removed_while_other_data_is_in_use_stays_removed(open_upload, reload_tab):
    app = open_upload(SMALL, pin_files=[SMALL, OTHER_SMALL])
    get_app_session(app).pending_experiment = replace(Experiment(data="moons"), file=SMALL)
    del get_app_session(app.run()).pins[0]
    session = get_app_session(reload_tab(app))
    assert (session.run.experiment.data, session.upload[0]) == ("moons", SMALL)
    assert [pin.name for pin in session.pins] == ["Pin B"]


def test_a_saved_table_survives_a_reload(open_upload, reload_tab):
    document = json.loads(saved.save(Run(Experiment(data=UPLOAD, file=SMALL))))
    document["table"]["csv"] = "".join(document["table"]["csv"].splitlines(keepends=True)[:18])
    app = open_upload(SMALL)
    get_app_session(app).pending_experiment = saved.load(json.dumps(document).encode()).experiment
    assert len(get_app_session(reload_tab(app)).run.tables[0].frame) == 18


@pytest.mark.parametrize(
    "metadata", [None, "[]", '{"name": "a", "digests": ["1"], "settings": {"l2": "x"}, "pins": {}}']
)
def test_corrupt_storage_is_ignored(visit, metadata):
    app = visit(data=UPLOAD)
    app.session_state["storage_state"].received_snapshot = {"choices": metadata, "file": ""}
    assert "does not travel" in app.run().info[0].value
