"""Adding and erasing training points."""

import pytest

from logreg import DataError
from logreg.charts.sampling import select_model_axes
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.fitting import get_unpainted_model
from logreg.experiment.loading import validate_data
from logreg.experiment.painted_points import ERASER, apply_brush_stroke


def test_erasing_a_test_row_does_not_erase_a_nearby_training_row():
    run = Run(Experiment())
    data, axes = run.dataset, select_model_axes(run)
    for row in data.X_test.head(20).itertuples(index=False):
        with pytest.raises(DataError, match="test row"):
            apply_brush_stroke(run.experiment, data, axes, row, ERASER)
    erased = apply_brush_stroke(run.experiment, data, axes, tuple(data.X_train.iloc[7]), ERASER)
    assert erased == {"removed": (data.X_train.index[7],)}


def test_painting_adds_and_erases_training_rows_only():
    unpainted = Run(Experiment(rows=20)).dataset
    run = Run(Experiment(rows=20, added=(9.0, -9.0, 0.0), removed=(int(unpainted.X_train.index[0]),)))
    assert run.dataset.X_train.to_numpy().tolist() == [*unpainted.X_train.to_numpy()[1:].tolist(), [9, -9]]
    assert run.dataset.y_train.tolist() == [*unpainted.y_train[1:], "0"]
    assert run.dataset.X_test.equals(unpainted.X_test)
    assert get_unpainted_model(run).weights_.tolist() == Run(Experiment(rows=20)).model.weights_.tolist()


@pytest.mark.parametrize(
    "painting", [{"added": (1.0, 2.0)}, {"added": (1.0, 2.0, 5.0)}, {"removed": tuple(range(500))}]
)
def test_invalid_painted_points_are_rejected(painting):
    with pytest.raises(DataError):
        validate_data(Run(Experiment(**painting)))
