"""Time from the command to the first picture, and to a script's first fit, with an empty and a filled Numba cache.

python -m benchmarks.startup [--repeats N]
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from playwright.sync_api import Browser

from benchmarks.harness import build_streamlit_command, launch_chromium, run_server
from benchmarks.page import BASELINE_COMMAND, BASELINE_READY, PLAYER_READY, open_page
from benchmarks.timing import format_duration, print_table
from logreg.paths import APP_DIRECTORY

FIT_SCRIPT = """
import time
import numpy as np
from {module} import LogisticRegression
X = np.random.default_rng(0).normal(size=(500, 3))
LogisticRegression({arguments}).fit(X[:, :2], X.sum(axis=1) > 0)
print(time.process_time())
"""


class Timing(NamedTuple):
    wall_seconds: float
    cpu_seconds: float  # of the server or the script, without the browser


type Measurement = Callable[[dict[str, str]], Timing]


def time_first_picture(browser: Browser, command: Sequence[str], condition: str, environment: dict[str, str]) -> Timing:
    start = time.perf_counter()
    with run_server(command, env=environment) as server, open_page(browser, server.url, condition):
        cpu_times = psutil.Process(server.process.pid).cpu_times()
        return Timing(time.perf_counter() - start, cpu_times.user + cpu_times.system)


def time_first_fit(module: str, arguments: str, environment: dict[str, str]) -> Timing:
    script, start = FIT_SCRIPT.format(module=module, arguments=arguments), time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", script], cwd=APP_DIRECTORY, env=environment)
    return Timing(time.perf_counter() - start, float(output))


def compare_starts(name: str, measure_lab: Measurement, measure_baseline: Measurement, repeats: int) -> list[list[str]]:
    """Return a table row for each cache state. The three starts are interleaved, so load affects all equally."""
    rounds = []
    for _ in range(repeats):
        with TemporaryDirectory() as cache_directory:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache_directory}
            environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
            rounds.append([measure(environment) for measure in (measure_lab, measure_lab, measure_baseline)])
    cold, warm, baseline_timing = (
        Timing(*map(median, zip(*timings, strict=True))) for timings in zip(*rounds, strict=True)
    )
    return [
        [
            f"{name}, {state} cache",
            format_duration(timing.wall_seconds),
            format_duration(baseline_timing.wall_seconds),
            f"{timing.wall_seconds / baseline_timing.wall_seconds:.1f}×",
            f"{format_duration(timing.cpu_seconds)} / {format_duration(baseline_timing.cpu_seconds)}",
        ]
        for state, timing in [("empty", cold), ("filled", warm)]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="starts to take the median of (default: 3)")
    repeats = parser.parse_args().repeats
    columns = ["Ratio", "CPU time, ours / theirs"]
    with launch_chromium() as browser:
        measure_lab = partial(time_first_picture, browser, build_streamlit_command(), PLAYER_READY)
        measure_baseline = partial(time_first_picture, browser, BASELINE_COMMAND, BASELINE_READY)
        rows = compare_starts("Command to first picture", measure_lab, measure_baseline, repeats)
    print_table(["Start", "Ours", "One-chart app", *columns], rows)
    measure_baseline, rows = partial(time_first_fit, "sklearn.linear_model", ""), []
    for name, arguments in [("Exact fit", ""), ("Gradient descent", "optimizer='gd'")]:
        rows += compare_starts(name, partial(time_first_fit, "logreg", arguments), measure_baseline, repeats)
    print_table(["A script's first fit", "Ours", "scikit-learn", *columns], rows)


if __name__ == "__main__":
    main()
