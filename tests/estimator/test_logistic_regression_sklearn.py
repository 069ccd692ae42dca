"""Compatibility with scikit-learn's tools, including labels whose order is not the sorted one."""

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import cross_val_predict, cross_val_score

from logreg import DataError, LogisticRegression, Recipe, prepare

REFERENCE_MODEL = linear_model.LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12)


@pytest.fixture(params=[2, 3])
def prepared(request, students):
    X, y = students
    grade = y.map({"no": "fail", "yes": "pass"})
    if request.param == 2:
        data = prepare(X[["hours", "score"]].assign(grade=grade), Recipe("grade", positive="fail"))
    else:
        grade = grade.map({"fail": "low", "pass": "high"}).mask(X.school == "east", "medium")
        data = prepare(X[["hours", "score"]].assign(grade=grade), Recipe("grade"))
    assert list(data.classes) != sorted(data.classes)
    return data.X_train, data.y_train


def test_classes_are_sorted_and_the_requested_order_is_kept(prepared):
    X, y = prepared
    model, reference_model = LogisticRegression().fit(X, y), REFERENCE_MODEL.fit(X, y)
    assert model.classes_.tolist() == reference_model.classes_.tolist()
    assert model.order_.tolist() == y.cat.categories.tolist()
    assert model.family_ == ("binary" if len(model.order_) == 2 else "softmax")
    np.testing.assert_allclose(model.coef_, reference_model.coef_, atol=1e-6)
    np.testing.assert_allclose(model.decision_function(X), reference_model.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss", "accuracy"])
def test_scorers_agree_with_scikit_learn_estimator(prepared, scoring):
    if scoring == "roc_auc" and prepared[1].nunique() > 2:
        scoring = "roc_auc_ovr"
    actual, expected = (
        cross_val_score(model, *prepared, scoring=scoring) for model in (LogisticRegression(), REFERENCE_MODEL)
    )
    assert actual == pytest.approx(expected)


def test_cross_validated_probabilities_are_in_sorted_order(prepared):
    actual, expected = (
        cross_val_predict(m, *prepared, method="predict_proba") for m in (LogisticRegression(), REFERENCE_MODEL)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_calibration_agrees_with_scikit_learn_estimator(prepared):
    actual, expected = (
        CalibratedClassifierCV(model).fit(*prepared) for model in (LogisticRegression(), REFERENCE_MODEL)
    )
    np.testing.assert_allclose(actual.predict_proba(prepared[0]), expected.predict_proba(prepared[0]), atol=1e-4)


def test_select_from_model_keeps_the_features_that_l1_kept(make_data):
    selector = SelectFromModel(LogisticRegression(l1=0.02)).fit(*make_data(column_count=12))
    sizes = np.abs(selector.estimator_.coef_[0])
    assert sizes.min() == 0 < sizes[sizes > 0].min() < sizes.mean()
    assert selector.get_support().tolist() == (sizes > 0).tolist()


def test_a_class_weight_dict_agrees_with_scikit_learn_estimator(prepared):
    X, y = prepared
    class_weight, sample_weight = {y.cat.categories[0]: 4.0}, 1.0 + np.arange(len(y)) % 3
    total_weight = sample_weight @ np.where(y == y.cat.categories[0], 4, 1)
    model = LogisticRegression(class_weight=class_weight, l2=0.05, standardize=False).fit(X, y, sample_weight)
    reference = (
        clone(REFERENCE_MODEL).set_params(class_weight=class_weight, alpha=0.05 * total_weight).fit(X, y, sample_weight)
    )
    np.testing.assert_allclose(model.predict_log_proba(X), reference.predict_log_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [({"Yes": 2}, "label “Yes”, which is not a class"), ({"yes": -1}, r"class_weight\['yes'\] is -1")],
)
def test_an_unknown_label_or_negative_class_weight_is_rejected(students, class_weight, message):
    with pytest.raises(DataError, match=message):
        LogisticRegression(class_weight=class_weight).fit(*students)


@pytest.mark.parametrize(("yes_weight", "has_standard_errors"), [(2, True), (3, False)])
def test_only_unequal_class_weights_withhold_standard_errors(students, yes_weight, has_standard_errors):
    model = LogisticRegression(class_weight={"no": 2, "yes": yes_weight, "absent": 9}).fit(*students)
    assert model.summary().se.notna().all() == has_standard_errors


def test_log_probabilities_stay_finite_where_probabilities_underflow(make_data, family):
    X, y = make_data(family)
    model = LogisticRegression(family=family, classes=sorted(set(y), reverse=True)).fit(X, y)
    np.testing.assert_allclose(model.predict_log_proba(X), np.log(model.predict_proba(X)), atol=1e-10)
    assert np.isfinite(model.predict_log_proba(X * 1e4)).all()
    assert model.predict_log_proba(X * 1e4).min() < -1_000


def test_n_iter_counts_the_epochs_that_ran(make_data):
    X, y = make_data()
    assert LogisticRegression(optimizer="gd", epochs=7, batch_size=10).fit(X, y).n_iter_.tolist() == [7]
    assert LogisticRegression(optimizer="gd", tolerance=1).fit(X, y).n_iter_.tolist() == [1]
    assert LogisticRegression(epochs=2).fit(X, y).n_iter_.tolist() == [2]
    assert not hasattr(LogisticRegression(), "n_iter_")
