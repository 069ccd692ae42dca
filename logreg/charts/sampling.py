"""Selects the rows and the features to plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from logreg.charts import theme
from logreg.charts.surface import Span, compute_span
from logreg.config.setting import Stage
from logreg.datasets import Dataset
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.term_selection import find_unused_columns

MAX_POINTS = 3_000
MAX_JITTERED_LEVELS = 12


@dataclass(frozen=True, eq=False)
class RowSample:
    """The rows to plot, in drawing order."""

    X: pd.DataFrame
    label: np.ndarray  # the class index
    is_test: np.ndarray
    count: np.ndarray  # the number of cases that each row represents
    position: np.ndarray  # the index in the training rows followed by the test rows
    note: str  # a caption, if the rows are subsampled or aggregated


def sample_rows(dataset: Dataset, max_rows: int = MAX_POINTS, keep_rare_classes: bool = False) -> RowSample:
    """Return at most about `max_rows` rows, stratified by class. Rare classes are oversampled and drawn last.

    `keep_rare_classes` keeps every row of a rare class that fits. Over predicted probabilities, that would mislead.
    """
    label = np.concatenate([dataset.y_train.cat.codes, dataset.y_test.cat.codes])
    train_count, indices, note = len(dataset.y_train), np.arange(len(label)), ""
    case_counts, is_rare = np.ones(len(label), int), np.bincount(label) < len(label) / 10
    if dataset.X_train.index.has_duplicates:  # the cases of one row of a table of counts share one marker
        row = np.concatenate([dataset.X_train.index, dataset.X_test.index])
        keys = (row * len(dataset.classes) + label) * 2 + (indices >= train_count)
        _, indices, counts = np.unique(keys, return_index=True, return_counts=True)
        case_counts[indices] = counts
        note = "A point's area shows how many cases it stands for."
    if len(indices) > max_rows:
        rng = np.random.default_rng(0)
        groups = [indices[label[indices] == k] for k in range(len(dataset.classes))]
        min_size = max(5, max_rows // (20 * len(groups)))
        totals = np.array([len(rows) for rows in groups])
        is_kept_whole = keep_rare_classes & is_rare & (totals <= max_rows // len(groups))
        proportional_sizes = totals * (max_rows - totals[is_kept_whole].sum()) // totals[~is_kept_whole].sum()
        sizes = np.where(is_kept_whole, totals, np.minimum(totals, np.maximum(min_size, proportional_sizes)))
        samples = [rng.choice(rows, size, replace=False) for rows, size in zip(groups, sizes, strict=True)]
        indices = np.concatenate(samples)
        note = f"A sample of {len(indices):,} rows is drawn; the figures use all {len(label):,}."
    indices = np.sort(indices)
    is_test = indices >= train_count
    X = pd.concat([dataset.X_train.iloc[indices[~is_test]], dataset.X_test.iloc[indices[is_test] - train_count]])
    order = np.lexsort([is_rare[label[indices]], -case_counts[indices]])  # large markers are drawn under small ones
    return RowSample(
        X.iloc[order], label[indices][order], is_test[order], case_counts[indices][order], indices[order], note
    )


def build_markers(rows: RowSample, names: Sequence[str]) -> dict[str, Any]:
    """Return the arrays from which the player draws `rows` against the features `names`."""
    coordinates = [rows.X[name].to_numpy() for name in names]
    jitter = [_compute_jitter(values, seed) for seed, values in enumerate(coordinates)]
    markers = {
        "coordinates": coordinates,
        "jitter": jitter,
        "label": rows.label,
        "test": rows.is_test,
        "index": rows.X.index.to_numpy(),
    }
    return markers | {"count": rows.count} if rows.count.max() > 1 else markers


def build_class_styles(classes: Sequence[str]) -> list[dict[str, str]]:
    return [
        {"name": name, "colour": theme.get_class_colour(k), "shape": theme.get_class_shape(k)}
        for k, name in enumerate(classes)
    ]


def build_legend(names: Sequence[str]) -> list[dict[str, str]]:
    """Return the styles of the first `MAX_LEGEND_ENTRIES` classes, and an entry that counts the rest."""
    styles, omitted_count = build_class_styles(names[: theme.MAX_LEGEND_ENTRIES]), len(names) - theme.MAX_LEGEND_ENTRIES
    if omitted_count > 0:
        styles.append({"name": f"and {omitted_count} more", "colour": "rgba(0,0,0,0)", "shape": "circle"})
    return styles


def _compute_jitter(values: np.ndarray, seed: int) -> np.ndarray:
    """Return a random offset for each row if `values` has few distinct values, or else an empty array."""
    levels = np.unique(values)
    if not 1 < len(levels) <= min(MAX_JITTERED_LEVELS, len(values) // 4):
        return np.zeros(0)
    max_jitter = min(0.2 * np.diff(levels).min(), 0.05 * np.ptp(levels))  # within the axis's margin
    return np.random.default_rng(seed).uniform(-max_jitter, max_jitter, len(values))


@cached(Stage.ROWS)
def rank_features(run: Run) -> tuple[str, ...]:
    """Return the numeric features by decreasing η², the between-class fraction of the variance."""
    label, scores = run.dataset.y_train.cat.codes.to_numpy(), {}
    for name, column in run.dataset.X_train.select_dtypes(float).items():
        scaled = column.to_numpy() / (column.abs().max() or 1)  # so that no square overflows
        centred = scaled - scaled.mean()
        if np.ptp(centred) > 0:
            scores[str(name)] = (np.bincount(label, centred) ** 2 / np.bincount(label)).sum() / (centred @ centred)
    return tuple(scores if len(scores) <= 2 else sorted(scores, key=scores.__getitem__, reverse=True))


def select_axis_ranges(run: Run, excluded: frozenset[str] = frozenset()) -> dict[str, Span]:
    """Return the one or two numeric features to plot, with their ranges. A preview keeps those of its base run."""
    if run.preview_base is not None:
        return select_axis_ranges(run.preview_base, excluded)
    return _compute_axis_ranges(run, excluded)


@cached(Stage.ROWS, include=("across", "up"))
def _compute_axis_ranges(run: Run, excluded: frozenset[str]) -> dict[str, Span]:
    x_name, y_name = run.experiment.across, run.experiment.up
    ranked = [name for name in rank_features(run) if name not in excluded]
    requested = [name for name in (x_name, y_name) if name in ranked]
    if y_name in ranked and x_name not in ranked:
        requested.insert(0, next((name for name in ranked if name != y_name), y_name))
    names = list(dict.fromkeys(requested + ranked))[:2]
    return {name: compute_span([X[name] for X, _ in run.dataset.splits.values()]) for name in names}


def select_model_axes(run: Run) -> dict[str, Span]:
    """Return the axes of the boundary pane. An empty result selects the score axis."""
    return {} if run.experiment.picture == "scores" else select_axis_ranges(run, get_hidden_columns(run))


def get_hidden_columns(run: Run) -> frozenset[str]:
    """Return the columns that the model does not use. With two columns, none is hidden, so the axes stay fixed."""
    X = run.dataset.X_train
    return find_unused_columns(run.experiment, X) if X.shape[1] > 2 else frozenset()
