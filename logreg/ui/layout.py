"""The layout that all pages share: style sheets, header, notices and the position of the shared controls."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import quote

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from logreg.config.links import ParameterError
from logreg.formatting import format_count, truncate_text
from logreg.frontend.assets import CONTROL_STYLE_SHEETS, read_style_sheets
from logreg.paths import PACKAGE_DIRECTORY
from logreg.ui.query_string import enable_rerun_on_reconnect, write_query_parameters
from logreg.ui.session import get_run, get_session, pop_notices
from logreg.ui.sidebar import render_embedded_controls, render_projector_controls, render_sidebar
from logreg.ui.tab_storage import get_missing_file_notice, render_recovery_notices
from logreg.ui.widgets.components import mount_page_menu
from logreg.ui.widgets.markdown import escape_markdown

APP_CSS, PROJECTOR_CSS, EMBEDDING_CSS, ICON_SVG, LOGO_SVG = (
    (PACKAGE_DIRECTORY / "ui" / name).read_text("utf-8")
    for name in ("app.css", "projector.css", "embedding.css", "icon.svg", "logo.svg")
)
CONTROLS_CSS = read_style_sheets(*CONTROL_STYLE_SHEETS)  # once for the page, and not with each control
ABOUT_TEXT = """**Logreg Lab** is a place to learn logistic regression: the model that turns measurements into the
probability of a yes or a no. Watch it learn, change what it learns from, or bring a file of your own.

If you are new to it, press **Start here** on the Playground. The guide to every page is `docs/guide.md`, in the lab's
directory.
"""


def apply_theme(title: str) -> None:
    """Set the page's title, icon, logo and style sheets."""
    st.set_page_config(
        f"{title} · Logreg Lab", ICON_SVG, layout="wide", initial_sidebar_state=280, menu_items={"About": ABOUT_TEXT}
    )
    st.logo(LOGO_SVG, icon_image=ICON_SVG)
    css = CONTROLS_CSS + APP_CSS
    if get_run().experiment.projector:
        css += PROJECTOR_CSS
    if st.context.is_embedded:
        css += EMBEDDING_CSS
    icon_url = f"data:image/svg+xml,{quote(ICON_SVG)}"
    st.html(f'<style>{css} :root {{ --lab-page: "{title}"; --lab-icon: url("{icon_url}"); }}</style>')
    mount_page_menu()


def render_header() -> DeltaGenerator:
    """Render the data set's title and size, and return the row, to which a page may add controls."""
    run = get_run()
    dataset = run.dataset
    row = st.container(horizontal=True, vertical_alignment="center", key="header")
    row_counts = f"{len(dataset.y_train):,} training and {format_count(len(dataset.y_test), 'test row')}"
    features = f"{format_count(dataset.X_train.shape[1], 'feature')} → ".replace(" ", "\N{NO-BREAK SPACE}")
    title, target = escape_markdown(run.experiment.title), escape_markdown(dataset.target)
    row.markdown(f"**{title}** :gray[· {row_counts} · {features}{target}]", width="stretch")
    return row


def _format_link_errors(errors: Sequence[ParameterError]) -> str:
    lines = [
        f"- **{escape_markdown(truncate_text(f'{error.name}={error.value}', 80))}**: {escape_markdown(error.reason)}"
        for error in errors
    ]
    return "\n".join([f"{format_count(len(errors), 'parameter')} of this link could not be used:", *lines])


@contextmanager
def render_page_layout(has_controls: bool) -> Iterator[None]:
    """Render the notices and, if `has_controls`, the shared controls around a page. It also updates the URL."""
    is_projector = get_run().experiment.projector
    enable_rerun_on_reconnect()
    for message in pop_notices():
        st.toast(escape_markdown(message), duration="long")
    with st.container(key="notice"):
        if link_errors := get_session().link_errors:
            st.warning(_format_link_errors(link_errors))
        if rejected_change := get_session().rejected_change:
            st.error(f"{escape_markdown(rejected_change.message)} Your data and settings are as they were.")
        if notice := get_missing_file_notice():
            st.info(escape_markdown(notice))
        render_recovery_notices()
        if has_controls and st.context.is_embedded:
            render_embedded_controls()
        elif has_controls and is_projector:
            render_projector_controls()

    # Once the browser has the sidebar, the page is sent first, which lowers the chart's latency.
    has_sidebar = has_controls and not is_projector and not st.context.is_embedded
    # A script run that a disconnection stops counts as finished, so the browser removes a sidebar that it did not send.
    is_page_first = st.session_state.pop("has_sidebar", False) and has_sidebar
    if is_page_first:
        yield
    write_query_parameters()
    if has_sidebar:
        with st.sidebar:
            render_sidebar()
    st.session_state.has_sidebar = has_sidebar
    if not is_page_first:
        yield
