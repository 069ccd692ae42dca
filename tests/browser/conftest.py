import os
import shutil
import sys
from functools import cache

import pytest
from playwright.sync_api import expect

from benchmarks.harness import CHROMIUM_PATH, LAPTOP_VIEWPORT, launch_chromium, run_server
from logreg.paths import APP_DIRECTORY
from tests.browser.app_tab import TIMEOUT_SECONDS, AppTab

expect.set_options(timeout=60_000)

# The headless shell is the same engine without the browser's user interface, and needs less CPU time.
EXECUTABLE_PATH = shutil.which("chromium-headless-shell") or CHROMIUM_PATH
CHROMIUM_FLAGS = [
    "--process-per-site",
    "--host-resolver-rules=MAP lab.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
]
DEVICES = {
    "laptop": {"viewport": LAPTOP_VIEWPORT},
    "phone": {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True},
}
# The server and the player each drop a slow preview, so a busy machine would fail the tests that await one.
# tests/server/test_scene_route.py tests the server's timeout.
# A "clear cache" request resets only the session's state, including the widgets' callbacks, for `AppTab.show`.
SERVER_SCRIPT = """
from streamlit.runtime.app_session import AppSession
from streamlit.web.cli import main
from logreg.server import scene_route
scene_route.monotonic = lambda: 0.0
AppSession._handle_clear_cache_request = lambda session: session.session_state.__init__()
main()
"""
DISABLE_FETCH_TIMEOUT_SCRIPT = "AbortSignal.timeout = () => new AbortController().signal"
# A spinner is repainted 60 times a second, which would take CPU time from the server that it waits for.
STOP_SPINNERS_SCRIPT = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("*, ::before, ::after { animation-iteration-count: 1 !important; }");
  document.adoptedStyleSheets.push(sheet);
}"""


@pytest.fixture(scope="session")
def browser():
    if not EXECUTABLE_PATH:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("chromium is not on PATH.")
    with launch_chromium(*CHROMIUM_FLAGS, executable_path=EXECUTABLE_PATH) as chromium:
        yield chromium


@pytest.fixture(scope="session")
def server(browser):
    command = [sys.executable, "-c", SERVER_SCRIPT, "run", "app.py"]
    with run_server(command, cwd=APP_DIRECTORY) as app_server:
        yield app_server


@pytest.fixture(scope="session")
def get_context(browser):
    """A function that returns the browser context of a device. Its tabs share the HTTP cache and compiled scripts."""

    @cache
    def create_context(device):
        context = browser.new_context(**DEVICES[device], reduced_motion="reduce")
        context.set_default_timeout(1000 * TIMEOUT_SECONDS)
        context.add_init_script(DISABLE_FETCH_TIMEOUT_SCRIPT)
        context.add_init_script(STOP_SPINNERS_SCRIPT)
        return context

    return create_context


@pytest.fixture(scope="session")
def shared_tabs():
    """The tabs that stay open between tests, by device and `before_load`."""
    return {}


@pytest.fixture
def show_page(request, get_context, server, shared_tabs):
    """A function that shows a path with a new session's state, in a tab that tests share. See `AppTab.show`."""
    used_keys, failure_count = set(), request.session.testsfailed

    def show_path(path="/", device="laptop", before_load=None, **options):
        if (key := (device, before_load)) not in shared_tabs:
            shared_tabs[key] = AppTab(get_context(device), server.url, before_load)
        used_keys.add(key)
        return shared_tabs[key].show(path, **{"viewport": DEVICES[device]["viewport"]} | options)

    yield show_path
    errors = [error for key in used_keys for error in shared_tabs[key].finish_test()]
    if errors or request.session.testsfailed > failure_count:  # the tab may be unusable
        for key in used_keys:
            shared_tabs.pop(key).page.close()
    assert errors == []


@pytest.fixture
def open_page(get_context):
    """A function that loads a path of the server at `url` in a new tab. That is slow, so prefer `show_page`."""
    tabs = []

    def open_tab(path, url, **options):
        tabs.append(AppTab(get_context("laptop"), url))
        return tabs[-1].show(path, **options)

    yield open_tab
    errors = [error for tab in tabs for error in tab.finish_test()]
    for tab in tabs:
        tab.page.close()
    assert errors == []


@pytest.fixture
def open_static_page(get_context):
    """A function that opens a URL that needs no app server. An error, or a request outside its directory, fails."""
    errors, pages = [], []

    def open_url(url, viewport=LAPTOP_VIEWPORT, **media):
        pages.append(page := get_context("laptop").new_page())
        allowed_prefixes = (url[: url.rindex("/") + 1], "blob:", "data:")
        page.set_viewport_size(viewport)
        page.emulate_media(**media)
        page.on("request", lambda request: request.url.startswith(allowed_prefixes) or errors.append(request.url))
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(url)
        return page

    yield open_url
    for page in pages:
        page.close()
    assert errors == []
