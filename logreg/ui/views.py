"""The views with live previews, which both the pages and the lessons render."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from logreg.charts.boundary_pane import add_cloud_handles
from logreg.charts.data_scenes import build_class_counts_scene, build_rows_scene
from logreg.charts.learning_curve_scene import build_learning_curve_scene
from logreg.charts.playground_scenes import build_playground_scene, explain_view_unavailable, find_worked_step
from logreg.charts.sampling import select_model_axes
from logreg.charts.scene import Scene
from logreg.charts.threshold_scene import build_threshold_scene, describe_threshold_suggestion
from logreg.experiment import Run
from logreg.experiment.named_runs import list_named_runs
from logreg.experiment.painted_points import ERASER, get_brush, handle_click, handle_move, select_brush
from logreg.experiment.pins import Pin
from logreg.experiment.reducer import EventHandler, InputState
from logreg.experiment.threshold_results import get_positive_class, suggest_threshold
from logreg.ui.session import get_session, update_input, update_settings
from logreg.ui.widgets.fields import render_choice
from logreg.ui.widgets.player import render_live_scene
from logreg.ui.widgets.setting_controls import render_control


def render_playground(run: Run, pins: Sequence[Pin] | None = None) -> None:
    """Render the player and the selected view's tools. `pins` defaults to the session's pins."""
    pins = tuple(get_session().pins if pins is None else pins)
    paused_epoch = get_session().input.paused_epoch
    handlers = {"step": _set_paused_epoch, **_create_paint_handlers(run)}
    reason_placeholder = st.empty()  # always present, so that the player's element path is constant
    render_live_scene("player", run, lambda run: build_playground_scene(run, pins, paused_epoch), **handlers)
    if reason := explain_view_unavailable(run):
        reason_placeholder.markdown(f":material/block: {reason}")
    elif run.experiment.view == "paint":
        _render_paint_tools(run)
    elif run.experiment.view == "step":
        _render_formula_and_code(run, paused_epoch)


def render_rows(run: Run) -> None:
    """Render scatter plots of the training and test rows, with no model."""

    def build_scene(run: Run) -> Scene:
        scene = build_rows_scene(run)
        return scene.with_pane("Training", add_cloud_handles(scene.panes["Training"], run))

    render_live_scene("scatter", run, build_scene)


def render_class_counts(run: Run) -> None:
    """Render the cumulative class counts of the first training rows."""

    def get_row_count(run: Run) -> int:
        return min(run.experiment.first_rows, len(run.dataset.y_train))

    render_control("first_rows", get_row_count(run), end=len(run.dataset.y_train))
    render_live_scene("counts", run, lambda run: build_class_counts_scene(run.dataset.y_train, get_row_count(run)))


def render_learning_curve(run: Run, pins: Sequence[Pin] | None = None) -> None:
    """Render the learning curve's player. `pins` defaults to the session's pins."""
    pins = tuple(get_session().pins if pins is None else pins)
    render_live_scene("learning_player", run, lambda run: build_learning_curve_scene(run, list_named_runs(run, pins)))


def render_threshold(run: Run, grid: tuple[str, ...] = ()) -> None:
    """Render the threshold charts and the error costs. A non-empty `grid` selects the panes."""

    def build_scene(run: Run) -> Scene:
        scene = build_threshold_scene(run, get_positive_class(run))
        return scene.select_panes(grid) if grid else scene

    render_live_scene("cuts", run, build_scene)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="costs"):
        render_control("false_alarm_cost", step=1.0)
        render_control("miss_cost", step=1.0)
        threshold = suggest_threshold(run, get_positive_class(run)).threshold
        is_in_use = threshold == run.experiment.threshold
        st.markdown(describe_threshold_suggestion(run, emphasis="**"), width="stretch")
        st.button("Cut there", on_click=update_settings, kwargs={"threshold": threshold}, disabled=is_in_use)


def _set_paused_epoch(input_state: InputState, event: dict[str, float | None]) -> InputState:
    return replace(input_state, paused_epoch=event["epoch"])


def _render_formula_and_code(run: Run, paused_epoch: float | None) -> None:
    _, worked_step = find_worked_step(run, paused_epoch)
    formula_column, code_column = st.columns([2, 3])
    formula_column.markdown("**The formula**")
    formula_column.latex(r"\begin{gathered}" + r" \\[0.6em] ".join(worked_step.formula) + r"\end{gathered}")
    code_column.markdown("**The trainer's own lines**")
    code_column.code(worked_step.source, wrap_lines=True)


def _render_paint_tools(run: Run) -> None:
    classes = run.dataset.classes
    brushes = {f"Add {name}": index for index, name in enumerate(classes)} | {"Erase": ERASER}
    brush = get_brush(get_session().input, len(classes))
    selected = next(label for label, index in brushes.items() if index == brush)
    with st.container(horizontal=True, vertical_alignment="center", key="brush"):
        on_change = partial(update_input, select_brush)
        render_choice("Brush", brushes, selected, on_change, kind="segments", key="brushes", hide_label=True)
        st.markdown("Click the picture, or drag a training point.", width="stretch")
        is_empty = not run.experiment.painted_count
        st.button("Clear painting", on_click=update_settings, kwargs={"added": (), "removed": ()}, disabled=is_empty)


def _create_paint_handlers(run: Run) -> dict[str, EventHandler]:
    """Return the handlers of the plot's pointer events, if `run` is in the Paint view."""
    if run.experiment.view != "paint":
        return {}
    return {
        "click": partial(handle_click, axes=select_model_axes(run), cache=run.cache),
        "move": partial(handle_move, cache=run.cache),
    }
