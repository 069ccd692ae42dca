"""The scene bundles of a static site: one per lesson step, and a few per Playground dataset."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from logreg.charts.beginner_scenes import BEGINNER_SCENES
from logreg.charts.learning_curve_scene import build_learning_curve_scene
from logreg.charts.model_scenes import build_model_scene
from logreg.charts.playground_scenes import build_playground_scene
from logreg.charts.scene import Scene, TextBlock
from logreg.charts.threshold_scene import build_threshold_scene, describe_threshold_suggestion
from logreg.config.data_settings import SOURCES, UPLOAD
from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS
from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.named_runs import list_named_runs
from logreg.experiment.pins import Pin
from logreg.experiment.threshold_results import get_positive_class
from logreg.export.scene_bundle import FIXED_STOPS, MAX_SCENES, SceneBundle, choose_stops, select_ten_per_decade
from logreg.formatting import format_list
from logreg.lessons import Step, run_step
from logreg.lessons.presentation import THRESHOLD_GRID
from logreg.reporting.summary_tables import format_statistics

MAX_RESAMPLED_SCENES = 90  # per bundle, if each scene has different rows and so a large file
MAX_IMAGE_SCENES = 20  # per bundle, since each has a weight for every pixel and class
COARSE_THRESHOLD_STEP = 5  # in hundredths
PLAYGROUND_STOPS: dict[str, list[Any]] = {
    "view": ["curves", "landscape"],
    "learning_rate": [
        rate for rate in select_ten_per_decade(SETTINGS["learning_rate"].slider_stops) if 0.01 <= rate <= 100
    ],
    "epochs": [10, 30, 100, 1_000],
}
# A run on the digits has 620 weights, and its file is ten times the usual size.
DIGITS_STOPS: dict[str, list[Any]] = {
    "view": ["curves", "weights"],
    "learning_rate": [0.05, 0.5, 5.0],
    "l2": [0.0, 0.01, 0.1, 1.0],
    "l1": [0.0, 0.003, 0.01, 0.03],
}
# Races and penalties have bundles of their own, since crossing them with the other stops would multiply the size.
RACE_STOPS: dict[str, list[Any]] = {
    "view": ["curves", "landscape"],
    "race": list(SETTINGS["race"].choices),
    "learning_rate": [0.05, 0.5],
}
WEIGHTS_STOPS: dict[str, list[Any]] = {
    "view": ["weights"],
    "l2": [0.0, 0.01, 0.1, 1.0],
    "l1": [0.0, 0.01, 0.03, 0.1, 0.3],
}
NONLINEAR_DATASETS = ("xor", "circles", "moons")  # not linearly separable


def build_playground_bundles() -> list[SceneBundle]:
    """Return the bundles of every dataset. A dataset opens on its first, and View and Race switch between them."""
    return [bundle for data in SOURCES if data != UPLOAD for bundle in _build_dataset_bundles(data)]


def _build_dataset_bundles(data: str) -> list[SceneBundle]:
    def build_bundle(name: str, stops: dict[str, list[Any]], **settings: Any) -> SceneBundle:
        experiment = DEFAULT_EXPERIMENT.with_data(data).with_settings(settings)
        return SceneBundle(name, experiment, build_playground_scene, stops, COARSE_THRESHOLD_STEP)

    if data == "digits":
        return [build_bundle(data, DIGITS_STOPS)]
    return [
        build_bundle(data, PLAYGROUND_STOPS | _get_extra_stops(data)),
        build_bundle(f"{data}-race", RACE_STOPS, race="optimizer"),
        build_bundle(f"{data}-weights", WEIGHTS_STOPS, view="weights"),
    ]


def _get_extra_stops(data: str) -> dict[str, list[int | None]]:
    """Return the stops of either degree or batch size. Both would make the site too large."""
    return {"degree": [1, 2, 3]} if data in NONLINEAR_DATASETS else {"batch_size": [1, 32, None]}


def build_step_bundle(name: str, step: Step) -> SceneBundle:
    experiment = step.experiment.with_settings(_get_fallback_settings(step))
    controls = (*step.controls, "false_alarm_cost", "miss_cost") if step.show == "threshold" else step.controls
    is_coarse = step.show != "threshold" and round(100 * experiment.threshold, 6) % COARSE_THRESHOLD_STEP == 0
    build_scene = partial(_build_step_scene, step.show, run_step(step).pins)
    changes_rows = any(SETTINGS[name].stage <= Stage.ROWS for name in controls)
    run, max_scenes = Run(experiment), MAX_RESAMPLED_SCENES if changes_rows else MAX_SCENES
    stops = choose_stops(controls, run, MAX_IMAGE_SCENES if run.dataset.image else max_scenes)
    return SceneBundle(name, experiment, build_scene, stops, COARSE_THRESHOLD_STEP if is_coarse else 1)


def list_omission_notes(step: Step, bundle: SceneBundle) -> list[str]:
    """Return a note on the views and controls of `step` that `bundle` lacks, or an empty list."""
    omitted = [SETTINGS[name].format_value(getattr(step.experiment, name)) for name in _get_fallback_settings(step)]
    omitted += [SETTINGS[name].label for name in step.controls if name not in bundle.stops]
    return [f"For {format_list(omitted)} you need the full lab."] if omitted else []


def build_model_page_scene(run: Run) -> Scene:
    """Build the Model page's scene in one column, with the fit statistics below the table."""
    scene = build_model_scene(run)
    if (table := scene.panes.get("table")) is None:
        return scene
    statistics = format_statistics(run.report_run.fit_result.model, run.report_run.dataset.y_train)
    blocks = [*table.blocks, TextBlock(statistics.strip().replace("   ", " · "))]
    return replace(scene, panes=scene.panes | {"table": replace(table, blocks=blocks)}, grid=tuple(scene.panes))


def _get_fallback_settings(step: Step) -> dict[str, str]:
    """Return settings that select Curves instead of a view or a tab that needs the server."""
    values = {"view": Run(step.experiment).view, "model_tab": step.experiment.model_tab}
    return {name: "curves" for name, value in values.items() if value not in FIXED_STOPS[name]}


def _build_step_scene(show: str, pins: Sequence[Pin], run: Run) -> Scene:
    if show in BEGINNER_SCENES:
        return BEGINNER_SCENES[show](run)
    if show == "learning_curve":
        return build_learning_curve_scene(run, list_named_runs(run, pins))
    if show == "model":
        return build_model_page_scene(run)
    if show == "threshold":
        scene = build_threshold_scene(run, get_positive_class(run)).select_panes(THRESHOLD_GRID)
        return replace(scene, note=describe_threshold_suggestion(run))
    return build_playground_scene(run, pins)
