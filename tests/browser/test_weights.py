import json

import numpy as np
from playwright.sync_api import expect

from logreg.charts.playground_scenes import build_weights_scene
from logreg.config.links import parse_query_parameters
from logreg.experiment import Run
from logreg.export.replay import build_replay_html
from tests.digit_strokes import STYLES, make_drawing

DRAWINGS_PER_DIGIT = 20
CLASSIFY_SCRIPT = """async ([json, drawingsJson]) => {
  const { rasteriseStrokes } = await import("renderers/stroke_raster.js");
  const { classifyImage } = await import("renderers/image_drawing.js");
  const { parseSceneJson, resolveChunks } = await import("player/scene.js");
  const { scene, chunks } = parseSceneJson(json);
  const { panes, trajectories } = resolveChunks(scene, chunks);
  const [data, weights] = [panes.sketch.renderer_data, trajectories[0].weights.at(-1)];
  const drawings = JSON.parse(drawingsJson);
  return drawings.map((strokes) => classifyImage(data, rasteriseStrokes(strokes, data.framing, 8), weights).predicted);
}"""


def test_a_replay_reads_drawn_digits_of_any_size_and_position(open_static_page, tmp_path):
    run, rng = Run(parse_query_parameters({"data": "digits"})), np.random.default_rng(1)
    (path := tmp_path / "replay.html").write_text(build_replay_html(run), "utf-8")
    page = open_static_page(path.as_uri())
    expect(page.get_by_role("button", name="Clear")).to_be_disabled()
    pad = page.get_by_role("img", name="Draw a digit: the pad").bounding_box()
    points = [pad["x"], pad["y"]] + pad["width"] * (0.05 + 0.4 * np.array(STYLES[3][0][0][::2]))
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point)
    page.mouse.up()
    expect(page.locator("output")).to_contain_text("Read as 3")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("output")).to_be_empty()

    digits = np.repeat(range(10), DRAWINGS_PER_DIGIT)
    drawings_json = json.dumps([make_drawing(digit, rng) for digit in digits])  # Playwright serializes lists slowly
    is_correct = page.evaluate(CLASSIFY_SCRIPT, [build_weights_scene(run).to_json(), drawings_json]) == digits
    assert is_correct.mean() > 0.95
    assert is_correct[digits == 3].all()
