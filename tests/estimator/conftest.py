import numpy as np
import pandas as pd
import pytest

CLASS_COUNTS = {"binary": 2, "softmax": 3, "ordinal": 4}


@pytest.fixture(params=list(CLASS_COUNTS))
def family(request):
    return request.param


@pytest.fixture(scope="session")
def make_data():
    """A function that samples (X, y) from a true model of a family, with overlapping classes."""

    def generate_rows(family="binary", row_count=300, column_count=3, seed=0):
        rng, class_count = np.random.default_rng(seed), CLASS_COUNTS[family]
        X = rng.standard_normal((row_count, column_count))
        scores = X @ rng.standard_normal((column_count, class_count)) * 1.5 / column_count**0.5
        if family == "ordinal":
            return X, np.digitize(scores[:, 0] + rng.logistic(size=row_count), [-1, 0, 1])
        return X, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)

    return generate_rows


@pytest.fixture
def students():
    """A table of students, with a text column and a text target."""
    rng = np.random.default_rng(1)
    X = pd.DataFrame(
        {
            "hours": rng.uniform(0, 10, 200),
            "school": rng.choice(["north", "east", "south"], 200),
            "score": rng.normal(60, 12, 200),
        }
    )
    passed = 0.4 * X.hours + 0.05 * X.score - 5 + (X.school == "south") + rng.logistic(size=200) > 0
    return X, passed.map({False: "no", True: "yes"})
