"""The Learning curve page: accuracy by the number of training rows."""

import streamlit as st

from logreg.analysis.learning_curves import describe_learning_curve
from logreg.charts.learning_curve_scene import build_learning_curve_table
from logreg.experiment.fitting import MAX_CURVE_SIZES, get_curve_increment, get_learning_path
from logreg.paths import PACKAGE_DIRECTORY
from logreg.ui.layout import render_header
from logreg.ui.playground.race_controls import render_race_menu, render_runs_bar
from logreg.ui.session import get_run
from logreg.ui.views import render_learning_curve
from logreg.ui.widgets.setting_controls import render_control, render_drawing_menu

run = get_run()
increment = get_curve_increment(run)
st.html(PACKAGE_DIRECTORY / "ui" / "compare" / "learning_curve.css")

is_projector = run.experiment.projector


def render_curve_options() -> None:
    render_control("repeats")
    render_control("budget", buttons=True)
    render_control("shuffle")


render_runs_bar(run, has_time_axis=False)
with render_header():
    if is_projector:  # the plots get the height of the row of controls
        render_control("increment", increment)
        with st.popover("Options"):
            render_curve_options()
    render_control("growth", buttons=True, hide_label=True)
    render_drawing_menu(run, "picture")
    render_race_menu(run)

container = st.container(key="learning_curve")
if not is_projector:
    with container.container(horizontal=True, vertical_alignment="center", gap="medium", key="curve_controls"):
        render_control("increment", increment)
        render_curve_options()

container.container(key="outlook").markdown(
    describe_learning_curve(get_learning_path(run).table, len(run.dataset.y_test))
)
with container.container(key="under_controls"):
    render_learning_curve(run)

if run.experiment.increment not in (None, increment):
    st.caption(f"The increment is raised to {increment:,}, to keep to {MAX_CURVE_SIZES} sizes.")
table = build_learning_curve_table(run).round(3)  # the column format truncates to its step
percent_column = st.column_config.NumberColumn(format="percent", step=0.001)
st.dataframe(
    table, hide_index=True, column_config=dict.fromkeys(table.columns[1:], percent_column), alt="The learning curve"
)
