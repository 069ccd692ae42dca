import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from benchmarks.harness import run_server
from logreg.paths import APP_DIRECTORY
from tests.browser.app_tab import wait_for_idle
from tests.browser.upload_actions import upload_file

# Runs the app, and periodically writes the number of live upload objects and their tables to a file.
INSTRUMENTED_APP = """
import os, sys, threading, time, weakref
from pathlib import Path
from streamlit.runtime.uploaded_file_manager import UploadedFile
from logreg.cli import main
from logreg.config.data_settings import DataFile
from logreg.datasets import Table
from logreg.server import session_cleanup

references, count_path = [], Path(sys.argv.pop(1))

def track_instances(cls, is_upload=lambda self: True):
    original_init = cls.__init__
    def tracking_init(self, *args, **kwargs):
        original_init(self, *args, **kwargs)
        if is_upload(self):
            references.append(weakref.ref(self))
    cls.__init__ = tracking_init

def write_live_counts():
    while True:
        count_path.with_suffix(".new").write_text(str(sum(reference() is not None for reference in references)))
        os.replace(count_path.with_suffix(".new"), count_path)
        time.sleep(0.1)

session_cleanup.POLL_INTERVAL_SECONDS = 0.5
track_instances(DataFile)
track_instances(UploadedFile)
track_instances(Table, lambda table: "secret" in table.frame)
threading.Thread(target=write_live_counts, daemon=True).start()
main()
"""


def wait_until(condition):
    for _ in range(1500):
        if condition():
            return True
        time.sleep(0.1)
    return False


@pytest.fixture(scope="module")
def count_path(tmp_path_factory):
    return tmp_path_factory.mktemp("uploads") / "alive"


@pytest.fixture(scope="module")
def server_with_options(browser, count_path):
    """The instrumented app, with short-lived sessions and a network host name."""
    options = ["--server.disconnectedSessionTTL", "2", "--server.allowedHosts", "lab.test"]
    with run_server([sys.executable, "-c", INSTRUMENTED_APP, str(count_path), *options], cwd=APP_DIRECTORY) as server:
        yield server


def test_an_allowed_host_does_not_displace_the_loopback_names_in_the_websockets_check(server_with_options):
    url = server_with_options.url
    with connect(f"{url.replace('http', 'ws')}/_stcore/stream", origin=url, proxy=None, open_timeout=150) as socket:
        assert socket.response.status_code == 101


def test_a_network_visitor_gets_network_links_and_an_idle_server_frees_their_upload(
    open_page, server_with_options, count_path, tmp_path
):
    """The network host name is served over plain HTTP, which has no clipboard API."""
    base_url = f"http://lab.test:{server_with_options.port}"
    page = open_page("/data?data=moons&projector=true", base_url)
    assert not page.evaluate("isSecureContext")
    page.get_by_role("button", name="Join").click()
    expect(page.locator(".lab-join")).to_have_text(base_url)
    expect(page.get_by_alt_text(f"A QR code of {base_url}/data?data=moons", exact=True)).to_be_visible()

    page.keyboard.press("Escape")
    wait_for_idle(page)
    page.get_by_role("button", name="Share and save").click()
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    with page.context.new_page() as paste_page:
        paste_page.set_content("<textarea></textarea>")
        paste_page.locator("textarea").press("ControlOrMeta+V")
        expect(paste_page.locator("textarea")).to_have_value(re.compile(rf"^{base_url}/data\?data=moons"))
    page.keyboard.press("Escape")
    wait_for_idle(page)

    csv_path = tmp_path / "mine.csv"
    csv_path.write_text("secret,y\n" + "".join(f"{row % 7}.5,{row % 2}\n" for row in range(40)))
    upload_file(page, csv_path)
    page.get_by_role("link", name="Playground").click()
    page.get_by_role("button", name="Pin").click()
    page.get_by_role("button", name="Share and save").click()
    page.get_by_role("button", name="Save experiment").wait_for()
    wait_for_idle(page)
    assert int(count_path.read_text()) >= 2
    page.close()
    assert wait_until(lambda: count_path.read_text() == "0")


@contextmanager
def run_cli(*options, **environment):
    command = [sys.executable, "-c", "from logreg.cli import main; main()", *options]
    process = subprocess.Popen(command, cwd=APP_DIRECTORY, env=os.environ | environment, stdout=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.kill()
        process.wait()


def test_cli_opens_browser_at_server_url(tmp_path):
    url_path, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {url_path}.new && mv {url_path}.new {url_path}\n')
    browser.chmod(0o755)
    with run_cli(
        "--server.headless", "false", "--server.port", "0", "--server.baseUrlPath", "lab", BROWSER=str(browser)
    ):
        assert wait_until(url_path.exists)
        with urlopen(address := url_path.read_text().strip()) as response:
            assert response.status == 200
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/lab", address)
