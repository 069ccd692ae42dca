"""Scaling of time and memory from 100,000 to 1,000,000 rows of 20 columns, and the size of scenes."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from benchmarks.timing import format_duration, measure_best_time, measure_peak_bytes, print_table
from benchmarks.training import make_data
from logreg import Recipe, prepare
from logreg.analysis.sweeps import run_sweep
from logreg.analysis.thresholds import compute_ranking, compute_threshold_table
from logreg.charts.playground_scenes import build_curves_scene
from logreg.config.experiment import Experiment
from logreg.estimator import LogisticRegression, warm_up
from logreg.experiment import Run

SIZES = (100_000, 1_000_000)


def make_workloads(rows: int) -> dict[str, Callable[[], object]]:
    X, y = make_data(rows, 20)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    data, model = prepare(frame, Recipe("y")), LogisticRegression(optimizer="gd", epochs=10)
    p = model.fit(X, y).predict_proba(X)[:, 1]
    return {
        "Preparing the table": partial(prepare, frame, Recipe("y")),
        "Thresholds, ROC and precision-recall": lambda: (compute_threshold_table(p, y, p[:99]), compute_ranking(p, y)),
        "A sweep of three rates": partial(run_sweep, model, data.X_train, data.y_train, "learning_rate", (0.1, 0.3, 1)),
    }


def measure_growth() -> Iterator[list[str]]:
    small, large = map(make_workloads, SIZES)
    for name in small:
        times, peaks = (
            [measure(workloads[name]) for workloads in (small, large)]
            for measure in (measure_best_time, measure_peak_bytes)
        )
        yield [name, *map(format_duration, times), f"{times[1] / times[0]:.1f}×", f"{peaks[1] / peaks[0]:.1f}×"]


def measure_scene_sizes() -> Iterator[list[str]]:
    for rows, epochs in [(500, 100), (5_000, 100), (1_000_000, 100), (5_000, 1_000), (5_000, 100_000)]:
        scene = build_curves_scene(Run(Experiment(rows=rows, epochs=epochs)))
        yield [f"{rows:,}", f"{epochs:,}", f"{len(scene.to_json()) / 1000:.0f} kB"]


if __name__ == "__main__":
    warm_up()
    print_table(["Work", "100,000 rows", "1,000,000 rows", "Time grows", "Memory grows"], measure_growth())
    print_table(["Rows", "Epochs", "Sent to the browser"], measure_scene_sizes())
