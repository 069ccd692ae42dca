"""Predictions for rows with no target: the full table, and the submission, with only identifiers and predictions."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
import pandas as pd

from logreg.datasets import Dataset, Table, new_rows, read_like
from logreg.datasets.categoricals import match_spellings
from logreg.datasets.decisions import Action
from logreg.datasets.detection.column_kinds import Kind
from logreg.experiment import Run
from logreg.experiment.resource_estimates import BYTES_PER_FILE_BYTE, estimate_fit_bytes, estimate_load_bytes
from logreg.export.result_tables import join_columns, predict_rows
from logreg.export.verbatim_cells import find_class_spellings, read_upload_cells, read_verbatim_cells
from logreg.formatting import format_count, format_label, format_list, quote_text
from logreg.reporting.model_report import get_fill_values

ROW_NUMBER_COLUMN = "row"
PARSE_COUNT = 2  # a file is parsed as values, and as verbatim text


@dataclass(frozen=True, eq=False)
class FilePredictions:
    """Every row of a file, in the file's order."""

    cells: pd.DataFrame  # the file's columns, verbatim
    inputs: pd.DataFrame  # the same, with the features parsed
    outputs: pd.DataFrame  # `predicted`, `P(…)` per class, `model`, `filled` and `not scored`
    target: str
    class_spellings: frozendict[str, str]  # of two classes, the last is the positive class
    identifier: str | None  # the detected identifier column
    notes: list[str]  # from parsing the file and imputing its missing values
    warnings: list[str]  # one per feature with values that the model cannot use

    @property
    def table(self) -> pd.DataFrame:
        return join_columns(self.inputs, self.outputs)

    @property
    def filled_count(self) -> int:
        return int(self.outputs["filled"].count())

    @property
    def unscored_count(self) -> int:
        return int(self.outputs["not scored"].count())

    def build_submission(self, identifier: str | None, probabilities: bool = False) -> pd.DataFrame:
        """Return the column `identifier`, or 1-based row numbers if it is None, and the predicted target.

        With `probabilities`, return the positive class's under the target's name or, of over two, one per class.
        """
        if identifier is None:
            identifiers = pd.DataFrame({ROW_NUMBER_COLUMN: np.arange(1, len(self.cells) + 1)})
        else:
            identifiers = self.cells[[identifier]]
        if not probabilities:
            columns = {self.target: self.outputs["predicted"]}
        elif len(self.class_spellings) == 2:
            columns = {self.target: self.outputs[f"P({list(self.class_spellings)[-1]})"]}
        else:
            columns = {spelling: self.outputs[f"P({name})"] for name, spelling in self.class_spellings.items()}
        return join_columns(identifiers, pd.DataFrame(columns))


def predict_file(run: Run, content: bytes | None = None, impute: bool = True) -> FilePredictions:
    """Score the file `content`, or by default the run's second file, with the Model page's fit.

    With `impute`, a missing or unusable value is replaced by the median or mode of the fit's training rows. A row that
    cannot be scored is kept, with the reason.
    """
    fit, dataset = run.report_run.fit_result, run.report_run.dataset
    table, cells = _read_rows(run, content)
    encoder, X = fit.model.encoder_, new_rows(table, dataset)
    is_missing = X[[name for name in X if name in encoder.used_columns]].isna()
    fill_values = get_fill_values(dataset) if impute else {}
    X = X.fillna(fill_values)
    is_scorable = encoder.scorable(X)

    class_spellings, missing_names = find_class_spellings(run), _join_flagged_names(is_missing)
    outputs = predict_rows(fit, X[is_scorable]).reindex(X.index)
    outputs["predicted"] = outputs["predicted"].map(dict(class_spellings)).astype("str")
    outputs["filled"] = missing_names.where(is_scorable & impute)
    reasons = ("missing or unknown: " + missing_names.mask(np.full(len(X), impute))).fillna("a value is out of range")
    outputs["not scored"] = reasons.mask(is_scorable)

    feature_columns = _match_column_names(table.frame, list(map(str, X)))
    inputs = cells.copy()
    for column in cells.columns.intersection(list(feature_columns.values())):
        inputs[column] = table.frame[column]
    notes, warnings = list(table.notes), []
    for name, column in feature_columns.items():
        if name in is_missing and is_missing[name].any():
            unknown_cells = table.frame[column][is_missing[name]].dropna()
            if not unknown_cells.empty:
                warnings.append(_describe_unknown_cells(name, unknown_cells))
            if impute:
                notes.append(_describe_imputation(name, int(is_missing[name].sum()), fill_values[name]))
    identifier = _detect_identifier(cells, table, dataset)
    return FilePredictions(cells, inputs, outputs, dataset.target, class_spellings, identifier, notes, warnings)


def estimate_prediction_bytes(run: Run, content: bytes | None) -> float:
    """Estimate the peak memory of `predict_file`. Its nested jobs, a fit and a parse of the upload, are included."""
    report_run = run.report_run
    if content is None:
        assert run.experiment.test_file is not None
        content = run.experiment.test_file.content
    file_bytes = PARSE_COUNT * BYTES_PER_FILE_BYTE * len(content)
    return file_bytes + max(estimate_fit_bytes(report_run), estimate_load_bytes(run.experiment))


def _read_rows(run: Run, content: bytes | None) -> tuple[Table, pd.DataFrame]:
    """Return the parsed table and the verbatim cells of `content` or, if it is None, of the run's second file."""
    training_table, second_table = run.tables
    if content is None:
        assert second_table is not None
        return second_table, read_upload_cells(run, second_table)
    table = read_like(BytesIO(content), training_table)
    return table, read_verbatim_cells(content, table, training_table)


def _match_column_names(frame: pd.DataFrame, names: list[str]) -> dict[str, str]:
    """Map each of `names` that `frame` has, in any spelling, to the name of that column."""
    column_by_name = dict(zip(match_spellings(frame.columns, names), frame.columns, strict=True))
    return {name: name if name in frame else column_by_name[name] for name in names if name in column_by_name}


def _join_flagged_names(flags: pd.DataFrame) -> pd.Series:
    """Return the comma-separated names of each row's true columns, or NA if it has none."""
    flagged_rows, names = flags[flags.any(axis="columns")], flags.columns.to_numpy()
    joined_names = [", ".join(names[row]) for row in flagged_rows.to_numpy()]
    return pd.Series(joined_names, flagged_rows.index, "str").reindex(flags.index)


def _describe_unknown_cells(name: str, cells: pd.Series) -> str:
    values = format_list([format_label(value) for value in cells.unique()], max_items=3)
    return f"In {format_count(len(cells), 'row')}, {quote_text(name)} has a value that the model never saw: {values}."


def _describe_imputation(name: str, row_count: int, value: str | float) -> str:
    text = f"{quote_text(value)}, the most common value" if isinstance(value, str) else f"{value:.10g}, the median"
    return f"Filled {quote_text(name)} in {format_count(row_count, 'row')} with {text} of the model's rows."


def _detect_identifier(cells: pd.DataFrame, table: Table, dataset: Dataset) -> str | None:
    """Return a column that is not a variable. Prefer a unique first column, then the training table's identifiers."""
    identifier_names = [column.name for column in dataset.columns if column.kind is Kind.IDENTIFIER]
    identifiers = _match_column_names(cells, identifier_names).values()
    variables = {*_match_column_names(cells, [*map(str, dataset.X_train), dataset.target]).values()}
    variables |= {str(decision.column) for decision in table.find_decisions(Action.CHOICE_LIST)}
    candidates = [name for name in cells.columns if name in identifiers or name not in variables]
    unique_names = [name for name in candidates if cells[name].notna().all() and cells[name].is_unique]
    if cells.columns[0] in unique_names:  # the usual position, even if the training table lacks the column
        return cells.columns[0]
    ranked_names = [*(name for name in unique_names if name in identifiers), *identifiers, *unique_names]
    return next(iter(ranked_names), None)
