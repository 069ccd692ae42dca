"""The panes that plot the runs' cost and accuracy along the timeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from logreg.charts import theme
from logreg.charts.run_overlay import add_renderer_data, list_run_indices
from logreg.charts.scene import Pane, Scene
from logreg.config.experiment import SETTINGS
from logreg.experiment import Run
from logreg.experiment.named_runs import NamedRun, is_race

MAX_LINEAR_LENGTH_RATIO = 10  # of the longest run to the shortest, above which the time axis is logarithmic


def add_history_panes(scene: Scene, run: Run, runs: Sequence[NamedRun]) -> Scene:
    """Add the panes "cost" and "accuracy". Only the current run has a test curve, and in a race none has."""
    measure = run.experiment.measure
    splits = ["Training"] if is_race(runs) else list(run.dataset.splits)
    legend = theme.build_split_legend(splits) if len(splits) > 1 or not scene.run_table else []
    cost_axis, accuracy_axis = _build_cost_axis(scene, run, splits), _build_accuracy_axis(scene, run, splits)
    scene = _add_history_pane(scene, "cost", measure, splits, cost_axis, legend)
    return _add_history_pane(scene, "accuracy", "accuracy", splits, accuracy_axis, [])


def _list_plotted_values(scene: Scene, measure: str, splits: list[str]) -> list[np.ndarray]:
    """Return the (steps, thresholds) values of each line of `measure`, starting with the current run's."""
    series = [scene.current.series[f"{split} {measure}"] for split in splits]
    series += [scene.trajectories[index].series[f"Training {measure}"] for index in list_run_indices(scene) if index]
    return [line.values / (line.denominator or 1) for line in series]


def _build_cost_axis(scene: Scene, run: Run, splits: list[str]) -> dict[str, Any]:
    measure = run.experiment.measure
    values = np.concatenate(_list_plotted_values(scene, measure, splits))
    title = "Cost (log loss)" if measure == "cost" else SETTINGS["measure"].format_value(measure)
    if len(splits) < len(run.dataset.splits):
        title = f"Training {measure.replace('_', ' ')}"
    if values.max() > 8 * values[0, 0] > 0:  # on a linear axis, divergence would flatten the other values
        log_title = f"{title.split(' (')[0]}, log scale"
        return theme.build_log_axis(log_title, max(values.min(), 1e-4) / 1.5, values.max() * 1.5)
    return theme.build_axis(title, range=[0, float(f"{values.max() * 1.1:.2g}")])


def _build_accuracy_axis(scene: Scene, run: Run, splits: list[str]) -> dict[str, Any]:
    min_accuracy = min(values.min() for values in _list_plotted_values(scene, "accuracy", splits))
    title = "Training accuracy" if len(splits) < len(run.dataset.splits) else "Accuracy"
    return theme.build_axis(title, range=theme.round_range_to_tenths(min_accuracy, 1), tickformat=".0%")


def _build_time_axis(scene: Scene) -> dict[str, Any]:
    assert scene.timeline
    name, values = scene.timeline.name, scene.timeline.values
    end = float(max(values[-1], 1))
    all_times = [scene.trajectories[index].times for index in list_run_indices(scene)]
    shortest = min(end if times is None else times[-1] for times in all_times)
    if name == "Update" and end > MAX_LINEAR_LENGTH_RATIO * shortest:
        return theme.build_log_axis(f"{name}, log scale", 1, end * 1.15)
    return theme.build_axis(name, range=[0, end * 1.02])


def _add_history_pane(
    scene: Scene, name: str, measure: str, splits: list[str], y_axis: dict[str, Any], legend: list[theme.Trace]
) -> Scene:
    figure = theme.build_figure(legend, _build_time_axis(scene), y_axis, showlegend=bool(legend))
    renderer_data: dict[str, Any] = {
        "lines": [{"series": f"{split} {measure}", **theme.get_split_style(split)} for split in splits]
    }
    if scene.run_table and name == "accuracy":  # the runs' accuracies are too close for a label to identify one
        renderer_data["hides_labels"] = True
    pane = Pane(f"The {measure.replace('_', ' ')} along the run", figure, "history", renderer_data)
    other_lines = {index: {"lines": [{"series": f"Training {measure}"}]} for index in list_run_indices(scene) if index}
    return add_renderer_data(scene.with_pane(name, pane), name, other_lines)
