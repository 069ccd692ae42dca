import re

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from logreg.config.experiment import Experiment
from logreg.experiment import Run
from tests.browser.app_tab import wait_for_idle
from tests.browser.page_queries import to_page_pixel, to_png_pixel


def get_final_readout(page):
    page.get_by_label("Timeline").press("End")
    expect(page.locator(".lab-time")).to_have_text("Epoch 30 of 30")
    return page.locator("[data-series]").all_inner_texts()


def download_file(page, button, output_directory):
    with page.expect_download() as download_info:
        page.get_by_role("button", name=button).click()
    download_info.value.save_as(path := output_directory / download_info.value.suggested_filename)
    return path


def test_a_copied_link_and_a_saved_file_give_other_sessions_the_same_numbers(show_page, server, tmp_path):
    teacher = show_page("/?data=moons&epochs=30&batch_size=8&seed=5&added=[1,1,0]")
    teacher.get_by_label("Threshold").fill("0.3")
    expect(teacher).to_have_url(re.compile("threshold=0.3"))
    expected = get_final_readout(teacher)
    assert len(expected) == 4
    teacher.context.grant_permissions(["clipboard-read", "clipboard-write"], origin=server.url)
    teacher.get_by_role("button", name="Share and save").click()
    teacher.get_by_role("button", name="Copy link").click()
    expect(teacher.get_by_role("button", name="Copied")).to_be_visible()
    saved = download_file(teacher, "Save experiment", tmp_path)

    link = teacher.evaluate("navigator.clipboard.readText()")
    assert link.startswith(server.url)
    assert get_final_readout(show_page(link.removeprefix(server.url))) == expected

    student = show_page()
    student.get_by_role("button", name="Share and save").click()
    student.get_by_role("dialog").locator("input[type=file]").set_input_files(saved)
    expect(student.get_by_role("dialog")).to_be_hidden()
    wait_for_idle(student)
    assert get_final_readout(student) == expected


def test_the_replay_plays_offline_and_its_png_contains_the_boundary(show_page, open_static_page, tmp_path):
    app = show_page("/?epochs=30")
    expected = get_final_readout(app)
    app.get_by_role("button", name="Share and save").click()
    app.get_by_role("tab", name="Take it home").click()
    curves = pd.read_csv(download_file(app, "Curves CSV", tmp_path))
    assert expected[0] == f"{curves.training_cost.iloc[-1]:.4f}"

    page = open_static_page(download_file(app, "Replay HTML", tmp_path).as_uri())
    page.get_by_role("button", name="Restart").click()
    page.get_by_role("button", name="Step").click()
    expect(page.locator(".lab-time")).not_to_have_text("Epoch 30 of 30")
    assert get_final_readout(page) == expected

    model = Run(Experiment(epochs=30)).model
    (w1, w2), b = model.coef_[0], model.intercept_[0]
    x2 = np.linspace(-1.5, 1.5, 30)
    pixels = [to_page_pixel(page, -(b + w2 * y_value) / w1, y_value) for y_value in x2]
    page.get_by_label("Speed and picture").click()
    image = Image.open(download_file(page, "PNG", tmp_path)).convert("L")
    x, y = np.array([to_png_pixel(page, image, *target) for target in pixels]).T
    dark = np.asarray(image) < 60
    assert dark[y, x].mean() > 0.9
    assert dark[y, x + 40].mean() < 0.3
