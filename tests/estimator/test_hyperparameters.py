"""The warning about parameters that the optimizer does not read."""

import pytest
from sklearn.model_selection import GridSearchCV

from logreg import LogisticRegression, gaussian_data, learning_curve, watch
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.comparisons import get_sweep
from logreg.export.scripts import build_script

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
X, y = gaussian_data(rows=60, noise=0.2)


@pytest.mark.parametrize(
    ("name", "value"), [("learning_rate", 0.01), ("decay", 0.9), ("batch_size", 8), ("momentum", 0.5)]
)
def test_newton_names_the_ignored_parameter_at_the_callers_line(name, value):
    with pytest.warns(UserWarning, match=f'ignores {name}={value}.*optimizer="gd"') as caught:
        LogisticRegression(**{name: value}).fit(X, y)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("optimizer", ["gd", "adam"])
def test_other_descent_optimizers_ignore_only_momentum(optimizer):
    with pytest.warns(UserWarning, match=r'ignores momentum=0\.5\. Only optimizer="momentum"'):
        LogisticRegression(optimizer=optimizer, momentum=0.5, learning_rate=0.3).fit(X, y)


def test_a_learning_curve_warns_once_about_all_ignored_parameters():
    with pytest.warns(UserWarning, match="batch_size=8 and learning_rate=0.3") as caught:
        learning_curve(LogisticRegression(batch_size=8, learning_rate=0.3), X, y, increment=20)
    assert [warning.filename for warning in caught] == [__file__]


def test_defaults_and_exact_refits_do_not_warn():
    assert GridSearchCV(LogisticRegression(), {"l2": [0.1, 1]}, cv=2, error_score="raise").fit(X, y).best_score_ > 0.5
    model = LogisticRegression(optimizer="momentum", momentum=0.5, learning_rate=0.3, batch_size=8).fit(X, y)
    assert model.optimum(X, y).converged_
    assert len(learning_curve(model, X, y, increment=20, budget="optimum")) == 3
    assert watch(model.optimum(X, y), X, y, view="learning_curve").html


@pytest.mark.parametrize("optimizer", ["newton", "gd"])
def test_the_app_and_its_exported_script_do_not_warn(optimizer):
    run = Run(Experiment(rows=60, optimizer=optimizer, batch_size=8, decay=0.99, momentum=0.5, epochs=5, repeats=1))
    assert run.diagnosis.sentence
    assert len(get_sweep(run, "optimizer", ("gd", "newton")).trials) == 2
    namespace = {}
    exec(build_script(run, with_curve=True), namespace)
    assert namespace["model"].weights_ == pytest.approx(run.model.weights_)
