"""`Run`, a facade over the lazily computed results of an experiment."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

from logreg.analysis.diagnosis import Diagnosis
from logreg.config.experiment import Experiment
from logreg.datasets import GENERATORS, Dataset, Table
from logreg.estimator import LogisticRegression, Metrics
from logreg.experiment.fit_result import FitResult
from logreg.experiment.fitting import get_exact_fit, get_model, select_fit_result
from logreg.experiment.history_results import get_diagnosis, select_threshold_metrics
from logreg.experiment.loading import get_dataset, get_tables
from logreg.runtime.cache import ResultCache

MAX_PREVIEW_CELLS = 1_000_000  # rows × terms. Building a larger table is slow, and cannot be cancelled.


@dataclass(frozen=True)
class Resolution:
    """How finely a run's history is sampled. Scene bundles lower it to keep their files small."""

    threshold_step: int = 1  # in hundredths
    max_steps: int | None = None  # None keeps every recorded step


@dataclass(frozen=True, eq=False)
class ExternalFit:
    """A dataset and a fitted model that the caller supplies in place of the experiment's."""

    dataset: Dataset
    model: LogisticRegression


@dataclass(frozen=True, eq=False)
class Run:
    """An experiment and a session's cache. A run is cheap to create, since each result is computed on demand.

    Any result that is not a property here is a function of a run, in the module of its topic.
    """

    experiment: Experiment
    cache: ResultCache = field(default_factory=ResultCache)
    cache_namespace: str = ""  # a run evicts only the session's results in the same namespace
    _: KW_ONLY
    preview_base: Run | None = None  # during a drag, the run on the page, whose axes the charts keep
    advise: bool = True  # whether `diagnosis` includes advice, which needs trial fits
    resolution: Resolution = field(default_factory=Resolution)
    external_fit: ExternalFit | None = None  # not in cache keys: requires private data and a cache of its own

    @property
    def view(self) -> str:
        return self.experiment.view or get_default_view(self)

    @cached_property
    def tables(self) -> tuple[Table, Table | None]:
        """The table, and the separate test table if there is one."""
        return get_tables(self)

    @cached_property
    def dataset(self) -> Dataset:
        return self.external_fit.dataset if self.external_fit else get_dataset(self)

    @cached_property
    def model(self) -> LogisticRegression:
        """The trained model, with its history."""
        return self.external_fit.model if self.external_fit else get_model(self)

    @cached_property
    def optimum(self) -> LogisticRegression:
        """The exact minimiser of the run's objective."""
        return get_exact_fit(self, "exact")

    @cached_property
    def fit_result(self) -> FitResult:
        """The model that pages evaluate and export. It depends on the settings `fit` and `estimation`."""
        return select_fit_result(self)

    @cached_property
    def report_run(self) -> Run:
        """The run that the Model page reports. Inference needs no test set, so by default it trains on all rows."""
        experiment = self.experiment
        if experiment.fit == "exact" and experiment.fitted_on == "all" and self.dataset.is_split:
            return Run(replace(experiment, test_share=0.0), self.cache, f"{self.cache_namespace}/report")
        return self

    @cached_property
    def curves(self) -> Mapping[str, Metrics]:
        """The history's metrics by split name, at the experiment's threshold."""
        return select_threshold_metrics(self)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return get_diagnosis(self)


def get_default_view(run: Run) -> str:
    """Return the Playground's view that suits the data."""
    return "weights" if run.dataset.image else "curves"


def restore_full_resolution(run: Run) -> Run:
    return run if run.resolution == Resolution() else replace(run, resolution=Resolution())


def create_preview_run(run: Run, changes: Mapping[str, Any]) -> Run:
    """Return `run` with `changes` applied. Its diagnosis has no advice, which would need trial fits."""
    return Run(run.experiment.with_user_changes(changes), run.cache, preview_base=run, advise=False)


def is_too_large_to_preview(run: Run) -> bool:
    """Return whether `run` would exceed `MAX_PREVIEW_CELLS`, without preparing the dataset of a preview run."""
    experiment, dataset = run.experiment, (run.preview_base or run).dataset
    row_count = experiment.rows if experiment.data in GENERATORS else len(dataset.y_train) + len(dataset.y_test)
    term_count = math.comb(dataset.X_train.shape[1] + experiment.degree, experiment.degree)
    return row_count * term_count > MAX_PREVIEW_CELLS


def reset_run_settings(run: Run, *names: str) -> Run:
    """Return `run` with the settings `names` at their defaults, so that changing them causes no cache miss."""
    return replace(run, experiment=run.experiment.reset_settings(names))
