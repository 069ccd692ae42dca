"""Compressed files, and zip and tar archives."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import pytest

from logreg import DataError, read_like, read_table
from logreg.datasets.readers import archive

TRAIN, TEST = b"x,y\n1.5,no\n2.5,yes\n3.5,no\n", b"x\n4.5\n5.5\n"
WORKBOOK = (Path(__file__).parents[1] / "awkward" / "train-and-test.xlsx").read_bytes()


def build_zip(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zip_file:
        for name, data in members.items():
            zip_file.writestr(name, data)
    return file.getvalue()


def build_tar(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return file.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress]
PACKERS += [lambda data: build_zip({"a.csv": data}), lambda data: build_tar({"a.csv": data})]


@pytest.mark.parametrize("pack", PACKERS)
def test_a_packed_file_gives_its_table(pack):
    assert read_table(io.BytesIO(pack(TRAIN))).frame["x"].tolist() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize("pack", PACKERS)
def test_the_size_limit_applies_to_the_unpacked_bytes(pack, monkeypatch):
    monkeypatch.setattr(archive, "MAX_FILE_BYTES", 20_000)
    with pytest.raises(DataError, match="unpacks to over the limit"):
        read_table(io.BytesIO(pack(TRAIN * 1000)))


@pytest.mark.parametrize("pack", PACKERS)
def test_a_truncated_file_is_rejected(pack):
    with pytest.raises(DataError, match="damaged"):
        read_table(io.BytesIO(pack(TRAIN)[:-25]))


@pytest.mark.parametrize("build", [build_zip, build_tar])
@pytest.mark.parametrize(("train", "test"), [("data/train.csv", "data/test.csv"), ("adult.data", "adult.test")])
def test_the_tables_are_offered_as_sheets_and_the_test_set_is_paired(build, train, test):
    clutter = {"README.txt": TRAIN * 9, "adult.names": TRAIN * 9, f"__MACOSX/._{train}": b"\0\5"}
    data = build({test: TEST, **clutter, train: TRAIN})
    table = read_table(io.BytesIO(data))
    assert (table.sheet, table.sheets, archive.find_test_member(data)) == (train, (test, train), test)
    assert read_like(io.BytesIO(data), table).frame["x"].tolist() == [4.5, 5.5]
    assert len(read_table(io.BytesIO(data), sheet=test).frame) == 2


def test_the_sheets_of_a_zipped_workbook_can_be_chosen():
    assert len(read_table(io.BytesIO(build_zip({"book.xlsx": WORKBOOK})), sheet="test").frame) == 10
