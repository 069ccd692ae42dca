import pytest

from logreg.config.presets import PRESETS
from logreg.experiment import Run
from logreg.trainer.state import select_recorded_steps


@pytest.mark.parametrize(("epoch_count", "batch_count"), [(1_000, 1), (1_001, 1), (2_000, 7), (100_000, 1)])
def test_round_epochs_and_the_last_are_recorded(epoch_count, batch_count):
    epochs = select_recorded_steps(epoch_count * batch_count, batch_count, 31) / batch_count
    assert {50, 100, 200, 500, 900, 1_000, epoch_count} <= set(epochs)


def test_the_breast_cancer_timeline_has_the_tutorials_count_at_epoch_500():
    run = Run(PRESETS["breast_cancer"].experiment)
    assert run.curves["Test"].correct_count[run.model.history_.epoch == 500].ravel().tolist() == [104]
