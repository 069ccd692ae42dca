"""The controls that all pages share, laid out as a sidebar, a projector toolbar or an embedded row."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import streamlit as st

from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, Experiment
from logreg.config.presets import PRESETS
from logreg.config.setting import Stage
from logreg.experiment.control_specs import explain_inactive_setting
from logreg.experiment.loading import READER_SETTINGS
from logreg.experiment.plain_descent import IGNORED_SETTINGS
from logreg.experiment.reference_results import get_bayes_accuracy
from logreg.formatting import truncate_text
from logreg.reporting.equation import describe_penalty
from logreg.ui.cloud_form import render_cloud_form
from logreg.ui.model.term_editor import render_term_switches
from logreg.ui.navigation import PAGES, render_page_link
from logreg.ui.query_string import build_link_parameters
from logreg.ui.session import get_run, get_session, load_experiment, update_settings
from logreg.ui.share import render_share_button
from logreg.ui.widgets.fields import render_multiple_choice, render_switch
from logreg.ui.widgets.markdown import escape_markdown
from logreg.ui.widgets.setting_controls import render_control, render_dataset_select, set_setting

MAIN_SETTINGS = ("learning_rate", "epochs")
SECONDARY_SETTINGS = ("batch_size", "optimizer", "momentum", "degree")
EMBEDDED_SETTINGS = (*MAIN_SETTINGS, "batch_size")
MODEL_SETTINGS = ("family", "degree", "standardize", "l2", "l1", "class_weight")
DESCENT_SETTINGS = (
    *MAIN_SETTINGS, "batch_size", "optimizer", "momentum", "decay", "init", "seed", "tolerance", "target_cost",
)  # fmt: skip


def render_sidebar() -> None:
    render_dataset_select("data")
    with st.container(key="main_sliders"):  # on a phone, app.css fixes these to the bottom of the viewport
        _render_controls(main_names := _select_main_settings(MAIN_SETTINGS))
    with st.container(key="secondary_controls"):
        _render_controls(secondary_names := _filter_active_settings(SECONDARY_SETTINGS))
    visible_names = main_names + secondary_names
    _render_page_sections()  # before the reset buttons, which would shift its fields
    _render_reset_buttons(visible_names)
    if (expander := st.expander("More settings", key="more_settings", on_change="rerun")).open:
        with expander:
            render_projector_switch()
            _render_more_settings(visible_names)
    render_share_button()


def render_embedded_controls() -> None:
    """Render the row of sliders that replaces the sidebar in an iframe."""
    names = get_run().experiment.projector_sliders
    if names == DEFAULT_EXPERIMENT.projector_sliders:  # an iframe is too narrow for the projector's five controls
        names = EMBEDDED_SETTINGS
    if visible_names := _select_main_settings(names):
        with st.container(horizontal=True, gap="medium"):
            _render_controls(visible_names)


def render_projector_controls() -> None:
    """Render the toolbar that replaces the sidebar in projector mode."""
    visible_names = _select_main_settings(get_run().experiment.projector_sliders)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="projector_row"):
        with st.container(horizontal=True, gap="medium", key="main_sliders"):
            _render_controls(visible_names)
        with st.container(horizontal=True, vertical_alignment="center", width="content", key="projector_buttons"):
            with st.popover("More"):
                _render_slider_picker()
                _render_page_sections()
                _render_reset_buttons(visible_names)
                _render_more_settings(visible_names)
            render_share_button()
            render_projector_switch()


def render_projector_switch() -> None:
    """Render the projector toggle. Turning it on replaces the default sliders with those of modified settings."""
    setting, experiment = SETTINGS["projector"], get_run().experiment
    slider_names, default_names = SETTINGS["projector_sliders"].choices, DEFAULT_EXPERIMENT.projector_sliders

    def set_projector(is_on: bool) -> None:
        update_settings(projector=is_on)
        if is_on and experiment.projector_sliders == default_names:
            modified = [name for name in slider_names if getattr(experiment, name) != getattr(DEFAULT_EXPERIMENT, name)]
            unmodified = [name for name in default_names if name not in modified]
            selected = modified + unmodified[: max(len(default_names) - len(modified), 0)]
            update_settings(projector_sliders=[name for name in slider_names if name in selected])

    render_switch(setting.label, experiment.projector, set_projector, key="projector", help=setting.help)


def _render_controls(names: Sequence[str]) -> None:
    for name in names:
        render_control(name)


def _select_main_settings(names: Sequence[str]) -> list[str]:
    """Return the active settings among `names`, and the penalties if the Weights view shows their effect."""
    is_weights_view = get_session().page == "Playground" and get_run().view == "weights"
    return _filter_active_settings([*names, "l1", "l2"] if is_weights_view else names)


def _filter_active_settings(names: Sequence[str]) -> list[str]:
    """Return the settings among `names` that affect the current page. Descent settings do not affect an exact fit."""
    page, run = get_session().page, get_run()
    if page == "Data":
        return []
    if page == "Your code":
        names = [name for name in names if name not in IGNORED_SETTINGS]
    is_exact_fit = page in ("Model", "Threshold") and run.experiment.fit == "exact"
    return [
        name
        for name in dict.fromkeys(names)
        if not explain_inactive_setting(name, run) and not (is_exact_fit and name in DESCENT_SETTINGS)
    ]


def _render_page_sections() -> None:
    """Render an expander for each group of controls that only some pages have."""
    run, page = get_run(), get_session().page
    has_clouds = page in ("Playground", "Data") and run.experiment.data == "gaussian"
    if has_clouds and (expander := st.expander("Clouds", key="clouds", on_change="rerun")).open:
        with expander:
            render_cloud_form(run)
    has_references = page in ("Playground", "Learning curve")
    if has_references and (expander := st.expander("Other classifiers", key="references", on_change="rerun")).open:
        with expander:
            render_control("reference_model", label="Compare with")
            if run.experiment.bayes_boundary or get_bayes_accuracy(run) is not None:
                render_control("bayes_boundary")


def _render_more_settings(visible_names: Collection[str]) -> None:
    """Render the active settings that are not in `visible_names`, and the presets."""
    run, page = get_run(), get_session().page
    displayed_run = run.report_run if page == "Model" else run
    for heading, group in (("Model", MODEL_SETTINGS), ("Training", DESCENT_SETTINGS)):
        if names := [name for name in _filter_active_settings(group) if name not in visible_names]:
            st.markdown(f"**{heading}**")
        for name in names:
            render_control(name)
            if name == "l2" and (caption := describe_penalty(displayed_run)):
                st.caption(caption)
        if heading == "Model" and page == "Playground":
            render_term_switches(run)
    if not run.dataset.is_binary and (family_hint := explain_inactive_setting("family", run)):
        st.caption(family_hint)
    _render_presets()


def _render_slider_picker() -> None:
    setting = SETTINGS["projector_sliders"]
    names_by_label = {label: name for name, label in setting.choices.items()}
    selected_labels = [setting.choices[name] for name in get_run().experiment.projector_sliders]
    on_change = partial(set_setting, "projector_sliders")
    render_multiple_choice(
        setting.label, names_by_label, selected_labels, on_change, kind="pills", key="projector_sliders"
    )


def _render_reset_buttons(visible_names: Collection[str]) -> None:
    """Render a reset button for each modified setting whose control is not in `visible_names`."""
    experiment = get_run().experiment
    defaults = _get_reset_values(experiment)
    hidden_names = [name for name in defaults if name not in visible_names]
    with st.container(horizontal=True, gap="xsmall", key="changed_settings"):
        for name in hidden_names:
            setting = SETTINGS[name]
            label = f"{setting.label}: {setting.format_value(getattr(experiment, name))}"
            if setting.is_list and setting.kind is not str:  # a list of numbers is unreadable in a label
                label = setting.label
            st.button(
                escape_markdown(truncate_text(label, 36)),
                key=f"reset {name}",
                icon=":material/close:",
                icon_position="right",
                help=f"Reset to {escape_markdown(setting.format_value(defaults[name]) or 'none')}",
                on_click=update_settings,
                kwargs={name: defaults[name]},
            )
        if len(hidden_names) > 1:
            st.button("Reset all", type="tertiary", on_click=update_settings, kwargs=defaults)


def _get_reset_values(experiment: Experiment) -> dict[str, Any]:
    """Return the data set's default for each modified setting that can be reset."""
    defaults = DEFAULT_EXPERIMENT.with_data(experiment.data)
    return {name: getattr(defaults, name) for name in experiment.get_non_default_settings() if _is_resettable(name)}


def _is_resettable(name: str) -> bool:
    """Return False for view settings, and for the interdependent data, column and class settings of the Data page."""
    setting = SETTINGS[name]
    if setting.stage <= Stage.ROWS:
        return setting.kind is not str and name not in ("added", "removed", *READER_SETTINGS)
    return setting.stage < Stage.VIEW


def _render_presets() -> None:
    """Render a button for each preset of this page, and a link for each of another page."""
    st.markdown("**Classic experiments**")
    for preset in PRESETS.values():
        title, description = preset.title, preset.description
        if PAGES[preset.page] == get_session().page:
            st.button(title, help=description, type="tertiary", on_click=load_experiment, args=[preset.experiment])
        else:
            parameters = build_link_parameters(preset.experiment)
            render_page_link(preset.page, title, help=description, query_params=parameters)
