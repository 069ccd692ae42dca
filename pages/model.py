"""The Model page: coefficients, tests, diagnostics, S-curves, a what-if calculator and pinned models."""

import streamlit as st

from logreg.ui.layout import render_header
from logreg.ui.model.fit_options import render_fit_menu
from logreg.ui.model.model_tabs import render_model, render_report_button
from logreg.ui.model.term_editor import render_term_editor
from logreg.ui.navigation import render_linked_tabs
from logreg.ui.playground.pin_controls import render_pin_button
from logreg.ui.session import get_run

run = get_run()

with render_header():
    render_pin_button(run)
    render_report_button(run)

with st.container(horizontal=True, vertical_alignment="center", key="model_switches"):
    render_term_editor(run)
    render_fit_menu(run)

render_linked_tabs("model_tab")
render_model(run)
