"""The HTTP routes that the server adds to Streamlit's."""

import gzip
from functools import cache

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from logreg.frontend import ASSET_URL_PREFIX, SCRIPTS
from logreg.server.download_route import serve_download, serve_download_progress
from logreg.server.scene_route import MAX_REQUEST_BYTES, handle_scene_request


@cache
def compress_script(path: str) -> bytes:
    """Return the script at `path` as gzip. Streamlit's middleware would compress it again for each request."""
    return gzip.compress(SCRIPTS[path].read_bytes(), 4)


def _serve_script(request: Request) -> Response:
    path = request.path_params["path"]
    if path not in SCRIPTS:
        return Response(status_code=404)
    headers = {"Content-Encoding": "gzip", "Cache-Control": "public, max-age=31536000, immutable"}
    return Response(compress_script(path), headers=headers, media_type="text/javascript")


def build_routes() -> list[BaseRoute]:
    base_path = st.get_option("server.baseUrlPath").strip("/")
    prefix = f"/{base_path}/{ASSET_URL_PREFIX}" if base_path else f"/{ASSET_URL_PREFIX}"
    return [
        Route(f"{prefix}/scene", handle_scene_request, methods=["POST"], max_body_size=MAX_REQUEST_BYTES),
        Route(f"{prefix}/download", serve_download, methods=["POST"]),
        Route(f"{prefix}/download/progress", serve_download_progress, methods=["POST"]),
        Route(f"{prefix}/{{path:path}}", _serve_script),
    ]
