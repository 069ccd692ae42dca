"""The first screen: the first lesson's link, highlights and stepping."""

import re

from playwright.sync_api import expect

from tests.browser.page_queries import get_timeline_position


def test_start_here_opens_first_lesson_with_one_history_entry(show_page):
    page = show_page("/?epochs=7")
    page.get_by_role("link", name="Start here").click()
    expect(page.get_by_role("button", name="Run the experiment")).to_be_attached()
    assert "lesson=00-start" in page.url
    page.go_back()
    expect(get_timeline_position(page)).to_have_text("Epoch 7 of 7")


def test_step_advances_one_update_and_space_still_plays(show_page):
    page = show_page("/?view=step&batch_size=8&optimizer=momentum")
    page.get_by_label("Timeline").fill("30")
    step_panel = page.locator(".lab-text")
    expect(step_panel).not_to_contain_text("Update 5,001")
    first_update = int(re.search(r"Update (\d+)", step_panel.inner_text())[1])
    for update in range(first_update + 1, first_update + 4):
        page.get_by_role("button", name="Step", exact=True).click()
        expect(step_panel).to_contain_text(f"Update {update} looks at 8 rows")
    expect(step_panel).to_contain_text("v before")
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()


def test_hovered_metric_fades_unrelated_cells_and_suggested_threshold_is_announced(show_page):
    page = show_page("/threshold?miss_cost=9")
    page.get_by_text("Recall (sensitivity)", exact=True).hover()
    expect(page.locator(".lab-faded")).to_have_text([re.compile("true negatives"), re.compile("false positives")])

    expect(page.locator(".lab-live-region")).to_contain_text("Threshold: 0.50")
    page.get_by_role("button", name="Cut there").click()
    expect(page.locator(".lab-threshold-value")).not_to_have_text("0.50")
    expect(page.locator(".lab-live-region")).to_contain_text(
        f"Threshold: {page.locator('.lab-threshold-value').inner_text()}"
    )
