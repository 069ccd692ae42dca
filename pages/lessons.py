"""The Lessons page: the list of lessons, one step, or a lesson's summary."""

import streamlit as st

from logreg.experiment import Run
from logreg.lessons import load_catalog
from logreg.lessons.presentation import serialize_outline, serialize_step_card
from logreg.paths import PACKAGE_DIRECTORY
from logreg.ui.lessons.lesson_view import (
    build_step_experiment,
    expand_short_link,
    render_lesson_component,
    render_lesson_list,
    render_lesson_step,
    render_return_to_upload,
)
from logreg.ui.session import get_run
from logreg.ui.share import render_share_button
from logreg.ui.sidebar import render_projector_switch
from logreg.ui.widgets.markdown import escape_markdown

st.html(PACKAGE_DIRECTORY / "ui" / "lessons" / "lessons.css")
experiment, catalog = get_run().experiment, load_catalog()
lesson = catalog.lessons.get(experiment.lesson or "")
steps = lesson.steps if lesson else ()
step_number = (
    experiment.lesson_step if experiment.lesson_step <= len(steps) + 1 else 1
)  # the summary follows the last step
step = steps[step_number - 1] if step_number <= len(steps) else None
if step:
    expand_short_link(step)
is_revealed = step is not None and experiment.revealed and step.is_same_data(experiment)

with st.container(horizontal=True, vertical_alignment="center", key="header"):
    if lesson:
        render_lesson_component("bar", lesson=serialize_outline(catalog, lesson), number=step_number)
    else:
        subtitle = "Predict, run, and read why."
        if experiment.is_private:
            subtitle += f" Each brings its own data, and {escape_markdown(get_run().experiment.title)} is kept for you."
        st.markdown(f"**Lessons** :gray[· {subtitle}]", width="stretch")
    with st.container(horizontal=True, vertical_alignment="center", width="content", key="lesson_share"):
        render_return_to_upload()
        render_share_button(Run(build_step_experiment(step, experiment)) if step and not is_revealed else None)
        render_projector_switch()

if lesson and step_number != experiment.lesson_step:
    st.warning(f"This lesson has no step {experiment.lesson_step} (`lesson_step` in the link), so it starts at step 1.")
if lesson is None:
    if experiment.lesson:
        st.info("The lesson in this link is not here. Choose one below.")
    render_lesson_list(catalog)
elif step is None:
    cards = [serialize_step_card(lesson, step) for step in steps]
    render_lesson_component("summary", lesson=serialize_outline(catalog, lesson), steps=cards)
else:
    render_lesson_step(lesson, step_number, serialize_outline(catalog, lesson), is_revealed)
