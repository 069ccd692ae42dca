"""Launching of the server and of Chromium, for the benchmarks and the browser tests."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from logreg.paths import APP_DIRECTORY

CHROMIUM_PATH = shutil.which("chromium")
LAPTOP_VIEWPORT = {"width": 1366, "height": 768}


@dataclass(frozen=True)
class Server:
    url: str
    port: int
    process: subprocess.Popen[bytes]


def build_streamlit_command(script: Path = APP_DIRECTORY / "app.py") -> list[str]:
    return [sys.executable, "-m", "streamlit", "run", str(script)]


@contextmanager
def run_server(command: Sequence[str] = (), port: int = 0, **popen_options: Any) -> Iterator[Server]:
    """Run the app on a loopback port until the block ends."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = port or probe.getsockname()[1]
    options = ["--server.port", str(port), "--server.headless", "true"]
    process = subprocess.Popen(
        [*(command or build_streamlit_command()), *options], stdout=subprocess.DEVNULL, **popen_options
    )
    try:
        while not _is_listening(port):
            if process.poll() is not None:
                raise RuntimeError(f"The server exited with code {process.returncode}.")
            time.sleep(0.02)
        yield Server(f"http://127.0.0.1:{port}", port, process)
    finally:
        process.kill()
        process.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def launch_chromium(*flags: str, executable_path: str | None = CHROMIUM_PATH) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=executable_path, args=["--disable-background-networking", *flags]
        )


def wait_for_idle(page: Page) -> None:
    """Wait until the last script run has finished, and its last element has rendered."""
    page.wait_for_timeout(150)
    page.wait_for_selector("[data-test-script-state=notRunning]:has(.st-key-tab_storage) .st-key-header")
    page.wait_for_timeout(50)
