"""Reader for delimited text. chardet detects the encoding, and the csv module splits the lines into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

lazy import chardet

from logreg.datasets.decisions import Alternative, Decision
from logreg.datasets.number_parsing import is_number
from logreg.datasets.readers.grid import FileContents, Record, build_grid, check_size
from logreg.datasets.table import ReadOptions
from logreg.errors import DataError
from logreg.progress import track_progress

ENCODINGS = {
    **{"utf-8": "UTF-8", "utf-16": "UTF-16", "utf-16-le": "UTF-16 LE", "utf-16-be": "UTF-16 BE", "utf-32": "UTF-32"},
    **{"cp1252": "Western", "cp1250": "Central European", "cp1251": "Cyrillic", "cp1253": "Greek"},
    **{"cp1254": "Turkish", "cp1255": "Hebrew", "cp1256": "Arabic", "cp874": "Thai", "cp850": "MS-DOS"},
    **{"mac-roman": "Mac Roman", "gb18030": "Simplified Chinese", "big5hkscs": "Traditional Chinese"},
    **{"cp932": "Japanese", "cp949": "Korean"},
}
DETECTABLE_ENCODINGS = ["ascii", "utf-8-sig", *ENCODINGS]
# The earlier separator wins a tie, because commas also occur inside cells.
SEPARATORS = {"\t": "Tab", ";": "Semicolon", "|": "Bar", ",": "Comma", " ": "Spaces"}
NON_DATA_LINE = re.compile(r"\s*|#.*|[^\W\d][^,;\t|:]*: [^,;\t|]*")  # empty, a comment, or "Exported: today"
QUOTED_CELL = re.compile(rb'"(?:[^"]++|"")*+"')
MAX_SPREADSHEET_COLUMNS = 16_384  # a spreadsheet may pad its lines to this many cells
CHUNK_BYTES = 2**18
SAMPLE_LINES = 200


def read_delimited(data: bytes, options: ReadOptions) -> FileContents:
    decoded, encoding, decisions = decode_text(data, options.encoding)
    text = decoded.encode()  # UTF-8 bytes use less memory than a str
    del decoded
    separator = options.separator or _detect_separator(text[:CHUNK_BYTES])
    return FileContents(build_grid(_iter_records(text, separator)), decisions, encoding, separator)


def decode_text(data: bytes, requested_encoding: str | None) -> tuple[str, str, tuple[Decision, ...]]:
    """Return the text, its encoding and any note on that. Invalid bytes become escapes, so labels stay distinct."""
    encoding, notes = requested_encoding or detect_encoding(data), []
    if not (requested_encoding or encoding.startswith("utf")):
        notes = [
            f"The encoding was taken to be {ENCODINGS[encoding]} ({encoding}). If letters look wrong, set Encoding."
        ]
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        text, escape = data.decode(encoding, "backslashreplace"), f"\\x{error.object[error.start]:02x}"
        notes = [f"Some bytes are not {encoding}, and show as escapes such as {escape}. Set Encoding."]
    except LookupError, UnicodeError:
        raise DataError(f"{encoding!r:.60} is no encoding of text. Choose one such as utf-8 or cp1252.") from None
    return text.removeprefix("\ufeff"), encoding, tuple(map(Decision, notes))


def detect_encoding(data: bytes) -> str:
    result = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=DETECTABLE_ENCODINGS, compat_names=False)
    if result["encoding"] is None:
        raise DataError("The file is neither text nor a workbook. Save its table as CSV or xlsx, or set Encoding.")
    return "utf-8" if result["encoding"] in ("ascii", "utf-8-sig") else result["encoding"]


def split_single_column(contents: FileContents) -> FileContents:
    """Split the lines again if a spreadsheet imported them with the wrong separator, and saved each as one cell."""
    grid = contents.grid
    if grid.column_count > 1:
        return contents
    delimited = [row.cells[0] for row in grid.get_rows(0, 20) if re.search("[,;\t]", row.cells[0])]
    if len(delimited) <= min(len(grid), 20) / 2 or is_number(delimited[0]):  # 6,1 is one value
        return contents
    text_by_line = dict(zip(grid.lines.tolist(), grid.get_column(0).to_pylist(), strict=True))
    text = "\n".join(text_by_line.get(line, "") for line in range(1, max(text_by_line) + 1)).encode()
    separator = _detect_separator(text[:CHUNK_BYTES])
    alternative = Alternative("Keep them whole", "separator", contents.separator or ",")
    decision = Decision("Each line was saved as a single cell, so the lines were split again.", alternative)
    grid = build_grid(_iter_records(text, separator))
    return replace(contents, grid=grid, decisions=(*contents.decisions, decision), separator=separator)


def _iter_records(text: bytes, separator: str) -> Iterator[Record]:
    """Yield each row with the number of its first line. A quoted cell may span several lines."""
    skip_spaces = separator == " " or _has_space_before_quote(text, separator)
    line_number, lines = 1, list[str]()
    try:
        for cells in csv.reader(_iter_lines(text, separator, lines), delimiter=separator, skipinitialspace=skip_spaces):
            if len(lines) > 1 and _has_unclosed_quote(cells, "".join(lines)):
                raise csv.Error
            if separator == " " and lines[-1].rstrip("\r\n").endswith(" "):  # no cell follows a trailing space
                cells.pop()
            if separator == " " and cells[:1] == ["#"]:  # the # of NumPy's header is not a cell
                cells[:2] = [" ".join(cells[:2])]
            yield line_number, cells
            line_number += len(lines)
            lines.clear()
    except csv.Error:
        if len(lines) == 1 or _has_oversized_quoted_cell(text, "".join(lines), separator):
            raise DataError(
                f"Line {line_number:,} has a cell that is too long to be data: "
                f"the limit is {csv.field_size_limit():,} characters. Shorten it or remove it."
            ) from None
        raise DataError(
            f'A quote (") opens on line {line_number:,} and is not closed at the end of its cell, so the lines '
            "after it would be lost. Close the quote or remove it."
        ) from None


def _has_oversized_quoted_cell(text: bytes, record_start: str, separator: str) -> bool:
    """Whether the quoted cell that `record_start` ends in exceeds the csv module's limit, and is closed correctly."""
    start = text.find(record_start.encode())
    stop = start + len(record_start.encode())
    for cell in QUOTED_CELL.finditer(text, start):
        if cell.start() >= stop:
            break
        if cell.end() - cell.start() > csv.field_size_limit():
            return text[cell.end() : cell.end() + 1] in (b"", b"\r", b"\n", separator.encode())
    return False


def _has_space_before_quote(text: bytes, separator: str) -> bool:
    """In `1, "a, b"` the space is part of the separator, since a CSV writer never puts one before a quote."""
    escaped = re.escape(separator)
    return b' "' in text and bool(re.search(f'{escaped} +"[^"{escaped}\r\n]'.encode(), text))


def _has_unclosed_quote(cells: list[str], source: str) -> bool:
    """Whether a multi-line cell is not exactly enclosed in quotes in `source`, which csv.reader accepts silently."""
    offset = 0
    for cell in cells:
        if "\n" in cell or "\r" in cell:
            offset = source.find('"' + cell.replace('"', '""') + '"', offset)
            if offset < 0:
                return True
    return False


def _iter_lines(text: bytes, separator: str, consumed: list[str]) -> Iterator[str]:
    """Yield the lines of `text`, appending each to `consumed`."""
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8", "replace", newline="")
    for _ in track_progress(range(len(text) // CHUNK_BYTES + 1)):
        for line in stream.readlines(CHUNK_BYTES):
            if separator != " " and len(line) > CHUNK_BYTES and line.count(separator) > MAX_SPREADSHEET_COLUMNS:
                check_size(1, line.count(separator) + 1)
            consumed.append(line)
            yield line


def _detect_separator(sample: bytes) -> str:
    """Return the separator that gives the most rows the same number of cells."""
    if _is_decimal_comma_column(sample):
        return "\t"
    candidates = [separator for separator in SEPARATORS if separator != " " and separator.encode() in sample]
    scores = {separator: _score_separator(sample, separator) for separator in candidates}
    best = max(scores, key=scores.__getitem__, default="\t")
    consistency = scores[best][0] if scores else 0
    if consistency == 1 or (consistency > 0.5 and f"{best} ".encode() in sample):
        return best
    return " " if _score_separator(sample, " ")[0] > max(consistency, 0.5) else best


def _is_decimal_comma_column(sample: bytes) -> bool:
    lines = sample.decode(errors="ignore").splitlines()[:SAMPLE_LINES]
    lines = [line for line in lines if not NON_DATA_LINE.fullmatch(line)]
    return bool(lines) and "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:])


def _score_separator(sample: bytes, separator: str) -> tuple[float, int]:
    """Return the fraction of rows with the modal width above 1 and, to break ties, minus the unparsed quotes."""
    rows = []
    with suppress(DataError):  # the sample may end inside a cell
        for _, cells in islice(_iter_records(sample, separator), SAMPLE_LINES):
            rows.append(cells)
    rows = [cells for cells in rows if not NON_DATA_LINE.fullmatch(separator.join(cells))] or rows
    width_counts = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not width_counts:
        return 0, 0
    modal_width = max(width_counts, key=lambda width: width_counts[width] * (width - 1))
    return width_counts[modal_width] / len(rows), -sum(cell.count('"') for cells in rows for cell in cells)
