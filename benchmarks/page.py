"""Frame rate and page latency in headless Chromium, against a one-chart Streamlit app as the baseline.

python -m benchmarks.page [playback] [changes] [arrival] [upload]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, Page

from benchmarks.harness import LAPTOP_VIEWPORT, build_streamlit_command, launch_chromium, run_server, wait_for_idle
from benchmarks.timing import format_duration, print_table, select_benchmarks

BASELINE_COMMAND = build_streamlit_command(Path(__file__).with_name("plain_app.py"))
BASELINE_COMMAND += ["--server.address", "127.0.0.1", "--browser.gatherUsageStats", "false"]

# JavaScript conditions that become true at the first render.
PLAYER_READY = "document.querySelector('.lab-foreground')?.dataset.misclassified !== undefined"
CHART_READY = "document.querySelector('.main-svg')"
BASELINE_READY = "document.querySelector('.gtitle')"

# Returns the timestamps of the animation frames whose content changed. The player clears its canvas on each draw.
FRAME_TIMES_SCRIPT = """seconds => new Promise(resolve => {
  let drawCount = 0, previousContent;
  const clearRect = CanvasRenderingContext2D.prototype.clearRect, timestamps = [], start = performance.now();
  CanvasRenderingContext2D.prototype.clearRect = function (...args) { drawCount++; clearRect.apply(this, args); };
  (function onFrame(now) {
    const content = drawCount || document.querySelector(".gtitle")?.textContent;
    if (content && content !== previousContent) timestamps.push(now), previousContent = content;
    performance.now() - start < 1000 * seconds ? requestAnimationFrame(onFrame) : resolve(timestamps.slice(1));
  })(start);
})"""

# Sets `releaseLatency` to a promise of the seconds from pointerup to the frame after the server's response: when the
# player replaces its preview with the page's scene, or for other charts, the last mutation before 400 ms without one.
RELEASE_LATENCY_SCRIPT = """() => {
  window.releaseLatency = new Promise((resolve, reject) => document.addEventListener("pointerup", event => {
    const player = document.querySelector(".lab-previewing");
    let timer = setTimeout(reject, 20000, "No chart update within 20 s of pointerup.");
    const observer = new MutationObserver(() => {
      if (player?.matches(".lab-previewing")) return;
      if (player) observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => {
        const elapsedMs = performance.now() - event.timeStamp;
        clearTimeout(timer);
        timer = setTimeout(() => (observer.disconnect(), resolve(elapsedMs / 1000)), 400);
      }));
    });
    for (const chart of player ? [player] : document.querySelectorAll(".lab-panes, .stPlotlyChart"))
      observer.observe(chart, { attributes: true, subtree: !player, childList: true });
  }, { once: true, capture: true }));
}"""


@contextmanager
def open_page(browser: Browser, url: str, ready_condition: str) -> Iterator[Page]:
    """Open `url` in a new browser context, with an empty cache, and wait until `ready_condition` is true."""
    with browser.new_context(viewport=LAPTOP_VIEWPORT) as context:  # type: ignore[arg-type]
        page = context.new_page()
        page.goto(url, wait_until="commit")
        page.wait_for_function(ready_condition, timeout=120_000)
        yield page


def upload_and_play(page: Page, path: Path) -> None:
    """Upload `path` on the Data page, open the Playground and wait for its first frame."""
    page.locator("input[type=file]").first.set_input_files(path)
    page.wait_for_function("name => document.querySelector('.st-key-header').innerText.includes(name)", arg=path.name)
    page.get_by_role("link", name="Playground", exact=True).first.dispatch_event("click")
    page.wait_for_function(PLAYER_READY)


def format_comparison(name: str, seconds: float, baseline_seconds: float) -> list[str]:
    return [name, format_duration(seconds), format_duration(baseline_seconds), f"{seconds / baseline_seconds:.2f}×"]


def measure_playback(browser: Browser, url: str, baseline_url: str) -> Iterator[list[str]]:
    def measure_baseline_fps(row_count: int, pause: float) -> float:
        with open_page(browser, f"{baseline_url}/?rows={row_count}&frames=100&pause={pause}", BASELINE_READY) as page:
            return len(page.evaluate(FRAME_TIMES_SCRIPT, 6)) / 6

    # Without a pause the baseline replaces each chart before it renders, so the best of several pauses is reported.
    baseline_fps = {rows: max(measure_baseline_fps(rows, pause) for pause in (0.1, 0.25, 0.6)) for rows in (500, 5000)}
    for name, query in {
        "500 rows": "rows=500",
        "5,000 rows": "rows=5000",
        "A race of five runs, 500 rows": "rows=500&race=learning_rate",
        "Three classes, 5,000 rows": "rows=5000&n_classes=3",
        "Degree 5, 5,000 rows": "rows=5000&data=moons&degree=5",
        "Score axis, 5,000 rows": "rows=5000&picture=scores",
        "Weight bars, breast cancer": "data=breast_cancer&view=weights",
        "Weight images, digits": "data=digits",
    }.items():
        with open_page(browser, f"{url}/?{query}", CHART_READY) as page:
            wait_for_idle(page)
            page.get_by_role("button", name="Restart").click()
            timestamps = page.evaluate(FRAME_TIMES_SCRIPT, 4)
        intervals_ms = np.diff(timestamps)
        yield [
            name,
            f"{1000 / intervals_ms.mean():.1f}",
            f"{(intervals_ms > 25).sum()} of {len(timestamps)}",
            f"{baseline_fps[5000 if '5000' in query else 500]:.1f}",
        ]


def measure_release_latency(page: Page, slider_key: str = "learning_rate") -> float:
    """Return the median latency, in seconds, of 12 slider releases at distinct positions."""
    track = page.locator(f".st-key-{slider_key} :is([role=group], .lab-range)").last.bounding_box()
    assert track
    y, latencies = track["y"] + track["height"] / 2, []
    page.mouse.click(track["x"] + 0.7 * track["width"], y)
    page.wait_for_timeout(1500)
    for index in range(12):
        page.mouse.move(track["x"] + (0.2 + index * 5 % 13 / 20) * track["width"], y)
        page.mouse.down()
        page.wait_for_timeout(300)
        page.evaluate(RELEASE_LATENCY_SCRIPT)
        page.mouse.up()
        latencies.append(page.evaluate("releaseLatency"))
    return median(latencies)


def measure_setting_changes(browser: Browser, url: str, baseline_url: str) -> Iterator[list[str]]:
    baseline_seconds = {}
    for row_count in (500, 5000):
        with open_page(browser, f"{baseline_url}/?rows={row_count}", BASELINE_READY) as page:
            baseline_seconds[row_count] = measure_release_latency(page)
    paths = {
        "Playground": "?rows=500",
        "Playground, 5,000 rows": "?rows=5000",
        "Playground, landscape": "?view=landscape",
        "Data": "data?rows=500",
        "Learning curve": "learning-curve?rows=500",
        "Threshold": "threshold?fit=run",
        "Compare": "compare?rows=500",
        "Model": "model?fit=run",
    }
    for seed, (name, path) in enumerate(paths.items(), start=1):  # distinct seeds prevent cache hits
        with open_page(browser, f"{url}/{path}&data_seed={seed}", CHART_READY) as page:
            wait_for_idle(page)
            slider_key = {"Data": "separation", "Compare": "epochs"}.get(name, "learning_rate")
            seconds = measure_release_latency(page, slider_key)
        yield format_comparison(name, seconds, baseline_seconds[5000 if "5000" in path else 500])


def measure_page_load(browser: Browser, url: str, baseline_url: str) -> Iterator[list[str]]:
    def time_warm_load(page_url: str, ready_condition: str) -> float:
        start = time.perf_counter()
        with open_page(browser, page_url, ready_condition):
            return time.perf_counter() - start

    def time_cold_load(command: list[str], ready_condition: str) -> float:
        start = time.perf_counter()
        with run_server(command) as server, open_page(browser, server.url, ready_condition):
            return time.perf_counter() - start

    command = [sys.executable, "-c", "from logreg.cli import main; main()"]
    warm = [(time_warm_load(url, PLAYER_READY), time_warm_load(baseline_url, BASELINE_READY)) for _ in range(7)]
    yield format_comparison("A new session on a warm server", *np.median(warm, axis=0))
    cold = [(time_cold_load(command, PLAYER_READY), time_cold_load(BASELINE_COMMAND, BASELINE_READY)) for _ in range(3)]
    yield format_comparison("Starting the server", *np.median(cold, axis=0))


def measure_upload(browser: Browser, url: str, _baseline_url: str) -> Iterator[list[str]]:
    for row_count in (1_000, 100_000):
        rng, durations = np.random.default_rng(row_count), []
        table = pd.DataFrame(rng.normal(size=(row_count, 20)).round(4)).add_prefix("x")
        table["y"] = (table.sum(axis=1) + 3 * rng.normal(size=row_count) > 0).astype(int)
        with tempfile.TemporaryDirectory() as directory:
            table.to_csv(path := Path(directory) / "table.csv", index=False)
            for _ in range(3):
                with open_page(browser, f"{url}/data", CHART_READY) as page:
                    wait_for_idle(page)
                    start = time.perf_counter()
                    upload_and_play(page, path)
                    durations.append(time.perf_counter() - start)
        yield [f"{row_count:,} × 20", format_duration(median(durations))]


BENCHMARKS = {
    "playback": (measure_playback, ["Playback", "Frames a second", "Late frames", "st.plotly_chart in a loop"]),
    "changes": (measure_setting_changes, ["Slider released → page", "Median", "One-chart app", "Ratio"]),
    "arrival": (measure_page_load, ["To the first moving frame", "Median", "One-chart app", "Ratio"]),
    "upload": (measure_upload, ["Upload → playing", "Median"]),
}


def main() -> None:
    benchmarks = select_benchmarks(BENCHMARKS)
    with launch_chromium() as browser, run_server() as server, run_server(BASELINE_COMMAND) as baseline_server:
        with open_page(browser, server.url, PLAYER_READY), open_page(browser, baseline_server.url, BASELINE_READY):
            pass  # warms up both servers
        for measure, header in benchmarks:
            print_table(header, measure(browser, server.url, baseline_server.url))


if __name__ == "__main__":
    main()
