"""The order of the preview loader's requests and deliveries, with a fake source and a fake clock."""

import pytest

from logreg.frontend.assets import build_import_map, to_script_json

MODULE_PATH = "sources/preview_loader.js"
# Each step is ["request", rate, *prefetch rates], or ["respond" or "fail", rate, elapsed milliseconds].
RUN_SCRIPT = """async ([path, steps]) => {
  const { PreviewLoader } = await import(path), resolvers = {}, fetched = [], delivered = [];
  let time = 0;
  performance.now = () => time;
  const fetchScene = ({ rate }) => new Promise(resolve => { fetched.push(rate); resolvers[rate] = resolve; });
  const loader = new PreviewLoader({ fetchScene }, {}, ({ scene }) => delivered.push(scene?.run_id ?? null));
  for (const [action, rate, ...rest] of steps) {
    const json = JSON.stringify({ scene: { run_id: rate, panes: {}, trajectories: [] }, chunks: {} });
    if (action === "request") loader.requestPreview({ rate }, rest.map(rate => ({ rate })));
    else time += rest[0], resolvers[rate](action === "respond" ? json : undefined);
    await null;
  }
  return { fetched, delivered };
}"""


@pytest.fixture(scope="module")
def run_steps(browser):
    with browser.new_page() as page:
        page.set_content(f'<script type="importmap">{to_script_json(build_import_map(MODULE_PATH))}</script>')
        yield lambda *steps: page.evaluate(RUN_SCRIPT, [MODULE_PATH, steps])


@pytest.mark.parametrize(("latency_ms", "expected"), [(20, [1, 2, 3]), (200, [1, 2])])
def test_only_a_fast_source_gets_a_second_request(run_steps, latency_ms, expected):
    requests = [("request", rate) for rate in (2, 3, 4)]
    assert run_steps(("request", 1), ("respond", 1, latency_ms), *requests)["fetched"] == expected


def test_a_response_that_was_overtaken_is_not_delivered(run_steps):
    steps = [("request", 1), ("respond", 1, 20), ("request", 2), ("request", 3), ("respond", 3, 20), ("respond", 2, 1)]
    assert run_steps(*steps)["delivered"] == [1, 3]


def test_a_prefetch_that_the_drag_has_passed_is_delivered_and_not_repeated(run_steps):
    steps = [("request", 1, 2), ("respond", 1, 20), ("request", 2), ("request", 3), ("respond", 2, 20)]
    assert run_steps(*steps) == {"fetched": [1, 2, 3], "delivered": [1, 2]}


def test_a_rejected_prefetch_is_requested_again_without_dimming_the_charts(run_steps):
    steps = [("request", 1, 2), ("respond", 1, 20), ("request", 2), ("fail", 2, 20), ("respond", 2, 20)]
    assert run_steps(*steps) == {"fetched": [1, 2, 2], "delivered": [1, 2]}
