"""Settings of the data: its source and generator, the reader's options, the recipe, and painted points."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any

from logreg.config.setting import SEED_RANGE, UNBOUNDED_RANGE, PairsSetting, Stage, declare_setting
from logreg.datasets import GENERATORS, SAMPLES, Table
from logreg.datasets.readers.delimited import ENCODINGS, SEPARATORS
from logreg.datasets.table import MissingCodes, ReadOptions

UPLOAD = "upload"
SOURCES = {
    **{name: generator.title for name, generator in GENERATORS.items()},
    **{name: sample.title for name, sample in SAMPLES.items()},
    UPLOAD: "Your file",
}
MAX_PAINTED_POINTS = 300  # points added or erased, so that they fit in a link

GENERATOR_DEFAULT = "The generator's own"
AUTO_LABEL = "Best guess"
HEADER_ROW_OPTIONS: dict[str, Any] = {
    "help": "The line that holds the column names; 0 if there is none.",
    "low": 0, "high": 10_000, "none_label": AUTO_LABEL,
}  # fmt: skip
ENCODING_OPTIONS: dict[str, Any] = {
    "help": "Try another if letters look wrong.",
    "choices": ENCODINGS,
    "none_label": AUTO_LABEL,
}
LINE_LIST_OPTIONS: dict[str, Any] = {"low": 1, "high": 10**9, "is_list": True}


@dataclass(frozen=True)
class SourceSettings:
    # fmt: off
    data: str = declare_setting("gaussian", Stage.TABLE, str, "Data set", choices=SOURCES)
    rows: int = declare_setting(
        500, Stage.TABLE, int, "Rows", "How many points to generate, training and test together.",
        low=10, high=1_000_000, stops=(20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 20_000, 100_000))
    n_classes: int | None = declare_setting(
        None, Stage.TABLE, int, "Classes", "How many classes to generate.",
        low=2, high=8, step=1, none_label=GENERATOR_DEFAULT)
    separation: float | None = declare_setting(
        None, Stage.TABLE, float, "Separation", "The distance between the means of neighbouring classes.",
        low=0, high=12, step=0.1, none_label=GENERATOR_DEFAULT, overridden_by="means")
    spread: float | None = declare_setting(
        None, Stage.TABLE, float, "Spread", "How widely the points of a class scatter.",
        low=0.1, high=4, step=0.1, none_label=GENERATOR_DEFAULT, overridden_by="spreads")
    correlation: float | None = declare_setting(
        None, Stage.TABLE, float, "Correlation", "How strongly x1 and x2 move together within a class.",
        low=-0.95, high=0.95, step=0.05, none_label=GENERATOR_DEFAULT, overridden_by="correlations")
    means: tuple[float, ...] = declare_setting(  # x1, x2 of the first cloud, x1, x2 of the second, ...
        (), Stage.TABLE, float, "Centres", low=-1e6, high=1e6, is_list=True, reset_by=("n_classes",))
    spreads: tuple[float, ...] = declare_setting(
        (), Stage.TABLE, float, "Spreads", low=0.1, high=20, is_list=True, reset_by=("n_classes",))
    correlations: tuple[float, ...] = declare_setting(
        (), Stage.TABLE, float, "Correlations", low=-0.99, high=0.99, is_list=True, reset_by=("n_classes",))
    balance: float | None = declare_setting(
        None, Stage.TABLE, float, "Class balance",
        "The last, positive class's share of the rows, against any one other.",
        low=0.01, high=0.99, step=0.01, none_label=GENERATOR_DEFAULT)
    noise: float | None = declare_setting(
        None, Stage.TABLE, float, "Label noise", "The share of the rows given a wrong label.",
        low=0, high=0.5, step=0.01, none_label=GENERATOR_DEFAULT)
    data_seed: int = declare_setting(
        0, Stage.TABLE, int, "Data seed", "The same seed gives the same points and the same split.", **SEED_RANGE)


@dataclass(frozen=True, eq=False)
class SavedTable:
    """A file's table as another release parsed it. It is used while the reader options equal `options`."""

    table: Table
    options: ReadOptions


@dataclass(frozen=True, repr=False)
class DataFile:
    name: str
    content: bytes
    saved: SavedTable | None = None

    @cached_property
    def digest(self) -> str:
        return sha256(self.content).hexdigest()

    def __repr__(self) -> str:
        """Include the digest, so that `compute_fingerprint` distinguishes two files of one name."""
        return f"File({self.name!r}, sha256={self.digest}, has_saved_table={self.saved is not None})"


@dataclass(frozen=True)
class TableSettings:
    # fmt: off
    file: DataFile | None = None
    test_file: DataFile | None = None
    sheet: str | None = declare_setting(None, Stage.TABLE, str, "Sheet", none_label=AUTO_LABEL)
    header_row: int | None = declare_setting(None, Stage.TABLE, int, "Header row", **HEADER_ROW_OPTIONS)
    decimal: str | None = declare_setting(
        None, Stage.TABLE, str, "Decimal mark", "The other mark then groups thousands.",
        choices={".": "Point: 1,234.5", ",": "Comma: 1.234,5"}, none_label=AUTO_LABEL)
    encoding: str | None = declare_setting(None, Stage.TABLE, str, "Encoding", **ENCODING_OPTIONS)
    separator: str | None = declare_setting(
        None, Stage.TABLE, str, "Separator", choices=SEPARATORS, none_label=AUTO_LABEL)
    keep_rows: tuple[int, ...] = declare_setting((), Stage.TABLE, int, "Rows kept", **LINE_LIST_OPTIONS)
    skip_rows: tuple[int, ...] = declare_setting((), Stage.TABLE, int, "Rows skipped", **LINE_LIST_OPTIONS)
    keep_columns: tuple[str, ...] = declare_setting((), Stage.TABLE, str, "Columns kept", is_list=True)
    as_written: tuple[str, ...] = declare_setting((), Stage.TABLE, str, "Read as written", is_list=True)
    as_shares: tuple[str, ...] = declare_setting((), Stage.TABLE, str, "Percentages read as shares", is_list=True)
    as_codes: tuple[str, ...] = declare_setting((), Stage.TABLE, str, "Read as codes", is_list=True)
    missing: MissingCodes = field(
        default=(), metadata={"setting": PairsSetting(Stage.TABLE, str, "Missing codes", is_list=True)})
    not_missing: MissingCodes = field(
        default=(), metadata={"setting": PairsSetting(Stage.TABLE, str, "Not missing", is_list=True)})
    test_sheet: str | None = declare_setting(None, Stage.TABLE, str, "Test sheet", none_label=AUTO_LABEL)
    test_header_row: int | None = declare_setting(None, Stage.TABLE, int, "Test header row", **HEADER_ROW_OPTIONS)
    test_encoding: str | None = declare_setting(None, Stage.TABLE, str, "Test encoding", **ENCODING_OPTIONS)
    test_separator: str | None = declare_setting(
        None, Stage.TABLE, str, "Test separator", choices=SEPARATORS, none_label=AUTO_LABEL)
    test_keep_rows: tuple[int, ...] = declare_setting((), Stage.TABLE, int, "Test rows kept", **LINE_LIST_OPTIONS)
    test_skip_rows: tuple[int, ...] = declare_setting((), Stage.TABLE, int, "Test rows skipped", **LINE_LIST_OPTIONS)
    target: str | None = declare_setting(
        None, Stage.ROWS, str, "Target", "The column to predict.", none_label=AUTO_LABEL)
    features: tuple[str, ...] | None = declare_setting(
        None, Stage.ROWS, str, "Features", "The columns to predict it from.", is_list=True, none_label=AUTO_LABEL)
    as_text: tuple[str, ...] = declare_setting((), Stage.ROWS, str, "Read as categories", is_list=True)
    as_number: tuple[str, ...] = declare_setting((), Stage.ROWS, str, "Read as numbers", is_list=True)
    sorted_levels: tuple[str, ...] = declare_setting((), Stage.ROWS, str, "Levels sorted", is_list=True)
    as_image: bool = declare_setting(
        True, Stage.ROWS, bool, "Read pixels as an image", "Draw the weights of pixel columns as images, not as bars.")
    positive: str | None = declare_setting(
        None, Stage.ROWS, str, "Positive class", "The class whose probability the model gives.", none_label=AUTO_LABEL)
    cutoff: float | None = declare_setting(
        None, Stage.ROWS, float, "Cut-off", "Rows above this value are the positive class.",
        **UNBOUNDED_RANGE, none_label=AUTO_LABEL)
    order: tuple[str, ...] | None = declare_setting(
        None, Stage.ROWS, str, "Order of the classes", "Lowest first. An ordinal model needs it.",
        is_list=True, none_label=AUTO_LABEL)
    leave_out: tuple[str, ...] | None = declare_setting(
        None, Stage.ROWS, str, "Leave out", "Rows with these target values are not used.",
        is_list=True, none_label=AUTO_LABEL)
    counts: str | None = declare_setting(None, Stage.ROWS, str, "Column of counts", none_label=AUTO_LABEL)
    trials: str | None = declare_setting(None, Stage.ROWS, str, "Column of trials", none_label=AUTO_LABEL)
    failures: str | None = declare_setting(None, Stage.ROWS, str, "Column of failures", none_label=AUTO_LABEL)
    fill_missing: bool = declare_setting(
        False, Stage.ROWS, bool, "Fill missing values", "Fill gaps from the training rows instead of leaving rows out.")
    test_share: float = declare_setting(
        0.2, Stage.ROWS, float, "Test share", "The share of the rows that training never sees.",
        low=0, high=0.9, step=0.01)
    stratify: bool = declare_setting(
        True, Stage.ROWS, bool, "Stratify", "Keep each class's share the same in training and test rows.")
    data_tab: str = declare_setting("columns", Stage.VIEW, str, "Tab of the Data page", choices={
        "columns": "Columns", "file": "File as written", "counts": "Class counts", "preview": "Preview"})


@dataclass(frozen=True)
class PaintingSettings:
    # fmt: off
    added: tuple[float, ...] = declare_setting(
        (), Stage.ROWS, float, "Painted points", **UNBOUNDED_RANGE, is_list=True)  # x, y, class, ...
    removed: tuple[int, ...] = declare_setting((), Stage.ROWS, int, "Erased points", low=0, high=10**9, is_list=True)
    # fmt: on

    @property
    def painted_count(self) -> int:
        return len(self.added) // 3 + len(self.removed)
