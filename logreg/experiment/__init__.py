"""`Run`: the cached results of an `Experiment`."""

from logreg.config.experiment import Experiment
from logreg.experiment.run import Run

__all__ = ["Experiment", "Run"]
