"""Applying changes to reader settings, and resetting the other settings that they invalidate."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from logreg.config.data_settings import DataFile
from logreg.config.experiment import DATA_DEPENDENT_DEFAULTS, DEFAULT_EXPERIMENT, Experiment
from logreg.datasets.table import MissingCodes
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.loading import validate_data
from logreg.ui.data.target_form import TARGET_VALUE_DEFAULTS
from logreg.ui.session import get_run, load_experiment
from logreg.ui.upload_recovery import TEST_READER_SETTINGS

COLUMN_NAME_SETTINGS = ("target", "features", "as_text", "as_number", "counts", "trials", "failures")


def apply_reader_changes(experiment: Experiment, changes: dict[str, Any]) -> None:
    changed = experiment.with_user_changes(changes)
    load_experiment(reset_invalid_settings(changed) or changed)


def reset_invalid_settings(experiment: Experiment) -> Experiment | None:
    """Return the first usable of: `experiment`, without its choices of classes, and without those of columns too."""
    default_classes = experiment.with_settings(TARGET_VALUE_DEFAULTS)
    default_columns = default_classes.with_settings(DATA_DEPENDENT_DEFAULTS | get_defaults(COLUMN_NAME_SETTINGS))
    return next(filter(is_usable, dict.fromkeys([experiment, default_classes, default_columns])), None)


def is_usable(experiment: Experiment) -> bool:
    try:
        validate_data(Run(experiment, get_run().cache))
    except DataError:
        return False
    return True


def get_defaults(names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(DEFAULT_EXPERIMENT, name) for name in names}


def replace_test_file(experiment: Experiment, test_file: DataFile | None, **reader_settings: Any) -> Experiment:
    """Return `experiment` with another test file or none. Its other reader settings take their defaults."""
    defaults = get_defaults(TEST_READER_SETTINGS)
    return replace(experiment, test_file=test_file, added=(), removed=(), **defaults | reader_settings)


def build_missing_code_changes(
    experiment: Experiment, missing: MissingCodes = (), not_missing: MissingCodes = ()
) -> dict[str, Any]:
    """Return the changes that add the codes in `missing` and remove those in `not_missing`."""
    return {
        "missing": _update_items(experiment.missing, missing, not_missing),
        "not_missing": _update_items(experiment.not_missing, not_missing, missing),
    }


def build_row_changes(
    experiment: Experiment, prefix: str, keep: Iterable[int] = (), skip: Iterable[int] = ()
) -> dict[str, Any]:
    """Return the changes that keep and skip these lines, of the test file if `prefix` is TEST_PREFIX."""
    keep_name, skip_name = f"{prefix}keep_rows", f"{prefix}skip_rows"
    return {
        keep_name: _update_items(getattr(experiment, keep_name), keep, skip),
        skip_name: _update_items(getattr(experiment, skip_name), skip, keep),
    }


def _update_items(items: Iterable[Any], added: Iterable[Any], removed: Iterable[Any]) -> list[Any]:
    return sorted({*items, *added} - {*removed})
