"""The routes that serve a session's downloads and their progress.

Streamlit's media store is shared by all sessions and identifies a large file by samples of its content, so it can serve
one session another's file.
"""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from streamlit.runtime.scriptrunner import get_script_run_ctx

from logreg.errors import DataError
from logreg.progress import Progress, observe_progress
from logreg.server.session_registry import SessionRegistry, SessionResource

SECRET_HEADER = "Download-Secret"
EXPIRED_MESSAGE = "The page is out of date or disconnected. Reload it, and try again."

# Called on a click, outside the script thread, so it cannot use Streamlit.
type ContentFactory = Callable[[], str | bytes]


class SessionDisconnectedError(Exception):
    """The session that registered the download has no connection."""


@dataclass(eq=False)
class Download(SessionResource):
    session_id: str
    build_content: ContentFactory
    is_rendered: bool = True  # since the last call of `release_unused_downloads`
    completed_fraction: float = 0.0  # of the latest call of `build_content`


_registry = SessionRegistry[Download]("downloads", SECRET_HEADER)


def register_download(key: str, build_content: ContentFactory) -> str:
    """Make `build_content()` available to the current session, and return the secret for the request."""
    context = get_script_run_ctx()
    assert context is not None
    download = _registry.get_or_register(key, Download(context.session_id, build_content))
    download.build_content, download.is_rendered = build_content, True
    return download.secret


def release_unused_downloads() -> None:
    """Revoke downloads whose buttons are gone, since they reference their data. Call it after each complete page."""
    downloads = _registry.get_session_resources()
    for key, download in list(downloads.items()):
        if not download.is_rendered:
            del downloads[key]
        download.is_rendered = False


def serve_download(request: Request) -> Response:
    """Respond 200 with the file. Otherwise the body is a message: 404 if the secret has expired, 422 on a DataError."""
    download = _registry.find_resource(request)
    if download is None:
        return PlainTextResponse(EXPIRED_MESSAGE, 404)

    def record_progress(progress: Progress) -> None:
        download.completed_fraction = progress.fraction
        if not st.runtime.get_instance().is_active_session(download.session_id):
            raise SessionDisconnectedError

    try:
        record_progress(Progress())
        with observe_progress(record_progress):
            content = download.build_content()
    except SessionDisconnectedError:
        return PlainTextResponse(EXPIRED_MESSAGE, 404)
    except DataError as error:
        return PlainTextResponse(str(error), 422)
    return Response(content, media_type="application/octet-stream", headers={"Cache-Control": "no-store"})


def serve_download_progress(request: Request) -> Response:
    """Respond 200 with the fraction of the file that has been built, or 404 if the secret has expired."""
    download = _registry.find_resource(request)
    if download is None:
        return PlainTextResponse(EXPIRED_MESSAGE, 404)
    return JSONResponse(download.completed_fraction)
