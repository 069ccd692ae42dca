import json
from dataclasses import replace

import pandas as pd
import pytest

from logreg import DataError
from logreg.config.data_settings import SOURCES, UPLOAD, DataFile
from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, Experiment
from logreg.datasets import Table
from logreg.experiment import Run
from logreg.export import saved
from logreg.export.saved_document import decode_table, encode_table


def save_document(experiment):
    return json.loads(saved.save(Run(experiment)))


def load_document(document):
    return saved.load(json.dumps(document).encode())


@pytest.mark.parametrize("data", [name for name in SOURCES if name != UPLOAD])
def test_an_experiment_round_trips(data):
    experiment = DEFAULT_EXPERIMENT.with_data(data).with_settings({"learning_rate": 0.1 + 0.2, "view": "landscape"})
    assert load_document(save_document(experiment)).experiment == experiment


def test_a_file_with_a_byte_order_mark_loads():
    assert saved.load(b"\xef\xbb\xbf" + saved.save(Run(Experiment(epochs=7)))).experiment == Experiment(epochs=7)


def test_uploaded_files_round_trip_byte_for_byte(upload):
    experiment = upload("größe\n.csv", test_name="test.csv")
    assert load_document(save_document(experiment)).experiment == experiment


def test_a_file_that_is_not_in_use_is_not_saved(upload):
    assert save_document(upload(test_name="test.csv").with_data("gaussian")) == save_document(DEFAULT_EXPERIMENT)


def test_every_setting_and_every_guess_is_written_out(upload):
    generated, uploaded = (save_document(experiment)["settings"] for experiment in (DEFAULT_EXPERIMENT, upload()))
    assert generated.keys() == SETTINGS.keys()
    assert (generated["n_classes"], generated["noise"], generated["target"]) == (2, 0, "y")
    guesses = {"features": ["hours", "group"], "positive": "yes", "header_row": 1, "decimal": "."}
    assert guesses.items() <= uploaded.items()


def test_a_saved_guess_overrides_the_current_guess(upload):
    document = save_document(upload())
    document["settings"] |= {"positive": "no", "features": ["hours"]}
    data = load_document(document).dataset
    assert (data.classes, list(data.X_train)) == (("yes", "no"), ["hours"])


def test_the_saved_table_overrides_the_reader_until_a_reader_option_changes(upload):
    document = save_document(upload())
    document["table"]["csv"] = "".join(document["table"]["csv"].splitlines(keepends=True)[:50])
    run = load_document(document)
    assert len(run.tables[0].frame) == 50
    assert len(load_document(save_document(run.experiment.with_settings({"epochs": 3}))).tables[0].frame) == 50
    assert len(Run(run.experiment.with_settings({"header_row": None})).tables[0].frame) == 60


def test_a_saved_table_opens_though_its_file_can_no_longer_be_read(upload):
    document = save_document(upload(test_name="test.csv"))
    document["file"]["base64"] = ""
    assert [len(y) for _, y in load_document(document).dataset.splits.values()] == [60, 20]


def test_a_table_round_trips_cell_for_cell():
    texts = ["NA", 'a "b",\r\nc', None, " 007 ", "é" * 2_000_000]
    numbers = [0.1 + 0.2, 1e-300, None, 2.0, -1e300]
    frame = pd.DataFrame({"text": pd.array(texts, "str"), "x": numbers, "n": [2**53 - 1, 0, -1, 3, 4]})
    for subset in (frame, frame[["x"]]):
        assert decode_table(json.loads(json.dumps(encode_table(Table(subset)))), "table").frame.equals(subset)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"csv": "1,2"}, "^table is damaged"),
        ({"orders": {"absent": []}}, "^table is damaged"),
        ({"orders": {"group": ["a", "a"]}}, "^table is damaged"),
        ({"csv": None}, "^table.csv must be text, not None"),
        ({"types": ["date"] * 4}, r"^table.types\[0\] must be one of number, text, whole, not 'date'"),
        ({"types": ["text"]}, "^table.columns must"),
        ({"columns": ["a"] * 4}, "^table.columns must"),
        ({"notes": [1]}, r"^table.notes\[0\] must be text"),
    ],
)
def test_a_damaged_table_is_rejected(upload, change, message):
    document = save_document(upload())
    with pytest.raises(DataError, match=message):
        load_document(document | {"table": document["table"] | change})


def test_a_setting_that_the_file_lacks_takes_its_default():
    document = save_document(Experiment(view="step", epochs=7))
    del document["settings"]["view"]
    assert load_document(document).experiment == Experiment(epochs=7)


@pytest.mark.parametrize("name", SETTINGS)
def test_an_invalid_setting_is_rejected_by_name(name):
    document = save_document(DEFAULT_EXPERIMENT)
    document["settings"][name] = {"not": "a value"}
    with pytest.raises(DataError, match=f"^{name} must be"):
        load_document(document)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4, "new": 1}, "newer Logreg Lab.*version 4"),
        ({"version": "1"}, "^version must"),
        ({"version": True}, "^version must"),
        ({"format": "other"}, "not a saved experiment"),
        ({"extra": 1}, "'extra' is not a field"),
        ({"settings": []}, "^settings must"),
        ({"settings": {"epoch": 3}}, "'epoch' is not a setting"),
        ({"settings": {"epochs": 10**400}}, "^epochs must"),
        ({"settings": {"l2": float("nan")}}, "damaged"),
        ({"settings": {"target": "absent"}}, "no column “absent”"),
        ({"settings": {"added": [1, 2]}}, "painted points"),
        ({"settings": {"across": "\ud800"}}, "damaged"),
        ({"settings": {"data": "upload"}}, "^file is missing"),
        ({"guessed": None}, "^guessed must"),
        ({"guessed": [["epochs"]]}, "^guessed must"),
        ({"guessed": ["epochs"]}, "^guessed must"),
        ({"file": "marks.csv"}, "^file must"),
        ({"file": {"name": 1, "base64": ""}}, "^file.name must"),
        ({"test_file": {"name": "a", "base64": "é!"}}, "^test_file.base64 must be base64 text"),
    ],
)
def test_an_invalid_field_is_rejected_by_name(change, message):
    with pytest.raises(DataError, match=message):
        load_document(save_document(DEFAULT_EXPERIMENT) | change)


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2", b"[]", b"\x80\x04K\x01.", b'{"format": "logr', b"[" * 10**5], ids=len
)
def test_other_files_are_rejected(content):
    with pytest.raises(DataError, match="not a saved experiment"):
        saved.load(content)


def test_a_file_over_the_size_limit_is_neither_saved_nor_loaded(upload, monkeypatch):
    monkeypatch.setattr(saved, "MAX_FILE_BYTES", 2**21)
    with pytest.raises(DataError, match="over the limit"):
        saved.save(Run(replace(upload(), file=DataFile("large.csv", b"x,y\n" + b"1,2\n" * 2**18))))
    with pytest.raises(DataError, match="over the limit"):
        saved.load(saved.save(Run(DEFAULT_EXPERIMENT)) + b" " * 2**21)
