"""A comparison's report and player."""

from pathlib import Path

import streamlit as st

from logreg.experiment import Run
from logreg.experiment.plain_descent import list_simplifications
from logreg.implementation.comparison import Comparison
from logreg.implementation.comparison_scene import build_comparison_scene
from logreg.implementation.report_html import REPORT_CSS, format_report_html
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.player import render_scene

PAGE_CSS = Path(__file__).with_name("your_code.css").read_text("utf-8")


def apply_page_style() -> None:
    st.html(f"<style>{REPORT_CSS}{PAGE_CSS}</style>")


def render_simplifications(run: Run) -> None:
    with st.container(key="simplifications"):
        if sentences := list_simplifications(run):
            st.caption(escape_markdown(" ".join(sentences)))


def render_comparison(run: Run, comparison: Comparison) -> None:
    """Render the report, and the player if there is a run. It has no previews, which a subprocess is too slow for."""
    st.html(format_report_html(comparison.report, comparison.summary))
    render_simplifications(run)
    if scene := build_comparison_scene(run, comparison):
        render_scene("player", scene)
