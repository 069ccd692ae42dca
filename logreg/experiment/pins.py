"""`Pin`, a snapshot of a run for comparison with later runs."""

from dataclasses import dataclass, replace

import numpy as np

from logreg.config.experiment import Experiment
from logreg.config.setting import Stage
from logreg.config.view_settings import PIN_LETTERS
from logreg.estimator import LogisticRegression
from logreg.experiment.run import Run

CURRENT_MODEL_NAME = "In use"  # beside the pins' names, in tables of settings and of models


@dataclass(frozen=True, eq=False)
class Pin:
    name: str  # `named_runs.assign_pin_names` replaces it by the settings that differ from another run
    data_title: str
    experiment: Experiment  # up to `Stage.DECISION`, and `run_name`
    model: LogisticRegression
    epoch: np.ndarray  # (steps,)
    cost: np.ndarray  # (steps,), on the training rows
    accuracy: np.ndarray  # (steps,), on the training rows
    index: int = 0  # below MAX_PINS. It selects the line style, and is stable when other pins are removed.

    @classmethod
    def from_run(cls, name: str, run: Run) -> Pin:
        metrics = run.curves["Training"]
        curves = run.model.history_.epoch, metrics.cost, metrics.accuracy
        experiment = replace(run.experiment.truncate_to_stage(Stage.DECISION), run_name=run.experiment.run_name)
        return cls(name, run.experiment.title, experiment, run.model, *curves)

    @classmethod
    def from_index(cls, index: int, run: Run) -> Pin:
        return replace(cls.from_run(f"Pin {PIN_LETTERS[index]}", run), index=index)

    def has_same_settings(self, experiment: Experiment) -> bool:
        """Return whether `experiment` trains the same model, whatever its name."""
        return self.experiment.equals_up_to(experiment, Stage.DECISION)

    def has_same_rows(self, run: Run) -> bool:
        return self.experiment.has_same_rows(run.experiment)
