"""Gradient descent against its rivals, and the pages that train, on tall, wide and many-class tables.

python -m benchmarks.shapes [rivals] [pages]
"""

import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn import model_selection
from threadpoolctl import threadpool_limits

from benchmarks.timing import format_duration, measure_best_times, print_table, select_benchmarks
from benchmarks.training import EPOCHS, OUR_SGD, REFERENCE_SGD, make_data
from logreg import LogisticRegression, learning_curve
from logreg.charts.learning_curve_scene import build_learning_curve_scene
from logreg.charts.playground_scenes import build_playground_scene
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.estimator import warm_up
from logreg.experiment import Run
from logreg.experiment.comparisons import get_default_sweep_values, get_rate_epoch_grid, get_sweep
from logreg.experiment.loading import validate_data

# The rows, columns and classes of each table, and the number of levels of its first column (0 for a number).
TABLE_SHAPES = {
    "Tall: 100,000×4, one of 40 levels": (100_000, 4, 2, 40),
    "Wide: 5,000×200": (5_000, 200, 2, 0),
    "30 classes: 5,000×20": (5_000, 20, 30, 0),
}


def run_numpy_softmax(X: np.ndarray, y: np.ndarray, batch_size: int) -> None:
    """Run the plain NumPy loop that a student would write for softmax."""
    targets, rng = np.eye(y.max() + 1)[y], np.random.default_rng(0)
    W, b = np.zeros((X.shape[1], targets.shape[1])), np.zeros(targets.shape[1])
    for _ in range(EPOCHS):
        order = rng.permutation(len(y))
        for start in range(0, len(y), batch_size):
            batch = order[start : start + batch_size]
            rows = X[batch]
            scores = rows @ W + b
            p = np.exp(scores - scores.max(axis=1, keepdims=True))
            residuals = (p / p.sum(axis=1, keepdims=True) - targets[batch]) * (0.1 / len(batch))
            W -= rows.T @ residuals
            b -= residuals.sum(axis=0)


def compare_speeds(workload: str, ours: Callable[[], object], name: str, reference: Callable[[], object]) -> list[str]:
    our_seconds, reference_seconds = measure_best_times(ours, reference)
    speed_up = f"{reference_seconds / our_seconds:.1f}×"
    return [workload, format_duration(our_seconds), name, format_duration(reference_seconds), speed_up]


def compare_with_rivals() -> Iterator[list[str]]:
    for row_count, column_count in [(800, 3), (5_000, 5), (30_000, 120)]:
        X, y = make_data(row_count, column_count)
        workload = f"Per-row SGD, {row_count:,}×{column_count}"
        yield compare_speeds(workload, partial(OUR_SGD.fit, X, y), "`SGDClassifier`", partial(REFERENCE_SGD.fit, X, y))
    X, y = make_data(5_000, 784, 10)
    yield compare_speeds(
        "Softmax in batches of 32, 5,000×784, 10 classes",
        partial(LogisticRegression(optimizer="gd", batch_size=32, epochs=EPOCHS).fit, X, y),
        "NumPy loop",
        partial(run_numpy_softmax, X, y, 32),
    )
    X, y = make_data(650, 2)
    train, test, sizes = np.arange(500), np.arange(500, 650), np.arange(5, 501, 5)
    yield compare_speeds(
        "Learning curve, 100 sizes of 500×2, per-row SGD",
        partial(learning_curve, OUR_SGD, X[train], y[train], (X[test], y[test]), shuffle=False),
        "`learning_curve`",
        partial(model_selection.learning_curve, REFERENCE_SGD, X, y, train_sizes=sizes, cv=[(train, test)]),
    )


def create_upload_run(row_count: int, column_count: int, class_count: int, level_count: int) -> Run:
    X, y = make_data(row_count, column_count, class_count)
    table = pd.DataFrame(X.round(3)).add_prefix("x").assign(target=[f"class {label}" for label in y])
    if level_count:
        table["x0"] = pd.qcut(X[:, 0], level_count, [f"level {index}" for index in range(level_count)])
    run = Run(Experiment(data=UPLOAD, file=DataFile("table.csv", table.to_csv(index=False).encode()), target="target"))
    validate_data(run)
    return run


def build_view_scene(run: Run, view: str) -> object:
    return build_playground_scene(replace(run, experiment=replace(run.experiment, view=view)))


def run_default_sweep(run: Run, setting: str) -> object:
    return get_sweep(run, setting, get_default_sweep_values(run, setting))


def measure_pages() -> Iterator[list[str]]:
    """Yield each page's CPU time on each table. A page reuses the cached results of those before it, as in a visit."""
    workloads: dict[str, Callable[[Run], object]] = {
        "Playground": partial(build_view_scene, view="curves"),
        "Landscape": partial(build_view_scene, view="landscape"),
        "Weights": partial(build_view_scene, view="weights"),
        "Learning curve": build_learning_curve_scene,
        "Sweep of the rate": partial(run_default_sweep, setting="learning_rate"),
        "Sweep of the batch size": partial(run_default_sweep, setting="batch_size"),
        "Rate × epochs": get_rate_epoch_grid,
        "`learning_curve`, with its defaults": lambda run: learning_curve(run.model, *run.dataset.training_rows),
    }
    runs = [create_upload_run(*shape) for shape in TABLE_SHAPES.values()]
    for name, workload in workloads.items():
        cells = [name]
        for run in runs:
            start = time.process_time()
            workload(run)
            cells.append(format_duration(time.process_time() - start))
        yield cells


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the rivals warn when stopped early on purpose
    warm_up()
    tables = {
        "rivals": (["Work", "Ours", "Rival", "Theirs", "Speed-up"], compare_with_rivals()),
        "pages": (["Work", *TABLE_SHAPES], measure_pages()),
    }
    with threadpool_limits(1):
        for header, rows in select_benchmarks(tables):
            print_table(header, rows)
