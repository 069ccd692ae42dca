"""The runs that share a timeline: the current run, and either its race or the pins on its rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from logreg.config.experiment import SETTINGS, Experiment, list_setting_names
from logreg.config.setting import Stage
from logreg.config.view_settings import MAX_RUN_NAME_LENGTH, PIN_LETTERS
from logreg.experiment.control_specs import NEWTON_INACTIVE_REASONS
from logreg.experiment.pins import CURRENT_MODEL_NAME, Pin
from logreg.experiment.races import list_race_experiments
from logreg.experiment.run import Resolution, Run
from logreg.formatting import format_count, truncate_text

CURRENT_RUN_NAME = "This run"
PREVIEW_RESOLUTION = Resolution(max_steps=110)  # a drag evaluates every step of every run of a race
RESERVED_NAMES = (CURRENT_MODEL_NAME, "differs")  # other columns of the tables that have one for each pin
LEADING_SETTINGS = ("optimizer", "standardize", "batch_size")
NAMED_SETTINGS = tuple(
    dict.fromkeys((*LEADING_SETTINGS, *list_setting_names(Stage.TRAINING, Stage.DECISION, Stage.ROWS, Stage.TABLE)))
)
# By setting, the template of a value, and the text of None, False or an empty list.
TEMPLATES = {
    "optimizer": ("{}", ""),
    "family": ("{}", ""),
    "learning_rate": ("rate {}", ""),
    "batch_size": ("batch {}", "all rows"),
    "standardize": ("standardised", "not standardised"),
    "l1": ("L1 {}", ""),
    "l2": ("L2 {}", ""),
    "class_weight": ("balanced", "unweighted"),
    "dropped": ("without {}", "all terms"),
    "interactions": ("with {}", "no products"),
    "start": ("dragged start", ""),
    "means": ("moved clouds", ""),
    "spreads": ("stretched clouds", ""),
    "correlations": ("tilted clouds", ""),
    "added": ("painted", "unpainted"),
    "removed": ("rows erased", ""),
}


@dataclass(frozen=True, eq=False)
class NamedRun:
    name: str
    run: Run
    pin_index: int | None = None  # selects the line style; None for the current run
    race_index: int | None = None  # of its raced value
    custom_name: str = ""  # empty if `name` is generated

    @property
    def is_current(self) -> bool:
        return self.pin_index is None

    @property
    def fixed_threshold(self) -> float | None:
        """A pin's own threshold, or None for a run of a race, which follows the threshold control."""
        return self.run.experiment.threshold if self.race_index is None else None


def list_named_runs(run: Run, pins: Sequence[Pin] = ()) -> list[NamedRun]:
    """Return the runs in display order, or an empty list if `run` is alone. A race takes the place of `pins`."""
    runs = _list_race_runs(run) or [NamedRun("", run), *_list_pinned_runs(run, pins)]
    if len(runs) == 1:
        return []
    experiments = [named.run.experiment for named in runs]
    names = _make_unique_names(_generate_run_names(experiments), [named.pin_index for named in runs])
    # The current run keeps its identity, so that its cached properties are computed once.
    return [
        replace(named, name=name, custom_name=named.run.experiment.run_name, run=run if named.is_current else named.run)
        for named, name in zip(runs, names, strict=True)
    ]


def is_race(runs: Sequence[NamedRun]) -> bool:
    return any(named.race_index is not None for named in runs)


def assign_pin_names(run: Run, pins: Sequence[Pin]) -> list[Pin]:
    """Return `pins` with unique names. Those on the rows of `run` are named as on its timeline."""
    drawn_pins = [pin for pin in pins if pin.has_same_rows(run)]
    current_name, *drawn_names = _generate_run_names([run.experiment, *(pin.experiment for pin in drawn_pins)])
    names_by_pin = dict(zip(drawn_pins, drawn_names, strict=True))
    names = [
        names_by_pin[pin] if pin in names_by_pin else _generate_run_names([run.experiment, pin.experiment])[1]
        for pin in pins
    ]
    _, *names = _make_unique_names([current_name, *names], [None, *(pin.index for pin in pins)])
    return [replace(pin, name=name) for pin, name in zip(pins, names, strict=True)]


def create_race_pins(run: Run) -> list[Pin]:
    """Train and return the pins of the race, which exclude `run` itself."""
    return [
        replace(Pin.from_run(named.name, named.run), index=named.pin_index)
        for named in list_named_runs(run)
        if named.pin_index is not None
    ]


def _list_race_runs(run: Run) -> list[NamedRun]:
    """Return a run for each raced value. The current run replaces an equal one, or else is added."""
    runs, trained_settings = [], run.experiment.truncate_to_stage(Stage.TRAINING)
    resolution = run.resolution if run.preview_base is None else PREVIEW_RESOLUTION
    # A drag of the raced setting keeps its own row as it passes a raced value, so that the panes keep their height.
    name, base = run.experiment.race, (run.preview_base or run).experiment
    is_raced_value_dragged = name is not None and getattr(base, name) != getattr(run.experiment, name)
    for index, experiment in enumerate(list_race_experiments(run)):
        is_current = not is_raced_value_dragged and experiment.truncate_to_stage(Stage.TRAINING) == trained_settings
        is_full_batch = (experiment.batch_size or 0) >= len(run.dataset.y_train)
        if experiment.race == "batch_size" and is_full_batch and not is_current:  # it would repeat "all rows"
            continue
        race_run = replace(run, experiment=experiment, cache_namespace=f"pin {index}", resolution=resolution)
        runs.append(NamedRun("", race_run, None if is_current else index, index))
    if runs and not any(named.is_current for named in runs):
        runs.insert(0, NamedRun("", run))
    if name in ("learning_rate", "batch_size"):
        runs.sort(key=lambda named: getattr(named.run.experiment, name) or math.inf)  # None means all rows
    return runs


def _list_pinned_runs(run: Run, pins: Sequence[Pin]) -> list[NamedRun]:
    """Return the runs of the pins on the rows of `run`, with its learning curve and view settings."""
    names = set(list_setting_names(Stage.LEARNING_CURVE, Stage.VIEW)) - {"run_name"}
    settings = {name: getattr(run.experiment, name) for name in names}
    return [
        NamedRun(
            "",
            replace(run, experiment=replace(pin.experiment, **settings), cache_namespace=f"pin {pin.index}"),
            pin.index,
        )
        for pin in pins
        if pin.has_same_rows(run)
    ]


def _make_unique_names(names: Sequence[str], pin_indices: Sequence[int | None]) -> list[str]:
    """Fill in the empty `names`, and append the pin's letter to one that is already in use."""
    unique_names: list[str] = []
    for name, pin_index in zip(names, pin_indices, strict=True):
        fallback = CURRENT_RUN_NAME if pin_index is None else f"Pin {PIN_LETTERS[pin_index]}"
        unique_name = name or fallback
        while unique_name in (*unique_names, *RESERVED_NAMES):
            unique_name += f" ({fallback})"
        unique_names.append(unique_name)
    return unique_names


def _generate_run_names(experiments: Sequence[Experiment]) -> list[str]:
    """Return each experiment's `run_name` or else its values of the settings that differ, which may be empty."""
    parts: list[list[str]] = [[] for _ in experiments]
    for name in NAMED_SETTINGS:
        values = {index: getattr(item, name) for index, item in enumerate(experiments) if _is_active(name, item)}
        if len(set(values.values())) > 1:
            for index, value in values.items():
                parts[index].append(_describe_value(name, value))
    titles = [experiment.data_title for experiment in experiments]
    names = titles if len(set(titles)) > 1 else [", ".join(filter(None, texts)) for texts in parts]
    return [
        truncate_text(experiment.run_name.strip() or name, MAX_RUN_NAME_LENGTH)
        for experiment, name in zip(experiments, names, strict=True)
    ]


def _is_active(name: str, experiment: Experiment) -> bool:
    if name == "momentum":
        return experiment.optimizer == "momentum"
    return experiment.optimizer != "newton" or name not in NEWTON_INACTIVE_REASONS


def _describe_value(name: str, value: Any) -> str:
    if name == "epochs":
        return format_count(value, "epoch")
    setting = SETTINGS[name]
    template, unset_text = TEMPLATES.get(name, (f"{setting.label.lower()} {{}}", ""))
    is_unset = value is None or value is False or value == ()
    return unset_text if is_unset else template.format(setting.format_value(value))
