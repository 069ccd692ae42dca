import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from logreg.datasets import SAMPLES, Recipe, load_sample, prepare


@pytest.mark.parametrize(
    ("name", "target", "classes", "features", "ordered"),
    [
        ("breast_cancer", "diagnosis", 2, 30, False),
        ("exam", "result", 2, 1, False),
        ("iris", "species", 3, 4, False),
        ("wine", "cultivar", 3, 13, False),
        ("penguins", "species", 3, 6, False),
        ("anes96", "party", 7, 7, True),
    ],
)
def test_a_sample_prepares_with_the_default_recipe(name, target, classes, features, ordered):
    table = load_sample(name)
    dataset = prepare(table)
    assert (dataset.target, len(dataset.classes), dataset.ordered) == (target, classes, ordered)
    assert dataset.X_train.shape[1] == features
    assert SAMPLES[name].description.startswith(f"{len(table.frame)} ")


def test_breast_cancer_splits_exactly_as_in_scikit_learn():
    dataset = prepare(load_sample("breast_cancer"), Recipe(stratify=False, data_seed=1234))
    expected = train_test_split(*load_breast_cancer(return_X_y=True), test_size=0.2, random_state=1234)
    actual = dataset.X_train, dataset.X_test, dataset.y_train.cat.codes, dataset.y_test.cat.codes
    assert dataset.classes == ("malignant", "benign")
    for actual_part, expected_part in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(actual_part, expected_part)
