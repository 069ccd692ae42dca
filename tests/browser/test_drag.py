"""Dragging of sliders and handles, with previews."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from logreg import gaussian_data, prepare
from tests.browser.app_tab import wait_for_idle
from tests.browser.page_queries import (
    AUTOPLAY,
    get_readout_text,
    get_timeline_position,
    to_page_pixel,
    to_png_pixel,
)
from tests.browser.slider_actions import (
    format_training_cost,
    get_query_value,
    start_slider_drag,
)


def get_cost_axis_range(page):
    return page.locator(".lab-graph").nth(1).evaluate("graph => graph._fullLayout.yaxis.range")


def test_preview_values_match_the_api_and_release_and_back_agree(show_page):
    page = show_page()
    cost, axis, history_length = (
        get_readout_text(page, "Training cost"),
        get_cost_axis_range(page),
        page.evaluate("history.length"),
    )
    rate = start_slider_drag(page, "Learning rate", 0.5, 0.3, 0.93)
    expect(cost).to_have_text(format_training_cost(learning_rate=rate))
    expect(page.locator(".lab-diagnosis")).to_contain_text("Overshooting")
    expect(page.locator(".st-key-learning_rate .lab-outcome")).to_have_text("overshoots")
    expect(get_timeline_position(page)).to_have_text("Epoch 100 of 100")
    assert get_cost_axis_range(page) == axis
    assert "learning_rate" not in page.url

    page.mouse.up()
    assert get_query_value(page, "learning_rate") == rate
    expect(page.locator(".lab-previewing")).to_have_count(0)
    expect(cost).to_have_text(format_training_cost(learning_rate=rate))
    assert get_cost_axis_range(page) != axis
    assert page.evaluate("history.length") == history_length + 1
    wait_for_idle(page)
    page.go_back()
    expect(cost).to_have_text(format_training_cost())
    expect(page.get_by_role("slider", name="Learning rate")).to_have_attribute("aria-valuetext", "0.5")


def test_a_drag_keeps_the_paused_step_or_the_last_step(show_page):
    page = show_page(**AUTOPLAY)
    page.get_by_label("Timeline").fill("3")
    rate = start_slider_drag(page, "Learning rate", 0.5, 0.4)
    expect(get_readout_text(page, "Training cost")).to_have_text(format_training_cost(learning_rate=rate, epochs=3))
    page.mouse.up()
    wait_for_idle(page)
    expect(get_timeline_position(page)).to_have_text("Epoch 3 of 100")
    page.get_by_label("Timeline").fill("100")
    epochs = start_slider_drag(page, "Epochs", 0.4, 0.6)
    expect(get_timeline_position(page)).to_have_text(f"Epoch {epochs:,.0f} of {epochs:,.0f}")


def test_a_late_or_failed_response_shows_no_stale_run_and_loses_no_change(show_page):
    page, paused_routes = show_page(outages=True), []
    expect(page.locator(".lab-map[aria-busy=false]")).to_be_attached()
    page.route("**/scene", lambda route: paused_routes.append(route))
    with page.expect_request("**/scene"):
        rate = start_slider_drag(page, "Learning rate", 0.1, 0.7)
    page.mouse.up()
    cost = get_readout_text(page, "Training cost")
    expect(cost).to_have_text(format_training_cost(learning_rate=rate))
    with page.expect_response("**/scene"):
        paused_routes[0].continue_()  # the run at the drag's first position
    wait_for_idle(page)
    assert cost.inner_text() == format_training_cost(learning_rate=rate)

    page.route("**/scene", lambda route: route.abort())
    rate = start_slider_drag(page, "Learning rate", 0.6, 0.5)
    expect(page.locator(".lab-notice")).to_contain_text("let go")
    page.mouse.up()
    expect(cost).to_have_text(format_training_cost(learning_rate=rate))
    expect(page.locator(".lab-notice")).to_be_hidden()
    expect(page).to_have_url(re.compile(f"learning_rate={rate:g}$"))  # the URL changes after the chart


def test_key_auto_repeat_is_one_change_and_any_value_can_be_typed(show_page):
    page = show_page()
    page.get_by_role("slider", name="Epochs").focus()
    for _ in range(3):
        page.keyboard.down("ArrowRight")
    expect(get_timeline_position(page)).to_have_text("Epoch 140 of 140")
    assert "epochs" not in page.url
    page.keyboard.up("ArrowRight")
    assert get_query_value(page, "epochs") == 140

    page.locator(".st-key-learning_rate .lab-value").click()
    page.keyboard.type("5000\n")
    expect(page.get_by_text("Type a number from")).to_be_visible()
    page.get_by_role("textbox", name="Type a value").fill("1/118")
    page.keyboard.press("Enter")
    assert get_query_value(page, "learning_rate") == 1 / 118
    expect(get_readout_text(page, "Training cost")).to_have_text(
        format_training_cost(learning_rate=1 / 118, epochs=140)
    )

    page.locator(".lab-threshold-value").click()
    page.keyboard.type("0,5%\n")
    assert get_query_value(page, "threshold") == 0.005
    expect(page.locator(".lab-threshold-value")).to_have_text("0.005")


def test_a_cluster_follows_its_handles(show_page):
    page = show_page()
    page.get_by_role("button", name="Centre of cloud 0").hover()
    page.mouse.down()
    page.mouse.move(*to_page_pixel(page, -3, 2), steps=3)
    expect(page.locator(".lab-previewing")).to_be_visible()
    page.mouse.up()
    means = np.reshape(get_query_value(page, "means"), (2, 2))
    assert means[0] == pytest.approx([-3, 2], abs=0.05)
    expect(get_readout_text(page, "Training cost")).to_have_text(format_training_cost({"means": means}))
    wait_for_idle(page)

    page.get_by_role("button", name="Shape of cloud 0").hover()
    page.mouse.down()
    page.mouse.move(*to_page_pixel(page, *means[0] + [3, -1.5]), steps=3)
    page.mouse.up()
    assert get_query_value(page, "spreads") == pytest.approx([1.5, 1], abs=0.03)
    assert get_query_value(page, "correlations") == pytest.approx([-0.5, 0.8], abs=0.03)


def test_the_start_is_dragged_on_the_landscape(show_page):
    page = show_page("/?view=landscape&epochs=3")
    page.get_by_role("button", name="Starting point", exact=True).hover()
    page.mouse.down()
    page.mouse.move(*to_page_pixel(page, 3, 0.3, chart=1), steps=3)
    page.mouse.up()
    start = get_query_value(page, "start")
    assert start[1:] == pytest.approx([3, 0.3], abs=0.05)
    expect(get_readout_text(page, "Training cost")).to_have_text(format_training_cost(init=start, epochs=3))


def test_a_training_point_is_dragged_in_paint(show_page):
    page = show_page("/?view=paint&rows=50")
    X, y = gaussian_data(50)
    data = prepare(X.assign(y=y))
    row = data.X_train["x1"].idxmax()
    before = get_readout_text(page, "Training cost").inner_text()
    page.mouse.move(*to_page_pixel(page, *data.X_train.loc[row]))
    page.mouse.down()
    page.mouse.move(*to_page_pixel(page, -2, 1), steps=3)
    expect(get_readout_text(page, "Training cost")).not_to_have_text(before)
    page.mouse.up()
    assert get_query_value(page, "removed") == [row]
    assert get_query_value(page, "added") == pytest.approx([-2, 1, int(data.y_train[row])], abs=0.05)


def test_playback_flashes_at_most_three_times_a_second(show_page):
    page = show_page("/?data=breast_cancer&standardize=false&learning_rate=0.0085&epochs=200")
    expect(page.locator(".lab-diagnosis")).to_contain_text("oscillat")
    page.get_by_role("button", name="Restart").click()
    frames = page.locator(".lab-background").first.evaluate(
        """canvas => new Promise(resolve => {
          const frames = [], context = canvas.getContext("2d");
          (function sampleFrame(now) {
            const [red, , blue] = context.getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data;
            frames.push([now, red > blue]);
            now - frames[0][0] < 3000 ? requestAnimationFrame(sampleFrame) : resolve(frames);
          })(performance.now());
        })"""
    )
    times, colours = np.array(frames).T
    flip_times = times[1:][np.diff(colours) != 0]
    assert len(flip_times) > 1
    assert (
        max(((flip_times >= start) & (flip_times < start + 1000)).sum() for start in flip_times) <= 6
    )  # a flash is two flips


def test_projector_mode_enlarges_the_charts_at_once_and_keeps_sharing(show_page):
    page = show_page("/?degree=2", viewport={"width": 1920, "height": 1080})
    tick = page.locator(".xtick text").first
    expect(tick).to_have_css("font-size", "12.5px")
    page.get_by_text("More settings").click()
    expect(page.get_by_text("Projector mode")).to_be_visible()
    wait_for_idle(page)
    page.get_by_text("Projector mode").click()
    expect(tick).to_have_css("font-size", re.compile(r"^2\d"))
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    expect(page.get_by_role("slider", name="Degree")).to_be_visible()
    expect(page.get_by_role("button", name="Share and save")).to_be_visible()
    wait_for_idle(page)
    page.get_by_role("button", name="Join").click()  # on loopback, it shows how to serve a class
    expect(page.get_by_role("dialog")).to_contain_text("logreg --server.address 0.0.0.0")


def test_the_png_has_the_titles_and_the_confusion_matrix(show_page):
    page = show_page("/threshold")
    page.get_by_label("Speed and picture").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="PNG").click()
    image = Image.open(io.BytesIO(download.value.path().read_bytes())).convert("L")
    for locator in (
        page.get_by_text("Drag the line"),
        get_readout_text(page, "tp"),
        get_readout_text(page, "Accuracy"),
    ):
        left, top = to_png_pixel(page, image, *(locator.bounding_box()[side] for side in "xy"))
        assert np.asarray(image)[top : top + 32, left : left + 40].min() < 120
