"""Migration of older saved experiments. Format version 1 stores an upload's bytes but not its parsed table."""

from contextlib import suppress
from typing import Any

import pandas as pd

from logreg.config.data_settings import UPLOAD
from logreg.config.experiment import Experiment
from logreg.datasets.categoricals import match_spellings, to_categorical
from logreg.datasets.decisions import Action
from logreg.datasets.readers.delimited import ENCODINGS
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.loading import validate_data

# Version 1 lacks these settings, and their defaults differ from its behavior.
VERSION_1_SETTINGS: dict[str, Any] = {"fit": "run", "fitted_on": "training", "estimation": "likelihood", "counts": ""}
CODE_PAGES = [name for name in ENCODINGS if not name.startswith("utf")]


def migrate_version_1(run: Run) -> Run:
    """Return `run` with the settings that reproduce its saved rows and numbers, as far as the file determines them."""
    if run.experiment.data == UPLOAD:
        run = _restore_reader_settings(run)
    return Run(run.experiment.with_settings({"baselines": _find_version_1_baselines(run)}), run.cache)


def restore_sorted_levels(run: Run) -> Run:
    """Return `run` with every feature's levels sorted, as they were before the setting `sorted_levels` existed."""
    for decision in run.dataset.decisions:
        if decision.alternative and decision.alternative.option == "sorted_levels":
            return Run(run.experiment.with_settings({"sorted_levels": decision.alternative.value}), run.cache)
    return run


def _find_version_1_baselines(run: Run) -> list[tuple[str, str]]:
    """Return the (column, level) baselines that differ today: version 1 sorted the levels case-sensitively."""
    baselines = []
    for name, column in run.dataset.X_train.select_dtypes("category").items():
        levels = sorted(column.cat.categories)
        are_numbers = pd.to_numeric(pd.Series(levels), errors="coerce").notna().all()
        if not are_numbers and levels[0] != min(levels, key=str.casefold):
            baselines.append((str(name), levels[0]))
    return baselines


def _restore_reader_settings(run: Run) -> Run:
    run = Run(_disable_column_restructuring(run), run.cache)
    run = Run(_disable_number_conversions(run), run.cache)
    with suppress(DataError):
        validate_data(run)
        return run
    return _restore_code_page(run) or Run(_map_saved_names(run), run.cache)


def _disable_column_restructuring(run: Run) -> Experiment:
    """Turn off what version 1 lacked: it neither merged two header rows nor expanded lists of choices."""
    decisions = run.tables[0].find_decisions(Action.TWO_ROW_HEADER, Action.CHOICE_LIST)
    changes: dict[str, Any] = {}
    for alternative in filter(None, (decision.alternative for decision in decisions)):
        changes[alternative.option] = (*changes.get(alternative.option, ()), *alternative.value)
    return run.experiment.with_settings(changes)


def _disable_number_conversions(run: Run) -> Experiment:
    """Turn off what version 1 lacked: it detected no missing codes, and read a workbook's 12% as 0.12."""
    tables = [table for table in run.tables if table]
    code_decisions = [decision for table in tables for decision in table.find_decisions(Action.MISSING_CODE)]
    percent_columns = [decision.column for table in tables for decision in table.find_decisions(Action.PERCENT_FORMAT)]
    not_missing = sorted({(decision.column, code) for decision in code_decisions for code in decision.cells})
    return run.experiment.with_settings({"not_missing": not_missing, "as_shares": percent_columns})


def _restore_code_page(run: Run) -> Run | None:
    """Return `run` with the first code page in which the saved column names and labels exist, or None."""
    encoding_settings = [
        name
        for name, table in zip(("encoding", "test_encoding"), run.tables, strict=True)
        if table and table.encoding in CODE_PAGES
    ]
    for code_page in CODE_PAGES if encoding_settings else ():
        with suppress(DataError):
            changes = dict.fromkeys(encoding_settings, code_page) | {"not_missing": (), "as_shares": ()}
            decoded = run.experiment.with_settings(changes)
            candidate = Run(_disable_number_conversions(Run(decoded, run.cache)), run.cache)
            validate_data(candidate)
            return candidate
    return None


def _map_saved_names(run: Run) -> Experiment:
    """Map the saved names onto today's table, in which a column or row may be skipped, or labels merged."""
    experiment, frame = run.experiment, run.tables[0].frame
    if experiment.target not in frame:
        return experiment
    labels = to_categorical(frame[experiment.target]).categories.tolist()

    def match_labels(values: tuple[str, ...]) -> list[str]:
        spellings = (match_spellings([value if value in labels else value.strip('="')], labels)[0] for value in values)
        return [value for value in dict.fromkeys(spellings) if value in labels]

    changes: dict[str, Any] = {
        name: [column for column in columns if column in frame]
        for name in ("features", "as_text", "as_number")
        if (columns := getattr(experiment, name))
    }
    if experiment.positive is not None:
        changes["positive"] = next(iter(match_labels((experiment.positive,))), experiment.positive)
    if experiment.order:
        changes["order"] = match_labels(experiment.order)
    if experiment.leave_out:  # an excluded label that is now merged into a class must not exclude that class
        changes["leave_out"] = [value for value in experiment.leave_out if value in labels]
    return experiment.with_settings(changes)
