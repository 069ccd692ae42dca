"""`logreg publish`, which writes the static site."""

import argparse
import os
import sys
from pathlib import Path

from logreg.errors import DataError
lazy from logreg.export.site.contents import build_playground_bundles
lazy from logreg.export.site.publishing import list_published_course_files, publish_site
lazy from logreg.lessons import load_catalog

MAX_WORKERS = 8  # each uses about 400 MB


def run_publish_command(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "logreg publish", description="Write the lessons and a Playground as static files, for any plain file host."
    )
    parser.add_argument("directory", type=Path, help="a new or empty directory, or one that this command has made")
    parser.add_argument(
        "--lesson", action="append", metavar="NAME", help="only this lesson, named as in its link; may be repeated"
    )
    options = parser.parse_args(arguments)

    try:
        lessons = load_catalog().select(options.lesson) if options.lesson else load_catalog()
        print("Checking the lessons", flush=True)
        worker_count = min(os.process_cpu_count() or 1, MAX_WORKERS)
        site = publish_site(options.directory, lessons, build_playground_bundles(), worker_count, _ProgressPrinter())
    except DataError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{options.directory} could not be written: {error.strerror}.")
    except KeyboardInterrupt:
        sys.exit("\nStopped. Nothing new was published.")
    print(f"Wrote {site.run_count:,} runs, {site.size_bytes / 1e6:.0f} MB, to {options.directory}.")
    for name, titles in list_published_course_files(lessons).items():
        print(f"The rows of {name} become public with this site. It is used by: {'; '.join(titles)}.")
    print(f'To try it: python -m http.server --bind 127.0.0.1 --directory "{options.directory}"')


class _ProgressPrinter:
    """Progress callback that rewrites one line on a terminal, and otherwise prints a line every 10%."""

    last_percent = -1

    def __call__(self, completed_count: int, run_count: int) -> None:
        percent, is_terminal = 100 * completed_count // run_count, sys.stdout.isatty()
        if is_terminal or percent // 10 > self.last_percent // 10:
            end = "\r" if is_terminal and completed_count < run_count else "\n"
            print(f"Training: {completed_count:,} of {run_count:,} runs ({percent}%)", end=end, flush=True)
        self.last_percent = percent
