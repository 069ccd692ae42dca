"""Reader for xlsx, xls and ods. calamine loads the cells; sheet sizes and percent formats come from the XML or xlrd."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any
from xml.etree.ElementTree import Element, fromstring
from xml.parsers import expat
from zipfile import ZipFile, ZipInfo

import xlrd  # type: ignore[import-untyped]
from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from logreg.datasets.decisions import Decision
from logreg.datasets.number_parsing import format_cell
from logreg.datasets.readers.grid import ColumnMetadata, FileContents, UnsupportedFormatError, build_grid, check_size
from logreg.errors import DataError
from logreg.formatting import format_list, quote_text
from logreg.limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_SHEET_CELLS
from logreg.progress import track_progress

SAMPLE_ROWS = 100
XML_CHUNK_BYTES = 2**20
UNREADABLE_SHEET_SCORE = 40  # above that of a cover sheet, below that of a table
OTHER_DOCUMENTS = {"word/": "a Word document", "index/": "an Apple Numbers file", "xl/workbook.bin": "an xlsb workbook"}
LAZILY_LOADED_PART = re.compile(r"(worksheets|drawings|media|charts|embeddings|pivotcache|pictures)/")
BUILT_IN_PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}


def read_workbook(data: bytes, sheet_name: str | None) -> FileContents:
    with _translate_errors():
        metadata, workbook = _open_workbook(data)
        names = _list_worksheets(workbook)
        name = _choose_sheet(workbook, metadata) if sheet_name is None else sheet_name
        if name not in names:
            raise DataError(
                f"The workbook has no sheet {quote_text(name)}. Choose from {format_list(names, max_items=10)}."
            )
        metadata.check_sheet_size(name)
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=metadata.has_merged_cells)
        rows = _load_rows(sheet, metadata.has_merged_cells)
        percent_columns = _find_percent_columns(rows, metadata.find_percentages(name))
    first_line = sheet.start[0] + 1 if sheet.start else 1
    grid = build_grid(
        (first_line + index, list(map(format_cell, row))) for index, row in enumerate(track_progress(rows))
    )
    others = [other for other in names if other != name]
    decisions = (Decision(f"Read the sheet {quote_text(name)}, and not {format_list(others)}."),) if others else ()
    column_metadata = dict.fromkeys(percent_columns, ColumnMetadata(has_percent_format=True))
    return FileContents(grid, decisions, sheet=name, sheets=names, column_metadata=column_metadata)


def is_office_document(archive: ZipFile) -> bool:
    """Whether the zip file is a workbook or another document, and not an archive of files."""
    prefixes = ("xl/workbook.xml", "content.xml", "[content_types].xml", *OTHER_DOCUMENTS)
    return any(path.startswith(prefixes) for path in _index_parts(archive))


def list_sheet_names(data: bytes) -> tuple[str, ...]:
    with _translate_errors():
        return _list_worksheets(_open_workbook(data)[1])


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise DataError("The workbook has a password. Save a copy without one.") from None
    except BaseException as error:
        # The libraries raise many types. A Rust panic in calamine is not an Exception, and cannot be imported.
        is_library_error = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, DataError) or not is_library_error:
            raise
        raise DataError("The file is a damaged workbook, or none. Open it and save it again, as xlsx or CSV.") from None


def _open_workbook(data: bytes) -> tuple[Metadata, CalamineWorkbook]:
    """Read the metadata first, since that rejects a workbook that calamine could not hold in memory."""
    metadata = _read_archive_metadata(ZipFile(io.BytesIO(data))) if data.startswith(b"PK") else XlsMetadata(data)
    return metadata, CalamineWorkbook.from_filelike(io.BytesIO(data))


def _read_archive_metadata(archive: ZipFile) -> Metadata:
    parts = _index_parts(archive)
    if "xl/workbook.xml" not in parts and "content.xml" not in parts:
        formats = (name for prefix, name in OTHER_DOCUMENTS.items() if any(path.startswith(prefix) for path in parts))
        raise UnsupportedFormatError(next(formats, "a zip file with no workbook in it"))
    eager_parts = (part for part in archive.infolist() if not LAZILY_LOADED_PART.search(_normalize_path(part.filename)))
    _check_unpacked_size(sum(part.file_size for part in eager_parts))
    return XlsxMetadata(archive) if "xl/workbook.xml" in parts else OdsMetadata(archive)


def _index_parts(archive: ZipFile) -> dict[str, ZipInfo]:
    return {_normalize_path(part.filename): part for part in archive.infolist()}


def _normalize_path(path: str) -> str:
    """Return a part's path in lower case and with forward slashes, since Excel accepts the other forms too."""
    return path.replace("\\", "/").lower().lstrip("/")


def _list_worksheets(workbook: CalamineWorkbook) -> tuple[str, ...]:
    return tuple(sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)


def _choose_sheet(workbook: CalamineWorkbook, metadata: Metadata) -> str:
    """Return the first visible sheet that scores at least half as much as the best."""
    visible = {sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible}
    names = [name for name in _list_worksheets(workbook) if name in visible] or _list_worksheets(workbook)
    if len(names) == 1:
        return names[0]
    scores = {name: _score_sheet(workbook, metadata, name) for name in names}
    return next(name for name in names if scores[name] >= max(scores.values()) / 2)


def _score_sheet(workbook: CalamineWorkbook, metadata: Metadata, name: str) -> int:
    """Count the non-empty cells of the first rows. A number counts as four, since covers and notes have few."""
    try:
        metadata.check_sheet_size(name)
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=SAMPLE_ROWS)
    except DataError, OverflowError:
        return UNREADABLE_SHEET_SCORE
    return sum(4 if isinstance(cell, float | int) else 1 for row in rows for cell in row if cell != "")


def _load_rows(sheet: CalamineSheet, has_merged_cells: bool) -> list[list[Any]]:
    if sheet.start is None:
        return []
    top, left = sheet.start
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    # A vertically merged cell stores its value only in its first row.
    for (first_row, column), (last_row, last_column) in sheet.merged_cell_ranges if has_merged_cells else ():
        if column == last_column and first_row >= top and 0 <= column - left < sheet.width:
            for row in rows[first_row - top : last_row - top + 1]:
                row[column - left] = rows[first_row - top][column - left]
    return rows


def _find_percent_columns(rows: list[list[Any]], percentages: set[float]) -> frozenset[int]:
    """Return the indices of the columns whose numbers are nearly all in `percentages`, and not all integers."""
    indices = set()
    for index, cells in enumerate(zip(*rows[:SAMPLE_ROWS], strict=True)):
        numbers = [cell for cell in cells if type(cell) in (int, float)]
        matches = [number for number in numbers if number in percentages]
        if len(matches) > 0.9 * len(numbers) and any(number % 1 for number in matches):
            indices.add(index)
    return frozenset(indices)


class Metadata:
    """What calamine does not report about a workbook."""

    has_merged_cells = True  # calamine can load their ranges

    def check_sheet_size(self, name: str) -> None:
        """Raise a `DataError` if loading the sheet would exceed a limit."""

    def find_percentages(self, name: str) -> set[float]:
        """Return the stored numbers that have a percent format, at least those of the first SAMPLE_ROWS rows."""
        raise NotImplementedError


class XlsMetadata(Metadata):
    """The format itself limits the size of a sheet."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def find_percentages(self, name: str) -> set[float]:
        book = xlrd.open_workbook(file_contents=self._data, formatting_info=True, logfile=io.StringIO())
        styles = {xf.xf_index for xf in book.xf_list if _is_percent_format(book.format_map[xf.format_key].format_str)}
        return {cell.value for row in book.sheet_by_name(name) for cell in row if cell.xf_index in styles}


class OdsMetadata(Metadata):
    """calamine loads all sheets at once, and one element can repeat a million times, so all are checked at once."""

    has_merged_cells = False

    def __init__(self, archive: ZipFile) -> None:
        self._percentages: set[float] = set()
        self._row = self._column = self._max_column = 0
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._on_start
        _parse_xml(parser, archive.open(_index_parts(archive)["content.xml"]))

    def find_percentages(self, name: str) -> set[float]:
        return self._percentages

    def _on_start(self, tag: str, prefixed_attributes: dict[str, str]) -> None:
        attributes = {_strip_prefix(name): value for name, value in prefixed_attributes.items()}
        match _strip_prefix(tag):
            case "table":
                self._row = self._max_column = 0
            case "table-row":
                self._row, self._column = self._row + max(int(attributes.get("number-rows-repeated", 1)), 1), 0
            case "table-cell" | "covered-table-cell":
                self._column += max(int(attributes.get("number-columns-repeated", 1)), 1)
                if value_type := attributes.get("value-type"):
                    self._max_column = max(self._max_column, self._column)
                    check_size(self._row, self._max_column, MAX_SHEET_CELLS)
                if value_type == "percentage" and "value" in attributes:
                    self._percentages.add(float(attributes["value"]))


class XlsxMetadata(Metadata):
    def __init__(self, archive: ZipFile) -> None:
        self._archive, self._parts = archive, _index_parts(archive)
        self._percentages_by_sheet: dict[str, set[float]] = {}

    def check_sheet_size(self, name: str) -> None:
        self.find_percentages(name)  # one pass over the XML does both

    def find_percentages(self, name: str) -> set[float]:
        if name not in self._percentages_by_sheet:
            part = self._find_sheet_part(name)
            _check_unpacked_size(part.file_size)
            scanner = XlsxSheetScanner(self._find_percent_styles())
            _parse_xml(scanner.parser, self._archive.open(part))
            self._percentages_by_sheet[name] = {float(text) for text in scanner.percent_texts if text.strip()}
        return self._percentages_by_sheet[name]

    def _find_percent_styles(self) -> set[str]:
        if "xl/styles.xml" not in self._parts:
            return set()
        styles = self._parse_part("xl/styles.xml")
        custom = {element.get("numFmtId"): element.get("formatCode") for element in styles.iterfind("{*}numFmts/*")}
        formats = BUILT_IN_PERCENT_FORMATS | custom
        cell_styles = enumerate(styles.iterfind("{*}cellXfs/*"))
        return {str(index) for index, style in cell_styles if _is_percent_format(formats.get(style.get("numFmtId")))}

    def _find_sheet_part(self, name: str) -> ZipInfo:
        sheets = self._parse_part("xl/workbook.xml").iterfind("{*}sheets/*")
        sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
        relationship_id = next(value for key, value in sheet.items() if key.endswith("}id"))
        relationships = self._parse_part("xl/_rels/workbook.xml.rels")
        target = next(element.attrib["Target"] for element in relationships if element.get("Id") == relationship_id)
        return self._parts[_normalize_path(str(PurePosixPath("/xl", target.replace("\\", "/"))))]

    def _parse_part(self, path: str) -> Element:
        return fromstring(self._archive.read(self._parts[path]))


class XlsxSheetScanner:
    """expat handlers that check the extent of the non-empty cells, and collect the values with a percent style."""

    def __init__(self, percent_styles: set[str]) -> None:
        self.percent_texts: list[str] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._on_start
        self._percent_styles = percent_styles
        self._cell: dict[str, str] = {}  # the attributes of the current <c>
        self._max_row = self._max_column = 0
        self._column_letters, self._row_digits = set[str](), ""

    def _on_start(self, tag: str, attributes: dict[str, str]) -> None:
        name = _strip_prefix(tag) if ":" in tag else tag
        if name == "c":
            self._cell = attributes
        elif name in ("v", "is", "f"):
            reference = self._cell.get("r", "A1")
            letters = reference.rstrip("0123456789")
            # This runs for every cell, and most are in the row of the previous one and in a column already seen.
            if letters not in self._column_letters or reference[len(letters) :] != self._row_digits:
                self._extend_bounds(letters, reference[len(letters) :])
            if name == "v" and self._cell.get("s") in self._percent_styles and self._cell.get("t", "n") == "n":
                self._start_percent_text()

    def _extend_bounds(self, letters: str, digits: str) -> None:
        self._max_row = max(self._max_row, int(digits))
        self._max_column = max(self._max_column, _parse_column_letters(letters))
        check_size(self._max_row, self._max_column, MAX_SHEET_CELLS)
        self._column_letters.add(letters)
        self._row_digits = digits

    def _start_percent_text(self) -> None:
        """Set the text handlers until the end of this <v> only, since calling them for every cell is slow."""
        if len(self.percent_texts) < SAMPLE_ROWS * MAX_COLUMNS:
            chunks: list[str] = []

            def on_end(tag: str) -> None:
                self.percent_texts.append("".join(chunks))
                self.parser.CharacterDataHandler = self.parser.EndElementHandler = None

            self.parser.CharacterDataHandler, self.parser.EndElementHandler = chunks.append, on_end


def _parse_xml(parser: expat.XMLParserType, file: IO[bytes]) -> None:
    with file:
        while chunk := file.read(XML_CHUNK_BYTES):
            parser.Parse(chunk)
    parser.Parse(b"", True)


def _strip_prefix(name: str) -> str:
    return name.rpartition(":")[2]


def _parse_column_letters(letters: str) -> int:
    """Return the column number: A is 1, Z is 26 and AA is 27."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters[:7].upper())))


def _is_percent_format(number_format: str | None) -> bool:
    """A % that is quoted or escaped is a literal, and does not scale the number."""
    return "%" in re.sub(r'"[^"]*"|\\.', "", number_format or "")


def _check_unpacked_size(size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise DataError(
            f"The sheet unpacks to {size_bytes / 2**20:,.0f} MB, and the limit is {MAX_FILE_BYTES // 2**20} MB. "
            "Save it as CSV, which is smaller."
        )
