import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.preprocessing import scale

from logreg import LogisticRegression, gaussian_data
from logreg.analysis.optimizer_comparison import compare_optimizers, find_settling_step

X, y = gaussian_data(rows=200)


def run_comparison(optimizers, **settings):
    model = LogisticRegression(optimizer="gd", **settings)
    return compare_optimizers(model, X, y, optimizers, model.optimum(X, y))


def count_epochs_with_numpy(learning_rate):
    """Count the epochs of gradient descent on z-scores until the cost is within 1% of statsmodels' optimum."""
    design, labels = sm.add_constant(scale(X)), np.asarray(y == max(y), float)
    reference = sm.Logit(labels, design)
    target, weights, epoch_count = 1.01 * reference.fit(disp=0).llf, np.zeros(3), 0
    while reference.loglike(weights) < target:
        weights += learning_rate * reference.score(weights) / len(y)
        epoch_count += 1
    return epoch_count


@pytest.mark.parametrize("learning_rate", [0.7, 1, 5])
def test_the_epoch_count_matches_a_plain_numpy_descent(learning_rate):
    [trial] = run_comparison(["gd"], learning_rate=learning_rate, epochs=10).trials
    assert trial.epochs_to_optimum == trial.model.epochs == count_epochs_with_numpy(learning_rate)


def test_the_optimizer_with_the_fewest_epochs_is_best():
    comparison = run_comparison(["gd", "momentum", "newton"], learning_rate=1)
    gd, momentum, newton = (trial.epochs_to_optimum for trial in comparison.trials)
    assert newton < momentum < gd
    assert comparison.best.optimizer == "newton"


@pytest.mark.parametrize("settings", [{"learning_rate": 1e-3}, {"learning_rate": 100}, {"tolerance": 0.01}])
def test_slow_divergent_or_stopped_run_has_no_epoch_count(settings):
    assert run_comparison(["gd"], **settings).best is None


@pytest.mark.parametrize(
    ("objectives", "expected"),
    [
        ([3, 2, 1, 1], 2),
        ([1, 1], 0),
        ([3, 1, 2, 1, 1], 3),
        ([3, 1, 1, 2], None),
        ([3, 1, 2, 1, 2, 1], None),
        ([3, 1, np.nan], None),
        ([3, 2], None),
    ],
)
def test_a_run_settles_when_it_arrives_and_stays(objectives, expected):
    assert find_settling_step(np.array(objectives), 1.5) == expected
