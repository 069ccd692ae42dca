"""Writing of the session's experiment and pins to the URL's query string."""

import streamlit as st

from logreg.config.experiment import Experiment
from logreg.config.link_packing import describe_omitted_parameters, pack_parameters
from logreg.config.links import to_query_parameters
from logreg.experiment.link_loading import to_pin_parameters
from logreg.ui.session import compute_upload_settings_key, get_session, is_history_navigation


def restore_query_parameters() -> None:
    """Refill the query string, which a page switch clears, before an empty one becomes a history entry."""
    if not st.query_params and not is_history_navigation():
        write_query_parameters()


def build_link_parameters(experiment: Experiment) -> dict[str, str]:
    """Return the query parameters of `experiment` and the session's pins."""
    return pack_parameters(to_query_parameters(experiment) | to_pin_parameters(get_session().pins))


def write_query_parameters() -> None:
    """Write the committed experiment to the URL."""
    session = get_session()
    parameters = build_link_parameters(session.run.experiment)
    if (warning := describe_omitted_parameters(parameters)) not in ("", session.link_warning):
        st.toast(warning, duration="infinite")
    session.link_warning = warning
    if session.run.experiment.is_private:
        parameters["choices"] = compute_upload_settings_key()
    elif session.is_upload_missing:  # the upload may still be restored
        parameters = st.query_params.to_dict()
    if session.has_page_changed and st.query_params.to_dict() == parameters:
        return  # a second write could reach the previous page, and add a history entry
    st.query_params.from_dict(parameters)  # even if unchanged, since a different write may be in flight


@st.fragment(run_every=24 * 60 * 60)
def enable_rerun_on_reconnect() -> None:
    """Register a timer. Only a browser that has one reruns on reconnecting, so that a restarted server gets the URL."""
