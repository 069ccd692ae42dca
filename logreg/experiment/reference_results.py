"""The cached reference models of a run. They depend on its rows, and not on how logistic regression is trained."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from logreg.analysis.reference_models import LabelledRows, ScoreFunction, compute_reference_curve, fit_reference_model
from logreg.config.experiment import SETTINGS
from logreg.config.setting import Stage
from logreg.datasets.generators import GaussianMixture, best_accuracy, make_generator_mixture
from logreg.errors import DataError
from logreg.experiment.caching import cached
from logreg.experiment.fitting import get_learning_path
from logreg.experiment.loading import get_generator_arguments
from logreg.experiment.resource_estimates import estimate_fit_bytes
from logreg.experiment.run import Run

BAYES_NAME = "Bayes-optimal"
BAYES_UNKNOWN_REASON = "it is known only for generated Gaussian clouds, with x1, x2 and every class in use."


@dataclass(frozen=True, eq=False)
class ReferenceFit:
    name: str
    compute_scores: ScoreFunction | None = None  # None if there is no fit
    accuracies: Mapping[str, float] = field(default_factory=dict)  # by split name
    error: str = ""  # a sentence on why there is no fit


@dataclass(frozen=True, eq=False)
class ReferenceCurve:
    """The reference model on the sizes and row orders of the run's learning curve."""

    accuracy: np.ndarray  # (sizes,): the mean over repeats on the last split, or NaN if any repeat has no fit
    models: list[ScoreFunction | None]  # of the first repeat, by size


@cached(Stage.ROWS, include=("reference_model",), estimate_bytes=estimate_fit_bytes)
def get_reference_fit(run: Run) -> ReferenceFit:
    """Return the fit of the setting `reference_model` to the training rows."""
    kind = run.experiment.reference_model
    assert kind
    name, splits = SETTINGS["reference_model"].format_value(kind), _encode_splits(run)
    try:
        return _evaluate_model(name, fit_reference_model(kind, splits["Training"]), splits)
    except DataError as error:
        return ReferenceFit(name, error=f"{name} cannot be fitted: {error}")


@cached(Stage.ROWS)
def get_bayes_fit(run: Run) -> ReferenceFit:
    """Return the Bayes classifier of the generator's distribution.

    Label noise is uniform over the classes and at most 0.5, so it does not change which class is likeliest.
    """
    if get_bayes_accuracy(run) is None:
        return ReferenceFit(BAYES_NAME, error=f"There is no {BAYES_NAME} boundary: {BAYES_UNKNOWN_REASON}")
    mixture = make_generator_mixture(run.experiment.data, **get_generator_arguments(run.experiment))
    assert mixture
    # A generator numbers its labels in the order of its components, but the user may have reordered the classes.
    components = np.array(run.dataset.classes, float).argsort().argsort()
    reordered = GaussianMixture(**{name: values[components] for name, values in vars(mixture).items()})
    return _evaluate_model(BAYES_NAME, reordered.compute_log_joint, _encode_splits(run))


@cached(
    Stage.ROWS,
    include=("reference_model", "increment", "repeats", "shuffle", "seed"),
    estimate_bytes=estimate_fit_bytes,
)
def get_reference_curve(run: Run) -> ReferenceCurve:
    kind, path, splits = run.experiment.reference_model, get_learning_path(run), _encode_splits(run)
    assert kind
    accuracies, models = compute_reference_curve(kind, splits["Training"], splits.get("Test"), path.order, path.sizes)
    return ReferenceCurve(accuracies.mean(axis=0), models)


def _encode_splits(run: Run) -> dict[str, LabelledRows]:
    return {split: LabelledRows.from_frames(*run.dataset.get_weighted_rows(split)) for split in run.dataset.splits}


def _evaluate_model(name: str, compute_scores: ScoreFunction, splits: Mapping[str, LabelledRows]) -> ReferenceFit:
    accuracies = {split: rows.compute_accuracy(compute_scores) for split, rows in splits.items()}
    return ReferenceFit(name, compute_scores, accuracies)


def get_bayes_accuracy(run: Run) -> float | None:
    """Return the Bayes classifier's accuracy, if the features and classes in use are those of known Gaussians."""
    arguments, dataset = get_generator_arguments(run.experiment), run.dataset
    if not arguments or list(dataset.X_train) != ["x1", "x2"] or len(dataset.classes) != arguments.get("n_classes", 2):
        return None
    return _compute_bayes_accuracy(run)


@cached(Stage.TABLE)
def _compute_bayes_accuracy(run: Run) -> float | None:
    return best_accuracy(run.experiment.data, **get_generator_arguments(run.experiment))
