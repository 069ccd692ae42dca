"""The subprocess: reads a request from the directory that is its argument, and writes the response there."""

import inspect
import os
import pickle
import sys
from dataclasses import replace
from pathlib import Path

from logreg.checker.calling.call_guard import CallError, guard_call
from logreg.checker.calling.discovery import list_methods
from logreg.checker.calling.display_stubs import DisplayStubFinder
from logreg.checker.calling.failures import describe_error
from logreg.checker.calling.loading import Submission, list_global_reads, load_file
from logreg.checker.catalog import UNREADABLE_DOUBT, make_finding
from logreg.checker.checks.evaluation import evaluate_submission
from logreg.checker.history import RecordedRun, RunRequest
from logreg.checker.process import REQUEST_FILENAME, RESPONSE_FILENAME
from logreg.checker.recording import record_run
from logreg.checker.report import CheckReport
from logreg.checker.sources import PickledDefinitions


def load_pickled_definitions(source: PickledDefinitions) -> Submission:
    """Unpickle the definitions, and add the functions that they call. Raises `CallError`."""
    with guard_call(()):
        definitions = pickle.loads(source.content)
    functions = [
        function
        for item in definitions.values()
        for function in (list_methods(item).values() if inspect.isclass(item) else [item])
    ]
    for function in functions:
        for name in sorted(list_global_reads(function.__code__) - definitions.keys()):
            callee = function.__globals__.get(name)
            if inspect.isfunction(callee) and callee.__module__ == function.__module__:
                definitions[name] = callee
                functions.append(callee)
    namespaces = {id(function.__globals__): function.__globals__ for function in functions}
    filenames = {function.__code__.co_filename for function in functions}
    text = source.source or " ".join(f"{item.__doc__} .{' .'.join(item.__code__.co_names)}" for item in functions)
    return Submission(source.name, definitions, text, filenames, list(namespaces.values()))


def handle_request(
    source: Path | PickledDefinitions, run_request: RunRequest | None
) -> tuple[CheckReport, RecordedRun | None, str]:
    """Return the report, the recorded run if one is requested, and the reason if it could not be recorded."""
    try:
        submission = load_file(source) if isinstance(source, Path) else load_pickled_definitions(source)
    except (CallError, OSError, ValueError) as error:
        finding = make_finding("exception", f"It could not be loaded: {error}.", doubt=UNREADABLE_DOUBT)
        return CheckReport(source.name, (finding,)), None, ""
    try:
        report, interface = evaluate_submission(submission)
    except Exception as error:  # a fault of the checker must not fail the student's code
        finding = make_finding("unrecognized_interface", "The checker could not finish.", f"{error!r:.300}")
        return CheckReport(source.name, (finding,)), None, ""
    if run_request is None or interface is None:
        return report, None, ""
    if report.has_finding("summed_gradient"):  # its steps then equal those of the mean gradient at the requested rate
        run_request = replace(run_request, learning_rate=run_request.learning_rate / len(run_request.y))
    try:
        return report, record_run(interface, run_request), ""
    except CallError as failure:
        if failure.is_timeout:
            return report, None, f"{run_request.epochs:,} epochs on this data take too long. Try fewer."
        finding = describe_error(submission, failure.error)
        return report, None, f"On this data it raises {finding.evidence} ({finding.location})."


def main() -> None:
    directory = Path(sys.argv[1])
    source, run_request = pickle.loads((directory / REQUEST_FILENAME).read_bytes())
    sys.argv[1:] = []
    sys.dont_write_bytecode = True  # beside the student's files
    sys.meta_path.insert(0, DisplayStubFinder())
    if isinstance(source, Path):
        sys.path.append(str(source.parent))
    (directory / RESPONSE_FILENAME).write_bytes(pickle.dumps(handle_request(source, run_request)))
    os._exit(0)  # without waiting for threads that the student's code has started


if __name__ == "__main__":
    main()
