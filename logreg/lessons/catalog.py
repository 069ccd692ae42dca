"""Discovery and checking of lesson files: the built-in ones, and those in the directory `LOGREG_LESSONS`."""

import os
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from logreg.config.course_files import list_course_files
from logreg.errors import DataError
from logreg.formatting import quote_text
from logreg.lessons.lesson import Lesson, list_explore_errors, run_step
from logreg.lessons.schema import parse_lesson
from logreg.paths import APP_DIRECTORY

LESSONS_VARIABLE = "LOGREG_LESSONS"
LOCAL_PREFIX = "local-"  # of a teacher's lesson names, so that a copy of a built-in lesson does not replace it


@dataclass(frozen=True)
class LessonCatalog:
    lessons: dict[str, Lesson]  # by name, sorted by file name
    errors: list[str]  # one for each file that could not be loaded

    def select(self, names: Collection[str]) -> LessonCatalog:
        """Return the catalog of the lessons in `names`, or raise a `DataError` if one is unknown."""
        if unknown := [name for name in names if name not in self.lessons]:
            message = f"There is no lesson {quote_text(unknown[0])}. Choose from {', '.join(self.lessons)}."
            raise DataError("\n".join([message, *self.errors]))
        return LessonCatalog({name: lesson for name, lesson in self.lessons.items() if name in names}, [])


def load_catalog() -> LessonCatalog:
    """Load the built-in lessons, followed by the teacher's."""
    built_in = load_lesson_directory(APP_DIRECTORY / "lessons")
    if not (directory := os.environ.get(LESSONS_VARIABLE)):
        return built_in
    local = load_lesson_directory(directory, LOCAL_PREFIX)
    return LessonCatalog(built_in.lessons | local.lessons, built_in.errors + local.errors)


def load_lesson_directory(directory: str | Path, prefix: str = "") -> LessonCatalog:
    """Load each .toml file in `directory` as the lesson `prefix` + its stem. An invalid file goes into `errors`."""
    lessons, errors, course_files = {}, [], tuple(list_course_files().items())
    for path in sorted(Path(directory).expanduser().glob("[!.]*.toml")):
        name = prefix + path.stem
        try:
            lessons[name] = _parse_cached(name, path.name, path.read_bytes(), course_files)
        except DataError as error:
            errors.append(str(error))
        except OSError as error:
            errors.append(f"{path.name}: {error.strerror}.")
    if not lessons and not errors:
        errors.append(f"No .toml file was found in the directory {Path(directory).name}. Check {LESSONS_VARIABLE}.")
    return LessonCatalog(lessons, errors)


@lru_cache(maxsize=256)
def _parse_cached(name: str, file_name: str, content: bytes, _course_files: Hashable) -> Lesson:
    """Call `parse_lesson`. `_course_files` is in the cache key, so editing a course's table invalidates the lesson."""
    return parse_lesson(name, file_name, content)


def check_lessons(directory: str | Path) -> list[str]:
    """Run every step of every lesson in `directory`, and return a message for each invalid field or false claim."""
    return list_lesson_errors(load_lesson_directory(directory))


def list_lesson_errors(catalog: LessonCatalog) -> list[str]:
    """Return the catalog's loading errors, followed by those from running its steps."""
    errors = list(catalog.errors)
    for lesson in catalog.lessons.values():
        for step in lesson.steps:
            try:
                errors += run_step(step).errors
                errors += list_explore_errors(step)
            except DataError as error:
                errors.append(str(error))
    return errors
