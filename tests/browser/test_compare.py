import re

from playwright.sync_api import expect

from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.comparisons import DEFAULT_SWEEP_VALUES
from logreg.experiment.fitting import create_estimator


def test_heatmap_cell_click_loads_its_run(show_page):
    page = show_page("/compare")
    page.get_by_role("tab", name="Rate × epochs").click()
    cells = page.locator(".heatmap-label text")
    expect(cells).to_have_count(49)
    box = cells.nth(7 + 2).bounding_box()  # the second rate and the third epoch count
    page.mouse.click(box["x"], box["y"])
    expect(page).to_have_url(re.compile(r"learning_rate=0\.1&epochs=10&"))


def test_small_multiples_mark_the_misclassified_rows_of_their_runs(show_page):
    run = Run(Experiment(rows=100, test_share=0.0))  # few enough for every row to be drawn
    X, y = run.dataset.training_rows
    rates = DEFAULT_SWEEP_VALUES["learning_rate"]
    error_counts = [
        (create_estimator(run).set_params(learning_rate=rate).fit(X, y).predict(X) != y).sum() for rate in rates
    ]
    assert len(set(error_counts)) > 2
    canvases = show_page("/compare?rows=100&test_share=0").locator(".lab-small .lab-foreground")
    for index, count in enumerate(error_counts):
        expect(canvases.nth(index)).to_have_attribute("data-misclassified", str(count))
