"""Lessons: TOML files whose steps ask for a prediction, run an experiment, and explain its results."""

from logreg.lessons.catalog import LessonCatalog, check_lessons, load_catalog, load_lesson_directory
from logreg.lessons.lesson import VALUE_DELIMITER, Lesson, Step, StepResult, run_step

__all__ = [
    "VALUE_DELIMITER",
    "Lesson",
    "LessonCatalog",
    "Step",
    "StepResult",
    "check_lessons",
    "load_catalog",
    "load_lesson_directory",
    "run_step",
]
