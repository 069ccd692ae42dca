"""The progress bar's estimate, on a simulated clock."""

import pytest

from logreg.progress import observe_progress, track_progress
from logreg.ui.widgets.progress_bar import RemainingTimeEstimator, format_duration


@pytest.fixture
def simulate(monkeypatch):
    """Run `work(sleep)`, and return each report's estimate with the true remaining seconds."""
    clock = [1.0]
    monkeypatch.setattr("logreg.progress.monotonic", lambda: clock[0])

    def advance_clock(seconds):
        clock[0] += seconds

    def run_simulation(work):
        estimator, samples = RemainingTimeEstimator(), []
        with observe_progress(
            lambda progress: samples.append((estimator.estimate_seconds(progress, clock[0]), clock[0]))
        ):
            work(advance_clock)
        return [(estimate, clock[0] - report_time) for estimate, report_time in samples]

    return run_simulation


@pytest.mark.parametrize("may_end_early", [False, True])
def test_consecutive_loops_inside_each_item_do_not_restart_the_estimate(simulate, may_end_early):
    def fit_and_measure(sleep):
        for _ in track_progress(range(30)):
            for _ in track_progress(range(8), may_end_early=may_end_early):
                sleep(0.1)
            for _ in track_progress(range(2)):
                sleep(0.01)

    for estimate, expected in simulate(fit_and_measure)[100:]:
        assert (estimate or 0) == pytest.approx(expected, rel=0.1, abs=0.9)


def test_a_sequence_of_short_loops_gives_no_estimate(simulate):
    def run_short_loops(sleep):
        for _ in range(20):
            for _ in track_progress(range(5)):
                sleep(0.1)

    assert {estimate for estimate, _ in simulate(run_short_loops)} == {None}


@pytest.mark.parametrize(("seconds", "expected"), [(0.2, "1 s"), (75, "75 s"), (600, "10 min"), (10_800, "3 h")])
def test_a_duration_has_a_readable_unit(seconds, expected):
    assert format_duration(seconds) == expected
