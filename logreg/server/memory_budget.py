"""The server's memory budget."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from logreg.errors import DataError

ENVIRONMENT_VARIABLE = "LOGREG_MEMORY_GB"


def get_memory_budget() -> float:
    """Return the budget in bytes: `LOGREG_MEMORY_GB`, or else half of the memory that the process may use."""
    if not (setting := os.environ.get(ENVIRONMENT_VARIABLE)):
        return min([psutil.virtual_memory().total, *read_cgroup_limits()]) / 2
    try:
        gigabytes = float(setting)
    except ValueError:
        gigabytes = 0
    if not gigabytes >= 1:
        raise DataError(f"{ENVIRONMENT_VARIABLE} is {setting!r}. Give a number of gigabytes from 1, such as 4.")
    return gigabytes * 1024**3


def read_cgroup_limits(root: Path = Path("/")) -> Iterator[int]:
    """Yield the memory limits in bytes of this process's cgroup and its ancestors, under cgroup v2 and v1.

    A container may mount its own cgroup at the top of the hierarchy, in which case only that ancestor exists.
    """
    membership_file = root / "proc/self/cgroup"
    if not membership_file.exists():
        return
    for line in membership_file.read_text().splitlines():
        _, controllers, cgroup_path = line.split(":", 2)
        if not controllers:
            mount_point, file_name = "sys/fs/cgroup", "memory.max"
        elif "memory" in controllers.split(","):
            mount_point, file_name = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
        else:
            continue
        cgroup = PurePosixPath(cgroup_path.lstrip("/"))
        for directory in (cgroup, *cgroup.parents):
            with suppress(OSError, ValueError):  # an absent file, or "max" for no limit
                yield int((root / mount_point / directory / file_name).read_text())
