"""The Join dialog: the server's network URL, and a QR code of the current link."""

from contextlib import suppress
from functools import partial
from html import escape
from urllib.parse import urlsplit

import streamlit as st
lazy import segno

from logreg.config.experiment import Experiment
from logreg.server.addresses import is_local_only, list_network_urls
from logreg.ui.embedding import build_experiment_url
from logreg.ui.session import get_run
from logreg.ui.widgets.dialogs import close_dialog, render_dialog_button
from logreg.ui.widgets.fields import render_choice

URL_STYLE = "font-size: clamp(1.2rem, 4.5vw, 4rem); font-weight: 600; text-align: center; margin: 0"
QR_CODE_STYLE = "display: block; margin: auto; width: min(52vh, 100%); image-rendering: pixelated"
LOOPBACK_NOTICE = """Only this computer can reach the lab. To serve a class, stop it and start it again with

```text
logreg --server.address 0.0.0.0
```

or, from a clone,

```text
make run OPTIONS="--server.address 0.0.0.0"
```

Anyone on your network can then use it."""


def render_join_button() -> None:
    tooltip = "The address and a QR code, for a class."
    if render_dialog_button("Join", "joining", icon=":material/qr_code:", help=tooltip):
        _render_dialog()


def list_class_hosts(page_url: str) -> list[str]:
    """Return each host and port at which other computers can open `page_url`."""
    if not is_local_only(page_url):
        return [urlsplit(page_url).netloc]
    return [urlsplit(url).netloc for url in list_network_urls()]


def get_class_host() -> str | None:
    """Return the host selected in Join, or else the likeliest. It is None if the lab listens only on loopback."""
    hosts, selected = list_class_hosts(st.context.url or ""), st.session_state.get("class_host")
    return selected if selected in hosts else next(iter(hosts), None)


def build_class_link(experiment: Experiment, **parameters: str) -> str:
    """Return the link to `experiment` on this page, under the host that Join shows."""
    link = urlsplit(build_experiment_url(experiment, **parameters))
    return link._replace(netloc=get_class_host() or link.netloc).geturl()


@st.dialog("Join the lab", width="large", on_dismiss=lambda: close_dialog("joining"))
def _render_dialog() -> None:
    page_url, experiment = urlsplit(st.context.url or ""), get_run().experiment
    hosts, host = list_class_hosts(page_url.geturl()), get_class_host()
    if host is None:
        st.info(LOOPBACK_NOTICE)
        return
    if len(hosts) > 1:
        on_change = partial(st.session_state.__setitem__, "class_host")
        render_choice("This computer's networks", hosts, host, on_change, kind="segments", key="join_host")

    home_url = page_url._replace(netloc=host, path=st.get_option("server.baseUrlPath").strip("/")).geturl()
    st.html(f'<p class="lab-join" style="{URL_STYLE}">{escape(home_url)}</p>')
    link = build_class_link(experiment.with_settings({"projector": False}))
    qr_code, caption = (
        segno.make_qr(home_url),
        "This experiment's link is too long for a code, so this one opens the lab.",
    )
    with suppress(segno.DataOverflowError):
        qr_code, caption = segno.make_qr(link), "The code opens this very experiment."
    if experiment.is_private:
        caption = "The code holds your settings, but not your file. To give a class your data, use LOGREG_DATA."
    image_url = qr_code.png_data_uri(scale=8)
    st.html(f'<img src="{image_url}" alt="A QR code of {escape(link)}" style="{QR_CODE_STYLE}">')
    st.caption(caption, text_alignment="center")
