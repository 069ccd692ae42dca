"""A race in the player: the run table, its highlight, the labels and the Back button."""

from itertools import combinations

from playwright.sync_api import expect

# Redraws the boundary pane, and returns each label's box and opacity.
LABELS_SCRIPT = """player => {
  const pane = player.parentElement.player.paneGrid.plotPanes[0], context = pane.foreground.getContext("2d");
  const labels = {};
  context.fillText = (text, x, y, width) => { labels[text] = { x, y, width, opacity: context.globalAlpha }; };
  pane.draw();
  delete context.fillText;
  return labels;
}"""


def test_a_race_plays_in_a_table_whose_rows_highlight_their_runs_until_back_ends_it(show_page):
    page = show_page("/?epochs=300&pin_a=epochs%3D3")
    table = page.get_by_role("table", name="Runs")
    page.get_by_role("button", name="Race").click()
    page.get_by_role("button", name="Optimizers").click()
    expect(table.get_by_role("rowheader")).to_have_text(["Gradient descent", "Momentum", "Adam"])

    adam_row = table.get_by_role("row", name="Adam")
    adam_row.hover()
    labels = page.locator(".lab-player").evaluate(LABELS_SCRIPT)
    assert [name for name, label in labels.items() if label["opacity"] == 1] == ["Adam"]
    for a, b in combinations(labels.values(), 2):  # the boundaries of Momentum and Adam coincide
        assert abs(a["y"] - b["y"]) >= 12 or a["x"] + a["width"] <= b["x"] or b["x"] + b["width"] <= a["x"]

    page.get_by_label("Timeline").fill("0")
    expect(adam_row.get_by_role("cell").first).to_have_text("0.6931")  # log 2
    expect(adam_row.get_by_role("cell").last).to_have_text("…")
    page.go_back()
    expect(table.get_by_role("rowheader")).to_have_text(["300 epochs", "3 epochs"])
