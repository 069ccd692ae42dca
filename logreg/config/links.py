"""Encoding of an `Experiment` as URL query parameters, and their parsing."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import msgspec

from logreg.config.course_files import COURSE_PREFIX
from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, Experiment
from logreg.config.schema_validation import describe_schema
from logreg.config.setting import Setting, Stage
from logreg.config.view_settings import PIN_LETTERS
from logreg.errors import DataError

# Any other setting of the table and row stages could disclose an upload's columns or values.
SHAREABLE_DATA_SETTINGS = ("data", "data_seed", "test_share", "stratify", "fill_missing")
PRIVATE_SETTINGS = [
    name
    for name, setting in SETTINGS.items()
    if (setting.stage <= Stage.ROWS and name not in SHAREABLE_DATA_SETTINGS)
    or (setting.is_data_dependent and setting.kind is str)
]
PIN_PARAMETERS = [f"pin_{letter.lower()}" for letter in PIN_LETTERS]
PARAMETER_NAMES = [*SETTINGS, *PIN_PARAMETERS]


@dataclass(frozen=True)
class ParameterError:
    """A link parameter that was ignored. All three fields may contain the link's own text."""

    name: str
    value: str
    reason: str


type ErrorCallback = Callable[[ParameterError], None]


def ignore_error(_error: ParameterError) -> None:
    """Discard the error. This is the default `ErrorCallback`."""


def to_query_parameters(experiment: Experiment) -> dict[str, str]:
    """Encode the settings that differ from the data set's defaults. An upload's `PRIVATE_SETTINGS` are omitted."""
    if experiment.is_private:
        experiment = experiment.reset_settings(PRIVATE_SETTINGS)
    differences = experiment.get_non_default_settings()
    if "data" in differences:
        differences["data"] = experiment.source
    return {
        name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
        for name, value in differences.items()
    }


def parse_query_parameters(parameters: Mapping[str, str], on_error: ErrorCallback = ignore_error) -> Experiment:
    """Parse a link. An invalid parameter keeps its default and is reported. The default data replaces an upload."""
    experiment = DEFAULT_EXPERIMENT
    source = parameters.get("data", DEFAULT_EXPERIMENT.data)
    try:
        experiment = DEFAULT_EXPERIMENT.with_data(source)
    except DataError as error:
        reason = str(error) if source.startswith(COURSE_PREFIX) else _describe_range("data")
        on_error(ParameterError("data", source, reason))
    for name, text in parameters.items():
        if name in SETTINGS and name != "data":
            try:
                experiment = experiment.with_settings({name: _decode_value(SETTINGS[name], text)})
            except ValueError, RecursionError:
                on_error(ParameterError(name, text, _describe_range(name)))
        elif name not in PARAMETER_NAMES and (similar := get_close_matches(name.lower(), PARAMETER_NAMES, 1, 0.8)):
            # Only a likely misspelling: Streamlit and other sites add parameters of their own.
            on_error(ParameterError(name, text, f"There is no such parameter. Did you mean {similar[0]}?"))
    if experiment.is_private:
        return replace(experiment.reset_settings(PRIVATE_SETTINGS), data=DEFAULT_EXPERIMENT.data)
    return experiment


def _describe_range(name: str) -> str:
    return f"It must be {describe_schema(SETTINGS[name].schema)}."


def _decode_value(setting: Setting, text: str) -> Any:
    """Decode a parameter's `text` for `Setting.validate`. Malformed text raises a `ValueError`."""
    if text == "null" and setting.none_label:
        return None
    if setting.is_list:
        return msgspec.json.decode(text)
    if setting.kind is bool:
        return msgspec.convert(text, bool, strict=False)  # true, false, 1 or 0
    return text if setting.kind is str else float(text)
