"""`LogisticRegression` as a scikit-learn estimator, and as the source of the app's views."""

import gc
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

import logreg
from logreg import LogisticRegression
from logreg.paths import APP_DIRECTORY
from logreg.progress import observe_progress

EXPECTED_FAILURES = {
    "check_estimators_nan_inf": "fit leaves out rows with a missing or infinite value, with a note",
    "check_dtype_object": "a column that holds a dict raises DataError, not TypeError",
}


@parametrize_with_checks([LogisticRegression()], expected_failed_checks=lambda _: EXPECTED_FAILURES, xfail_strict=True)
def test_scikit_learn_estimator_checks_pass(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_rejects_an_excessive_penalty(make_data):
    grid = {"logisticregression__l1": [10.0, 0.001]}
    search = GridSearchCV(make_pipeline(StandardScaler(), LogisticRegression()), grid).fit(*make_data())
    assert search.best_params_ == {"logisticregression__l1": 0.001}


def test_a_pickled_model_keeps_its_table_but_not_the_rows(make_data):
    X, y = make_data(row_count=5000)
    model = LogisticRegression().fit(X, y)
    assert pickle.loads(pickle.dumps(model)).summary().equals(model.summary())
    assert len(pickle.dumps(model)) < X.nbytes / 10


def test_predict_follows_a_new_threshold_without_a_refit(students):
    X, y = students
    model = LogisticRegression().fit(X, y)
    p = model.predict_proba(X)[:, 1]
    assert np.array_equal(model.set_params(threshold=p[0]).predict(X) == "yes", p > p[0])


def test_the_score_counts_labelled_rows_and_an_unseen_label_is_wrong():
    model = LogisticRegression().fit([[0], [1]], ["a", "b"])
    assert model.score([[0], [1], [1], [1]], ["a", "b", "c", None]) == pytest.approx(2 / 3)


def test_weights_from_the_history_predict_as_a_shorter_run(make_data, family):
    X, y = make_data(family)
    model = LogisticRegression(family=family, optimizer="adam", epochs=20).fit(X, y)
    earlier = model.with_weights(model.history_.weights[5])
    shorter = LogisticRegression(family=family, optimizer="adam", epochs=5).fit(X, y)
    assert np.array_equal(earlier.predict_proba(X), shorter.predict_proba(X))
    assert not np.array_equal(earlier.coef_, model.coef_)
    assert len(set(model.parameter_names_)) == len(model.weights_)


def test_the_objective_is_the_weighted_log_loss_plus_penalties(make_data):
    X, y = make_data()
    model = LogisticRegression(l1=0.01, l2=0.2, class_weight="balanced").fit(X, y)
    slopes, loss = (
        model.weights_[1:],
        log_loss(y, model.predict_proba(X), sample_weight=1 / np.bincount(y)[y]),
    )
    expected = loss + 0.01 * np.abs(slopes).sum() + 0.1 * slopes @ slopes
    assert model.objective(X, y, [model.weights_]) == pytest.approx([expected])


@pytest.mark.parametrize("standardize", [True, False])
def test_the_optimum_converts_to_the_weights_of_a_descent(students, standardize):
    X, y = students[0].assign(minutes=60 * students[0].hours), students[1]
    run = LogisticRegression(optimizer="gd", degree=2, standardize=standardize).fit(X, y)
    exact = run.optimum(X, y)
    assert len(exact.weights_) < len(run.weights_)
    np.testing.assert_allclose(
        run.with_weights(run.convert_weights_from(exact)).predict_proba(X), exact.predict_proba(X)
    )


def test_fits_in_several_threads_equal_a_single_threaded_one_and_restore_the_blas_limit(make_data):
    X, y = make_data(row_count=50_000, column_count=15)
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda _: LogisticRegression().fit(X, y).weights_, range(4)))
    assert threadpool_info() == before
    with threadpool_limits(1):
        np.testing.assert_allclose(fits, [LogisticRegression().fit(X, y).weights_] * 4, atol=1e-9)


def test_a_progress_listener_can_cancel_a_large_fit(make_data):
    def cancel_fit(progress):
        if progress.fraction > 0:
            raise KeyboardInterrupt

    model, before = LogisticRegression(), threadpool_info()
    with observe_progress(cancel_fit), pytest.raises(KeyboardInterrupt):
        model.fit(*make_data(row_count=50_000, column_count=15))
    assert not hasattr(model, "weights_")
    assert threadpool_info() == before


@pytest.mark.parametrize("settings", [{}, {"optimizer": "gd"}, {"optimizer": "gd", "batch_size": 1, "epochs": 2}])
def test_a_fit_and_its_curves_release_their_copies_of_the_rows(make_data, settings):
    X, y = make_data(row_count=20_000)

    def fit_and_evaluate():
        model = LogisticRegression(**settings).fit(X, y)
        return logreg.training_curves(model, X, y), model.predict(X), model.objective(X, y, model.weights_)

    fit_and_evaluate()  # compiling takes memory of its own
    tracemalloc.start()
    fit_and_evaluate()
    gc.collect()
    retained_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert retained_bytes < X.nbytes / 10


def test_after_one_warm_up_a_new_process_compiles_nothing():
    logreg.estimator.warm_up()
    code = """
from numba.core import event
from logreg import *
X, y = gaussian_data(rows=60_000, n_classes=3)
with event.install_recorder("numba:compile") as compiles:
    for optimizer in ("newton", "adam"):
        model = LogisticRegression(optimizer=optimizer, l1=0.01, epochs=9, tolerance=1e-9).fit(X, y)
        training_curves(model, X, y), learning_curve(model, X[:50], y[:50]), model.predict(X)
    LogisticRegression(optimizer="gd", epochs=1, l2=0.01).fit(X[:50].to_numpy().repeat(60, axis=1), y[:50])
    LogisticRegression(optimizer="gd", epochs=1, batch_size=1).fit(X[:50], y[:50] == 0)
print(len(compiles.buffer))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=APP_DIRECTORY, text=True).strip() == "0"


@pytest.mark.parametrize("offset", [0, 500, 1e11])
def test_large_table_has_the_probabilities_of_its_parts(offset):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((12_000, 10)) + offset, rng.integers(0, 3, 12_000)
    model = LogisticRegression().fit(X[:200], y[:200])
    expected = np.vstack([model.predict_proba(chunk) for chunk in np.split(X, 4)])
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-12, rtol=0)
