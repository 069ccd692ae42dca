"""JSON specifications from which the browser renders a setting's control."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from statistics import fmean
from typing import Any

from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS
from logreg.config.setting import Stage
from logreg.experiment.fitting import get_curve_increment
from logreg.experiment.loading import get_generator_arguments
from logreg.experiment.run import Run

SEED_STOPS = tuple(range(50))
NEWTON_INACTIVE_REASONS = {
    "learning_rate": "Newton's method chooses its own step.",
    "decay": "Newton's method chooses its own step.",
    "batch_size": "Newton's method always uses all the rows.",
}


def get_control_stops(name: str) -> list[Any]:
    """Return the values that the control of the setting `name` offers."""
    setting = SETTINGS[name]
    if setting.is_slider:
        return setting.slider_stops
    if setting.choices:
        offers_none = setting.none_label and name != "view"  # an unset view is displayed as the one that it selects
        return [None, *setting.choices] if offers_none else list(setting.choices)
    return [False, True] if setting.kind is bool else list(SEED_STOPS)


def get_effective_value(name: str, run: Run) -> Any:
    """Return the value of the setting `name`, with defaults from the generator or the row count resolved."""
    if name == "increment":
        return get_curve_increment(run)
    if name == "view":
        return run.view
    if SETTINGS[name].stage == Stage.TABLE and name in get_generator_arguments(run.experiment):
        return _to_scalar(get_generator_arguments(run.experiment)[name])
    return getattr(run.experiment, name)


def build_slider_spec(name: str, value: Any, stops: Sequence[Any], percent: bool = False) -> dict[str, Any]:
    setting, value = SETTINGS[name], _to_scalar(value)
    return {
        "name": name,
        "label": setting.label,
        "help": setting.help,
        "value": value,
        "value_label": _format_value(name, value, percent),
        "stops": list(stops),
        "stop_labels": _format_stops(name, tuple(stops), percent),
        "low": setting.low,
        "high": setting.high,
        "is_integer": setting.kind is int,
        "percent": percent,
        "map": None,
    }


def build_control_spec(name: str, run: Run, stops: Sequence[Any]) -> dict[str, Any]:
    """Return the spec of a slider, a choice or a switch. It is inactive if the setting has no effect on `run`."""
    setting, value = SETTINGS[name], get_effective_value(name, run)
    if setting.choices or setting.kind is bool:
        spec = {"name": name, "label": setting.label, "help": setting.help, "value": value}
        spec |= {"stops": list(stops), "stop_labels": [setting.format_value(stop) for stop in stops]}
        kind = "choice" if setting.choices else "switch"
    else:
        spec, kind = build_slider_spec(name, value, stops), "slider"
    return spec | {"kind": kind, "is_inactive": bool(explain_inactive_setting(name, run))}


def _to_scalar(value: Any) -> Any:
    """Return `value`, or its mean if it is a tuple with one value per cluster."""
    return fmean(value) if isinstance(value, tuple) else value


def _format_value(name: str, value: Any, percent: bool) -> str:
    return f"{100 * value:.4g}%" if percent else SETTINGS[name].format_value(value)


@lru_cache(maxsize=256)
def _format_stops(name: str, stops: tuple[Any, ...], percent: bool) -> list[str]:
    return [_format_value(name, stop, percent) for stop in stops]


def explain_inactive_setting(name: str, run: Run) -> str | None:
    """Return why the setting `name` has no effect on `run`, or None if it has one."""
    experiment = run.experiment
    if experiment.optimizer == "newton" and name in NEWTON_INACTIVE_REASONS:
        return NEWTON_INACTIVE_REASONS[name]
    if name == "momentum" and experiment.optimizer != "momentum":
        return "Only the Momentum optimizer uses it."
    has_fixed_start = experiment.init == "zeros" or experiment.is_overridden("init")
    if name == "seed" and has_fixed_start and (experiment.batch_size is None or experiment.optimizer == "newton"):
        return "Nothing is random with fixed starting weights and all the rows."
    if name == "threshold" and not run.dataset.is_binary:
        return "With over two classes, the likeliest wins."
    if name == "family" and run.dataset.is_binary:
        return "With two classes, every family is the binary model."
    if name == "family" and not run.dataset.ordered:
        return "Ordinal needs an order: give the classes one on the Data page."
    if name == "degree" and not (run.dataset.X_train.dtypes == "float64").any():
        return "Only number features have powers."
    return None


def list_changed_settings(run: Run, names: Iterable[str]) -> list[str]:
    """Return those of `names` that differ from their defaults, and have an effect on `run`."""
    changed_names = (name for name in names if getattr(run.experiment, name) != getattr(DEFAULT_EXPERIMENT, name))
    return [name for name in changed_names if not explain_inactive_setting(name, run)]
