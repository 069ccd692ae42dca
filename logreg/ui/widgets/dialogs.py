"""Dialog widgets. The open state is in session state, since a button's return value would be lost on any rerun."""

from typing import Any

import streamlit as st

from logreg.server.download_route import ContentFactory
from logreg.ui.widgets.components import render_download_button


def render_dialog_button(label: str, state_key: str, **button_options: Any) -> bool:
    """Render a button that opens a dialog, and return whether the dialog is open."""
    st.button(label, on_click=_set_open, args=[state_key, True], **button_options)
    return bool(st.session_state.get(state_key))


def close_dialog(state_key: str) -> None:
    _set_open(state_key, False)


def _set_open(state_key: str, is_open: bool) -> None:
    st.session_state[state_key] = is_open


def render_download_row(label: str, file_name: str, build_content: ContentFactory, description: str) -> None:
    """Render a button that downloads `logreg-<file_name>`. `description` is Markdown."""
    with st.container(horizontal=True, vertical_alignment="center"):
        render_download_button(label, f"logreg-{file_name}", build_content, width="stretch")
        st.markdown(description, width="stretch")
