"""A run's confusion matrix and its worst-predicted rows, at each recorded step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from logreg.estimator import LogisticRegression
from logreg.progress import track_progress
from logreg.trainer.multiclass import predict_probabilities
from logreg.trainer.problem import apply_score_matrix


@dataclass(frozen=True, eq=False)
class MistakeHistory:
    confusion: np.ndarray  # (steps, thresholds, true class, predicted class); one threshold with over two classes
    worst_rows: np.ndarray  # (steps, rows): row indices, by increasing probability of the true class


def compute_mistake_history(
    model: LogisticRegression, X: Any, y: Any, sample_weight: Any, thresholds: np.ndarray, worst_count: int
) -> MistakeHistory:
    """Evaluate each step of the history on complete rows. `thresholds` ascend, and apply only to two classes."""
    rows, confusion, worst_rows = model.encode_rows(X, y, sample_weight), [], []
    for matrix in track_progress(list(model.to_score_matrix(model.history_.weights))):
        probabilities = predict_probabilities(int(rows.family), apply_score_matrix(rows.X, matrix))
        losses = -probabilities[np.arange(len(rows.y)), rows.y]
        if rows.n_classes == 2:
            # A row is positive at the thresholds whose index is below its rank.
            ranks = thresholds.searchsorted(probabilities[:, 1])
            counts = _count_pairs(ranks, rows.y, rows.counts, (len(thresholds) + 1, 2)).cumsum(axis=0)
            confusion.append(np.stack([counts[:-1], counts[-1] - counts[:-1]], axis=-1))
        else:
            predicted = probabilities.argmax(axis=1)
            confusion.append(_count_pairs(rows.y, predicted, rows.counts, (rows.n_classes, rows.n_classes))[None])
            losses[predicted == rows.y] -= 1  # an uncertain correct prediction ranks after every mistake
        worst_rows.append(np.argsort(-losses, stable=True)[:worst_count])
    return MistakeHistory(np.array(confusion, np.float32), np.array(worst_rows))


def _count_pairs(first: np.ndarray, second: np.ndarray, counts: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return the contingency table of two index arrays, weighted by `counts`."""
    return np.bincount(first * shape[1] + second, counts, shape[0] * shape[1]).reshape(shape)
