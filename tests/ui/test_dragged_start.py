"""Dragged starting weights, after a change of the terms. Newton's method drops the collinear column `double`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from logreg import DataError, LogisticRegression
from logreg.config.data_settings import UPLOAD, DataFile
from tests.component_queries import get_app_experiment, get_app_session, set_pending_settings

X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)).round(2), columns=["a", "b"]).eval("double = a + b")
Y = np.arange(40) % 2
START = (0.5, 1.0, -1.0, 2.0)


def test_a_copy_ignores_only_an_inherited_start_of_the_wrong_size():
    model = LogisticRegression(optimizer="gd", init=START)
    assert model.fit_copy(X, Y).history_.weights[0].tolist() == list(START)
    assert model.fit_copy(X, Y, optimizer="newton").history_.weights[0].tolist() == [0, 0, 0]
    with pytest.raises(DataError, match="init has 4 weights, and the model has 3"):
        model.fit_copy(X, Y, optimizer="newton", init=START)


def test_the_page_resets_the_start_with_a_notice(visit):
    app, file = visit(epochs=3), DataFile("sums.csv", X.assign(y=Y).to_csv(index=False).encode())
    get_app_session(app).pending_experiment = replace(get_app_experiment(app), data=UPLOAD, file=file, start=START)
    assert get_app_experiment(app.run()).start == START
    set_pending_settings(app, optimizer="newton")
    assert (get_app_experiment(app).start, list(app.error)) == ((), [])
    assert "Starting point" in app.toast[0].value
