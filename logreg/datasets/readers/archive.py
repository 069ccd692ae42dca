"""Decompression of gzip, bzip2 and xz files, and the tables in zip and tar archives."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from logreg.datasets.readers.workbook import is_office_document
from logreg.errors import DataError
from logreg.formatting import format_list, quote_text
from logreg.limits import MAX_FILE_BYTES

OPENERS_BY_SIGNATURE: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
TAR_SIGNATURE = rb"(?s).{257}ustar(\x0000|  \x00)"
NON_TABLE_PATH = re.compile(
    r"(.*/)?(__MACOSX/.*|\.[^/]*|~\$[^/]*|index|(read_?me|licen[cs]e|codebook|(data_)?description)[^/]*)"
    r"|.*\.(names|md|pdf|docx?|rtf|html?|xml|json|png|jpe?g|gif|py|ipynb|r|do|sps|zip)",
    re.I,
)
TRAINING_NAME, TEST_NAME = (re.compile(rf"(?<![a-z]){word}(ing)?(?![a-z])") for word in ("train", "test"))


@dataclass(frozen=True)
class Archive:
    sizes: dict[str, int]  # the unpacked bytes of each member that may be a table, by path
    open_member: Callable[[str], Any]

    @property
    def test_name(self) -> str | None:
        """The only member that is named as a test set, if the archive has other tables too."""
        names = [name for name in self.sizes if _has_word_in_file_name(TEST_NAME, name)]
        return names[0] if len(names) == 1 < len(self.sizes) else None

    @property
    def training_name(self) -> str:
        """The largest member that is named as a training set or, if none is, the largest but the test set."""
        test_name = self.test_name
        names = (name for name in self.sizes if name != test_name)
        return max(names, key=lambda name: (_has_word_in_file_name(TRAINING_NAME, name), self.sizes[name]))

    def read_member(self, name: str) -> bytes:
        if name not in self.sizes:
            raise DataError(f"The archive has no table {quote_text(name)}. Choose from {format_list(self.sizes, 10)}.")
        return decompress_data(_read_within_limit(self.open_member, name))


def decompress_data(data: bytes) -> bytes:
    """Return the contents of a gzip, bzip2 or xz file. Other data is unchanged."""
    for signature, open_file in OPENERS_BY_SIGNATURE.items():
        if re.match(signature, data):
            return _read_within_limit(open_file, io.BytesIO(data))
    return data


def open_archive(data: bytes) -> Archive | None:
    """Open a zip or tar archive. Return None for other data, which includes workbooks."""
    with _translate_errors():
        if re.match(TAR_SIGNATURE, data):
            tar = tarfile.TarFile(fileobj=io.BytesIO(data))
            return _build_archive({member.name: member.size for member in tar if member.isfile()}, tar.extractfile)
        if data.startswith(b"PK\x03\x04") and not is_office_document(zip_file := ZipFile(io.BytesIO(data))):
            return _build_archive({member.filename: member.file_size for member in zip_file.infolist()}, zip_file.open)
    return None


def find_test_member(data: bytes) -> str | None:
    """Return the path of the test set, if `data` is a readable archive that has one."""
    with suppress(DataError):
        if archive := open_archive(decompress_data(data)):
            return archive.test_name
    return None


def _build_archive(sizes: dict[str, int], open_member: Callable[[str], Any]) -> Archive:
    table_sizes = {name: size for name, size in sizes.items() if size and not NON_TABLE_PATH.fullmatch(name)}
    if not table_sizes:
        raise DataError("The archive has no table in it. Add one as CSV or xlsx.")
    return Archive(table_sizes, open_member)


def _has_word_in_file_name(pattern: re.Pattern[str], path: str) -> bool:
    """Whether `pattern` matches a word of the file name, as in X_train.csv and irisTrain.csv."""
    return bool(pattern.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", PurePosixPath(path).name).lower()))


def _read_within_limit(open_file: Callable[[Any], Any], source: object) -> bytes:
    """Unpack at most MAX_FILE_BYTES, whatever size the file declares."""
    with _translate_errors(), open_file(source) as file:
        data: bytes = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise DataError(
            f"The file unpacks to over the limit of {MAX_FILE_BYTES // 2**20} MB. Use fewer rows or columns."
        )
    return data


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except RuntimeError:  # zipfile raises it for a password, and a subclass for an unknown compression method
        raise DataError("The archive has a password or an unusual compression. Unpack it, and use its table.") from None
    except OSError, EOFError, ValueError, BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error:
        raise DataError("The file is a damaged archive or workbook. Download it or save it again.") from None
