"""The state that the cell rules share for one column: their inputs, and the decisions that they record."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from logreg.datasets.decisions import Action, Alternative, Decision
from logreg.datasets.readers.grid import ColumnMetadata
from logreg.datasets.table import ReadOptions, Table
from logreg.formatting import format_list, format_row_numbers, quote_text


class DistinctCells:
    """Dictionary-encoded cells, so that each distinct text is parsed once."""

    def __init__(self, cells: pa.Array) -> None:
        encoded = cells.dictionary_encode()
        self.texts: list[str] = encoded.dictionary.to_pylist()
        self.codes: np.ndarray = encoded.indices.to_numpy()  # each cell's index in `texts`
        self.counts: dict[str, int] = dict(zip(self.texts, np.bincount(self.codes).tolist(), strict=True))

    def mask_texts(self, texts: Iterable[str]) -> np.ndarray:
        """Mask the cells that equal one of `texts`."""
        selected = set(texts)
        return np.array([text in selected for text in self.texts], bool)[self.codes]


@dataclass(eq=False)
class ColumnContext:
    name: str
    lines: np.ndarray  # each cell's line number
    decimal: str  # the file's decimal mark
    is_decimal_certain: bool = True
    as_shares: bool | None = None  # whether 50% is 0.5; None infers it from the column's other numbers
    missing: tuple[str, ...] = ()  # codes from the options and the training table
    not_missing: tuple[str, ...] = ()
    reference: pd.Series | None = None  # the same column in the training table
    checked_label: str | None = None  # of a checkbox column in the training table
    has_siblings: bool = False  # another column's name has the same stem, as with Q4_1 and Q4_2
    as_codes: bool = False  # the declared value labels are ignored
    metadata: ColumnMetadata = field(default_factory=ColumnMetadata)
    has_currency: bool = False
    decisions: list[Decision] = field(default_factory=list)

    def apply_options(self, options: ReadOptions) -> None:
        self.as_shares = self.name in options.as_shares or None
        self.as_codes = self.name in options.as_codes
        self.missing = tuple(code for name, code in options.missing if name == self.name)
        self.not_missing = tuple(code for name, code in options.not_missing if name == self.name)

    def apply_reference(self, table: Table) -> None:
        """Adopt the decisions about the column of the same name in the training table."""
        self.reference = table.frame[self.name]
        for decision in table.decisions_by_column.get(self.name, ()):
            match decision.action:
                case Action.CHECKBOX:
                    (self.checked_label,) = decision.cells
                case Action.MISSING_CODE:
                    self.missing += decision.cells
                case Action.PERCENT | Action.PERCENT_FORMAT:
                    self.as_shares = False

    def is_declared_value(self, text: str) -> bool:
        """Whether `text` is in `not_missing`, which overrides every rule for missing values."""
        return text.lower() in map(str.lower, self.not_missing)

    def record(
        self,
        note: str,
        alternative: Alternative | None = None,
        action: Action = Action.NOTE,
        cells: tuple[str, ...] = (),
    ) -> None:
        """Append a decision. Its default alternative keeps the column verbatim."""
        alternative = alternative or Alternative("Keep as written", "as_written", (self.name,))
        self.decisions.append(Decision(note, alternative, action, self.name, cells=cells))

    def record_missing(
        self, texts: list[str], rows: np.ndarray, reason: str = "", action: Action = Action.MISSING
    ) -> None:
        if texts:
            lines = tuple(self.lines[rows].tolist())
            cells = f"{format_list(texts)} ({format_row_numbers(lines)})"
            note = f"Treated as missing in {quote_text(self.name)}{reason}: {cells}."
            alternative = Alternative("Keep as values", "not_missing", tuple((self.name, text) for text in texts))
            self.decisions.append(Decision(note, alternative, action, self.name, lines, tuple(texts)))

    def record_possibly_missing(self, texts: list[str], note: str) -> None:
        self.record(note, Alternative("Treat as missing", "missing", tuple((self.name, text) for text in texts)))
