"""Uploads after a reload. tests/ui/test_upload_recovery.py has the other cases, with a simulated browser."""

import re

from playwright.sync_api import expect

from logreg.ui.tab_storage import MAX_INPUT_BYTES
from tests.browser.app_tab import wait_for_idle
from tests.browser.upload_actions import select_smoker_target, upload_file, write_table


def test_a_link_to_another_tabs_upload_asks_for_the_file(show_page):
    expect(show_page("/data?data=upload").get_by_text("does not travel with it")).to_be_visible()


def test_a_reload_restores_an_upload_with_its_settings_and_requests_an_oversized_test_file(show_page, tmp_path):
    page, test_path = show_page("/data"), write_table(tmp_path / "large.csv", 200, 2)
    test_path.write_bytes(test_path.read_bytes().replace(b"\n", b" " * (MAX_INPUT_BYTES // 200) + b"\n"))
    header, test_file_input = page.locator(".st-key-header"), page.locator("input[type=file]").nth(1)
    upload_file(page, write_table(tmp_path / "people.csv", 50, 2))
    select_smoker_target(page)
    test_file_input.set_input_files(test_path)
    expect(header).to_contain_text("50 training and 200 test rows")
    wait_for_idle(page)
    page.reload()
    notice = page.get_by_text("Your test file “large.csv” is too large for the browser to keep")
    expect(notice).to_be_visible()
    expect(header).to_contain_text(re.compile(r"people\.csv.*→\ssmoker"))
    wait_for_idle(page)
    test_file_input.set_input_files(test_path)
    expect(header).to_contain_text("50 training and 200 test rows")
    expect(notice).to_be_hidden()
    expect(page.get_by_text("was interrupted")).to_be_hidden()
