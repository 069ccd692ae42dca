"""Export of a run as a Python script or a Jupyter notebook that reproduces it through the public API."""

import json
from collections.abc import Sequence
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from logreg.experiment import Run
from logreg.experiment.control_specs import explain_inactive_setting
from logreg.experiment.fitting import create_estimator, get_curve_increment
from logreg.experiment.loading import has_saved_table
from logreg.experiment.pins import Pin
from logreg.export import saved
from logreg.export.script_sections import (
    MAX_LINE_LENGTH,
    SAVED_EXPERIMENT_NAME,
    Section,
    build_dataset_section,
    build_table_section,
    format_call,
    get_non_default_parameters,
    list_data_files,
)
from logreg.export.script_statistics import build_exact_fit_section, build_statistics_sections, get_fit_variable

TITLE = "A logistic regression, as run in Logreg Lab"
SCRIPT_INSTALL_NOTE = "It needs the `logreg` package: run `pip install .` in a clone of Logreg Lab."
NOTEBOOK_INSTALL_NOTE = """It needs Logreg Lab. Put the path of the lab's directory or wheel in this line, \
run it in a cell of its own, and restart the kernel:

```
%pip install "path/to/logreg-lab"
```"""
BASE_IMPORTS = ("import pandas as pd", "from sklearn.metrics import classification_report")
SPLIT_ARGUMENTS = {"Training": "data.X_train, data.y_train", "Test": "data.X_test, data.y_test"}


def build_script(run: Run, with_curve: bool = False, pins: Sequence[Pin] = ()) -> str:
    """Return the script's source. It includes the `pins` on the same rows and, if `with_curve`, the learning curve."""
    sections = _build_sections(run, "Path(__file__).parent", with_curve, pins)
    blocks = [f'"""{TITLE}.\n\n{SCRIPT_INSTALL_NOTE}\n"""', _format_imports(sections)]
    for section in sections:
        print_statement = f"\nprint({section.table}.to_string())" if section.table else ""
        blocks.append(f"# {section.heading}\n{section.code}{print_statement}")
    return "\n\n".join(blocks) + "\n"


def build_notebook(run: Run, with_curve: bool = False, pins: Sequence[Pin] = ()) -> str:
    """Return the notebook's JSON: the script's sections, and `watch` calls that draw the charts."""
    sections = _build_sections(run, "Path.cwd()", with_curve, pins)
    sections.insert(sections.index(_build_training_section(run)) + 1, _build_player_section(run))
    sections += _build_chart_sections(run, with_curve)
    cells = [
        _build_cell("title", "markdown", f"# {TITLE}\n\n{NOTEBOOK_INSTALL_NOTE}"),
        _build_cell("imports", "code", _format_imports(sections)),
    ]
    for number, section in enumerate(sections, 1):
        cells.append(_build_cell(f"heading-{number}", "markdown", f"## {section.heading}"))
        cells.append(_build_cell(f"code-{number}", "code", f"{section.code}\n{section.table}".strip()))
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def build_archive(run: Run, source_name: str, source: str) -> bytes:
    """Return a zip archive of `source`, a script or notebook of a run on uploaded data, and the files that it reads."""
    if has_saved_table(run.experiment):
        members = {SAVED_EXPERIMENT_NAME: saved.save(run)}
    else:
        members = {name: file.content for name, file in list_data_files(run.experiment)}
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in ({source_name: source.encode()} | members).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _build_cell(cell_id: str, cell_type: str, source: str) -> dict[str, Any]:
    cell: dict[str, Any] = {"id": cell_id, "cell_type": cell_type, "metadata": {}, "source": source}
    return cell | {"execution_count": None, "outputs": []} if cell_type == "code" else cell


def _format_imports(sections: list[Section]) -> str:
    names = sorted({name for section in sections for name in section.logreg_names})
    logreg_import = f"from logreg import {', '.join(names)}"
    if len(logreg_import) > MAX_LINE_LENGTH:
        logreg_import = format_call("from logreg import ", *names)
    statements = {*BASE_IMPORTS, *(statement for section in sections for statement in section.imports)}
    library_imports = "\n".join(sorted(statements, key=lambda statement: (statement.startswith("from"), statement)))
    path_import = "from pathlib import Path\n\n" if "read_table" in names else ""
    return f"{path_import}{library_imports}\n\n{logreg_import}"


def _build_sections(run: Run, directory_expression: str, with_curve: bool, pins: Sequence[Pin]) -> list[Section]:
    sections = [
        build_table_section(run, directory_expression),
        build_dataset_section(run),
        _build_training_section(run),
        _build_metrics_section(run),
    ]
    if run.fit_result.kind != "run":
        sections.append(build_exact_fit_section(run, "exact", "data"))
    sections += [_build_confusion_section(run), *build_statistics_sections(run, pins)]
    return [*sections, _build_learning_curve_section(run)] if with_curve else sections


def _build_training_section(run: Run) -> Section:
    names = [name for name in ("optimizer", "learning_rate", "epochs") if not explain_inactive_setting(name, run)]
    estimator = create_estimator(run)
    parameters = {name: getattr(estimator, name) for name in names} | get_non_default_parameters(estimator)
    code = format_call("model = LogisticRegression", **parameters) + f"\nmodel.fit({SPLIT_ARGUMENTS['Training']})"
    return Section("Train", code, ("LogisticRegression",))


def _build_metrics_section(run: Run) -> Section:
    lines = []
    for split in run.dataset.splits:
        variable = f"{split.lower()}_end"
        lines.append(f"{variable} = training_curves(model, {SPLIT_ARGUMENTS[split]}).iloc[-1]")
        lines.append(f"print(f'{split} cost {{{variable}.cost:.6f}}, accuracy {{{variable}.accuracy:.2%}}')")
    return Section("Cost and accuracy at the end of the run", "\n".join(lines), ("training_curves",))


def _build_confusion_section(run: Run) -> Section:
    split = run.dataset.scored_split
    X, y = SPLIT_ARGUMENTS[split].split(", ")
    code = (
        f"predicted = {get_fit_variable(run)}.predict({X})\n"
        f"print(classification_report({y}, predicted, zero_division=0))\n"
        f"confusion = pd.crosstab({y}, predicted, colnames=['predicted'])"
    )
    heading = f"{run.fit_result.name}: precision, recall and mistakes on the {split.lower()} rows"
    if run.dataset.is_binary:
        heading += f", at the threshold {run.experiment.threshold:g}"
    return Section(heading, code, table="confusion")


def _build_learning_curve_section(run: Run) -> Section:
    code = format_call("curve = learning_curve", "model", *_list_data_arguments(run), **_get_curve_arguments(run))
    mean_errors = "curve.groupby('size')[['train_error', 'test_error']].mean()"
    return Section("The learning curve", code, ("learning_curve",), mean_errors)


def _build_player_section(run: Run) -> Section:
    view = {"view": run.view} if run.view in ("landscape", "weights") else {}
    return _build_watch_section(run, "Watch it learn", "model", **view)


def _build_chart_sections(run: Run, with_curve: bool) -> list[Section]:
    """Return sections that draw the Threshold page, the Model page's chart and, if `with_curve`, the learning curve."""
    fit_variable = get_fit_variable(run)
    sections = [
        _build_watch_section(run, "Move the threshold", fit_variable, view="threshold"),
        _build_watch_section(run, "The odds ratios of the fit to the training rows", fit_variable, view="model"),
    ]
    if with_curve:
        arguments = {"view": "learning_curve"} | _get_curve_arguments(run)
        sections.append(_build_watch_section(run, "Watch the rows arrive", "model", **arguments))
    return sections


def _build_watch_section(run: Run, heading: str, model_variable: str, **arguments: object) -> Section:
    return Section(heading, format_call("watch", model_variable, *_list_data_arguments(run), **arguments), ("watch",))


def _list_data_arguments(run: Run) -> list[str]:
    """Return the source of the `X, y, test=` arguments of `watch` and `learning_curve`."""
    test_arguments = [f"test=({SPLIT_ARGUMENTS['Test']})"] if "Test" in run.dataset.splits else []
    return [SPLIT_ARGUMENTS["Training"], *test_arguments]


def _get_curve_arguments(run: Run) -> dict[str, Any]:
    settings = {name: getattr(run.experiment, name) for name in ("repeats", "shuffle", "budget")}
    return {"increment": get_curve_increment(run)} | settings
