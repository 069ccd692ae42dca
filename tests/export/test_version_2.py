"""Files as format version 2 wrote them. Never edit or regenerate them. The log-likelihoods are statsmodels'."""

import json
from pathlib import Path

import pytest

from logreg.export import saved

FIXTURE_DIRECTORY = Path(__file__).with_name("version-2")
EXPECTED_ROW_COUNTS = {"sample": [266, 67], "uploaded": [40, 36], "read-otherwise": [40]}


def load_fixture(name):
    return saved.load((FIXTURE_DIRECTORY / f"{name}.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED_ROW_COUNTS)
def test_a_file_has_the_rows_and_settings_that_it_was_saved_with(name):
    before, run = json.loads((FIXTURE_DIRECTORY / f"{name}.json").read_bytes()), load_fixture(name)
    after = json.loads(saved.save(run))
    assert [len(y) for _, y in run.dataset.splits.values()] == EXPECTED_ROW_COUNTS[name]
    assert before["settings"].items() <= after["settings"].items()
    assert all(before.get(field) == after.get(field) for field in ("file", "test_file"))


def test_an_upload_gives_its_fit():
    assert load_fixture("uploaded").optimum.log_likelihood_ == pytest.approx(-23.225782)


def test_a_table_stays_as_it_was_read_whatever_the_reader_does_today():
    """It was saved with −9 and 9999 as numbers."""
    assert load_fixture("read-otherwise").optimum.log_likelihood_ == pytest.approx(-26.371921)
