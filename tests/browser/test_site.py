"""Pages without a server: the static site, a replay with a slider, and the player in a notebook cell."""

import re
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from logreg import LogisticRegression, gaussian_data, training_curves, watch
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import DEFAULT_EXPERIMENT, Experiment
from logreg.experiment import Run
from logreg.export.replay import build_replay_html
from logreg.export.site.contents import build_playground_bundles
from logreg.export.site.publishing import publish_site
from logreg.lessons import load_lesson_directory

MARKUP_TEXT = "</script><img src=x onerror=alert(1)>&amp; $css"
LESSON = f"""
title = 'Mine {MARKUP_TEXT}'
summary = '{MARKUP_TEXT}'
section = '{MARKUP_TEXT}'
conclusion = 'Remember {MARKUP_TEXT}'
settings = {{ rows = 100, epochs = 20 }}

[[steps]]
title = 'Choose {MARKUP_TEXT}'
controls = ["degree"]
question = "Does the cost fall?"
choices = [{{ text = "Yes", right = true }}, {{ text = 'No {MARKUP_TEXT}' }}]
explanation = "It falls to {{cost}}."

[[steps]]
title = "Guess"
show = "threshold"
question = "What share will the commonest class get right?"
number = {{ answer = "guess_accuracy", tolerance = 0.02 }}
explanation = "The classes are equally common."

[[steps]]
title = "Say"
show = "model"
question = "What does the table say?"
sentence = "That x1 matters."
explanation = "See its odds ratio."
"""
STOPS = {"view": ["curves", "landscape"], "learning_rate": [0.1, 0.5, 2.0], "epochs": [100, 300]}


class SilentRequestHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    (root / "mine.toml").write_text(LESSON, "utf-8")
    playground = [
        replace(bundle, stops=STOPS) for bundle in build_playground_bundles() if bundle.name in ("gaussian", "iris")
    ]
    publish_site(root / "course" / "week 1", load_lesson_directory(root), playground)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SilentRequestHandler, directory=root)) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/course/week%201/"
        server.shutdown()


def assert_readout_matches(page, **settings):
    """Assert that the readout has the final cost and accuracy of the run with `settings`."""
    curves = Run(DEFAULT_EXPERIMENT.with_user_changes(settings)).curves
    expect(page.locator(".lab-readout")).to_contain_text(f"Training cost {curves['Training'].cost[-1]:#.4g}")
    expect(page.locator(".lab-readout")).to_contain_text(
        f"{curves['Test'].correct_count[-1, 0]} of {curves['Test'].row_count}"
    )


def drag_slider_to_end(page, name):
    box = page.get_by_role("slider", name=name).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] / 2, steps=4)


def click_button(page, name):
    page.get_by_role("button", name=name).click()


def test_a_student_finishes_a_lesson_and_downloads_an_answer_sheet_with_escaped_text(site, open_static_page, tmp_path):
    page = open_static_page(site)
    page.get_by_role("link", name=f"Mine {MARKUP_TEXT}").click()
    page.get_by_label(f"No {MARKUP_TEXT}").check()
    page.reload()
    click_button(page, "Run the experiment")
    expect(page.get_by_text(f"You said “No {MARKUP_TEXT}”. The answer: Yes")).to_be_visible()
    assert_readout_matches(page, rows=100, epochs=20)
    drag_slider_to_end(page, "Degree")
    assert_readout_matches(page, rows=100, epochs=20, degree=8)
    page.mouse.up()
    click_button(page, "Reset")
    assert_readout_matches(page, rows=100, epochs=20)
    page.get_by_role("link", name="Step 1").click()
    expect(page.get_by_text(f"You said “No {MARKUP_TEXT}”")).to_be_visible()

    page.get_by_role("link", name="Step 2").click()
    page.get_by_role("textbox").fill("52")
    click_button(page, "Run the experiment")
    expect(page.get_by_text("You said “52%”. You were right: 50.0%")).to_be_visible()
    expect(page.get_by_text("The cheapest cut")).to_be_visible()
    click_button(page, "Next step")
    page.get_by_role("textbox").fill(f"Größe {MARKUP_TEXT}")
    click_button(page, "Run the experiment")
    expect(page.get_by_role("cell", name="x1", exact=True)).to_have_count(2)  # its estimate, and its odds ratio
    click_button(page, "Finish")

    expect(page.get_by_text("Steps done: 3 of 3. Predictions that were right: 1 of 2.")).to_be_visible()
    page.get_by_label("Your name").fill(MARKUP_TEXT)
    with page.expect_download() as download:
        click_button(page, "Download the answer sheet")
    download.value.save_as(tmp_path / "sheet.html")
    sheet = open_static_page((tmp_path / "sheet.html").as_uri())
    for text in (f"Mine {MARKUP_TEXT}", f"Größe {MARKUP_TEXT}", f"No {MARKUP_TEXT}", "Not right", "not a secure exam"):
        expect(sheet.locator("body")).to_contain_text(text)
    assert sheet.locator("img, script").count() == page.locator("main img").count() == 0

    click_button(page, "Back to the list")
    expect(page.get_by_text("✓ Done")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    click_button(page, "Clear my progress")
    expect(page.get_by_text("Start here")).to_be_visible()


def test_the_playground_previews_the_apps_values_and_stores_its_settings_in_the_url(site, open_static_page):
    page = open_static_page(site)
    page.get_by_role("link", name="Playground").click()
    assert_readout_matches(page)
    drag_slider_to_end(page, "Learning rate")
    assert_readout_matches(page, learning_rate=2)
    page.mouse.up()
    page.get_by_role("slider", name="Epochs").press("End")
    page.get_by_role("slider", name="Threshold").fill("0.85")
    page.get_by_role("radio", name="Landscape").click()
    expect(page).to_have_url(re.compile("view=landscape&learning_rate=2&epochs=300&threshold=0.85"))
    expect(page.get_by_role("img", name="Contours of the cost")).to_be_visible()
    assert_readout_matches(page, learning_rate=2, epochs=300, threshold=0.85)
    page.get_by_role("combobox", name="Data set").click()
    page.get_by_role("option", name="Iris").click()
    assert_readout_matches(page, data="iris", learning_rate=2, epochs=300)
    page.go_back()
    assert_readout_matches(page, learning_rate=2, epochs=300, threshold=0.85)


def test_on_a_phone_an_invalid_link_plays_with_its_sliders_visible(site, open_static_page):
    phone = {"viewport": {"width": 390, "height": 760}, "color_scheme": "dark"}
    query = "page=playground&data=absent&learning_rate=0.12&epochs=many&view=paint&threshold=0.85"
    page = open_static_page(f"{site}?{query}", **phone)
    assert_readout_matches(page, learning_rate=0.1, threshold=0.85)
    expect(page.get_by_role("slider", name="Learning rate")).to_be_in_viewport()
    expect(page.locator(".lab-pane").first).to_be_in_viewport(ratio=0.6)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_replay_shows_markup_in_names_as_typed_and_follows_its_slider(open_static_page, tmp_path):
    markup = "</script><i>a</i><img src=x>"
    rows = "".join(f"{row},{row * 7 % 5},{markup if row % 3 else 'no'}\n" for row in range(30))
    settings = {"data": UPLOAD, "file": DataFile(markup, f"{markup},b,y\n{rows}".encode())}
    (path := tmp_path / "replay.html").write_text(build_replay_html(Run(Experiment(**settings)), ["degree"]), "utf-8")
    page = open_static_page(path.as_uri())
    for selector in ("h1", ".lab-equation", ".legend"):
        expect(page.locator(selector).first).to_contain_text("</script><i>a</i>")
    assert page.locator("img, i").count() == 0
    drag_slider_to_end(page, "Degree")
    cost = Run(Experiment(**settings, degree=8)).curves["Training"].cost[-1]
    expect(page.locator(".lab-readout")).to_contain_text(f"Training cost {cost:#.4g}")


def test_two_players_in_a_notebook_handle_keyboard_input_independently(open_static_page, tmp_path):
    X, y = gaussian_data(rows=100)
    models = [LogisticRegression(optimizer="gd", epochs=epochs).fit(X, y) for epochs in (10, 30)]
    cells = "".join(watch(model, X, y)._repr_html_() for model in models)
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8><h1>Notes</h1>{cells}", "utf-8")
    page = open_static_page((tmp_path / "notebook.html").as_uri(), viewport={"width": 1000, "height": 1400})
    first, second = (page.frame_locator("iframe").nth(index) for index in (0, 1))
    expect(second.locator(".lab-readout")).to_contain_text(f"{training_curves(models[1], X, y).cost.iloc[-1]:#.4g}")
    page.get_by_text("Notes").click()
    page.keyboard.press("ArrowLeft")
    first.locator(".lab-readout").click()
    page.keyboard.press("ArrowLeft")
    expect(first.get_by_text("Epoch 9 of 10", exact=True)).to_be_visible()
    expect(second.get_by_text("Epoch 30 of 30", exact=True)).to_be_visible()
