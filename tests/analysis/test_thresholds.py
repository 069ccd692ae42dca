import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris

from logreg import DataError, LogisticRegression
from logreg.analysis.thresholds import (
    MAX_CURVE_POINTS,
    compute_calibration,
    compute_confusion_matrix,
    compute_ranking,
    compute_threshold_table,
    find_min_cost_threshold,
)


def generate_predictions(rows=300, decimals=2):
    rng = np.random.default_rng(0)
    probability = rng.beta(2, 3, rows).round(decimals)  # rounded, so that there are ties
    return probability, rng.random(rows) < probability


@pytest.mark.parametrize("threshold", [0.1, 0.35, 0.5, 0.7])
def test_counts_and_rates_match_scikit_learn(threshold):
    probability, actual = generate_predictions()
    predicted = probability > threshold
    row = compute_threshold_table(probability, actual, [threshold]).iloc[0]
    tn, fp, fn, tp = metrics.confusion_matrix(actual, predicted).ravel()
    assert list(row[["tn", "fp", "fn", "tp"]]) == [tn, fp, fn, tp]
    assert row.precision == pytest.approx(metrics.precision_score(actual, predicted))
    assert row.recall == pytest.approx(metrics.recall_score(actual, predicted))
    assert row.f1 == pytest.approx(metrics.f1_score(actual, predicted))
    assert row.accuracy == pytest.approx(metrics.accuracy_score(actual, predicted))
    assert row.specificity == pytest.approx(metrics.recall_score(actual, predicted, pos_label=False))
    assert row.false_alarm_rate == pytest.approx(1 - metrics.recall_score(actual, predicted, pos_label=False))


def test_precision_is_nan_without_positive_predictions():
    row = compute_threshold_table([0.2, 0.5], [False, True], [0.5]).iloc[0]
    assert np.isnan(row.precision)
    assert (row.recall, row.accuracy) == (0, 0.5)


def test_each_point_of_the_curves_is_what_its_threshold_gives():
    probability, actual = generate_predictions()
    ranking = compute_ranking(probability, actual)
    for curve in (ranking.roc, ranking.precision_recall):
        predicted = probability > curve[["threshold"]].to_numpy()
        np.testing.assert_allclose(curve["recall"], predicted[:, actual].mean(axis=1))
    predicted = probability > ranking.roc[["threshold"]].to_numpy()
    np.testing.assert_allclose(ranking.roc["false_alarm_rate"], predicted[:, ~actual].mean(axis=1))
    assert ranking.precision_recall["precision"].iloc[-1] == actual.mean()


@pytest.mark.parametrize(("rows", "decimals"), [(300, 2), (20_000, 9)])
def test_areas_are_computed_before_downsampling(rows, decimals):
    probability, actual = generate_predictions(rows, decimals)
    ranking = compute_ranking(probability, actual)
    assert ranking.auc == pytest.approx(metrics.roc_auc_score(actual, probability))
    assert ranking.average_precision == pytest.approx(metrics.average_precision_score(actual, probability))
    assert len(ranking.roc) <= MAX_CURVE_POINTS
    assert ranking.roc[["false_alarm_rate", "recall"]].iloc[[0, -1]].to_numpy().tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize("actual", [[True, True], [False, False], []])
def test_without_both_classes_there_is_no_roc_curve(actual):
    probability = [0.2, 0.9][: len(actual)]
    ranking = compute_ranking(probability, actual)
    assert np.isnan(ranking.auc)
    assert ranking.roc.empty
    assert compute_calibration(probability, actual).rows.sum() == len(actual)


def test_calibration_matches_the_hand_calculation():
    bins = compute_calibration([0.05, 0.1, 0.82, 0.84, 0.86], [False, False, True, True, False])
    np.testing.assert_allclose(bins[["predicted", "observed", "rows"]], [[0.075, 0, 2], [0.84, 2 / 3, 3]])


@pytest.mark.parametrize(("false_alarm", "miss", "expected"), [(1, 5, 0.2), (5, 1, 0.7)])
def test_threshold_avoids_the_costlier_error(false_alarm, miss, expected):
    # The thresholds give 2, 1, 1, 0, 0 false alarms and 0, 0, 1, 1, 2 misses.
    table = compute_threshold_table([0.1, 0.3, 0.6, 0.8], [False, True, False, True], [0.05, 0.2, 0.5, 0.7, 0.9])
    assert find_min_cost_threshold(table, false_alarm, miss) == expected


def test_cost_ties_resolve_to_the_bayes_threshold():
    table = compute_threshold_table([0.05, 0.95], [False, True], np.arange(1, 10) / 10)
    assert find_min_cost_threshold(table, 1, 4) == 0.2


@pytest.mark.parametrize("costs", [(0, 0), (-1, 2), (np.nan, 1)])
def test_invalid_costs_raise(costs):
    with pytest.raises(DataError, match="0 or more"):
        find_min_cost_threshold(compute_threshold_table([0.5], [True], [0.5]), *costs)


def test_the_confusion_matrix_matches_scikit_learn_in_the_models_order():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X = X.iloc[:, :2]
    model = LogisticRegression(classes=[2, 0, 1], l2=0.01).fit(X, y)
    expected = metrics.confusion_matrix(y, model.predict(X), labels=[2, 0, 1])
    np.testing.assert_array_equal(compute_confusion_matrix(model, X, y), expected)
    np.testing.assert_array_equal(compute_confusion_matrix(model, X[:0], y[:0]), np.zeros((3, 3)))
    with pytest.raises(DataError, match="no class '7'"):
        compute_confusion_matrix(model, X[:1], pd.Series([7]))
