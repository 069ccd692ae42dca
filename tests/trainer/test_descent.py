"""The update rules and the training loop."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from logreg import DataError, LogisticRegression, training_curves
from logreg.progress import observe_progress
from logreg.trainer import descent
from logreg.trainer.kernels.batches import make_batches, shuffle_rows
from logreg.trainer.kernels.sigmoid_table import compute_table_sigmoid

X2, Y2 = np.array([[2.0], [-1.0]]), [1, 0]


def make_model(optimizer="gd", **parameters):
    return LogisticRegression(optimizer=optimizer, standardize=False, **parameters)


def test_one_full_batch_step_matches_the_hand_calculation():
    # Residuals −0.5 and +0.5: the mean gradient is (0, (−1 − 0.5) / 2).
    assert make_model(learning_rate=0.4, epochs=1).fit(X2, Y2).weights_ == pytest.approx([0, 0.3])


def test_one_sgd_step_uses_one_row():
    first = make_model(learning_rate=0.4, batch_size=1, epochs=1).fit(X2, Y2).history_.weights[1]
    assert first.round(12).tolist() in ([0.2, 0.4], [-0.2, 0.2])


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
def test_each_rule_follows_its_published_recurrence(make_data, optimizer):
    X, y = make_data()
    design, (w, m, v) = np.column_stack([np.ones(300), X]), np.zeros((3, 4))
    for t in range(1, 21):
        g, rate = design.T @ (expit(design @ w) - y) / 300 + 0.1 * w * [0, 1, 1, 1], 0.3 * 0.95 ** (t - 1)
        if optimizer == "adam":
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
            w = w - rate * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        else:
            m = g + 0.9 * m * (optimizer == "momentum")
            w = w - rate * m
    assert make_model(optimizer, learning_rate=0.3, decay=0.95, l2=0.1, epochs=20).fit(X, y).weights_ == pytest.approx(
        w
    )


def test_an_epoch_takes_every_row_once_and_a_short_last_batch_is_a_mean():
    # With a tiny rate each row's own weight moves by rate · 0.5 / (rows in its batch).
    model = make_model(learning_rate=1e-9, batch_size=4, epochs=1).fit(np.eye(10), np.arange(10) % 2)
    assert np.sort(np.abs(model.coef_[0])) / 0.5e-9 == pytest.approx([1 / 4] * 8 + [1 / 2] * 2)


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
@pytest.mark.parametrize("penalty", [{}, {"l1": 0.05, "l2": 0.02, "class_weight": "balanced"}])
def test_every_optimizer_reaches_newtons_optimum(make_data, family, optimizer, penalty):
    X, y = make_data(family)
    X = np.column_stack([X, np.cos(np.arange(300))])  # a column for l1 to remove
    rate, decay = {"gd": (1, 1), "momentum": (0.3, 1), "adam": (0.3, 0.995)}[optimizer]
    model = LogisticRegression(family=family, optimizer=optimizer, learning_rate=rate, decay=decay, epochs=1000)
    model.set_params(**penalty).fit(X, y)
    exact = model.optimum(X, y)
    assert model.converged_
    assert model.weights_ == pytest.approx(model.convert_weights_from(exact), abs=1e-4)
    assert ((model.coef_ == 0) == (exact.coef_ == 0)).all()
    assert (exact.coef_ == 0).any() == bool(penalty)


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
def test_l1_leaves_exact_zeros_with_noisy_batches_too(optimizer):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((2000, 8))
    y = 2 * X[:, 0] + rng.logistic(size=2000) > 0
    model = LogisticRegression(optimizer=optimizer, batch_size=1, learning_rate=0.001, l1=0.05, epochs=10)
    assert np.flatnonzero(model.fit(X, y).coef_).tolist() == [0]


@pytest.mark.parametrize(("epochs", "correct_count"), [(500, 104), (999, 102), (1000, 106), (1001, 102), (2000, 105)])
def test_the_breast_cancer_experiment_gives_the_published_counts(epochs, correct_count):
    X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), test_size=0.2, random_state=1234)
    assert (make_model(learning_rate=1e-4, epochs=epochs).fit(X, y).predict(X_test) == y_test).sum() == correct_count


def test_the_seed_decides_the_run(make_data):
    runs = [make_model(batch_size=8, epochs=2, seed=seed).fit(*make_data()).weights_.tolist() for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_a_uniform_start_lies_between_zero_and_one(make_data):
    start = make_model(init="uniform").fit(*make_data(column_count=50)).history_.weights[0]
    assert 0 <= start.min() < 0.1 < 0.9 < start.max() < 1


@pytest.mark.parametrize("batch_size", [None, 50])
def test_a_run_stops_at_the_first_epoch_that_meets_a_rule(make_data, batch_size):
    X, y = make_data()
    model = make_model(batch_size=batch_size, epochs=200)
    costs = training_curves(model.fit(X, y), X, y).query("epoch % 1 == 0").cost.to_numpy()
    assert model.set_params(target_cost=costs[7] + 1e-9).fit(X, y).history_.epoch[-1] == 7
    model.set_params(target_cost=0, tolerance=1e-3).fit(X, y)
    assert model.history_.epoch[-1] == 1 + np.argmax(np.abs(np.diff(costs)) < 1e-3)
    assert training_curves(model, X, y).cost.iloc[-1] == pytest.approx(costs[int(model.history_.epoch[-1])])


def test_a_long_history_is_bounded_denser_early_and_ends_with_consecutive_epochs(make_data):
    history = make_model(batch_size=10, epochs=2000).fit(*make_data(row_count=40)).history_
    assert len(history.update) <= 310
    assert history.update[:3].tolist() == [0, 1, 2]
    assert history.epoch[history.epoch % 1 == 0][-8:].tolist() == list(range(1993, 2001))


@pytest.mark.parametrize(
    "model",
    [make_model("adam", batch_size=7, epochs=5, l1=0.01), make_model(batch_size=1, learning_rate=10, epochs=3)],
    ids=["adam", "unstable_learning_rate"],
)
def test_chunking_a_run_changes_nothing_and_reports_progress(make_data, monkeypatch, model):
    reports = []
    expected_weights = model.fit(*make_data()).history_.weights
    monkeypatch.setattr(descent, "WORK_PER_CHUNK", 4000)
    with observe_progress(reports.append):
        assert np.array_equal(model.fit(*make_data()).history_.weights, expected_weights)
    assert len(reports) > 10


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    family=st.sampled_from(["binary", "softmax", "ordinal"]),
    optimizer=st.sampled_from(["gd", "momentum", "adam"]),
    learning_rate=st.sampled_from([1e-5, 1, 100, 1e6]),
    batch_size=st.sampled_from([None, 1, 8]),
    scale=st.sampled_from([1e-9, 1, 1e9]),
    l1=st.sampled_from([0, 0.1]),
    l2=st.sampled_from([0, 10]),
    degree=st.sampled_from([1, 4]),
)
def test_no_run_gives_nan_or_disordered_cut_points(make_data, scale, **parameters):
    X, y = make_data(parameters["family"], row_count=40, column_count=2)
    model = make_model(epochs=60, **parameters).fit(X * scale, y)
    assert np.isfinite(model.history_.weights).all()
    assert np.isfinite(training_curves(model, X * scale, y)).all(axis=None)
    assert model.predict_proba(X * scale).sum(axis=1) == pytest.approx(1)
    if parameters["family"] == "ordinal":
        assert (np.diff(model.history_.weights[:, :3]) < 0).all()


def test_momentum_parameter_sets_the_decay_of_the_velocity():
    # At so small a rate the gradient stays −0.75, and the steps are 1, 1.5 and 1.75 times the first.
    model = make_model("momentum", momentum=0.5, learning_rate=1e-9, epochs=3).fit(X2, Y2)
    assert np.diff(model.history_.weights[:, 1]) / 0.75e-9 == pytest.approx([1, 1.5, 1.75])


def test_a_run_from_given_weights_continues_where_another_stopped(make_data, family):
    X, y = make_data(family)
    expected_weights = make_model(family=family, epochs=10).fit(X, y).history_.weights
    assert make_model(family=family, epochs=6, init=expected_weights[4]).fit(X, y).history_.weights == pytest.approx(
        expected_weights[4:]
    )


@pytest.mark.parametrize(("init", "message"), [([0, 0], "has 6"), ([0] * 6, "out of order")])
def test_starting_weights_of_the_wrong_length_or_order_are_rejected(make_data, init, message):
    with pytest.raises(DataError, match=message):
        make_model(family="ordinal", init=init).fit(*make_data("ordinal"))


@pytest.mark.parametrize("chunk_work", [4000, 10**9])
@pytest.mark.parametrize(("decay", "l2"), [(1, 0), (0.999, 0.1), (0.999, 4)])
def test_per_row_sgd_follows_the_textbook_loop_at_every_recorded_step(make_data, monkeypatch, chunk_work, decay, l2):
    monkeypatch.setattr(descent, "WORK_PER_CHUNK", chunk_work)
    (X, y), counts = make_data(row_count=60), 1 + np.arange(60) % 3
    model = make_model(batch_size=1, learning_rate=0.3, decay=decay, l2=l2, epochs=4).fit(X, y, counts)
    batches, path = make_batches(model.build_problem(X, y), 1, seed=0), [np.zeros(4)]
    for _ in range(4):
        with np.errstate(over="ignore"):  # the generator counts modulo 2⁶⁴
            shuffle_rows(batches)
        for i in batches.order:
            w, x, rate = path[-1], np.append(1, X[i]), 0.3 * decay ** (len(path) - 1)
            path.append(w - rate * (counts[i] / 2 * (expit(x @ w) - y[i]) * x + l2 * w * [0, 1, 1, 1]))
    assert model.history_.weights == pytest.approx(np.array(path)[model.history_.update], abs=1e-12)


def test_per_row_sgd_on_a_table_too_large_for_the_cache_takes_every_row_once():
    # With a tiny rate, the weights move by rate · Σ (y − ½) x.
    X, y = np.random.default_rng(0).standard_normal((11_000, 100)), np.arange(11_000) % 2
    model = make_model(batch_size=1, learning_rate=1e-12, epochs=1).fit(X, y)
    assert model.coef_[0] / 1e-12 == pytest.approx((y - 0.5) @ X, abs=1e-3)


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam"])
@pytest.mark.parametrize("column_count", [1, 6])
def test_padding_a_narrow_table_changes_no_weight(make_data, monkeypatch, optimizer, column_count):
    X, y = make_data(row_count=60, column_count=column_count)
    model = make_model(optimizer, batch_size=1, learning_rate=0.05, l1=0.02, l2=0.1, init="uniform", epochs=3)
    monkeypatch.setattr(descent, "WORK_PER_CHUNK", 4000)  # so that the optimizer's state is reused
    padded = model.fit(X, y).history_.weights
    monkeypatch.setattr("logreg.trainer.kernels.specialisation.MAX_PADDED_ROWS", 0)
    assert padded == pytest.approx(model.fit(X, y).history_.weights, abs=1e-12)


def test_the_sigmoid_table_agrees_with_scipy_to_fifteen_digits():
    midpoints = np.arange(-17, 17, 1 / 16) + 1 / 32  # the furthest scores from the nodes
    scores = np.concatenate([midpoints, np.nextafter(midpoints, 0), np.linspace(-40, 40, 1001), [15.9375, -15.9375]])
    np.testing.assert_allclose([compute_table_sigmoid(score) for score in scores], expit(scores), rtol=1e-15)


@pytest.mark.parametrize("class_count", [3, 4])
def test_a_wide_softmax_descent_follows_the_matrix_formula(class_count):
    # 203 rows and 101 columns leave a remainder beside the tiles of four rows and two classes.
    X, y = np.random.default_rng(0).standard_normal((203, 101)), np.arange(203) % class_count
    design, W = np.insert(X, 0, 1, axis=1), np.zeros((102, class_count))
    for _ in range(3):
        W -= 0.5 * design.T @ (softmax(design @ W, axis=1) - np.eye(class_count)[y]) / 203
    model = make_model(learning_rate=0.5, epochs=3).fit(X, y)
    assert np.vstack([model.intercept_, model.coef_.T]) == pytest.approx(W, abs=1e-13)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("is_separable", [True, False])
def test_a_short_descent_reports_separation_only_if_the_classes_are_separable(seed, is_separable):
    X = np.random.default_rng(seed).standard_normal((300, 3))
    y = X @ [1, 2, -1] > 0
    if not is_separable:  # every row also occurs with the other label
        X, y = np.vstack([X, X, X]), np.concatenate([y, y, ~y])
    assert (make_model(epochs=2).fit(X, y).separation_ is not None) == is_separable
