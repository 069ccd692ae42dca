"""Browser history, and the pins in the URL."""

import re

from playwright.sync_api import expect

from tests.browser.app_tab import wait_for_idle


def test_each_navigation_adds_one_history_entry(show_page):
    page = show_page("/data?data=moons&epochs=7")
    page.get_by_role("tab", name="Preview").click()
    expect(page).to_have_url(re.compile("data_tab=preview"))
    wait_for_idle(page)
    entry_count = page.evaluate("history.length")
    page.get_by_role("button", name="Watch it learn").click()
    expect(page.locator(".lab-time")).to_have_text("Epoch 7 of 7")
    wait_for_idle(page)
    page.get_by_text("More settings").click()
    expect(page.get_by_role("link", name="Growing Gaussian clouds")).to_be_visible()
    wait_for_idle(page)
    page.get_by_role("link", name="Growing Gaussian clouds").click()
    expect(page.locator(".lab-time")).to_contain_text("of 500")
    wait_for_idle(page)
    assert page.evaluate("history.length") == entry_count + 2
    page.go_back()
    expect(page.locator(".lab-time")).to_have_text("Epoch 7 of 7")
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Preview")
    wait_for_idle(page)
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Columns")
    expect(page).to_have_url(re.compile(r"/data\?data=moons&epochs=7$"))


def test_removing_a_pin_closes_its_menu_and_updates_the_url(show_page):
    page = show_page("/compare?pin_a=epochs%3D3&pin_b=epochs%3D5&compare_tab=pinned")
    page.get_by_role("button", name="3 epochs").click()
    page.get_by_role("button", name="Remove it").click()
    expect(page.get_by_role("button", name="3 epochs")).to_have_count(0)
    wait_for_idle(page)
    expect(page.get_by_role("button", name="Remove it")).to_be_hidden()
    assert re.findall(r"pin_\w", page.url) == ["pin_b"]
