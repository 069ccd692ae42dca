"""The wheel, served from another directory under a base path, and a tab that stays open across its restart."""

import re
import shutil
import subprocess
import sys
from zipfile import ZipFile

import psutil
from playwright.sync_api import expect

from benchmarks.harness import run_server
from logreg.paths import APP_DIRECTORY
from tests.browser.app_tab import wait_for_idle
from tests.browser.page_queries import get_scene_secret, wait_for_new_session
from tests.browser.test_downloads import open_share_dialog, save_experiment
from tests.browser.upload_actions import select_smoker_target, upload_file, write_table

BASE_PATH = "class/lab"


def install_wheel(directory):
    """Build the wheel, extract it in `directory`, and return the command that runs it."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory], cwd=APP_DIRECTORY, check=True
    )
    with ZipFile(next(directory.glob("*.whl"))) as wheel:
        wheel.extractall(site := directory / "site")
    copy_numba_cache(site)
    launch_script = f"import sys; sys.path.insert(0, {str(site)!r}); from logreg.cli import main; main()"
    return [sys.executable, "-c", launch_script, "--server.baseUrlPath", BASE_PATH]


def copy_numba_cache(site):
    """Copy the checkout's compiled kernels to `site`, with the sources' timestamps that validate them."""
    for path in (APP_DIRECTORY / "logreg").rglob("*.nb[ic]"):
        (copy := site / path.relative_to(APP_DIRECTORY)).parent.mkdir(exist_ok=True)
        shutil.copy(path, copy)
    for path in (site / "logreg" / "trainer").rglob("*.py"):
        shutil.copystat(APP_DIRECTORY / path.relative_to(site), path)


def test_a_tab_keeps_its_upload_settings_and_pins_across_a_restart_of_the_installed_server(open_page, tmp_path):
    command, table_path = install_wheel(tmp_path / "wheel"), write_table(tmp_path / "people.csv", 50, 2)
    later_path = table_path.copy(tmp_path / "later.csv")
    with run_server(command, cwd=tmp_path) as first_server:
        sockets = psutil.Process(first_server.process.pid).net_connections()
        assert {connection.laddr.ip for connection in sockets if connection.status == "LISTEN"} == {"127.0.0.1"}
        page = open_page("/data?epochs=7", f"{first_server.url}/{BASE_PATH}", outages=True)
        upload_file(page, table_path)
        select_smoker_target(page)
        page.get_by_role("link", name="Playground").click()
        page.get_by_role("button", name="Pin").click()
        expect(page.get_by_role("button", name="Unpin")).to_be_visible()
        wait_for_idle(page)
        page.get_by_role("link", name="Data", exact=True).click()
        expect(page.locator("input[type=file]")).to_have_count(2)
        wait_for_idle(page)
        secret = get_scene_secret(page)
        page.route("**/upload_file/**", lambda route: None, times=1)  # the request stays pending
        with page.expect_request("**/upload_file/**"):
            page.locator("input[type=file]").first.set_input_files(later_path)

    with run_server(command, first_server.port, cwd=tmp_path):
        wait_for_new_session(page, secret)
        notice = page.get_by_text("The upload of “later.csv” was interrupted")
        expect(notice).to_be_visible()
        expect(page.locator(".st-key-header")).to_contain_text(re.compile(r"people\.csv.*→\ssmoker"))
        wait_for_idle(page)
        page.get_by_role("link", name="Playground").click()
        expect(page.get_by_role("button", name="Unpin")).to_be_enabled()
        page.get_by_role("slider", name="Epochs").press("ArrowRight")
        expect(page).to_have_url(re.compile(r"/class/lab/\?data=upload&.*epochs=8"))
        wait_for_idle(page)
        open_share_dialog(page)
        assert save_experiment(page)["settings"]["epochs"] == 8

        page.keyboard.press("Escape")
        wait_for_idle(page)
        page.get_by_role("link", name="Data", exact=True).click()
        expect(page.locator("input[type=file]")).to_have_count(2)
        wait_for_idle(page)
        expect(notice).to_be_visible()
        upload_file(page, later_path)
        expect(notice).to_be_hidden()
