"""Reading and preparing a file, beside pandas.read_csv and as the rows or columns grow: python -m benchmarks.reading"""

import cProfile
import gc
import io
import multiprocessing
import pstats
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from benchmarks.timing import format_duration, print_table
from logreg import prepare, read_table

SMALL, LARGE, HUGE = 500, 100_000, 1_000_000
REPEATS = 3
EUROPEAN = "Title, `;`, decimal commas, Windows-1252"
FILES = {
    "Numbers to 4 decimals": (SMALL, LARGE, HUGE),
    "Whole numbers": (LARGE,),
    "Numbers to 17 digits": (LARGE,),
    "NA in every column": (LARGE,),
    "Labels in 15 columns": (LARGE,),
    EUROPEAN: (LARGE,),
}
WIDE_ROWS, WIDE_COLUMNS = 1_000, (78, 784)
WIDE_FILES = {
    "Pixels": ("red{}", "blue{}"),
    "Named like frequencies": ("a{} count", "b{} count"),
    "Named like trials and successes": ("a{} trials", "a{} successes"),
    "Named like opposites": ("a{}", "not a{}"),
    "Labels": ("a{}", "b{}"),
}


def write_csv(path: Path, rows: int, kind: str) -> dict[str, Any]:
    """Write 19 features and a label, and return the options that pandas needs to read them."""
    rng, unique_row_count = np.random.default_rng(0), min(rows, LARGE)
    frame = pd.DataFrame(rng.normal(50, 15, (unique_row_count, 19))).add_prefix("x")
    frame = frame if "17" in kind else frame.astype(int) if "Whole" in kind else frame.round(4)
    if "NA" in kind:
        frame = frame.mask(rng.random(frame.shape) < 0.01)
    for name in [*frame.columns[:14], "passed"] if "Labels" in kind else ["passed"]:
        frame[name] = rng.choice(["no", "yes", "not known"], unique_row_count)
    dialect: dict[str, Any] = {"sep": ";", "decimal": ","} if kind == EUROPEAN else {}
    title = "Prüfung im Herbst\n" if kind == EUROPEAN else ""
    header, body = frame.to_csv(index=False, na_rep="NA", **dialect).split("\n", 1)
    path.write_text(f"{title}{header}\n{body * (rows // unique_row_count)}", "cp1252")
    return dialect | {"skiprows": 1, "encoding": "cp1252"} if title else {}


@dataclass(frozen=True)
class Cost:
    seconds: float  # of processor time
    pandas_seconds: float
    megabytes: float  # by which the process's memory rose
    longest_wait: float  # of another thread, for the GIL, in seconds of the reader's work


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    start = time.process_time()
    function()
    return time.process_time() - start


def measure_cost(path: Path, dialect: dict[str, Any]) -> Cost:
    """Read and prepare in one thread, while another samples the memory every millisecond."""
    prepare(read_table(io.StringIO("x,y\n" + "1.5,no\n2.5,yes\n" * 10)))  # the libraries have lazy imports
    gc.freeze()  # as the server does
    process = psutil.Process()
    memory, waits = [process.memory_info().rss], []
    with ThreadPoolExecutor(1) as executor:
        reading = executor.submit(measure_cpu_seconds, lambda: prepare(read_table(path)))
        while not reading.done():
            waits.append(measure_cpu_seconds(lambda: time.sleep(0.001)))
            memory.append(process.memory_info().rss)
    pandas_seconds = measure_cpu_seconds(lambda: pd.read_csv(path, **dialect))
    return Cost(reading.result(), pandas_seconds, (max(memory) - memory[0]) / 2**20, max(waits))


def measure_median_costs(directory: Path, kind: str, sizes: tuple[int, ...]) -> dict[int, Cost]:
    """Return the median cost of each size. The sizes are interleaved, so that all run under the same load.

    Each measurement runs in a new process. In a reused one, a small file would fit in freed memory, and only a large
    one would incur page faults.
    """
    dialects = {rows: write_csv(directory / f"{rows}.csv", rows, kind) for rows in sizes}
    costs: dict[int, list[tuple[float, ...]]] = {rows: [] for rows in sizes}
    for rows in sizes * REPEATS:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            costs[rows].append(astuple(pool.apply(measure_cost, [directory / f"{rows}.csv", dialects[rows]])))
    return {rows: Cost(*np.median(costs[rows], axis=0)) for rows in sizes}


def measure_long_files() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as directory:
        for kind, sizes in FILES.items():
            costs = measure_median_costs(Path(directory), kind, sizes)
            for rows, cost in costs.items():
                growth = ""
                if smaller := costs.get(rows // 10):
                    growth = f"{cost.seconds / smaller.seconds:.1f}× the time, "
                    growth += f"{cost.megabytes / smaller.megabytes:.1f}× the memory"
                ratio, memory = f"{cost.seconds / cost.pandas_seconds:.1f}×", f"{cost.megabytes:,.0f} MB"
                yield [
                    kind,
                    f"{rows:,}",
                    format_duration(cost.seconds),
                    ratio,
                    memory,
                    format_duration(cost.longest_wait),
                    growth,
                ]


def generate_wide_csv(
    name_patterns: tuple[str, str], row_count: int, column_count: int, as_text: bool = False
) -> bytes:
    """Generate columns of integers, as in pixel data, named alternately by `name_patterns`, and a binary label."""
    rng = np.random.default_rng(0)
    values = rng.integers(0, 128, (row_count, column_count)) * (rng.random((row_count, column_count)) < 0.2)
    values[:, ::2] += values[:, 1::2]  # so that each pair could be trials and successes
    names = [pattern.format(index) for index in range(column_count // 2) for pattern in name_patterns]
    frame = pd.DataFrame(np.array(list("abcd"))[values % 4] if as_text else values, columns=names)
    return frame.assign(label=rng.choice(["no", "yes"], row_count)).to_csv(index=False).encode()


def time_rules(content: bytes) -> dict[str, float]:
    """Return the CPU seconds of each function of `logreg.datasets`, including its callees."""
    with cProfile.Profile(time.process_time) as profile:
        prepare(read_table(io.BytesIO(content)))
    functions = pstats.Stats(profile).stats.items()
    return {
        f"{Path(path).stem}.{name}": cumulative_seconds
        for (path, _, name), (_, _, _, cumulative_seconds, _) in functions
        if "datasets" in Path(path).parts[-3:] and name.replace("_", "").isalpha()
    }


def measure_wide_files() -> Iterator[list[str]]:
    """Time each file at two widths, and name the rule whose time grows most, of those that take 2% or more."""
    for kind, name_patterns in WIDE_FILES.items():
        narrow, wide = (generate_wide_csv(name_patterns, WIDE_ROWS, count, kind == "Labels") for count in WIDE_COLUMNS)
        prepare(read_table(io.BytesIO(narrow)))  # runs the lazy imports
        narrow_seconds = measure_cpu_seconds(lambda content=narrow: prepare(read_table(io.BytesIO(content))))
        wide_seconds = measure_cpu_seconds(lambda content=wide: prepare(read_table(io.BytesIO(content))))
        before, after = time_rules(narrow), time_rules(wide)
        threshold = max(after.values()) / 50
        growth = {rule: after[rule] / before[rule] for rule in before if after.get(rule, 0) > threshold}
        steepest = max(growth, key=growth.__getitem__)
        total_growth = f"{wide_seconds / narrow_seconds:.1f}×"
        yield [kind, format_duration(wide_seconds), total_growth, f"`{steepest}`, {growth[steepest]:.1f}×"]


def main() -> None:
    costs = ["Read and prepare", "Of read_csv", "Memory", "Longest wait of another thread", "For 10× the rows"]
    print_table(["File, 20 columns", "Rows", *costs], measure_long_files())
    shape = f"File, {WIDE_ROWS:,} × {WIDE_COLUMNS[1]}"
    print_table([shape, "Read and prepare", "For 10× the columns", "Steepest rule"], measure_wide_files())


if __name__ == "__main__":
    main()
