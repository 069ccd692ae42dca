"""The scene route, called without a server."""

import asyncio
import gc
import json
import threading
import weakref

import pytest
from starlette.requests import Request

from logreg.progress import track_progress
from logreg.server.scene_route import SECRET_HEADER, handle_scene_request
from tests.component_queries import apply_advice, find_components, get_scene, get_sliders, parse_scene, set_slider


async def post_request(secret, body):
    async def receive():
        return {"type": "http.request", "body": body if isinstance(body, bytes) else json.dumps(body).encode()}

    headers = [(SECRET_HEADER.lower().encode(), secret.encode())]
    return await handle_scene_request(Request({"type": "http", "method": "POST", "headers": headers}, receive))


def get_secret(app, key="player"):
    return find_components(app, "player")[key][1]["secret"]


@pytest.fixture
def request_scene(run_async):
    def send_request(app, key="player", known_chunk_ids=(), **settings):
        return run_async(post_request(get_secret(app, key), {"settings": settings, "known": list(known_chunk_ids)}))

    return send_request


def test_a_preview_equals_the_committed_scene_and_omits_known_chunks(visit, request_scene):
    app = visit()
    page_json = find_components(app, "player")["player"][1]["scene"]
    preview_json = request_scene(app, known_chunk_ids=json.loads(page_json)["chunks"], learning_rate=3.0).body
    assert len(preview_json) < len(page_json) / 5
    preview, committed = parse_scene(preview_json), get_scene(set_slider(app, "learning_rate", 3.0))
    for field in ("run_id", "equation"):
        assert preview[field] == committed[field]
    actual, expected = preview["trajectories"][0], committed["trajectories"][0]
    assert actual["weights"] == expected["weights"]
    assert actual["series"]["Test cost"] == expected["series"]["Test cost"]
    assert preview["verdict"]["message"] == committed["verdict"]["message"]


@pytest.mark.parametrize(
    ("page", "view", "key"),
    [
        *(("playground", view, "player") for view in ("curves", "landscape", "step", "hand", "paint")),
        ("learning_curve", "curves", "learning_player"),
        ("threshold", "curves", "cuts"),
        ("data", "curves", "scatter"),
    ],
)
def test_every_view_previews_every_kind_of_setting(visit, request_scene, page, view, key):
    app = visit(page, view=view, rows=60, epochs=5)
    for settings in ({"epochs": 7}, {"degree": 5}, {"l1": 0.1}, {"n_classes": 3}, {"rows": 40}, {"test_share": 0}):
        assert json.loads(request_scene(app, key, **settings).body)["scene"]["panes"]


@pytest.mark.parametrize("settings", [{"learning_rate": -1}, {"epochs": "many"}, {"file": "x"}, {"means": [1, 2, 3]}])
def test_invalid_settings_are_rejected_by_name(visit, request_scene, settings):
    assert next(iter(settings)) in json.loads(request_scene(visit(), **settings).body)["refused"]


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b'{"settings": 3}', b'{"settings": {}, "known": [[]]}', b"\xff"])
def test_a_malformed_request_gets_status_400(visit, run_async, body):
    assert run_async(post_request(get_secret(visit()), body)).status_code == 400


@pytest.mark.parametrize("settings", [{"rows": 1_000_000}, {"rows": 20_000, "epochs": 100_000, "batch_size": 1}])
def test_a_slow_preview_gets_status_204(visit, request_scene, settings):
    assert request_scene(visit(), **settings).status_code == 204


def test_a_newer_request_cancels_the_previous_one(visit, run_async):
    app, has_started = visit(), threading.Event()

    def build_response(settings, known_chunk_ids):
        for _ in track_progress(range(settings["steps"])):
            has_started.set()
        return "{}"

    source = app.session_state["scene_sources"]["player"]
    source.build_response, source.timeout_seconds = build_response, 60

    async def send_requests():
        first = asyncio.create_task(post_request(source.secret, {"settings": {"steps": 10**9}}))
        await asyncio.to_thread(has_started.wait)
        prefetch = await post_request(source.secret, {"settings": {"steps": 1}, "ahead": True})
        second = await post_request(source.secret, {"settings": {"steps": 1}})
        return [(await first).status_code, prefetch.status_code, second.status_code]

    assert run_async(send_requests()) == [204, 204, 200]


def test_requests_of_one_group_do_not_cancel_each_other(visit, run_async):
    app, has_started, has_second_started = visit(), threading.Event(), threading.Event()
    source = app.session_state["scene_sources"]["player"]

    def build_response(settings, known_chunk_ids):
        (has_started if settings["is_first"] else has_second_started).set()
        has_second_started.wait()
        return str(list(track_progress(range(3))))

    source.build_response, source.timeout_seconds = build_response, 60

    async def send_requests():
        first = asyncio.create_task(post_request(source.secret, {"settings": {"is_first": True}, "group": 0.5}))
        await asyncio.to_thread(has_started.wait)
        second = await post_request(source.secret, {"settings": {"is_first": False}, "group": 0.5})
        return [(await first).status_code, second.status_code]

    assert run_async(send_requests()) == [200, 200]


def test_a_scene_source_expires_with_its_session(visit, run_async):
    app = visit()
    secret, source = get_secret(app), weakref.ref(app.session_state["scene_sources"]["player"])
    del app.session_state["scene_sources"]
    gc.collect()
    assert source() is None
    assert run_async(post_request(secret, {"settings": {}})).status_code == 404


def test_applying_the_advice_updates_the_slider(visit):
    app = visit(learning_rate=0.001)
    rate = get_scene(app)["verdict"]["suggested_settings"]["learning_rate"]
    assert get_sliders(apply_advice(app))["learning_rate"]["value"] == rate > 0.001
