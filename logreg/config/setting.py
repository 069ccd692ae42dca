"""The declaration of a setting: its type, range, label and slider stops."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Annotated, Any, Literal

from msgspec import Meta
lazy import numpy as np

from logreg.config.schema_validation import validate_schema
from logreg.errors import DataError
lazy from logreg.datasets.number_parsing import parse_number

# Twenty round numbers per power of ten, about evenly spaced on a logarithmic scale.
DECADE_STOPS = (1, 1.1, 1.2, 1.4, 1.6, 1.8, 2, 2.2, 2.5, 2.8, 3, 3.5, 4, 4.5, 5, 5.6, 6.3, 7, 8, 9)

UNBOUNDED_RANGE: dict[str, Any] = {"low": -1e300, "high": 1e300}
SEED_RANGE: dict[str, Any] = {"low": 0, "high": 2**32 - 1}

# The settings that determine the positive class, and so the meaning of a threshold, a miss and a false alarm.
POSITIVE_CLASS_SETTINGS = ("positive", "order")

# The settings that determine each weight's term and scale.
WEIGHT_LAYOUT_SETTINGS = (
    *("target", "features", "as_text", "as_number", "n_classes", "positive", "cutoff", "order", "leave_out"),
    *("family", "degree", "standardize", "interactions", "baselines", "dropped"),
)


class Stage(IntEnum):
    """The pipeline's stages, from data source to view. A setting affects only its own stage and the later ones."""

    TABLE = 0
    ROWS = 1
    TRAINING = 2
    DECISION = 3
    LEARNING_CURVE = 4
    VIEW = 5


@dataclass(frozen=True)
class Setting:
    """The metadata of one field of `Experiment`."""

    stage: Stage
    kind: type
    label: str
    help: str = ""
    low: float = -sys.float_info.max
    high: float = sys.float_info.max
    step: float | None = None  # a slider from low to high
    stops: tuple[Any, ...] = ()  # a slider over these values; others in range may still be typed
    choices: Mapping[Any, str] = field(default_factory=dict)  # the valid values, with their labels
    none_label: str | None = None  # the label of None, if None is valid
    is_list: bool = False  # the value is a tuple
    # The value applies only to the current data: changing the data resets it, and an upload's link omits it.
    is_data_dependent: bool = False
    reset_by: tuple[str, ...] = ()  # the settings whose change by the user resets this one to its default
    overridden_by: str | None = None  # a dragged setting that takes precedence, until this one is set again

    @cached_property
    def schema(self) -> Any:
        """The msgspec type of the valid values."""
        item: Any = self.kind
        if self.kind in (int, float):  # an integer may be written as 2.0 or 1e3
            item = Annotated[float, Meta(ge=self.low, le=self.high, multiple_of=1 if self.kind is int else None)]
        elif self.choices:
            item = Literal[*self.choices]
        schema: Any = tuple[item, ...] if self.is_list else item
        return schema if self.none_label is None else schema | None

    @property
    def is_slider(self) -> bool:
        return bool(self.step or self.stops)

    @cached_property
    def slider_stops(self) -> list[Any]:
        """Every value at which the slider stops. Stops that span orders of magnitude get finer ones between them."""
        if self.step:
            first, last = math.ceil(round(self.low / self.step, 6)), math.floor(round(self.high / self.step, 6))
            return [self.kind(round(count * self.step, 10)) for count in range(first, last + 1)]
        positive_stops = [stop for stop in self.stops if stop]
        lowest, highest = min(positive_stops), max(positive_stops)
        if highest < 100 * lowest:
            return self.merge_stops()
        exponents = range(math.floor(math.log10(lowest)), math.ceil(math.log10(highest)))
        fine_stops = [float(f"{mantissa}e{exponent}") for exponent in exponents for mantissa in DECADE_STOPS]
        return self.merge_stops(*(self.kind(stop) for stop in fine_stops if lowest < stop < highest))

    def validate(self, name: str, value: Any) -> Any:
        """Return `value` converted to this setting's type, or raise a `DataError` that starts with `name`."""
        if isinstance(value, np.generic):  # msgspec accepts only Python's own numbers
            value = value.item()
        if (value := validate_schema(value, self.schema, name)) is None:
            return None
        return tuple(map(self.kind, value)) if self.is_list else self.kind(value)

    def parse_number(self, name: str, text: str) -> Any:
        """Parse `text` with `parse_typed_number`, and validate the result."""
        number = parse_typed_number(text)
        return self.validate(name, int(number) if number.is_integer() else number)

    def merge_stops(self, *values: Any) -> list[Any]:
        """Return the sorted union of `stops` and `values`. None, which means "all", is last."""
        return sorted({*self.stops, *values}, key=lambda value: math.inf if value is None else value)

    def format_value(self, value: Any) -> str:
        """Format `value` for display."""
        if value is None:
            return self.none_label or ""
        if isinstance(value, bool):
            return "on" if value else "off"
        if isinstance(value, float):
            return f"{value:.10f}".rstrip("0").rstrip(".")
        if isinstance(value, tuple):
            return ", ".join(map(self.format_value, value))
        return f"{value:,}" if isinstance(value, int) else self.choices.get(value, value)


@dataclass(frozen=True)
class PairsSetting(Setting):
    """A setting whose value is a tuple of pairs of names."""

    separator: str = ""  # displayed between the two names

    @cached_property
    def schema(self) -> Any:
        return Annotated[tuple[tuple[str, str], ...], Meta(description="a list of pairs of names")]

    def validate(self, name: str, value: Any) -> tuple[tuple[str, str], ...]:
        return validate_schema(value, self.schema, name)

    def format_value(self, value: Any) -> str:
        return ", ".join(self.separator.join(pair) for pair in value)


def parse_typed_number(text: str) -> float:
    """Parse 0.25, 0,25, 2.5e-1, 1/4, 25% or 2,500, as `parseNumber` in frontend/numbers.js does.

    A comma groups thousands wherever it can, which is how the app displays numbers. Otherwise it is a decimal mark.
    """

    def parse_operand(operand: str) -> float:
        parsed = parse_number(operand.strip())
        if parsed is None or parsed.unit not in ("", "%"):
            return math.nan
        return parsed.to_float(".") / (100 if parsed.unit else 1)

    numerator, slash, denominator = text.partition("/")
    number = parse_operand(numerator) / ((parse_operand(denominator) or math.nan) if slash else 1)
    if not math.isfinite(number):
        raise DataError(f"{text!r:.60} is not a number. Type one such as 0.5, 2,500 or 1/118.")
    return number


def declare_setting(default: Any, stage: Stage, kind: type, label: str, help: str = "", **options: Any) -> Any:
    """Return a dataclass field of `Experiment`. `options` are further fields of `Setting`."""
    return field(default=default, metadata={"setting": Setting(stage, kind, label, help, **options)})


def declare_pairs_setting(label: str, separator: str) -> Any:
    """Return a dataclass field of `Experiment` for pairs of column or level names that affect training."""
    setting = PairsSetting(Stage.TRAINING, str, label, is_list=True, is_data_dependent=True, separator=separator)
    return field(default=(), metadata={"setting": setting})
