"""Overlay of several named runs on one timeline: their trajectories, and the table that replaces the readout."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from logreg.analysis.optimizer_comparison import RELATIVE_TOLERANCE
from logreg.charts import theme
from logreg.charts.boundary_pane import build_model_overrides, downcast_numbers
from logreg.charts.readout import build_training_series
from logreg.charts.scene import (
    RunRow,
    RunTable,
    Scene,
    SeriesValue,
    Trajectory,
    TrajectoryStyle,
    compute_run_id,
)
from logreg.experiment import Run
from logreg.experiment.fitting import get_quick_optimum
from logreg.experiment.history_results import find_convergence_step, get_metrics, get_target_objective
from logreg.experiment.named_runs import NamedRun, is_race
from logreg.experiment.run import restore_full_resolution
from logreg.formatting import format_number


def get_run_style(named: NamedRun) -> TrajectoryStyle:
    """Return the run's colour, dash and marker. A pin's depend only on its index, so removing another keeps them."""
    if (index := named.pin_index) is None:
        return TrajectoryStyle(theme.SPLIT_COLOURS["Training"])
    return TrajectoryStyle(
        theme.PIN_COLOURS[index], curve_dash=theme.PIN_DASHES[index], marker=theme.PIN_MARKERS[index]
    )


def add_run_trajectories(
    scene: Scene, runs: Sequence[NamedRun], trajectories: Sequence[Trajectory], table: RunTable
) -> Scene:
    """Add a trajectory for each of `runs`. The current run's replaces the scene's first.

    `table` has a row for each of `runs`, and replaces the readout of the same series.
    """
    assert scene.timeline
    all_trajectories, rows = list(scene.trajectories), []
    for named, trajectory, row in zip(runs, trajectories, table.rows, strict=True):
        index = 0 if named.is_current else len(all_trajectories)
        all_trajectories[index : index + 1] = [replace(trajectory, name=named.name, style=get_run_style(named))]
        rows.append(replace(row, trajectory_index=index))
    times = reduce(np.union1d, [trajectory.times for trajectory in trajectories if trajectory.times is not None])
    experiment = next(named.run.experiment for named in runs if named.is_current)
    column_names = {column.series for column in table.columns}
    return replace(
        scene,
        run_id=compute_run_id(scene.run_id, experiment.race, experiment.race_rates, scene.timeline.name),
        timeline=replace(scene.timeline, values=times),
        trajectories=all_trajectories,
        readout=[value for value in scene.readout if value.series not in column_names],
        run_table=replace(table, rows=rows),
        equation=None if is_race(runs) else scene.equation,  # no run of a race is more important than the others
    )


def add_training_runs(scene: Scene, run: Run, runs: Sequence[NamedRun]) -> Scene:
    """Add the training histories of `runs`, one of which is `run`, to its scene. Without `runs`, return `scene`."""
    if not runs:
        return scene
    assert scene.timeline
    unit = "update" if run.experiment.count_updates else "epoch"
    trajectories = [
        replace(
            scene.current if named.is_current else _build_training_trajectory(run, named),
            times=getattr(named.run.model.history_, unit),
        )
        for named in runs
    ]
    names = [f"{split} {metric}" for metric in ("cost", "accuracy") for split in run.dataset.splits]
    rows = [
        _build_convergence_row(named.run if run.preview_base else restore_full_resolution(named.run), unit)
        for named in runs
    ]
    table = RunTable([SeriesValue(name, name) for name in names], rows, f"Within {RELATIVE_TOLERANCE:.0%} at {unit}")
    scene = replace(scene, timeline=replace(scene.timeline, name=unit.capitalize()))
    scene = add_run_trajectories(scene, runs, trajectories, table)
    assert scene.timeline
    if scene.timeline.initial_step is not None:
        scene = replace(scene, timeline=replace(scene.timeline, initial_step=len(scene.timeline.values) - 1))
    return replace(
        scene, subject=f"{len(runs)} training runs on {run.dataset.rows_description} of {run.experiment.title}"
    )


def add_renderer_data(scene: Scene, pane_name: str, data_by_index: Mapping[int, dict[str, Any]]) -> Scene:
    """Make the pane `pane_name` draw the trajectories at the indices of `data_by_index`, each with its data."""
    trajectories = list(scene.trajectories)
    for index, data in data_by_index.items():
        trajectories[index] = replace(
            trajectories[index], renderer_data=trajectories[index].renderer_data | {pane_name: data}
        )
    return replace(scene, trajectories=trajectories)


def list_run_indices(scene: Scene) -> list[int]:
    """Return the index of each run's trajectory, in the order of the run table."""
    return [row.trajectory_index for row in scene.run_table.rows] if scene.run_table else [0]


def _build_training_trajectory(run: Run, named: NamedRun) -> Trajectory:
    """Build the trajectory of a run other than `run`."""
    other, model = named.run, named.run.model
    has_all_thresholds = named.fixed_threshold is None and run.preview_base is None
    return Trajectory(
        weights=downcast_numbers(model, model.to_score_matrix(model.history_.weights)),
        series=build_training_series(
            get_metrics(other) if has_all_thresholds else other.curves, run.experiment.measure
        ),
        threshold=named.fixed_threshold,
        renderer_data=build_model_overrides(run, other, model),
    )


def _build_convergence_row(run: Run, unit: str) -> RunRow:
    """Return a row with the time at which `run` converges. It is an upper bound if the history skips steps there."""
    if get_target_objective(run) is None:
        return RunRow(convergence_text="unknown" if get_quick_optimum(run) is None else "no optimum")
    times = getattr(run.model.history_, unit)
    if (step := find_convergence_step(run)) is None:
        return RunRow(convergence_time=float(times[-1]), convergence_text=f"not in {format_number(times[-1], 9)}")
    time = float(times[step])
    is_upper_bound = step > 0 and time - times[step - 1] > 1
    text = f"{np.ceil(time):,.0f}" if time >= 100 else format_number(time)
    return RunRow(convergence_time=time, convergence_text=f"≤ {text}" if is_upper_bound else text)
