"""The Race menu, and the bar of controls for several runs on one timeline."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from logreg.config.experiment import SETTINGS
from logreg.config.view_settings import MAX_PINS
from logreg.experiment import Run
from logreg.experiment.control_specs import explain_inactive_setting
from logreg.experiment.named_runs import NamedRun, is_race, list_named_runs
from logreg.experiment.races import build_race_settings, find_best_rate_settings
from logreg.paths import PACKAGE_DIRECTORY
from logreg.ui.playground.pin_controls import remove_pin, rename_pin, render_name_field
from logreg.ui.session import get_session, update_settings
from logreg.ui.widgets.setting_controls import render_control

MENU_KEY = "race_menu"
SINGLE_RUN_VIEWS = ("step", "hand")
SINGLE_RUN_TEXT = "This view shows one run. The others play on **Curves** and **Landscape**."


def render_race_menu(run: Run) -> None:
    """Render the menu whose buttons each start a race."""

    def start_race(name: str) -> None:
        update_settings(**build_race_settings(name))
        st.session_state[MENU_KEY] = False  # close the popover, which covers the chart

    setting = SETTINGS["race"]
    if (menu := st.popover(setting.label, icon=":material/sports_score:", key=MENU_KEY, on_change="rerun")).open:
        menu.caption(setting.help)
        for name, label in setting.choices.items():
            reason = explain_inactive_setting(name, run)
            menu.button(label, help=reason, disabled=bool(reason), width="stretch", on_click=start_race, args=[name])


def render_runs_bar(run: Run, has_time_axis: bool = True) -> bool:
    """Render the controls of the race or of the pins on the run's rows. Return whether there are any."""
    runs = list_named_runs(run, get_session().pins)
    if not runs and not run.experiment.race:
        return False
    with st.container(horizontal=True, vertical_alignment="center", key="runs_bar"):
        st.html(PACKAGE_DIRECTORY / "ui" / "playground" / "runs_bar.css")
        is_hidden = has_time_axis and run.experiment.view in SINGLE_RUN_VIEWS
        st.markdown(SINGLE_RUN_TEXT if is_hidden else _describe_runs(run, runs), width="stretch")
        if runs and has_time_axis and not is_hidden:
            render_control("count_updates")
        if is_race(runs) and _has_shared_rate(run):
            _render_rate_button(run)
        if runs:
            _render_run_editor(runs)
        if run.experiment.race:
            settings = build_race_settings(None)
            st.button("End race", key="end_race", icon=":material/close:", on_click=update_settings, kwargs=settings)
    return True


def _describe_runs(run: Run, runs: Sequence[NamedRun]) -> str:
    experiment = run.experiment
    if not experiment.race:
        return f"**{len(runs)} runs** on one timeline. The sliders move the one in bold."
    title = f"**Race: {SETTINGS['race'].format_value(experiment.race)}**"
    if reason := explain_inactive_setting(experiment.race, run):
        return f"{title} is paused. {reason}"
    if experiment.race == "learning_rate":
        return f"{title}. The rate's slider moves the run in bold."
    if not _has_shared_rate(run):
        return title
    rate = SETTINGS["learning_rate"].format_value(experiment.learning_rate)
    return f"{title}, each at its own rate." if experiment.race_rates else f"{title}, all at rate {rate}."


def _has_shared_rate(run: Run) -> bool:
    """Return whether the race's runs use a learning rate that is not the raced setting."""
    if run.experiment.race == "optimizer":  # even if the current run is Newton's method
        return True
    return run.experiment.race != "learning_rate" and not explain_inactive_setting("learning_rate", run)


def _render_rate_button(run: Run) -> None:
    if run.experiment.race_rates:
        st.button(
            "Same rate", help="Give every run the slider's rate.", on_click=update_settings, kwargs={"race_rates": ()}
        )
    elif st.button("Best rates", help="Give each run the rate at which it comes within 1% of the optimum soonest."):
        update_settings(**find_best_rate_settings(run))  # not in a callback, which has no progress bar
        st.rerun()


def _render_run_editor(runs: Sequence[NamedRun]) -> None:
    """Render a name field for each of `runs`, and a button that removes each of the session's pins."""
    pins = {pin.index: pin for pin in get_session().pins}
    if not (menu := st.popover("Edit runs", key="run_editor", on_change="rerun")).open:
        return
    for number, named in enumerate(runs, 1):
        pin = None
        rename: Callable[[str], None]
        if named.race_index is not None:
            key, rename = f"raced run {named.race_index}", partial(_rename_raced_run, named.race_index)
        elif named.pin_index is None:
            key, rename = "current run", _rename_current_run
        else:
            pin = pins[named.pin_index]
            key, rename = f"pin {pin.index}", partial(rename_pin, pin)
        with menu.container(horizontal=True, vertical_alignment="bottom"):
            render_name_field(key, f"Name of run {number}", named.custom_name, named.name, rename)
            if pin:
                st.button("Remove", key=f"remove {key}", on_click=remove_pin, args=[pin])


def _rename_current_run(name: str) -> None:
    update_settings(run_name=name)


def _rename_raced_run(race_index: int, name: str) -> None:
    names = [*get_session().pending_experiment.race_names, *[""] * MAX_PINS][:MAX_PINS]
    names[race_index] = name
    while names and not names[-1]:
        names.pop()
    update_settings(race_names=names)
