"""A run reduced to what a from-scratch implementation does: binary, full-batch gradient descent with no penalty."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from logreg.config.data_settings import UPLOAD
from logreg.config.experiment import SETTINGS
from logreg.config.setting import Stage
from logreg.datasets import Dataset
from logreg.estimator import LogisticRegression
from logreg.experiment.caching import cached
from logreg.experiment.control_specs import list_changed_settings
from logreg.experiment.fitting import create_estimator
from logreg.experiment.run import ExternalFit, Run, reset_run_settings
from logreg.formatting import quote_text
from logreg.trainer.state import History

# Their defaults give plain gradient descent.
IGNORED_SETTINGS = (
    "batch_size", "optimizer", "momentum", "decay", "init", "start", "seed", "tolerance", "target_cost",
    "family", "l2", "l1", "class_weight",
)  # fmt: skip
MAX_TRAINING_ROWS = 2_000  # an implementation may loop over the rows in Python


@dataclass(frozen=True, eq=False)
class PlainProblem:
    """Two classes of a run's data, as the arrays that an implementation trains on."""

    dataset: Dataset
    model: LogisticRegression  # supplies the encoding of the columns; its weights are not used
    X: np.ndarray  # (rows, terms), in the units of training
    y: np.ndarray  # (rows,) of 0 and 1

    def drop_test_rows(self) -> PlainProblem:
        dataset = self.dataset
        return replace(self, dataset=replace(dataset, X_test=dataset.X_test[:0], y_test=dataset.y_test.iloc[:0]))

    def create_run(self, run: Run, epochs: np.ndarray, weights: np.ndarray) -> Run:
        """Return a run with the view settings of `run`, and the history `weights` (steps, 1 + terms) at `epochs`."""
        model = self.model.with_weights(weights[-1])
        model.history_, model.threshold = History(epochs, epochs.astype(float), weights), run.experiment.threshold
        experiment = replace(
            run.experiment.reset_settings(IGNORED_SETTINGS),
            data=UPLOAD, race=None, reference_model=None, bayes_boundary=False, view=None, measure="cost",
            count_updates=False,
        )  # fmt: skip
        return Run(experiment, external_fit=ExternalFit(self.dataset, model))


@cached(Stage.TRAINING, exclude=(*IGNORED_SETTINGS, "learning_rate", "epochs"))
def get_plain_problem(run: Run) -> PlainProblem:
    dataset = _limit_training_rows(_merge_classes(run.dataset))
    model = create_estimator(reset_run_settings(run, *IGNORED_SETTINGS)).fit_copy(
        dataset.X_train, dataset.y_train, epochs=1
    )
    y = (dataset.y_train == model.order_[1]).to_numpy(int)
    return PlainProblem(dataset, model, model.encoder_.transform(dataset.X_train), y)


def list_simplifications(run: Run) -> list[str]:
    """Return a sentence for each way in which the plain problem differs from `run`."""
    sentences, classes = [], run.dataset.classes
    if ignored := [SETTINGS[name].label for name in list_changed_settings(run, IGNORED_SETTINGS)]:
        sentences.append(
            f"Not used on this page: {', '.join(ignored)}. The comparison is plain gradient descent, with every row "
            "in each update and no penalty."
        )
    if not run.dataset.is_binary:
        sentences.append(
            f"This data has {len(classes)} classes, and the comparison needs two: "
            f"y is 1 for {quote_text(classes[-1])} and 0 for the rest."
        )
    if (row_count := len(run.dataset.y_train)) > MAX_TRAINING_ROWS:
        sentences.append(f"To stay quick, it uses {MAX_TRAINING_ROWS:,} of the {row_count:,} training rows.")
    return sentences


def _merge_classes(dataset: Dataset) -> Dataset:
    """Return `dataset` with two classes: its last one against the rest."""
    if len(dataset.classes) == 2:
        return dataset
    positive = dataset.classes[-1]
    classes = (f"not {positive}", positive)
    y_train, y_test = (
        pd.Series(pd.Categorical.from_codes((y == positive).to_numpy(int), classes), y.index, name=y.name)
        for y in (dataset.y_train, dataset.y_test)
    )
    return replace(dataset, y_train=y_train, y_test=y_test, classes=classes, ordered=False)


def _limit_training_rows(dataset: Dataset) -> Dataset:
    """Return `dataset` with at most `MAX_TRAINING_ROWS` training rows, evenly spaced within each class."""
    if (row_count := len(dataset.y_train)) <= MAX_TRAINING_ROWS:
        return dataset
    indices_by_class = np.argsort(dataset.y_train.cat.codes.to_numpy(), kind="stable")
    indices = np.sort(indices_by_class[np.linspace(0, row_count - 1, MAX_TRAINING_ROWS).round().astype(int)])
    return replace(dataset, X_train=dataset.X_train.iloc[indices], y_train=dataset.y_train.iloc[indices])
