"""Form fields. Like the sliders and the player, they send numbered changes, and they show all text literally.

Streamlit's own input widgets are not used. The browser resends all their values with every request, so a request that
crosses a response reverts whatever that response sets.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import streamlit as st

from logreg.config.setting import parse_typed_number
from logreg.errors import DataError
from logreg.fingerprint import compute_fingerprint
from logreg.ui.session import get_session
from logreg.ui.widgets.changes import mount_component
from logreg.ui.widgets.components import mount_field
from logreg.ui.widgets.markdown import escape_markdown

SIGNIFICANT_DIGITS = 12
CONTENT_WIDTH_KINDS = ("segments", "switch", "checkbox")  # the others stretch


def render_choice(
    label: str,
    options: Mapping[str, Any] | Iterable[str],
    selected: str | None,
    on_change: Callable[[Any], object],
    *,
    kind: Literal["select", "segments", "menu", "tabs"] = "select",
    **field_options: Any,
) -> None:
    """Render a choice of one option. `on_change` receives the option, or its value if `options` is a mapping."""
    values = _to_mapping(options)

    def select_option(option: object) -> None:
        if isinstance(option, str) and option in values:  # the options may have changed since the user saw them
            on_change(values[option])

    _render_field(kind, label, selected, select_option, options=list(values), **field_options)


def render_multiple_choice(
    label: str,
    options: Mapping[str, Any] | Iterable[str],
    selected: Sequence[str],
    on_change: Callable[[list[Any]], object],
    *,
    kind: Literal["multiselect", "pills"] = "multiselect",
    parse_new_option: Callable[[str], Any] | None = None,
    max_selections: int | None = None,
    **field_options: Any,
) -> None:
    """Render a choice of several options. With `parse_new_option`, the user can also type one that is not listed."""
    values = _to_mapping(options)

    def select_options(submitted_options: object) -> None:
        if not isinstance(submitted_options, list):
            return
        new_values = []
        for option in list(dict.fromkeys(map(str, submitted_options)))[:max_selections]:
            if option in values:
                new_values.append(values[option])
            elif parse_new_option:
                new_values.append(parse_new_option(option))
        on_change(new_values)

    field_options |= {"accept_new_options": bool(parse_new_option), "max_selections": max_selections}
    _render_field(kind, label, list(selected), select_options, options=list(values), **field_options)


def render_switch(
    label: str,
    is_on: bool,
    on_change: Callable[[bool], object],
    *,
    kind: Literal["switch", "checkbox"] = "switch",
    **field_options: Any,
) -> None:
    _render_field(kind, label, bool(is_on), lambda value: on_change(value is True), **field_options)


def render_text_input(label: str, text: str, on_change: Callable[[str], object], **field_options: Any) -> None:
    _render_field("text", label, text, lambda value: on_change(str(value)), **field_options)


def render_number_input(
    label: str,
    value: float | None,
    on_change: Callable[[float], object],
    *,
    limits: tuple[float, float] = (-math.inf, math.inf),
    is_integer: bool = False,
    **field_options: Any,
) -> None:
    """Render a text input for a number, which may have a decimal comma. With `step`, it has buttons that change it."""
    low, high = limits

    def submit_text(text: str) -> None:
        number = parse_typed_number(text)
        if not low <= number <= high or (is_integer and not number.is_integer()):
            raise DataError(f"Type a {'whole number' if is_integer else 'number'} from {low:,.12g} to {high:,.12g}.")
        on_change(number)

    field_options |= {name: limit for name, limit in (("low", low), ("high", high)) if math.isfinite(limit)}
    render_text_input(label, "" if value is None else f"{value:.{SIGNIFICANT_DIGITS}g}", submit_text, **field_options)


def use_view_state[T](
    key: str, default: T, is_valid: Callable[[T], bool] = lambda _: True
) -> tuple[T, Callable[[T], None]]:
    """Return the value and the setter of a field that is not a setting. An unset or invalid value is `default`."""
    values = get_session().view_state
    value = values[key] if key in values and is_valid(values[key]) else default
    return value, partial(values.__setitem__, key)


def render_view_choice(label: str, options: Sequence[str], default: str | None = None, **field_options: Any) -> str:
    """Render a choice that is not a setting, and return the selected option, which is reset if `options` change."""
    selected, select = use_view_state(compute_fingerprint(label, options, default), default or options[0])
    render_choice(label, options, selected, select, **field_options)
    return selected


def release_unused_fields() -> None:
    """Drop the callbacks of fields that are gone, since they reference their data. Call it after each complete page."""
    session = get_session()
    for key in session.field_callbacks.keys() - session.rendered_field_keys:
        session.field_callbacks.pop(key, None)
    session.rendered_field_keys = set()


def _to_mapping(options: Mapping[str, Any] | Iterable[str]) -> Mapping[str, Any]:
    return options if isinstance(options, Mapping) else {option: option for option in options}


def _render_field(
    kind: str,
    label: str,
    value: Any,
    on_submit: Callable[[object], object],
    *,
    key: str | None = None,
    width: int | str | None = None,
    **spec: Any,
) -> None:
    """Mount a field. `spec` has further members of `FieldSpec` in frontend/types.d.ts.

    `key` defaults to `label`, and cannot contain two consecutive underscores. `on_submit` must be idempotent. If it
    raises `DataError`, a toast reports it, and the field returns to `value`.
    """

    def submit_value(submitted_value: object) -> None:
        try:
            on_submit(submitted_value)
        except DataError as error:
            st.toast(f"**{escape_markdown(label)}**: {escape_markdown(error)}", duration="long")

    key = key or label
    session = get_session()
    session.field_callbacks[key] = submit_value
    session.rendered_field_keys.add(key)
    width = width or ("content" if kind in CONTENT_WIDTH_KINDS else "stretch")
    mount_component(partial(mount_field, width=width), key, spec | {"kind": kind, "label": label, "value": value})
