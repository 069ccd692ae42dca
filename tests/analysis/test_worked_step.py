import numpy as np
import pytest
from scipy.special import expit

from logreg import DataError, LogisticRegression, gaussian_data
from logreg.analysis.worked_step import compute_unrecorded_updates, compute_worked_step
from tests.analysis.parameters import reset_ignored_parameters


@pytest.mark.parametrize("optimizer", ["gd", "momentum", "adam", "newton"])
@pytest.mark.parametrize(("family", "classes"), [("binary", 2), ("softmax", 3), ("ordinal", 3)])
def test_worked_step_matches_the_history(optimizer, family, classes):
    X, y = gaussian_data(rows=50, n_classes=classes, noise=0.2)
    model = LogisticRegression(family=family, optimizer=optimizer, batch_size=20, epochs=4, l1=0.01)
    model = reset_ignored_parameters(model).fit(X, y)
    for step in range(len(model.history_.update) - 1):
        worked = compute_worked_step(model, X, y, step)
        assert np.array_equal(worked.weights[["before", "after"]].T, model.history_.weights[step : step + 2])
    assert f"def {family}_loss" in worked.source


@pytest.mark.parametrize(("family", "classes"), [("binary", 2), ("softmax", 3), ("ordinal", 3)])
def test_row_residuals_sum_to_the_gradient_and_the_change(family, classes):
    X, y = gaussian_data(rows=23, n_classes=classes)
    model = LogisticRegression(family=family, optimizer="gd", batch_size=10, decay=0.5, epochs=2).fit(X, y)
    worked = compute_worked_step(model, X, y, 5)
    assert (worked.update, worked.batch_size, worked.rate) == (6, 3, 0.1 * 0.5**5)
    assert worked.weights.gradient.iloc[-1] == pytest.approx((worked.rows.residual * worked.rows.x2).mean())
    np.testing.assert_allclose(worked.weights.change, -worked.rate * worked.weights.gradient)


def test_a_feature_called_score_keeps_its_column():
    X, y = gaussian_data()
    X = X.set_axis(["hours", "score"], axis=1)
    model = LogisticRegression(optimizer="gd", standardize=False).fit(X, y)
    rows = compute_worked_step(model, X, y, -1).rows
    np.testing.assert_allclose(rows["score (feature)"], X.score[:4])
    np.testing.assert_allclose(rows.probability, expit(model.decision_function(X[:4])))


def test_step_outside_the_history_raises():
    X, y = gaussian_data()
    with pytest.raises(DataError, match="step is 500"):
        compute_worked_step(LogisticRegression().fit(X, y), X, y, 500)


@pytest.mark.parametrize(("rows", "is_approximate"), [(500, False), (30_000, True)])
def test_newton_caption_reports_an_approximate_hessian(rows, is_approximate):
    X, y = gaussian_data(rows=rows)
    assert ("quick estimate" in compute_worked_step(LogisticRegression().fit(X, y), X, y, 0).caption) == is_approximate


def test_momentum_velocity_matches_hand_calculation():
    X, y = gaussian_data(rows=50)
    model = LogisticRegression(optimizer="momentum", momentum=0.8, learning_rate=0.1, epochs=3).fit(X, y)
    first, second = (compute_worked_step(model, X, y, step) for step in (0, 1))
    np.testing.assert_allclose(second.optimizer_state["v before"], first.weights.gradient)
    np.testing.assert_allclose(
        second.optimizer_state["v after"], 0.8 * first.weights.gradient + second.weights.gradient
    )
    np.testing.assert_allclose(second.weights.change, -0.1 * second.optimizer_state["v after"], atol=1e-15)


def test_adam_moments_match_hand_calculation():
    X, y = gaussian_data(rows=50)
    model = LogisticRegression(optimizer="adam", learning_rate=0.1, batch_size=20, epochs=3).fit(X, y)
    worked = compute_worked_step(model, X, y, 4)
    m = 0.9 * worked.optimizer_state["m before"] + 0.1 * worked.optimizer_state.gradient
    v = 0.999 * worked.optimizer_state["v before"] + 0.001 * worked.optimizer_state.gradient**2
    np.testing.assert_allclose(worked.optimizer_state[["m after", "v after"]].T, [m, v])
    np.testing.assert_allclose(worked.weights.change, -0.1 * m / (1 - 0.9**5) / (np.sqrt(v / (1 - 0.999**5)) + 1e-8))


def test_replayed_updates_match_the_history_of_a_short_run():
    X, y = gaussian_data(rows=400)
    short, long = (LogisticRegression(optimizer="adam", batch_size=8, epochs=n).fit(X, y) for n in (2, 200))
    replayed = compute_unrecorded_updates(long, X, y, epoch=1.2, radius=10)
    assert len(replayed.update) > 10
    assert {*replayed.update, *long.history_.update} >= set(range(50, 71))
    np.testing.assert_array_equal(replayed.weights, short.history_.weights[replayed.update])


def test_mid_epoch_sgd_step_uses_the_same_row_as_the_run():
    X, y = gaussian_data(rows=30)
    model = LogisticRegression(optimizer="gd", batch_size=1, epochs=2).fit(X, y)
    for step in (0, 7, 29, 30, 44):
        worked = compute_worked_step(model, X, y, step)
        np.testing.assert_allclose(worked.weights[["before", "after"]].T, model.history_.weights[step : step + 2])
        assert worked.weights.gradient.iloc[-1] == pytest.approx((worked.rows.residual * worked.rows.x2).item())
