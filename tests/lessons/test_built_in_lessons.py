from dataclasses import replace

import pandas as pd
import pytest

from logreg.config.presets import PRESETS
from logreg.experiment import Run
from logreg.export.site.contents import build_step_bundle
from logreg.lessons import load_lesson_directory, run_step
from logreg.lessons.lesson import list_explore_errors
from logreg.paths import APP_DIRECTORY

CATALOG = load_lesson_directory(APP_DIRECTORY / "lessons")
parametrize_steps = pytest.mark.parametrize(
    "step", [step for lesson in CATALOG.lessons.values() for step in lesson.steps], ids=lambda step: step.location
)


def test_there_are_eighteen_lessons_of_three_to_five_steps():
    assert CATALOG.errors == []
    assert len(CATALOG.lessons) == 18
    assert {len(lesson.steps) for lesson in CATALOG.lessons.values()} <= {3, 4, 5}


@parametrize_steps
def test_the_run_confirms_every_claim_and_only_the_correct_answer(step):
    assert all(choice.claim for choice in step.choices)
    assert run_step(step).errors == ()


@parametrize_steps
def test_step_text_is_insensitive_to_rounding_error(step):
    """A chaotic run would give other numbers on another processor."""
    perturbed = {
        name: replace(experiment, learning_rate=experiment.learning_rate * (1 + 1e-13))
        for name, experiment in step.experiments.items()
    }
    before, after = run_step(step), run_step(replace(step, experiments=perturbed))
    assert (after.question, after.explanation, after.errors) == (before.question, before.explanation, ())


@parametrize_steps
def test_every_task_has_claims_and_they_hold(step):
    assert step.explore_claims
    assert list_explore_errors(step) == []


@parametrize_steps
def test_the_coarser_controls_of_a_published_site_reach_every_task(step):
    for name, stops in build_step_bundle("step", step).stops.items():
        values = {getattr(experiment, name) for experiment in step.explore_experiments.values()}
        if name == "epochs":  # earlier ones are on the timeline
            values = {epochs for epochs in values if epochs > step.experiment.epochs}
        assert values <= {*stops, getattr(step.experiment, name)}, name


def test_at_205_mm_one_species_is_almost_surely_male_and_another_female():
    model = Run(CATALOG.lessons["13-confounding"].steps[2].experiment).report_run.fit_result.model
    penguins = pd.DataFrame({"flipper_length_mm": 205.0, "species": ["Adelie", "Gentoo"]})
    assert model.predict(penguins).tolist() == ["male", "female"]
    assert model.predict_proba(penguins).max(axis=1).min() > 0.9


def test_the_largest_weight_of_the_separation_lesson_is_the_same_in_the_equation_and_on_the_landscape():
    for step in CATALOG.lessons["08-separation"].steps[:-1]:  # the last shows bars, with no equation
        model = Run(step.experiment).model
        assert model.coef_[0] == pytest.approx(model.weights_[1:])


def test_the_classic_experiments_are_run_as_their_presets_give_them():
    assert CATALOG.lessons["03-ravine"].steps[0].is_same_experiment(PRESETS["breast_cancer"].experiment)
    assert CATALOG.lessons["05-more-data"].steps[0].is_same_experiment(PRESETS["growing_clouds"].experiment)
