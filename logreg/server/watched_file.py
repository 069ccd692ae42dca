"""The file that `logreg check --watch` names. Only the command sets it, before the server starts."""

from dataclasses import dataclass
from pathlib import Path

type FileVersion = tuple[int, int, int, int]


@dataclass(frozen=True)
class WatchedFile:
    path: Path
    timeout_seconds: float
    memory_limit_mb: float

    def get_version(self) -> FileVersion | None:
        """Return a value that each save changes, including a save by rename, or None if the file is missing."""
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


_watched_file: WatchedFile | None = None


def set_watched_file(file: WatchedFile) -> None:
    global _watched_file
    _watched_file = file


def get_watched_file() -> WatchedFile | None:
    return _watched_file
