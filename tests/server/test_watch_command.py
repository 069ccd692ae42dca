"""`logreg check --watch`, up to the point where it would start the server. No test opens a socket."""

import pytest

from logreg.cli import check
from logreg.server import watched_file


@pytest.fixture
def run_watch(tmp_path, monkeypatch):
    """Return a function that runs the command, and returns the arguments that Streamlit would receive."""
    (tmp_path / "homework.py").write_text("")
    (tmp_path / ".streamlit").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("STREAMLIT_SERVER_ADDRESS", raising=False)
    monkeypatch.setattr(watched_file, "_watched_file", None)
    received = []
    monkeypatch.setattr(check, "run_app", received.extend)

    def run_command(*arguments, path="homework.py"):
        check.run_check_command([path, "--watch", *arguments])
        return received

    return run_command


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "", "192.0.2.1", "lab.localhost"])
@pytest.mark.parametrize("origin", ["flag", "environment", "config"])
def test_an_address_beyond_loopback_is_refused(run_watch, tmp_path, monkeypatch, capsys, origin, address):
    if origin == "environment":
        monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", address)
    elif origin == "config":
        (tmp_path / ".streamlit" / "config.toml").write_text(f'[server]\naddress = "{address}"')
    with pytest.raises(SystemExit):
        run_watch(*([f"--server.address={address}"] if origin == "flag" else []))
    assert "only on loopback" in capsys.readouterr().err
    assert watched_file.get_watched_file() is None


def test_the_address_is_always_passed_as_a_flag_which_outranks_the_apps_config(run_watch, tmp_path):
    assert run_watch("--server.port", "8600") == ["--server.address", "127.0.0.1", "--server.port", "8600"]
    assert watched_file.get_watched_file().path == tmp_path / "homework.py"


@pytest.mark.parametrize("path", ["absent.py", "."])
def test_the_path_must_be_an_existing_file(run_watch, path):
    with pytest.raises(SystemExit):
        run_watch(path=path)
    assert watched_file.get_watched_file() is None


def test_a_save_by_rename_changes_the_version(tmp_path):
    (path := tmp_path / "homework.py").write_text("a = 1")
    file = watched_file.WatchedFile(path, 20, 1024)
    version = file.get_version()
    (tmp_path / "temporary").write_text("a = 2")
    (tmp_path / "temporary").replace(path)
    assert file.get_version() not in (version, None)
