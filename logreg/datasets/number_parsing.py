"""Parser for formatted numbers, such as 1.234,5 and $1,234.50 and −12 %."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from logreg.formatting import format_label

# ฃ and Ł are the byte of £ in other code pages, among which a file of prices gives no way to choose.
CURRENCY = r"(?:[A-Z]{0,2}[$€£ฃŁ¥￥₹₩₽₺₪]|EUR|USD|GBP|CHF|SEK|NOK|DKK|PLN|INR|JPY|CNY|CAD|AUD|(?:kr|Rs|руб)\.?|zł)"
ACCOUNTING_ZERO = re.compile(rf"({CURRENCY}) *-|- *({CURRENCY})")
ZERO_CENTS_DASH = re.compile(r"(?<=\d[.,])--?")  # the price 63.- is not negative
UNIT = r"°?[^\W\d_]{1,7}(?:/[^\W\d_]{1,3})?|°|/ \d+|/\d?\d0"  # kg, km/h, or the maximum score in 7 / 10 and 17/20
FORMATTED_NUMBER = re.compile(
    rf"(?P<prefix>[(']?[-+]? ?)(?P<currency>{CURRENCY}|%)? ?(?P<sign>\(|[-+])?"
    rf"(?P<digits>\d(?:[\d.,' ]*\d)?\.?|[.,]\d+)(?P<exponent>[eE][-+]?\d+)?"
    rf"(?P<suffix>[-)]?) ?(?P<unit>{CURRENCY}|[%‰]|{UNIT})?(?P<bracket>\)?)"
)
# Digits are grouped in threes or, in India, in twos before the last three.
DIGITS_BY_DECIMAL = {
    decimal: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{thousands}' ])(\d\d\d?\2)*\d{{3}})([{decimal}]\d*)?")
    for decimal, thousands in (".,", ",.")
}
TO_FLOAT_SYNTAX = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
SIGNS = {"": "", "+": "", "-": "-", "()": "-"}  # accounting format puts a negative number in brackets
AMBIGUOUS_NUMBER = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(?P<fraction>\.([0-9]{1,2}|[0-9]{4,20}))?")  # never ambiguous
# Narrow spaces, minus variants, direction marks and full-width forms.
TO_ASCII = str.maketrans("\u00a0\u2009\u202f−–‒—‐‑’", "   ------'", "\u200e\u200f") | {
    code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)
}


@dataclass(frozen=True, slots=True)
class ParsedNumber:
    with_point: float | None  # the value if the decimal mark is a point; None if that is invalid
    with_comma: float | None
    unit: str = ""  # a percent sign, a currency or a UNIT

    @property
    def unit_key(self) -> str:
        """A key that is equal for kg and Kg, and for year and years."""
        return re.sub("(?<=..)s$", "", self.unit.lower()) if is_word_unit(self.unit) else self.unit

    @property
    def decimal(self) -> str | None:
        """The decimal mark, if only one is valid."""
        return "." if self.with_comma is None else "," if self.with_point is None else None

    @property
    def is_ambiguous(self) -> bool:
        return self.decimal is None and self.with_point != self.with_comma

    def to_float(self, default_decimal: str) -> float:
        value = self.with_point if (self.decimal or default_decimal) == "." else self.with_comma
        return value if value is not None and math.isfinite(value) else math.nan


def is_word_unit(unit: str) -> bool:
    """Whether `unit` may also be part of a label: it matches 5 kg, but also 1st, 3B and the date 3/10."""
    return bool(unit and re.search(r"[^\W\d]|/\d", unit)) and not re.fullmatch(CURRENCY, unit)


def parse_number(text: str) -> ParsedNumber | None:
    if plain := PLAIN_NUMBER.fullmatch(text):  # most cells; much cheaper than FORMATTED_NUMBER
        return ParsedNumber(float(text), None if plain["fraction"] else float(text))
    text = text if text.isascii() else text.translate(TO_ASCII)
    if text[:1] == text[-1:] == "'":
        text = text[1:-1]
    if "-" in text:
        if zero := ACCOUNTING_ZERO.fullmatch(text):
            return ParsedNumber(0, 0, zero[1] or zero[2])
        text = ZERO_CENTS_DASH.sub("00", text)
    if len(text) > 100 or not (match := FORMATTED_NUMBER.fullmatch(text)):
        return None
    prefix, currency, sign, digits, exponent, suffix, unit, bracket = match.groups("")
    minus = SIGNS.get((prefix + sign + suffix + bracket).strip("' "))
    if minus is None or (suffix == "-" and is_word_unit(unit)):  # 1234-AB is a code
        return None
    point, comma = (
        float(minus + digits.translate(TO_FLOAT_SYNTAX[decimal]) + exponent) if pattern.fullmatch(digits) else None
        for decimal, pattern in DIGITS_BY_DECIMAL.items()
    )
    return None if point is None and comma is None else ParsedNumber(point, comma, currency + unit)


def is_number(text: str) -> bool:
    if text.removeprefix("-").replace(".", "", 1).isdecimal():
        return True
    number = None if text.isalpha() else parse_number(text)
    return number is not None and not is_word_unit(number.unit)


def infer_decimal_mark(numbers: Iterable[ParsedNumber | None]) -> str | None:
    """Return the most common decimal mark among the unambiguous `numbers`, or None if there are none."""
    marks = [number.decimal for number in numbers if number and number.decimal]
    return max(".,", key=marks.count) if marks else None


def to_floats(series: pd.Series, decimal: str) -> np.ndarray:
    """Convert to a new float64 array, with NaN for every value that is not a finite number."""
    if series.dtype.kind in "iufb":
        numbers = series.to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(numbers), np.nan, numbers)
    codes, values = pd.factorize(series)
    return np.array([to_float(value, decimal) for value in values] + [np.nan])[codes]


def to_float(value: object, decimal: str) -> float:
    """Convert to a finite number, or NaN."""
    number = parse_number(str(value).strip())
    return number.to_float(decimal if isinstance(value, str) else ".") if number else math.nan


def has_fractions(numbers: np.ndarray) -> bool:
    """Whether any of `numbers` is not an integer. NaN is ignored."""
    return bool((numbers > np.floor(numbers)).any())


def format_cell(value: object) -> str:
    """Format a typed cell of a binary file as text that parses the same with either decimal mark."""
    if isinstance(value, float):
        if value.is_integer():
            return format_label(value)
        text = "" if math.isnan(value) else str(value)
        is_ambiguous = text[-4:-3] == "." and AMBIGUOUS_NUMBER.fullmatch(text)
        return text + "0" if is_ambiguous else text  # a stored 1.234 is never 1,234
    return "" if value is None else str(getattr(value, "value", value))  # an error such as #DIV/0! has a value
