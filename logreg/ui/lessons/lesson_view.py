"""The Lessons page's components, and the handler of their navigation events."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import streamlit as st

from logreg.charts.beginner_scenes import BEGINNER_SCENES
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.control_specs import build_control_spec, get_control_stops
from logreg.experiment.reducer import InputState, apply_settings, set_experiment
from logreg.lessons import Lesson, LessonCatalog, Step, load_catalog, run_step
from logreg.lessons.presentation import THRESHOLD_GRID, build_question_scene, serialize_catalog, serialize_step_card
from logreg.lessons.schema import SESSION_SETTINGS
from logreg.lessons.thumbnails import render_thumbnails
from logreg.ui.model.model_tabs import render_model
from logreg.ui.navigation import build_page
from logreg.ui.query_string import build_link_parameters
from logreg.ui.session import get_run, get_session, load_experiment
from logreg.ui.views import render_learning_curve, render_playground, render_threshold
from logreg.ui.widgets.changes import get_last_change_number, mount_component
from logreg.ui.widgets.components import mount_lesson
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.player import render_live_scene, render_scene
from logreg.ui.widgets.setting_controls import register_rate_map


def render_lesson_component(kind: Literal["list", "bar", "card", "summary"], **props: Any) -> None:
    mount_component(mount_lesson, f"lesson_{kind}", {"view": kind, "props": props}, go=navigate_to_step)


def render_lesson_list(catalog: LessonCatalog) -> None:
    thumbnail_urls = {
        name: f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
        for name, svg in render_thumbnails(catalog).items()
    }
    render_lesson_component("list", **serialize_catalog(catalog, thumbnail_urls))


def expand_short_link(step: Step) -> None:
    """Load the experiment of `step` if the session's first lesson URL reveals the step but omits its settings."""
    session = get_session()
    experiment, is_first_lesson = session.run.experiment, not session.has_seen_lesson
    session.has_seen_lesson = True
    if (
        is_first_lesson
        and experiment.revealed
        and experiment.get_non_default_settings().keys() <= set(SESSION_SETTINGS)
    ):
        load_experiment(build_step_experiment(step, session.pending_experiment).with_settings({"revealed": True}))
        st.rerun()


def render_return_to_upload() -> None:
    """Render a button that restores the experiment on the upload, if a lesson has replaced one."""
    current, previous = get_run().experiment, get_session().input.experiment_before_lessons
    file, _ = get_session().upload
    if file and previous and previous.file is file and not current.is_private:
        restored = previous.with_settings(
            {"projector": current.projector, "lesson": None, "lesson_step": 1, "revealed": False}
        )
        if st.button("Back to your file", help=escape_markdown(file.name), key="back_to_upload"):
            load_experiment(restored)
            st.switch_page(build_page(""), query_params=build_link_parameters(restored))


def build_step_experiment(step: Step, current: Experiment) -> Experiment:
    """Return the experiment of `step`, unrevealed, with the lesson position and projector settings of `current`."""
    return step.experiment.with_settings(
        {name: getattr(current, name) for name in SESSION_SETTINGS} | {"revealed": False}
    )


def navigate_to_step(state: InputState, target: Mapping[str, Any]) -> InputState:
    """Go to the "lesson" and "step" of `target`. The step's experiment is loaded only if "revealed" is true."""
    state = apply_settings(state, {"lesson": target["lesson"], "lesson_step": target["step"], "revealed": False})
    current = state.experiment
    lesson = load_catalog().lessons.get(current.lesson or "")
    if not (target["revealed"] and lesson and current.lesson_step <= len(lesson.steps)):
        return state
    if current.is_private:  # the session retains the file itself; this retains its settings
        state = replace(state, experiment_before_lessons=current)
    step = lesson.steps[current.lesson_step - 1]
    state = set_experiment(state, build_step_experiment(step, current).with_settings({"revealed": True}))
    return replace(state, lesson_experiment=step.experiment)


def render_lesson_step(lesson: Lesson, step_number: int, outline: dict[str, Any], is_revealed: bool) -> None:
    """Render a step's card, beside its run if `is_revealed`, or else beside its data. `step_number` starts at 1."""
    step, run = lesson.steps[step_number - 1], get_run()
    card_column, chart_column = st.container(key="lesson").columns([3, 7], gap="medium")
    with card_column:
        run_state = _serialize_run_state(step, run) if is_revealed else None
        card = serialize_step_card(lesson, step)
        render_lesson_component("card", lesson=outline, number=step_number, step=card, running=run_state)
    with chart_column:
        if is_revealed:
            _render_step_view(step, run)
        else:
            render_scene("lesson_rows", build_question_scene(step))


def _serialize_run_state(step: Step, run: Run) -> dict[str, Any]:
    controls = [build_control_spec(name, run, get_control_stops(name)) for name in step.controls]
    for control in controls:
        if control["name"] == "learning_rate" and not control["is_inactive"]:
            control["map"] = register_rate_map(run)
        if control["kind"] == "choice" and run.experiment.is_overridden(control["name"]):
            control["value"] = None  # no option is selected
    return {
        "controls": controls,
        "changed": not step.is_same_experiment(run.experiment),
        "acknowledged": get_last_change_number(),
    }


def _render_step_view(step: Step, run: Run) -> None:
    with st.container(key=f"lesson_{step.show}"):
        if step.show == "learning_curve":
            render_learning_curve(run, run_step(step).pins)
        elif step.show == "threshold":
            render_threshold(run, grid=THRESHOLD_GRID)
        elif step.show == "model":
            render_model(run)
        elif step.show in BEGINNER_SCENES:
            render_live_scene("plain", run, BEGINNER_SCENES[step.show])
        else:
            render_playground(run, run_step(step).pins)
