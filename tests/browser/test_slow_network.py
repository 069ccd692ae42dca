"""Input that is sent before the response to the previous input has arrived."""

import json
import re
from functools import partial
from itertools import islice
from urllib.parse import parse_qs, urlparse

import pytest
from playwright.sync_api import expect

from logreg.config.experiment import Experiment
from logreg.experiment import Run
from tests.browser.app_tab import wait_for_idle
from tests.browser.network_proxy import NetworkProxy
from tests.browser.page_queries import to_page_pixel


@pytest.fixture(scope="module")
def network():
    return NetworkProxy()


@pytest.fixture
def show_page(show_page, network):
    return partial(show_page, before_load=network.attach)


def create_epochs_key_press(page, key):
    return lambda: page.get_by_role("slider", name="Epochs").press(key)


def test_a_setting_can_return_to_its_previous_value(show_page, network):
    page = show_page("/?epochs=10")
    with network.expect_response():
        create_epochs_key_press(page, "ArrowRight")()
    expect(page.locator(".lab-time")).to_have_text("Epoch 11 of 11")
    wait_for_idle(page)
    network.run_before_responses(
        create_epochs_key_press(page, "ArrowRight"),
        create_epochs_key_press(page, "ArrowLeft"),
        create_epochs_key_press(page, "ArrowLeft"),
    )
    expect(page.locator(".lab-time")).to_have_text("Epoch 10 of 10")
    wait_for_idle(page)
    history_length = page.evaluate("history.length")
    network.run_before_responses(
        create_epochs_key_press(page, "ArrowRight"), create_epochs_key_press(page, "ArrowLeft")
    )
    page.wait_for_function(f"history.length > {history_length}")
    expect(page).to_have_url(re.compile("epochs=10$"))


def test_a_painting_survives_a_quick_change_of_page(show_page, network):
    page = show_page("/learning-curve?added=[1,1,0]&epochs=10")
    network.run_before_responses(
        page.get_by_role("link", name="Playground").click, create_epochs_key_press(page, "ArrowRight")
    )
    expect(page).to_have_url(re.compile(r"\?added=[^&]+&epochs=11$"))
    expect(page.locator(".st-key-header")).to_contain_text("401 training")


def test_a_pin_can_be_removed_twice(show_page, network):
    page = show_page("/?epochs=10")
    page.get_by_role("button", name="Pin").click()
    unpin_button = page.get_by_role("button", name="Unpin")
    expect(unpin_button).to_be_visible()
    wait_for_idle(page)
    network.run_before_responses(unpin_button.click, unpin_button.click)
    expect(page.get_by_role("button", name="Unpin")).to_be_hidden()
    wait_for_idle(page)
    assert page.get_by_test_id("stException").count() == 0


def test_cut_there_moves_a_threshold_that_was_set_a_moment_ago(show_page, network):
    page = show_page("/threshold")
    with network.expect_response():
        page.get_by_role("slider", name="Threshold").fill("0.2")
    best_threshold = page.locator(".st-key-costs strong").first.inner_text()
    page.get_by_role("button", name="Cut there").click()
    expect(page.locator(".lab-threshold-value")).to_have_text(f"{float(best_threshold):.2f}")


def test_fields_sliders_and_values_that_the_server_sets_never_revert_each_other(show_page, network):
    page = show_page("/?standardize=false&epochs=10")
    page.get_by_text("More settings").click()
    press_right, toggle = create_epochs_key_press(page, "ArrowRight"), page.get_by_role("switch", name="Standardise")
    expect(toggle).not_to_be_checked()
    wait_for_idle(page)
    reset_button = page.get_by_role("button", name="Standardise: off")
    first_response, second_response = map(network.capture_response, [reset_button.click, press_right])
    network.send_to_browser(first_response)
    expect(toggle).to_be_checked()
    third_response = network.capture_response(toggle.click)
    network.send_to_browser(second_response)
    expect(page).to_have_url(re.compile(r"/\?epochs=11$"))
    wait_for_idle(page)
    assert not toggle.is_checked()
    network.send_to_browser(third_response)
    wait_for_idle(page)

    page.locator(".st-key-data").get_by_role("combobox").click()
    network.run_before_responses(page.get_by_role("option", name="Iris").click, press_right)
    expect(page.locator(".st-key-header")).to_contain_text("species")
    wait_for_idle(page)
    assert parse_qs(urlparse(page.url).query) == {"data": ["iris"], "epochs": ["12"], "standardize": ["false"]}
    assert not toggle.is_checked()


def test_feature_input_keeps_typed_text_under_server_latency(show_page, network):
    page = show_page("/data?data=penguins")
    feature_input = page.locator(".st-key-features").get_by_role("combobox")

    def submit_and_keep_typing(name, next_prefix):
        feature_input.press_sequentially(name)
        feature_input.press("Enter")
        feature_input.press_sequentially(next_prefix)

    feature_input.click()
    for name, next_prefix in (("sex", "isl"), ("and", "body"), ("_mass", "")):
        # The response to each Enter arrives while the next name is half typed.
        network.run_before_responses(partial(submit_and_keep_typing, name, next_prefix))
        wait_for_idle(page)
        expect(feature_input).to_have_value(next_prefix)
    assert read_list_parameter(page, "features") == ["sex", "island", "body_mass_g"]


def test_a_widget_retains_focus_when_the_server_sets_its_value(show_page):
    page = show_page("/model")
    page.get_by_role("button", name="Terms").click()
    menu = page.get_by_role("combobox", name="Add a product or square")
    menu.click()
    page.get_by_role("option", name="x1 × x2").click()
    expect(page).to_have_url(re.compile("interactions="))
    wait_for_idle(page)
    assert menu.evaluate("element => element === document.activeElement")


def read_list_parameter(page, name):
    return json.loads(parse_qs(urlparse(page.url).query)[name][0])


def test_every_quick_click_paints_exactly_one_point(show_page, network):
    page = show_page("/?view=paint&rows=50")
    points = [(-1.5 + 0.25 * index, 0.5 * (index % 3)) for index in range(10)]
    pixels = iter([to_page_pixel(page, *point) for point in points])
    for burst_size in (1, 1, 4, 4):
        with network.batch_requests():
            for pixel in islice(pixels, burst_size):
                page.mouse.click(*pixel)
    expect(page.locator(".st-key-header")).to_contain_text("50 training")
    wait_for_idle(page)
    assert read_list_parameter(page, "added") == pytest.approx(
        [value for point in points for value in (*point, 1)], abs=0.05
    )


def test_clicks_brushes_and_a_drag_in_one_burst_apply_in_order(show_page, network):
    page = show_page("/?view=paint&rows=50")
    data = Run(Experiment(rows=50)).dataset
    row = data.X_train["x1"].idxmax()
    first, second, third = (to_page_pixel(page, x, 1.5) for x in (-2, -1.5, -1))
    with network.batch_requests():
        page.mouse.click(*first)
        page.mouse.click(*second)
        page.get_by_role("radio", name="Erase").click()
        page.mouse.click(*first)
        page.get_by_role("radio", name="Add 0").click()
        page.mouse.click(*third)
        page.mouse.move(*to_page_pixel(page, *data.X_train.loc[row]))
        page.mouse.down()
        page.mouse.move(*to_page_pixel(page, 0, -1), steps=3)
        page.mouse.up()
    expect(page).to_have_url(re.compile("removed="))
    expected = [-1.5, 1.5, 1, -1, 1.5, 0, 0, -1, int(data.y_train[row])]
    assert read_list_parameter(page, "added") == pytest.approx(expected, abs=0.05)
    assert read_list_parameter(page, "removed") == [row]
    expect(page.get_by_role("radio", name="Add 0")).to_be_checked()
