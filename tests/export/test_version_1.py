"""Files as format version 1 wrote them. Never edit or regenerate them: change `export/migration.py`."""

import json
from pathlib import Path

import pytest

from logreg.export import saved
from logreg.export.saved_document import parse_document

FIXTURE_DIRECTORY = Path(__file__).with_name("version-1")

# (row count, correct count, cost) at the end of the run, as recorded when each file was saved.
EXPECTED_METRICS = {
    "painted": {"Training": (96, 81, 0.40804111), "Test": (24, 17, 0.54635064)},
    "sample": {"Training": (233, 227, 0.10686994), "Test": (100, 99, 0.08661138)},
    "uploaded": {"Training": (45, 37, 0.51748889), "Test": (15, 11, 0.92518030)},
}
# (training row count, cost) of the files whose numbers would change without the migration.
EXPECTED_MIGRATED_METRICS = {
    "baseline": (32, 0.49120398),
    "codes": (32, 0.61904445),
    "percent": (32, 0.6188409),
    "counts": (5, 0.40792472),
    "week": (32, 0.48933181),
}


def read_document(name):
    return json.loads((FIXTURE_DIRECTORY / f"{name}.json").read_bytes())


@pytest.mark.parametrize("keep_guesses", [True, False])
@pytest.mark.parametrize("name", EXPECTED_METRICS)
def test_a_file_gives_the_numbers_it_gave_when_it_was_saved(name, keep_guesses):
    document = read_document(name) if keep_guesses else read_document(name) | {"guessed": []}
    curves = saved.load(json.dumps(document).encode()).curves
    for split, expected in EXPECTED_METRICS[name].items():
        curve = curves[split]
        assert (curve.row_count, curve.correct_count[-1, 0], curve.cost[-1]) == pytest.approx(expected)


@pytest.mark.parametrize("name", EXPECTED_METRICS)
def test_no_setting_or_file_is_lost_between_opening_and_saving(name):
    before = read_document(name)
    after = json.loads(saved.save(saved.load((FIXTURE_DIRECTORY / f"{name}.json").read_bytes())))
    assert before["settings"].items() <= after["settings"].items()
    assert all(before.get(field) == after.get(field) for field in ("file", "test_file"))


def test_a_file_reports_its_own_run_on_its_training_rows():
    experiment = saved.load((FIXTURE_DIRECTORY / "sample.json").read_bytes()).experiment
    assert (experiment.fit, experiment.fitted_on) == ("run", "training")


@pytest.mark.parametrize(("name", "expected"), EXPECTED_MIGRATED_METRICS.items())
def test_a_file_that_would_be_parsed_or_encoded_differently_today_keeps_its_numbers(name, expected):
    curves = saved.load((FIXTURE_DIRECTORY / f"{name}.json").read_bytes()).curves["Training"]
    assert (curves.row_count, curves.cost[-1]) == pytest.approx(expected)


def test_a_file_whose_table_is_parsed_differently_today_loads_with_its_names_remapped():
    """It was saved with a row index as a feature, and with Y and N as classes beside yes and no."""
    saved_settings = read_document("reread")["settings"]
    assert (saved_settings["features"], saved_settings["positive"], saved_settings["leave_out"]) == (
        ["column 1", "hours"],
        "Y",
        ["N"],
    )
    run = saved.load((FIXTURE_DIRECTORY / "reread.json").read_bytes())
    assert (list(run.dataset.X_train), run.dataset.classes) == (["hours"], ("no", "yes"))
    assert (len(run.dataset.y_train), run.experiment.epochs) == (40, 30)


def test_a_file_that_was_saved_with_garbled_names_opens_as_it_was():
    """Its Mac Roman text was taken for Windows-1252."""
    saved_settings = read_document("garbled")["settings"]
    run = saved.load((FIXTURE_DIRECTORY / "garbled.json").read_bytes())
    assert list(run.dataset.X_train) == saved_settings["features"] == ["durŽe", "‰ge"]
    assert run.dataset.classes[1] == saved_settings["positive"]
    assert run.model.coef_[0] == pytest.approx([-0.96104476, -0.07266293])  # as that release had them


def test_every_choice_and_both_ends_of_every_range_are_still_accepted():
    document = read_document("uploaded")
    for name, values in read_document("values").items():
        for value in values:
            entry = parse_document(json.dumps(document | {"settings": {name: value}}).encode())
            actual = getattr(saved.decode_experiment(entry, entry.version), name)
            assert actual == (tuple(value) if isinstance(value, list) else value)
