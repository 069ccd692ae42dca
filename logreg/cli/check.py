"""`logreg check`, which checks a file or a directory of implementations, or watches one file."""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path

from logreg.cli.serve import read_configured_address, run_app
from logreg.errors import DataError
lazy from logreg.checker.api import check_implementation
lazy from logreg.checker.batch import build_results_table, check_files, list_submissions
lazy from logreg.checker.process import MEMORY_LIMIT_MB, TIMEOUT_SECONDS
lazy from logreg.checker.report import CheckReport, remove_control_characters
lazy from logreg.checker.sources import SUFFIXES, prepare_source, read_starter_file
lazy from logreg.export.result_tables import to_csv_bytes
lazy from logreg.server.watched_file import WatchedFile, set_watched_file

PROGRESS_BAR_WIDTH = 30


def run_check_command(arguments: list[str]) -> int:
    """Return the exit status: 0 if every file passes, and 1 if not. A usage error exits with 2."""
    parser = _build_parser()
    options = parser.parse_args(arguments)
    if options.watch and (options.csv or options.starter or options.path.is_dir()):
        parser.error("--watch takes one existing file, without --csv or --starter.")
    if not options.watch and (options.address, options.port, options.headless) != (None, None, None):
        parser.error("The --server options need --watch.")
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # a redirected stream may lack × and −
    try:
        if options.watch:
            _watch_file(options)
            return 0
        if options.starter:
            with options.path.open("x", encoding="utf-8") as file:
                file.write(read_starter_file())
            print(f"Wrote {options.path}. Fill in its functions, then run: logreg check {options.path}")
            return 0
        if options.csv and (
            options.csv.suffix.lower() in SUFFIXES or options.csv.is_dir() or not options.csv.parent.is_dir()
        ):
            parser.error(f"--csv must name a CSV file in an existing directory, not {options.csv}.")
        check_file = partial(check_implementation, timeout_seconds=options.timeout, memory_limit_mb=options.memory)
        if options.path.is_dir():
            reports = _check_directory(options.path, check_file)
        else:
            reports = {options.path.name: check_file(options.path)}
            print(reports[options.path.name])
        if options.csv:
            options.csv.write_bytes(to_csv_bytes(build_results_table(reports)))
    except DataError as error:
        parser.error(str(error))
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}.")
    except KeyboardInterrupt:
        sys.exit("\nStopped.")
    return 0 if all(report.passed for report in reports.values()) else 1


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "logreg check",
        description="Check an implementation of logistic regression, and explain its mistakes.",
        epilog="The code runs with your permissions: this is not a sandbox.",
    )
    parser.add_argument("path", type=Path, help="a .py file, an .ipynb notebook, or a directory of them")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write the results here, one row for each file")
    parser.add_argument("--starter", action="store_true", help="create the file, with functions to fill in")
    parser.add_argument(
        "--timeout",
        type=_parse_positive_number,
        default=TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="for each file (default: %(default)g)",
    )
    parser.add_argument(
        "--memory",
        type=_parse_positive_number,
        default=MEMORY_LIMIT_MB,
        metavar="MB",
        help="for each file (default: %(default)g)",
    )
    group = parser.add_argument_group("watching one file")
    group.add_argument("--watch", action="store_true", help="play its run in the browser, and check it on each save")
    group.add_argument("--server.address", dest="address", help="a loopback address (default: 127.0.0.1)")
    group.add_argument("--server.port", dest="port", type=int, help="(default: 8501, or the next free one)")
    group.add_argument("--server.headless", dest="headless", choices=["true", "false"], help="true opens no browser")
    return parser


def _watch_file(options: argparse.Namespace) -> None:
    """Serve the app with `options.path` on the Your code page. Raises `DataError`."""
    prepare_source(options.path)
    # As a flag, the validated address outranks every environment variable and config file.
    arguments = ["--server.address", _select_loopback_address(options.address)]
    for name in ("port", "headless"):
        if (value := getattr(options, name)) is not None:
            arguments += [f"--server.{name}", str(value)]
    set_watched_file(WatchedFile(options.path.expanduser().absolute(), options.timeout, options.memory))
    run_app(arguments)


def _select_loopback_address(flag_address: str | None) -> str:
    """Return the flag's, the environment's or the config's address. Raise `DataError` unless it is loopback."""
    address = flag_address if flag_address is not None else os.environ.get("STREAMLIT_SERVER_ADDRESS")
    if address is None:
        address = read_configured_address()
    if address in (None, "localhost"):  # no name is resolved, since it could resolve to any address
        return "127.0.0.1"
    with suppress(ValueError):
        if ip_address(str(address)).is_loopback:
            return str(address)
    raise DataError(
        f"--watch runs your code, so it listens only on loopback, and server.address is {address!r}. "
        "Add --server.address 127.0.0.1."
    )


def _parse_positive_number(text: str) -> float:
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a positive number, not {text!r}")


def _check_directory(directory: Path, check_file: Callable[[Path], CheckReport]) -> dict[str, CheckReport]:
    """Print one line for each file below `directory`, above a progress bar if there is a terminal."""
    paths = list_submissions(directory)
    if not paths:
        raise DataError(f"{directory} has no .py or .ipynb file.")
    names = [path.relative_to(directory).as_posix() for path in paths]
    reports, name_width = {}, max(map(len, names))
    _print_progress_bar(0, len(paths))
    for name, report in zip(names, check_files(paths, check_file), strict=True):
        reports[name] = report
        codes = ", ".join(finding.code for finding in report.findings if finding.severity == "error")
        _print_progress_bar(len(paths), len(paths))
        print(remove_control_characters(f"{name:<{name_width}}  {report.verdict:<11}  {codes}").rstrip(), flush=True)
        _print_progress_bar(len(reports), len(paths))
    counts = Counter(report.verdict for report in reports.values())
    print(
        f"\n{counts['passed']} of {len(paths)} passed. {counts['failed']} failed, {counts['not checked']} not checked."
    )
    return reports


def _print_progress_bar(completed_count: int, file_count: int) -> None:
    """Redraw the bar on a terminal, or erase it once every file is complete."""
    if sys.stderr.isatty():
        bar = "#" * (PROGRESS_BAR_WIDTH * completed_count // file_count)
        line = f"[{bar:<{PROGRESS_BAR_WIDTH}}] {completed_count} of {file_count}"
        print(line if completed_count < file_count else " " * len(line), end="\r", file=sys.stderr, flush=True)
