"""Executes the definitions in a file or notebook, and skips the script around them."""

import ast
import dis
import inspect
import json
import re
import sys
import tokenize
from bisect import bisect_right
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from logreg.checker.calling.call_guard import CallError, guard_call
from logreg.checker.calling.roles import Binding, Role, assign_roles, find_role, is_setting_value

MODULE_NAME = "submission"
SETTINGS_NAME = "__checker_settings__"
MIN_LITERAL_EPOCHS = 50  # `range(1000)` in a function is its epoch loop; `range(3)` is not
MIN_LITERAL_ROW_COUNT = 20
MAGIC_LINE = re.compile(r"^([ \t]*)(%{1,2}[a-zA-Z]|![^=\n]|(pip|conda) install).*", re.MULTILINE)
EXTERNAL_DEFINITIONS = re.compile(r"import\s+\*|%(run|load|store|pylab)|\b(exec|globals|get_ipython)\(")
SCRIPT_CALL = re.compile(r"read|load|fetch|open|input|url|request|fromtxt|fromfile|save|system|fit|train|descent", re.I)


@dataclass
class Submission:
    """A student's definitions, ready to call."""

    name: str
    definitions: dict[str, Any]  # functions and classes
    source: str
    filenames: set[str]
    namespaces: list[dict[str, Any]]  # the globals of the definitions
    skipped_names: set[str] = field(default_factory=set)  # globals that only the skipped script assigns
    data_globals: Binding = field(default_factory=dict)  # the script's data and its sizes, which definitions read
    cell_starts: list[int] = field(default_factory=list)  # the first line of each notebook cell
    load_errors: list[BaseException] = field(default_factory=list)
    statements: list[ast.stmt] = field(default_factory=list)  # including the skipped ones
    # Whether code that was not parsed can define names: the rest of a session, a broken cell or `import *`.
    has_unknown_globals: bool = True

    @property
    def has_guessed_sizes(self) -> bool:
        """Whether the definitions read a size from the script, which the checker replaces with a guess."""
        roles = (assign_roles(self.skipped_names) | self.data_globals).values()
        return Role.ROW_COUNT in roles or Role.FEATURE_COUNT in roles

    @cached_property
    def global_settings(self) -> list[tuple[dict[str, Any], str, Role]]:
        """The namespace, name and role of each setting that is a global constant, such as `EPOCHS = 1000`."""
        return [
            (namespace, name, role)
            for namespace in self.namespaces
            for name, role in assign_roles(list(namespace)).items()
            if is_setting_value(role, namespace[name])
        ]

    def format_location(self, function_name: str, line: int) -> str:
        if not self.cell_starts:
            return f"{function_name}, line {line}"
        cell_number = bisect_right(self.cell_starts, line)
        return f"{function_name}, cell {cell_number}, line {line - self.cell_starts[cell_number - 1] + 1}"


def load_file(path: Path) -> Submission:
    """Load a .py or .ipynb file. Raises `SyntaxError` or `ValueError` if it cannot be parsed."""
    if path.suffix.lower() == ".ipynb":
        return load_cells(_read_notebook_cells(path), path.name, is_notebook=True)
    content = path.read_bytes()
    try:
        encoding = tokenize.detect_encoding(BytesIO(content).readline)[0]
    except SyntaxError:  # PowerShell's redirection writes UTF-16
        encoding = "utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8"
    return load_cells([content.decode(encoding, "replace")], path.name)


def _read_notebook_cells(path: Path) -> list[str]:
    """Return the source of each cell, which is empty unless it is code."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
        sources = ["".join(cell["source"]) if cell["cell_type"] == "code" else "" for cell in cells]
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError("the file is not a Jupyter notebook in format version 4") from error
    return sources


def _parse_cell(cell: str, first_line: int, filename: str) -> list[ast.stmt]:
    """Parse a cell or a file, without IPython's magics and shell commands if it has any. Raises `CallError`."""
    text = "\n" * (first_line - 1) + cell
    with guard_call(()):
        try:
            return ast.parse(text, filename).body
        except SyntaxError:
            return ast.parse(MAGIC_LINE.sub(r"\1pass", text), filename).body


def load_cells(cells: list[str], name: str, is_notebook: bool = False) -> Submission:
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)  # dataclasses look their module up
    namespace, filename = vars(module), f"<{name}>"
    namespace |= {"__file__": name, "display": print, SETTINGS_NAME: {}}  # IPython adds `display` to the built-ins
    submission = Submission(name, {}, "\n".join(cells), {filename}, [namespace])
    statements, first_line = [], 1
    for cell in cells:
        if is_notebook:
            submission.cell_starts.append(first_line)
        try:
            statements += _parse_cell(cell, first_line, filename)
        except CallError as failure:
            submission.load_errors.append(failure.error)
        first_line += cell.count("\n") + 1
    submission.statements = statements
    submission.has_unknown_globals = bool(submission.load_errors or EXTERNAL_DEFINITIONS.search(submission.source))

    for statement in _select_statements(statements, submission):
        statement = ast.fix_missing_locations(_SettingRewriter().visit(statement))
        try:
            with guard_call(submission.filenames):
                exec(compile(ast.Module([statement], []), filename, "exec"), namespace)
        except CallError as failure:
            submission.skipped_names |= _list_assigned_names(statement)
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                submission.load_errors.append(failure.error)
    submission.skipped_names -= namespace.keys()
    names = {node.name for node in _flatten_statements(statements) if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    names |= {name for name, value in namespace.items() if inspect.isfunction(value) and value.__name__ == "<lambda>"}
    submission.definitions = {name: value for name, value in namespace.items() if name in names and callable(value)}
    return submission


def _select_statements(statements: list[ast.stmt], submission: Submission) -> list[ast.stmt]:
    """Return the imports, the definitions, and the assignments that those need and that read or train nothing."""
    flattened = list(_flatten_statements(statements))
    class_names = {node.name for node in flattened if isinstance(node, ast.ClassDef)}
    selected = {node for node in flattened if _is_definition(node, class_names)}
    needed_names = {name for node in selected for name in _list_global_reads(node)}
    defined_names = {node.name for node in flattened if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    all_assignments = [node for node in flattened if isinstance(node, ast.Assign | ast.AnnAssign)]
    for roles in map(_find_data_roles, all_assignments):
        submission.data_globals |= {name: role for name, role in roles.items() if name in needed_names}
    # `cost = cost(X, y, w)` would replace a function with its result.
    assignments = [
        node for node in all_assignments if not (_has_script_call(node) or _list_assigned_names(node) & defined_names)
    ]
    while added := [node for node in assignments if node not in selected and _list_assigned_names(node) & needed_names]:
        selected.update(added)
        needed_names.update(name for node in added for name in _list_global_reads(node))
    for node in flattened:
        if node not in selected:
            submission.skipped_names |= _list_assigned_names(node) & needed_names
        elif isinstance(node, ast.Import | ast.ImportFrom) and _can_defer_import(node):
            node.is_lazy = True
    return [node for node in flattened if node in selected]


def _find_data_roles(node: ast.Assign | ast.AnnAssign) -> Binding:
    """Return the names to which `node` assigns the data or one of its sizes, as in `m, n = X.shape`."""
    target, value = (
        node.targets[0] if isinstance(node, ast.Assign) else node.target,
        ast.unparse(node.value or ast.Constant(None)),
    )
    match target:
        case ast.Tuple(elts=[ast.Name(id=rows), ast.Name(id=columns)]) if re.search(r"\bshape\b", value):
            return {rows: Role.ROW_COUNT, columns: Role.FEATURE_COUNT}
        case ast.Name(id=name) if re.fullmatch(r"len\(\w+\)|\w+\.(shape\[0\]|size)", value):
            return {name: Role.ROW_COUNT}
        case ast.Name(id=name) if re.fullmatch(r"\w+\.shape\[1\]", value):  # in Ng's notation, X is transposed
            return {name: Role.ROW_COUNT if name == "m" else Role.FEATURE_COUNT}
        case ast.Name(id="m" | "n" | "N" as name) if value.isdigit():
            return {name: Role.ROW_COUNT if int(value) >= MIN_LITERAL_ROW_COUNT else Role.FEATURE_COUNT}
    roles = {name: find_role(name) for name in _list_assigned_names(target)}
    return {name: role for name, role in roles.items() if role in (Role.X, Role.Y, Role.ROW_COUNT, Role.FEATURE_COUNT)}


def _flatten_statements(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the top-level statements, and those under `if __name__ == "__main__"`."""
    for node in statements:
        if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):
            yield from node.body
        else:
            yield node


def _is_definition(node: ast.stmt, class_names: set[str]) -> bool:
    match node:
        case ast.Import() | ast.ImportFrom() | ast.FunctionDef() | ast.ClassDef() | ast.TypeAlias():
            return True
        case ast.Try(body=body):
            return all(isinstance(child, ast.Import | ast.ImportFrom) for child in body)
        case ast.Assign(targets=[ast.Attribute(value=ast.Name(id=owner))]):  # Model.fit = fit
            return owner in class_names
    return False


def _can_defer_import(node: ast.Import | ast.ImportFrom) -> bool:
    """Return whether the import can be lazy, so that a package which only the script uses is never loaded."""
    return node.names[0].name != "*" and getattr(node, "module", "") != "__future__"


def _has_script_call(node: ast.stmt) -> bool:
    return any(isinstance(child, ast.Call) and SCRIPT_CALL.search(ast.unparse(child.func)) for child in ast.walk(node))


def _list_assigned_names(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store)}


def _list_global_reads(node: ast.stmt) -> set[str]:
    try:
        with guard_call(()):
            return list_global_reads(compile(ast.Module([node], []), "", "exec"))
    except CallError:  # executing the statement reports the error
        return set()


def list_global_reads(code: CodeType) -> set[str]:
    names = {item.argval for item in dis.get_instructions(code) if item.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return names.union(*(list_global_reads(item) for item in code.co_consts if isinstance(item, CodeType)))


class _SettingRewriter(ast.NodeTransformer):
    """Lets the checker override settings that a function hard-codes, such as `alpha = 0.01` and `range(1000)`."""

    def visit_FunctionDef(self, function: ast.FunctionDef) -> ast.FunctionDef:
        parameter_names = [argument.arg for argument in function.args.args]
        roles = assign_roles([*parameter_names, *sorted(_list_assigned_names(function))])
        parameter_roles = {roles.get(name) for name in parameter_names}
        for node in function.body:
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=value) as constant):
                    if is_setting_value(roles.get(name), value) and roles[name] not in parameter_roles:
                        node.value = _make_setting_lookup(roles[name], constant)
                case ast.For(iter=ast.Call(func=ast.Name(id="range"), args=[ast.Constant(value=int(count))]) as call):
                    if count >= MIN_LITERAL_EPOCHS and Role.EPOCHS not in parameter_roles:
                        call.args = [_make_setting_lookup(Role.EPOCHS, call.args[0])]
        return function


def _make_setting_lookup(role: Role, default: ast.expr) -> ast.expr:
    method = ast.Attribute(ast.Name(SETTINGS_NAME, ast.Load()), "get", ast.Load())
    return ast.copy_location(ast.Call(method, [ast.Constant(role.value), default], []), default)
