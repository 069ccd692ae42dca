"""The precedence of `server.address` when the lab is started with `logreg`."""

import os
import subprocess
import sys

import pytest

from logreg.cli.serve import read_configured_address
from logreg.paths import APP_DIRECTORY


@pytest.fixture
def write_config(tmp_path, monkeypatch):
    for name in ("home", "working"):
        (tmp_path / name / ".streamlit").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "working")
    return lambda name, text: (tmp_path / name / ".streamlit" / "config.toml").write_text(f"[server]\n{text}")


@pytest.fixture
def resolve_address():
    """Run the command up to the point where it would start the server, and return the address that it would bind."""

    def run_cli(*arguments):
        code = (
            "from streamlit import config; from streamlit.web import bootstrap; from logreg import cli;"
            "bootstrap.run_asgi_app = lambda *_: print(config.get_option('server.address')); cli.main()"
        )
        command = [sys.executable, "-c", code, "--server.headless", "true", *arguments]
        return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(APP_DIRECTORY)}, text=True).strip()

    return run_cli


def test_the_default_is_loopback(write_config, resolve_address):
    write_config("home", "port = 8600")
    assert resolve_address() == "127.0.0.1"


def test_the_users_config_outranks_the_default_and_a_flag_outranks_both(write_config, resolve_address):
    write_config("home", 'address = "127.0.0.2"')
    assert resolve_address() == "127.0.0.2"
    assert resolve_address("--server.address", "127.0.0.4") == "127.0.0.4"


def test_the_working_directory_outranks_the_home_directory_unless_it_is_the_labs(write_config, monkeypatch):
    write_config("home", 'address = "127.0.0.2"')
    write_config("working", 'address = "127.0.0.3"')
    assert read_configured_address() == "127.0.0.3"
    monkeypatch.chdir(APP_DIRECTORY)
    assert read_configured_address() == "127.0.0.2"


def test_an_invalid_config_is_reported_by_path(write_config):
    write_config("working", "address = 0.0.0.0")
    with pytest.raises(SystemExit, match=r"config\.toml could not be read"):
        read_configured_address()
