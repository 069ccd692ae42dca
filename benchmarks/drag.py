"""Latency of dragging the learning rate: one session in headless Chromium, then many simulated ones, on loopback.

python -m benchmarks.drag [alone] [together]
"""

import asyncio
import json
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Page

from benchmarks.classroom import open_websocket, request_rerun, warm_up_server
from benchmarks.harness import Server, launch_chromium, run_server, wait_for_idle
from benchmarks.page import CHART_READY, PLAYER_READY, open_page, upload_and_play
from benchmarks.timing import format_duration, print_table, select_benchmarks
from logreg.frontend import ASSET_URL_PREFIX
from logreg.server.scene_route import SECRET_HEADER

# Advances the slider by one stop per animation frame, so that no stop repeats. Returns [stop index, timestamp] for
# each input event and for each draw of the player; the index is -1 for a scene that is not a preview.
DRAG_SCRIPT = """slider => new Promise(resolve => {
  const player = document.querySelector(".lab-player").parentElement.player, inputs = [], draws = [];
  const { stops } = slider.closest(".lab-slider").parentElement.slider.spec;
  const getDrawnStopIndex = () => {
    const [settings] = [...player.previewLoader.cache].find(([, { scene }]) => scene === player.loadedScene) ?? ["{}"];
    return stops.indexOf(JSON.parse(settings).learning_rate);
  };
  const draw = player.draw.bind(player);
  player.draw = () => { draw(); draws.push([getDrawnStopIndex(), performance.now()]); };
  let stopIndex = 30;
  (function advanceSlider() {
    if (++stopIndex > 150) return setTimeout(resolve, 1000, { inputs, draws });
    requestAnimationFrame(() => setTimeout(() => {
      slider.value = stopIndex;
      inputs.push([stopIndex, performance.now()]);
      slider.dispatchEvent(new Event("input"));
      advanceSlider();
    }));
  })();
})"""


def measure_drag(page: Page) -> list[str]:
    """Return the runs drawn per second, and the median and 95th percentile of the input latency.

    An input's latency ends when its stop, or a later one, is drawn.
    """
    page.get_by_label("Timeline").fill(page.get_by_label("Timeline").get_attribute("max") or "")
    page.wait_for_selector(".lab-map[aria-busy=false]")
    events = page.get_by_role("slider", name="Learning rate").evaluate(DRAG_SCRIPT)
    inputs, draws = np.array(events["inputs"]), np.array(events["draws"])
    latencies_ms = np.array([draws[draws[:, 0] >= index, 1].min() - timestamp for index, timestamp in inputs])
    seconds = (inputs[-1, 1] + latencies_ms[-1] - inputs[0, 1]) / 1000
    run_count = len(set(draws[:, 0]) - {-1})
    return [f"{run_count / seconds:.0f}", *map(format_duration, np.percentile(latencies_ms / 1000, [50, 95]))]


def write_passenger_table(path: Path) -> None:
    """Write a synthetic CSV file with the row count and column types of the Titanic data set."""
    rng, row_count = np.random.default_rng(), 891
    numeric_columns = ("age", "fare", "siblings", "parents")
    table = pd.DataFrame({name: rng.gamma(3, 10, row_count).round(1) for name in numeric_columns})
    for name, level_count in {"sex": 2, "class": 3, "port": 3, "who": 3, "deck": 7, "alone": 2}.items():
        table[name] = rng.choice(list("ABCDEFG"[:level_count]), row_count)
    table["survived"] = (rng.logistic(size=row_count) + 2 * (table["sex"] == "A") > table["age"] / 20).astype(int)
    table.to_csv(path, index=False)


def measure_single_session() -> Iterator[list[str]]:
    with launch_chromium() as browser, run_server() as server, tempfile.TemporaryDirectory() as directory:
        for name, path in {
            "Playground, 500 rows": "?rows=500",
            "Playground, 5,000 rows": "?rows=5000",
            "Landscape, 500 rows": "?view=landscape",
            "A race of five batch sizes, 500 rows": "?rows=500&race=batch_size",
            "Learning curve, 500 rows": "learning-curve?rows=500",
        }.items():
            with open_page(browser, f"{server.url}/{path}&data_seed={random.randrange(2**32)}", PLAYER_READY) as page:
                wait_for_idle(page)
                yield [name, *measure_drag(page)]
        write_passenger_table(csv_path := Path(directory) / "passengers.csv")
        with open_page(browser, f"{server.url}/data", CHART_READY) as page:
            wait_for_idle(page)
            upload_and_play(page, csv_path)
            wait_for_idle(page)
            yield ["An upload of 891 rows and 10 features", *measure_drag(page)]


async def request_scene(server: Server, secret: str, request: dict[str, Any]) -> bool:
    """POST `request` to the scene route, and return whether the status is 200."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    body = json.dumps(request)
    lines = [
        f"POST /{ASSET_URL_PREFIX}/scene HTTP/1.1",
        f"Host: 127.0.0.1:{server.port}",
        f"{SECRET_HEADER}: {secret}",
        f"Content-Length: {len(body)}",
        "Accept-Encoding: gzip",
        "Connection: close",
        "",
        body,
    ]
    writer.write("\r\n".join(lines).encode())
    response = await reader.read()
    writer.close()
    return response.startswith(b"HTTP/1.1 200")


async def simulate_session(server: Server, deadline: float, latencies: list[float], successes: list[bool]) -> None:
    """Drag for 2 s in every 10 until `deadline`. As in the player, requests are sequential and at most 60 a second."""
    async with open_websocket(server) as socket:
        query, widgets = f"data_seed={random.randrange(2**32)}", dict[str, Any]()
        await asyncio.sleep(random.uniform(0, 10))
        await request_rerun(socket, query, widgets)
        while (drag_start := time.monotonic()) < deadline:
            player_data = json.loads(widgets["player"].json)
            known_chunk_ids = list(json.loads(player_data["scene"])["chunks"])
            while (request_start := time.monotonic()) < drag_start + 2:
                rate = round(10 ** random.uniform(-3, 1), 6)
                request = {"settings": {"learning_rate": rate}, "known": known_chunk_ids}
                successes.append(await request_scene(server, player_data["secret"], request))
                latencies.append(time.monotonic() - request_start)
                await asyncio.sleep(1 / 60 - latencies[-1])
            await request_rerun(socket, query, widgets, rate)  # commits the drag
            await asyncio.sleep(drag_start + 10 - time.monotonic())


def measure_concurrent_sessions() -> Iterator[list[str]]:
    async def run_sessions(server: Server, session_count: int) -> list[str]:
        deadline, latencies, successes = time.monotonic() + 30, list[float](), list[bool]()
        await asyncio.gather(*(simulate_session(server, deadline, latencies, successes) for _ in range(session_count)))
        percentiles = map(format_duration, np.percentile(latencies, [50, 95]))
        return [f"{session_count} sessions", f"{sum(successes):,} of {len(successes):,}", *percentiles]

    with run_server() as server:
        asyncio.run(warm_up_server(server))
        for session_count in (40, 100):
            yield asyncio.run(run_sessions(server, session_count))


BENCHMARKS = {
    "alone": (
        measure_single_session,
        ["Dragging the rate", "New runs a second", "Move → picture, median", "95th percentile"],
    ),
    "together": (
        measure_concurrent_sessions,
        ["Each dragging for 2 s in every 10", "Answered with a scene", "Median", "95th percentile"],
    ),
}

if __name__ == "__main__":
    for measure, header in select_benchmarks(BENCHMARKS):
        print_table(header, measure())
