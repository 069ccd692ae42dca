"""Training speed against reference implementations, peak memory, and scaling with the row count.

python -m benchmarks.training [full] [batches] [sgd] [binary] [softmax] [ordinal] [curve] [memory]
                              [wide] [predict] [functions] [--threads N]
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit, softmax
from sklearn import linear_model, model_selection
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from statsmodels.miscmodels.ordinal_model import OrderedModel
from threadpoolctl import threadpool_limits

from benchmarks.timing import format_duration, measure_best_time, measure_best_times, measure_peak_bytes, print_table
from logreg import LogisticRegression, learning_curve, training_curves
from logreg.estimator import warm_up

type Row = list[str]
LOSS_TOLERANCE = 1e-8  # a reference solver's mean log loss must come this close to ours
OBJECTIVE_TOLERANCE = 1e-7  # the same, for the penalised objective of a wide fit
EPOCHS, RATE = 10, 0.001
OUR_SGD = LogisticRegression(optimizer="gd", batch_size=1, learning_rate=RATE, epochs=EPOCHS)
REFERENCE_SGD = linear_model.SGDClassifier(
    loss="log_loss",
    penalty=None,
    learning_rate="constant",
    eta0=RATE,
    max_iter=EPOCHS,
    tol=None,
    random_state=0,
)


def make_data(
    rows: int, column_count: int, classes: int = 2, correlation: float = 0.0, ordered: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return standard normal columns, each correlated with the previous one, and labels from a true model."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, column_count))
    for j in range(1, column_count) if correlation else ():
        X[:, j] = correlation * X[:, j - 1] + (1 - correlation**2) ** 0.5 * X[:, j]
    scores = X @ rng.standard_normal((column_count, classes)) * 1.5 / column_count**0.5
    if ordered:
        return X, np.digitize(scores[:, 0] + rng.logistic(size=rows), np.linspace(-2, 2, classes - 1))
    return X, (softmax(scores, axis=1).cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)


def compute_log_loss(model: Any, X: Any, y: np.ndarray) -> float:
    return log_loss(y, model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X))


def format_comparison(
    workload: str,
    our_seconds: float,
    reference: str,
    reference_seconds: float,
    loss_gap: float | None,
    memory_ratio: float | None = None,
) -> Row:
    gap = "" if loss_gap is None else f"{loss_gap:+.0e}"
    return [
        workload,
        format_duration(our_seconds),
        reference,
        format_duration(reference_seconds),
        f"{reference_seconds / our_seconds:.1f}×",
        gap,
        "" if memory_ratio is None else f"{memory_ratio:.1f}×",
    ]


def measure_memory_ratio(ours: Callable[[], object], reference: Callable[[], object]) -> float:
    return measure_peak_bytes(ours) / measure_peak_bytes(reference)


def run_numpy_descent(X: np.ndarray, y: np.ndarray, epochs: int, batch_size: int) -> np.ndarray:
    """Run the plain NumPy loop that a student would write. `X` has a column of ones."""
    w, rng = np.zeros(X.shape[1]), np.random.default_rng(0)
    for _ in range(epochs):
        if batch_size < len(y):
            order = rng.permutation(len(y))
            X, y = X[order], y[order]
        for start in range(0, len(y), batch_size):
            rows, labels = X[start : start + batch_size], y[start : start + batch_size]
            p = 1 / (1 + np.exp(-(rows @ w)))
            w -= 0.1 / len(labels) * (rows.T @ (p - labels))
    return w


def benchmark_descent(kind: str, epochs: int, batch_size: int | None) -> Iterator[Row]:
    for rows, column_count in [(600, 3), (8_000, 12), (80_000, 25)]:
        X, y = make_data(rows, column_count)
        model, design = LogisticRegression(optimizer="gd", epochs=epochs, batch_size=batch_size), np.insert(X, 0, 1, 1)
        loop = partial(run_numpy_descent, design, y.astype(float), epochs, batch_size or rows)
        our_seconds, reference_seconds = measure_best_times(partial(model.fit, X, y), loop)
        gap = compute_log_loss(model, X, y) - log_loss(y, expit(design @ loop()))
        yield format_comparison(
            f"{kind}, {epochs} epochs, {rows:,}×{column_count}", our_seconds, "NumPy loop", reference_seconds, gap
        )


def benchmark_sgd() -> Iterator[Row]:
    for rows, column_count in [(500, 2), (5_000, 5), (100_000, 20), (1_000_000, 20), (20_000, 200)]:
        X, y = make_data(rows, column_count)
        our_seconds, reference_seconds = measure_best_times(
            partial(OUR_SGD.fit, X, y), partial(REFERENCE_SGD.fit, X, y)
        )
        gap = compute_log_loss(OUR_SGD, X, y) - compute_log_loss(REFERENCE_SGD, X, y)
        yield format_comparison(
            f"Per-row SGD, {EPOCHS} epochs, {rows:,}×{column_count}",
            our_seconds,
            "`SGDClassifier`",
            reference_seconds,
            gap,
        )


def compare_exact_fits(workload: str, X: Any, y: np.ndarray) -> Row:
    """Compare with the fastest reference solver, each at the loosest tolerance that reaches our loss."""
    references: dict[str, Callable[[float], Any]] = {
        solver: lambda tol, solver=solver: linear_model.LogisticRegression(  # type: ignore[misc]
            alpha=0, solver=solver, tol=tol, max_iter=1000
        )
        for solver in ("lbfgs", "newton-cholesky")
    }
    model = LogisticRegression()
    loss, results = compute_log_loss(model.fit(X, y), X, y), []
    for name, make_reference in references.items():
        for reference in map(make_reference, 10.0 ** -np.arange(3, 10)):
            if (gap := loss - compute_log_loss(reference.fit(X, y), X, y)) > -LOSS_TOLERANCE:
                results.append((measure_best_times(partial(reference.fit, X, y), partial(model.fit, X, y)), name, gap))
                break
    (reference_seconds, our_seconds), name, gap = min(results)
    return format_comparison(workload, our_seconds, name, reference_seconds, gap)


def benchmark_binary() -> Iterator[Row]:
    for correlation, kind in [(0.0, "independent"), (0.7, "correlated")]:
        for rows, column_count in [(500, 2), (100_000, 20), (1_000_000, 20), (50_000, 200)]:
            yield compare_exact_fits(
                f"Exact binary, {rows:,}×{column_count}, {kind}", *make_data(rows, column_count, 2, correlation)
            )
    for rows, column_count in [(500, 2), (100_000, 20), (50_000, 200)]:
        X, y = make_data(rows, column_count)
        table = pd.DataFrame(X * np.linspace(1, 3, column_count) + 2)
        yield compare_exact_fits(
            f"Exact binary, {rows:,}×{column_count}, a DataFrame that is not standardised", table, y
        )


def benchmark_softmax() -> Iterator[Row]:
    for correlation, kind in [(0.0, "independent"), (0.7, "correlated")]:
        yield compare_exact_fits(f"Exact softmax, 50,000×20, 5 classes, {kind}", *make_data(50_000, 20, 5, correlation))


def compare_penalised_fits(name: str, X: np.ndarray, y: np.ndarray, l1: float = 0.0, l2: float = 0.0) -> Row:
    """Compare with the fastest reference solver, each at the loosest tolerance that reaches our objective."""
    X = X[:, X.std(axis=0) > 0]
    X = np.ascontiguousarray((X - X.mean(axis=0)) / X.std(axis=0))  # so that both sides penalise the same weights

    def compute_objective(fitted: Any) -> float:
        return compute_log_loss(fitted, X, y) + l1 * np.abs(fitted.coef_).sum() + l2 / 2 * (fitted.coef_**2).sum()

    model = LogisticRegression(l1=l1, l2=l2)
    objective, results = compute_objective(model.fit(X, y)), []
    # liblinear penalises the intercept, less so with a large intercept_scaling.
    options = {"l1_ratio": 1, "intercept_scaling": 1000, "random_state": 0} if l1 else {}
    for solver in ["liblinear", "newton-cd"] if l1 else ["lbfgs", "newton-cg"]:
        for tol in 10.0 ** -np.arange(2 if l1 else 3.5, 10, 0.25):
            reference = linear_model.LogisticRegression(
                alpha=(l1 + l2) * len(y), solver=solver, tol=tol, max_iter=5000, **options
            )
            if (gap := objective - compute_objective(reference.fit(X, y))) > -OBJECTIVE_TOLERANCE:
                results.append(
                    (measure_best_times(partial(reference.fit, X, y), partial(model.fit, X, y)), gap, reference)
                )
                break
    (reference_seconds, our_seconds), gap, reference = min(results, key=lambda result: result[0][0] / result[0][1])
    workload = f"Exact {name}, {len(X):,}×{X.shape[1]:,}, {f'L1 {l1:g}' if l1 else f'L2 {l2:g}'}"
    fits = partial(model.fit, X, y), partial(reference.fit, X, y)
    memory_ratio = None if reference.solver == "liblinear" else measure_memory_ratio(*fits)  # it allocates in C
    return format_comparison(workload, our_seconds, reference.solver, reference_seconds, gap, memory_ratio)


def benchmark_wide() -> Iterator[Row]:
    yield compare_penalised_fits("softmax, digits", *load_digits(return_X_y=True), l2=0.001)
    for correlation, kind in [(0.0, "independent"), (0.7, "correlated")]:
        yield compare_penalised_fits(f"softmax, 8 classes, {kind}", *make_data(4_000, 250, 8, correlation), l2=0.001)
        yield compare_penalised_fits(f"softmax, 10 classes, {kind}", *make_data(5_000, 784, 10, correlation), l2=0.001)
        yield compare_penalised_fits(f"binary, {kind}", *make_data(2_500, 1_200, 2, correlation), l2=0.001)
        yield compare_penalised_fits(f"binary, {kind}", *make_data(3_000, 600, 2, correlation), l1=0.01)
    yield compare_penalised_fits("softmax, 25 classes, correlated", *make_data(7_000, 90, 25, 0.4), l2=0.0001)
    yield compare_penalised_fits("softmax, 3 classes, correlated", *make_data(900, 1_500, 3, 0.9), l2=0.01)
    yield compare_penalised_fits("binary, correlated", *make_data(12_000, 350, 2, 0.3), l2=0.01)


def compare_functions(X: np.ndarray, y: np.ndarray) -> Iterator[Row]:
    """Compare what follows an unpenalised fit. statsmodels has no term tests, so it refits from the full optimum."""
    model, design, is_binary = LogisticRegression().fit(X, y), sm.add_constant(X), y.max() == 1
    model_class, reference = sm.Logit if is_binary else sm.MNLogit, linear_model.LogisticRegression(alpha=0, tol=1e-5)
    start = model.summary()["coef"].to_numpy().reshape(y.max(), -1)

    def refit_without_last_column() -> object:
        return model_class(y, design[:, :-1]).fit(start[:, :-1].ravel(), disp=False)

    cross_validate = partial(model_selection.cross_val_score, X=X, y=y)
    comparisons: list[tuple[str, Callable[[], object], str, Callable[[], object], int]] = [
        (
            "Fit and `summary`",
            lambda: model.fit(X, y).summary(),
            "statsmodels",
            lambda: model_class(y, design).fit(disp=False).bse,
            1,
        ),
        (
            "`term_tests`",
            partial(model.term_tests, X, y),
            "statsmodels, one refit × columns",
            refit_without_last_column,
            X.shape[1],
        ),
        ("`cross_val_score`", partial(cross_validate, model), "lbfgs", partial(cross_validate, reference), 1),
    ]
    for name, ours, reference_name, theirs, repeat_count in comparisons:
        workload = f"{name}, {len(X):,}×{X.shape[1]}, {y.max() + 1} classes"
        our_seconds, reference_seconds = measure_best_time(ours), repeat_count * measure_best_time(theirs)
        yield format_comparison(
            workload, our_seconds, reference_name, reference_seconds, None, measure_memory_ratio(ours, theirs)
        )


def benchmark_functions() -> Iterator[Row]:
    for shape in [(300_000, 12, 2), (5_000, 20, 2), (5_000, 200, 2), (6_000, 15, 20)]:
        yield from compare_functions(*make_data(*shape, correlation=0.7))


def benchmark_prediction() -> Iterator[Row]:
    for class_count in (2, 5):
        X, y = make_data(250_000, 16, class_count)
        models = [model.fit(X[:5000], y[:5000]) for model in (LogisticRegression(), linear_model.LogisticRegression())]
        our_seconds, reference_seconds = measure_best_times(*(partial(model.predict_proba, X) for model in models))
        workload = f"`predict_proba`, 250,000×16, {class_count} classes"
        yield format_comparison(workload, our_seconds, "scikit-learn", reference_seconds, None)


def benchmark_ordinal() -> Iterator[Row]:
    X, y = make_data(50_000, 20, 5, ordered=True)
    model, fits = LogisticRegression(family="ordinal"), []
    our_seconds = measure_best_time(partial(model.fit, X, y))
    reference_seconds = measure_best_time(
        lambda: fits.append(OrderedModel(y, X, distr="logit").fit(method="lbfgs", disp=False))
    )
    gap = (fits[0].llf - model.log_likelihood_) / len(y)
    yield format_comparison(
        "Exact ordinal, 50,000×20, 5 classes", our_seconds, "`OrderedModel`", reference_seconds, gap
    )


def benchmark_learning_curve() -> Iterator[Row]:
    X, y = make_data(650, 2)
    train, test, sizes = np.arange(500), np.arange(500, 650), np.arange(5, 501, 5)
    for kind, model, reference in [
        ("exact", LogisticRegression(), linear_model.LogisticRegression(alpha=0)),
        ("per-row SGD", OUR_SGD, REFERENCE_SGD),
    ]:
        our_seconds = measure_best_time(
            partial(learning_curve, model, X[train], y[train], (X[test], y[test]), shuffle=False)
        )
        reference_seconds = measure_best_time(
            partial(model_selection.learning_curve, reference, X, y, train_sizes=sizes, cv=[(train, test)])
        )
        yield format_comparison(
            f"Learning curve, 100 sizes of 500×2, {kind}", our_seconds, "`learning_curve`", reference_seconds, None
        )


def benchmark_memory() -> Iterator[Row]:
    # Shifted, because an exact fit does not copy columns that are z-scores already.
    small, large = ((X + 5, y) for X, y in (make_data(rows, 20) for rows in (100_000, 1_000_000)))
    descent = LogisticRegression(optimizer="gd", epochs=20).fit(*small)
    workloads: dict[str, Callable[..., object]] = {
        "Exact fit": LogisticRegression().fit,
        "Per-row SGD": OUR_SGD.fit,
        "Training curves, 20 epochs": partial(training_curves, descent),
    }
    for name, workload in workloads.items():
        times = [measure_best_time(partial(workload, *data)) for data in (small, large)]
        peaks = [measure_peak_bytes(partial(workload, *data)) for data in (small, large)]
        yield [name, *(f"{a / b:.1f}×" for a, b in [(peaks[1], large[0].nbytes), times[::-1], peaks[::-1]])]


def main() -> None:
    benchmarks: dict[str, Callable[[], Iterator[Row]]] = {
        "full": partial(benchmark_descent, "Full-batch descent", 300, None),
        "batches": partial(benchmark_descent, "Batches of 32", 20, 32),
        "sgd": benchmark_sgd,
        "binary": benchmark_binary,
        "softmax": benchmark_softmax,
        "ordinal": benchmark_ordinal,
        "curve": benchmark_learning_curve,
        "wide": benchmark_wide,
        "predict": benchmark_prediction,
        "functions": benchmark_functions,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*benchmarks, "memory"])
    # With more threads on a busy machine the references slow down many times over, which would bias the ratios.
    parser.add_argument("--threads", type=int, default=1, help="the limit for both sides (default: 1)")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # reference solvers warn when stopped early on purpose
    warm_up()
    with threadpool_limits(options.threads):
        if selected := [benchmarks[name] for name in options.names if name != "memory"]:
            header = ["Work", "Ours", "Rival", "Theirs", "Speed-up", "Our loss less theirs", "Our memory ÷ theirs"]
            print_table(header, (row for benchmark in selected for row in benchmark()))
        if "memory" in options.names:
            header = [
                "Work, 20 columns",
                "Peak memory ÷ input",
                "Time, 1,000,000 ÷ 100,000 rows",
                "Memory, the same",
            ]
            print_table(header, benchmark_memory())


if __name__ == "__main__":
    main()
