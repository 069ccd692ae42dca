"""The estimator layer: input validation, encoding, inference and `LogisticRegression`."""

from logreg.estimator.hyperparameters import CHOICES, EXACT_FIT_PARAMETERS, OPTIMIZERS
from logreg.estimator.inference import FitStatistics
from logreg.estimator.logistic_regression import LogisticRegression
from logreg.estimator.metrics import Metrics, compute_metrics
from logreg.estimator.separation import Separation
from logreg.trainer.kernels.batches import MIN_TILED_TERMS
from logreg.trainer.problem import Family

__all__ = [
    "CHOICES",
    "EXACT_FIT_PARAMETERS",
    "OPTIMIZERS",
    "Family",
    "FitStatistics",
    "LogisticRegression",
    "Metrics",
    "Separation",
    "warm_up",
]


def warm_up(first_screen_only: bool = False) -> None:
    """Compile the kernels, or load them from the disk cache, so that the first real fit does not wait.

    `first_screen_only` skips the kernels of prediction, per-row SGD, wide softmax and the exact fit with an l1 penalty.
    """
    X, y = [[0.0], [1.0], [2.0], [3.0]], [0, 1, 0, 1]
    model = LogisticRegression(optimizer="gd", epochs=1).fit(X, y)
    model.objective(X, y, model.weights_)
    compute_metrics(model.build_problem(X, y), model.to_score_matrix(model.history_.weights), model.threshold)
    if not first_screen_only:
        model.predict(X)
        for column_count in (1, 4, 8):  # each is compiled apart: see trainer/kernels/specialisation.py
            LogisticRegression(optimizer="gd", epochs=1, batch_size=1).fit([row * column_count for row in X], y)
        LogisticRegression(optimizer="gd", epochs=1, l2=0.01).fit([row * MIN_TILED_TERMS for row in X], [0, 1, 2, 0])
        LogisticRegression(l1=0.01).fit(X, y)
