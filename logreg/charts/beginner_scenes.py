"""Scenes for the beginner lessons: one numeric feature, two classes and the logistic curve."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
lazy from sklearn.metrics import log_loss

from logreg.analysis.effects import describe_class
from logreg.charts import theme
from logreg.charts.playground_scenes import build_curves_scene
from logreg.charts.readout import build_threshold_control
from logreg.charts.sampling import sample_rows
from logreg.charts.scene import Pane, Scene, Series, SeriesValue, Timeline, Trajectory, compute_run_id
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.threshold_results import get_positive_class, get_threshold_results

GRID_SIZE = 101
MAX_ROWS = 300
MAX_JITTER = 0.05  # vertical, inwards from 0 or 1
COST_TOLERANCE = 0.01  # a manual fit this close to the minimum cost counts as optimal
CURVE_COLOUR, LINE_COLOUR = theme.SPLIT_COLOURS["Training"], theme.PIN_COLOURS[0]


@dataclass(frozen=True, eq=False)
class _Points:
    x: np.ndarray  # the feature's value
    y: np.ndarray  # the class index, with jitter
    label: np.ndarray


def validate_beginner_run(run: Run) -> None:
    if not run.dataset.is_binary or run.dataset.X_train.dtypes.tolist() != [float]:
        raise DataError("This picture needs two classes and a single feature, which is a number.")


def predict_least_squares(run: Run, x: np.ndarray) -> np.ndarray:
    """Return the least-squares line through the 0/1 labels, evaluated at `x`."""
    X, y = run.dataset.training_rows
    return np.polyval(np.polyfit(X.iloc[:, 0], y.cat.codes, 1), x)


def predict_s_curve(run: Run, x: np.ndarray) -> np.ndarray:
    return run.fit_result.model.probabilities(_build_feature_frame(run, x))[:, 1]


def _predict_manual_curve(run: Run, x: np.ndarray) -> np.ndarray:
    """Evaluate at `x` the logistic curve that the `slide` and `steepness` settings define."""
    grid, experiment = _build_feature_grid(run), run.experiment
    midpoint = grid[0] + experiment.slide * (grid[-1] - grid[0])
    return expit(experiment.steepness / run.dataset.X_train.iloc[:, 0].std() * (x - midpoint))


def _predict_history(run: Run, x: np.ndarray) -> np.ndarray:
    """Return the probabilities at `x` for each history step, with shape (steps, len(x))."""
    return expit(run.model.history_.weights @ run.model.encoder_.transform_with_ones(_build_feature_frame(run, x)).T)


def build_beginner_question_scene(run: Run, show: str) -> Scene:
    """Build the scene for a question about `BEGINNER_SCENES[show]`: the rows, and the curve unless it is the answer."""
    x = _build_feature_grid(run)
    if show == "bending":
        curves = [_build_curve(_predict_manual_curve(run, x))]
    elif show == "training":
        curves = [_build_curve(_predict_history(run, x)[0])]
    elif show == "cut":
        curves = [_build_curve(predict_s_curve(run, x))]
    else:
        curves = []
    return Scene(
        {"picture": _build_curve_pane(run, x, curves)}, note="The points are moved a little apart.", is_simplified=True
    )


def build_straight_line_scene(run: Run) -> Scene:
    """Build the least-squares line and the logistic curve over twice the feature's range."""
    x = _build_feature_grid(run, range_factor=2)
    curves = [
        _build_curve(predict_least_squares(run, x), LINE_COLOUR),
        _build_curve(predict_s_curve(run, x)),
    ]
    return _build_readout_scene(run, x, curves, "The straight line says")


def build_read_off_scene(run: Run) -> Scene:
    """Build the logistic curve with a readout at the position that `slide` sets."""
    x = _build_feature_grid(run)
    initial_step = round(run.experiment.slide * (GRID_SIZE - 1))
    return _build_readout_scene(run, x, [_build_curve(predict_s_curve(run, x))], "The curve says", initial_step)


def build_curve_shape_scene(run: Run) -> Scene:
    """Build the curve that `slide` and `steepness` define, with its cost and the minimum cost."""
    x, experiment, (X, y) = _build_feature_grid(run), run.experiment, run.dataset.training_rows
    cost = log_loss(y.cat.codes, _predict_manual_curve(run, X.iloc[:, 0].to_numpy()))
    min_cost = -run.optimum.log_likelihood_ / run.optimum.n_rows_
    costs = {"Your cost": cost, "The lowest possible": min_cost}
    curves = [_build_curve(_predict_manual_curve(run, x))]
    return Scene(
        {"picture": _build_curve_pane(run, x, curves, drag_target="slide", handle_fraction=experiment.slide)},
        run_id=compute_run_id(experiment.slide, experiment.steepness),
        trajectories=[Trajectory(series={name: Series(np.array([[value]])) for name, value in costs.items()})],
        readout=[
            SeriesValue(name, name, colour) for name, colour in zip(costs, (CURVE_COLOUR, theme.GREY), strict=True)
        ],
        note=_describe_cost_gap(cost - min_cost),
        is_simplified=True,
    )


def build_beginner_training_scene(run: Run) -> Scene:
    """Build the logistic curve at each history step, beside the cost curve."""
    x, curves_scene = _build_feature_grid(run), build_curves_scene(run)
    picture = _build_curve_pane(run, x, [_build_curve(_predict_history(run, x))])
    cost = curves_scene.panes["cost"]
    assert cost.figure
    layout = cost.figure["layout"] | {"showlegend": False}
    layout["yaxis"] = layout["yaxis"] | theme.build_axis("Cost")
    cost_series = {name: series for name, series in curves_scene.current.series.items() if name.endswith("cost")}
    return Scene(
        {"picture": picture, "cost": replace(cost, figure=cost.figure | {"layout": layout})},
        columns="1.5fr 1fr",
        run_id=curves_scene.run_id,
        timeline=curves_scene.timeline,
        trajectories=[Trajectory(series=cost_series)],
        readout=[SeriesValue("Training cost", "Cost", CURVE_COLOUR)],
        is_simplified=True,
    )


def build_beginner_threshold_scene(run: Run) -> Scene:
    """Build the threshold on the logistic curve, with false positive and false negative counts."""
    x, counts = _build_feature_grid(run), get_threshold_results(run, get_positive_class(run))["Training"].by_threshold
    points = _get_points(run)
    scored_points = vars(points) | {"p": predict_s_curve(run, points.x)}
    error_counts = {"Wrong yeses": counts["fp"], "Wrong noes": counts["fn"]}
    curves = [_build_curve(predict_s_curve(run, x))]
    return Scene(
        {"picture": _build_curve_pane(run, x, curves, predictions=scored_points, drag_target="threshold")},
        run_id=compute_run_id(run.experiment.truncate_to_stage(Stage.TRAINING)),
        threshold=build_threshold_control(run),
        trajectories=[
            Trajectory(series={name: Series(count.to_numpy()[None]) for name, count in error_counts.items()})
        ],
        readout=[SeriesValue(name, name, theme.get_class_colour(k)) for k, name in enumerate(error_counts)],
        note="Rings mark the mistakes.",
        is_simplified=True,
    )


# By the name that a lesson's `show` gives.
BEGINNER_SCENES: dict[str, Callable[[Run], Scene]] = {
    "straight_line": build_straight_line_scene,
    "bending": build_curve_shape_scene,
    "training": build_beginner_training_scene,
    "reading": build_read_off_scene,
    "cut": build_beginner_threshold_scene,
}


def _build_readout_scene(
    run: Run, x: np.ndarray, curves: list[dict[str, Any]], label: str, initial_step: int | None = None
) -> Scene:
    """Build a scene whose timeline is the feature value, and whose readout is the first curve's value there."""
    return Scene(
        {"picture": _build_curve_pane(run, x, curves, drag_target="timeline")},
        run_id=compute_run_id(run.experiment.truncate_to_stage(Stage.TRAINING), label),
        timeline=Timeline(run.dataset.X_train.columns[0], x, initial_step=initial_step),
        trajectories=[Trajectory(series={"Chance": Series(curves[0]["y"].T, is_percent=True)})],
        readout=[SeriesValue("Chance", label, curves[0]["colour"])],
        is_simplified=True,
    )


def _build_feature_grid(run: Run, range_factor: float = 1) -> np.ndarray:
    """Return an even grid over the feature's range, rounded outwards and extended by `range_factor`."""
    values = run.dataset.X_train.iloc[:, 0]
    unit = 10 ** np.floor(np.log10(np.ptp(values)))
    low, high = unit * np.floor(values.min() / unit), unit * np.ceil(values.max() / unit)
    return np.linspace(low, low + range_factor * (high - low), GRID_SIZE)


def _build_feature_frame(run: Run, x: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({run.dataset.X_train.columns[0]: x})


def _describe_cost_gap(cost_gap: float) -> str:
    if cost_gap < COST_TOLERANCE:
        return "✓ That is about as good as it gets."
    return "Very close. A nudge will do it." if cost_gap < 4 * COST_TOLERANCE else "There is a better curve."


@cached(Stage.ROWS)
def _get_points(run: Run) -> _Points:
    rows = sample_rows(run.dataset, MAX_ROWS)
    jitter = np.random.default_rng(0).uniform(0, MAX_JITTER, len(rows.label))
    return _Points(rows.X.iloc[:, 0].to_numpy(), np.where(rows.label, 1 - jitter, jitter), rows.label)


def _build_curve(y: np.ndarray, colour: str = CURVE_COLOUR) -> dict[str, Any]:
    """Return a curve for the player, where `y` has shape (steps, grid size), or (grid size,) if static."""
    return {"y": np.atleast_2d(y).astype(np.float32), "colour": colour}


def _build_curve_pane(run: Run, x: np.ndarray, curves: list[dict[str, Any]], **options: Any) -> Pane:
    """Build the pane of rows and curves. The regions outside 0 to 1 are shaded if a curve exceeds 1."""
    data, (name,) = run.dataset, run.dataset.X_train.columns
    points = _get_points(run)
    traces = []
    for k, label in enumerate(data.classes):
        mask, marker = points.label == k, theme.get_class_marker(k) | {"size": 10}
        traces.append(theme.build_marker_trace(points.x[mask], points.y[mask], label, marker, hoverinfo="skip"))
    y_values = np.concatenate([[0, 1], *(curve["y"].ravel() for curve in curves)])
    low, high = y_values.min() - 0.06 * np.ptp(y_values), y_values.max() + 0.06 * np.ptp(y_values)
    layout: dict[str, Any] = {}
    if y_values.max() > 1:
        shade = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "fillcolor": LINE_COLOUR, "opacity": 0.08}
        annotation = {"xref": "paper", "x": 0.02, "y": (1 + high) / 2, "xanchor": "left", "showarrow": False}
        layout["shapes"] = [shade | {"y0": y0, "y1": y1, "line": {"width": 0}} for y0, y1 in [(low, 0), (1, high)]]
        layout["annotations"] = [annotation | {"text": "No chance is above 100%"}]
    margin = 0.03 * np.ptp(x)
    x_axis = theme.build_axis(name, range=[x[0] - margin, x[-1] + margin], nticks=11, fixedrange=True)
    y_axis = theme.build_axis(
        f"Chance of {describe_class(data.classes[1], data.target)}", tickformat=".0%", fixedrange=True
    )
    figure = theme.build_figure(traces, x_axis, y_axis | {"range": [low, high]}, showlegend=True, **layout)
    alt = f"The rows and the chance of {data.classes[1]}, along {name}"
    return Pane(alt, figure, "beginner", {"x": x, "curves": curves, **options})
