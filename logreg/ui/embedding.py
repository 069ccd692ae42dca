"""Embedding in another site: the iframe snippet, the upload restriction in an iframe, and the replay's options."""

from collections.abc import Callable
from functools import partial
from html import escape
from urllib.parse import urlencode, urlsplit

import streamlit as st

from logreg.config.experiment import SETTINGS, Experiment
from logreg.experiment import Run
from logreg.ui.query_string import build_link_parameters
from logreg.ui.session import get_run, get_session
from logreg.ui.widgets.fields import render_multiple_choice, use_view_state
lazy from logreg.export.replay import MAX_REPLAY_SLIDERS, build_replay_html, list_replay_sliders

XSRF_COOKIE_NAME = "_streamlit_xsrf"


def build_experiment_url(experiment: Experiment, **extra_parameters: str) -> str:
    """Return the URL of the current page with the query string of `experiment`."""
    url, query = urlsplit(st.context.url or ""), urlencode(build_link_parameters(experiment) | extra_parameters)
    return url._replace(path=url.path or "/", query=query).geturl()


def render_embed_snippet(run: Run, link: str) -> None:
    if run.experiment.is_private:
        st.caption("Your file does not travel with a frame. Put the replay, under Take it home, on your page instead.")
        return
    source_url = escape(link)
    snippet = f'<iframe src="{source_url}" title="Logreg Lab" width="100%" height="700" style="border: 0"></iframe>'
    st.code(snippet, "html", wrap_lines=True)
    st.caption(
        "Paste this into your course page. It shows this page's chart and controls, for as long as this server runs "
        "and your readers can reach it. A page on https can frame only an https address. With no server, use the "
        "replay, or `logreg publish`."
    )


def can_upload() -> bool:
    """Return whether uploads work. A cross-site iframe lacks the XSRF cookie, and gets a link to a new tab instead."""
    is_browser = "Origin" in st.context.headers
    if not is_browser or XSRF_COOKIE_NAME in st.context.cookies or not st.get_option("server.enableXsrfProtection"):
        return True
    st.info("A file cannot be uploaded while the lab is inside another site's page.")
    st.link_button("Open in a new tab", build_experiment_url(get_run().experiment), icon=":material/open_in_new:")
    return False


def render_replay_options(run: Run) -> Callable[[], str]:
    """Render the slider selection, and return the replay's factory. The sliders' runs train during the download."""
    options = {SETTINGS[name].label: name for name in list_replay_sliders(run)}
    sliders, set_sliders = use_view_state("replay sliders", list[str](), set(options.values()).issuperset)
    render_multiple_choice(
        "Sliders in the replay", options, [SETTINGS[name].label for name in sliders], set_sliders,
        max_selections=MAX_REPLAY_SLIDERS, placeholder="None. Choose one or two settings",
    )  # fmt: skip
    return partial(build_replay_html, run, tuple(sliders), tuple(get_session().pins))
