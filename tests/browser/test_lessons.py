import re

from playwright.sync_api import expect

from tests.browser.app_tab import wait_for_idle
from tests.browser.page_queries import get_readout_text, to_page_pixel


def test_a_step_goes_from_prediction_to_a_run_that_agrees_with_its_explanation(show_page):
    page = show_page("/lessons?lesson=03-ravine&lesson_step=2")
    page.get_by_text("106 again").click()
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_text("You said “106 again”. The answer: 102")).to_be_visible()
    expect(page.get_by_text("get 102, 106 and 102 rows right")).to_be_visible()
    wait_for_idle(page)  # the question's scene remains until the rerun finishes
    expect(page.locator(".lab-readout")).to_contain_text("106 of 114")
    for locator in (page.locator(".lab-player"), page.get_by_role("button", name="Next step")):
        expect(locator).to_be_in_viewport(ratio=1)

    page.get_by_label("Timeline").press("ArrowLeft")
    expect(page.locator(".lab-readout")).to_contain_text("102 of 114")


def test_a_prediction_is_in_local_storage_and_not_in_the_url(show_page):
    page = show_page("/lessons?lesson=02-learning-rate")
    expect(page.get_by_role("img", name="stronger violet is lower")).to_be_visible()
    page.get_by_label("All the way").check()
    assert page.evaluate("JSON.stringify(localStorage)").count("All the way") == 1
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_text("You said “All the way”")).to_be_visible()
    page.get_by_role("slider", name="Epochs").press("Home")
    expect(page).to_have_url(re.compile(r"epochs=1\b"))
    assert "prediction" not in page.url
    page.get_by_role("link", name="All lessons").click()
    expect(page.get_by_role("listitem").filter(has_text="The learning rate")).to_contain_text("1 of 4 done")


def test_the_first_lessons_charts_respond_to_clicks(show_page):
    def run_step_and_click(number, hours):
        page.get_by_role("link", name=f"Step {number}").click()
        expect(page).to_have_url(re.compile(f"lesson_step={number}"))
        wait_for_idle(page)
        page.get_by_role("button", name="Run the experiment").click()
        expect(page.locator(".st-key-plain .lab-readout")).to_be_visible()
        wait_for_idle(page)
        page.mouse.click(*to_page_pixel(page, hours, 0.5))

    page = show_page("/lessons?lesson=00-start")
    run_step_and_click(2, hours=5)
    expect(page).to_have_url(re.compile(r"steepness=2\b"))
    expect(page.get_by_role("slider", name="Slide")).to_have_attribute("aria-valuetext", "0.5")
    run_step_and_click(4, hours=5)
    expect(page.locator(".lab-time")).to_have_text("hours: 5")
    run_step_and_click(5, hours=9.9)
    expect(page.locator(".lab-threshold-value")).to_have_text("0.99")
    expect(get_readout_text(page, "Wrong yeses")).to_have_text("0")


def test_a_link_to_a_steps_answer_needs_none_of_its_settings(show_page):
    page = show_page("/lessons?lesson=03-ravine&lesson_step=2&revealed=true")
    expect(page.locator(".lab-readout")).to_contain_text("106 of 114")
