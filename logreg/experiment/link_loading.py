"""Conversion between query parameters and runs or pins, with validation against the data."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, Experiment, list_setting_names
from logreg.config.links import (
    PIN_PARAMETERS,
    ErrorCallback,
    ParameterError,
    ignore_error,
    parse_query_parameters,
    to_query_parameters,
)
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.experiment.loading import validate_data
from logreg.experiment.pins import Pin
from logreg.experiment.run import Run
from logreg.experiment.term_selection import is_category
from logreg.formatting import format_list, quote_text
from logreg.runtime.cache import ResultCache


def load_linked_run(parameters: Mapping[str, str], on_error: ErrorCallback = ignore_error) -> Run:
    """Return the run of a link. A value that does not match the data, such as a missing column, is invalid too."""
    linked, cache = parse_query_parameters(parameters, on_error), ResultCache()
    run = Run(linked, cache)
    try:
        validate_data(run)
    except DataError as error:
        run = _find_usable_run(linked, cache)
        for name in parameters:
            if name in SETTINGS and getattr(run.experiment, name) != getattr(linked, name):
                on_error(ParameterError(name, parameters[name], str(error)))
    reasons = _find_unknown_names(run) | find_wrong_weight_counts(run)
    for name, reason in reasons.items():
        on_error(ParameterError(name, parameters[name], reason))
    valid_terms = _remove_unknown_terms(run, parameters, on_error)
    if reasons or valid_terms:
        return Run(run.experiment.reset_settings(reasons).with_settings(valid_terms), cache)
    return run


def _find_usable_run(linked: Experiment, cache: ResultCache) -> Run:
    """Return a run with valid data, by resetting one data setting, else all row settings, else the source."""
    defaults = DEFAULT_EXPERIMENT.with_data(linked.data)
    changed_names = [
        name
        for name in reversed(list_setting_names(Stage.TABLE, Stage.ROWS))
        if getattr(linked, name) != getattr(defaults, name)
    ]
    single_resets = (linked.with_settings({name: getattr(defaults, name)}) for name in changed_names)
    for experiment in (*single_resets, linked.reset_stages(Stage.ROWS)):
        with suppress(DataError):
            run = Run(experiment, cache)
            validate_data(run)
            return run
    return Run(replace(linked.with_data(DEFAULT_EXPERIMENT.data), file=None), cache)


def _find_unknown_names(run: Run) -> dict[str, str]:
    """Return the view settings that name a feature or a class that the data lacks, each with the reason."""
    valid_values = dict.fromkeys(("across", "up", "split_by"), tuple(run.dataset.X_train))
    valid_values["against"] = run.dataset.classes
    return {
        name: f"It must be one of {format_list(values)}."
        for name, values in valid_values.items()
        if getattr(run.experiment, name) not in (None, *values)
    }


def _remove_unknown_terms(run: Run, parameters: Mapping[str, str], on_error: ErrorCallback) -> dict[str, list[Any]]:
    """Report each term setting that names a column or a level that the data lacks, and return its other items."""
    X, valid_items = run.dataset.X_train, dict[str, list[Any]]()
    # A column that is not in use is valid: the app retains its terms until it is selected again.
    known_columns = {*X, *(column.name for column in run.dataset.columns)}

    def find_error(columns: Sequence[str], level: str | None = None) -> str | None:
        if unknown := [name for name in columns if name not in known_columns]:
            return f"There is no column {quote_text(unknown[0])}. Choose from {format_list(list(X))}."
        if level is None or (column := columns[0]) not in X:
            return None
        if not is_category(X, column):
            return f"{quote_text(column)} is a number, so it has no baseline."
        if level not in (levels := X[column].cat.categories):
            return f"{quote_text(column)} has no level {quote_text(level)}. Choose from {format_list(list(levels))}."
        return None

    experiment = run.experiment
    errors_by_setting: dict[str, dict[Any, str | None]] = {
        "dropped": {name: find_error([name]) for name in experiment.dropped},
        "interactions": {pair: find_error(pair) for pair in experiment.interactions},
        "baselines": {(name, level): find_error([name], level) for name, level in experiment.baselines},
    }
    for name, errors in errors_by_setting.items():
        if reason := next(filter(None, errors.values()), None):
            valid_items[name] = [item for item, error in errors.items() if error is None]
            suffix = " The valid items apply." if valid_items[name] else ""
            on_error(ParameterError(name, parameters[name], reason + suffix))
    return valid_items


def find_wrong_weight_counts(run: Run) -> dict[str, str]:
    """Return the settings that list more or fewer weights than the model has, each with the reason."""
    counts = {name: len(weights) for name in ("start", "hand_weights") if (weights := getattr(run.experiment, name))}
    if not counts:
        return {}
    probe = run.experiment.reset_settings(["start", "learning_rate"]).with_settings({"epochs": 1})
    try:
        expected = len(Run(probe, run.cache, "weight count").model.weights_)
    except DataError:  # no weights would make this model trainable, and the page says why
        return {}
    return {name: f"It must list {expected} weights." for name, count in counts.items() if count != expected}


def to_pin_parameters(pins: Iterable[Pin]) -> dict[str, str]:
    """Return one parameter per pin, whose value is the pin's query string. Pins of uploaded data are omitted."""
    return {
        # Unescaped, a list is the same text as in the run's own parameter, which `pack_parameters` exploits.
        PIN_PARAMETERS[pin.index]: urlencode(
            {"data": pin.experiment.source} | to_query_parameters(pin.experiment), safe="[],"
        )
        for pin in pins
        if not pin.experiment.is_private
    }


def load_linked_pins(parameters: Mapping[str, str], on_error: ErrorCallback = ignore_error) -> list[Pin]:
    """Train the pins of a link. One whose data is unavailable, or that cannot be trained, is omitted and reported."""
    pins = []
    for index, key in enumerate(PIN_PARAMETERS):
        if query := parameters.get(key):
            try:
                pins.append(_parse_pin(index, query, on_error))
            except DataError as error:
                on_error(ParameterError(key, query, str(error)))
    return pins


def _parse_pin(index: int, query: str, on_error: ErrorCallback) -> Pin:
    settings = dict(parse_qsl(query, keep_blank_values=True))
    if settings.keys().isdisjoint(SETTINGS):
        raise DataError("It must hold a run's parameters, such as data=moons.")
    errors: list[ParameterError] = []
    run = load_linked_run(settings, errors.append)
    if run.experiment.source != (source := settings.get("data", DEFAULT_EXPERIMENT.data)):
        raise DataError(f"Its data, {quote_text(source)}, is not available.")
    pin = Pin.from_index(index, run)
    for error in errors:
        on_error(replace(error, name=f"{PIN_PARAMETERS[index]}: {error.name}"))
    return pin
