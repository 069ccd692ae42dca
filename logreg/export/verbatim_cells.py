"""The original text of an upload's cells. Exports need it because parsing turns 007 into 7, and 1.0 into 1."""

from dataclasses import replace
from io import BytesIO

import pandas as pd

from logreg.config.data_settings import UPLOAD
from logreg.config.setting import Stage
from logreg.datasets import Table
from logreg.datasets.categoricals import to_categorical
from logreg.datasets.table_reader import read_with_options
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.experiment.loading import TEST_PREFIX, get_saved_table
from logreg.experiment.resource_estimates import estimate_load_bytes


def read_verbatim_cells(content: bytes, table: Table, reference: Table | None = None) -> pd.DataFrame:
    """Return the rows of `table` as text, with every column of the file, including a skipped index.

    `table` is the result of reading `content` like `reference`.
    """
    tables = [table, reference] if reference else [table]
    alternatives = [decision.alternative for source in tables for decision in source.decisions if decision.alternative]
    skipped_names = [name for undo in alternatives if undo.option == "keep_columns" for name in undo.value]
    names = (*skipped_names, *(name for source in tables for name in source.frame.columns))
    options = replace(table.options, as_written=names, keep_columns=names)
    return read_with_options(BytesIO(content), options, reference).frame


def read_upload_cells(run: Run, table: Table) -> pd.DataFrame:
    """Return the verbatim cells of `table`, one of `run.tables`, or its parsed cells if it was not read from a file.

    It parses the file again, so call it from a cached function whose estimate includes `estimate_load_bytes`.
    """
    experiment, reference = run.experiment, None if table is run.tables[0] else run.tables[0]
    prefix = TEST_PREFIX if reference else ""
    if experiment.data != UPLOAD or get_saved_table(experiment, prefix):
        return table.frame
    return read_verbatim_cells(getattr(experiment, f"{prefix}file").content, table, reference)


@cached(Stage.TABLE, private=True, max_entries=2, estimate_bytes=lambda run: estimate_load_bytes(run.experiment))
def get_verbatim_columns(run: Run, table_index: int, names: tuple[str, ...]) -> pd.DataFrame:
    """Return the verbatim cells of the columns `names` of `run.tables[table_index]`. The parse is a queued job."""
    table = run.tables[table_index]
    assert table is not None
    return read_upload_cells(run, table)[list(names)].copy()


@cached(Stage.ROWS, private=True, estimate_bytes=lambda run: estimate_load_bytes(run.experiment))
def find_class_spellings(run: Run) -> frozendict[str, str]:
    """Map each class to its spelling in the training file: its name if that occurs, or else the most common text.

    The classes keep their names unless all are spelt there, which those of a cut-off or of one-versus-rest are not.
    """
    table, target, classes = run.tables[0], run.dataset.target, run.dataset.classes
    cells = read_upload_cells(run, table)
    is_verbatim = cells is not table.frame and target in cells
    if is_verbatim and table.frame[target].dtype != "category":  # a file stores declared labels as codes
        pairs = pd.DataFrame({"label": to_categorical(table.frame[target]), "text": cells[target]})
        distinct_pairs = pairs.dropna().astype("str").value_counts(ascending=True).index.tolist()
        text_by_label = dict(distinct_pairs) | {label: text for label, text in distinct_pairs if label == text}
        if text_by_label.keys() >= set(classes):
            return frozendict({name: text_by_label[name].strip() for name in classes})
    return frozendict({name: name for name in classes})
