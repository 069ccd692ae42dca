"""Registration and mounting of the custom Streamlit components."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import streamlit as st

from logreg.frontend import ASSET_URL_PREFIX
from logreg.frontend.assets import read_style_sheets
from logreg.paths import FRONTEND_DIRECTORY
from logreg.server.download_route import ContentFactory, register_download


def mount_player(**kwargs: Any) -> None:
    _get_component("player", "player/player.css")(**kwargs)


def mount_slider(**kwargs: Any) -> None:
    _get_component("slider")(**kwargs)


def mount_field(**kwargs: Any) -> None:
    _get_component("field")(**kwargs)


def mount_lesson(**kwargs: Any) -> None:
    _get_component("lesson", "lessons/lessons.css")(**kwargs)


def mount_tab_storage(**kwargs: Any) -> None:
    _get_component("tab_storage")(**kwargs)


def mount_page_menu() -> None:
    _get_component("page_menu")(key="page_menu")


def render_copy_link(link: str) -> None:
    """Render `link` with a copy button. The button of `st.code` fails over plain HTTP, as on a classroom LAN."""
    html = '<div><input readonly aria-label="Link to this experiment"><button aria-live="polite"></button></div>'
    _get_component("copy_link", "hosts/streamlit/copy_link.css", html=html, isolate_styles=True)(data=link, key="link")


def render_download_button(
    label: str, file_name: str, build_content: ContentFactory, help: str = "", width: str = "content"
) -> None:
    """Render a button that downloads `build_content()`. `file_name` must be unique on the page."""
    icon = '<svg aria-hidden="true" viewBox="0 0 16 16"><path d="M8 2v8M5 7l3 3 3-3M3 10v3h10v-3"/></svg>'
    progress_bar = '<progress aria-label="Building the file" hidden></progress>'
    html = f'<div><button type="button">{icon}<span></span></button>{progress_bar}</div><p role="alert"></p>'
    data = {"label": label, "help": help, "fileName": file_name, "secret": register_download(file_name, build_content)}
    mount = _get_component("download_button", "hosts/streamlit/download_button.css", html=html, isolate_styles=True)
    mount(data=data, key=f"download_{file_name}", width=width)


def render_page_button(label: str) -> None:
    """Render a button that activates the sibling page link. Both must be in a container keyed `page_button`."""
    _get_component("page_button", "hosts/streamlit/page_button.css", html="<button></button>")(
        data=label, width="content"
    )


def _get_component(
    name: str, *style_sheets: str, html: str | None = None, isolate_styles: bool = False
) -> Callable[..., Any]:
    """Return the mount function of the component whose script is `hosts/streamlit/<name>.js`."""
    return _register_component(
        st.runtime.get_instance().bidi_component_registry, name, style_sheets, html, isolate_styles
    )


@lru_cache  # `st.cache_resource` inspects the signature at every call, which took a fifth of a script run
def _register_component(
    registry: object, name: str, style_sheets: tuple[str, ...], html: str | None, isolate_styles: bool
) -> Callable[..., Any]:
    """Register a component. `registry` is only a cache key: each Streamlit runtime has its own."""
    script = (FRONTEND_DIRECTORY / "hosts" / "streamlit" / f"{name}.js").read_text("utf-8")
    return st.components.v2.component(
        f"logreg_{name}",
        html=html,
        css=read_style_sheets(*style_sheets) or None,
        js=script.replace("__ASSET_URL_PREFIX__", ASSET_URL_PREFIX),
        isolate_styles=isolate_styles,
    )
