from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.painted_points import ERASER, handle_click, handle_move, select_brush
from logreg.experiment.reducer import InputState, apply_change, apply_settings, select_new_changes, set_experiment
from logreg.runtime.cache import ResultCache

AXES = {"x1": (-10.0, 10.0), "x2": (-10.0, 10.0)}
CACHE = ResultCache()
HANDLERS = {
    "player": {
        "click": partial(handle_click, axes=AXES, cache=CACHE),
        "move": partial(handle_move, cache=CACHE),
        "select": select_brush,
        "log": lambda state, value: replace(state, notices=(*state.notices, value)),
    }
}
SMALL_EXPERIMENT = Experiment(rows=20)
MANUALLY_EDITED = Experiment(rows=60, means=(1.0, 4.0, 4.0, 1.0), added=(0.0, 0.0, 1.0), removed=(3,), test_share=0.3)


def create_changes(*events):
    return [
        {"number": number, "settings": {}, "event": {"component": "player", "type": event_type, "value": value}}
        for number, (event_type, value) in enumerate(events, 1)
    ]


def apply_changes(state, changes, handlers):
    for change in select_new_changes(state, changes):
        state = apply_change(state, change, handlers)
    return state


def apply_events(experiment, *events):
    return apply_changes(InputState(experiment), create_changes(*events), HANDLERS)


def create_click(x, y):
    return "click", {"x": x, "y": y}


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 10))), st.randoms())
def test_each_change_applies_once_and_in_order_whichever_requests_arrive(requests, random):
    changes, state = create_changes(*(("log", index) for index in range(10))), InputState(SMALL_EXPERIMENT)
    for acknowledged, submitted in [*requests, (10, 10)]:
        request = changes[min(acknowledged, state.last_change_number) : submitted] * 2
        random.shuffle(request)
        state = apply_changes(state, request, HANDLERS)
    assert (state.notices, state.last_change_number) == (tuple(range(10)), 10)


def test_an_invalid_change_and_an_unknown_event_are_acknowledged_and_change_nothing():
    changes = [*create_changes(("unknown", 1)), {"number": 2, "settings": {"epochs": 0}}]
    state = apply_changes(InputState(SMALL_EXPERIMENT), changes, HANDLERS)
    assert (state.experiment, state.last_change_number) == (SMALL_EXPERIMENT, 2)
    assert "epochs must be" in state.error


def test_each_click_uses_the_brush_and_the_points_of_its_own_position_in_the_sequence():
    adding = create_click(7, 7), create_click(8, -8), ("select", 0), create_click(-9, 9)
    state = apply_events(SMALL_EXPERIMENT, *adding, ("select", ERASER), create_click(7, 7), create_click(8, -8))
    assert state.experiment.added == (-9, 9, 0)


def test_a_move_finds_its_point_after_an_earlier_point_is_erased():
    move = "move", {"source": [8, -8, 1], "destination": [5, 5, 1]}
    state = apply_events(
        replace(SMALL_EXPERIMENT, added=(7, 7, 0, 8, -8, 1)), ("select", ERASER), create_click(7, 7), move, move
    )
    assert state.experiment.added == (5, 5, 1)


def test_a_row_that_is_moved_twice_from_a_stale_scene_is_not_duplicated():
    row = int(Run(SMALL_EXPERIMENT).dataset.X_train.index[0])
    move = "move", {"source": row, "destination": [5, 5, 1]}
    experiment = apply_events(SMALL_EXPERIMENT, create_click(7, 7), move, move).experiment
    assert (experiment.added, experiment.removed) == ((7, 7, 1, 5, 5, 1), (row,))


def test_a_rejected_click_does_not_discard_the_others():
    data = Run(SMALL_EXPERIMENT).dataset
    experiment = replace(
        SMALL_EXPERIMENT, added=(9.0, 9.0, 0.0), removed=tuple(data.y_train.index[data.y_train == "0"].tolist())
    )
    state = apply_events(experiment, create_click(7, -7), ("select", ERASER), create_click(9, 9))
    assert state.experiment.added == (9, 9, 0, 7, -7, 1)
    assert "last training row" in state.notices[0]


@pytest.mark.parametrize(
    "settings",
    [{"means": [-1, 0, 1, 0.3]}, {"spreads": [1, 2]}, {"correlations": [0, 0.5]}, {"separation": 3}, {"spread": 2}],
)
def test_erased_points_stay_erased_when_a_cloud_moves(settings):
    rows = Run(SMALL_EXPERIMENT).dataset.X_train.index
    state = apply_settings(InputState(replace(SMALL_EXPERIMENT, removed=tuple(rows[:3].tolist()))), settings)
    np.testing.assert_array_equal(Run(state.experiment).dataset.X_train.index, rows[3:])
    assert state.notices == ()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"rows": 100}, "“Erased points”"), ({"n_classes": 3}, "“Centres”"), ({"stratify": False}, "now a test row")],
)
def test_a_change_that_undoes_manual_edits_gives_a_notice(settings, expected):
    (notice,) = apply_settings(InputState(MANUALLY_EDITED), settings).notices
    assert expected in notice


def test_manual_edits_return_with_their_data_set():
    state = apply_settings(InputState(MANUALLY_EDITED), {"data": "iris"})
    assert (state.experiment.means, state.experiment.added) == ((), ())
    assert "Gaussian clouds are kept" in state.notices[0]
    for settings in ({"test_share": 0.5}, {"data": "moons"}, {"epochs": 7}, {"data": "gaussian"}):
        state = apply_settings(state, settings)
    assert state.experiment == replace(MANUALLY_EDITED, epochs=7)


def test_cleared_edits_do_not_return():
    state = set_experiment(
        apply_settings(InputState(MANUALLY_EDITED), {"data": "iris"}), MANUALLY_EDITED
    )  # as Back does
    for settings in ({"means": (), "added": (), "removed": ()}, {"data": "iris"}, {"data": "gaussian"}):
        state = apply_settings(state, settings)
    assert state.experiment == Experiment(test_share=0.3)


def test_another_positive_class_resets_the_threshold_and_the_costs():
    tuned = Experiment(data="breast_cancer", positive="malignant", threshold=0.1, miss_cost=9.0, false_alarm_cost=2.0)
    state = apply_settings(InputState(tuned), {"positive": "benign"})
    assert state.experiment == Experiment(data="breast_cancer", positive="benign")
    assert "“Threshold”, “Cost of a false alarm” and “Cost of a miss”" in state.notices[0]
    assert apply_settings(InputState(tuned), {"positive": "malignant"}).experiment == tuned


@pytest.mark.parametrize("init", ["zeros", "uniform"])
def test_any_choice_of_starting_weights_replaces_a_dragged_start(init):
    state = apply_settings(InputState(Experiment(start=(0.0, 4.0, -2.0))), {"init": init})
    assert state.experiment == Experiment(init=init)
