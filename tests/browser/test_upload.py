import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from logreg.config.experiment import SETTINGS
from logreg.ui.navigation import PAGES
from tests.browser.app_tab import wait_for_idle
from tests.browser.page_queries import AUTOPLAY

# Marker → a name that contains it and some markup. Wherever a marker is rendered, its whole name must be too.
MARKUP_NAMES = {
    "Qa": "**Qa** <b>x</b>",
    "Qb": r"$Qb^2$ \alpha_1",
    "Qc": "![Qc](//a.b/c)",
    "Qd": "<a href=x>Qd</a>",
    "Qe": "`Qe` &lt; %{x}",
    "Qf": ":red[Qf] :smile:",
    "Qg": "_Qg_ -> [x].csv",
}
FIRST, SECOND, GROUP, TARGET, NO, YES, FILE = MARKUP_NAMES.values()


def upload_frame(page, name, frame, nth=0):
    file = {"name": name, "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    page.locator("input[type=file]").nth(nth).set_input_files(file)
    expect(page.get_by_test_id("stMain")).to_contain_text(f"{name} ·" if nth == 0 else f"those of {name}")
    wait_for_idle(page)


def build_table(row_count):
    rng = np.random.default_rng(row_count)
    x = rng.normal(size=(2, row_count)).round(3)
    y = np.where(x[0] + x[1] + rng.logistic(size=row_count) > 0, YES, NO)
    return pd.DataFrame({FIRST: x[0], SECOND: x[1], GROUP: rng.choice(["u", "v"], row_count), TARGET: y})


def test_uploaded_train_and_test_files_play_and_download_unchanged(show_page):
    page = show_page("/data", **AUTOPLAY)
    upload_frame(page, "train.csv", build_table(60))
    upload_frame(page, "test.csv", build_table(25), nth=1)
    page.get_by_role("button", name="Watch it learn").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    expect(page.locator(".st-key-header")).to_contain_text("60 training and 25 test rows")

    page.get_by_role("link", name="Data", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    expected = pd.concat([build_table(60), build_table(25)], ignore_index=True)
    pd.testing.assert_frame_equal(pd.read_csv(download.value.path()), expected)


def test_column_editor_checkbox_disables_feature(show_page):
    page = show_page("/data?data=iris", viewport={"width": 1366, "height": 1300})
    for expected_text in ("3 features", "2 features"):
        line = int(expected_text[0])
        page.get_by_test_id("stDataFrame").click(position={"x": 32, "y": 35 * line + 17})
        expect(page.locator(".st-key-header")).to_contain_text(expected_text)
        wait_for_idle(page)


def scan_rendered_names(page, location, failures):
    """Return the visible markers, and append to `failures` each line that has a marker without its whole name."""
    wait_for_idle(page)
    for graph in page.locator(".lab-graph:visible").all():
        expect(graph.locator("svg").first).to_be_attached()
    text = page.get_by_test_id("stMain").inner_text().replace("\xa0", " ")
    remainder = re.sub(r"(?m)^glm\(.*", "", text)  # R's code has R's escapes
    for name in MARKUP_NAMES.values():
        for variant in (name, *(f"{name[:length]}…" for length in range(len(name), 4, -1))):  # names may be truncated
            remainder = remainder.replace(variant, "")
    failures += [(location, line) for line in remainder.splitlines() if any(marker in line for marker in MARKUP_NAMES)]
    return {marker for marker in MARKUP_NAMES if marker in text}


def test_markup_in_names_renders_literally_on_every_page_and_chart(show_page):
    page, failures, seen_markers = show_page("/data"), [], set()
    upload_frame(page, FILE, build_table(60))
    for name in (FIRST, SECOND, NO, YES):
        expect(page.locator(".lab-player").first).to_contain_text(name)
    main = page.get_by_test_id("stMain")
    for title in PAGES.values():
        page.get_by_role("link", name=title, exact=True).click()
        expect(page).to_have_title(f"{title} · Logreg Lab")
        seen_markers |= scan_rendered_names(page, title, failures)
        for tab in main.get_by_role("tab").all()[1:]:
            tab.click()
            seen_markers |= scan_rendered_names(page, f"{title}: {tab.inner_text()}", failures)
        for view in list(SETTINGS["view"].choices.values())[1:] if title == "Playground" else ():
            main.get_by_role("button", name="View").click()
            page.get_by_role("radiogroup", name="View").get_by_role("radio", name=re.compile(f"^{view}")).click()
            expect(page.get_by_role("radiogroup", name="View")).to_be_hidden()
            seen_markers |= scan_rendered_names(page, view, failures)
    assert not failures, "\n".join(map(str, failures))
    assert seen_markers == set(MARKUP_NAMES)


def test_back_undoes_upload_changes(show_page):
    page = show_page("/data")
    header, share = page.locator(".st-key-header"), page.get_by_role("slider", name="Test share")
    upload_frame(page, "train.csv", build_table(60))
    share.press("ArrowRight")
    expect(page).to_have_url(re.compile("data=upload&test_share="))
    page.locator(".st-key-target").get_by_role("combobox").click()
    page.get_by_role("option", name=GROUP).click()
    expect(header).to_contain_text(GROUP)
    wait_for_idle(page)
    page.get_by_test_id("stSidebar").get_by_role("combobox").first.click()
    page.get_by_role("option", name="Moons").click()
    expect(page).to_have_url(re.compile("data=moons"))
    wait_for_idle(page)
    page.go_back()
    expect(header).to_contain_text("train.csv")
    wait_for_idle(page)
    page.go_back()
    expect(header).to_contain_text(TARGET)
    expect(share).not_to_have_attribute("aria-valuetext", "20%")
    wait_for_idle(page)
    page.go_back()
    expect(share).to_have_attribute("aria-valuetext", "20%")
    expect(header).to_contain_text("train.csv")
