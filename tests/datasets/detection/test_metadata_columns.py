"""Form statuses, survey paradata and sampling weights."""

import numpy as np
import pandas as pd
import pytest

from logreg import prepare

RNG = np.random.default_rng(0)
BASE = pd.DataFrame({"age": RNG.normal(40, 9, 60), "recovered": RNG.integers(0, 2, 60)})
WEIGHTS = RNG.uniform(0.3, 3, 60)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("visit_complete", [0, 2, 2] * 20),
        ("Complete?", ["Complete", "Incomplete", "Complete"] * 20),
        ("State", ["Finished", "Finished", "In progress"] * 20),
        *((name, WEIGHTS) for name in ("Survey Weight", "fnlwgt", "WTMEC2YR", "pweight", "hh_wt")),
        ("weight", WEIGHTS / WEIGHTS.mean()),
    ],
)
def test_a_metadata_column_is_neither_the_target_nor_a_feature_but_can_be_used(name, values):
    dataset = prepare(BASE.assign(**{name: values}))
    assert (dataset.target, list(dataset.X_train)) == ("recovered", ["age"])
    assert dataset.decisions[0].alternative.value == (name,)


@pytest.mark.parametrize("name", ["weight", "birth_weight", "final weight", "Progress", "Duration (in seconds)"])
def test_a_measurement_with_a_similar_name_is_a_feature(name):
    assert name in prepare(BASE.assign(**{name: WEIGHTS * 30})).X_train


def test_a_binary_column_named_complete_can_be_the_target():
    assert prepare(BASE.assign(course_complete=[0, 1, 1] * 20)).target == "course_complete"
