"""Classification metrics by decision threshold: confusion counts, ROC, precision-recall and calibration."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from sklearn.metrics import auc, precision_recall_curve, roc_curve

from logreg.errors import DataError
from logreg.estimator import LogisticRegression

MAX_CURVE_POINTS = 400
CALIBRATION_BIN_COUNT = 10


@dataclass(frozen=True)
class Ranking:
    """Threshold-independent ranking metrics."""

    roc: pd.DataFrame  # threshold, false_alarm_rate, recall
    precision_recall: pd.DataFrame  # threshold, recall, precision
    auc: float  # NaN unless both classes are present
    average_precision: float  # NaN without a positive row


def compute_threshold_table(
    probability: ArrayLike, is_positive: ArrayLike, thresholds: ArrayLike, sample_weight: np.ndarray | None = None
) -> pd.DataFrame:
    """Return confusion counts and rates for each threshold, predicting positive where p > threshold. 0/0 is NaN."""
    probability, thresholds = np.asarray(probability, dtype=float), np.asarray(thresholds, dtype=float)
    is_positive = np.asarray(is_positive, dtype=bool)
    counts = np.ones(len(probability), int) if sample_weight is None else sample_weight
    fn, tp = _count_below_and_above(thresholds, probability[is_positive], counts[is_positive])
    tn, fp = _count_below_and_above(thresholds, probability[~is_positive], counts[~is_positive])
    with np.errstate(invalid="ignore"):
        rates = {
            "precision": tp / (tp + fp),
            "recall": tp / (tp + fn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "accuracy": (tp + tn) / counts.sum(),
            "specificity": tn / (fp + tn),
            "false_alarm_rate": fp / (fp + tn),
        }
    return pd.DataFrame({"threshold": thresholds, "tp": tp, "fp": fp, "fn": fn, "tn": tn, **rates})


def _count_below_and_above(
    thresholds: np.ndarray, probability: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sum `counts` over the rows at or below each threshold, and over the rows above it."""
    order = np.argsort(probability)
    totals = np.cumulative_sum(counts[order], include_initial=True)
    below = totals[np.searchsorted(probability[order], thresholds, side="right")]
    return below, totals[-1] - below


def compute_ranking(probability: ArrayLike, is_positive: ArrayLike, sample_weight: np.ndarray | None = None) -> Ranking:
    """Return the ROC and precision-recall curves, downsampled for plotting, and the areas under the full curves."""
    actual = np.asarray(is_positive, dtype=bool)
    roc = pd.DataFrame(columns=["threshold", "false_alarm_rate", "recall"], dtype=float)
    pr_curve = pd.DataFrame(columns=["threshold", "recall", "precision"], dtype=float)
    area = average_precision = np.nan
    # scikit-learn predicts positive where p ≥ threshold, which equals p > the next lower probability, or 0.
    if actual.any() and not actual.all():
        fpr, recall, thresholds = roc_curve(actual, probability, sample_weight=sample_weight, drop_intermediate=False)
        roc = pd.DataFrame({"threshold": np.append(thresholds[1:], 0), "false_alarm_rate": fpr, "recall": recall})
        roc, area = _sample_curve_points(roc, fpr + recall), auc(fpr, recall)
    if actual.any():
        precision, recall, thresholds = precision_recall_curve(actual, probability, sample_weight=sample_weight)
        # From the highest threshold to the lowest.
        precision, recall, thresholds = precision[-2::-1], recall[-2::-1], thresholds[::-1]
        pr_curve = pd.DataFrame({"threshold": np.append(thresholds[1:], 0), "recall": recall, "precision": precision})
        pr_curve = _sample_curve_points(pr_curve, recall + np.linspace(0, 1, len(recall)))
        average_precision = np.diff(recall, prepend=0) @ precision
    return Ranking(roc, pr_curve, float(area), float(average_precision))


def _sample_curve_points(curve: pd.DataFrame, distance: np.ndarray) -> pd.DataFrame:
    """Return at most `MAX_CURVE_POINTS` points, evenly spaced in `distance` so that a rare class keeps its detail."""
    if len(curve) <= MAX_CURVE_POINTS:
        return curve
    indices = np.searchsorted(distance, np.linspace(distance[0], distance[-1], MAX_CURVE_POINTS))
    return curve.iloc[np.unique(indices)].reset_index(drop=True)


def compute_calibration(
    probability: ArrayLike, is_positive: ArrayLike, sample_weight: np.ndarray | None = None
) -> pd.DataFrame:
    """Return the mean predicted probability and the observed positive rate of each non-empty probability bin."""
    # scikit-learn's calibration_curve takes no sample weights.
    edges, counts = np.linspace(0, 1, CALIBRATION_BIN_COUNT + 1), 1 if sample_weight is None else sample_weight
    bin_counts = count_rows_per_bin(probability, edges, sample_weight)
    predicted, observed = (
        count_rows_per_bin(probability, edges, np.multiply(values, counts))[bin_counts > 0] / bin_counts[bin_counts > 0]
        for values in (probability, is_positive)
    )
    return pd.DataFrame({"predicted": predicted, "observed": observed, "rows": bin_counts[bin_counts > 0]})


def count_rows_per_bin(
    probability: ArrayLike, edges: np.ndarray, sample_weight: np.ndarray | None = None
) -> np.ndarray:
    """Count the rows in each bin. Bins include their upper edge, consistent with p > threshold."""
    return np.bincount(np.searchsorted(edges[1:-1], np.asarray(probability)), sample_weight, minlength=len(edges) - 1)


def find_min_cost_threshold(table: pd.DataFrame, false_alarm_cost: float, miss_cost: float) -> float:
    """Return the threshold of a `compute_threshold_table` with the lowest misclassification cost.

    Ties go to the one nearest false_alarm_cost / (false_alarm_cost + miss_cost), the optimum for calibrated
    probabilities.
    """
    cost_sum = false_alarm_cost + miss_cost
    if min(false_alarm_cost, miss_cost) < 0 or not 0 < cost_sum < np.inf:
        raise DataError("The costs of a false alarm and a miss must be 0 or more, and one of them above 0.")
    bayes_threshold = false_alarm_cost / cost_sum
    costs = bayes_threshold * table["fp"].to_numpy() + (1 - bayes_threshold) * table["fn"].to_numpy()
    candidates = table["threshold"].to_numpy()[np.isclose(costs, costs.min(), rtol=1e-12, atol=0)]
    return float(candidates[np.argmin(np.abs(candidates - bayes_threshold))])


def compute_confusion_matrix(model: LogisticRegression, X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """Return counts with a row per actual class and a column per predicted class, in the model's class order."""
    classes = pd.Index(model.order_)
    counts = np.zeros((len(classes), len(classes)), dtype=int)
    if len(y):
        actual = classes.get_indexer(y)
        if (actual < 0).any():
            unknown = np.asarray(y)[actual < 0][0]
            raise DataError(f"The model has no class '{unknown}'. Leave those rows out, or train on them.")
        np.add.at(counts, (actual, classes.get_indexer(model.predict(X))), 1)
    return pd.DataFrame(counts, index=classes.rename("actual"), columns=classes.rename("predicted"))
