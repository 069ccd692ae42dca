"""Turns a failed call of a student's code into a finding, which is confirmed only if no argument can be the cause."""

import ast
import platform
import re
import traceback
from types import FrameType

import numpy as np

from logreg.checker.calling.call_guard import CALL_TIMEOUT_SECONDS, CallTimeoutError
from logreg.checker.calling.loading import MODULE_NAME, Submission
from logreg.checker.catalog import DEFAULT_DOUBTS, make_finding
from logreg.checker.reference import ROW_COUNT
from logreg.checker.report import Finding
from logreg.formatting import truncate_text

MAX_ERROR_LENGTH = 400
OLD_VERSION_ERROR = re.compile(
    r"Missing parentheses in call to|only 0-dimensional arrays|module 'numpy' has no|was removed in the NumPy"
    r"|name '(xrange|raw_input|unicode|long|reduce)'|attribute '(as_matrix|ix|iteritems)'"
)
CALL_SIGNATURE_ERROR = re.compile(r"([\w.]+)\(\) (missing \d+ required|takes \d+ positional|got an unexpected keyword)")


def _list_frames(submission: Submission, error: BaseException) -> list[tuple[FrameType, int]]:
    frames = traceback.walk_tb(error.__traceback__)
    return [(frame, line) for frame, line in frames if frame.f_code.co_filename in submission.filenames]


def is_environment_error(submission: Submission, error: BaseException) -> bool:
    """Return whether the code needs a package, file or script variable that the checker does not supply."""
    if type(error) is NameError:
        return not _is_never_bound(submission, error.name or "")
    return isinstance(error, ImportError | OSError)


def describe_error(submission: Submission, error: BaseException) -> Finding:
    frames = _list_frames(submission, error)
    if isinstance(error, CallTimeoutError):
        return _describe_timeout(submission, frames)
    location = _locate_frames(submission, frames)
    text = truncate_text(f"{type(error).__name__}: {error}", MAX_ERROR_LENGTH)
    cause, doubt = f"The code raises {type(error).__name__}.", DEFAULT_DOUBTS["exception"]
    if isinstance(error, SyntaxError):
        location, text = submission.format_location("source", error.lineno or 1), f"SyntaxError: {error.msg}"
    if OLD_VERSION_ERROR.search(text):
        cause = "The code is written for an older version of Python, NumPy or pandas."
        doubt = (
            f"It may be right there, but the checker has Python {platform.python_version()} and NumPy {np.__version__}."
        )
        return make_finding("exception", cause, text, location, doubt=doubt)
    if is_environment_error(submission, error):
        cause = (
            "The code needs a package, a file or a variable of its script that is absent here. The checker loads only "
            "the definitions, in an empty directory."
        )
    elif _is_broadcast_error(error, frames):
        cause = f"On {ROW_COUNT} rows, an array gains an extra axis."
        return make_finding("shape_broadcast", cause, text, location, doubt=doubt)
    elif isinstance(error, SyntaxError):
        cause = "The code is not valid Python."
        doubt = "This cell was skipped, and no other cell trains a model." if submission.cell_starts else ""
    elif isinstance(error, SystemExit):
        cause = "The code exits the program."
    elif isinstance(error, NotImplementedError):
        cause, doubt = "This function is not written yet.", "The code that needs it is checked once it is."
    elif isinstance(error, EOFError):
        cause = "The code waits for keyboard input."
    elif frames and _is_independent_of_arguments(submission, error, frames):
        doubt = ""
    return make_finding("exception", cause, text, location, doubt=doubt)


def _locate_frames(submission: Submission, frames: list[tuple[FrameType, int]]) -> str:
    return submission.format_location(frames[-1][0].f_code.co_name, frames[-1][1]) if frames else ""


def _describe_timeout(submission: Submission, frames: list[tuple[FrameType, int]]) -> Finding:
    cause = f"A call on {ROW_COUNT} rows did not end within {CALL_TIMEOUT_SECONDS:g} s of CPU time."
    for frame, line in frames:
        if loop_line := _find_endless_loop(submission, line):
            cause += " Nothing in this loop changes its condition or leaves it."
            return make_finding("timeout", cause, "", _locate_frames(submission, [(frame, loop_line)]), doubt="")
    return make_finding("timeout", cause, location=_locate_frames(submission, frames))


def _is_independent_of_arguments(
    submission: Submission, error: BaseException, frames: list[tuple[FrameType, int]]
) -> bool:
    """Return whether the line raises on any data: it has an undefined name, or miscalls one of the file's functions."""
    if isinstance(error, AttributeError):
        classes = type(error.obj).__mro__[:-1]
        is_own_object = bool(classes) and all(item.__module__ == MODULE_NAME for item in classes)
        return is_own_object and _is_never_assigned(submission, error.name or "")
    if isinstance(error, TypeError) and (match := CALL_SIGNATURE_ERROR.match(str(error))):
        # The function may be one that the checker passed, or one of two with the same name in a notebook.
        name, code = match[1].split(".")[-1], frames[-1][0].f_code
        return name in code.co_names and len(re.findall(rf"def {name}\b", submission.source)) == 1
    return type(error) is NameError


def _is_broadcast_error(error: BaseException, frames: list[tuple[FrameType, int]]) -> bool:
    if not isinstance(error, ValueError):
        return False
    shapes = [value.shape for frame, _ in frames for value in frame.f_locals.values() if isinstance(value, np.ndarray)]
    n = ROW_COUNT
    pattern = rf"broadcast shape \(\d+,{n}\)|\({n},{n}\)|broadcast .*shapes \((\d+),\) \(\1,{n}\)"
    return (ROW_COUNT, ROW_COUNT) in shapes or bool(re.search(pattern, str(error)))


def _is_never_bound(submission: Submission, name: str) -> bool:
    """Return whether no statement, executed or skipped, can bind the global `name`."""
    if submission.has_unknown_globals:
        return False
    pending: list[tuple[ast.AST, bool]] = [(statement, True) for statement in submission.statements]
    while pending:
        node, is_global_scope = pending.pop()
        if isinstance(node, ast.Global) and name in node.names:
            return False
        if is_global_scope and _get_bound_name(node) == name:
            return False
        is_scope = isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda)
        pending += [(child, is_global_scope and not is_scope) for child in ast.iter_child_nodes(node)]
    return True


def _get_bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.alias():
            return node.asname or node.name.split(".")[0]
    return None


def _is_never_assigned(submission: Submission, attribute: str) -> bool:
    """Return whether the source only ever reads `attribute`."""
    if submission.has_unknown_globals or re.search(r"setattr|__dict__|__getattr__", submission.source):
        return False
    nodes = [node for statement in submission.statements for node in ast.walk(statement)]
    return not any(
        isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr == attribute for node in nodes
    )


def _find_endless_loop(submission: Submission, line: int) -> int | None:
    """Return the line of a `while` loop around `line` that has no exit and never changes its condition."""
    nodes = [node for statement in submission.statements for node in ast.walk(statement)]
    # A function that the loop calls can change these.
    shared_names = {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name != "__init__":
            shared_names |= {name for name in _list_names(node, ast.Store) if name.startswith(".")}
    for loop in nodes:
        if not (isinstance(loop, ast.While) and loop.lineno <= line <= (loop.end_lineno or 0)):
            continue
        has_exit = any(isinstance(node, ast.Break | ast.Return | ast.Raise | ast.Yield) for node in ast.walk(loop))
        is_comparison = isinstance(loop.test, ast.Compare | ast.Constant) and not any(
            isinstance(node, ast.Call | ast.Subscript | ast.NamedExpr) for node in ast.walk(loop.test)
        )
        changed_names = shared_names | _list_names(loop, ast.Store)
        if is_comparison and not has_exit and changed_names.isdisjoint(_list_names(loop.test, ast.Load)):
            return loop.lineno
    return None


def _list_names(root: ast.AST, context: type[ast.expr_context]) -> set[str]:
    """Return the variables, and the attributes with a leading dot, that occur in `context`."""
    return {
        node.id if isinstance(node, ast.Name) else f".{node.attr}"
        for node in ast.walk(root)
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, context)
    }
