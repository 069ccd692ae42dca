import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal, norm

from logreg.analysis.reference_models import LabelledRows, compute_reference_curve, fit_reference_model
from logreg.datasets import gaussian_data
from logreg.errors import DataError

KINDS = ["lda", "qda", "naive_bayes"]


def create_rows(columns, labels, sample_weight=None):
    X = pd.DataFrame(columns)
    X = X.astype(dict.fromkeys(X.select_dtypes("str"), "category"))
    return LabelledRows.from_frames(X, pd.Series(list(labels)).astype(str).astype("category"), sample_weight)


def predict_probabilities(kind, rows, X=None):
    return softmax(fit_reference_model(kind, rows)(rows.X if X is None else X), axis=1)


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_posteriors_follow_from_the_gaussian_densities_at_any_scale(kind, class_count):
    X, y = gaussian_data(300, n_classes=class_count, balance=0.3)
    groups = [X[y == k].to_numpy() for k in range(class_count)]
    covariances = np.array([np.cov(group.T, bias=True) for group in groups])
    if kind == "lda":
        covariances[:] = np.average(covariances, axis=0, weights=np.bincount(y))
    elif kind == "naive_bayes":
        covariances *= np.eye(2)
    joint = np.column_stack(
        [
            len(group) * multivariate_normal(group.mean(axis=0), covariance).pdf(X)
            for group, covariance in zip(groups, covariances, strict=True)
        ]
    )
    rows = create_rows(X.mul([1e-6, 1e6]).assign(constant=3.0), y)
    assert predict_probabilities(kind, rows) == pytest.approx(joint / joint.sum(axis=1, keepdims=True), abs=1e-6)


def test_naive_bayes_multiplies_one_prior_a_density_and_a_smoothed_frequency():
    rows = create_rows({"x": [0.0, 2, 0, 2, 1, 5], "colour": list("rrrgrg")}, "aaaabb")
    joint_a, joint_b = 4 * norm(1, 1).pdf(0) * (3 + 1) / (4 + 2), 2 * norm(3, 2).pdf(0) * (1 + 1) / (2 + 2)
    assert predict_probabilities("naive_bayes", rows)[0, 0] == pytest.approx(joint_a / (joint_a + joint_b))


@pytest.mark.parametrize("kind", KINDS)
def test_a_sample_weight_equals_repeated_rows(kind):
    X, y = gaussian_data(60)
    X, weights = X.assign(level=list("abc") * 20), np.arange(60) % 4 + 1
    weighted, indices = create_rows(X, y, weights), np.repeat(np.arange(60), weights)
    expected = predict_probabilities(kind, create_rows(X.iloc[indices], y.iloc[indices]), weighted.X)
    assert predict_probabilities(kind, weighted) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "columns", "weight", "reason"),
    [
        ("qda", {"x": [0.0, 1, 3, 5, 5, 5]}, 1, "“x” does not vary within class “b”"),
        ("qda", {"c": list("uvvuuu")}, 1, "a level of “c” does not vary within class “b”"),
        ("qda", {"x": [0.0, 1, 3, 4, 6, 7], "twice": [0.0, 2, 6, 8, 12, 14]}, 1, "determined by the others"),
        ("qda", np.eye(6)[:, :3], 1, "has 3 training rows, and its covariance matrix needs at least 4"),
        ("lda", {"x": [0.0, 0, 0, 1, 1, 1]}, 1, "“x” does not vary within any class"),
        ("lda", {"x": [0.0, 1, 3, 4, 6, 7]}, 0.5, "only whole numbers"),
        ("lda", {"x": [0.0, 1, 3, 4, 6, 7]}, 1e12, "too many"),
    ],
)
def test_a_model_without_a_fit_gives_the_reason(kind, columns, weight, reason):
    with pytest.raises(DataError, match=reason):
        fit_reference_model(kind, create_rows(columns, "aaabbb", np.full(6, weight)))


def test_curve_predicts_only_the_classes_seen_and_has_a_gap_where_there_is_no_fit():
    rows = create_rows({"x": [0.0, 1, 10, 11, 20, 21]}, "aabbcc")
    accuracies, models = compute_reference_curve("qda", rows, rows, np.arange(6)[None], np.arange(2, 7))
    assert accuracies[0] == pytest.approx([2 / 6, np.nan, 4 / 6, np.nan, 1], nan_ok=True)
    assert [model is None for model in models] == [False, True, False, True, False]
