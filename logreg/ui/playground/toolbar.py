"""The Playground's welcome banner and view menu."""

import streamlit as st

from logreg.analysis.effects import describe_class
from logreg.config.experiment import SETTINGS
from logreg.experiment import Run
from logreg.experiment.run import get_default_view
from logreg.experiment.term_selection import find_unused_columns
from logreg.formatting import format_count, truncate_text
from logreg.ui.navigation import render_page_link
from logreg.ui.query_string import build_link_parameters
from logreg.ui.session import get_session, update_settings
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.setting_controls import render_control, render_drawing_options, render_setting_choice

FIRST_LESSON_SETTINGS = {"lesson": "00-start", "lesson_step": 1, "revealed": False}
VIEW_DESCRIPTIONS = {
    "curves": "Cost and accuracy, epoch by epoch.",
    "landscape": "The cost as a valley, and the way down it.",
    "weights": "What each feature counts for, and what a penalty does.",
    "step": "One update, worked out in numbers.",
    "hand": "Try to beat the computer with your own line.",
    "paint": "Add, move or erase rows.",
}


def render_welcome(run: Run) -> None:
    """Render the task's description and a link to the lessons, except on an upload, a projector or an iframe."""
    if run.experiment.is_private or run.experiment.projector or st.context.is_embedded:
        return
    with st.container(horizontal=True, vertical_alignment="center", key="welcome"):
        task = escape_markdown(_describe_task(run)).replace(r" \= ", "&nbsp;=&nbsp;")
        st.markdown(f"**Logistic regression** is learning to {task}.", width="stretch")
        if get_session().has_seen_lesson:
            render_page_link("lessons", "Go on learning")
        else:
            parameters = build_link_parameters(run.experiment.with_settings(FIRST_LESSON_SETTINGS))
            render_page_link("lessons", "Start here", query_params=parameters)


def _describe_task(run: Run) -> str:
    dataset, unused_columns = run.dataset, find_unused_columns(run.experiment, run.dataset.X_train)
    features = [truncate_text(name, 20) for name in dataset.X_train if name not in unused_columns]
    predictors = " and ".join(features) if len(features) <= 2 else format_count(len(features), "feature")
    if dataset.image:
        predictors = f"{dataset.image.side} × {dataset.image.side} pixels"
    if len(dataset.classes) > 2:
        return (
            f"tell the {len(dataset.classes)} classes of {truncate_text(dataset.target, 30)} apart, given {predictors}"
        )
    first, second = (truncate_text(describe_class(name, dataset.target), 30) for name in dataset.classes)
    if run.view == "weights":
        return f"tell {first} from {second}, given {predictors}"
    if dataset.X_train.dtypes.tolist() == [float, float]:
        return f"draw the line between blue dots ({first}) and orange triangles ({second})"
    return f"tell blue dots ({first}) from orange triangles ({second}), given {predictors}"


def render_view_menu(run: Run) -> None:
    setting, view = SETTINGS["view"], run.view

    def select_view(view: str) -> None:
        update_settings(view=None if view == get_default_view(run) else view)
        st.session_state.view_menu = False  # close the popover, which covers the chart

    if (menu := st.popover(f"{setting.label}: {setting.format_value(view)}", key="view_menu", on_change="rerun")).open:
        with menu:
            render_setting_choice(
                "view", {title: name for name, title in setting.choices.items()}, setting.format_value(view),
                on_change=select_view, kind="menu", captions=[VIEW_DESCRIPTIONS[name] for name in setting.choices],
                hide_label=True,
            )  # fmt: skip
            if view != "weights":
                render_drawing_options(run, "picture", "measure")
            elif run.dataset.image or not run.experiment.as_image:
                render_control("as_image")
