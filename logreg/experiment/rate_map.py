"""The learning-rate map: the training outcome at each stop of the slider, with the other settings fixed."""

from dataclasses import dataclass, replace
from itertools import groupby

from logreg.config.experiment import SETTINGS, Experiment
from logreg.config.setting import Stage
from logreg.errors import DataError
from logreg.experiment.caching import cached
from logreg.experiment.run import Run
from logreg.progress import track_progress
from logreg.trainer.descent import estimate_update_work

RATES = SETTINGS["learning_rate"].slider_stops
COARSE_STRIDE = 10  # slider stops between the first rates evaluated: half a decade
TYPICAL_TRIAL_COUNT = 30  # runs in one map
# In the units of `estimate_update_work`, on one core.
TRAINING_WORK_PER_SECOND = 1e10
METRICS_WORK_PER_SECOND = 2e9


@dataclass(frozen=True)
class Zone:
    """A range of slider stops with the same outcome."""

    outcome: str  # crawls, gets close, converges, jitters or overshoots
    first: int  # indices into the slider's stops, inclusive
    last: int


@cached(Stage.TRAINING, exclude=("learning_rate",))
def compute_rate_map(run: Run) -> tuple[Zone, ...]:
    """Evaluate a coarse grid of rates, and bisect each interval whose ends have different outcomes.

    It can miss a zone that is narrower than `COARSE_STRIDE` stops.
    """
    experiment, outcomes = get_rate_map_key(run.experiment), [""] * len(RATES)

    def evaluate_stop(index: int) -> None:
        trial_run = Run(replace(experiment, learning_rate=RATES[index]), run.cache, "rate_map")
        outcomes[index] = classify_rate_outcome(trial_run)

    def fill_interval(low: int, high: int) -> None:
        if outcomes[low] == outcomes[high]:
            outcomes[low:high] = [outcomes[low]] * (high - low)
        elif high - low > 1:
            middle = (low + high) // 2
            evaluate_stop(middle)
            fill_interval(low, middle)
            fill_interval(middle, high)

    evaluate_stop(0)
    for low in track_progress(range(0, len(RATES) - 1, COARSE_STRIDE)):
        high = min(low + COARSE_STRIDE, len(RATES) - 1)
        evaluate_stop(high)
        fill_interval(low, high)
    return group_into_zones(outcomes)


def estimate_rate_map_seconds(run: Run) -> float:
    """Estimate the time of `compute_rate_map` from the length of the run's own training."""
    try:
        model = run.model
    except DataError:  # the weights overflowed, so the map is needed to choose another rate
        return 0
    row_count, weight_count, updates = len(run.dataset.y_train), len(model.weights_), model.history_.update
    batch_size = min(run.experiment.batch_size or row_count, row_count)
    training_seconds = updates[-1] * estimate_update_work(batch_size, weight_count) / TRAINING_WORK_PER_SECOND
    metrics_seconds = len(updates) * estimate_update_work(row_count, weight_count) / METRICS_WORK_PER_SECOND
    return float(TYPICAL_TRIAL_COUNT * (training_seconds + metrics_seconds))


def group_into_zones(outcomes: list[str]) -> tuple[Zone, ...]:
    """Merge consecutive equal outcomes into zones."""
    groups = [list(indices) for _, indices in groupby(range(len(outcomes)), outcomes.__getitem__)]
    return tuple(Zone(outcomes[indices[0]], indices[0], indices[-1]) for indices in groups)


def get_rate_map_key(experiment: Experiment) -> Experiment:
    """Return `experiment` with only the settings that the map depends on."""
    return experiment.reset_settings(["learning_rate"]).truncate_to_stage(Stage.TRAINING)


def classify_rate_outcome(run: Run) -> str:
    """Map the run's diagnosis to a `Zone.outcome`."""
    try:
        diagnosis = replace(run, advise=False).diagnosis
    except DataError:  # the weights overflowed
        return "overshoots"
    if diagnosis.kind in ("descending", "unscaled"):
        return "gets close" if diagnosis.is_healthy else "crawls"
    if diagnosis.kind == "separable" and diagnosis.is_healthy:  # the cost is still falling
        return "gets close"
    return {"overshooting": "overshoots", "jittering": "jitters"}.get(diagnosis.kind, "converges")
