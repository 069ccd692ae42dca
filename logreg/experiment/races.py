"""Races: pins that are derived from the current run by varying the setting `race`.

A race is stored as settings, so it follows every other setting, and leaves the session's own pins unchanged.
"""

import math
from dataclasses import replace
from typing import Any

from logreg.config.experiment import Experiment
from logreg.config.setting import Stage
from logreg.experiment.caching import cached
from logreg.experiment.comparisons import DEFAULT_SWEEP_VALUES, get_default_sweep_values
from logreg.experiment.control_specs import explain_inactive_setting
from logreg.experiment.history_results import find_convergence_step, get_objective_history
from logreg.experiment.run import Run
from logreg.progress import track_progress

RACED_OPTIMIZERS = ("gd", "momentum", "adam")
MAX_RATE_EXPONENT = 2
MIN_RATE_EXPONENTS = {True: -4, False: -9}  # by the setting `standardize`


def get_raced_setting(run: Run) -> str | None:
    """Return the setting `race`, or None if the setting that it names has no effect on `run`."""
    name = run.experiment.race
    return None if name is None or explain_inactive_setting(name, run) else name


def list_race_experiments(run: Run) -> list[Experiment]:
    """Return an experiment for each raced value, with its own `run_name`. The list is empty without a race."""
    if (name := get_raced_setting(run)) is None:
        return []
    experiments, base = [], run.experiment
    rates, run_names = dict(enumerate(base.race_rates)), dict(enumerate(base.race_names))
    for index, value in enumerate(_list_raced_values(run, name)):
        changes = {"learning_rate": rates.get(index, base.learning_rate), "run_name": run_names.get(index, "")}
        experiments.append(base.with_user_changes(changes | {name: value}))
    return experiments


def _list_raced_values(run: Run, name: str) -> tuple[Any, ...]:
    if name == "learning_rate":
        return get_default_sweep_values(run, name)[1:]
    if name == "batch_size":
        return DEFAULT_SWEEP_VALUES[name]
    return RACED_OPTIMIZERS if name == "optimizer" else (True, False)


def build_race_settings(name: str | None) -> dict[str, Any]:
    """Return the changes that start a race of the setting `name` or, if it is None, end the race."""
    return {"race": name, "race_rates": (), "race_names": ()}


def find_best_rate_settings(run: Run) -> dict[str, Any]:
    """Return the changes that give every run of the race, including the current one, its best learning rate."""

    def find_rate(experiment: Experiment) -> float:
        return _find_best_rate(replace(run, experiment=experiment, cache_namespace="best rate"))

    settings: dict[str, Any] = {"race_rates": tuple(map(find_rate, list_race_experiments(run)))}
    if not explain_inactive_setting("learning_rate", run):
        settings["learning_rate"] = find_rate(run.experiment)
    return settings


@cached(Stage.TRAINING, exclude=("learning_rate",), max_entries=len(DEFAULT_SWEEP_VALUES["batch_size"]))
def _find_best_rate(run: Run) -> float:
    """Return the rate, of four per decade, that converges first, or else that ends lowest."""

    def rank_rate(rate: float) -> tuple[float, float]:
        trial = replace(run, experiment=replace(run.experiment, learning_rate=rate))
        step, final_objective = find_convergence_step(trial), get_objective_history(trial)[-1]
        return math.inf if step is None else trial.model.history_.update[step], final_objective

    exponents = range(MIN_RATE_EXPONENTS[run.experiment.standardize], MAX_RATE_EXPONENT + 1)
    rates = [float(f"{digit}e{exponent}") for exponent in exponents for digit in (1, 2, 3, 5)]
    return min(track_progress(rates), key=rank_rate)
