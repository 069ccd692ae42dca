"""The landscape pane: contours of the cost, with the runs' paths and a draggable starting point."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from logreg.analysis.landscape import Landscape, compute_landscape
from logreg.charts import theme
from logreg.charts.run_overlay import add_renderer_data, list_run_indices
from logreg.charts.scene import Handle, Pane, Scene, compute_run_id
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.fitting import get_quick_optimum
from logreg.experiment.named_runs import NamedRun
from logreg.formatting import format_list
from logreg.trainer.problem import flatten_score_matrix

MAX_START_WEIGHTS = 200  # the starting point must fit in a URL


def add_landscape_pane(scene: Scene, run: Run, runs: Sequence[NamedRun], base_runs: Sequence[NamedRun]) -> Scene:
    """Add the pane "landscape", with the path of each of `runs`. `base_runs` are those of `run.preview_base`."""
    if run.preview_base is None:
        landscape = _get_landscape(run, runs)
    else:  # a preview's landscape is not cached, and uses the plane of its base run
        landscape = _compute_landscape(run, reference=_get_landscape(run.preview_base, base_runs))
    pane, paths, omitted_names = _build_landscape_pane(landscape), {}, []
    for named, index in zip(runs, list_run_indices(scene), strict=False):
        if named.is_current:
            continue
        if (weights := _convert_history(run, named.run)) is None:
            omitted_names.append(named.name)
        else:
            x, y = landscape.project(weights).T
            paths[index] = {"x": x, "y": y}
    if omitted_names:
        pane = replace(
            pane, title=f"{pane.title} No path for {format_list(omitted_names)}: the terms or the family differ."
        )
    return add_renderer_data(scene.with_pane("landscape", pane), "landscape", paths)


def _convert_history(run: Run, other: Run) -> np.ndarray | None:
    """Return the weight history of `other` in the layout and units of `run`, or None if that cannot express it."""
    if other.model.family_ != run.model.family_:
        return None
    matrices = other.model.to_score_matrix(other.model.history_.weights)
    try:
        converted = run.model.encoder_.convert_matrix_from(np.concatenate(matrices), other.model.encoder_)
    except DataError:  # `run` lacks one of the terms
        return None
    indices = run.model.to_score_matrix(np.arange(len(run.model.weights_))).astype(int)
    return flatten_score_matrix(converted.reshape(len(matrices), *indices.shape), indices)


def _build_landscape_pane(landscape: Landscape) -> Pane:
    traces = [_build_contour_trace(landscape)]
    if landscape.optimum:
        star = {"color": theme.get_class_colour(1), "symbol": "star", "size": 15}
        traces.append(theme.build_marker_trace([landscape.optimum[0]], [landscape.optimum[1]], "Exact optimum", star))
    square = {"color": theme.GREY, "symbol": "square", "size": 9}
    traces.append(theme.build_marker_trace([None], [None], "Start", square))
    x_axis = theme.build_axis(landscape.x_name, range=[landscape.x[0], landscape.x[-1]], showgrid=False)
    y_axis = theme.build_axis(landscape.y_name, range=[landscape.y[0], landscape.y[-1]], showgrid=False)
    x_direction, y_direction = landscape.axes.tolist()
    plane = {"origin": landscape.origin.tolist(), "x_direction": x_direction, "y_direction": y_direction}
    x, y = landscape.path.T
    start = Handle("Starting point", (x[0], y[0]), theme.GREY, "start", plane)
    projection = landscape.projection
    return Pane(
        "Contours of the cost, with the path of the weights",
        theme.build_figure(traces, x_axis, y_axis, showlegend=True),
        "path",
        {"x": x, "y": y},
        handles=[start] if len(landscape.origin) <= MAX_START_WEIGHTS else [],
        title=f"Stronger violet is a lower cost. {landscape.description}",
        coordinate_system=str(compute_run_id(landscape.x_name, projection.tobytes(), *landscape.origin @ projection)),
    )


def _get_landscape(run: Run, runs: Sequence[NamedRun]) -> Landscape:
    """Return the landscape of `run`, on a grid that also covers the paths of the other `runs`."""
    others = [named.run for named in runs if not named.is_current]
    return _get_cached_landscape(
        run, tuple(other.experiment.truncate_to_stage(Stage.TRAINING) for other in others), others
    )


@cached(Stage.TRAINING)
def _get_cached_landscape(run: Run, others_key: Hashable, _others: Sequence[Run]) -> Landscape:
    histories = [weights for other in _others if (weights := _convert_history(run, other)) is not None]
    return _compute_landscape(run, other_weights=np.vstack(histories) if histories else None)


def _compute_landscape(run: Run, **options: Any) -> Landscape:
    X, y, sample_weight = run.dataset.get_weighted_rows()
    return compute_landscape(run.model, X, y, get_quick_optimum(run), sample_weight=sample_weight, **options)


def _build_contour_trace(landscape: Landscape) -> theme.Trace:
    """Build logarithmically spaced contours, since the cost spans orders of magnitude."""
    excess_cost = landscape.cost - landscape.cost.min()
    return {
        "type": "contour",
        "x": landscape.x,
        "y": landscape.y,
        "z": np.log(excess_cost + 0.003 * excess_cost.max() + 1e-12),
        "ncontours": 16,
        "colorscale": [[0, "rgba(117,102,224,0.5)"], [1, "rgba(117,102,224,0)"]],
        "showscale": False,
        "contours": {"coloring": "heatmap"},
        "line": {"color": "rgba(117,102,224,0.55)", "width": 1},
        "customdata": landscape.cost,
        "hovertemplate": "Cost %{customdata:.4g}<extra></extra>",
    }
