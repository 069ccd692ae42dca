"""A parsed table, and the options that override detection: `ReadOptions` for reading it, `Recipe` for preparing it."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

import pandas as pd
from narwhals.typing import IntoFrame

from logreg.datasets.categoricals import match_spellings
from logreg.datasets.decisions import Action, Decision
from logreg.errors import DataError
from logreg.formatting import format_list
from logreg.limits import MAX_COLUMNS
from logreg.tabular import convert_to_pandas

type MissingCodes = tuple[tuple[str, str], ...]  # (column name, cell text) pairs
type TableLike = Table | pd.DataFrame | IntoFrame


class FileFormat(Enum):
    TEXT = auto()
    WORKBOOK = auto()
    SPSS = auto()
    STATA = auto()
    ARFF = auto()
    LIBSVM = auto()

    @property
    def declares_columns(self) -> bool:
        """Whether the format itself separates the column names from the data rows."""
        return self not in (FileFormat.TEXT, FileFormat.WORKBOOK)

    @property
    def option_names(self) -> tuple[str, ...]:
        """Those of `header_row`, `decimal`, `encoding` and `separator` that apply to the format."""
        match self:
            case FileFormat.TEXT:
                return ("header_row", "decimal", "encoding", "separator")
            case FileFormat.WORKBOOK:
                return ("header_row", "decimal")
            case FileFormat.LIBSVM:
                return ()
            case _:
                return ("encoding",)


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of `read_table`. None selects detection."""

    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    encoding: str | None = None
    separator: str | None = None
    keep_rows: tuple[int, ...] = ()
    skip_rows: tuple[int, ...] = ()
    keep_columns: tuple[str, ...] = ()
    as_written: tuple[str, ...] = ()
    as_shares: tuple[str, ...] = ()
    as_codes: tuple[str, ...] = ()
    missing: MissingCodes = ()
    not_missing: MissingCodes = ()


@dataclass(frozen=True)
class Recipe:
    """The parameters of `prepare`. None selects detection."""

    target: str | None = None
    features: tuple[str, ...] | None = None
    as_text: tuple[str, ...] = ()  # columns to treat as categorical
    as_number: tuple[str, ...] = ()  # columns to treat as numeric; their other cells become missing
    positive: str | None = None  # with over two classes: this one versus the rest
    cutoff: float | None = None  # binarises a numeric target; higher values are positive
    order: tuple[str, ...] | None = None  # the classes, lowest first
    leave_out: tuple[str, ...] | None = None  # target values whose rows are excluded
    # Grouped data sets one of these three. counts="" means one case per row.
    counts: str | None = None  # the column with each row's number of cases
    trials: str | None = None  # the target counts successes, and this column trials
    failures: str | None = None  # the target counts successes, and this column failures
    fill_missing: bool = False
    test_share: float = 0.2
    stratify: bool = True
    data_seed: int = 0
    sorted_levels: tuple[str, ...] = ()  # features whose declared order of levels is ignored
    as_image: bool = True  # False turns off the detection of pixel columns

    def with_split_of(self, other: Recipe) -> Recipe:
        """Return a copy with `other`'s split and imputation fields, on which detection does not depend."""
        names = ("fill_missing", "test_share", "stratify", "data_seed")
        return replace(self, **{name: getattr(other, name) for name in names})


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # numeric columns have numeric dtypes, and missing cells are NA
    decisions: tuple[Decision, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)  # as requested, before detection
    sheets: tuple[str, ...] = ()  # of a workbook, or the tables in an archive
    sheet: str | None = None
    header_row: int = 1  # 1-based; 0 means no header
    decimal: str = "."
    encoding: str | None = None
    separator: str | None = None
    excerpt: dict[int, tuple[str, ...]] = field(default_factory=dict)  # first, last and skipped rows, by line number
    file_format: FileFormat | None = None  # None unless the table was read from a file

    @property
    def notes(self) -> list[str]:
        """The note of each decision."""
        return [decision.note for decision in self.decisions]

    @property
    def decimal_assumed(self) -> bool:
        """Whether numbers such as 1,234 are also valid with the other decimal mark."""
        return bool(self.find_decisions(Action.AMBIGUOUS_DECIMAL))

    @property
    def skipped_rows(self) -> set[int]:
        return {line for decision in self.find_decisions(Action.SKIP_ROWS) for line in decision.rows}

    @cached_property
    def decisions_by_column(self) -> dict[str | None, list[Decision]]:
        groups: dict[str | None, list[Decision]] = {}
        for decision in self.decisions:
            groups.setdefault(decision.column, []).append(decision)
        return groups

    def find_column(self, name: str) -> pd.Series | None:
        """Return the first column that has `name` in any spelling, or None."""
        names = match_spellings(self.frame.columns, [name])
        return self.frame.iloc[:, names.index(name)] if name in names else None

    def find_decisions(self, *actions: Action, column: str | None = None) -> list[Decision]:
        """Return the decisions with one of `actions`, optionally only those about `column`."""
        decisions = self.decisions if column is None else self.decisions_by_column.get(column, ())
        return [decision for decision in decisions if decision.action in actions]


def to_table(source: TableLike) -> Table:
    """Validate `source`, and return a table with a pandas frame and unique string column names."""
    frame = convert_to_pandas(source.frame if isinstance(source, Table) else source)
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"The table is of type {type(frame).__name__}. "
            "Pass a pandas or polars DataFrame, a pyarrow Table, or the result of read_table."
        )
    if frame.empty:
        raise DataError("The table has no rows of data. Add some below the column names.")
    if frame.shape[1] > MAX_COLUMNS:
        raise DataError(f"The table has {frame.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}. Remove some.")
    if frame.columns.dtype != "str":
        frame = frame.set_axis(pd.Index(map(str, frame.columns)), axis=1)
    if frame.columns.has_duplicates:
        duplicates = frame.columns[frame.columns.duplicated()]
        raise DataError(f"More than one column is named {format_list(duplicates)}. Rename them.")
    return replace(source, frame=frame) if isinstance(source, Table) else Table(frame)
