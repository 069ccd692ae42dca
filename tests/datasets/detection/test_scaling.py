"""Detection is linear in the number of columns. Work is measured in function calls, which do not depend on load."""

import cProfile
import io
import pstats

import numpy as np
import pandas as pd
import pytest

from logreg import prepare, read_table


def count_calls(name_patterns, column_count):
    names = [pattern.format(index) for index in range(column_count // 2) for pattern in name_patterns]
    values = np.random.default_rng(0).integers(0, 9, (30, column_count)) + [20, 0] * (column_count // 2)
    text = pd.DataFrame(values, columns=names).assign(label=[0, 1] * 15).to_csv(index=False)
    with cProfile.Profile() as profile:
        dataset = prepare(read_table(io.StringIO(text)))
    assert dataset.X_train.shape == (24, column_count)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "name_patterns",
    [("red{}", "blue{}"), ("a{} count", "b{} count"), ("a{} trials", "a{} successes"), ("a{}", "not a{}")],
)
def test_five_times_the_integer_columns_take_under_six_times_the_calls(name_patterns):
    count_calls(name_patterns, 4)  # excludes lazy imports from the measurement
    assert count_calls(name_patterns, 100) < 6 * count_calls(name_patterns, 20)
