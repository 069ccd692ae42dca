"""Load test of one server over Streamlit's websocket on loopback. Every change is a cache miss.

python -m benchmarks.classroom [--minutes N]
"""

import argparse
import asyncio
import json
import random
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import Server, run_server
from benchmarks.timing import format_duration, print_table

CHANGE_INTERVAL_SECONDS = 4.0
CHANGES_PER_SESSION = 15
RATES = [float(f"{digit}e{power}") for power in range(-3, 1) for digit in (1, 2, 3, 5)]
HEAVY_QUERY = "rows=1000000&epochs=100000&batch_size=16"


async def request_rerun(socket: ClientConnection, query: str, widgets_by_key: dict[str, Any], rate: float = 0) -> None:
    """Request a script run, with a new learning rate if `rate` is set, and wait for it. It updates `widgets_by_key`."""
    request = BackMsg()
    request.rerun_script.query_string = query
    if rate:
        widgets = request.rerun_script.widget_states.widgets
        change = {
            "number": json.loads(widgets_by_key["learning_rate"].json)["acknowledged"] + 1,
            "settings": {"learning_rate": rate},
        }
        widgets.add(id=widgets_by_key["learning_rate"].id, json_value=json.dumps({"changes": [change]}))
    await socket.send(request.SerializeToString())
    has_player, has_rate = False, not rate
    while not (message := ForwardMsg.FromString(await socket.recv(decode=False))).HasField("script_finished"):
        element = message.delta.new_element
        has_player |= element.bidi_component.component_name == "logreg_player"
        has_rate |= f"learning_rate={rate}" in message.page_info_changed.query_string
        widgets_by_key[element.bidi_component.id.split("-")[-1]] = element.bidi_component
    if not (has_player and has_rate):
        raise RuntimeError(f"The response to {query!r} with rate={rate} lacks the player or the rate.")


def open_websocket(server: Server) -> connect:
    return connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", max_size=None, compression=None, proxy=None)


async def simulate_user(server: Server, end_time: float, latencies: list[float]) -> None:
    """Run consecutive sessions until `end_time`, and append each request's latency to `latencies`."""
    await asyncio.sleep(random.uniform(0, CHANGE_INTERVAL_SECONDS))
    while time.monotonic() < end_time:
        async with open_websocket(server) as socket:
            query, widgets_by_key = f"data_seed={random.randrange(2**32)}", dict[str, Any]()
            for rate in [0, *random.sample([rate for rate in RATES if rate != 0.5], CHANGES_PER_SESSION - 1)]:
                if (start_time := time.monotonic()) > end_time:
                    return
                await asyncio.wait_for(request_rerun(socket, query, widgets_by_key, rate), 60)
                latencies.append(time.monotonic() - start_time)
                await asyncio.sleep(CHANGE_INTERVAL_SECONDS - latencies[-1])


async def warm_up_server(server: Server) -> None:
    async with open_websocket(server) as socket:
        await request_rerun(socket, "", {})


async def run_heavy_fit(server: Server, seconds: float) -> None:
    """Start a fit that would take many minutes, and disconnect after `seconds`."""
    async with open_websocket(server) as socket:
        fit_task = asyncio.create_task(request_rerun(socket, HEAVY_QUERY, {}))
        await asyncio.sleep(seconds)
        fit_task.cancel()


async def measure_class(server: Server, user_count: int, seconds: float, has_heavy_fit: bool) -> list[str]:
    process, end_time = psutil.Process(server.process.pid), time.monotonic() + seconds
    latencies: list[float] = []
    users = [simulate_user(server, end_time, latencies) for _ in range(user_count)]
    all_tasks, memory_samples_mb = (
        asyncio.gather(*users, *([run_heavy_fit(server, seconds)] if has_heavy_fit else [])),
        [],
    )
    while not all_tasks.done():
        memory_samples_mb.append(process.memory_info().rss / 2**20)
        await asyncio.sleep(1)
    await all_tasks  # propagates a timeout
    await asyncio.sleep(1)
    name = f"{user_count} sessions for {seconds:g} s"
    if has_heavy_fit:
        name += ", beside a million-row fit"
    peak_memory = " → ".join(f"{max(third):.0f}" for third in np.array_split(memory_samples_mb, 3))
    return [
        name,
        f"{len(latencies):,}",
        *map(format_duration, np.percentile(latencies, [50, 95])),
        peak_memory,
        f"{process.cpu_percent(1):.0f}%",
    ]


def run_cases(minutes: float) -> Iterator[list[str]]:
    for user_count, seconds, has_heavy_fit in [(40, 60 * minutes, False), (100, 40, False), (40, 40, True)]:
        with run_server() as server:
            asyncio.run(warm_up_server(server))
            yield asyncio.run(measure_class(server, user_count, seconds, has_heavy_fit))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--minutes", type=float, default=1, help="the duration of the case with 40 users")
    header = [
        "Class",
        "Changes answered",
        "Median",
        "95th percentile",
        "Peak MB by thirds",
        "CPU after all have left",
    ]
    print_table(header, run_cases(parser.parse_args(arguments).minutes))


if __name__ == "__main__":
    main()
