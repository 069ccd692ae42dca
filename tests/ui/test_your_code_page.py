import pytest

from logreg.config.data_settings import DataFile
from logreg.server import watched_file
from logreg.ui.your_code import history_view
from tests.component_queries import get_sliders, set_slider
from tests.implementation.test_comparison import build_history_csv


def get_report_html(app):
    return "".join(element.proto.body for element in app.get("html") if element.proto.body.startswith("<section"))


def upload_history(app, content):
    run = app.session_state.session.run
    file, digest = DataFile("history.csv", content), history_view._compute_data_digest(run)
    app.session_state[history_view.STATE_KEY] = history_view.UploadedHistory(file, digest, run.experiment.learning_rate)
    app.run()


def test_neither_a_link_nor_an_upload_supplies_code(visit, tmp_path):
    marker, path = tmp_path / "executed", tmp_path / "homework.py"
    path.write_text(f"def fit(X, y, lr, epochs):\n    open({str(marker)!r}, 'w')\n")
    app = visit("your_code", watch=path, path=path, file=path)
    upload_history(app, path.read_bytes())
    assert "history" in app.error[0].value
    assert "--watch" in app.code[0].value
    assert not marker.exists()
    assert "Batch size" not in [slider["label"] for slider in get_sliders(app).values()]


def test_a_correct_history_is_never_judged_by_later_settings(visit):
    app = visit("your_code", rows=60)
    upload_history(app, build_history_csv(app.session_state.session.run))
    set_slider(app, "learning_rate", 0.1)
    assert "history.csv passed" in get_report_html(app.run())
    session = app.session_state.session
    session.pending_experiment = session.pending_experiment.with_settings({"rows": 70})
    assert not get_report_html(app.run())
    assert "data has changed" in app.error[0].value


@pytest.fixture
def watched_path(tmp_path, monkeypatch):
    path = tmp_path / "homework.py"
    monkeypatch.setattr(watched_file, "_watched_file", watched_file.WatchedFile(path, 20, 1024))
    return path


def test_the_page_follows_the_watched_file_and_shows_its_error_as_text(visit, watched_path):
    app = visit("your_code", rows=60)
    assert "is missing" in app.warning[0].value
    watched_path.write_text("def fit(X, y, lr, epochs):\n    raise ValueError('<b>bold</b>')\n")
    assert "&lt;b&gt;bold" in get_report_html(app.run())
    assert not app.warning
