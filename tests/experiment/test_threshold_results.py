"""One-vs-rest evaluation and the suggested threshold."""

import numpy as np
import statsmodels.api as sm
from sklearn.metrics import confusion_matrix

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.threshold_results import get_positive_class, get_threshold_results, suggest_threshold


def test_suggested_threshold_is_selected_on_training_rows_and_evaluated_on_test_rows():
    run = Run(Experiment(miss_cost=9.0, fit="run"))

    def compute_cost(part, threshold):
        X, y = run.dataset.splits[part]
        (_, false_alarms), (misses, _) = confusion_matrix(y == "1", run.model.predict_proba(X)[:, 1] > threshold)
        return false_alarms + 9 * misses

    best = suggest_threshold(run, "1")
    assert compute_cost("Training", best.threshold) == min(
        compute_cost("Training", threshold / 100) for threshold in range(1, 100)
    )
    assert (best.cost, best.current_cost) == (compute_cost("Test", best.threshold), compute_cost("Test", 0.5))


def test_histograms_count_each_class_by_probability():
    run = Run(Experiment(data="iris"))
    X, y = run.dataset.splits["Test"]
    p, results = run.fit_result.model.predict_proba(X)[:, 1], get_threshold_results(run, "versicolor")["Test"]
    assert results.positives.tolist() == np.histogram(p[y == "versicolor"], 25, (0, 1))[0].tolist()
    assert results.negatives.sum() == 20


def test_threshold_results_use_the_exact_fit_unless_fit_is_run():
    def count_true_positives(**settings):
        run = Run(Experiment(balance=0.1, epochs=3, **settings))
        return get_threshold_results(run, "1")["Test"].by_threshold.set_index("threshold")["tp"][0.5]

    (X, y), (X_test, y_test) = Run(Experiment(balance=0.1)).dataset.splits.values()
    p = sm.Logit(y.cat.codes, sm.add_constant(X)).fit(disp=0).predict(sm.add_constant(X_test))
    assert count_true_positives() == ((p > 0.5) & (y_test == "1")).sum() > count_true_positives(fit="run")


def test_the_default_class_against_the_rest_is_the_last_that_is_not_rare():
    content = "x,y\n" + "".join(f"{index % 7}.5,{label}\n" for index, label in enumerate("a" * 30 + "b" * 20 + "c" * 5))
    experiment = Experiment(data=UPLOAD, file=DataFile("grades.csv", content.encode()), target="y")
    assert get_positive_class(Run(experiment)) == "b"
    assert get_positive_class(Run(experiment.with_settings({"against": "c"}))) == "c"
