"""Detection of columns that are the pixels of a square image, in row-major order."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np
import pandas as pd

from logreg.datasets.decisions import Alternative, Decision
from logreg.datasets.detection.column_kinds import Column, Kind, build_column
from logreg.formatting import quote_text

MIN_SIDE = 6
MAX_SAMPLE_ROWS = 500
MIN_CORRELATION_GAP = 0.15  # by which adjacent pixels must be more correlated than pixels half an image apart
MAX_BYTE = 255
NUMBERS = re.compile(r"\d{1,9}")
PIXEL_NAME_PATTERN = re.compile(r"(pixel|pix|px)\W?_?#([\W_]#)?|#x#", re.IGNORECASE)  # with numbers replaced by #


@dataclass(frozen=True)
class ImageLayout:
    columns: tuple[str, ...]  # one for each pixel, row by row, including constant pixels

    @property
    def side(self) -> int:
        return math.isqrt(len(self.columns))

    @property
    def decision(self) -> Decision:
        note = (
            f"The {len(self.columns):,} columns from {quote_text(self.columns[0])} to {quote_text(self.columns[-1])} "
            f"are taken to be the pixels of an image, {self.side} × {self.side}, row by row."
        )
        return Decision(note, Alternative("Not an image", "as_image", False))


def detect_image_layout(columns: Sequence[Column], target: str | None = None) -> ImageLayout | None:
    """Return the layout of the pixels among `columns`, or None. If `target` is None, one column may be the label."""
    numeric = [column for column in columns if column.is_numeric and column.kind is Kind.NUMBER]
    numeric = [column for column in numeric if column.name != target]
    if len(numeric) < MIN_SIDE**2:
        return None
    pixels = max((list(group) for _, group in groupby(numeric, _get_name_pattern)), key=len)
    if len(pixels) < MIN_SIDE**2:
        pixels = numeric
    if target is None and _is_square(len(pixels) - 1):  # the label is named like the pixels, as with no header
        label = max(pixels[0], pixels[-1], key=_compute_label_score)
        pixels = [column for column in pixels if column is not label]
    if len(pixels) == len(columns) and target is None:
        return None  # no column would be left for the target
    if _is_square(len(pixels)) and _has_pixel_values(pixels):
        return ImageLayout(tuple(column.name for column in pixels))
    return None


def detect_feature_image(names: Sequence[str], X: pd.DataFrame) -> ImageLayout | None:
    """Return the layout of the pixels among a fitted model's columns `names`. Constant pixels may be absent."""
    names = _insert_absent_pixels(names)
    sample = X.iloc[:: len(X) // MAX_SAMPLE_ROWS + 1].reindex(columns=list(names), fill_value=0.0)
    return detect_image_layout([build_column(sample[name], ".") for name in names], target="")


def _insert_absent_pixels(names: Sequence[str]) -> Sequence[str]:
    """If `names` differ only in an index, or in a row and a column, return the names of the smallest full square.

    `prepare` drops constant columns, so the features that it returns have gaps.
    """
    patterns = {NUMBERS.sub("#", name) for name in names}
    numbers = [[int(digits) for digits in NUMBERS.findall(name)] for name in names]
    if len(patterns) > 1 or len({len(row) for row in numbers}) > 1 or len(numbers[0]) not in (1, 2):
        return names
    dimension_count, largest = len(numbers[0]), max(map(max, numbers))
    # With no 0, pixel0 may be absent, whereas 1x1 and pixel784 count from 1.
    counts_from_one = min(map(min, numbers)) > 0 and (dimension_count == 2 or _is_square(largest))
    first = 1 if counts_from_one else 0
    side = largest - first + 1 if dimension_count == 2 else math.isqrt(largest - first) + 1
    if side**2 > 2 * len(names):
        return names
    positions = product(range(first, first + (side if dimension_count == 2 else side**2)), repeat=dimension_count)
    name_by_position = dict(zip(map(tuple, numbers), names, strict=True))
    template = patterns.pop().replace("%", "%%").split("#", dimension_count)
    return [name_by_position.get(position) or "%d".join(template) % position for position in positions]


def _get_name_pattern(column: Column) -> str:
    return NUMBERS.sub("#", column.name)


def _is_square(count: int) -> bool:
    return count >= MIN_SIDE**2 and math.isqrt(count) ** 2 == count


def _compute_label_score(column: Column) -> float:
    """Return the rarest value's row count: high for class labels, and low for a corner pixel or a constant."""
    counts = np.unique_counts(column.numbers[column.is_present]).counts
    return float(counts.min()) if len(counts) > 1 else 0.0


def _has_pixel_values(pixels: Sequence[Column]) -> bool:
    """Return whether the columns share one scale, and are named as pixels, are bytes, or vary smoothly in 2D."""
    stride = pixels[0].row_count // MAX_SAMPLE_ROWS + 1
    values = np.nan_to_num(np.column_stack([column.numbers[::stride] for column in pixels]))
    values = np.clip(values, -1e100, 1e100)  # so that no square overflows
    ranges = np.ptp(values, axis=0)
    if not ranges.any() or np.quantile(ranges, 0.9) < ranges.max() / 2:
        return False
    are_bytes = values.min() >= 0 and (values.max(axis=0) == MAX_BYTE).mean() > 0.1 and values.max() == MAX_BYTE
    return are_bytes or bool(PIXEL_NAME_PATTERN.fullmatch(_get_name_pattern(pixels[0]))) or _is_smooth_in_2d(values)


def _is_smooth_in_2d(values: np.ndarray) -> bool:
    """Return whether a column correlates with the next one and with the one a row later, but less with those between.

    In a spectrum or a time series, the correlation instead falls steadily with the distance between columns.
    """
    side, centred = math.isqrt(values.shape[1]), values - values.mean(axis=0)
    horizontal, distant, vertical = (
        np.vdot(centred[:, lag:], centred[:, :-lag]) / np.vdot(centred, centred) for lag in (1, side // 2, side)
    )
    return bool(min(horizontal, vertical) > max(distant, 0) + MIN_CORRELATION_GAP)
