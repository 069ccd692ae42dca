"""A run's data: the tables from its source, the dataset that is prepared from them, and the decisions on the way."""

import inspect
from dataclasses import fields, replace
from io import BytesIO
from itertools import batched
from typing import Any

import pandas as pd

from logreg.config.data_settings import UPLOAD
from logreg.config.experiment import SETTINGS, Experiment
from logreg.config.setting import Stage
from logreg.datasets import GENERATORS, SAMPLES, Dataset, Recipe, Table, load_sample
from logreg.datasets.dataset import build_dataset
from logreg.datasets.decisions import Action, Decision
from logreg.datasets.detection.schema import Schema, detect_schema
from logreg.datasets.point_editing import paint
from logreg.datasets.table import ReadOptions, to_table
from logreg.datasets.table_reader import read_with_options
from logreg.errors import DataError
from logreg.experiment.caching import cached
from logreg.experiment.resource_estimates import estimate_load_bytes, estimate_prepare_bytes
lazy from logreg.experiment.run import Run

TEST_PREFIX = "test_"  # of the names of the test file and its reader settings
READ_OPTION_NAMES = [field.name for field in fields(ReadOptions)]
READER_SETTINGS = [name for name in SETTINGS if name.removeprefix(TEST_PREFIX) in READ_OPTION_NAMES]  # of both files


def has_saved_table(experiment: Experiment) -> bool:
    """Return whether a table comes from a saved experiment, because this release would parse its file differently."""
    return bool(get_saved_table(experiment) or (experiment.test_file and get_saved_table(experiment, TEST_PREFIX)))


def get_tables(run: Run) -> tuple[Table, Table | None]:
    return _load_tables(_create_table_run(run))


def _create_table_run(run: Run) -> Run:
    """Return the run that caches the tables, once per session. Only a generator's tables depend on `data_seed`."""
    experiment = run.experiment
    return Run(experiment if experiment.data in GENERATORS else replace(experiment, data_seed=0), run.cache)


@cached(Stage.TABLE, estimate_bytes=lambda run: estimate_load_bytes(run.experiment))
def _load_tables(run: Run) -> tuple[Table, Table | None]:
    experiment = run.experiment
    if experiment.data in GENERATORS:
        X, y = GENERATORS[experiment.data].make(**get_generator_arguments(experiment))
        return Table(X.assign(y=y)), None
    if experiment.data in SAMPLES:
        return load_sample(experiment.data), None
    if experiment.file is None:
        raise DataError("There is no file yet. Upload one on the Data page.")
    table = load_upload(experiment)
    return table, load_upload(experiment, table) if experiment.test_file else None


def load_upload(experiment: Experiment, reference: Table | None = None) -> Table:
    """Read the training file or, given its table as `reference`, the test file."""
    prefix = TEST_PREFIX if reference else ""
    source = BytesIO(getattr(experiment, f"{prefix}file").content)
    saved_table = get_saved_table(experiment, prefix)
    return saved_table or read_with_options(source, get_reader_options(experiment, prefix), reference)


def get_reader_options(experiment: Experiment, prefix: str = "") -> ReadOptions:
    """Return the training file's options or, with TEST_PREFIX, the test file's. They share the column options."""
    values = {name: getattr(experiment, prefix + name, getattr(experiment, name)) for name in READ_OPTION_NAMES}
    return ReadOptions(**values | {"decimal": None} if prefix else values)


def get_saved_table(experiment: Experiment, prefix: str = "") -> Table | None:
    """Return the table from a saved experiment, unless the reader options have changed since."""
    saved = getattr(experiment, f"{prefix}file").saved
    return saved.table if saved and saved.options == get_reader_options(experiment, prefix) else None


def get_generator_arguments(experiment: Experiment) -> dict[str, Any]:
    """Return the generator's arguments, with its defaults filled in, or an empty dict for other sources."""
    if experiment.data not in GENERATORS:
        return {}
    parameters = inspect.signature(GENERATORS[experiment.data].make).parameters
    arguments = {name: getattr(experiment, "data_seed" if name == "seed" else name) for name in parameters}
    if "means" in parameters:
        del arguments["means"]
        arguments |= _get_per_class_arguments(experiment)
    return {name: parameters[name].default if value is None else value for name, value in arguments.items()}


def _get_per_class_arguments(experiment: Experiment) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    if experiment.means:
        arguments["means"] = list(batched(experiment.means, 2, strict=False))
        arguments["n_classes"] = len(arguments["means"])
    if experiment.spreads:
        arguments["spread"] = experiment.spreads
    if experiment.correlations:
        arguments["correlation"] = experiment.correlations
    return arguments


def get_dataset(run: Run) -> Dataset:
    # The tables are requested even if the dataset is cached, so that the session releases its previous ones.
    return _prepare_dataset(run, run.tables)


def validate_data(run: Run) -> None:
    """Raise `DataError` if the dataset cannot be prepared."""
    _ = run.dataset


@cached(Stage.ROWS, estimate_bytes=lambda run: estimate_prepare_bytes(*run.tables))
def _prepare_dataset(run: Run, _tables: tuple[Table, Table | None]) -> Dataset:
    recipe, (table, test) = build_recipe(run.experiment), _tables
    schema = _detect_schema(_create_table_run(run), recipe.with_split_of(Recipe()))  # all splits share one schema
    dataset = _apply_painted_points(build_dataset(table, schema, recipe, test), run.experiment)
    return replace(dataset, X_train=_dedupe_column_memory(dataset.X_train, table.frame))


@cached(Stage.TABLE)
def _detect_schema(run: Run, recipe: Recipe) -> Schema:
    return detect_schema(to_table(run.tables[0]), recipe)


def build_recipe(experiment: Experiment) -> Recipe:
    """Return the experiment's recipe. A generator or a sample supplies the default target."""
    recipe = Recipe(**{field.name: getattr(experiment, field.name) for field in fields(Recipe)})
    if recipe.target is not None or experiment.data == UPLOAD:
        return recipe
    sample = SAMPLES.get(experiment.data)
    return replace(recipe, target=sample.target if sample else "y")


def _dedupe_column_memory(X: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """Replace each column of `X` that equals its counterpart in `frame` by that, so that it is stored once."""
    if not X.index.equals(frame.index):
        return X
    return pd.DataFrame({name: frame[name] if X[name].equals(frame[name]) else X[name] for name in X}, copy=False)


def _apply_painted_points(dataset: Dataset, experiment: Experiment) -> Dataset:
    if not (experiment.added or experiment.removed):
        return dataset
    return paint(dataset, decode_painted_points(experiment, dataset.classes), experiment.removed)


def decode_painted_points(experiment: Experiment, classes: tuple[str, ...]) -> list[tuple[float, float, str]]:
    """Return (x, y, class) for each point. `experiment.added` is flattened (x, y, class index), to fit in a link."""
    numbers = experiment.added
    if len(numbers) % 3 or not set(numbers[2::3]) <= set(range(len(classes))):
        raise DataError("The painted points do not fit this data. Clear them.")
    return [(x, y, classes[int(k)]) for x, y, k in batched(numbers, 3, strict=True)]


def list_decisions(run: Run) -> list[tuple[Decision, str]]:
    """Return each decision to show, with the prefix of its file's settings."""
    table, test = run.tables
    entries = [(decision, "") for decision in table.decisions]
    entries += [(decision, TEST_PREFIX) for decision in (test.decisions if test else ())]
    entries += [(decision, "") for decision in run.dataset.decisions if decision.action != Action.TRAIN_TEST_OVERLAP]
    return [(decision, prefix) for decision, prefix in entries if not _is_overridden(decision, run.experiment)]


def _is_overridden(decision: Decision, experiment: Experiment) -> bool:
    """Whether the recipe converts the column to numbers, which the reader's decision does not reflect."""
    alternative = decision.alternative
    return alternative is not None and alternative.option == "as_number" and decision.column in experiment.as_number
