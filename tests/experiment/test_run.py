"""The results of a run, and their caching."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from logreg import Recipe, load_sample, prepare
from logreg.charts.sampling import select_model_axes
from logreg.config.data_settings import DataFile
from logreg.config.experiment import Experiment
from logreg.config.presets import PRESETS
from logreg.datasets.detection.schema import detect_schema
from logreg.experiment import Run
from logreg.experiment.fitting import get_learning_path
from logreg.experiment.history_results import get_metrics, get_thresholds
from logreg.experiment.run import Resolution, create_preview_run
from logreg.progress import observe_progress
from logreg.reporting.equation import describe_penalty
from logreg.runtime.cache import ResultCache


def test_preview_keeps_the_axes_of_its_base_run():
    run = Run(Experiment())
    preview = create_preview_run(run, {"separation": 10.0})
    assert select_model_axes(preview) == select_model_axes(run) != select_model_axes(Run(preview.experiment))


def create_upload(last_label="yes"):
    lines = [f"{hours},{'yes' if hours % 3 else 'no'}" for hours in range(30)]
    content = "\n".join(["hours,passed", *lines, f"31,{last_label}"]).encode()
    return Experiment(data="upload", file=DataFile("marks.csv", content), test_share=0, features=("hours",))


@pytest.mark.parametrize(("epochs", "expected_count"), [(500, 104), (1000, 106), (2000, 105)])
def test_breast_cancer_preset_matches_the_tutorial_counts(epochs, expected_count):
    test = Run(replace(PRESETS["breast_cancer"].experiment, epochs=epochs)).curves["Test"]
    assert (test.correct_count[-1, 0], test.row_count) == (expected_count, 114)


def test_growing_clouds_preset_matches_the_tutorial_sizes_and_learns():
    run = Run(PRESETS["growing_clouds"].experiment)
    assert (len(run.dataset.y_train), len(run.dataset.y_test), run.dataset.classes) == (500, 148, ("1", "-1"))
    error = get_learning_path(run).table.groupby("size")["test_error"].mean()
    assert error.index.tolist() == list(range(5, 501, 5))
    assert error[5] > 0.25
    assert error[500] < 0.04


def test_default_run_has_overlapping_classes_and_a_rotating_boundary():
    run = Run(Experiment())
    first, last = np.degrees(np.arctan2(*run.model.history_.weights[[1, -1], 1:].T))
    assert abs(last - first) > 40
    assert 0.85 < run.model.score(*run.dataset.training_rows) < 0.95


def test_changing_the_threshold_does_not_retrain():
    cache = ResultCache()
    before, after = (Run(replace(create_upload(), threshold=threshold), cache).model for threshold in (0.5, 0.8))
    assert after.history_ is before.history_
    assert (before.threshold, after.threshold) == (0.5, 0.8)


def test_editing_one_cell_of_a_file_causes_a_cache_miss():
    cache = ResultCache()
    counts = [Run(create_upload(label), cache).model.class_counts_.tolist() for label in ("yes", "no")]
    assert counts == [[10, 21], [11, 20]]


def test_sessions_share_results_on_public_data_only():
    assert Run(Experiment(data="iris")).model.history_ is Run(Experiment(data="iris")).model.history_
    assert Run(create_upload()).dataset is not Run(create_upload()).dataset


def test_fit_in_one_session_does_not_block_another_session():
    other_models = []

    def fit_in_other_session(_):
        if not other_models:
            other_models.append(ThreadPoolExecutor().submit(lambda: Run(create_upload("no")).model).result(timeout=100))

    run = Run(create_upload())
    assert run.dataset.classes == ("no", "yes")
    with observe_progress(fit_in_other_session):
        assert run.model.n_rows_ == other_models[0].n_rows_ == 31


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "Exact optimum on all 500 rows"),
        ({"fitted_on": "training"}, "Exact optimum on the 400 training rows"),
        ({"fit": "run"}, "This run (unfinished after 100 epochs) on the 400 training rows"),
        ({"fit": "run", "optimizer": "newton"}, "This run on the 400 training rows"),
        ({"estimation": "firth"}, "Firth's fit on all 500 rows"),
        ({"estimation": "firth", "l2": 0.1}, "Exact optimum (L2 = 0.1) on all 500 rows"),
        ({"l1": 0.01, "class_weight": "balanced"}, "Exact optimum (L1 = 0.01, balanced classes) on all 500 rows"),
        ({"separation": 12.0}, "Firth's fit on all 500 rows"),
        ({"separation": 12.0, "estimation": "likelihood"}, "Exact fit (unfinished) on all 500 rows"),
        (
            {"data": "xor", "degree": 8, "rows": 50, "fitted_on": "training"},
            "Firth's fit on the 40 training rows",  # saturated: every fitted probability is 1/4 or 3/4
        ),
        ({"data": "iris"}, "Lightly penalised fit (L2 = 0.001) on all 150 rows"),
    ],
)
def test_fit_description_names_the_kind_and_the_rows(settings, expected):
    assert Run(Experiment(**settings)).report_run.fit_result.description == expected


def test_separable_data_too_large_for_firth_gets_the_light_penalty(monkeypatch):
    monkeypatch.setattr("logreg.estimator.training.MAX_FIRTH_WORK", 100)
    assert Run(Experiment(rows=61, separation=12.0)).fit_result.name.startswith("Lightly penalised")


def test_term_settings_are_ignored_for_unused_columns():
    terms = {"interactions": [["body_mass_g", "species"]], "baselines": [["species", "Gentoo"]], "target": "sex"}
    experiment = Experiment(data="penguins", features=("body_mass_g", "species")).with_settings(terms)
    assert "body_mass_g*species=Adelie" in Run(experiment).optimum.feature_names_
    for changes in ({"features": ["body_mass_g"]}, {"dropped": ["species"]}):
        assert Run(experiment.with_settings(changes)).optimum.feature_names_ == ["body_mass_g"]


def test_penalty_is_converted_to_other_conventions():
    description = describe_penalty(Run(Experiment(rows=100, test_share=0.0, l2=0.02)))
    assert "0.02/2 × Σw²" in description
    assert "λ = 2 in Ng's course, and alpha = 2 in scikit-learn" in description


def test_report_run_shares_memory_with_the_table():
    run = Run(Experiment()).report_run
    assert np.shares_memory(run.dataset.X_train["x1"].to_numpy(), run.tables[0].frame["x1"].to_numpy())


def test_report_run_and_other_splits_reuse_the_detected_schema():
    run = Run(Experiment(data="penguins", target="island", positive="Dream"))
    assert run.dataset.classes == ("not Dream", "Dream")
    with patch("logreg.experiment.loading.detect_schema", wraps=detect_schema) as spy:
        assert len(run.report_run.dataset.y_test) == 0
        resplit = Run(run.experiment.with_settings({"data_seed": 7, "fill_missing": True}), run.cache).dataset
        assert spy.call_count == 0
    expected = prepare(load_sample("penguins"), Recipe("island", positive="Dream", data_seed=7, fill_missing=True))
    assert resplit.X_test.equals(expected.X_test)
    assert (resplit.recipe, resplit.notes) == (expected.recipe, expected.notes)
    assert Run(run.experiment.with_settings({"positive": "Biscoe"}), run.cache).dataset.classes[-1] == "Biscoe"


def test_rows_description_counts_cases_for_grouped_data():
    file = DataFile("doses.csv", b"dose,n,killed\n1,20,3\n2,30,14\n3,25,17\n4,25,23\n")
    run = Run(Experiment(data="upload", file=file, target="killed", trials="n", test_share=0.2))
    assert run.dataset.rows_description == "the 80 training cases"
    assert run.report_run.fit_result.description == "Exact optimum on all 100 cases"


def test_lower_resolution_samples_the_same_fit_and_leaves_the_full_results_intact():
    experiment = Experiment(epochs=150, rows=77)
    reduced, full = Run(experiment, resolution=Resolution(25, 20)), Run(experiment)
    assert get_thresholds(reduced).tolist() == [0.25, 0.5, 0.75]
    assert reduced.model.weights_ is full.model.weights_
    epochs = reduced.model.history_.epoch.astype(int)
    assert (len(epochs), epochs[0], epochs[-9:].tolist()) == (19, 0, list(range(142, 151)))
    assert get_metrics(full)["Training"].correct_count.shape == (151, 99)
    np.testing.assert_allclose(reduced.curves["Training"].cost, full.curves["Training"].cost[epochs])
