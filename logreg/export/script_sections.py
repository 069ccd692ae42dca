"""`Section`, the unit of an exported script, and the sections that load and split the data.

User-supplied text enters the code only as a literal, through `repr`, and never enters a comment.
"""

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath
from pprint import pformat
from typing import Any

from logreg.config.course_files import SUFFIXES
from logreg.config.data_settings import DataFile
from logreg.config.experiment import Experiment
from logreg.datasets import GENERATORS, SAMPLES, Recipe
from logreg.estimator import LogisticRegression
from logreg.estimator.hyperparameters import find_ignored_parameters
from logreg.experiment import Run
from logreg.experiment.loading import (
    READ_OPTION_NAMES,
    READER_SETTINGS,
    TEST_PREFIX,
    decode_painted_points,
    get_generator_arguments,
    has_saved_table,
)

MAX_LINE_LENGTH = 88
SAVED_EXPERIMENT_NAME = "experiment.json"
DATA_SUFFIXES = {*SUFFIXES, ".bz2", ".gz", ".libsvm", ".svm", ".tar", ".tgz", ".xz", ".zip"}
RESERVED_CHARACTERS = re.compile(r'[<>:"|?*\x00-\x1f]')  # in file names on Windows


@dataclass(frozen=True)
class Section:
    """A commented block of a script, or a heading and a cell of a notebook."""

    heading: str
    code: str
    logreg_names: tuple[str, ...] = ()  # the names that the code needs from `logreg.__all__`
    table: str = ""  # an expression for the DataFrame to display after the code
    imports: tuple[str, ...] = ()  # import statements for other libraries


def format_call(callee: str, *expressions: str, **keywords: Any) -> str:
    """Format a call on one line if it fits, else one argument per line. `keywords` are written as literals."""
    arguments = list(expressions)
    line = f"{callee}({', '.join([*arguments, *(f'{name}={value!r}' for name, value in keywords.items())])})"
    if len(line) <= MAX_LINE_LENGTH:
        return line
    for name, value in keywords.items():
        indent = len(f"    {name}=")
        literal = pformat(value, width=MAX_LINE_LENGTH - indent - 1, compact=True)
        arguments.append(f"{name}=" + literal.replace("\n", "\n" + " " * indent))
    return f"{callee}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def get_non_default_parameters(model: LogisticRegression) -> dict[str, Any]:
    """Return the parameters of `model` that differ from the defaults, except those that its optimizer ignores."""
    defaults, ignored = LogisticRegression().get_params(), find_ignored_parameters(model)
    return {
        name: value for name, value in model.get_params().items() if value != defaults[name] and name not in ignored
    }


def build_table_section(run: Run, directory_expression: str) -> Section:
    """Return the section that assigns `table`, and `test` for a test file. Files are in `directory_expression`."""
    experiment = run.experiment
    if experiment.data in GENERATORS:
        function_name = GENERATORS[experiment.data].make.__name__
        code = (
            format_call(f"X, y = {function_name}", **get_generator_arguments(run.experiment))
            + "\ntable = X.assign(y=y)"
        )
        return Section("Generate the data", code, (function_name,))
    if experiment.data in SAMPLES:
        return Section("Load the data", f"table = load_sample({experiment.data!r})", ("load_sample",))
    if has_saved_table(experiment):
        code = (
            "from pathlib import Path\n\nfrom logreg.export.saved import load\n\n"
            f"table, test = load(({directory_expression} / {SAVED_EXPERIMENT_NAME!r}).read_bytes()).tables"
        )
        return Section("Take the data as another release read it, from the saved experiment", code)
    return _build_upload_section(run, directory_expression)


def list_data_files(experiment: Experiment) -> list[tuple[str, DataFile]]:
    """Return the training file and any second file, each with the name under which a script reads it."""
    assert experiment.file
    file, test_file = experiment.file, experiment.test_file
    file_name = _sanitize_file_name(file.name)
    if test_file is None:
        return [(file_name, file)]
    test_name = _sanitize_file_name(test_file.name)
    if test_name.casefold() == file_name.casefold():  # with equal content, both tables are in one workbook or archive
        test_name = file_name if test_file.content == file.content else f"test-{test_name}"
    return [(file_name, file), (test_name, test_file)]


def _sanitize_file_name(name: str) -> str:
    """Return a portable name with no directory, and with a data suffix, so that Python never imports the file."""
    name = RESERVED_CHARACTERS.sub("_", PureWindowsPath(name).name)
    return name if PureWindowsPath(name).suffix.lower() in DATA_SUFFIXES else f"{name}.data"


def _build_upload_section(run: Run, directory_expression: str) -> Section:
    experiment = run.experiment
    file_names = [name for name, _ in list_data_files(experiment)]
    code = f"directory = {directory_expression}\n"
    code += format_call("table = read_table", f"directory / {file_names[0]!r}", **_get_read_arguments(run))
    if experiment.test_file is None:
        return Section("Read the data", code, ("read_table",))
    test_arguments = {
        name.removeprefix(TEST_PREFIX): value
        for name in READER_SETTINGS
        if name.startswith(TEST_PREFIX) and (value := getattr(experiment, name)) not in (None, ())
    }
    code += "\n" + format_call("test = read_like", f"directory / {file_names[1]!r}", "table", **test_arguments)
    return Section("Read the data", code, ("read_table", "read_like"))


def _get_read_arguments(run: Run) -> dict[str, Any]:
    """Return the arguments of `read_table`, without columns that no longer exist, as after a change of header row."""
    arguments = {name: getattr(run.experiment, name) for name in READ_OPTION_NAMES}
    columns = run.tables[0].frame.columns
    for name in (name for name in READ_OPTION_NAMES if name.startswith("as_")):
        arguments[name] = tuple(column for column in arguments[name] if column in columns)
    for name in ("missing", "not_missing"):
        codes_by_column: dict[str, list[str]] = {}
        for column, code in arguments[name]:
            if column in columns:
                codes_by_column.setdefault(column, []).append(code)
        arguments[name] = codes_by_column
    return {name: value for name, value in arguments.items() if value not in (None, (), {})}


def build_dataset_section(run: Run, variable: str = "data") -> Section:
    """Return the section that assigns the run's `Dataset` to `variable`."""
    experiment, has_test_table = run.experiment, run.dataset.has_test_table
    recipe = {
        name: value
        for name, value in vars(run.dataset.recipe).items()
        if name in ("test_share", "data_seed") or value not in (getattr(Recipe, name), ())
    }
    if recipe.get("counts") == "" and (experiment.counts is None or run.dataset.is_grouped):
        del recipe["counts"]  # `prepare` infers the same
    if has_test_table:
        recipe = {name: value for name, value in recipe.items() if name not in ("test_share", "stratify", "data_seed")}
    prepare_arguments = "table, recipe, test" if has_test_table else "table, recipe"
    code = format_call("recipe = Recipe", **recipe) + f"\n{variable} = prepare({prepare_arguments})"
    logreg_names = ["Recipe", "prepare"]
    edits = {"added": decode_painted_points(experiment, run.dataset.classes), "removed": list(experiment.removed)}
    if edits := {name: points for name, points in edits.items() if points}:
        code += "\n" + format_call(f"{variable} = paint", variable, **edits)
        logreg_names.append("paint")
    return Section("Choose the training and test rows", code, tuple(logreg_names))
