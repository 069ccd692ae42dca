"""The features that the S-curves start with."""

import numpy as np
import pandas as pd

from logreg.charts.model_scenes import MAX_CURVES, select_curve_features
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.experiment import Experiment, Run


def test_a_strong_category_precedes_weak_numbers():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(300, MAX_CURVES + 1)).round(3)).add_prefix("noise")
    rows["contract"] = rng.choice(["monthly", "yearly"], len(rows))
    rows["churn"] = np.where(rng.random(len(rows)) < np.where(rows["contract"] == "monthly", 0.8, 0.2), "yes", "no")
    file = DataFile("rows.csv", rows.to_csv(index=False).encode())
    names = select_curve_features(Run(Experiment(data=UPLOAD, file=file, target="churn")).report_run)
    assert (names[0], len(names)) == ("contract", MAX_CURVES)
