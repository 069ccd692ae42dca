"""The comparison of a student's run with the lab's. The expected histories are computed here, with NumPy."""

import numpy as np
import pytest

import logreg
from logreg.checker.report import Check, CheckReport, Finding, Severity
from logreg.experiment import Experiment, Run
from logreg.experiment.plain_descent import get_plain_problem, list_simplifications
from logreg.implementation import notebook
from logreg.implementation.comparison import compare_history, compare_source
from logreg.implementation.comparison_scene import build_comparison_scene
from logreg.implementation.report_html import format_report_html
from tests.checker.implementations import CLASS


def create_run(**settings):
    return Run(Experiment().with_settings({"rows": 60, "epochs": 20} | settings))


def build_history_csv(run, costs_only=False, rate=0.5, momentum=0.0, nan_epoch=None):
    problem = get_plain_problem(run)
    design = np.insert(problem.X, 0, 1, axis=1)
    weights, velocity, lines = np.zeros(design.shape[1]), 0, []
    for epoch in range(30):
        p = 1 / (1 + np.exp(-design @ weights))
        values = [-np.log(np.where(problem.y, p, 1 - p)).sum()] if costs_only else weights
        lines.append(",".join(f"{value:.12g}" for value in values))
        velocity = momentum * velocity + design.T @ (p - problem.y) / len(p)
        weights = weights * np.nan if epoch + 1 == nan_epoch else weights - rate * velocity
    return "\n".join(lines).encode()


def test_a_summed_gradient_matches_the_lab_whatever_the_ignored_settings(tmp_path):
    (path := tmp_path / "homework.py").write_text(CLASS.replace(" / n", ""))
    run = create_run(data="iris", optimizer="adam", batch_size=8, l2=0.1)
    comparison = compare_source(run, path)
    assert comparison.report.passed
    assert comparison.divergence_epoch is None
    np.testing.assert_allclose(comparison.run.weights, comparison.reference.weights, atol=1e-9)
    assert comparison.problem.y.sum() == 40
    ignored, classes = list_simplifications(run)
    assert "Batch size, Optimizer, L2 penalty" in ignored
    assert "3 classes" in classes


def test_a_wrong_sign_is_marked_at_the_first_update():
    run = create_run()
    comparison = compare_history(run, build_history_csv(run, rate=-0.5), "history.csv", 0.5)
    scene = build_comparison_scene(run, comparison)
    assert comparison.report.findings[0].code == "update_sign"
    assert scene.panes["cost"].figure["layout"]["shapes"][0]["x0"] == 1
    assert [trajectory.name for trajectory in scene.trajectories] == ["Your history", "The lab"]


def test_a_correct_variation_is_explained_and_not_marked():
    run = create_run()
    comparison = compare_history(run, build_history_csv(run, momentum=0.5), "history.csv", 0.5)
    assert comparison.divergence_epoch is None
    assert "uses momentum" in comparison.summary


def test_summed_costs_are_played_as_means_without_a_boundary():
    run = create_run()
    comparison = compare_history(run, build_history_csv(run, costs_only=True), "history.csv", 0.5)
    scene = build_comparison_scene(run, comparison)
    assert "match the lab's" in comparison.summary
    assert "divided by 48" in comparison.summary
    assert list(scene.panes) == ["cost"]
    assert scene.current.series["Training cost"].values[0, 0] == pytest.approx(np.log(2))


def test_a_run_ends_before_its_first_nan():
    run = create_run()
    comparison = compare_history(run, build_history_csv(run, nan_epoch=12), "history.csv", 0.5)
    assert build_comparison_scene(run, comparison).current.times[-1] == 11
    assert "By epoch 12" in comparison.summary


def test_many_rows_are_sampled():
    run = create_run(rows=5000)
    assert get_plain_problem(run).X.shape == (2000, 2)
    assert "2,000 of the 4,000" in list_simplifications(run)[0]


def test_every_text_of_a_report_is_escaped():
    text = '"><img src=x>'
    finding = Finding("exception", Severity.ERROR, f"{text}\n{text}", text, text)
    report = CheckReport(text, (finding, finding), (Check(text, (finding,)), Check(text, (), text)), (text,))
    html = format_report_html(report, text)
    assert "<img" not in html
    assert html.count("&lt;img src=x&gt;") == 14


def test_an_unconfirmed_error_is_not_called_a_mistake():
    finding = Finding("exception", Severity.ERROR, "It raises.").add_doubt("The call may be wrong.")
    html = format_report_html(CheckReport("a.py", (finding,), (Check("training", (finding,)),)))
    assert "a.py could not be checked" in html
    assert "<b>Unconfirmed.</b> It raises. The call may be wrong." in html


def test_a_notebook_records_the_run_only_when_it_displays_the_report(tmp_path, monkeypatch):
    (path := tmp_path / "homework.py").write_text(CLASS)
    sources = []
    monkeypatch.setattr(
        notebook, "compare_source", lambda run, source, **_: sources.append(source) or compare_source(run, source)
    )
    report = logreg.check_implementation(path)
    assert isinstance(report, CheckReport)
    assert str(report).startswith("homework.py: passed")
    assert sources == []
    assert "homework.py passed" in report._repr_html_()
    assert "<iframe" in report._repr_html_()
    assert sources == [path]
