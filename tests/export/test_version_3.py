"""Files as format version 3 wrote them. Never edit or regenerate them. The log-likelihoods are statsmodels'."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from logreg import DataError
from logreg.config.data_settings import DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.experiment.pins import Pin
from logreg.export import saved

TEST_DIRECTORY = Path(__file__).parent
OLDER_FILES = [path for path in sorted(TEST_DIRECTORY.glob("version-[12]/*.json")) if path.name != "values.json"]


@pytest.fixture
def document():
    return json.loads((TEST_DIRECTORY / "version-3" / "pins.json").read_bytes())


def load_document(document):
    return saved.load_with_pins(json.dumps(document).encode())


def test_pins_on_the_same_upload_another_upload_and_generated_data_open_with_their_fits(document):
    run, pins = load_document(document)
    assert [(pin.name, pin.data_title) for pin in pins] == [
        ("Pin A", "marks.csv"), ("Pin B", "resits.csv"), ("Pin C", "resits.csv"), ("Pin E", "Moons"),
    ]  # fmt: skip
    assert [pin.index for pin in pins] == [0, 1, 2, 4]
    runs = [run, *(Run(pin.experiment) for pin in pins[:3])]
    expected = [-15.705954, -16.625142, -7.647788, -16.243589]
    assert [run.optimum.log_likelihood_ for run in runs] == pytest.approx(expected)
    assert len(runs[2].dataset.y_test) == 10
    assert pins[3].epoch[-1] == 20


def test_saving_again_stores_each_file_once_and_changes_no_pin(document):
    run, pins = load_document(document)
    content = saved.save(run, pins)
    assert content.count(b'"base64"') == content.count(b'"csv"') == 3
    assert [pin.experiment for pin in saved.load_with_pins(content)[1]] == [pin.experiment for pin in pins]


def test_a_pin_stays_on_the_rows_of_the_run_when_the_reader_has_changed(upload):
    run = Run(upload())
    document = json.loads(saved.save(run, [Pin.from_index(0, Run(upload(epochs=3)))]))
    document["table"]["csv"] = "".join(document["table"]["csv"].splitlines(keepends=True)[:50])
    run, (pin,) = load_document(document)
    assert len(run.tables[0].frame) == 50
    assert pin.has_same_rows(run)


def test_a_file_without_pins_opens():
    run, pins = saved.load_with_pins((TEST_DIRECTORY / "version-3" / "no-pins.json").read_bytes())
    assert (run.experiment.data, run.experiment.degree, pins) == ("moons", 3, [])


@pytest.mark.parametrize("path", OLDER_FILES, ids=lambda path: path.stem)
def test_an_older_file_migrates_to_version_3_with_the_same_rows_and_no_pins(path):
    run, pins = saved.load_with_pins(path.read_bytes())
    content = saved.save(run, pins)
    assert (json.loads(content)["version"], json.loads(content)["pins"]) == (3, [])
    assert saved.load(content).dataset.X_train.equals(run.dataset.X_train)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"letter": "F"}, r"^pins\[1\].letter must"),
        ({"letter": "A"}, r"^pins\[1\].letter must"),
        ({"letter": ["B"]}, r"^pins\[1\].letter must"),
        ({"version": 1}, r"^'version' is not a field of pins\[1\]"),
        ({"file": {"same_as": "pins[2].file"}}, r"^pins\[1\].file.same_as must"),
        ({"file": {"same_as": "table"}}, "is not a field of file"),
        ({"table": 1}, "^Pin B: table must be"),
        ({"settings": {"epochs": -1}}, "^Pin B: epochs must"),
    ],
)
def test_an_invalid_pin_is_rejected_by_name(document, change, message):
    document["pins"][1] |= change
    with pytest.raises(DataError, match=message):
        load_document(document)


@pytest.mark.parametrize("change", [{"pins": None}, {"pins": [1]}, {"pins": [{}] * 6}, {"version": 2}])
def test_an_invalid_pins_field_is_rejected(document, change):
    with pytest.raises(DataError, match=r"^pins(\[0\])? (must|is not)"):
        load_document(document | change)


def test_pins_whose_data_would_exceed_the_upload_limit_are_not_saved(upload, monkeypatch):
    pin = Pin.from_index(0, Run(replace(upload(), file=DataFile("large.csv", b"x,y\n" + b"1,a\n2,b\n" * 2**13))))
    monkeypatch.setattr(saved, "MAX_FILE_BYTES", 2**16)
    with pytest.raises(DataError, match="Remove pins"):
        saved.save(Run(Experiment()), [pin])
