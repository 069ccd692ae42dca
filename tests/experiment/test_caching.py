"""The `cached` decorator, and the stages that the cached functions declare."""

import json
from dataclasses import replace
from uuid import uuid4

import pytest

from logreg import gaussian_data
from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import Experiment
from logreg.config.setting import Stage
from logreg.experiment import Run
from logreg.experiment.caching import cached
from logreg.export.watch import VIEWS
from logreg.runtime.cache import ResultCache

X, y = gaussian_data(80)
# An upload's results are private, so a new session starts with an empty cache.
PRIVATE_EXPERIMENT = Experiment(
    data=UPLOAD, file=DataFile("rows.csv", X.assign(y=y).to_csv(index=False).encode()), epochs=8, repeats=2
)


def create_cached_function(stage, **options):
    """Return a function whose every computation gives a distinct result."""

    def create_token(run, argument=None, _unhashed=None):
        return uuid4()

    create_token.__qualname__ = str(uuid4())
    return cached(stage, **options)(create_token)


@pytest.mark.parametrize(
    ("stage", "options", "changes", "is_hit"),
    [
        (Stage.ROWS, {}, {"rows": 50}, False),
        (Stage.ROWS, {}, {"test_share": 0.5}, False),
        (Stage.ROWS, {}, {"epochs": 5}, True),
        (Stage.ROWS, {}, {"file": PRIVATE_EXPERIMENT.file}, True),
        (Stage.ROWS, {"include": ["epochs"]}, {"epochs": 5}, False),
        (Stage.ROWS, {"exclude": ["rows"]}, {"rows": 50}, True),
        (None, {}, {"data": "iris"}, True),
    ],
)
def test_key_contains_only_the_declared_settings(stage, options, changes, is_hit):
    function, cache = create_cached_function(stage, **options), ResultCache()
    assert (function(Run(Experiment(), cache)) == function(Run(Experiment(**changes), cache))) == is_hit


def test_key_contains_the_arguments_without_a_leading_underscore():
    function, run = create_cached_function(Stage.ROWS), Run(Experiment())
    assert function(run, 1, []) == function(run, 1, _unhashed={}) != function(run, 2)


@pytest.mark.parametrize(
    ("stage", "private", "experiment", "is_shared"),
    [
        (Stage.ROWS, False, Experiment(), True),
        (Stage.ROWS, True, Experiment(), False),
        (Stage.ROWS, False, PRIVATE_EXPERIMENT, False),
        (None, False, Experiment(), False),
    ],
)
def test_sessions_share_only_public_results(stage, private, experiment, is_shared):
    function, runs = create_cached_function(stage, private=private), (Run(experiment), Run(experiment))
    assert (function(runs[0]) == function(runs[1])) == is_shared


def test_session_evicts_the_least_recently_used_result_beyond_max_entries():
    function, run = create_cached_function(None, max_entries=2), Run(Experiment())
    first, second, first_again, _ = (function(run, argument) for argument in (1, 2, 1, 3))
    assert first == first_again == function(run, 1)
    assert function(run, 2) != second


def test_namespaces_share_results_but_do_not_evict_each_other():
    function, run = create_cached_function(None), Run(Experiment())
    other_run = replace(run, cache_namespace="other")
    first = function(run, 1)
    assert function(other_run, 1) == first != function(other_run, 2)
    assert function(run, 1) == first


@pytest.mark.parametrize(
    "changes",
    [
        {"test_share": 0.4},
        {"learning_rate": 0.1, "epochs": 5, "batch_size": 16},
        {"degree": 2, "l2": 0.1},
        {"standardize": False},
        {"dropped": ["x1"]},
        {"threshold": 0.255},
        {"increment": 10, "repeats": 1},
        {"fit": "run"},
        {"estimation": "firth"},
        {"fitted_on": "training"},
        {"judged_on": "training", "miss_cost": 5.0},
        {"across": "x2"},
        {"picture": "scores"},
    ],
    ids="-".join,
)
def test_scenes_are_identical_with_a_warm_and_an_empty_cache(changes):
    """A function that reads a setting outside its declared stage returns a stale result from the warm cache."""

    def build_scenes(run):
        return {view: json.loads(build_scene(run, ()).to_json()) for view, build_scene in VIEWS.items()}

    run, changed = Run(PRIVATE_EXPERIMENT), PRIVATE_EXPERIMENT.with_settings(changes)
    original_scenes, expected = build_scenes(run), build_scenes(Run(changed))
    assert build_scenes(Run(changed, run.cache)) == expected != original_scenes
