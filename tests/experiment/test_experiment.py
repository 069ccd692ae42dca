"""Changing, validating and restoring settings."""

import numpy as np
import pytest

from logreg import DataError, gaussian_data
from logreg.config.data_settings import DataFile
from logreg.config.experiment import Experiment
from logreg.config.links import parse_query_parameters, to_query_parameters
from logreg.experiment import Run
from logreg.export import saved

CLUSTER_SETTINGS = {"means": (1.0, 4.0, 4.0, 1.0), "spreads": (0.5, 2.0), "correlations": (0.6, -0.3)}


def test_each_cluster_has_its_own_mean_spread_and_correlation():
    X, y = gaussian_data(40_000, means=[(1, 4), (4, 1), (0, 0)], spread=[0.5, 2, 1], correlation=[0.6, -0.3, 0])
    clusters = X.groupby(y)
    assert clusters.mean().to_numpy() == pytest.approx(np.array([(1, 4), (4, 1), (0, 0)]), abs=0.05)
    assert clusters.std().to_numpy() == pytest.approx(np.array([(0.5, 0.5), (2, 2), (1, 1)]), rel=0.03)
    assert clusters.corr()["x2"].xs("x1", level=1).tolist() == pytest.approx([0.6, -0.3, 0], abs=0.03)


@pytest.mark.parametrize(
    "arguments",
    [{"means": [(1, 4)]}, {"means": [(1, 4), (4,)]}, {"means": [(1, 4), (np.nan, 1)]}, {"spread": [1, 2, 3]}],
)
def test_inconsistent_cluster_parameters_are_rejected(arguments):
    with pytest.raises(DataError, match="cannot be generated"):
        gaussian_data(**arguments)


def test_dragged_clusters_round_trip_through_links_and_saved_files():
    run = Run(Experiment(**CLUSTER_SETTINGS))
    X, _ = gaussian_data(means=[(1, 4), (4, 1)], spread=[0.5, 2], correlation=[0.6, -0.3])
    for restored in (Run(parse_query_parameters(to_query_parameters(run.experiment))), saved.load(saved.save(run))):
        assert restored.dataset.X_train.equals(X.loc[run.dataset.X_train.index])


def test_global_slider_resets_the_per_cluster_values():
    changed = Experiment(**CLUSTER_SETTINGS).with_user_changes({"spread": 3.0})
    assert (changed.means, changed.spreads) == (CLUSTER_SETTINGS["means"], ())
    assert len(Run(Experiment(**CLUSTER_SETTINGS).with_user_changes({"n_classes": 3})).dataset.classes) == 3


def test_term_settings_round_trip_and_reset_with_the_data():
    term_settings = {"interactions": [["x1", "x1"]], "dropped": ["x1"], "baselines": [["a", "b"]], "split_by": "x2"}
    experiment = Experiment().with_settings(
        term_settings | {"fit": "run", "estimation": "firth", "model_tab": "curves"}
    )
    assert parse_query_parameters(to_query_parameters(experiment)) == experiment
    assert saved.load(saved.save(Run(experiment))).experiment == experiment
    assert not experiment.with_data("moons").get_non_default_settings().keys() & term_settings.keys()
    private = Experiment(data="upload", file=DataFile("rows.csv", b"x1,x2,y")).with_settings(
        term_settings | {"against": "yes"}
    )
    assert not to_query_parameters(private).keys() & {*term_settings, "against"}


@pytest.mark.parametrize("value", ["x1", ["x1", "x2"], [["x1"]], [["x1", 2]], None])
def test_interactions_must_be_pairs_of_names(value):
    with pytest.raises(DataError, match="interactions"):
        Experiment().with_settings({"interactions": value})


def test_switching_to_a_real_table_resets_the_penalties():
    tuned = Experiment(l2=0.8, l1=0.1, class_weight="balanced", epochs=7)
    assert tuned.with_user_changes({"data": "iris"}) == Experiment(data="iris", epochs=7)
    assert tuned.with_user_changes({"data": "moons"}).l2 == 0.8
