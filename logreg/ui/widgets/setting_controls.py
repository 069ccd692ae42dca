"""Widgets generated from the settings' declarations."""

import json
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from logreg.charts.data_scenes import select_plotted_features
from logreg.charts.sampling import get_hidden_columns, select_model_axes
from logreg.charts.scene import compute_run_id
from logreg.config.course_files import COURSE_PREFIX, list_course_files
from logreg.config.data_settings import SOURCES, UPLOAD
from logreg.config.experiment import SETTINGS
from logreg.experiment import Run
from logreg.experiment.control_specs import build_slider_spec, explain_inactive_setting, get_control_stops
from logreg.experiment.rate_map import compute_rate_map, estimate_rate_map_seconds, get_rate_map_key
from logreg.experiment.run import is_too_large_to_preview
from logreg.server.scene_route import SceneTimeoutError, register_scene_source
from logreg.ui.session import get_run, get_session, update_settings
from logreg.ui.widgets.changes import mount_component
from logreg.ui.widgets.components import mount_slider
from logreg.ui.widgets.fields import render_choice, render_number_input, render_switch

CURRENT_VALUE: Any = object()
OVERRIDDEN_LABEL = "By hand"  # the displayed value of a setting that a drag has overridden
RATE_MAP_TIMEOUT_SECONDS = 3.0  # the map takes about 30 fits, and loads in the background


def render_control(name: str, value: Any = CURRENT_VALUE, *, buttons: bool = False, **widget_options: Any) -> None:
    """Render the widget of setting `name`, unless the setting has no effect on the run.

    `value` is displayed instead of the setting's own, such as the detected value of an unset setting. With `buttons`,
    choices are a row of segments instead of a select.
    """
    setting, run = SETTINGS[name], get_run()
    if explain_inactive_setting(name, run):
        return
    value = getattr(run.experiment, name) if value is CURRENT_VALUE else value
    arguments: dict[str, Any] = {"label": setting.label, "help": setting.help} | widget_options
    if setting.is_slider:
        render_slider(name, value, **arguments)
        return
    arguments |= {"key": name, "on_change": partial(set_setting, name)}
    if setting.choices:
        options = {setting.format_value(choice): choice for choice in get_control_stops(name)}
        selected = OVERRIDDEN_LABEL if run.experiment.is_overridden(name) else setting.format_value(value)
        render_choice(options=options, selected=selected, kind="segments" if buttons else "select", **arguments)
    elif setting.kind is bool:
        render_switch(is_on=value, **arguments)
    else:
        arguments.setdefault("step", 1)
        render_number_input(
            value=value, limits=(setting.low, setting.high), is_integer=setting.kind is int, **arguments
        )


def render_setting_choice(
    name: str, options: Mapping[str, Any] | Iterable[str], selected: str | None, **field_options: Any
) -> None:
    """Render a choice for setting `name`, whose options depend on the data. See `render_choice`."""
    defaults: dict[str, Any] = {"label": SETTINGS[name].label, "help": SETTINGS[name].help, "key": name}
    field_options.setdefault("on_change", partial(set_setting, name))
    render_choice(options=options, selected=selected, **defaults | field_options)


def set_setting(name: str, value: Any) -> None:
    update_settings(**{name: value})


def render_slider(
    name: str, value: Any, label: str, help: str | None, percent: bool = False, end: int | None = None
) -> None:
    """Render the slider of setting `name`. `end` is a maximum that the data imposes."""
    setting, run = SETTINGS[name], get_run()
    stops = setting.slider_stops if end is None else [*(stop for stop in setting.slider_stops if stop < end), end]
    spec = build_slider_spec(name, value, stops, percent) | {"label": label, "help": help or ""}
    if run.experiment.is_overridden(name):
        spec["value_label"] = OVERRIDDEN_LABEL
    if name == "learning_rate":
        spec["map"] = register_rate_map(run)
    mount_component(mount_slider, name, spec)


def register_rate_map(run: Run) -> dict[str, Any]:
    """Serve the learning-rate map of `run`. The browser requests it after the page, and when its number changes."""

    def build_rate_map(_settings: Mapping[str, Any], _known_chunk_ids: Collection[str]) -> str:
        if is_too_large_to_preview(run) or estimate_rate_map_seconds(run) > RATE_MAP_TIMEOUT_SECONDS:
            raise SceneTimeoutError
        return json.dumps({"zones": [vars(zone) for zone in compute_rate_map(run)]})

    secret = register_scene_source("rate map", build_rate_map, RATE_MAP_TIMEOUT_SECONDS)
    return {"secret": secret, "number": compute_run_id(get_rate_map_key(run.experiment))}


def render_drawing_menu(run: Run, *setting_names: str) -> None:
    """Render `render_drawing_options` in a popover, if there are any options."""
    axes, _ = _get_axis_options(run, is_model_plot=False)
    if (setting_names or axes) and (menu := st.popover("View", key="view_menu", on_change="rerun")).open:
        with menu:
            render_drawing_options(run, *setting_names)


def render_drawing_options(run: Run, *setting_names: str) -> None:
    """Render the controls of `setting_names`, and a feature select for each axis."""
    for name in setting_names:
        render_control(name, buttons=True)
    axes, features = _get_axis_options(run, is_model_plot="picture" in setting_names)

    def select_feature(axis: str, feature: str) -> None:
        """Plot `feature` on `axis`. If it is on the other axis, the two are swapped."""
        swapped_axes = {name: axes[axis] if current == feature else current for name, current in axes.items()}
        update_settings(**swapped_axes | {axis: feature})

    with st.container(horizontal=True):
        for axis, feature in axes.items():
            render_setting_choice(axis, features, feature, on_change=partial(select_feature, axis))


def _get_axis_options(run: Run, is_model_plot: bool) -> tuple[dict[str, str], list[str]]:
    """Return the feature on each axis, and the candidate features. Both are empty if there is no alternative."""
    X, plotted = run.dataset.X_train, select_plotted_features(run)
    if is_model_plot:
        X, plotted = X.drop(columns=list(get_hidden_columns(run))), list(select_model_axes(run))
    candidates = list(X.select_dtypes(X[plotted[0]].dtype.name)) if plotted else []
    if len(candidates) <= len(plotted):
        return {}, []
    return dict(zip(("across", "up"), plotted, strict=False)), candidates


def render_dataset_select(key: str) -> None:
    """Render a select of the session's upload, the course files and the built-in data sets."""
    current_source, (uploaded_file, _) = get_run().experiment.source, get_session().upload
    titles = {UPLOAD: f"Your file: {uploaded_file.name}"} if uploaded_file else {}
    course_sources = [COURSE_PREFIX + name for name in list_course_files()]
    if current_source.startswith(COURSE_PREFIX):  # it may have been deleted from the directory
        course_sources.append(current_source)
    titles |= {source: f"Course: {source.removeprefix(COURSE_PREFIX)}" for source in course_sources}
    titles |= {source: title for source, title in SOURCES.items() if source != UPLOAD}
    sources = {title: source for source, title in titles.items()}
    render_setting_choice("data", sources, titles[current_source], key=key, help="")
