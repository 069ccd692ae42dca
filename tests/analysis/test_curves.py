import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from logreg import DataError, LogisticRegression, gaussian_data, training_curves
from logreg.analysis.curves import compute_history_metrics, compute_majority_accuracy


@pytest.mark.parametrize(("family", "classes"), [("binary", 2), ("softmax", 2), ("softmax", 3), ("ordinal", 3)])
def test_each_row_matches_the_weights_of_its_step(family, classes):
    X, y = gaussian_data(rows=3000, n_classes=classes)
    model = LogisticRegression(family=family, optimizer="gd", batch_size=100, epochs=9, init="uniform", threshold=0.3)
    curves = training_curves(model.fit(X, y), X, y)
    assert curves.columns.tolist() == ["update", "epoch", "cost", "accuracy", "absolute_error"]
    for step in (0, 7, len(curves) - 1):
        step_model = model.with_weights(model.history_.weights[step])
        p = step_model.predict_proba(X)
        assert curves.cost[step] == pytest.approx(log_loss(y, p))
        assert curves.accuracy[step] == np.mean(step_model.predict(X) == y)
        assert curves.absolute_error[step] == pytest.approx(np.sum(1 - p[y.to_numpy()[:, None] == model.classes_]))


def test_correct_count_at_each_threshold_treats_ties_as_negative():
    X, y = gaussian_data()
    model, thresholds = LogisticRegression(optimizer="gd", epochs=30).fit(X, y), np.linspace(0, 1, 101)
    correct_counts = compute_history_metrics(model, X, y, thresholds=thresholds).correct_count
    for step in (0, 30):  # at the start every p is exactly 0.5
        p = model.with_weights(model.history_.weights[step]).predict_proba(X)[:, 1]
        assert correct_counts[step].tolist() == [np.sum((p > t) == (y == model.classes_[1])) for t in thresholds]


def test_incomplete_rows_are_excluded_from_the_curves():
    X, y = gaussian_data()
    X = X.mask(X.quantile(0.95) < X)
    model = LogisticRegression().fit(X, y)
    assert training_curves(model, X, y).cost.iloc[-1] == pytest.approx(-model.log_likelihood_ / len(X.dropna()))


@pytest.mark.parametrize("arguments", [{"thresholds": [0.6, 0.4]}, {"weights": [0, np.nan, 0]}, {"weights": [0, 0]}])
def test_invalid_weights_or_thresholds_raise(arguments):
    X, y = gaussian_data()
    with pytest.raises(DataError, match=next(iter(arguments))):
        compute_history_metrics(LogisticRegression().fit(X, y), X, y, **arguments)


def test_majority_class_comes_from_the_training_labels():
    y_train = pd.Series(["a", "b", "b"], dtype="category")
    assert compute_majority_accuracy(y_train, pd.Series(["a", "a", "a", "b"])) == 0.25


def test_majority_accuracy_of_no_rows_is_nan():
    y_train = pd.Series(["a", "b", "b"], dtype="category")
    assert np.isnan(compute_majority_accuracy(y_train, y_train[:0]))
