from types import SimpleNamespace

import pytest

from logreg import DataError
from logreg.server import memory_budget


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": "2000\n"}, [2000]),
        ("0::/", {"memory.max": "max\n"}, []),
        ("0::/lab/app", {"lab/app/memory.max": "max\n", "lab/memory.max": "3000\n"}, [3000]),
        ("5:cpu:/\n4:memory:/docker/abc\n0::/", {"memory/memory.limit_in_bytes": "1000\n"}, [1000]),
        ("4:memory:/a", {"memory/a/memory.limit_in_bytes": "10\n", "memory/b/memory.limit_in_bytes": "5\n"}, [10]),
    ],
    ids=["v2 container", "v2 unlimited", "v2 ancestor", "v1 container", "v1 host"],
)
def test_cgroup_limits_are_read_from_the_process_cgroup_and_its_ancestors(tmp_path, membership, files, expected):
    contents = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(memory_budget.read_cgroup_limits(tmp_path)) == expected


def test_a_system_without_cgroups_has_no_limit(tmp_path):
    assert list(memory_budget.read_cgroup_limits(tmp_path)) == []


@pytest.mark.parametrize(("limits", "expected"), [([], 4000), ([2**63], 4000), ([6000, 2000], 1000)])
def test_the_default_budget_is_half_of_the_lowest_limit(monkeypatch, limits, expected):
    monkeypatch.delenv("LOGREG_MEMORY_GB", raising=False)
    monkeypatch.setattr(memory_budget.psutil, "virtual_memory", lambda: SimpleNamespace(total=8000))
    monkeypatch.setattr(memory_budget, "read_cgroup_limits", lambda: limits)
    assert memory_budget.get_memory_budget() == expected


def test_the_memory_budget_is_set_in_gigabytes(monkeypatch):
    monkeypatch.setenv("LOGREG_MEMORY_GB", "2.5")
    assert memory_budget.get_memory_budget() == 2_684_354_560
    monkeypatch.setenv("LOGREG_MEMORY_GB", "lots")
    with pytest.raises(DataError, match="LOGREG_MEMORY_GB is 'lots'"):
        memory_budget.get_memory_budget()
