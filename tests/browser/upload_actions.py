"""A generated table, and the Data page's actions on it."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.app_tab import wait_for_idle


def write_table(path, row_count, column_count):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(row_count, column_count))).add_prefix("x")
    frame.assign(smoker=rng.choice(["no", "yes"], row_count), ill=rng.choice(["no", "yes"], row_count)).to_csv(
        path, index=False
    )
    return path


def upload_file(page, path):
    page.locator("input[type=file]").first.set_input_files(path)
    expect(page.locator(".st-key-header")).to_contain_text(path.name)
    wait_for_idle(page)


def select_smoker_target(page):
    page.get_by_role("combobox", name="Target").click()
    page.get_by_role("combobox", name="Target").fill("smoker")
    page.get_by_role("option", name="smoker").click()
    expect(page.locator(".st-key-header")).to_contain_text("→ smoker")
    wait_for_idle(page)
