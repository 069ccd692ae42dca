"""The JSON and scenes that the browser receives for a lesson, in the app and on a published site."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from logreg.charts import theme
from logreg.charts.beginner_scenes import BEGINNER_SCENES, build_beginner_question_scene
from logreg.charts.data_scenes import build_rows_scene
from logreg.charts.learning_curve_scene import build_learning_curve_scene
from logreg.charts.playground_scenes import build_landscape_scene
from logreg.charts.scene import Pane, Scene
from logreg.charts.threshold_scene import build_threshold_scene
from logreg.experiment import Run
from logreg.experiment.threshold_results import get_positive_class
from logreg.fingerprint import compute_fingerprint
from logreg.formatting import format_number
from logreg.lessons.catalog import LessonCatalog
from logreg.lessons.lesson import Lesson, Step, run_step

THRESHOLD_GRID = ("histogram matrix", "accuracy roc")  # the panes of the Threshold page that fit in a lesson


def serialize_catalog(catalog: LessonCatalog, thumbnails: Mapping[str, str]) -> dict[str, Any]:
    """Serialize the list of lessons. `thumbnails` maps each lesson's name to its thumbnail's URL."""
    lessons = [serialize_outline(catalog, lesson) for lesson in catalog.lessons.values()]
    return {"lessons": lessons, "thumbnails": thumbnails, "errors": catalog.errors}


def serialize_outline(catalog: LessonCatalog, lesson: Lesson) -> dict[str, Any]:
    """Serialize the fields of `lesson` that need no training."""
    names = [*catalog.lessons, None]
    digits = re.match(r"\d+", lesson.name)  # built-in lessons refer to each other by number
    return vars(lesson) | {
        "number": int(digits[0]) if digits else None,
        "steps": [{"id": _compute_step_id(lesson, step), "title": step.title} for step in lesson.steps],
        "next_lesson": names[names.index(lesson.name) + 1],
    }


def serialize_step_card(lesson: Lesson, step: Step) -> dict[str, Any]:
    """Run `step`, and serialize its question, answer and explanation."""
    result = run_step(step)
    kind, number = ("choice" if step.choices else "sentence"), None
    if step.number:
        is_percent, tolerance = result.answer.endswith("%"), step.number.tolerance
        within = f"{format_number(100 * tolerance, 6)}%" if is_percent else format_number(tolerance, 6)
        kind = "number"
        number = {"value": result.value, "tolerance": tolerance, "within": within, "percent": is_percent}
    return {
        "id": _compute_step_id(lesson, step),
        "title": step.title,
        "data": step.experiment.title,
        "question": result.question,
        "kind": kind,
        "choices": [choice.text for choice in step.choices],
        "answer": result.answer,
        "number": number,
        "explanation": result.explanation,
        "explore": step.explore,
        "notes": [f"In another colour, to compare: {pin.name.lower()}." for pin in result.pins],
        "errors": result.errors,
    }


def _compute_step_id(lesson: Lesson, step: Step) -> str:
    """Return the storage key of a student's prediction. It changes with this step's question, choices or settings."""
    identity = lesson.name, step.title, step.question, [choice.text for choice in step.choices]
    return compute_fingerprint(identity, step.experiment.get_non_default_settings())


def build_question_scene(step: Step) -> Scene:
    """Return the scene that is displayed before the student runs the experiment."""
    run = Run(step.experiment)
    if step.show in BEGINNER_SCENES:
        return build_beginner_question_scene(run, step.show)
    scene = replace(build_rows_scene(run.report_run if step.show == "model" else run), height=None)
    if (pane := _build_empty_pane(step, run)) is None:
        return scene
    return replace(scene, panes={"Training": scene.panes["Training"], "stage": pane}, columns="1fr 1.3fr")


def _build_empty_pane(step: Step, run: Run) -> Pane | None:
    """Return the chart on which the run will be drawn, without the run, or None if the view has none."""
    if step.show == "threshold":
        histogram = build_threshold_scene(run, get_positive_class(run)).panes["histogram"]
        return _make_static_pane(histogram, "The probabilities that the model gives the rows of each class")
    if step.show == "learning_curve":
        return _make_static_pane(
            build_learning_curve_scene(run).panes["curves"], "The learning curve will be drawn here"
        )
    if step.show == "playground" and run.experiment.view == "landscape":
        return _make_static_pane(
            build_landscape_scene(run).panes["landscape"], "The cost for all weights: stronger violet is lower"
        )
    return None


def remove_handles(pane: Pane) -> Pane:
    """Return `pane` without drag handles and cloud outlines. The landscape's start handle becomes a marker."""
    marker = {"color": theme.GREY, "symbol": "square", "size": 9}
    positions = [handle.position for handle in pane.handles if handle.kind == "start"]
    starts = [theme.build_marker_trace([x], [y], "Start", marker, showlegend=False) for x, y in positions]
    figure = pane.figure and pane.figure | {"data": [*pane.figure["data"], *starts]}
    renderer_data = {name: arrays for name, arrays in pane.renderer_data.items() if name != "outlines"}
    return replace(pane, handles=[], hint="", figure=figure, renderer_data=renderer_data)


def _make_static_pane(pane: Pane, title: str) -> Pane:
    return Pane(title, remove_handles(pane).figure, title=title)
