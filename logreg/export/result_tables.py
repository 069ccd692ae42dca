"""A run's curves, coefficients and predictions as DataFrames and CSV. The column `model` describes each table's fit."""

import re
from codecs import BOM_UTF8

import numpy as np
import pandas as pd

from logreg.analysis.curves import training_curves
from logreg.datasets import Table
from logreg.datasets.detection.column_kinds import Kind
from logreg.experiment import Run
from logreg.experiment.fit_result import FitResult
from logreg.experiment.fitting import get_final_state
from logreg.export.verbatim_cells import get_verbatim_columns
from logreg.progress import track_progress
from logreg.runtime.cache import run_uncached_job
lazy from logreg.reporting.model_report import get_coefficient_table, get_fill_values, get_reference_optimum

CSV_CHUNK_CELLS = 100_000
CSV_PEAK_BYTES_PER_CELL = 40  # a float's 20 characters, in its chunk and in the joined file
# Where the list separator is not a comma, a spreadsheet also starts a cell after a semicolon, tab or line break.
FORMULA_START = re.compile(r'(^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])')
SIGNED_NUMBER = re.compile(r" *[+-]([\d.,]+([eE][+-]?\d+)? ?%?)? *")  # or a sign alone
# With no parenthesis, pipe or quote, a formula can call nothing. Base64 identifiers and user names start like this.
INERT_TEXT = re.compile(rf"{SIGNED_NUMBER.pattern}|[+\-@][\w.\-]*")


def build_curves_table(run: Run) -> pd.DataFrame:
    """Return one row per recorded step, with the metrics of the training and test splits as columns."""
    tables = []
    for split, (X, y) in run.dataset.splits.items():
        table = training_curves(run.model, X, y).set_index(["update", "epoch"])
        table["absolute_error"] /= len(y)  # a mean, as on screen
        tables.append(table.add_prefix(f"{split.lower()}_"))
    return pd.concat(tables, axis="columns").reset_index().assign(model=get_final_state(run).description)


def build_coefficients_table(run: Run) -> pd.DataFrame:
    """Return the Model page's coefficients. If they are of an unconverged run, the exact fit's follow."""
    report_run = run.report_run
    tables = [_label_coefficients(get_coefficient_table(report_run), report_run.fit_result)]
    if get_reference_optimum(report_run):
        settings = {"fit": "exact", "fitted_on": "training", "estimation": "likelihood"}
        exact_run = Run(report_run.experiment.with_settings(settings), run.cache, f"{run.cache_namespace}/optimum")
        tables.append(_label_coefficients(get_coefficient_table(exact_run), exact_run.fit_result))
    return pd.concat(tables, ignore_index=True)


def build_prediction_coefficients(run: Run) -> pd.DataFrame:
    """Return the coefficients of the fit that `build_predictions_table` uses, which excludes the test rows.

    If missing values were imputed, `fill_value` is the imputed value of each term's column.
    """
    table = _label_coefficients(get_coefficient_table(run), run.fit_result)
    if run.experiment.fill_missing:
        fill_values = get_fill_values(run.dataset)
        terms = [term for term in run.fit_result.model.encoder_.terms if len(term.columns) == 1]
        table["fill_value"] = table["term"].map({term.name: fill_values[term.columns[0]] for term in terms})
    return table


def _label_coefficients(table: pd.DataFrame, fit: FitResult) -> pd.DataFrame:
    """Return a copy of a `get_coefficient_table` that names its kind of interval and its fit."""
    table = table.drop(columns="exact", errors="ignore")
    table.insert(0, "fit", "this run" if fit.kind == "run" else "exact")
    table["model"] = fit.description
    table["interval"] = np.where(table["ci_low"].isna(), "", "profile" if "lr_p" in table else "wald")
    added_names = table.columns.intersection(
        ["lr_p", "coef_low", "coef_high", "marginal_effect", "marginal_effect_se"], sort=False
    )
    return table[[*table.columns.drop(added_names), *added_names]]


def build_predictions_table(run: Run) -> pd.DataFrame:
    """Return the predictions for the training rows, then the test rows, in input order and with all input columns."""
    table, test_table = run.tables
    frame, inputs, outputs = _restore_identifiers(run, table), [], []
    for split, (X, y) in run.dataset.splits.items():
        if test_table and split == "Test" and run.dataset.has_test_table:
            frame = _restore_identifiers(run, test_table)
        order = X.index.argsort(kind="stable")
        X, y = X.iloc[order], y.iloc[order]
        is_painted = X.index < 0
        if is_painted.any():
            inputs.append(X[is_painted])
        inputs.append(frame.iloc[X.index[~is_painted]])
        labels = pd.DataFrame({"part": np.where(is_painted, "painted", split.lower()), "actual": y.to_numpy()})
        outputs.append(labels.join(predict_rows(run.fit_result, X.reset_index(drop=True))))
    return join_columns(pd.concat(inputs, ignore_index=True), pd.concat(outputs, ignore_index=True))


def _restore_identifiers(run: Run, table: Table) -> pd.DataFrame:
    """Return the frame of `table`, one of `run.tables`, with its identifier columns verbatim."""
    names = [column.name for column in run.dataset.columns if column.kind is Kind.IDENTIFIER and not column.used]
    frame = table.frame.copy(deep=False)
    if names := [name for name in names if name in frame]:
        frame[names] = get_verbatim_columns(run, 0 if table is run.tables[0] else 1, tuple(names))
    return frame


def predict_rows(fit: FitResult, X: pd.DataFrame) -> pd.DataFrame:
    """Return the predicted class, each class's probability and the fit's description, with the index of `X`."""
    model = fit.model
    probability_columns = [f"P({name})" for name in model.order_]
    if X.empty:
        return pd.DataFrame(columns=["predicted", *probability_columns, "model"])
    table = pd.DataFrame(model.probabilities(X), X.index, probability_columns)
    table.insert(0, "predicted", model.predict(X))
    return table.assign(model=fit.description)


def join_columns(inputs: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
    """Concatenate the columns. A column of `outputs` whose name is also in `inputs` gets a suffix."""

    def make_unique(name: str) -> str:
        return make_unique(f"{name} (model)") if name in inputs else name

    return pd.concat([inputs, outputs.rename(columns=make_unique)], axis="columns")


def to_csv_bytes(frame: pd.DataFrame) -> bytes:
    """Encode `frame` as CSV in UTF-8, with the byte order mark that Excel needs, no index, and formulas escaped."""
    return _encode_csv(frame, SIGNED_NUMBER, BOM_UTF8)


def to_submission_bytes(frame: pd.DataFrame) -> bytes:
    """Encode `frame` as CSV for a grading program, which would read a byte order mark or an escape as data."""
    return _encode_csv(frame, INERT_TEXT)


def _encode_csv(frame: pd.DataFrame, exempt_pattern: re.Pattern[str], prefix: bytes = b"") -> bytes:
    """Encode `frame` in a job of the queue, which can be preempted or cancelled between chunks of rows."""
    row_count = 1 + CSV_CHUNK_CELLS // (1 + frame.shape[1])

    def encode_chunks() -> bytes:
        starts = track_progress(range(0, len(frame) or 1, row_count))
        texts = (_format_csv(frame.iloc[start : start + row_count], exempt_pattern, start == 0) for start in starts)
        return b"".join([prefix, *map(str.encode, texts)])

    return run_uncached_job(encode_chunks, CSV_PEAK_BYTES_PER_CELL * frame.size)


def _format_csv(frame: pd.DataFrame, exempt_pattern: re.Pattern[str], has_header: bool) -> str:
    """Format `frame` as CSV. An apostrophe marks each formula as text, unless it matches `exempt_pattern`."""

    def escape_formula(cell: object) -> object:
        if isinstance(cell, str) and not exempt_pattern.fullmatch(cell):
            return FORMULA_START.sub(r"\1'", cell)
        return cell

    escaped = frame.set_axis([escape_formula(name) for name in frame.columns], axis="columns")
    for index, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            escaped.isetitem(index, frame.iloc[:, index].astype(object).map(escape_formula))
    return escaped.to_csv(index=False, header=has_header, lineterminator="\r\n")
