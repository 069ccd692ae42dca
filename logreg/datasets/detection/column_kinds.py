"""Detection of each column's kind: number, category, identifier, date or free text."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from logreg.datasets.categoricals import Values, to_categorical
from logreg.datasets.number_parsing import has_fractions, to_floats
from logreg.formatting import format_label
from logreg.limits import MAX_CLASSES
from logreg.tabular import is_identifier

MIN_PATTERN_ROWS = 10  # in fewer rows, a pattern may be chance
MAX_CATEGORY_CODES = 10  # a column with at most this many distinct numbers may encode categories

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
NUMERIC_DAY = r"\d{1,4}(?P<mark>[-/.]) ?\d\d?(?P=mark) ?\d{1,4}|(19|20)\d\d-(0\d|1[012])"
DAY = rf"{NUMERIC_DAY}|\d\d?[-/. ]*{MONTH}[-/, ]*\d{{2,4}}|{MONTH}[- ](19|20)?\d\d"
DATE = re.compile(rf"([a-z]+,? )?({DAY}|{MONTH} \d\d?,? \d{{4}})([ T,].*)?|\d\d?:\d\d(:\d\d)?( ?[ap]m)?", re.I)
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[012])(0[1-9]|[12]\d|3[01])")  # 20240131

WORD, CAMEL_CASE_BOUNDARY = re.compile(r"[^\W_]+"), re.compile(r"(?<=[a-z])(?=[A-Z])")
ID_WORDS = {"id", "uid", "uuid", "identifier"}
POSTCODE_WORDS = {"zip", "zipcode", "postcode", "postal", "plz"}
# As a name's last word, or as the whole name, these indicate an identifier only if the values are nearly unique.
SERIAL_WORDS = {"no", "nr", "num", "number", "key", "code", "index", "row", "rownames", "record", "serial"}
ENTITY = "case|obs|student|patient|subject|participant|respondent|customer|user|passenger|emp(loyee)?|sample"
SERIAL_NAME = re.compile(rf"({ENTITY}|account|phone|row|record)(id|no|nr|num)?")
ENTITY_NUMBER_NAME = re.compile(rf"({ENTITY})(id|no|nr|num|number|code|codenumber)")
PLACEHOLDER_NAME = re.compile(r"column 1|unnamed 0|[nx]?")  # of a column of row numbers


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    IDENTIFIER = "identifier"
    DATE = "date"
    FREE_TEXT = "free text"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Values
    is_present: np.ndarray  # mask of the non-missing rows
    distinct_count: int

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.values, np.ndarray)

    @property
    def numbers(self) -> np.ndarray:
        """The values of a numeric column."""
        return np.asarray(self.values)

    @property
    def row_count(self) -> int:
        return len(self.is_present)

    @cached_property
    def value_count(self) -> int:
        """The number of non-missing rows."""
        return int(np.count_nonzero(self.is_present))

    def to_categorical(self) -> pd.Categorical:
        return to_categorical(self.values) if isinstance(self.values, np.ndarray) else self.values

    def expand(self, row_indices: np.ndarray) -> Column:
        """Repeat rows for the cases of grouped data, where a unique label names a group and is no identifier."""
        names_groups = self.kind in (Kind.IDENTIFIER, Kind.FREE_TEXT) and not self.is_numeric
        kind = Kind.CATEGORY if names_groups and self.distinct_count <= MAX_CLASSES else self.kind
        values, filled = self.values[row_indices], self.is_present[row_indices]
        return replace(self, kind=kind, values=values, is_present=filled, distinct_count=pd.Series(values).nunique())


def build_column(series: pd.Series, decimal: str, as_text: bool = False, as_number: bool = False) -> Column:
    """Build a `Column`. Its kind is detected from its name and values, unless `as_text` or `as_number` is set."""
    name = str(series.name)
    if as_number or (series.dtype.kind in "iuf" and not as_text):
        numbers = to_floats(series, decimal)
        filled = ~np.isnan(numbers)
        ascending = np.sort(numbers)[: np.count_nonzero(filled)]  # NaN sorts last
        distinct_count = int(np.count_nonzero(ascending[1:] != ascending[:-1])) + min(ascending.size, 1)
        kind = Kind.NUMBER if as_number else _detect_numeric_kind(name, ascending, distinct_count)
        return Column(name, kind, numbers, filled, distinct_count)
    labels = to_categorical(series)
    filled = labels.codes >= 0
    kind = Kind.CATEGORY if as_text else _detect_text_kind(name, labels.categories, int(filled.sum()))
    return Column(name, kind, labels, filled, len(labels.categories))


def split_name(name: str) -> list[str]:
    """Split a name into lower-case words: customerID gives customer, id."""
    return WORD.findall(CAMEL_CASE_BOUNDARY.sub(" ", name).lower()) or [""]


def _detect_numeric_kind(name: str, ascending: np.ndarray, distinct_count: int) -> Kind:
    if distinct_count <= 2:
        return Kind.NUMBER
    if all(COMPACT_DATE.fullmatch(format_label(number)) for number in ascending[:: len(ascending) // 50 + 1]):
        return Kind.DATE
    if _is_serial_number(name, ascending, distinct_count) and not has_fractions(ascending):
        return Kind.IDENTIFIER
    return Kind.NUMBER


def _is_serial_number(name: str, ascending: np.ndarray, distinct_count: int) -> bool:
    """Whether both the name and the distribution of an integer column indicate an identifier."""
    row_count, words = len(ascending), split_name(name)
    is_nearly_unique, median = distinct_count > 0.9 * row_count, ascending[row_count // 2]
    if (ID_WORDS | POSTCODE_WORDS) & {words[0], words[-1]}:
        return is_nearly_unique or median >= 1000 or distinct_count > MAX_CATEGORY_CODES
    if ENTITY_NUMBER_NAME.fullmatch("".join(words)):  # an entity may have several rows
        return distinct_count > row_count / 2
    if words[-1] in SERIAL_WORDS or SERIAL_NAME.fullmatch("".join(words)):
        return is_nearly_unique
    if not PLACEHOLDER_NAME.fullmatch(" ".join(words)) or row_count < MIN_PATTERN_ROWS:
        return False
    is_unique = distinct_count == row_count
    if name == "column 1" and median >= 100_000:  # a subject may have several rows, but amounts repeat when rounded
        return is_unique or (distinct_count > row_count / 2 and np.mean(ascending % 10 == 0) < 0.5)
    return is_unique and ascending[-1] == ascending[0] + row_count - 1


def _detect_text_kind(name: str, categories: pd.Index, value_count: int) -> Kind:
    sample = categories[:: len(categories) // 50 + 1].tolist()
    if sum(bool(DATE.fullmatch(text[:60])) for text in sample) > 0.8 * len(sample):
        return Kind.DATE
    if len(categories) > MAX_CATEGORY_CODES and split_name(name)[-1] in ID_WORDS:
        return Kind.IDENTIFIER
    if not is_identifier(len(categories), value_count):
        return Kind.CATEGORY
    return Kind.FREE_TEXT if np.mean([text.count(" ") for text in sample]) >= 2 else Kind.IDENTIFIER
