"""Formats values, counts and lists for notes and messages."""

import math
from collections.abc import Collection
from decimal import Decimal
from itertools import islice

import numpy as np


def format_label(value: object) -> str:
    """Return `value` as text. Integral floats have no decimals, so that 1 and 1.0 are the same label."""
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return str(value)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_row_numbers(row_numbers: Collection[int]) -> str:
    return f"row{'s' * (len(row_numbers) > 1)} {format_list(row_numbers, max_items=10, quote=False)}"


def truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def quote_text(text: object) -> str:
    """Return `text` in quotation marks, on one line and truncated to 60 characters."""
    line = format_label(text).replace("\n", " ")
    return f"“{truncate_text(line, 60)}”"


def format_list(items: Collection[object], max_items: int = 5, quote: bool = True) -> str:
    """Join `items` as “a”, “b” and “c”, or beyond `max_items` as “a”, “b” and 7 more."""
    texts = [quote_text(item) if quote else str(item) for item in islice(items, max_items)]
    if len(items) > max_items:
        texts.append(f"{len(items) - max_items:,} more")
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def format_number(value: float, digits: int = 3) -> str:
    """Round `value` to `digits` significant digits, without an exponent from 1e-6 to 1e9."""
    rounded = f"{value:z.{digits}g}"
    return f"{Decimal(rounded):,f}" if 1e-6 <= abs(value) < 1e9 else rounded


def format_p_value(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {format_number(p, 2)}"


def format_probability(probability: float) -> str:
    """Format `probability` as a percentage that never rounds to 0% or 100%."""
    if probability > 0.999:
        return "over 99.9%"
    if probability < 0.0001:
        return "under 0.01%"
    return f"{probability:.2%}" if probability < 0.01 else f"{probability:.1%}"


def format_probability_range(low: float, high: float) -> str:
    """Format an interval of probabilities, with enough decimals to tell its ends apart, and never as 0% or 100%."""
    if low > 0.999 or high < 0.0001:
        return format_probability(low)
    for decimals in range(4):
        start, end = _format_interval_end(low, decimals), _format_interval_end(high, decimals)
        if start != end:
            break
    return f"{start} to {end}"


def _format_interval_end(probability: float, extra_decimals: int) -> str:
    """Use whole percentages, two digits below 10% and one decimal above 99%, plus `extra_decimals`."""
    if not 0.0001 <= probability <= 0.999:
        return format_probability(probability)
    if probability < 0.1:
        return f"{format_number(100 * probability, 2 + extra_decimals)}%"
    decimals = 1 if probability > 0.99 else 0
    return f"{probability:.{decimals + extra_decimals}%}"


def count_ratio_digits(log_ratio: float, minimum: int) -> int:
    """Return the significant digits, at least `minimum`, that show two digits of exp(`log_ratio`) − 1."""
    if log_ratio == 0:
        return minimum
    return max(minimum, min(2 - math.floor(math.log10(abs(log_ratio))), 15))
