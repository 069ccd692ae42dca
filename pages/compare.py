"""The Compare page: sweeps, a heat map and the pinned runs."""

import streamlit as st

from logreg.config.experiment import DEFAULT_EXPERIMENT
from logreg.experiment.comparisons import FIT_INDEPENDENT_SETTINGS, get_swept_setting
from logreg.ui.compare.compare_tabs import render_grid_tab, render_pins_tab, render_sweep_tab
from logreg.ui.layout import render_header
from logreg.ui.navigation import render_linked_tabs
from logreg.ui.session import get_run
from logreg.ui.widgets.setting_controls import render_control

TAB_RENDERERS = {"sweep": render_sweep_tab, "grid": render_grid_tab, "pinned": render_pins_tab}

run = get_run()
tab = run.experiment.compare_tab

with render_header():
    if run.dataset.is_binary and run.experiment.threshold != DEFAULT_EXPERIMENT.threshold:
        st.markdown(f":orange[Accuracies are at the threshold {run.experiment.threshold:g}]", width="content")
    if tab == "pinned" or (tab == "sweep" and get_swept_setting(run) in FIT_INDEPENDENT_SETTINGS):
        render_control("fit", buttons=True, hide_label=True)

render_linked_tabs("compare_tab")
with st.container(key="comparing", gap="xsmall"):
    TAB_RENDERERS[tab](run)
