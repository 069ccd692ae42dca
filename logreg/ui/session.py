"""Session state: the pending and the committed experiment, and their loading from the URL's query string."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from secrets import token_hex
from threading import RLock
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from logreg.config.course_files import COURSE_PREFIX, load_course_file
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import DATA_DEPENDENT_DEFAULTS, SETTINGS, Experiment, list_setting_names
from logreg.config.link_packing import (
    list_omitted_parameters,
    unpack_parameters,
)
from logreg.config.links import PIN_PARAMETERS, ParameterError, parse_query_parameters
from logreg.config.presets import PRESETS
from logreg.config.setting import Stage
from logreg.config.view_settings import MAX_PINS
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.link_loading import (
    find_wrong_weight_counts,
    load_linked_pins,
    load_linked_run,
)
from logreg.experiment.loading import validate_data
from logreg.experiment.named_runs import assign_pin_names
from logreg.experiment.pins import Pin
from logreg.experiment.reducer import (
    EventHandler,
    InputState,
    add_notices,
    apply_change,
    apply_settings,
    remove_lesson_settings,
    select_new_changes,
    set_experiment,
)
from logreg.fingerprint import compute_fingerprint
from logreg.formatting import format_list
lazy from logreg.lessons import load_catalog

_PRESET_EXPERIMENTS = [preset.experiment for preset in PRESETS.values()]
_URL_KEY_SALT = token_hex()


@dataclass(frozen=True)
class RejectedChange:
    """An experiment that failed validation, with the error message."""

    experiment: Experiment
    message: str


@dataclass
class Session:
    """The state of one browser tab."""

    input: InputState
    run: Run
    page: str = ""  # the title
    has_page_changed: bool = False  # in this script run
    has_seen_lesson: bool = False
    rejected_change: RejectedChange | None = None  # if the latest change was rejected
    is_upload_missing: bool = False  # the URL refers to an upload that the session lacks, and nothing has changed since
    pins: list[Pin] = field(default_factory=list)
    upload: tuple[DataFile | None, DataFile | None] = (None, None)  # training and test file, even if not in use
    upload_settings: dict[str, Any] = field(default_factory=dict)  # restored when the upload is selected again
    upload_settings_history: dict[str, dict[str, Any]] = field(default_factory=dict)  # by the URL's `choices` key
    link_errors: list[ParameterError] = field(default_factory=list)  # shown until the experiment or the page changes
    link_warning: str = ""  # about what the URL has no room for; it is displayed once
    event_handlers: dict[str, dict[str, EventHandler]] = field(default_factory=dict)  # by component key, then type
    field_callbacks: dict[str, Callable[[object], None]] = field(default_factory=dict)  # by component key
    rendered_field_keys: set[str] = field(default_factory=set)  # since the last complete page
    view_state: dict[str, Any] = field(default_factory=dict)  # the values of fields that are not settings
    input_lock: RLock = field(default_factory=RLock)  # a cancelled script run overlaps with its successor

    @property
    def pending_experiment(self) -> Experiment:
        """The experiment with all input applied. `commit_pending_experiment` validates it and moves it to `run`."""
        return self.input.experiment

    @pending_experiment.setter
    def pending_experiment(self, experiment: Experiment) -> None:
        with self.input_lock:
            self.input = replace(self.input, experiment=experiment)

    @property
    def free_pin_indices(self) -> list[int]:
        used_indices = {pin.index for pin in self.pins}
        return [index for index in range(MAX_PINS) if index not in used_indices]

    def add_pin(self, pin: Pin) -> None:
        """Add `pin`, replacing any pin with the same index."""
        other_pins = [other for other in self.pins if other.index != pin.index]
        self.pins = sorted([*other_pins, pin], key=lambda pin: pin.index)


def get_session() -> Session:
    """Return the current session's state, which the first call initialises from the URL."""
    if "session" not in st.session_state:
        errors: list[ParameterError] = []
        parameters = unpack_parameters(st.query_params, errors.append)
        run, pins = load_linked_run(parameters, errors.append), load_linked_pins(parameters, errors.append)
        # Numbering starts at the time in milliseconds, so a restarted server ignores changes from before the restart.
        state = InputState(run.experiment, last_change_number=time.time_ns() // 10**6)
        state = replace(state, lesson_experiment=_find_lesson_experiment(run.experiment))
        session = Session(state, run, is_upload_missing=_is_upload_url(), pins=pins, link_errors=errors)
        st.session_state.session = session
        if (source := st.query_params.get("data", "")).startswith(COURSE_PREFIX) and source != run.experiment.source:
            update_settings(data=source)  # the file is missing or invalid, and the rejected change reports why
            session.link_errors = [error for error in errors if error.name != "data"]
    return st.session_state.session


def _find_lesson_experiment(experiment: Experiment) -> Experiment | None:
    """Return the experiment of the lesson step that a link loaded last. An unrevealed step has not been loaded."""
    if experiment.lesson is None or (lesson := load_catalog().lessons.get(experiment.lesson)) is None:
        return None
    step_number = experiment.lesson_step if experiment.revealed else max(experiment.lesson_step - 1, 1)
    return lesson.steps[:step_number][-1].experiment


def get_run() -> Run:
    """Return the run of the committed experiment, whose data is valid."""
    return get_session().run


def get_named_pins() -> list[Pin]:
    """Return the session's pins, each named by how it differs from the current run."""
    session = get_session()
    return assign_pin_names(session.run, session.pins)


def load_experiment(experiment: Experiment) -> None:
    """Replace the pending experiment. The session retains its upload while other data is in use."""
    session = get_session()
    with session.input_lock:
        _store_input(session, set_experiment(session.input, experiment))
        session.rejected_change, session.is_upload_missing = None, False


def update_settings(**settings: Any) -> None:
    """Apply `settings` to the pending experiment. Call it from a widget's callback, which runs before the page."""
    session = get_session()
    with session.input_lock:
        if settings.get("data") == UPLOAD:
            file, test_file = session.upload
            experiment = replace(remove_lesson_settings(session.input), file=file, test_file=test_file)
            load_experiment(experiment.with_user_changes(session.upload_settings | settings))
        else:
            _store_input(session, apply_settings(session.input, settings))


def update_input(handler: EventHandler, value: Any) -> None:
    """Apply the pure `handler` to the session's input and `value`. Call it from a widget's callback."""
    session = get_session()
    with session.input_lock:
        _store_input(session, handler(session.input, value))


def apply_pending_changes() -> None:
    """Apply the numbered changes that the components have sent. It is idempotent.

    A field's callback runs before its change is counted, so one that a newer script run cancels is called again.
    """
    session = get_session()
    component_states = [st.session_state.get(key) or {} for key in tuple(session.event_handlers)]
    changes = [change for component_state in component_states for change in component_state.get("changes") or ()]
    with session.input_lock:
        for change in select_new_changes(session.input, changes):
            if (event := change.get("event")) and (callback := session.field_callbacks.get(event["component"])):
                callback(event["value"])
            _store_input(session, apply_change(session.input, change, session.event_handlers))


def pop_notices() -> tuple[str, ...]:
    """Return the notices that have not been displayed, and clear them."""
    session = get_session()
    with session.input_lock:
        notices, session.input = session.input.notices, replace(session.input, notices=())
    return notices


def _store_input(session: Session, state: InputState) -> None:
    """Store the reducer's result. Streamlit can cancel a script run at any `st.session_state` access, so make none."""
    experiment, previous = state.experiment, session.pending_experiment
    if experiment is not previous:
        session.rejected_change, session.is_upload_missing = None, False
        if session.link_errors and experiment.truncate_to_stage(Stage.VIEW) != previous.truncate_to_stage(Stage.VIEW):
            session.link_errors = []
    if experiment.data != UPLOAD and (experiment.file, experiment.test_file) != session.upload:
        experiment = replace(experiment, file=session.upload[0], test_file=session.upload[1])
    if state.error:
        session.rejected_change = RejectedChange(experiment, state.error)
    session.input = replace(state, experiment=experiment, error=None)


def commit_pending_experiment(page: str) -> None:
    """Make the pending experiment the session's run, or roll it back if its data is invalid."""
    session = get_session()
    apply_pending_changes()  # Streamlit does not repeat the callbacks of a request that it has cancelled
    if is_history_navigation():
        _restore_history_entry()
    elif page != session.page:
        _apply_page_link()
    session.has_page_changed = session.page not in ("", page)
    if session.has_page_changed:
        session.rejected_change, session.link_errors = None, []
    session.page = page
    if page == "Lessons":  # a lesson has its own data
        session.is_upload_missing = False
    _reload_course_file()
    _reset_mismatched_weights()
    experiment = session.pending_experiment
    run, rejected_change = Run(experiment, session.run.cache), session.rejected_change
    try:
        validate_data(run)
    except DataError as error:
        rejected_change = RejectedChange(experiment, str(error))
        run = Run(session.run.experiment, session.run.cache)
    session = get_session()  # a cancellation point, so that an outdated script run cannot overwrite a newer change
    with session.input_lock:
        session.run, session.rejected_change = run, rejected_change
        if session.pending_experiment is experiment and run.experiment is not experiment:
            session.input = replace(session.input, experiment=run.experiment, notices=())
    if session.pending_experiment.is_private:
        _store_upload()


def _reset_mismatched_weights() -> None:
    """Reset dragged weights, with a notice, if the model now has more or fewer, as when a collinear term drops out."""
    session = get_session()
    experiment = session.pending_experiment
    if names := find_wrong_weight_counts(Run(experiment, session.run.cache)):
        labels = format_list([SETTINGS[name].label for name in names])
        notice = f"The model now has other terms, so that also reset {labels}. The browser's Back button undoes it."
        with session.input_lock:
            if session.pending_experiment is experiment:
                session.input = add_notices(replace(session.input, experiment=experiment.reset_settings(names)), notice)


def _store_upload() -> None:
    """Record the pending experiment's files, and the settings that depend on them."""
    session = get_session()
    experiment = session.pending_experiment
    if experiment.file is not session.upload[0]:
        session.upload_settings_history.clear()
    session.upload = experiment.file, experiment.test_file
    names = (*list_setting_names(Stage.TABLE, Stage.ROWS), *DATA_DEPENDENT_DEFAULTS)
    session.upload_settings = {name: getattr(experiment, name) for name in names}
    session.upload_settings_history[compute_upload_settings_key()] = session.upload_settings


def _reload_course_file() -> None:
    """Reload the course file if it has changed on disk. An invalid version is rejected, and the loaded one retained."""
    session = get_session()
    experiment = session.pending_experiment
    if experiment.file is None or not experiment.source.startswith(COURSE_PREFIX):
        return
    try:
        if (file := load_course_file(experiment.file.name)) != experiment.file:
            run = Run(replace(experiment, file=file, removed=()), session.run.cache)
            validate_data(run)
            get_session().pending_experiment = run.experiment
    except DataError as error:
        session.rejected_change = RejectedChange(experiment, f"The course's file has changed. {error}")


def _apply_page_link() -> None:
    """Load the preset or the lesson in the URL, if a link from another page refers to one."""
    experiment = parse_query_parameters(unpack_parameters(st.query_params))
    if experiment in _PRESET_EXPERIMENTS:
        load_experiment(experiment)
    elif experiment.lesson and experiment.lesson != get_session().pending_experiment.lesson:
        update_settings(lesson=experiment.lesson, lesson_step=1, revealed=False)


def _restore_history_entry() -> None:
    """Load the URL's experiment and pins after Back or Forward. An upload's settings and pins come from the session."""
    session = get_session()
    errors: list[ParameterError] = []
    parameters = unpack_parameters(st.query_params, errors.append)
    with session.input_lock:
        load_experiment(experiment := parse_query_parameters(parameters, errors.append))
        session.input = replace(session.input, lesson_experiment=_find_lesson_experiment(experiment))
    if _is_upload_url() and session.pending_experiment.file:
        settings = session.upload_settings_history.get(st.query_params.get("choices", ""), session.upload_settings)
        load_experiment(session.pending_experiment.with_settings(settings))
    session.is_upload_missing = _is_upload_url() and not session.pending_experiment.file
    pins = {PIN_PARAMETERS[pin.index]: pin for pin in session.pins}
    omitted_names = list_omitted_parameters(parameters)
    unlinked_pins = {name: pin for name, pin in pins.items() if pin.experiment.is_private or name in omitted_names}
    session.pins = load_linked_pins(parameters, errors.append)
    session.link_errors = [error for error in errors if error.name not in unlinked_pins]
    for pin in unlinked_pins.values():
        session.add_pin(pin)


def compute_upload_settings_key() -> str:
    """Return the URL's key for `upload_settings`. It is salted, so that it cannot confirm a guessed column name."""
    return compute_fingerprint(_URL_KEY_SALT, get_session().upload_settings)


def _is_upload_url() -> bool:
    return st.query_params.get("data") == UPLOAD


def is_history_navigation() -> bool:
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation
