from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits

from logreg.datasets import Recipe, load_sample, prepare, read_table
from logreg.datasets.detection.image_columns import detect_feature_image

SIDE, ROW_COUNT = 10, 60
LABELS = np.arange(ROW_COUNT) % 10


def make_images():
    """Return smooth images whose border is blank, except for one value in the last pixel."""
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(ROW_COUNT, SIDE - 2, SIDE - 2)), (0, 0.8, 0.8))
    images = np.pad(np.clip(200 * noise, 0, 200).astype(int), [(0, 0), (1, 1), (1, 1)]).reshape(ROW_COUNT, -1)
    images[0, -1] = 7
    return images


@pytest.mark.parametrize("label_index", [0, SIDE**2])
@pytest.mark.parametrize(
    "names",
    [
        [f"pixel{index}" for index in range(SIDE**2)],
        [f"{row + 1}x{column + 1}" for row in range(SIDE) for column in range(SIDE)],
        None,
    ],
)
def test_pixels_and_label_are_detected_with_any_header(names, label_index):
    frame = pd.DataFrame(make_images(), columns=names)
    frame.insert(label_index, "kind", LABELS)
    table = read_table(BytesIO(frame.to_csv(index=False, header=names is not None).encode()))
    dataset = prepare(table)
    assert dataset.target == table.frame.columns[label_index]
    assert list(dataset.image.columns) == list(table.frame.columns.drop(dataset.target))
    assert dataset.X_train.shape[1] == (SIDE - 2) ** 2 + 1


@pytest.mark.parametrize(
    ("values", "prefix"),
    [
        (np.random.default_rng(0).normal(size=(ROW_COUNT, 64)), "x"),
        (np.random.default_rng(0).normal(size=(ROW_COUNT, 64)).cumsum(axis=1), "day"),
        (np.random.default_rng(0).poisson(0.5, size=(ROW_COUNT, 100)), "word"),
        (make_images()[:, 1:], "pixel"),
        (np.random.default_rng(0).normal(size=(ROW_COUNT, 64)) * 1.3 ** np.arange(64), "pixel"),
    ],
    ids=["noise", "time series", "word counts", "not square", "unequal scales"],
)
def test_other_wide_tables_are_not_images(values, prefix):
    assert prepare(pd.DataFrame(values).add_prefix(prefix).assign(label=LABELS)).image is None


@pytest.mark.parametrize(
    "names",
    [
        [f"pixel_{row}_{column}" for row in range(8) for column in range(8)],
        [f"{row + 1}x{column + 1}" for row in range(8) for column in range(8)],
        [f"pixel{index}" for index in range(64)],
        [f"column {index + 1}" for index in range(64)],
    ],
)
def test_features_without_their_constant_pixels_keep_their_positions(names):
    frame = pd.DataFrame(load_digits().data, columns=names)
    X = frame.loc[:, frame.std() > 0]
    assert list(detect_feature_image(list(X), X).columns) == names


def test_the_alternative_of_the_decision_undoes_it():
    table = load_sample("digits")
    alternative = next(decision.alternative for decision in prepare(table).decisions if "8 × 8" in decision.note)
    dataset = prepare(table, Recipe(**{alternative.option: alternative.value}))
    assert (dataset.image, dataset.target) == (None, "digit")
    assert not any("8 × 8" in note for note in dataset.notes)


def test_the_digits_sample_equals_that_of_scikit_learn():
    np.testing.assert_array_equal(load_sample("digits").frame, np.column_stack(load_digits(return_X_y=True)))
