import gzip
import json
import math
import sys

import numpy as np
import pytest

from logreg.cli import main
from logreg.config.data_settings import SOURCES, UPLOAD
from logreg.config.experiment import DEFAULT_EXPERIMENT
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.control_specs import get_effective_value
from logreg.export.scene_bundle import MAX_SCENES
from logreg.export.site.contents import build_playground_bundles, build_step_bundle, list_omission_notes
from logreg.export.site.publishing import publish_site
from logreg.lessons import load_catalog, load_lesson_directory
from logreg.lessons.schema import CONTROLS

LESSON = """
title = "Marks"
[[steps]]
title = "One"
question = "Why?"
sentence = "Because."
explanation = "So."
settings = { rows = 40 }
"""


@pytest.fixture
def lessons(tmp_path):
    def write_lesson(extra="", old="", new=""):
        (tmp_path / "lessons").mkdir(exist_ok=True)
        (tmp_path / "lessons" / "marks.toml").write_text(LESSON.replace(old, new) + extra)
        return load_lesson_directory(tmp_path / "lessons")

    return write_lesson


def read_header(file):
    return json.loads(gzip.decompress(file).split(b"\n", 1)[0])


def read_all_bytes(directory):
    files = [path for path in directory.rglob("*") if path.is_file()]
    return b"".join(
        gzip.decompress(path.read_bytes()) if path.suffix == ".bin" else path.read_bytes() for path in files
    )


def test_a_directory_without_the_marker_file_is_not_modified(tmp_path, lessons):
    directory = tmp_path / "directory"
    directory.mkdir()
    (directory / "index.html").write_text("My page")
    for target in (directory, directory / "index.html"):
        with pytest.raises(DataError, match="did not make it"):
            publish_site(target, lessons(), [])
    assert [(path.name, path.read_text()) for path in directory.iterdir()] == [("index.html", "My page")]


def test_publishing_again_replaces_generated_files_and_keeps_other_files(tmp_path, lessons):
    site = tmp_path / "site"
    publish_site(site, lessons(old="Marks", new="The first edition"), [])
    (site / "lab-notes").mkdir()
    (site / "lab-notes" / "week 1.txt").write_text("Bring a pencil")
    publish_site(site, lessons(), [])
    assert b"Bring a pencil" in read_all_bytes(site)
    assert b"The first edition" not in read_all_bytes(site)
    assert len(list(site.glob("lab-*"))) == 2


def test_an_interruption_or_an_invalid_lesson_leaves_the_old_site_intact(tmp_path, lessons):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    site = tmp_path / "site"
    publish_site(site, lessons(), [])
    before = read_all_bytes(site)
    with pytest.raises(KeyboardInterrupt):
        publish_site(site, lessons(), [], on_progress=raise_interrupt)
    with pytest.raises(DataError, match=r"marks\.toml: step 1: claims"):
        publish_site(site, lessons('claims = ["cost > 5"]'), [])
    assert read_all_bytes(site) == before


def test_the_command_lists_the_course_files_that_become_public_and_publishes_no_other(
    tmp_path, lessons, monkeypatch, capsys
):
    for name, column in (("marks.csv", "hours"), ("secret.csv", "confidences")):
        (tmp_path / name).write_text(f"{column},passed\n" + "".join(f"{n % 7}.5,{n % 2}\n" for n in range(40)))
    monkeypatch.setenv("LOGREG_DATA", str(tmp_path))
    monkeypatch.setenv("LOGREG_LESSONS", str(tmp_path / "lessons"))
    lessons(old="rows = 40", new='data = "course:marks.csv"')
    monkeypatch.setattr("logreg.cli.publish.build_playground_bundles", list)
    monkeypatch.setattr(sys, "argv", ["logreg", "publish", str(tmp_path / "site"), "--lesson", "local-marks"])
    main()
    printed, published = capsys.readouterr().out, read_all_bytes(tmp_path / "site")
    assert "1 of 1 runs" in printed
    assert "The rows of marks.csv become public with this site. It is used by: Marks." in printed
    assert b"hours" in published
    assert not any(word in published for word in (b"secret.csv", b"confidences", str(tmp_path).encode()))


def test_the_playground_has_every_data_set_and_ten_rates_per_decade():
    bundles = build_playground_bundles()
    datasets = SOURCES.keys() - {UPLOAD}
    assert {bundle.experiment.data for bundle in bundles if "weights" in bundle.stops["view"]} == datasets
    assert {bundle.experiment.data for bundle in bundles if "race" in bundle.stops} == datasets - {"digits"}
    rates = np.array(bundles[0].stops["learning_rate"])
    assert [np.sum((rates >= 10.0**power) & (rates < 10.0 ** (power + 1))) for power in (-2, -1, 0, 1)] == [10] * 4
    for bundle in bundles:
        assert all(get_effective_value(name, Run(bundle.experiment)) in stops for name, stops in bundle.stops.items())


def test_every_shipped_step_keeps_its_controls_and_opens_on_its_own_run():
    for lesson in load_catalog().lessons.values():
        for step in lesson.steps:
            bundle = build_step_bundle("step", step)
            assert set(step.controls) <= bundle.stops.keys(), step.location
            assert step.is_same_experiment(bundle.experiment)
            assert all(control["value"] in control["stops"] for control in bundle.build_manifest()["controls"])


def test_omitted_views_and_controls_get_a_note(lessons):
    [step] = lessons(f"controls = {CONTROLS}", "rows = 40", 'view = "paint"').lessons["marks"].steps
    bundle = build_step_bundle("step", step)
    assert 1 < math.prod(map(len, bundle.stops.values())) <= MAX_SCENES
    [note] = list_omission_notes(step, bundle)
    assert "Paint" in note
    assert "the full lab" in note


def test_controls_open_on_the_values_in_use(lessons):
    settings = "seed = 7, data_seed = 3, batch_size = 8, spreads = [1, 2]"
    [step] = lessons('controls = ["seed", "spread"]', "rows = 40", settings).lessons["marks"].steps
    assert [control["value"] for control in build_step_bundle("step", step).build_manifest()["controls"]] == [7, 1.5]


def test_a_step_on_the_model_page_gets_its_table_and_chart(lessons):
    [step] = lessons('show = "model"').lessons["marks"].steps
    file = build_step_bundle("step", step).build_files({})["step/scene.bin"]
    panes = read_header(file)["scenes"][""]["scene"]["panes"]
    estimate = Run(DEFAULT_EXPERIMENT.with_settings({"rows": 40, "test_share": 0})).optimum.coef_[0, 0]
    cells = next(row for row in panes["table"]["blocks"][0]["rows"] if row[0] == "x1")
    assert float(cells[1].replace("−", "-")) == pytest.approx(estimate, rel=0.01)
    assert any(pane["figure"] for pane in panes.values())
