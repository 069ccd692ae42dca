"""The default positive class."""

import pandas as pd
import pytest

from logreg import prepare


@pytest.mark.parametrize(
    ("name", "negative", "positive"),
    [
        ("group", "Did not default", "Defaulted"),
        ("group", "didn't buy", "bought"),
        ("group", "Never smoked", "Current smoker"),
        ("group", "unsuccessful", "successful"),
        ("group", "nondiabetic", "diabetic"),
        ("group", "tumour absent", "malignant"),
        ("Churn_Flag", "Stayed", "Churner"),
        ("left", "stayed", "left"),
        ("status", "Existing Customer", "Attrited Customer"),
        ("origin", "Italy", "Norway"),
    ],
)
def test_the_label_that_names_the_event_is_positive(name, negative, positive):
    assert prepare(pd.DataFrame({"x": [1.5, 2, 4, 3] * 3, name: [negative, positive] * 6})).classes[1] == positive
