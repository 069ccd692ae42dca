"""Course files: tables in the directory `$LOGREG_DATA`, which every session can open as a public upload."""

import os
from pathlib import Path
from threading import Lock

from logreg.config.data_settings import DataFile
from logreg.errors import DataError
from logreg.formatting import quote_text
from logreg.limits import MAX_FILE_BYTES

COURSE_DATA_VARIABLE = "LOGREG_DATA"
COURSE_PREFIX = "course:"  # before a file's name, in a link or a lesson
SUFFIXES = {".arff", ".csv", ".dat", ".data", ".dta", ".ods", ".sav", ".tab", ".tsv", ".txt", ".xls", ".xlsx"}

type FileVersion = tuple[int, int]  # a file's size and modification time


class CourseFile(DataFile):
    """A public file: links may contain its name and columns, and sessions share its results."""


_file_cache: dict[Path, tuple[FileVersion, CourseFile]] = {}
_lock = Lock()


def list_course_files() -> dict[str, FileVersion]:
    """Return the version of each table in the directory, by file name. Hidden and lock files are skipped."""
    if not (directory := os.environ.get(COURSE_DATA_VARIABLE)):
        return {}
    versions = {}
    for path in sorted(Path(directory).expanduser().glob("[!.~]*"), key=lambda path: path.name.casefold()):
        if path.suffix.lower() in SUFFIXES and path.is_file():
            stat = path.stat()
            versions[path.name] = stat.st_size, stat.st_mtime_ns
    return versions


def load_course_file(name: str) -> CourseFile:
    """Return the file `name`, which is cached for all sessions until its version changes."""
    if (version := list_course_files().get(name)) is None:
        raise DataError(f"This lab has no course file {quote_text(name)}. Ask your teacher, or choose other data.")
    if version[0] > MAX_FILE_BYTES:
        raise DataError(f"The course file {quote_text(name)} is over the limit of {MAX_FILE_BYTES // 2**20} MB.")
    path = Path(os.environ[COURSE_DATA_VARIABLE]).expanduser() / name
    with _lock:
        if path not in _file_cache or _file_cache[path][0] != version:
            try:
                _file_cache[path] = version, CourseFile(name, path.read_bytes())
            except OSError as error:
                raise DataError(f"The course file {quote_text(name)} cannot be opened: {error.strerror}.") from None
        return _file_cache[path][1]
