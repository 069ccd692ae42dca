"""The form fields' keyboard and pointer input, on a page that has only their module."""

import pytest
from playwright.sync_api import expect

from logreg.frontend import ASSET_URL_PREFIX

MOUNT_SCRIPT = """async ([url, spec]) => {
  const { Field } = await import(url);
  Object.assign(window, { submitted: [], bubbledKeys: [] });
  document.body.onkeydown = ({ key }) => { bubbledKeys.push(key); };
  document.body.replaceChildren(new Field(spec, value => submitted.push(value)).element);
}"""
FRUITS = ["Pineapple", "Apple", "Pear", "Plum"]


@pytest.fixture(scope="module")
def page(get_context, server):
    with get_context("laptop").new_page() as blank_page:
        blank_page.goto(f"{server.url}/_stcore/health")
        yield blank_page


def mount_field(page, kind, value, **spec):
    """Replace the page's content by a field, and return its input."""
    spec |= {"kind": kind, "label": "Field", "value": value}
    page.evaluate(MOUNT_SCRIPT, [f"/{ASSET_URL_PREFIX}/controls/field.js", spec])
    return page.locator("input")


def test_typing_filters_the_options_with_prefix_matches_first_and_enter_selects(page):
    combobox = mount_field(page, "select", "Plum", options=FRUITS)
    combobox.focus()
    page.keyboard.type("app")
    expect(page.get_by_role("option")).to_have_text(["Apple", "Pineapple"])
    combobox.press("Enter")
    assert (page.evaluate("submitted"), combobox.input_value()) == (["Apple"], "Apple")


def test_arrow_keys_open_the_list_at_the_value_and_stop_at_its_end(page):
    combobox = mount_field(page, "select", "Apple", options=FRUITS)
    for key in [*["ArrowDown"] * 5, "ArrowUp", "Enter"]:
        combobox.press(key)
    assert page.evaluate("submitted") == ["Pear"]


def test_escape_closes_the_list_and_only_then_reaches_the_page(page):
    combobox = mount_field(page, "select", "Apple", options=FRUITS)
    combobox.click()
    expect(page.get_by_role("listbox")).to_be_visible()
    combobox.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()
    assert page.evaluate("bubbledKeys") == []
    combobox.press("Escape")
    assert page.evaluate("[bubbledKeys, submitted]") == [["Escape"], []]


def test_a_chip_is_removed_by_a_click_or_by_backspace(page):
    combobox = mount_field(page, "multiselect", ["Apple", "Pear", "Plum"], options=FRUITS)
    page.get_by_role("button", name="Remove Pear").click()
    combobox.press("Backspace")
    assert page.evaluate("submitted") == [["Apple", "Plum"], ["Apple"]]


def test_no_option_is_offered_at_max_selections(page):
    combobox = mount_field(page, "multiselect", ["Apple"], options=FRUITS, max_selections=2)
    for _ in range(2):
        combobox.click()
        combobox.press("Enter")
    expect(page.get_by_role("option")).to_have_text(["At most 2. Remove one first."])
    assert page.evaluate("submitted") == [["Apple", "Pineapple"]]


def test_typing_replaces_the_displayed_value_after_a_caret_movement(page):
    combobox = mount_field(page, "select", "Plum", options=FRUITS)
    combobox.press("End")
    page.keyboard.type("pea")
    expect(page.get_by_role("option")).to_have_text(["Pear"])


def test_the_list_closes_when_its_input_is_scrolled_out_of_the_viewport(page):
    mount_field(page, "select", "Plum", options=FRUITS).click()
    expect(page.get_by_role("listbox")).to_be_visible()
    page.locator(".lab-field").evaluate("field => { field.style.height = '300vh'; scrollTo(0, innerHeight); }")
    expect(page.get_by_role("listbox")).to_be_hidden()


def test_an_arrow_key_steps_from_the_typed_number(page):
    text_input = mount_field(page, "text", "0", step=1)
    text_input.fill("40")
    text_input.press("ArrowUp")
    assert page.evaluate("submitted.at(-1)") == "41"


def test_each_click_on_increase_adds_a_step_before_any_response_up_to_the_limit(page):
    mount_field(page, "text", "0.1", step=0.1, high=0.3)
    button = page.get_by_role("button", name="Increase")
    button.dblclick()
    assert page.evaluate("submitted") == ["0.2", "0.3"]
    expect(button).to_be_disabled()
