"""Experiments saved before detection changed keep their rows and numbers. Never regenerate the version 3 fixtures."""

import json
from pathlib import Path

import pytest

from logreg.config.data_settings import DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.export import saved

DIRECTORY = Path(__file__).parent
# statsmodels' coefficients on the rows as they were saved, for the class that sorts last, as in `coef_`.
EXPECTED_FITS = {
    "value-labels": ("Well", [-0.28506, -0.05794, 1.13401, 1.33328]),
    "declared-types": ("yes", [0.25654, 0.04844, 0.05487]),
    "survey-weights": ("yes", [0.27779, 0.05321, 0.05247]),
    "negated-label": ("Did not default", [-0.276, -0.05308]),
    "merged-header": ("yes", [0.45043, 0.05131, -0.40505, 0.08327]),
    "choices": ("yes", [0.24495, 0.05689, -0.63108, 0.65393]),
    "sample": ("> 44", [0.65364, -0.13759, -0.05837, 0.08248, 0.38566, 0.43078]),
}


def load_as_version(name, version):
    """Load a fixture without the fields that `version` lacks."""
    document = json.loads((DIRECTORY / "saved" / f"{name}.json").read_bytes()) | {"version": version}
    absent_fields = {1: ("pins", "table"), 2: ("pins",), 3: ()}[version]
    return saved.load(json.dumps({key: document[key] for key in document if key not in absent_fields}).encode())


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("name", EXPECTED_FITS)
def test_a_saved_experiment_keeps_its_fit_also_when_saved_again(name, version):
    if version == 1 and name in ("value-labels", "declared-types"):
        pytest.skip("Version 1 read neither SPSS nor ARFF files.")
    positive, coefficients = EXPECTED_FITS[name]
    run = load_as_version(name, version)
    for loaded in (run, saved.load(saved.save(run))):
        assert loaded.dataset.classes[1] == positive
        assert loaded.optimum.coef_[0] == pytest.approx(coefficients, abs=1e-5)


def test_a_new_experiment_keeps_its_declared_order_and_is_read_from_its_file():
    file = DataFile("trial.sav", (DIRECTORY / "awkward" / "value-labels.sav").read_bytes())
    run = saved.load(saved.save(Run(Experiment(data="upload", file=file))))
    assert run.dataset.X_train["dose"].cat.categories.tolist() == ["Low", "Medium", "High"]
    assert run.experiment.file.saved is None
