"""The Playground's scenes: the boundary pane beside the curves, the landscape or a worked step."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from logreg.analysis.curves import compute_history_metrics
from logreg.analysis.worked_step import WorkedStep, compute_unrecorded_updates, compute_worked_step
from logreg.charts import theme
from logreg.charts.boundary_pane import add_cloud_handles, build_boundary_pane, downcast_numbers, enable_painting
from logreg.charts.history_panes import add_history_panes
from logreg.charts.landscape_pane import add_landscape_pane
from logreg.charts.manual_fit_scene import build_manual_fit_scene, explain_manual_fit_unavailable
from logreg.charts.readout import (
    build_equation,
    build_split_readout,
    build_threshold_control,
    build_training_series,
    build_verdict,
)
from logreg.charts.reference_overlays import add_reference_models
from logreg.charts.run_overlay import add_training_runs
from logreg.charts.sampling import select_model_axes
from logreg.charts.scene import (
    Pane,
    Scene,
    SeriesValue,
    TextBlock,
    Timeline,
    Trajectory,
    TrajectoryStyle,
    compute_run_id,
)
from logreg.charts.surface import compute_surface
from logreg.charts.weight_bars import add_weight_bars
from logreg.charts.weight_images import add_weight_images, can_draw_images
from logreg.config.setting import Stage
from logreg.datasets.point_editing import can_paint
from logreg.estimator import LogisticRegression, Metrics
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.fitting import get_quick_optimum, get_unpainted_model
from logreg.experiment.history_results import get_metrics, get_thresholds
from logreg.experiment.named_runs import NamedRun, list_named_runs
from logreg.experiment.pins import Pin
from logreg.formatting import format_count, format_number
from logreg.trainer.state import History

MAX_LEADING_TERMS = 2  # more term columns before a row's score and residual would scroll those out of view
REPLAY_RADIUS = 20  # updates either side of a pause that are all on the timeline, so that rapid Step clicks skip none
REFERENCE_STYLE = TrajectoryStyle(theme.GREY, width=1.75, curve_width=2, is_progressive=False)


def build_playground_scene(run: Run, pins: Sequence[Pin] = (), paused_epoch: float | None = None) -> Scene:
    """Build the experiment's view. `paused_epoch` is the epoch at which playback is paused; None means the last."""
    view = "curves" if explain_view_unavailable(run) else run.view
    if view == "hand":
        return build_manual_fit_scene(run)
    if view == "step":
        return build_step_scene(run, paused_epoch)
    runs = list_named_runs(run, pins)
    if view == "weights":
        return replace(build_weights_scene(run, runs), verdict=build_verdict(run))
    if view == "landscape":
        scene = build_landscape_scene(run, runs, list_named_runs(run.preview_base, pins) if run.preview_base else ())
    else:
        scene = build_curves_scene(run, runs)
    if view == "paint":
        return scene.with_pane("picture", enable_painting(scene.panes["picture"], run))
    if run.experiment.lesson is None:  # a lesson offers only the controls that it lists
        pane = add_cloud_handles(scene.panes["picture"], run)
        if pane.handles:
            pane = replace(pane, hint="Drag a cloud by its ring, or stretch it by its square.")
        trajectories = scene.trajectories + _build_optimum_trajectories(run)
        scene = replace(scene, panes=scene.panes | {"picture": pane}, trajectories=trajectories)
    return replace(scene, verdict=build_verdict(run))


def explain_view_unavailable(run: Run) -> str | None:
    """Return why the experiment's view cannot display `run`, or None if it can."""
    if run.experiment.view == "hand":
        return explain_manual_fit_unavailable(run)
    if run.experiment.view == "paint" and not (can_paint(run.dataset) and len(select_model_axes(run)) == 2):
        return "Painting needs exactly two number features, drawn by feature, and a row for each case."
    return None


def build_curves_scene(run: Run, runs: Sequence[NamedRun] = ()) -> Scene:
    """Build the Curves view. `runs` is empty, or has `run` and the others that play beside it."""
    scene = add_history_panes(_build_base_scene(run, run.model, runs), run, runs)
    if runs:  # the run table takes the height of a second row of panes
        return replace(scene, grid=("picture cost accuracy",), columns="1.55fr 1.15fr 1fr")
    return replace(scene, grid=("picture cost", "picture accuracy"))


def build_landscape_scene(run: Run, runs: Sequence[NamedRun] = (), base_runs: Sequence[NamedRun] = ()) -> Scene:
    """Build the Landscape view. `base_runs` are the `runs` of `run.preview_base`."""
    return add_landscape_pane(_build_base_scene(run, run.model, runs), run, runs, base_runs)


def build_weights_scene(run: Run, runs: Sequence[NamedRun] = ()) -> Scene:
    scene = _build_base_scene(run, run.model, runs)
    return add_weight_images(scene, run) if can_draw_images(run) else add_weight_bars(scene, run, runs)


def build_step_scene(run: Run, paused_epoch: float | None) -> Scene:
    """Build the scene that tabulates the update after the epoch `paused_epoch`."""
    step, worked = find_worked_step(run, paused_epoch)
    experiment, table, term_count = run.experiment, worked.rows, len(run.model.feature_names_)
    verb = "would look" if worked.update > run.model.history_.update[-1] else "looks"
    rows_caption = f"Update {worked.update:,} {verb} at {format_count(worked.batch_size, 'row')}"
    rows_caption += f", starting with these {len(table)}." if len(table) < worked.batch_size else "."
    if experiment.standardize:
        rows_caption += " The features are z-scores."
    mean_name = "class-weighted mean" if experiment.class_weight else "mean"
    gradient_caption = f"The gradient is the {mean_name} of residual × term"
    gradient_caption += " over them, plus the L2 penalty × the weight." if experiment.l2 else " over them."
    if term_count > MAX_LEADING_TERMS:
        table = table[[*table.columns[term_count:], *table.columns[:term_count]]]
    blocks = [
        _build_table_block(f"{rows_caption} {worked.caption}", table),
        _build_table_block(f"{gradient_caption} The rate is {format_number(worked.rate, 4)}.", worked.weights),
    ]
    if experiment.optimizer == "momentum":
        caption = f"The velocity v keeps {experiment.momentum:g} of itself, and adds the gradient."
        blocks.append(_build_table_block(caption, worked.optimizer_state))
    elif experiment.optimizer == "adam":
        caption = f"Adam's running means of the gradient, m, and of its square, v. Here t = {worked.update:,}."
        blocks.append(_build_table_block(caption, worked.optimizer_state))
    placeholder = "Press Pause or Step, or move the timeline, to see the next update worked through."
    model, metrics = _insert_unrecorded_updates(run, paused_epoch)
    scene = _build_base_scene(run, model, split_metrics=metrics)
    assert scene.timeline
    panes = scene.panes | {"step": Pane("One update in numbers", blocks=blocks, playback_placeholder=placeholder)}
    return replace(scene, panes=panes, columns="1fr 1.15fr", timeline=replace(scene.timeline, worked_step=step))


def find_worked_step(run: Run, epoch: float | None) -> tuple[int, WorkedStep]:
    """Return the step nearest to `epoch` (the last if it is None), and the update that follows that step."""
    model, _ = _insert_unrecorded_updates(run, epoch)
    epochs = model.history_.epoch
    step = len(epochs) - 1 if epoch is None else int(np.abs(epochs - epoch).argmin())
    return step, _compute_worked_step(run, int(model.history_.update[step]), model, step)


@cached(Stage.TRAINING)
def _compute_worked_step(run: Run, update: int, _model: LogisticRegression, _step: int) -> WorkedStep:
    """Work the update after number `update`, which is at index `_step` in the history of `_model`."""
    return compute_worked_step(_model, *run.dataset.training_rows, _step)


@cached(Stage.TRAINING)
def _get_unrecorded_updates(run: Run, epoch: float) -> History:
    return compute_unrecorded_updates(run.model, *run.dataset.training_rows, epoch, REPLAY_RADIUS)


def _insert_unrecorded_updates(
    run: Run, epoch: float | None
) -> tuple[LogisticRegression, Mapping[str, Metrics] | None]:
    """Return the model and its metrics with a step for every update near `epoch`, which a long history subsamples.

    If no update is missing, return the run's model and None.
    """
    history = run.model.history_
    replayed = _get_unrecorded_updates(run, history.epoch[-1] if epoch is None else epoch)
    if not len(replayed.update):
        return run.model, None
    insert = partial(np.insert, obj=history.update.searchsorted(replayed.update), axis=0)
    model, split_metrics = copy(run.model), {}
    model.history_ = History(**{name: insert(old, values=vars(replayed)[name]) for name, old in vars(history).items()})
    for split, recorded in get_metrics(run).items():
        added = compute_history_metrics(model, *run.dataset.splits[split], replayed.weights, get_thresholds(run))
        split_metrics[split] = replace(
            recorded,
            cost=insert(recorded.cost, values=added.cost),
            absolute_error=insert(recorded.absolute_error, values=added.absolute_error),
            correct_count=insert(recorded.correct_count, values=added.correct_count),
        )
    return model, split_metrics


def _build_base_scene(
    run: Run,
    model: LogisticRegression,
    runs: Sequence[NamedRun] = (),
    split_metrics: Mapping[str, Metrics] | None = None,
) -> Scene:
    """Build the boundary pane, trajectories, timeline and readout. `split_metrics` defaults to the run's."""
    history, is_painting = model.history_, run.experiment.view == "paint"
    threshold = build_threshold_control(run)
    if split_metrics is None and run.preview_base is not None:
        # The accuracy at the other thresholds would be most of a preview's payload.
        split_metrics, threshold = run.curves, replace(threshold, stops=np.array([threshold.value]))
    split_metrics = split_metrics or get_metrics(run)
    series = build_training_series(split_metrics, run.experiment.measure)
    trajectories = [Trajectory(weights=downcast_numbers(model, model.to_score_matrix(history.weights)), series=series)]
    if is_painting and run.experiment.painted_count:
        trajectories.append(_build_reference_trajectory(run, "Before painting", get_unpainted_model(run)))
    initial_step = len(history.epoch) - 1 if is_painting else None
    scene = Scene(
        {"picture": build_boundary_pane(run, model, select_model_axes(run))},
        columns="1.15fr 1fr",
        run_id=compute_run_id(run.experiment.truncate_to_stage(Stage.TRAINING)),
        timeline=Timeline(_get_time_unit(run), history.epoch, easing_exponent=1.6, initial_step=initial_step),
        threshold=threshold,
        trajectories=trajectories,
        subject=f"The training run on {run.dataset.rows_description} of {run.experiment.title}",
        readout=build_split_readout(name for name in series if not name.endswith("absolute_error")),
        equation=build_equation(model, history.weights, run.dataset.target),
    )
    return add_reference_models(add_training_runs(scene, run, runs), run)


def _build_reference_trajectory(run: Run, name: str, model: LogisticRegression) -> Trajectory:
    """Build a constant trajectory at the final weights of `model`, whose terms may differ from those of `run`."""
    renderer_data = {}
    if axes := select_model_axes(run):
        surface = compute_surface(model, run.dataset.X_train, axes)
        renderer_data["picture"] = {"family": model.family_, "surface": surface}
    weights = model.to_score_matrix(model.weights_)[None]
    return Trajectory(name, REFERENCE_STYLE, weights=weights, threshold=model.threshold, renderer_data=renderer_data)


def _build_optimum_trajectories(run: Run) -> list[Trajectory]:
    """Return the exact optimum's trajectory if the run stops far from it, or else an empty list."""
    optimum = get_quick_optimum(run) if run.diagnosis.kind == "descending" and not run.diagnosis.is_healthy else None
    if optimum is None or not optimum.converged_:
        return []
    return [_build_reference_trajectory(run, "Exact optimum", optimum)]


def _get_time_unit(run: Run) -> str:
    return "Iteration" if run.experiment.optimizer == "newton" else "Epoch"


def _format_signed_number(value: float) -> str:
    text = format_number(abs(value), 5)
    return f"−{text}" if value < 0 else text


def _build_table_block(caption: str, table: pd.DataFrame) -> TextBlock:
    rows: list[list[str | SeriesValue]] = [
        [cell if isinstance(cell, str) else _format_signed_number(cell) for cell in row]
        for row in table.head(200).itertuples(index=False)
    ]
    return TextBlock(caption, [str(name) for name in table.columns], rows)
