"""Controls that pin a run, and rename, load or remove a pin."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from logreg.config.experiment import Experiment, list_setting_names
from logreg.config.setting import Stage
from logreg.config.view_settings import MAX_PINS, MAX_RUN_NAME_LENGTH
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.pins import Pin
from logreg.formatting import truncate_text
from logreg.ui.session import get_named_pins, get_session, load_experiment, update_settings
from logreg.ui.widgets.fields import render_text_input
from logreg.ui.widgets.markdown import escape_markdown


def render_pin_button(run: Run) -> None:
    pins = get_session().pins
    current_pin = next((pin for pin in pins if pin.has_same_settings(run.experiment)), None)

    def toggle_pin() -> None:
        if current_pin:
            remove_pin(current_pin)
        elif free_indices := get_session().free_pin_indices:
            with suppress(DataError):  # the page reports why the run cannot be trained
                get_session().add_pin(Pin.from_index(free_indices[0], run))
                if run.experiment.run_name:  # the name now belongs to the pin
                    update_settings(run_name="")

    is_full = len(pins) >= MAX_PINS and not current_pin
    st.button(
        "Unpin" if current_pin else "Pin",
        icon=":material/keep:",
        help="No pin is left: remove one under Edit runs, or on the Compare page."
        if is_full
        else "Keep this run, to play beside the next ones.",
        on_click=toggle_pin,
        disabled=is_full,
    )


def render_pin_menus() -> None:
    for pin in get_named_pins():
        # Without the key, the next pin's popover would inherit the open state of a removed pin's.
        with st.container(key=f"menu of pin {pin.index}", width="content"), st.popover(escape_markdown(pin.name)):
            render_name_field(f"pin {pin.index}", "Name", pin.experiment.run_name, pin.name, partial(rename_pin, pin))
            st.button("Load its settings", key=f"load pin {pin.index}", on_click=_load_pin, args=[pin])
            st.button("Remove it", key=f"remove pin {pin.index}", on_click=remove_pin, args=[pin])


def render_name_field(key: str, label: str, name: str, placeholder: str, rename: Callable[[str], None]) -> None:
    """Render the input of a run's `name`. While it is empty, the run has the generated name `placeholder`."""
    render_text_input(
        label, truncate_text(name, MAX_RUN_NAME_LENGTH), lambda text: rename(text[:MAX_RUN_NAME_LENGTH]),
        key=f"name of {key}", placeholder=placeholder, max_length=MAX_RUN_NAME_LENGTH,
    )  # fmt: skip


def rename_pin(pin: Pin, name: str) -> None:
    pins = get_session().pins
    pins[:] = [
        replace(other, experiment=replace(other.experiment, run_name=name)) if other.model is pin.model else other
        for other in pins
    ]


def remove_pin(pin: Pin) -> None:
    """Remove `pin`. It is idempotent, since a second click can arrive before the button is removed."""
    pins = get_session().pins
    pins[:] = [other for other in pins if other.model is not pin.model]  # a renamed copy has the same model


def _load_pin(pin: Pin) -> None:
    """Load the pin's experiment, except for view settings, and except for its data if that would replace an upload."""
    files = {pin.experiment.file, pin.experiment.test_file}
    if pin.experiment.is_private and not set(get_session().upload) - {None} <= files:
        st.toast("This pin was trained on other files. Its training settings now apply to the data in use.")
        update_settings(**_get_stage_settings(pin.experiment, Stage.TRAINING, Stage.DECISION))
    else:
        view_settings = _get_stage_settings(get_session().pending_experiment, Stage.LEARNING_CURVE, Stage.VIEW)
        load_experiment(pin.experiment.with_settings(view_settings))


def _get_stage_settings(experiment: Experiment, *stages: Stage) -> dict[str, Any]:
    return {name: getattr(experiment, name) for name in list_setting_names(*stages)}
