"""The app's pages, links between them, and tabs that are stored in the URL."""

from collections.abc import Collection
from typing import Any

import streamlit as st

from logreg.config.experiment import SETTINGS
from logreg.paths import APP_DIRECTORY
from logreg.ui.session import get_run
from logreg.ui.widgets.setting_controls import render_setting_choice

# Titles by URL path. Pages have no icon, since the browser would fetch it from the internet as the favicon.
PAGES = {
    "": "Playground",
    "lessons": "Lessons",
    "data": "Data",
    "learning-curve": "Learning curve",
    "threshold": "Threshold",
    "compare": "Compare",
    "model": "Model",
    "your-code": "Your code",
}


def build_page(path: str) -> st.Page:
    script_path = APP_DIRECTORY / "pages" / f"{PAGES[path].lower().replace(' ', '_')}.py"
    return st.Page(script_path, title=PAGES[path], url_path=path or None, default=not path)


def render_page_link(path: str, label: str, **link_options: Any) -> None:
    """Render a link to a page. It adds one history entry, whereas `st.switch_page` adds three."""
    st.page_link(build_page(path), label=label, **link_options)


def render_linked_tabs(name: str, hidden_choices: Collection[str] = ()) -> str:
    """Render a tab for each choice of setting `name`, and return the selected choice, or the first if it is hidden."""
    titles = {choice: title for choice, title in SETTINGS[name].choices.items() if choice not in hidden_choices}
    selected = getattr(get_run().experiment, name)
    selected = selected if selected in titles else next(iter(titles))
    options = {title: choice for choice, title in titles.items()}
    render_setting_choice(name, options, titles[selected], kind="tabs", hide_label=True)
    return selected
