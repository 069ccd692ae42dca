"""Logreg Lab. Start it with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from logreg.errors import DataError
from logreg.server.addresses import build_host_middleware
from logreg.server.download_route import release_unused_downloads
from logreg.server.routes import build_routes
from logreg.server.scheduler import UploadThrottle, schedule_page
from logreg.server.session_cleanup import track_session
from logreg.server.startup import (
    first_screen_loaded,
    lifespan,
    load_first_screen,
    notify_page_finished,
    progress_placeholder,
)
from logreg.ui.widgets.components import mount_player
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.progress_bar import show_progress_bar
lazy from logreg.ui.layout import apply_theme, render_page_layout
lazy from logreg.ui.navigation import PAGES, build_page
lazy from logreg.ui.query_string import restore_query_parameters
lazy from logreg.ui.session import commit_pending_experiment
lazy from logreg.ui.tab_storage import restore_tab_storage, sync_tab_storage
lazy from logreg.ui.widgets.fields import release_unused_fields

STARTUP_NOTICE = "Starting. The very first start takes longer, to compile the trainer."


def main() -> None:
    track_session()
    with (
        schedule_page() as release_lock,
        show_progress_bar(on_queued=release_lock) as placeholder,
        progress_placeholder.set(placeholder),
    ):
        if not first_screen_loaded.is_set():
            with placeholder.container(), st.spinner(STARTUP_NOTICE):
                mount_player(key="preload")  # meanwhile, the browser loads Plotly
                load_first_screen()
            placeholder.empty()
        restore_query_parameters()
        page = st.navigation([build_page(path) for path in PAGES], position="top")
        restore_tab_storage()
        commit_pending_experiment(page.title)
        apply_theme(page.title)
        with render_page_layout(has_controls=page.title != "Lessons"):  # a lesson has its own controls
            try:
                page.run()
            except DataError as error:
                st.error(escape_markdown(error))
        sync_tab_storage()
        release_unused_downloads()
        release_unused_fields()
    notify_page_finished()


middleware = [*build_host_middleware(), Middleware(UploadThrottle)]
app = st.App(main, routes=build_routes(), lifespan=lifespan, middleware=middleware)
