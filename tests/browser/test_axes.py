import pandas as pd
from playwright.sync_api import expect

from tests.browser.test_upload import upload_frame

LONG_NAME = "How many grams of the powder did you give on the first day of the trial"


def test_a_scatter_plot_after_a_bar_chart_has_ticks_and_an_unclipped_title(show_page):
    page, labels = show_page("/data"), ["no", "yes", "yes"] * 20
    upload_frame(page, "bars.csv", pd.DataFrame({"group": ["a", "a", "a", "b"] * 15, "y": labels}))
    graph = page.locator(".lab-graph").first
    expect(graph.locator(".xtick")).to_have_text(["a", "b"])

    upload_frame(page, "doses.csv", pd.DataFrame({LONG_NAME: [1.68, 1.72, 1.81, 1.88] * 15, "y": labels}))
    expect(graph.locator(".xtitle")).to_contain_text("How many grams")
    expect(graph.locator(".xtick", has_text="1.8").first).to_be_visible()
    title_box, graph_box = graph.locator(".xtitle").bounding_box(), graph.bounding_box()
    assert graph_box["x"] <= title_box["x"] <= graph_box["x"] + graph_box["width"] - title_box["width"]
