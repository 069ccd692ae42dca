"""`logreg` with no subcommand, which starts the app."""

import sys
import tomllib
from pathlib import Path

lazy from streamlit.web.cli import main as streamlit

from logreg.paths import APP_DIRECTORY


def run_app(arguments: list[str]) -> None:
    streamlit(["run", str(APP_DIRECTORY / "app.py"), *arguments], prog_name="streamlit")


def read_configured_address() -> str | None:
    """Return `server.address` from the user's config.toml: the working directory's, or else the home directory's.

    Streamlit ranks both below the file beside app.py, whose loopback default would silently override them.
    """
    for directory in (Path.cwd(), Path.home()):
        path = directory / ".streamlit" / "config.toml"
        if directory.resolve() == APP_DIRECTORY.resolve() or not path.is_file():
            continue
        try:
            address = tomllib.loads(path.read_text("utf-8")).get("server", {}).get("address")
        except (OSError, ValueError) as error:
            sys.exit(f"{path} could not be read: {error}")
        if address is not None:
            return str(address)
    return None
