from logreg.charts.playground_scenes import build_playground_scene
from logreg.config.data_settings import DataFile
from logreg.config.experiment import Experiment
from logreg.experiment import Run
from logreg.fingerprint import compute_fingerprint


def test_values_with_equal_hashes_have_different_fingerprints():
    values = [-1, -2, -1.0, -2.0, 1, 1.0, True, "1", (1,), 0, 2**61 - 1]
    assert len({compute_fingerprint(value) for value in values}) == len(values)


def test_a_file_is_identified_by_its_content():
    first, copy, other = (Experiment(file=DataFile("a.csv", content)) for content in (b"x", b"x", b"y"))
    assert compute_fingerprint(first) == compute_fingerprint(copy) != compute_fingerprint(other)


def test_clouds_centred_at_minus_one_and_minus_two_are_different_runs():
    first, second = (Run(Experiment(means=(x, 0.0, 1.0, 1.0), rows=30, epochs=2)) for x in (-1.0, -2.0))
    assert build_playground_scene(first, (), None).run_id != build_playground_scene(second, (), None).run_id
