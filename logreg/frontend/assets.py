"""Bundling of scripts and style sheets for pages that have no server."""

import gzip
import json
import posixpath
import re
from base64 import b64encode
from functools import cache
from typing import Any

from logreg.paths import FRONTEND_DIRECTORY, PLOTLY_SCRIPT_PATH

RELATIVE_SPECIFIER = re.compile(r'(?<= from ")\.[^"]+(?=";$)', re.MULTILINE)  # JSDoc's @import has no semicolon
CONTROL_STYLE_SHEETS = ("controls/field.css", "controls/slider.css", "controls/control_group.css")
SITE_STYLE_SHEETS = ("player/player.css", *CONTROL_STYLE_SHEETS, "hosts/site/site.css")


def collect_modules(entry_path: str) -> dict[str, str]:
    """Return the source of `entry_path` and of its transitive imports, by path under `FRONTEND_DIRECTORY`."""
    modules: dict[str, str] = {}
    pending_paths = [entry_path]
    while pending_paths:
        if (path := pending_paths.pop()) not in modules:
            modules[path] = (FRONTEND_DIRECTORY / path).read_text("utf-8")
            pending_paths += [_resolve_specifier(path, match) for match in RELATIVE_SPECIFIER.finditer(modules[path])]
    return modules


def build_import_map(entry_path: str) -> dict[str, dict[str, str]]:
    """Return an import map from each module's path to its source as a data URL.

    A data URL cannot resolve a relative specifier, so each one is rewritten to the imported module's path.
    """

    def build_data_url(path: str, source: str) -> str:
        source = RELATIVE_SPECIFIER.sub(lambda match: _resolve_specifier(path, match), source)
        return f"data:text/javascript;charset=utf-8;base64,{b64encode(source.encode()).decode()}"

    return {"imports": {path: build_data_url(path, source) for path, source in collect_modules(entry_path).items()}}


def read_style_sheets(*paths: str) -> str:
    """Return the concatenated style sheets at `paths` under `FRONTEND_DIRECTORY`."""
    return "".join((FRONTEND_DIRECTORY / path).read_text("utf-8") for path in paths)


@cache
def compress_plotly() -> bytes:
    """Return plotly.js as gzip, since a static host or a notebook may not compress it."""
    return gzip.compress(PLOTLY_SCRIPT_PATH.read_bytes(), 6, mtime=0)


def to_script_json(value: Any) -> str:
    """Serialize `value` as JSON that cannot close the enclosing script element."""
    return json.dumps(value, separators=(",", ":")).replace("<", r"\u003c")


def _resolve_specifier(importer_path: str, match: re.Match[str]) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer_path), match[0]))
