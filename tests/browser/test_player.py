import io
import re
from base64 import b64decode
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.metrics import confusion_matrix, log_loss

from logreg import LogisticRegression, gaussian_data, prepare, training_curves
from logreg.charts.sampling import select_model_axes
from logreg.config.links import parse_query_parameters
from logreg.experiment import Run
from logreg.formatting import format_number
from logreg.frontend import ASSET_URL_PREFIX
from tests.browser.app_tab import wait_for_idle
from tests.browser.page_queries import AUTOPLAY, get_readout_text, get_timeline_position, to_page_pixel


def make_default_data():
    X, y = gaussian_data()
    return prepare(X.assign(y=y))


def test_the_playground_autoplays_and_fits_a_laptop_viewport(show_page):
    page = show_page(**AUTOPLAY)
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.locator(".lab-player").evaluate("player => { player.parentElement.player.clock.speed = 10; }")
    expect(get_timeline_position(page)).to_have_text("Epoch 100 of 100")
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
    expect(page.locator(".lab-diagnosis")).to_be_in_viewport(ratio=1)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight <= main.clientHeight")


def test_the_readout_matches_python_at_any_step_and_threshold(show_page):
    page = show_page("/?learning_rate=0.3&epochs=200")
    expect(get_timeline_position(page)).to_have_text("Epoch 200 of 200")  # no autoplay under reduced motion
    data = make_default_data()
    for epoch, threshold in [(3, 0.5), (40, 0.3), (199, 0.87)]:
        page.get_by_label("Timeline").fill(str(epoch))
        page.get_by_role("slider", name="Threshold").fill(str(threshold))
        model = LogisticRegression(optimizer="gd", learning_rate=0.3, epochs=epoch, threshold=threshold)
        model.fit(data.X_train, data.y_train)
        misclassified_count = 0
        for split, X, y in [("Training", data.X_train, data.y_train), ("Test", data.X_test, data.y_test)]:
            expect(get_readout_text(page, f"{split} cost")).to_have_text(f"{log_loss(y, model.predict_proba(X)):.4f}")
            expect(get_readout_text(page, f"{split} accuracy")).to_have_text(f"{model.score(X, y):.2%}")
            misclassified_count += (model.predict(X) != y).sum()
        expect(page.locator(".lab-foreground").first).to_have_attribute("data-misclassified", str(misclassified_count))
        displayed = re.findall(r"[−+]? ?\d+\.\d+", page.locator(".lab-equation").inner_text())
        numbers = [float(text.replace("−", "-").replace(" ", "")) for text in displayed]
        assert numbers == pytest.approx([*model.intercept_, *model.coef_[0]], rel=0.01)
        expect(page).to_have_url(re.compile(f"threshold={threshold}" if threshold != 0.5 else "epochs=200$"))
        expect(get_timeline_position(page)).to_have_text(f"Epoch {epoch} of 200")  # the threshold restarts nothing


@pytest.mark.parametrize(
    "query",
    ["n_classes=3", "data=ordered&family=ordinal", "data=circles&degree=5", "data=penguins&optimizer=adam"],
)
def test_the_field_and_the_crosses_match_the_models_predictions(show_page, query):
    page = show_page(f"/?{query}")
    run = Run(parse_query_parameters(dict(pair.split("=") for pair in query.split("&"))))
    misclassified_count = sum((run.model.predict(X) != y).sum() for X, y in run.dataset.splits.values())
    expect(page.locator(".lab-foreground").first).to_have_attribute("data-misclassified", str(misclassified_count))

    X, axes = run.dataset.X_train, select_model_axes(run)
    fixed_values = {name: column.mean() if column.dtype == float else column.mode()[0] for name, column in X.items()}
    samples = X.head(60).assign(**{name: value for name, value in fixed_values.items() if name not in axes})
    canvas = page.locator(".lab-background").first
    field = Image.open(io.BytesIO(b64decode(canvas.evaluate("canvas => canvas.toDataURL()").partition(",")[2])))
    canvas_box, palette = canvas.bounding_box(), np.array([(31, 131, 201), (230, 159, 0), (0, 158, 115)])
    p = run.model.predict_proba(samples)
    is_confident = p.max(axis=1) > 0.75
    assert is_confident.sum() > 15
    origin, unit_point = np.array([to_page_pixel(page, value, value) for value in (0, 1)])
    pixels = origin + samples[list(axes)].to_numpy()[is_confident] * (unit_point - origin)
    for (left, top), expected_class in zip(pixels, p[is_confident].argmax(axis=1), strict=True):
        colour = field.getpixel((left - canvas_box["x"], top - canvas_box["y"]))[:3]
        assert np.abs(palette - colour).sum(axis=1).argmin() == expected_class


def test_the_toolbar_and_the_keyboard_control_the_timeline(show_page):
    page = show_page()
    expect(get_timeline_position(page)).to_have_text("Epoch 100 of 100")
    page.keyboard.press("ArrowLeft")
    expect(get_timeline_position(page)).to_have_text("Epoch 99 of 100")
    expect(page.locator(".lab-live-region")).to_contain_text("Epoch 99 of 100. Threshold: 0.50. Training cost")
    page.keyboard.press(" ")
    expect(get_timeline_position(page)).to_have_text("Epoch 100 of 100")
    page.get_by_label("Timeline").fill("7")
    page.get_by_role("button", name="Step", exact=True).click()
    expect(get_timeline_position(page)).to_have_text("Epoch 8 of 100")
    page.get_by_role("button", name="Restart").click()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()


def test_rapid_changes_never_clear_the_canvas_and_the_last_one_wins(show_page):
    page = show_page(**AUTOPLAY)
    expect(page.locator(".lab-foreground").first).to_have_attribute("data-misclassified", re.compile(r"\d"))
    page.evaluate(
        """() => {
          window.blankFrameCount = 0;
          const probe = new OffscreenCanvas(16, 16).getContext("2d", { willReadFrequently: true });
          probe.imageSmoothingQuality = "high";
          (function sampleFrame() {
            const canvas = document.querySelector(".lab-foreground");
            probe.clearRect(0, 0, 16, 16);
            if (canvas?.width) probe.drawImage(canvas, 0, 0, 16, 16);
            if (!probe.getImageData(0, 0, 16, 16).data.some(Boolean)) window.blankFrameCount++;
            window.samplerId = requestAnimationFrame(sampleFrame);
          })();
        }"""
    )
    track = page.get_by_role("slider", name="Epochs").bounding_box()
    for fraction in (0.2, 0.9, 0.4, 0.7, 0.3, 0.5, 0.01):
        page.mouse.click(track["x"] + fraction * track["width"], track["y"] + track["height"] / 2)
    expect(get_timeline_position(page)).to_have_text("Epoch 1 of 1")
    expect(page).to_have_url(re.compile("epochs=1$"))
    assert page.evaluate("cancelAnimationFrame(samplerId), blankFrameCount") == 0


def test_the_player_formats_numbers_as_python_does(show_page):
    values = [0, 0.125, 0.5, 1234.5, 999.9, 1e9, 1e-6, 2.5e-7, *10 ** np.random.default_rng(0).uniform(-12, 12, 200)]
    actual = show_page().evaluate(
        """async ([url, values]) => {
              const { formatNumber } = await import(url);
              return values.map(value => formatNumber(value, 3));
            }""",
        [f"/{ASSET_URL_PREFIX}/numbers.js", values],
    )
    assert actual == [format_number(value, 3) for value in values]


def test_the_cleanup_of_a_superseded_mount_keeps_the_player(show_page):
    page = show_page()
    expect(get_timeline_position(page)).to_be_visible()
    # As Streamlit does when the next scene arrives while it is still loading the script for this one.
    page.evaluate(
        """async () => {
          const parentElement = document.querySelector(".lab-player").parentElement;
          const scene = { panes: {}, grid: [], legend: [], readout: [], trajectories: ["current"] };
          const data = { scene: JSON.stringify({ scene, chunks: { current: {} } }), acknowledged: 0 };
          const plotlyUrl = document.querySelector("[src$='plotly.js']").src;
          const mount = await import(new URL("hosts/streamlit/player.js", plotlyUrl));
          const [cleanUpFirst] = [1, 2].map(() => mount.default({ parentElement, data }));
          await cleanUpFirst();
        }"""
    )
    assert page.locator(".lab-player").count() == 1


def test_settings_survive_a_page_switch_and_a_reload_and_back_undoes(show_page):
    page = show_page("/?epochs=30&data=moons")
    page.get_by_role("slider", name="Threshold").fill("0.4")
    expect(page).to_have_url(re.compile("threshold=0.4"))
    page.get_by_role("link", name="Threshold").click()
    expect(page).to_have_url(re.compile(r"/threshold\?data=moons&epochs=30&threshold=0.4"))
    page.reload()
    expect(page.locator(".st-key-header")).to_contain_text("Moons")
    expect(page.locator(".lab-threshold-value")).to_have_text("0.40")
    page.go_back()
    expect(get_timeline_position(page)).to_have_text("Epoch 30 of 30")
    page.go_back()
    expect(page.locator(".lab-threshold-value")).to_have_text("0.50")
    expect(get_timeline_position(page)).to_have_text("Epoch 30 of 30")


def test_pausing_tabulates_the_next_update(show_page):
    page = show_page("/?view=step&learning_rate=0.1")
    page.get_by_label("Timeline").fill("0")
    expect(page.locator(".lab-text")).to_contain_text("Update 1 looks at 400 rows")
    data = make_default_data()
    z = (data.X_train["x1"] - data.X_train["x1"].mean()) / data.X_train["x1"].std(ddof=0)
    gradient = ((0.5 - (data.y_train == "1")) * z).mean()
    cells = page.locator(".lab-text table").last.locator("tr", has_text="x1").locator("td").all_inner_texts()
    numbers = [float(text.replace("−", "-")) for text in cells[1:]]
    assert numbers == pytest.approx([0, gradient, -0.1 * gradient, -0.1 * gradient], rel=1e-4)


def test_a_dragged_boundary_is_evaluated_by_the_server(show_page):
    page = show_page("/?view=hand")
    expect(page.locator(".lab-equation")).to_contain_text("0.00 x1")
    data = make_default_data()
    page.mouse.move(*to_page_pixel(page, 0, data.X_train["x2"].mean()))
    page.mouse.down()
    page.mouse.move(*to_page_pixel(page, 0, 1.5), steps=5)
    page.mouse.up()
    accuracy = ((data.X_train["x2"] > 1.5) == (data.y_train == "1")).mean()
    displayed = page.locator(".lab-text tr", has_text="You").locator("td").last
    expect(displayed).to_have_text(re.compile("|".join(f"{accuracy + offset / 400:.2%}" for offset in range(-2, 3))))
    expect(page).to_have_url(re.compile("hand_weights"))
    wait_for_idle(page)
    before = displayed.inner_text()
    show_page(f"/?{urlsplit(page.url).query}")
    expect(displayed).to_have_text(before)


def test_a_click_paints_a_training_point_and_the_eraser_removes_it(show_page):
    page = show_page("/?view=paint&rows=50")
    expect(get_timeline_position(page)).to_have_text("Epoch 100 of 100")
    page.mouse.click(*to_page_pixel(page, -2, 1.5))
    expect(page.locator(".st-key-header")).to_contain_text("painted · 41 training")
    page.get_by_text("Erase", exact=True).click()
    wait_for_idle(page)
    page.mouse.click(*to_page_pixel(page, -2, 1.5))
    expect(page.locator(".st-key-header")).to_contain_text("clouds · 40 training")


def test_dragging_the_threshold_over_the_histograms_recounts_before_the_release(show_page):
    page = show_page("/threshold?fit=run")
    expect(get_readout_text(page, "tp")).not_to_be_empty()
    page.mouse.move(*to_page_pixel(page, 0.5, 0))
    page.mouse.down()
    page.mouse.move(*to_page_pixel(page, 0.2, 0), steps=4)
    data = make_default_data()
    model = LogisticRegression(optimizer="gd", learning_rate=0.5, threshold=0.2).fit(data.X_train, data.y_train)
    counts = confusion_matrix(data.y_test, model.predict(data.X_test)).ravel()
    for name, count in zip(("tn", "fp", "fn", "tp"), counts, strict=True):
        expect(get_readout_text(page, name)).to_have_text(str(count))
    assert "threshold=" not in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile("threshold=0.2"))


def test_the_learning_curve_steps_through_refits_and_keeps_its_player(show_page):
    page = show_page("/learning-curve?increment=20&repeats=1&shuffle=false")
    page.get_by_label("Timeline").fill("1")
    expect(get_timeline_position(page)).to_have_text("Rows 40 of 400")
    data = make_default_data()
    X, y = data.X_train.head(40), data.y_train.head(40)
    model = LogisticRegression(optimizer="gd", learning_rate=0.5).fit(X, y)
    expect(get_readout_text(page, "Training accuracy")).to_have_text(
        f"{training_curves(model, X, y).accuracy.iloc[-1]:.1%}"
    )
    expect(get_readout_text(page, "Test accuracy")).to_have_text(f"{model.score(data.X_test, data.y_test):.1%}")
    misclassified_count = (model.predict(X) != y).sum() + (model.predict(data.X_test) != data.y_test).sum()
    expect(page.locator(".lab-foreground").first).to_have_attribute("data-misclassified", str(misclassified_count))

    player = page.locator(".lab-player").element_handle()
    page.get_by_role("slider", name="Epochs").press("ArrowLeft")
    expect(page).to_have_url(re.compile("epochs=90"))
    expect(get_timeline_position(page)).to_have_text("Rows 40 of 400")
    assert player.evaluate("player => player.isConnected")
