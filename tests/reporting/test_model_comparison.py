import numpy as np
import pandas as pd
import pytest

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.pins import Pin
from logreg.reporting.model_comparison import compare_models
from logreg.reporting.summary_tables import format_statistics


@pytest.fixture
def experiment():
    """Group c lies between a and b. The slope of x is positive at z = 10, its mean, and negative at z = 0."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=600), "z": rng.normal(10, 1, 600)})
    rows["group"] = rng.choice(list("abc"), 600)
    score = rows.x * (rows.z - 9) + rows.group.map({"a": -1.5, "b": 1.5, "c": 0})
    rows["y"] = (score + rng.logistic(size=600) > 0).astype(int)
    rows["other"] = 1 - rows.y
    file = DataFile("rows.csv", rows.to_csv(index=False).encode())
    return Experiment(data=UPLOAD, file=file, target="y", features=("x", "z", "group"))


def compare_with_pin(experiment, changes):
    return compare_models(Run(experiment.with_settings(changes)), [Pin.from_index(0, Run(experiment))])


@pytest.mark.parametrize(
    ("changes", "term"),
    [
        ({"baselines": [["group", "b"]]}, "group=c"),
        ({"interactions": [["x", "z"]]}, "x"),
        ({"target": "other"}, "x"),
    ],
)
def test_estimate_of_a_different_contrast_is_not_a_sign_change(experiment, changes, term):
    comparison = compare_with_pin(experiment, changes)
    assert comparison.table.loc[term].str.startswith("-").tolist() == [True, False]
    assert comparison.sign_changes == []


def test_a_baseline_is_named_where_the_models_differ_in_it(experiment):
    comparison = compare_with_pin(experiment, {"baselines": [["group", "b"]]})
    assert comparison.table.filter(like="Baseline", axis=0).to_dict("index") == {
        "Baseline of group": {"In use": "b", "Pin A": "a"}
    }
    assert "the estimates differ but the probabilities do not" in comparison.tests[0]


def test_grouped_rows_have_the_deviance_and_aic_of_binomial_observations():
    """Two groups, 1 of 4 and 3 of 4, fitted exactly: the likelihood is (4 · ¼ · (¾)³)², so the AIC is 7.452."""
    file = DataFile("doses.csv", b"dose,n,killed\n1,4,1\n2,4,3\n")
    run = Run(Experiment(data=UPLOAD, file=file, target="killed", trials="n", test_share=0))
    assert compare_models(run, []).table["In use"][["Deviance", "AIC"]].tolist() == ["0.00", "7.45"]
    assert "Residual deviance: 0 on 0 degrees" in format_statistics(run.fit_result.model, run.dataset.y_train)
