"""Time and peak memory measurement, and Markdown table output, shared by the benchmarks."""

import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping, Sequence


def measure_best_time(function: Callable[[], object], budget: float = 1.0) -> float:
    """Return the minimum duration of the calls that fit in `budget` seconds: at least two, unless one takes 5× that."""
    durations: list[float] = []
    while sum(durations) < budget or (len(durations) < 2 and sum(durations) < 5 * budget):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return min(durations)


def measure_best_times(*functions: Callable[[], object], budget: float = 1.0) -> list[float]:
    """Return the minimum duration of each function. Calls are interleaved, so that load spikes affect all equally."""
    rounds = [[measure_best_time(function, budget / 20) for function in functions] for _ in range(4)]
    return [min(durations) for durations in zip(*rounds, strict=True)]


def measure_peak_bytes(function: Callable[[], object]) -> int:
    """Return the peak of the memory that Python and NumPy allocate during a call of `function`."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def format_duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table, flushing each row as `rows` yields it."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def select_benchmarks[T](benchmarks: Mapping[str, T]) -> list[T]:
    """Return the benchmarks named on the command line, or all of them if it names none."""
    names = sys.argv[1:] or list(benchmarks)
    if unknown_names := [name for name in names if name not in benchmarks]:
        sys.exit(f"Unknown benchmarks {unknown_names}; expected any of {list(benchmarks)}.")
    return [benchmarks[name] for name in names]
