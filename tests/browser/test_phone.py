"""Layout and touch input on a phone."""

import re
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.browser.app_tab import wait_for_idle
from tests.browser.page_queries import AUTOPLAY, get_readout_text
from tests.browser.slider_actions import (
    format_training_cost,
    get_query_value,
    get_slider_pixel,
    get_slider_value,
)


@pytest.fixture
def show_page(show_page):
    return partial(show_page, device="phone")


@pytest.mark.parametrize("path", ["/", "/?projector=true"])
def test_phone_layout_shows_main_sliders_below_chart(show_page, path):
    page = show_page(path)
    chart = page.locator(".lab-stack").first
    expect(chart).to_be_in_viewport(ratio=1)
    expect(page.locator(".st-key-main_sliders")).to_have_css("position", "fixed")  # the sidebar is collapsed
    expect(page.get_by_test_id("stMainMenu")).to_be_in_viewport(ratio=1)
    box = chart.bounding_box()
    for name in ("Learning rate", "Epochs"):
        slider = page.get_by_role("slider", name=name)
        expect(slider).to_be_in_viewport(ratio=1)
        page.wait_for_function(
            "([slider, chartBottom]) => slider.getBoundingClientRect().top > chartBottom",
            arg=[slider.element_handle(), box["y"] + box["height"]],
        )
    page.get_by_role("slider", name="Epochs").tap(position={"x": 2, "y": 10})
    expect(page.locator(".lab-time")).to_have_text("Epoch 1 of 1")


def sum_canvas_alpha(page):
    """Return the sum of the overlay canvas's alpha channel."""
    return page.locator(".lab-foreground").first.evaluate(
        """canvas => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
          .reduce((sum, value, index) => index % 4 == 3 ? sum + value : sum, 0)"""
    )


def test_tapped_term_shows_tooltip_and_fades_unrelated_rows(show_page):
    page = show_page()
    tooltip, term = page.locator(".lab-definition"), page.locator(".legend .traces", has_text="Misclassified")
    term.wait_for()
    initial_alpha = sum_canvas_alpha(page)
    term.tap()
    expect(tooltip).to_contain_text("wrong class")
    assert sum_canvas_alpha(page) < 0.7 * initial_alpha
    page.get_by_text("Logistic regression").tap()
    expect(tooltip).to_be_empty()
    assert sum_canvas_alpha(page) == initial_alpha
    page.locator(".xtitle", has_text="x1").tap()
    expect(tooltip).to_contain_text("x1 is a feature")


def test_a_phone_shows_the_readout_separate_handles_and_the_chosen_page(show_page):
    page = show_page("/?spread=0.1&separation=4", viewport={"width": 390, "height": 664})
    sliders_top = page.locator(".st-key-main_sliders").bounding_box()["y"]
    for name in ("Training cost", "Test accuracy"):
        box = page.locator(f'[data-series="{name}"]').bounding_box()
        assert box["y"] + box["height"] < sliders_top

    for cloud in (0, 1):  # cloud 1 is at the plot's right edge, so its square is on the left
        ring, square = (page.get_by_label(f"{part} of cloud {cloud}").bounding_box() for part in ("Centre", "Shape"))
        assert abs(square["x"] - ring["x"]) > 0.9 * ring["width"]
    page.get_by_label("Shape of cloud 0").press("ArrowRight")  # moves the outline's edge, and not the displaced square
    expect(page).to_have_url(re.compile(r"spreads=%5B0\.1\d%2C0\.1%5D"))
    wait_for_idle(page)

    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name="Threshold").click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    expect(page).to_have_url(re.compile("/threshold"))


def test_a_touch_drag_on_a_slider_hides_the_phone_sidebar(show_page):
    page = show_page()
    page.get_by_test_id("stExpandSidebarButton").tap()
    page.get_by_role("slider", name="Learning rate").hover()  # which waits for the sidebar to slide in
    touch = page.context.new_cdp_session(page)
    for event_type, fraction in [
        ("touchStart", 0.58),
        *(("touchMove", fraction) for fraction in (0.55, 0.5, 0.45, 0.4)),
    ]:
        x, y = get_slider_pixel(page, "Learning rate", fraction)
        touch.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [{"x": x, "y": y}]})
    expect(page.get_by_role("slider", name="Learning rate")).to_have_attribute("aria-valuetext", re.compile(r"^0\.0"))
    wait_for_idle(page)
    rate = get_slider_value(page, "Learning rate")
    expect(get_readout_text(page, "Training cost")).to_have_text(format_training_cost(learning_rate=rate))
    expect(page.get_by_role("slider", name="Epochs")).to_be_hidden()
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert get_query_value(page, "learning_rate") == rate


@pytest.mark.parametrize("path", ["/", "/threshold"])
def test_a_vertical_swipe_on_a_chart_scrolls_without_changing_the_threshold(show_page, path):
    page = show_page(path)
    box = page.locator(".lab-stack:has(.main-svg)").first.bounding_box()
    x, y, touch = box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2, page.context.new_cdp_session(page)
    for event_type, offset_y in [("touchStart", 0), *(("touchMove", offset_y) for offset_y in range(10, 100, 10))]:
        touch.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [{"x": x, "y": y - offset_y}]})
    page.wait_for_function("document.querySelector('[data-testid=stMain]').scrollTop > 20")
    expect(page.locator(".lab-threshold-value")).to_have_text("0.50")
    touch.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})


def test_on_a_phone_the_run_and_the_menu_are_visible(show_page):
    page = show_page("/lessons?lesson=01-sigmoid", viewport={"width": 390, "height": 760}, **AUTOPLAY)
    page.get_by_role("button", name="Run the experiment").click()
    expect(page.get_by_text("The answer:")).to_be_attached()
    wait_for_idle(page)
    expect(page.get_by_text("The answer:")).to_be_in_viewport(ratio=1)
    expect(page.locator(".lab-pane").first).to_be_in_viewport(ratio=0.6)
    page.get_by_test_id("stExpandSidebarButton").click()
    expect(page.get_by_role("link", name="Playground")).to_be_in_viewport()
