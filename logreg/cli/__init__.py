"""The `logreg` command."""

import os
import sys

from logreg.cli.check import run_check_command
from logreg.cli.publish import run_publish_command
from logreg.cli.serve import read_configured_address, run_app


def main() -> None:
    """Run `logreg check` or `logreg publish`, or else start the app and pass all arguments to Streamlit."""
    if sys.argv[1:2] == ["check"]:
        sys.exit(run_check_command(sys.argv[2:]))
    if sys.argv[1:2] == ["publish"]:
        run_publish_command(sys.argv[2:])
        return
    if "--help" in sys.argv:
        print("To check your own implementation, see: logreg check --help")
        print("For a site that needs no server, see: logreg publish --help\n")
    if (address := read_configured_address()) is not None:
        os.environ.setdefault("STREAMLIT_SERVER_ADDRESS", address)  # overrides the app's config.toml, but not a flag
    run_app(sys.argv[1:])
