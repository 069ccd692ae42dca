"""Readers from a file's bytes to a grid of cells. The format is detected by signature, not by file name."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from logreg.datasets.decisions import Decision
from logreg.datasets.readers.archive import decompress_data, open_archive
from logreg.datasets.readers.delimited import read_delimited, split_single_column
from logreg.datasets.readers.grid import FileContents, UnsupportedFormatError
from logreg.datasets.readers.libsvm import LIBSVM_SIGNATURE, read_libsvm
from logreg.datasets.readers.statistical import read_arff, read_spss, read_stata
from logreg.datasets.readers.workbook import list_sheet_names, read_workbook
from logreg.datasets.table import FileFormat, ReadOptions
from logreg.errors import DataError
from logreg.formatting import format_list, quote_text

FORMATS_BY_SIGNATURE = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": FileFormat.WORKBOOK,
    rb"\$FL[23]@": FileFormat.SPSS,
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00": FileFormat.STATA,
    rb"(?i)(\xef\xbb\xbf)?(\s|%[^\r\n]*+)*+@relation\s": FileFormat.ARFF,
    LIBSVM_SIGNATURE: FileFormat.LIBSVM,
}
UNSUPPORTED_SIGNATURES = {
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{\[])': "JSON",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "HTML or XML",
    rb"%PDF": "a PDF",
    rb"\{\\rtf": "rich text (RTF)",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture",
    rb"PAR1\x15": "Parquet",
    rb"ARROW1\0": "Feather (Arrow)",
    rb"SQLite format": "an SQLite database",
    rb"\x89HDF|MATLAB \d\.\d MAT": "HDF5 or MATLAB data",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "SAS data",
    rb"RDX\d\n|X\n\0\0\0": "R data",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a 7z, RAR or Zstandard archive",
    rb"\x93NUMPY|\x80[\x02-\x05]": "a NumPy array or a Python pickle",
}


def read_contents(data: bytes, options: ReadOptions, reference_names: Collection[str] = ()) -> FileContents:
    """Read a file, or one member of an archive. `reference_names` are the columns of the training table, if any."""
    data = decompress_data(data)
    if (archive := open_archive(data)) is None:
        return _read_file(data, options, reference_names)
    if len(archive.sizes) == 1:  # `options.sheet` refers to the member, which may be a workbook
        return _read_file(archive.read_member(archive.training_name), options, reference_names)
    default_name = archive.test_name if reference_names and archive.test_name else archive.training_name
    name = options.sheet or default_name
    contents = _read_file(archive.read_member(name), replace(options, sheet=None), reference_names)
    others = format_list([other for other in archive.sizes if other != name])
    decisions = (Decision(f"Read {quote_text(name)} from the archive, which also has {others}."), *contents.decisions)
    return replace(contents, decisions=decisions, sheet=name, sheets=tuple(archive.sizes))


def inspect_file(data: bytes, sheet: str | None) -> tuple[FileFormat | None, tuple[str, ...]]:
    """Return the format and the sheet names of a file whose table is unreadable, as far as they can be determined."""
    file_format, sheets = None, tuple[str, ...]()
    with suppress(DataError):
        data = decompress_data(data)
        if archive := open_archive(data):
            sheets = tuple(archive.sizes) if len(archive.sizes) > 1 else ()
            data = archive.read_member(sheet if sheet in sheets else archive.training_name)
        detected = detect_format(data)
        if detected is FileFormat.WORKBOOK and not sheets:
            sheets = list_sheet_names(data)
        file_format = detected
    return file_format, sheets


def detect_format(data: bytes) -> FileFormat:
    for signature, file_format in FORMATS_BY_SIGNATURE.items():
        if re.match(signature, data):
            return file_format
    for signature, format_name in UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, data):
            raise UnsupportedFormatError(format_name)
    return FileFormat.TEXT


def _read_file(data: bytes, options: ReadOptions, reference_names: Collection[str]) -> FileContents:
    match file_format := detect_format(data):
        case FileFormat.WORKBOOK:
            contents = read_workbook(data, options.sheet)
        case FileFormat.SPSS:
            contents = read_spss(data, options.encoding)
        case FileFormat.STATA:
            contents = read_stata(data, options.encoding)
        case FileFormat.ARFF:
            contents = read_arff(data, options.encoding)
        case FileFormat.LIBSVM:
            contents = read_libsvm(data, reference_names)
        case FileFormat.TEXT:
            contents = read_delimited(data, options)
    if options.separator is None and not file_format.declares_columns:
        contents = split_single_column(contents)
    return replace(contents, file_format=file_format)
