"""The server's memory and CPU time under many large uploads, and under single sessions with heavy settings.

python -m benchmarks.real_class [WORD ...]    runs the cases whose names have one of the words
"""

import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection

from benchmarks.classroom import RATES, open_websocket, request_rerun, warm_up_server
from benchmarks.harness import Server, build_streamlit_command, run_server
from benchmarks.timing import format_duration, print_table

PAGES = ("", "data", "learning-curve", "threshold", "compare", "model")
COMMAND = [*build_streamlit_command(), "--server.enableXsrfProtection", "false"]  # the clients have no cookies
HEAVY_CURVE_QUERY = "rows=100000&degree=5"


@cache
def build_numeric_csv(row_count: int = 140_000) -> bytes:
    """Return a CSV file of 20 columns, with 1 MB for each 7,000 rows."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(row_count, 19)).round(4)).add_prefix("x")
    return X.assign(y=1 * (X.x0 + X.x1 + rng.logistic(size=len(X)) > 0)).to_csv(index=False).encode()


@cache
def build_categorical_csv(row_count: int, levels: tuple[int, ...], prefix: str) -> bytes:
    rng = np.random.default_rng(0)
    codes = pd.DataFrame({f"c{index}": rng.integers(count, size=row_count) for index, count in enumerate(levels)})
    y = np.where(codes.c0 % 2 + rng.logistic(size=row_count) > 0.5, "yes", "no")
    names = np.array([prefix + chr(97 + code // 26) + chr(97 + code % 26) for code in range(max(levels))])
    return codes.apply(lambda column: names[column]).assign(y=y).to_csv(index=False).encode()


@dataclass
class Client:
    server: Server
    socket: ClientConnection
    query: str
    session_id: str = ""
    uploader_id: str = ""

    async def open(self, page: str, request: BackMsg | None = None) -> None:
        """Request `page` and wait for its script run. Raise a RuntimeError if it shows an error."""
        request = request or BackMsg()
        request.rerun_script.query_string, request.rerun_script.page_name = self.query, page
        await self.socket.send(request.SerializeToString())
        while not (message := await self.receive()).HasField("script_finished"):
            element = message.delta.new_element
            self.session_id = self.session_id or message.new_session.initialize.session_id
            self.uploader_id = self.uploader_id or element.file_uploader.id
            if element.HasField("exception") or (element.alert.body and element.alert.format == element.alert.ERROR):
                raise RuntimeError(f"/{page}: {element}")

    async def receive(self) -> ForwardMsg:
        return ForwardMsg.FromString(await self.socket.recv(decode=False))

    async def upload(self, content: bytes) -> None:
        await self.open("data")
        request = BackMsg(file_urls_request={"request_id": "1", "file_names": ["a.csv"], "session_id": self.session_id})
        await self.socket.send(request.SerializeToString())
        while not (message := await self.receive()).HasField("file_urls_response"):
            pass
        [urls] = message.file_urls_response.file_urls
        await asyncio.to_thread(requests.put, self.server.url + urls.upload_url, files={"file": ("a.csv", content)})
        request = BackMsg()
        state = request.rerun_script.widget_states.widgets.add(id=self.uploader_id).file_uploader_state_value
        state.uploaded_file_info.add(name="a.csv", size=len(content), file_id=urls.file_id, file_urls=urls)
        await self.open("data", request)


async def run_clients(
    server: Server,
    client_count: int,
    pages: tuple[str, ...],
    query: str = "",
    build_file: Callable[[], bytes] | None = None,
) -> None:
    """Run concurrent clients that open `pages` in order. All stay connected until the last has finished."""

    async def visit_pages(client: Client) -> None:
        if build_file:
            await client.upload(build_file())
        for page in pages:
            await client.open(page)

    async with AsyncExitStack() as stack:
        sockets = [await stack.enter_async_context(open_websocket(server)) for _ in range(client_count)]
        await asyncio.gather(*(visit_pages(Client(server, socket, query)) for socket in sockets))


async def disconnect_during_fit(server: Server) -> None:
    """Request an exact fit of 360 weights to a million rows, and disconnect after five seconds."""
    with suppress(TimeoutError):
        await asyncio.wait_for(run_clients(server, 1, ("model",), "rows=1000000&n_classes=8&degree=8&epochs=1"), 5)


async def measure_latency(server: Server, latencies: list[float]) -> None:
    """Change the learning rate on small data once a second, and append each latency to `latencies`."""
    async with open_websocket(server) as socket:
        query, widgets_by_key = "data_seed=1", {}
        await request_rerun(socket, query, widgets_by_key)
        while True:
            for rate in RATES[:4]:
                await asyncio.sleep(1)
                start_time = time.monotonic()
                await request_rerun(socket, query, widgets_by_key, rate)
                latencies.append(time.monotonic() - start_time)


async def measure_case(server: Server, case: Callable[[Server], Awaitable[None]]) -> list[str]:
    await warm_up_server(server)
    process, latencies, peak_bytes = psutil.Process(server.process.pid), list[float](), 0
    start_time, cpu_seconds = time.monotonic(), sum(process.cpu_times()[:2])
    latency_task, case_task = (
        asyncio.create_task(measure_latency(server, latencies)),
        asyncio.ensure_future(case(server)),
    )
    while not case_task.done():
        peak_bytes = max(peak_bytes, process.memory_info().rss)
        await asyncio.sleep(0.02)
    await case_task
    seconds, cpu_seconds = time.monotonic() - start_time, sum(process.cpu_times()[:2]) - cpu_seconds
    if not latency_task.cancel():
        await latency_task  # propagates its exception
    await asyncio.sleep(2)
    max_latency = format_duration(max(latencies)) if latencies else "–"
    return [
        f"{peak_bytes / 2**30:.2f} GB",
        format_duration(seconds),
        format_duration(cpu_seconds),
        max_latency,
        f"{process.cpu_percent(1):.0f}%",
    ]


build_census_csv, build_wide_csv = (
    partial(build_categorical_csv, 300_000, (9, 16, 7, 15, 6, 5, 42), "kind "),
    partial(build_categorical_csv, 125_000, (50,) * 40, ""),
)
CASES = {
    "30 upload 140,000 × 20 numbers, and visit every page": partial(
        run_clients, client_count=30, pages=PAGES, build_file=build_numeric_csv
    ),
    "The same as a course file": partial(run_clients, client_count=30, pages=PAGES, query="data=course:numbers.csv"),
    "30 upload 300,000 rows of 7 text columns, Playground": partial(
        run_clients, client_count=30, pages=("",), build_file=build_census_csv
    ),
    "One uploads 125,000 × 40 of 50 levels, Learning curve": partial(
        run_clients, client_count=1, pages=PAGES[2:3], build_file=build_wide_csv
    ),
    **{
        f"{count} on the link of a heavy learning curve": partial(
            run_clients, client_count=count, pages=PAGES[2:3], query=HEAVY_CURVE_QUERY
        )
        for count in (1, 12, 30)
    },
    "One walks away from a million-row exact fit": disconnect_during_fit,
    "One opens wine at degree 3 with a tiny L1": partial(
        run_clients, client_count=1, pages=("",), query="data=wine&degree=3&l1=0.00001"
    ),
}


def run_cases(keywords: list[str]) -> Iterator[list[str]]:
    with TemporaryDirectory() as directory:
        (Path(directory) / "numbers.csv").write_bytes(build_numeric_csv())
        build_census_csv(), build_wide_csv()  # cached before the timing starts
        for name, case in CASES.items():
            if not keywords or any(prefix in name for prefix in keywords):
                with run_server(COMMAND, env=os.environ | {"LOGREG_DATA": directory}) as server:
                    yield [name, *asyncio.run(measure_case(server, case))]


def main(keywords: list[str] | None = None) -> None:
    header = ["Sessions", "Peak memory", "Time", "Server's CPU time", "A bystander's slowest change", "CPU afterwards"]
    print_table(header, run_cases(sys.argv[1:] if keywords is None else keywords))


if __name__ == "__main__":
    main()
