"""Learning curves: a model refitted on increasing prefixes of the training set."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from logreg.analysis.curves import validate_test_set, warn_about_omitted_sample_weight
from logreg.analysis.prefix_descent import can_share_setup, fit_prefix_descents
from logreg.errors import DataError
from logreg.estimator import Family, LogisticRegression
from logreg.estimator.hyperparameters import Hyperparameters, validate_range, warn_about_ignored_parameters
from logreg.estimator.input_validation import select_complete_rows
from logreg.estimator.metrics import compute_metrics
from logreg.estimator.scaling import Scaling, compute_moments
from logreg.estimator.training import EncodedRows, InitialModel, make_problem, train_model
from logreg.limits import MAX_CURVE_FITS, MAX_CURVE_NUMBERS
from logreg.progress import track_progress
from logreg.tabular import convert_to_pandas
from logreg.trainer.kernels.blocks import use_thread_pool
from logreg.trainer.kernels.jit import make_read_only
from logreg.trainer.newton import Solution
from logreg.trainer.problem import build_weight_layout, flatten_score_matrix

BUDGETS = ("epochs", "updates", "optimum")
MIN_DEFAULT_INCREMENT = 5
MIN_DEFAULT_SIZE_COUNT, MAX_DEFAULT_SIZE_COUNT = 20, 200
MAX_DEFAULT_WORK = 1e8  # sizes × rows × weights
EXCLUSION_OFFSET = 1e6  # a score offset that makes a class's probability zero
MIN_ACCURACY_GAP = 0.03  # the smallest accuracy difference that is reported


@dataclass(frozen=True, eq=False)
class LearningPath:
    table: pd.DataFrame  # size, repeat, train_error, test_error
    sizes: np.ndarray  # (sizes,)
    order: np.ndarray  # (repeats, rows): row indices of X, in the order that they are added
    model: LogisticRegression  # fitted on all the rows
    weights: np.ndarray  # (repeats, sizes, parameters), in that model's parameters


def learning_curve(
    model: LogisticRegression,
    X: Any,
    y: Any,
    test: tuple[Any, ...] | None = None,
    increment: int | None = None,
    repeats: int = 1,
    shuffle: bool = True,
    budget: str = "epochs",
    sample_weight: Any = None,
) -> pd.DataFrame:
    """Return a row for each size and repeat: the training error, and the error on `test` (NaN without one).

    Each size gets the same `budget`: the model's "epochs", as many "updates" as all the rows get,
    or whatever it takes to reach the "optimum". Repeat r adds r to the model's seed.
    `test` is (X, y) or (X, y, sample_weight). A size counts rows, whatever their weights.
    The default `increment` is 5, or the smallest round number that gives at most 200 sizes. Beyond 500,000
    rows × weights that limit falls in proportion, down to 20.
    """
    table = compute_learning_path(model, X, y, test, increment, repeats, shuffle, budget, sample_weight).table
    warn_about_omitted_sample_weight(model, sample_weight)
    if budget != "optimum":
        warn_about_ignored_parameters(model)
    return table


def compute_learning_path(
    model: LogisticRegression,
    X: Any,
    y: Any,
    test: tuple[Any, ...] | None = None,
    increment: int | None = None,
    repeats: int = 1,
    shuffle: bool = True,
    budget: str = "epochs",
    sample_weight: Any = None,
) -> LearningPath:
    """Compute `learning_curve`'s table, and the weights of each of its fits."""
    if not isinstance(model, LogisticRegression):
        raise DataError(f"model is a {type(model).__name__}. Give a logreg.LogisticRegression.")
    if increment is not None:
        increment = validate_range("increment", increment, int, 1, 1e18)
    repeats = validate_range("repeats", repeats, int, 1, MAX_CURVE_FITS)
    if budget not in BUDGETS:
        raise DataError(f"budget is {budget!r}. Choose from {', '.join(map(repr, BUDGETS))}.")
    validate_test_set(test)
    full_model = model.optimum(X, y, sample_weight) if budget == "optimum" else model.fit_copy(X, y, sample_weight)
    encoder, family = full_model.encoder_, Family[full_model.family_.upper()]
    columns, labels, counts, is_complete = select_complete_rows(encoder, full_model.order_, X, y, sample_weight)
    row_count, weight_indices = len(labels), build_weight_layout(family, len(full_model.order_), len(encoder.terms))
    increment = increment or _choose_default_increment(row_count, len(full_model.weights_))
    sizes = np.append(np.arange(increment, row_count, increment), row_count)
    fit_count = len(sizes) * repeats
    if fit_count > MAX_CURVE_FITS or max(fit_count * len(full_model.weights_), repeats * row_count) > MAX_CURVE_NUMBERS:
        raise DataError(
            f"increment={increment} and repeats={repeats} on {row_count:,} rows need {fit_count:,} fits, "
            "which is too many. Raise increment, or lower repeats."
        )
    test_rows = full_model.encode_rows(*test) if test is not None and np.size(convert_to_pandas(test[1])) else None

    def refit_in_order(order: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each size's score matrix and training error. Its copies of the data are freed on return."""
        terms = encoder.expand(columns, columns.to_floats(encoder.numeric_columns))[order]
        ordered_rows = EncodedRows(family, len(full_model.order_), make_read_only(terms), labels[order], counts[order])
        with use_thread_pool(max(terms.shape) * len(full_model.weights_)):
            matrices = _fit_prefixes(full_model, ordered_rows, sizes, seed, budget == "updates")
        if seed == full_model.settings_.seed:  # the model's own run: a refit would put other rows in each batch
            matrices[-1] = full_model.to_score_matrix(full_model.weights_)
        return matrices, _compute_errors(
            ordered_rows._replace(X=encoder.units.apply(terms)), matrices, full_model.threshold, sizes
        )

    orders, weights, errors = [], [], np.full((2, repeats, len(sizes)), np.nan)
    for repeat in track_progress(range(repeats)):
        seed = full_model.settings_.seed + repeat
        order = np.random.default_rng(seed).permutation(row_count) if shuffle else np.arange(row_count)
        matrices, errors[0, repeat] = refit_in_order(order, seed)
        if test_rows is not None:
            errors[1, repeat] = _compute_errors(test_rows, matrices, full_model.threshold)
        orders.append(np.flatnonzero(is_complete)[order])
        weights.append(flatten_score_matrix(matrices, weight_indices))
    table = {
        "size": np.tile(sizes, repeats),
        "repeat": np.repeat(np.arange(repeats), len(sizes)),
        "train_error": errors[0].ravel(),
        "test_error": errors[1].ravel(),
    }
    return LearningPath(pd.DataFrame(table), sizes, np.array(orders), full_model, np.array(weights))


def choose_increment(row_count: int, max_size_count: int) -> int:
    """Return the smallest of 1, 2, 5, 10, 20, … that gives at most `max_size_count` sizes."""
    increments = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    return next(increment for increment in increments if increment * max_size_count >= row_count)


def _choose_default_increment(row_count: int, weight_count: int) -> int:
    affordable_count = int(MAX_DEFAULT_WORK / (row_count * weight_count))
    max_size_count = min(max(affordable_count, MIN_DEFAULT_SIZE_COUNT), MAX_DEFAULT_SIZE_COUNT)
    return max(MIN_DEFAULT_INCREMENT, choose_increment(row_count, max_size_count))


def describe_learning_curve(table: pd.DataFrame, test_row_count: int) -> str:
    """Return a sentence on whether more rows would help, from the largest sizes of a `learning_curve` table."""
    if not test_row_count:
        return "Without test rows, the curve cannot say whether more rows would help."
    accuracy = 1 - table.groupby("size")[["train_error", "test_error"]].mean()
    row_count, (training, test) = accuracy.index[-1], accuracy.iloc[-1]
    half_size_accuracy = np.interp(row_count / 2, accuracy.index, accuracy["test_error"])
    standard_error = np.sqrt(training * (1 - training) / row_count + test * (1 - test) / test_row_count)  # of the gap
    accuracies = f"{training:.0%} of the training rows and {test:.0%} of the test rows"
    if training - test > max(MIN_ACCURACY_GAP, 2 * standard_error):
        return f"More rows should help: the model gets {accuracies} right, a gap too wide for chance."
    if accuracy.index[0] > row_count / 2:  # the trend compares the last size with half of it
        increment = choose_increment(row_count, 10)
        return f"The curve has too few points to show whether more rows would help. Try an increment of {increment:,}."
    trend = f"the test accuracy from {half_size_accuracy:.0%} to {test:.0%}"
    if test - half_size_accuracy > MIN_ACCURACY_GAP:
        return f"More rows may help: the second half of them raised {trend}."
    if training - test > MIN_ACCURACY_GAP:
        return (
            f"It is too soon to say whether more rows would help: the gap between {accuracies} right could be chance."
        )
    if half_size_accuracy - test > MIN_ACCURACY_GAP:
        return f"The curve has not settled: the second half of the rows lowered {trend}."
    return f"More rows would hardly raise the accuracy: it has levelled off, with {accuracies} right."


def _compute_errors(
    rows: EncodedRows, matrices: np.ndarray, threshold: float, sizes: np.ndarray | None = None
) -> np.ndarray:
    """Return each score matrix's weighted error rate on all the rows, or on the first `sizes[step]`."""
    metrics = compute_metrics(make_problem(rows), matrices, threshold, sizes, rows.counts)
    totals = metrics.row_count if sizes is None else rows.counts.cumsum()[sizes - 1]
    return np.maximum(1 - metrics.correct_count[:, 0] / totals, 0)  # fractional weights are summed in different orders


def _fit_prefixes(
    full_model: LogisticRegression, rows: EncodedRows, sizes: np.ndarray, seed: int, same_updates: bool
) -> np.ndarray:
    """Return the score matrix of a fit to the first `size` rows for each of `sizes`, in `full_model`'s units."""
    family, n_classes, terms, labels, counts = rows
    settings, initial = replace(full_model.settings_, seed=seed), None
    if isinstance(settings.init, tuple):  # in the full model's units; each size standardises its own rows
        initial = InitialModel(full_model.to_score_matrix(settings.init), full_model.encoder_.units)
    batch_counts = np.ceil(sizes / (settings.batch_size or len(labels)))
    updates = [settings.epochs * int(batch_counts[-1] if same_updates else batch_count) for batch_count in batch_counts]
    # A binary model trains normally with one class absent. A multiclass model fits only the classes present.
    first_indices = np.unique(labels, return_index=True)[1] if n_classes > 2 else np.zeros(2, int)
    min_complete_size, indicators = first_indices.max() + 1, _find_indicator_slices(full_model)
    last_fits: dict[int, Solution | None] = {}  # Newton warm starts, by class count
    matrices = np.zeros((len(sizes), *build_weight_layout(family, n_classes, terms.shape[1]).shape))
    centre, scale = np.zeros_like(matrices[:, :1, 1:]), np.ones_like(matrices[:, :1, 1:])
    costs = (sizes / batch_counts * updates).tolist()  # rows per batch × updates
    shares_setup = can_share_setup(settings, len(labels), len(full_model.weights_), updates[-1])
    for index, size in enumerate(track_progress(sizes.tolist(), costs)):
        prefix_labels, class_count, matrix = labels[:size], n_classes, matrices[index]
        size_settings, size_initial = settings, initial
        if size < min_complete_size:
            present = np.flatnonzero(first_indices < size)
            size_settings, size_initial = _select_class_settings(settings, initial, family, present)
            prefix_labels, class_count = present.searchsorted(prefix_labels).astype(np.int8), len(present)
            matrix = matrix[: len(matrix) - (n_classes - class_count)]
        if class_count > 1:
            moments = compute_moments(terms[:size], counts[:size])
            for block in indicators:  # while the baseline level is absent, the next level is the baseline
                if terms[:size, block].any(axis=1).all():
                    moments.scale[block.start + moments.centre[block].nonzero()[0][0]] = 0
            if shares_setup and class_count == n_classes and moments.scale.all():  # and so it is for larger sizes
                matrices[index:], units = fit_prefix_descents(settings, rows, sizes[index:].tolist(), updates[index:])
                centre[index:, 0], scale[index:, 0] = units
                break
            prefix = EncodedRows(family, class_count, terms[:size], prefix_labels, counts[:size])
            fit = train_model(size_settings, prefix, moments, updates[index], last_fits.get(class_count), size_initial)
            weights = fit.history.weights[-1][build_weight_layout(family, class_count, len(fit.units.scale))]
            term_indices = slice(None) if weights.shape == matrix.shape else fit.term_mask
            matrix[:, 0], matrix[:, 1:][:, term_indices] = weights[:, 0], weights[:, 1:]
            centre[index, 0, term_indices], scale[index, 0, term_indices] = fit.units
            last_fits[class_count] = fit.solution
            del fit  # frees its copy of the rows before the next fit
        if class_count < n_classes:
            matrices[index] = _insert_absent_classes(matrix, present, family, n_classes)
    return Scaling(centre, scale).convert(matrices, full_model.encoder_.units)


def _select_class_settings(
    settings: Hyperparameters, initial: InitialModel | None, family: int, present: np.ndarray
) -> tuple[Hyperparameters, InitialModel | None]:
    """Return the class weights and initial scores of a model that has only the class numbers in `present`."""
    if isinstance(settings.class_weight, tuple):
        settings = replace(settings, class_weight=tuple(settings.class_weight[k] for k in present))
    if initial:  # an ordinal model has a score above each class but the last
        initial = initial._replace(matrix=initial.matrix[present if family == Family.SOFTMAX else present[:-1]])
    return settings, initial


def _find_indicator_slices(model: LogisticRegression) -> list[slice]:
    """Return the slice of indicator terms of each categorical column."""
    blocks = []
    for name in model.encoder_.levels:
        indices = [j for j, term in enumerate(model.encoder_.terms) if term.columns == (name,)]
        if indices:
            blocks.append(slice(indices[0], indices[-1] + 1))
    return blocks


def _insert_absent_classes(matrix: np.ndarray, present: np.ndarray, family: int, n_classes: int) -> np.ndarray:
    """Expand a score matrix for the `present` classes to all classes, so that absent ones are never predicted."""
    mean_row = matrix.mean(axis=0) if len(matrix) else np.zeros(matrix.shape[1])
    below, above = mean_row.copy(), mean_row.copy()
    below[0], above[0] = mean_row[0] - EXCLUSION_OFFSET, mean_row[0] + EXCLUSION_OFFSET
    if family == Family.SOFTMAX:
        expanded = np.tile(below, (n_classes, 1))
        expanded[present] = matrix
        return expanded
    # An absent class lies between two equal cut points, or beyond a very distant one.
    return np.vstack([above, matrix, below])[present.searchsorted(np.arange(n_classes - 1), "right")]
