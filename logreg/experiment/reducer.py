"""The pure reducer that applies user input. `frontend/controls/change_queue.js` is the protocol's client.

The browser numbers every change, and resends it until a page acknowledges that number. The reducer applies each number
once and in order, so no change is lost or duplicated, whichever requests are delayed or cancelled.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NotRequired, TypedDict

from logreg.config.data_settings import SOURCES
from logreg.config.experiment import SETTINGS, Experiment, list_setting_names
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.formatting import format_list

MANUAL_EDITS = ("means", "spreads", "correlations", "added", "removed")
SPLIT_SETTINGS = ("test_share", "stratify", "noise")  # these can move an erased row into the test set


class Event(TypedDict):
    component: str  # the key of the component that emitted it
    type: str
    value: Any


class Change(TypedDict):
    """New settings, or an event. With an event, `settings` is only what the browser shows until the page answers."""

    number: int
    settings: dict[str, Any]
    event: NotRequired[Event]


@dataclass(frozen=True)
class InputState:
    """Everything that input can change. It is replaced as one value, together with `last_change_number`."""

    experiment: Experiment
    last_change_number: int = 0
    brush: int | None = None  # a class index or ERASER; None until one is selected
    paused_epoch: float | None = None
    selected_row: tuple[str, int] | None = None  # in the influence plot: the title of its data, and its index
    experiment_before_lessons: Experiment | None = None  # on an upload
    lesson_experiment: Experiment | None = None  # of the step that was loaded last, until other data is selected
    edited_experiments: tuple[Experiment, ...] = ()  # with manual edits, at most one for each source not in use
    notices: tuple[str, ...] = ()  # not yet displayed
    error: str | None = None  # why a change was rejected


type EventHandler = Callable[[InputState, Any], InputState]


def select_new_changes(state: InputState, changes: Iterable[Change]) -> list[Change]:
    """Return each change above `state.last_change_number` once, in order."""
    new_changes = {change["number"]: change for change in changes if change["number"] > state.last_change_number}
    return [new_changes[number] for number in sorted(new_changes)]


def apply_change(state: InputState, change: Change, handlers: Mapping[str, Mapping[str, EventHandler]]) -> InputState:
    """Apply `change`, and record its number. `handlers` is by component, then by type of event."""
    if (event := change.get("event")) is None:
        state = apply_settings(state, change["settings"])
    elif handler := handlers.get(event["component"], {}).get(event["type"]):
        state = handler(state, event["value"])
    return replace(state, last_change_number=change["number"])


def apply_settings(state: InputState, settings: Mapping[str, Any]) -> InputState:
    """Change `settings`, with a notice of any side effect. An invalid value sets `error` and changes nothing."""
    previous = state.experiment
    try:
        experiment = (remove_lesson_settings(state) if "data" in settings else previous).with_user_changes(settings)
    except DataError as error:
        return replace(state, error=str(error))
    if "data" in settings:
        return set_experiment(state, _restore_manual_edits(state, experiment).with_settings(_remove_data_key(settings)))
    return add_notices(set_experiment(state, experiment), *_describe_side_effects(previous, experiment, settings))


def set_experiment(state: InputState, experiment: Experiment) -> InputState:
    """Replace the experiment. Manual edits of the previous source are stored until that source is selected again."""
    previous, stored = state.experiment, state.edited_experiments
    if _has_manual_edits(experiment):
        stored = _filter_out_source(stored, experiment.source)
    # An upload's edits are stored with its other settings, by `ui/session.py`.
    if previous.source != experiment.source and _has_manual_edits(previous) and not previous.is_private:
        stored = (*_filter_out_source(stored, previous.source), previous)
        title = SOURCES.get(previous.source, previous.source)
        state = add_notices(state, f"Your changes to {title} are kept. Choose it under Data set to return to them.")
    if state.lesson_experiment and state.lesson_experiment.source == previous.source != experiment.source:
        state = replace(state, lesson_experiment=None)
    return replace(state, experiment=experiment, edited_experiments=stored, error=None)


def remove_lesson_settings(state: InputState) -> Experiment:
    """Return the experiment from which other data starts: each value that a lesson's step has set is reset."""
    experiment, lesson_experiment = state.experiment, state.lesson_experiment
    if lesson_experiment is None or lesson_experiment.source != experiment.source:
        return experiment
    lesson_settings = _remove_data_key(lesson_experiment.get_non_default_settings())
    return experiment.reset_settings(
        name for name, value in lesson_settings.items() if getattr(experiment, name) == value
    )


def add_notices(state: InputState, *notices: str) -> InputState:
    return replace(state, notices=tuple(dict.fromkeys((*state.notices, *notices))))


def _has_manual_edits(experiment: Experiment) -> bool:
    return any(getattr(experiment, name) for name in MANUAL_EDITS)


def _filter_out_source(experiments: Iterable[Experiment], source: str) -> tuple[Experiment, ...]:
    return tuple(experiment for experiment in experiments if experiment.source != source)


def _remove_data_key(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name != "data"}


def _restore_manual_edits(state: InputState, experiment: Experiment) -> Experiment:
    """Restore the edits stored for `experiment`'s source, with the table and the split that they were made on."""
    for edited in state.edited_experiments:
        if (
            edited.source == experiment.source
            and edited.truncate_to_stage(Stage.TABLE).file == experiment.truncate_to_stage(Stage.TABLE).file
        ):
            return experiment.with_settings(
                {name: getattr(edited, name) for name in list_setting_names(Stage.TABLE, Stage.ROWS)}
            )
    return experiment


def _describe_side_effects(previous: Experiment, experiment: Experiment, settings: Mapping[str, Any]) -> list[str]:
    changed = [name for name in SETTINGS if getattr(experiment, name) != getattr(previous, name)]
    reset_labels = [SETTINGS[name].label for name in changed if name not in settings]
    notices = []
    if reset_labels:
        notices.append(f"That also reset {format_list(reset_labels)}. The browser's Back button undoes it.")
    if experiment.removed and set(changed).intersection(SPLIT_SETTINGS):
        notices.append("The split has changed. An erased point that is now a test row is shown again.")
    return notices
