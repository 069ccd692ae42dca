"""Records of what was detected or changed in the data. The notes and their undo controls are built from these."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Action(Enum):
    NOTE = auto()  # no other code needs to identify the decision
    SKIP_ROWS = auto()
    MISSING = auto()  # markers such as NA were read as missing
    MISSING_CODE = auto()  # numbers such as −99 were read as missing
    AMBIGUOUS_DECIMAL = auto()
    PERCENT = auto()  # the text 12% was read as 12
    PERCENT_FORMAT = auto()  # a workbook's 0.12, formatted as 12%, was read as 12
    VALUE_LABELS = auto()  # codes were replaced by their declared labels
    TWO_ROW_HEADER = auto()
    CHOICE_LIST = auto()  # a column of lists such as a;b became one column per choice
    CHECKBOX = auto()  # an empty cell was read as "no"
    TRAIN_TEST_OVERLAP = auto()  # the test rows duplicate the training rows
    ROWS_TO_PREDICT = auto()  # the second table has no target values
    LEAVE_OUT = auto()  # rows are in neither the training set nor the test set


@dataclass(frozen=True)
class Alternative:
    """The override that undoes a decision: an option, and its value.

    `option` is a parameter of `read_table` or `prepare`, or a field of `Recipe`. A tuple `value` is appended to the
    option's current value.
    """

    label: str
    option: str
    value: Any


@dataclass(frozen=True)
class Decision:
    note: str  # what was done, and why
    alternative: Alternative | None = None
    action: Action = Action.NOTE
    column: str | None = None
    rows: tuple[int, ...] = ()  # line numbers from `read_table`; row indices from `prepare`
    cells: tuple[str, ...] = ()  # the distinct cell texts affected
