"""A short job's latency beside long jobs, and the server's memory after its sessions expire.

python -m benchmarks.server_load [short_job] [memory] [--sessions N]
"""

import argparse
import asyncio
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack

import psutil

from benchmarks.classroom import open_websocket, request_rerun, warm_up_server
from benchmarks.harness import Server, run_server
from benchmarks.real_class import COMMAND, Client, build_numeric_csv, run_clients
from benchmarks.timing import format_duration, print_table
from logreg.server.session_cleanup import MIN_COLLECTION_INTERVAL_SECONDS

LONG_FIT_LINK = "rows=1000000&epochs=100000&batch_size=1"
SESSION_TTL_SECONDS = 5
REPEAT_COUNT = 3


async def time_upload(server: Server, content: bytes) -> float:
    """Return the seconds from opening the Data page until it shows the uploaded table."""
    async with open_websocket(server) as socket:
        start_time = time.monotonic()
        await Client(server, socket, "").upload(content)
        return time.monotonic() - start_time


async def measure_short_job(server: Server, long_job_count: int) -> list[str]:
    async with AsyncExitStack() as stack:
        for index in range(long_job_count):  # distinct seeds, so that the fits are not shared
            socket = await stack.enter_async_context(open_websocket(server))
            stack.callback(asyncio.create_task(request_rerun(socket, f"{LONG_FIT_LINK}&seed={index}", {})).cancel)
        await asyncio.sleep(3 if long_job_count else 0)
        upload_seconds = [await time_upload(server, build_numeric_csv(14_000)) for _ in range(REPEAT_COUNT)]
    await asyncio.sleep(2)
    return [
        str(long_job_count),
        format_duration(max(upload_seconds)),
        f"{psutil.Process(server.process.pid).cpu_percent(1):.0f}%",
    ]


def run_short_job_cases() -> Iterator[list[str]]:
    with run_server(COMMAND) as server:
        asyncio.run(warm_up_server(server))
        asyncio.run(time_upload(server, build_numeric_csv(14_000)))  # warm-up
        for long_job_count in (0, 2, 12):
            yield asyncio.run(measure_short_job(server, long_job_count))


def run_memory_cases(client_count: int) -> Iterator[list[str]]:
    with run_server([*COMMAND, "--server.disconnectedSessionTTL", str(SESSION_TTL_SECONDS)]) as server:
        process = psutil.Process(server.process.pid)

        def measure_memory(delay_seconds: float) -> str:
            time.sleep(delay_seconds)
            return f"{process.memory_info().rss / 2**30:.2f} GB"

        cleanup_seconds = SESSION_TTL_SECONDS + MIN_COLLECTION_INTERVAL_SECONDS
        asyncio.run(run_clients(server, 1, ("",), build_file=lambda: build_numeric_csv(14_000)))  # warm-up
        memory_before = measure_memory(SESSION_TTL_SECONDS)
        asyncio.run(run_clients(server, client_count, ("",), build_file=build_numeric_csv))
        yield [str(client_count), memory_before, measure_memory(0), measure_memory(cleanup_seconds)]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("scenarios", nargs="*", choices=["short_job", "memory"])
    parser.add_argument(
        "--sessions", dest="uploader_count", type=int, default=30, help="the number of uploaders in the memory scenario"
    )
    options = parser.parse_args(arguments)
    if not options.scenarios or "short_job" in options.scenarios:
        header = ["Million-row fits running", "Slowest 2 MB upload, until shown", "CPU after all have left"]
        print_table(header, run_short_job_cases())
    if not options.scenarios or "memory" in options.scenarios:
        header = ["Uploaders of 20 MB", "Memory before", "As they leave", "After their sessions expire"]
        print_table(header, run_memory_cases(options.uploader_count))


if __name__ == "__main__":
    main()
