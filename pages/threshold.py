"""The Threshold page: errors and their costs by decision threshold."""

import streamlit as st

from logreg.analysis.thresholds import compute_confusion_matrix
from logreg.charts.threshold_scene import FULL_GRID, MAIN_GRID, PROJECTOR_GRID, build_confusion_figure
from logreg.experiment.threshold_results import get_evaluation_split, get_positive_class
from logreg.paths import PACKAGE_DIRECTORY
from logreg.ui.layout import render_header
from logreg.ui.model.fit_options import render_model_name
from logreg.ui.session import get_run
from logreg.ui.views import render_threshold
from logreg.ui.widgets.fields import render_switch, use_view_state
from logreg.ui.widgets.player import render_figure
from logreg.ui.widgets.setting_controls import render_control, render_setting_choice

run = get_run()
classes, positive_class, split_name = run.dataset.classes, get_positive_class(run), get_evaluation_split(run)
st.html(PACKAGE_DIRECTORY / "ui" / "model" / "threshold.css")

with render_header():
    render_control("fit", buttons=True, hide_label=True)
    if "Test" in run.dataset.splits:
        render_control("judged_on", buttons=True, hide_label=True)

with st.container(horizontal=True, vertical_alignment="center"):
    render_model_name(
        run.fit_result, f", judged on the {split_name.lower()} rows" if "Test" in run.dataset.splits else ""
    )
    if not run.dataset.is_binary:
        st.markdown("Against the rest:", width="content")
        render_setting_choice("against", classes, positive_class, label="Against the rest", hide_label=True)
    has_all_charts, set_all_charts = use_view_state("more charts", False)
    render_switch("More charts", has_all_charts, set_all_charts)

grid = PROJECTOR_GRID if run.experiment.projector else MAIN_GRID
with st.container(key="every_chart" if has_all_charts else "above_costs"):
    render_threshold(run, FULL_GRID if has_all_charts else grid)

if not run.dataset.is_binary:
    st.subheader("All the classes")
    st.caption(f"The {split_name.lower()} rows, each given its likeliest class. The threshold plays no part here.")
    figure = build_confusion_figure(compute_confusion_matrix(run.fit_result.model, *run.dataset.splits[split_name]))
    render_figure("confusion", figure, "The confusion matrix of all the classes", 160 + 36 * len(classes))
