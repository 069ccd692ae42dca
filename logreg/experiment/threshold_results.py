"""One-vs-rest evaluation of a run's fit at every threshold."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from logreg.analysis.thresholds import (
    Ranking,
    compute_calibration,
    compute_ranking,
    compute_threshold_table,
    count_rows_per_bin,
    find_min_cost_threshold,
)
from logreg.config.setting import Stage
from logreg.experiment.caching import cached
from logreg.experiment.fit_result import FIT_SETTINGS
from logreg.experiment.history_results import get_thresholds
from logreg.experiment.run import Run

PROBABILITY_BIN_EDGES = np.linspace(0, 1, 26)
RARE_CLASS_RATIO = 0.5  # of a class's row count to the mean over classes, below which it is rare


@dataclass(frozen=True, eq=False)
class ThresholdResults:
    """The evaluation of one split."""

    by_threshold: pd.DataFrame  # a row for each of the run's thresholds
    ranking: Ranking
    calibration: pd.DataFrame
    negatives: np.ndarray  # row count per probability bin
    positives: np.ndarray


@dataclass(frozen=True)
class ThresholdSuggestion:
    threshold: float  # minimises the misclassification cost on the training split
    split: str  # the split on which the costs are evaluated
    cost: float  # at `threshold`
    current_cost: float  # at the experiment's threshold


def get_evaluation_split(run: Run) -> str:
    return run.dataset.scored_split if run.experiment.judged_on == "test" else "Training"


def get_positive_class(run: Run) -> str:
    """Return the one-vs-rest class: the last of two, else the setting `against`, else the last that is not rare."""
    selected, classes = run.experiment.against, run.dataset.classes
    if run.dataset.is_binary:
        return classes[-1]
    if selected in classes:
        return selected
    counts = pd.concat([y for _, y in run.dataset.splits.values()]).value_counts()
    return next(name for name in reversed(classes) if counts[name] >= RARE_CLASS_RATIO * counts.mean())


def get_threshold_results(run: Run, positive: str) -> Mapping[str, ThresholdResults]:
    """Return the evaluation of `run.fit_result` by split name."""
    return _evaluate_splits(run, positive, tuple(get_thresholds(run).tolist()))


@cached(Stage.TRAINING, include=FIT_SETTINGS)
def _evaluate_splits(run: Run, positive: str, thresholds: tuple[float, ...]) -> Mapping[str, ThresholdResults]:
    results = {}
    for split, (X, y) in run.dataset.splits.items():
        p = run.fit_result.model.probabilities(X)[:, run.dataset.classes.index(positive)]
        is_positive, sample_weight = (y == positive).to_numpy(), run.dataset.sample_weights.get(split)
        histograms = (
            count_rows_per_bin(p[mask], PROBABILITY_BIN_EDGES, None if sample_weight is None else sample_weight[mask])
            for mask in (~is_positive, is_positive)
        )
        results[split] = ThresholdResults(
            compute_threshold_table(p, is_positive, np.array(thresholds), sample_weight),
            compute_ranking(p, is_positive, sample_weight),
            compute_calibration(p, is_positive, sample_weight=sample_weight),
            *histograms,
        )
    return frozendict(results)


def suggest_threshold(run: Run, positive: str) -> ThresholdSuggestion:
    """Return the minimum-cost threshold of the training split, evaluated on the test split if there is one."""
    experiment, results = run.experiment, get_threshold_results(run, positive)
    best = find_min_cost_threshold(results["Training"].by_threshold, experiment.false_alarm_cost, experiment.miss_cost)
    split = list(results)[-1]
    table = results[split].by_threshold.set_index("threshold")
    costs = experiment.false_alarm_cost * table["fp"] + experiment.miss_cost * table["fn"]
    return ThresholdSuggestion(best, split.lower(), float(costs[best]), float(costs[experiment.threshold]))
