import pytest

from logreg.progress import create_reporter, observe_progress, track_progress


def record_progress(function):
    reports = []
    with observe_progress(reports.append):
        function()
    return reports


def record_fractions(function):
    return [report.fraction for report in record_progress(function)]


def test_a_nested_loop_subdivides_the_outer_item():
    fractions = record_fractions(lambda: [list(track_progress("xy")) for _ in track_progress("ab")])
    assert fractions == [0, 0, 0.25, 0.5, 0.5, 0.75]


def test_items_advance_the_fraction_by_their_costs():
    assert record_fractions(lambda: list(track_progress("abc", costs=[1, 3, 4]))) == [0, 0.125, 0.5]


def test_an_iteration_limit_does_not_advance_the_fraction():
    fractions = record_fractions(lambda: [list(track_progress("xy", may_end_early=True)) for _ in track_progress("ab")])
    assert fractions == [0, 0, 0, 0.5, 0.5, 0.5]


def test_nested_loops_and_subtasks_report_the_start_time_of_the_outermost_loop(monkeypatch):
    monkeypatch.setattr("logreg.progress.monotonic", iter(range(1, 99)).__next__)

    def run_two_loops():
        for _ in track_progress("ab"):
            list(track_progress("xy"))
            with observe_progress(create_reporter()):
                list(track_progress("xy"))
        list(track_progress("ab"))

    assert [report.start_time for report in record_progress(run_two_loops)] == [1] * 10 + [4] * 2


def test_a_listener_cancels_the_loop_by_raising():
    def cancel_halfway(progress):
        if progress.fraction >= 0.5:
            raise InterruptedError

    completed = []
    with pytest.raises(InterruptedError), observe_progress(cancel_halfway):
        completed.extend(track_progress(range(4)))
    assert completed == [0, 1]


def test_a_listener_is_removed_at_the_end_of_its_block():
    reports = record_progress(lambda: None)
    assert list(track_progress([1, 2])) == [1, 2]
    assert reports == []
