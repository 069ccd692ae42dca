"""Scenes of the data alone: scatter plots or bar charts of the rows, and class counts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from logreg.charts import theme
from logreg.charts.image_panes import build_gallery_pane
from logreg.charts.sampling import (
    RowSample,
    build_class_styles,
    build_legend,
    build_markers,
    sample_rows,
    select_axis_ranges,
)
from logreg.charts.scene import Pane, Scene
from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.formatting import format_count, format_list, truncate_text

MAX_LEVELS = 12
MAX_STEPS = 500


def select_plotted_features(run: Run) -> list[str]:
    """Return the Playground's one or two numeric features or, if there is none, one categorical feature."""
    features, requested = run.dataset.X_train.columns, run.experiment.across
    return list(select_axis_ranges(run)) or [requested if requested and requested in features else features[0]]


def build_rows_scene(run: Run) -> Scene:
    """Plot the training and test rows side by side, on the same axes. Images are drawn unless an axis is set."""
    build_pane = _build_scatter_pane if select_axis_ranges(run) else _build_bar_pane
    if run.dataset.image and not (run.experiment.across or run.experiment.up):
        build_pane = build_gallery_pane
    panes = {split: build_pane(run, split) for split in run.dataset.splits}
    counts = zip(*(y.value_counts(sort=False) for _, y in run.dataset.splits.values()), strict=True)
    suffixes = [f" {split.lower()}" if len(panes) > 1 else " rows" for split in panes]
    labels = [
        f"{truncate_text(name, 24)} ({', '.join(map('{:,}{}'.format, class_counts, suffixes, strict=True))})"
        for name, class_counts in zip(run.dataset.classes, counts, strict=True)
    ]
    return Scene(panes, height=345, legend=build_legend(labels))


def build_class_counts_scene(y: pd.Series, row_count: int) -> Scene:
    """Plot the class counts of the first `row_count` rows, and of every prefix of `y`."""
    classes, codes = y.cat.categories, y.cat.codes.to_numpy()
    sizes = np.union1d(np.linspace(0, len(y), MAX_STEPS + 1).astype(int), row_count)
    counts = np.array([np.searchsorted(np.flatnonzero(codes == k), sizes) for k in range(len(classes))])
    current_counts = counts[:, np.searchsorted(sizes, row_count)]
    bars = {
        "type": "bar",
        "y": current_counts,
        "text": [f"{count:,}" for count in current_counts],
        "marker": {"color": [theme.get_class_colour(k) for k in range(len(classes))]},
        "hoverinfo": "x+y",
    }
    lines = [
        theme.build_line(sizes, counts[k], name, theme.get_class_colour(k), showlegend=False)
        for k, name in enumerate(classes)
    ]
    dots = [
        theme.build_marker_trace([row_count], [current_counts[k]], name, theme.get_class_marker(k) | {"size": 11})
        for k, name in enumerate(classes)
    ]
    count_figure = theme.build_figure(
        [bars], _build_category_axis(str(y.name), classes.tolist()), theme.build_axis("Rows")
    )
    prefix_figure = theme.build_figure(
        lines + dots,
        theme.build_axis("The first n training rows"),
        theme.build_axis("Rows of the class"),
        showlegend=len(classes) <= theme.MAX_LEGEND_ENTRIES,
    )
    title = f"Among the first {format_count(row_count, 'training row')}"
    panes = {
        "among": Pane(f"{title}, the count of each class", count_figure, title=title),
        "growing": Pane("The count of each class as rows are added", prefix_figure, title="For every n"),
    }
    return Scene(panes, height=280)


@cached(Stage.ROWS)
def _get_row_sample(run: Run) -> RowSample:
    return sample_rows(run.dataset, keep_rare_classes=True)


def _build_scatter_pane(run: Run, split: str) -> Pane:
    data, spans, (_, y) = run.dataset, select_axis_ranges(run), run.dataset.splits[split]
    rows = _get_row_sample(run)
    markers = build_markers(rows, list(spans))
    axes = [theme.build_axis(name, range=list(span)) for name, span in spans.items()]
    has_jitter = any(map(len, markers["jitter"]))
    if len(spans) == 1:  # a strip plot, with the class on y
        markers["coordinates"].append(rows.label)
        max_jitter = 0 if "count" in markers else 0.25  # markers that are sized by count need no jitter
        markers["jitter"].append(np.random.default_rng(1).uniform(-max_jitter, max_jitter, len(rows.label)))
        axes.append(_build_category_axis(data.target, data.classes) | {"range": [-0.6, len(data.classes) - 0.4]})
    in_split = rows.is_test == (split == "Test")
    points: dict[str, Any] = {
        name: markers[name][in_split] for name in ("label", "test", "index", "count") if name in markers
    }
    points |= {
        name: [values[in_split] if len(values) else values for values in markers[name]]
        for name in ("coordinates", "jitter")
    }

    title = f"{split}: {format_count(len(y), 'row')}"
    if "count" in points:
        title += ", larger where they repeat"
    elif in_split.sum() < len(y):
        sample_counts = np.bincount(rows.label[in_split], minlength=len(data.classes))
        totals = y.value_counts(sort=False)
        if complete_classes := [
            truncate_text(name, 16) for name in totals.index[(sample_counts == totals) & (sample_counts > 0)]
        ]:
            title += f", {in_split.sum():,} drawn, with every {format_list(complete_classes, max_items=2)}"
        else:
            title += f", {in_split.sum():,} of them drawn"
    if has_jitter:
        title += ", ties nudged apart"
    renderer_data = {
        "classes": build_class_styles(data.classes),
        "names": list(spans),
        "points": points,
        "sizing_row_count": len(in_split),
    }
    return Pane(
        f"{split} rows by {' and '.join(spans)}", theme.build_figure([], *axes), "rows", renderer_data, title=title
    )


def _build_bar_pane(run: Run, split: str) -> Pane:
    (name,), (X, y) = select_plotted_features(run), run.dataset.splits[split]
    levels = run.dataset.X_train[name].value_counts().index.tolist()
    top_levels = levels[:MAX_LEVELS]
    counts = pd.crosstab(X[name], y).reindex(index=top_levels, columns=y.cat.categories, fill_value=0).to_numpy()
    traces = [
        {
            "type": "bar",
            "y": counts[:, k],
            "name": theme.escape_text(label),
            "marker": {"color": theme.get_class_colour(k)},
        }
        for k, label in enumerate(run.dataset.classes)
    ]
    figure = theme.build_figure(
        traces, _build_category_axis(name, top_levels), theme.build_axis("Rows"), showlegend=False
    )
    title = f"{split}: {format_count(len(y), 'row')}"
    if top_levels != levels:
        title += f", by the {MAX_LEVELS} commonest values"
    return Pane(f"{split} rows by {name}", figure, title=title)


def _build_category_axis(title: str, labels: Sequence[str]) -> dict[str, Any]:
    return theme.build_axis(title, **theme.build_category_ticks(labels, 24))
