"""The download route, called without a server."""

import gc
from types import SimpleNamespace

import pytest
import streamlit
from starlette.requests import Request

from logreg.export import saved
from logreg.progress import track_progress
from logreg.server.download_route import SECRET_HEADER, _registry, serve_download, serve_download_progress
from tests.component_queries import (
    find_components,
    set_pending_settings,
)


@pytest.fixture
def app(visit):
    app = visit(data="moons")
    app.session_state["sharing"] = True
    return app.run()


def get_secret(app):
    return find_components(app, "download_button")["download_logreg-experiment.json"][1]["secret"]


def post_download(secret, is_connected=True, serve=serve_download):
    request = Request({"type": "http", "headers": [(SECRET_HEADER.lower().encode(), secret.encode())]})
    with pytest.MonkeyPatch.context() as patch:
        runtime = SimpleNamespace(is_active_session=lambda session_id: is_connected)
        patch.setattr(streamlit.runtime, "get_instance", lambda: runtime)
        return serve(request)


def test_a_secret_survives_reruns_and_serves_the_current_experiment(app):
    secret = get_secret(app)
    set_pending_settings(app, epochs=7).run()
    response = post_download(secret)
    assert response.headers["cache-control"] == "no-store"
    assert saved.load(response.body).experiment.epochs == 7


def test_a_disconnected_session_has_no_downloads(app):
    assert post_download(get_secret(app), is_connected=False).status_code == 404


def test_a_scene_secret_is_not_a_download_secret(app):
    assert post_download(find_components(app, "player")["player"][1]["secret"]).status_code == 404


def test_a_download_is_revoked_when_its_button_is_gone(app):
    secret = get_secret(app)
    app.session_state["sharing"] = False
    app.run()
    gc.collect()
    assert post_download(secret).status_code == 404


def test_a_data_error_is_returned_as_a_message(app, monkeypatch):
    monkeypatch.setattr(saved, "MAX_FILE_BYTES", -1)
    response = post_download(get_secret(app))
    assert response.status_code == 422
    assert b"over the limit" in response.body


def test_progress_is_served_while_the_file_is_built(app):
    secret, responses = get_secret(app), []

    def build_content():
        responses.extend(post_download(secret, serve=serve_download_progress) for _ in track_progress(range(4)))
        return ""

    _registry._by_secret[secret].build_content = build_content
    post_download(secret)
    assert [float(response.body) for response in responses] == [0, 0.25, 0.5, 0.75]
    assert post_download("expired", serve=serve_download_progress).status_code == 404
