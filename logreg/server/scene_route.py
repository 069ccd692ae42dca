"""The route that serves preview scenes while a slider is dragged.

A page registers a `SceneSource` for each live chart, and sends its secret only to that session's browser.
"""

import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from logreg.errors import DataError
from logreg.progress import observe_progress
from logreg.server.scheduler import is_scene_in_progress, schedule_scene
from logreg.server.session_registry import SessionRegistry, SessionResource

SECRET_HEADER = "Scene-Secret"
MAX_REQUEST_BYTES = 64 * 1024
TIMEOUT_SECONDS = 0.5  # a slower preview is useless during a drag

# Streamlit's sockets lack TCP_NODELAY. On a connection that stays open, the body would wait 40 ms behind the headers.
RESPONSE_HEADERS = {"Connection": "close", "Cache-Control": "no-store"}

# Takes the changed settings and the IDs of the scene chunks that the browser has cached, and returns JSON.
type ResponseBuilder = Callable[[Mapping[str, Any], Collection[str]], str]


class SceneTimeoutError(Exception):
    """The preview exceeded its timeout, or a newer request superseded it."""


@dataclass(eq=False)
class SceneSource(SessionResource):
    build_response: ResponseBuilder
    timeout_seconds: float
    group_id: object = None  # of the latest request, which cancels those of other groups


_registry = SessionRegistry[SceneSource]("scene_sources", SECRET_HEADER)


def register_scene_source(key: str, build_response: ResponseBuilder, timeout_seconds: float = TIMEOUT_SECONDS) -> str:
    """Serve `build_response` to the current session under `key`, and return the secret for the request."""
    source = _registry.get_or_register(key, SceneSource(build_response, timeout_seconds))
    source.build_response = build_response
    return source.secret


async def handle_scene_request(request: Request) -> Response:
    """Respond 200 with the JSON, or with {"refused": message} on a DataError. Respond 204 on a timeout."""
    source = _registry.find_resource(request)
    if source is None:
        return Response(status_code=404)
    try:
        settings, known_chunk_ids, is_prefetch, group_id = _parse_request(await request.body())
    except ValueError, KeyError, TypeError, RecursionError:
        return Response(status_code=400)
    if is_prefetch and is_scene_in_progress():  # a prefetch must not delay a requested scene
        return Response(status_code=204)

    source.group_id = group_id
    with suppress(SceneTimeoutError):
        text = await schedule_scene(partial(_run_source, source, group_id, settings, known_chunk_ids))
        return Response(text, media_type="application/json", headers=RESPONSE_HEADERS)
    return Response(status_code=204)


def _parse_request(body: bytes) -> tuple[dict[str, Any], set[str], bool, object]:
    """Return the settings, known chunk IDs, prefetch flag and group ID. A request without a group is its own."""
    payload = json.loads(body)
    settings, known_chunk_ids = {**payload["settings"]}, set(payload.get("known", ()))
    return settings, known_chunk_ids, bool(payload.get("ahead")), payload.get("group", object())


def _run_source(
    source: SceneSource, group_id: object, settings: Mapping[str, Any], known_chunk_ids: Collection[str]
) -> str:
    deadline = monotonic() + source.timeout_seconds

    def check_deadline(_progress: object = None) -> None:
        if source.group_id != group_id or monotonic() > deadline:
            raise SceneTimeoutError

    check_deadline()
    try:
        with observe_progress(check_deadline):
            return source.build_response(settings, known_chunk_ids)
    except DataError as error:
        return json.dumps({"refused": str(error)})
