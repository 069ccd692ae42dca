"""The pane that plots the rows with a model: against two features, one feature, or the score."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from logreg.analysis.effects import describe_class
from logreg.charts import theme
from logreg.charts.sampling import (
    MAX_POINTS,
    RowSample,
    build_class_styles,
    build_legend,
    build_markers,
    sample_rows,
    select_model_axes,
)
from logreg.charts.scene import Handle, Pane
from logreg.charts.surface import Span, Surface, compute_surface
from logreg.config.data_settings import MAX_PAINTED_POINTS
from logreg.config.experiment import SETTINGS
from logreg.config.setting import Stage
from logreg.datasets.generators import make_generator_mixture
from logreg.estimator import LogisticRegression
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.loading import get_generator_arguments

MAX_DESIGN_CELLS = 250_000  # of the plotted rows' design matrix, so wide data is plotted with fewer rows
OUTLINE_DEVIATIONS = 2  # the radius of a cluster's outline, in standard deviations


def downcast_numbers(model: LogisticRegression, values: np.ndarray) -> np.ndarray:
    """Return `values` as float32 if `model` standardizes. Raw columns need float64, since offsets may cancel."""
    return np.clip(values, -1e30, 1e30).astype(np.float32) if model.standardize else values


def build_boundary_pane(
    run: Run,
    model: LogisticRegression,
    axes: dict[str, Span],
    first_steps: np.ndarray | None = None,
    max_rows: int = MAX_POINTS,
) -> Pane:
    """Build the pane for weights of `model`'s terms. `first_steps` is the step at which each training row appears."""
    classes, names = run.dataset.classes, tuple(axes)
    max_rows = min(max(MAX_DESIGN_CELLS // len(model.weights_), 200), max_rows)
    rows = _sample_rows(run, max_rows)
    encoding_key = _get_encoding_key(model)
    points = _build_points(run, model, encoding_key, max_rows, names)
    if first_steps is not None:
        training_indices = np.minimum(rows.position, len(first_steps) - 1)
        points = points | {"first_step": np.where(rows.is_test, 0, first_steps[training_indices])}
    data: dict[str, Any] = {
        "family": model.family_,
        "classes": build_class_styles(classes),
        "names": list(names),
        "points": points,
    }
    if not axes:
        return _build_scores_pane(run, rows, data)

    data["surface"] = _compute_surface(run, model, encoding_key, tuple(axes.items()))
    title = describe_slice(model, axes) + rows.note
    if any(map(len, points["jitter"])):
        title += " Equal values are drawn a little apart."
    legend, x_axis = _build_legend_traces(classes, rows), _build_feature_axis(names[0], axes[names[0]])
    if len(axes) == 2:
        alt = f"The rows by {names[0]} and {names[1]}, with the probability field and the decision boundary"
        figure = theme.build_figure(legend, x_axis, _build_feature_axis(names[1], axes[names[1]]))
        return Pane(alt, figure, "plane", data, title=title)
    figure = theme.build_figure(legend, x_axis, _build_probability_axis(run))
    return Pane(f"The probability along {names[0]}, over the rows", figure, "curve", data, title=title)


def build_model_overrides(run: Run, other: Run, model: LogisticRegression) -> dict[str, dict[str, Any]]:
    """Return the `Trajectory.renderer_data` that draws `model`, a model of `other`, in the boundary pane of `run`."""
    if not (axes := select_model_axes(run)):
        return {}
    surface = _compute_surface(other, model, _get_encoding_key(model), tuple(axes.items()))
    return {"picture": {"family": model.family_, "surface": surface}}


def _get_encoding_key(model: LogisticRegression) -> Hashable:
    """Return a key such that models with the same rows and the same key have the same design matrix."""
    return (*model.feature_names_, model.standardize, bool(model.encoder_.origin))


def describe_slice(model: LogisticRegression, axes: dict[str, Span]) -> str:
    """Return the caption about the features that are not on `axes`, or "" if there are none."""
    hidden_count = len(set(model.encoder_.used_columns) - axes.keys())
    if not hidden_count:
        return ""
    text = f"the other {hidden_count} features at their mean" if hidden_count > 1 else "the other feature at its mean"
    if model.encoder_.levels:
        text += " or commonest level"
    return f"A slice, with {text}. Crosses mark the full model's mistakes. "


def add_cloud_handles(pane: Pane, run: Run) -> Pane:
    """Add each Gaussian cluster's outline, with a handle at its centre and one at its rightmost point.

    The rightmost point is at centre + OUTLINE_DEVIATIONS · spread · (1, correlation), so it determines both settings.
    """
    if run.experiment.data != "gaussian" or pane.renderer_data.get("names") != ["x1", "x2"]:
        return pane
    mixture = make_generator_mixture("gaussian", **get_generator_arguments(run.experiment))
    assert mixture
    shared_parameters = {
        "spreads": mixture.spreads.tolist(),
        "correlations": mixture.correlations.tolist(),
        "deviations": OUTLINE_DEVIATIONS,
        "limits": {name: [SETTINGS[name].low, SETTINGS[name].high] for name in ("spreads", "correlations")},
    }
    classes, angles = run.dataset.classes, np.linspace(0, 2 * np.pi, 49)
    handles, outlines = [], []
    for k, (mean, factor) in enumerate(zip(mixture.means, mixture.cholesky_factors, strict=True)):
        colour = theme.get_class_colour(classes.index(str(k))) if str(k) in classes else theme.GREY
        x, y = mean[:, None] + OUTLINE_DEVIATIONS * factor @ [np.cos(angles), np.sin(angles)]
        outlines.append({"x": x, "y": y, "colour": colour})
        centre_parameters = {"cluster": k, "means": mixture.means.round(3).ravel().tolist()}
        shape_parameters = shared_parameters | {"cluster": k, "centre": mean.tolist()}
        handles += [
            Handle(f"Centre of cloud {k}", (mean[0], mean[1]), colour, "centre", centre_parameters),
            Handle(f"Shape of cloud {k}", (x[0], y[0]), colour, "shape", shape_parameters),
        ]
    return replace(pane, handles=handles, renderer_data=pane.renderer_data | {"outlines": outlines})


def enable_painting(pane: Pane, run: Run) -> Pane:
    """Return `pane` with clicks that paint points, and draggable training points."""
    paint_state = {
        "added": run.experiment.added,  # in the dataset's column order
        "removed": run.experiment.removed,
        "are_axes_swapped": pane.renderer_data["names"] != list(run.dataset.X_train),
        "is_full": run.experiment.painted_count + 2 > MAX_PAINTED_POINTS,
    }
    return replace(pane, clickable=True, renderer_data=pane.renderer_data | {"paint_state": paint_state})


@cached(Stage.ROWS)
def _sample_rows(run: Run, max_rows: int) -> RowSample:
    return sample_rows(run.dataset, max_rows)


@cached(Stage.ROWS)
def _build_points(
    run: Run, _model: LogisticRegression, encoding_key: Hashable, max_rows: int, names: tuple[str, ...]
) -> dict[str, Any]:
    rows = _sample_rows(run, max_rows)
    design = _model.encoder_.transform_with_ones(rows.X)
    return build_markers(rows, names) | {"design": downcast_numbers(_model, design)}


@cached(Stage.ROWS)
def _compute_surface(
    run: Run, _model: LogisticRegression, encoding_key: Hashable, axes: tuple[tuple[str, Span], ...]
) -> Surface:
    return compute_surface(_model, run.dataset.X_train, dict(axes))


def _build_scores_pane(run: Run, rows: RowSample, renderer_data: dict[str, Any]) -> Pane:
    classes = run.dataset.classes
    if run.dataset.is_binary:
        x_title, y_axis = "Score", _build_probability_axis(run)
        title = "Every row at its score, just above or below the sigmoid by its class."
    else:
        x_title = "Lead in log odds"
        title = "Each row's own class against its best rival: right of 0, it is classed right."
        ticks = theme.build_category_ticks(classes, 16)
        y_axis = theme.build_axis(run.dataset.target, range=[-0.6, len(classes) - 0.4], fixedrange=True, **ticks)
    x_axis = theme.build_axis(f"{x_title} (held within ±10)", range=[-10.5, 10.5], fixedrange=True)
    figure = theme.build_figure(_build_legend_traces(classes, rows), x_axis, y_axis)
    return Pane("Every row on the score axis", figure, "scores", renderer_data, title=f"{title} {rows.note}")


def _build_feature_axis(name: str, span: Span) -> dict[str, Any]:
    return theme.build_axis(name, range=list(span), minallowed=span[0], maxallowed=span[1])


def _build_probability_axis(run: Run) -> dict[str, Any]:
    """Build the y axis. With more than two classes, it extends below zero to fit a lane of rows per class."""
    subject, limits = "each class", [-0.32, 1.03]
    if run.dataset.is_binary:
        subject, limits = describe_class(run.dataset.classes[1], run.dataset.target), [-0.08, 1.08]
    return theme.build_axis(
        f"Probability of {subject}", range=limits, tickvals=[0, 0.25, 0.5, 0.75, 1], fixedrange=True
    )


def _build_legend_traces(classes: Sequence[str], rows: RowSample) -> list[theme.Trace]:
    entries = [
        (style["name"], {"color": style["colour"], "symbol": style["shape"], "size": 8})
        for style in build_legend(classes)
    ]
    if rows.is_test.any():
        entries.append(("Test row", {"color": theme.GREY, "symbol": "circle-open", "size": 8}))
    entries.append(("Misclassified", {"symbol": "x-thin", "size": 7, "line": {"color": theme.GREY, "width": 2}}))
    return [theme.build_marker_trace([None], [None], name, marker) for name, marker in entries]
