import numpy as np
import pandas as pd
import pytest

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment


@pytest.fixture
def upload():
    """Return a factory of experiments on 60 uploaded rows, with configurable column names and labels."""

    def create_experiment(
        name="marks.csv", hours="hours", group="group", labels=("no", "yes"), test_name=None, **settings
    ):
        rng = np.random.default_rng(0)
        x = rng.normal(5, 2, 80).round(1)
        frame = pd.DataFrame({"id": [f"s{row}" for row in range(80)], hours: x, group: rng.choice(["a", "b"], 80)})
        frame["passed"] = np.where(x + rng.normal(0, 2, 80) > 5, labels[1], labels[0])
        train, test = (rows.to_csv(index=False, lineterminator="\r\n").encode() for rows in (frame[:60], frame[60:]))
        test_file = DataFile(test_name, test) if test_name else None
        return Experiment(data=UPLOAD, file=DataFile(name, train), test_file=test_file).with_settings(settings)

    return create_experiment
