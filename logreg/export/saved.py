"""Saving and loading an experiment as one JSON file. Every release loads the files of all earlier releases."""

import json
from base64 import b64encode
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from logreg.config.data_settings import UPLOAD, DataFile, SavedTable
from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, Experiment
from logreg.config.schema_validation import validate_schema
from logreg.config.setting import Stage
from logreg.datasets import Table
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.fitting import get_curve_increment
from logreg.experiment.loading import get_generator_arguments, get_reader_options, validate_data
from logreg.experiment.pins import Pin
from logreg.export.migration import VERSION_1_SETTINGS, migrate_version_1, restore_sorted_levels
from logreg.export.saved_document import (
    TABLE_FIELDS,
    Document,
    FileEntry,
    JsonObject,
    RunEntry,
    build_document,
    decode_table,
    encode_table,
    estimate_encoded_bytes,
    parse_document,
    parse_pins,
)
from logreg.limits import MAX_FILE_BYTES
from logreg.runtime.cache import ResultCache

SIZE_LIMIT_TEXT = f"the limit of {MAX_FILE_BYTES // 2**20} MB"


class Upload(NamedTuple):
    field: str
    file: DataFile
    table: Table


def save(run: Run, pins: Sequence[Pin] = ()) -> bytes:
    """Serialize `run` and `pins`. Defaults and guesses are written too, since a later release may change them."""
    check_size(run)
    run_fields, pin_fields, pin_cache = _encode_run(run), {}, ResultCache()
    for pin in pins:
        # A cache holds one table, so a pin on another table must not evict the run's.
        shares_table = pin.experiment.equals_up_to(run.experiment, Stage.TABLE)
        pin_fields[pin.index] = _encode_run(Run(pin.experiment, run.cache if shares_table else pin_cache, "saved: "))
    content = json.dumps(build_document(run_fields, pin_fields), indent=2).encode()
    if pins and len(content) > MAX_FILE_BYTES:
        raise DataError(
            f"With your pins' data in it, the saved file would be over {SIZE_LIMIT_TEXT}. Remove pins on other files."
        )
    return content


def load(content: bytes, cache: ResultCache | None = None) -> Run:
    """Return the saved run, without its pins. Raise a `DataError` if a field or the data is invalid."""
    document = _read_document(content)
    return _decode_run(document, document.version, cache or ResultCache())


def load_with_pins(content: bytes, cache: ResultCache | None = None) -> tuple[Run, list[Pin]]:
    """Return the saved run and its pins, which are trained again."""
    document = _read_document(content)
    pin_entries = parse_pins(document)
    run = _decode_run(document, document.version, cache or ResultCache())
    files: dict[Hashable, DataFile] = {}
    _dedupe_files(run.experiment, document, files)
    pins, pin_cache = [], ResultCache()
    for pin_index, entry in pin_entries.items():
        try:
            experiment = _decode_run(entry, document.version, pin_cache).experiment
            pins.append(Pin.from_index(pin_index, Run(_dedupe_files(experiment, entry, files), pin_cache)))
        except DataError as error:
            raise DataError(f"Pin {entry.letter}: {error}") from None
    return run, pins


def check_size(run: Run) -> None:
    """Raise a `DataError` if the saved file would be too large to load."""
    size_bytes = sum(len(file.content) * 4 / 3 + estimate_encoded_bytes(table) for _, file, table in _list_uploads(run))
    if size_bytes > 0.95 * MAX_FILE_BYTES:  # a margin for the settings and for the estimate's error
        raise DataError(
            f"With your data in it, the saved file would be over {SIZE_LIMIT_TEXT}. Keep the Python script instead."
        )


def encode_file(file: DataFile) -> JsonObject:
    return {"name": file.name, "base64": b64encode(file.content).decode()}


def decode_file(field: str, entry: Any) -> DataFile | None:
    """Invert `encode_file`, or return None if `entry` is None. Errors name `field`."""
    file = validate_schema(entry, FileEntry | None, field)
    return file and DataFile(file.name, file.base64)


def _encode_run(run: Run) -> JsonObject:
    resolved = _resolve_guesses(run)
    settings = {name: getattr(resolved, name) for name in SETTINGS}
    guessed = [name for name, value in settings.items() if value != getattr(run.experiment, name)]
    fields: JsonObject = {"settings": settings, "guessed": guessed}
    for field, file, table in _list_uploads(run):
        fields[field] = encode_file(file)
        fields[TABLE_FIELDS[field]] = encode_table(table)
    return fields


def _resolve_guesses(run: Run) -> Experiment:
    """Return the experiment with each unset setting replaced by the generator's, reader's or recipe's value."""
    values = {name: value for name, value in get_generator_arguments(run.experiment).items() if np.isscalar(value)}
    values |= vars(run.dataset.recipe) | {"increment": get_curve_increment(run)}
    if run.experiment.data == UPLOAD:
        values |= {name: getattr(run.tables[0], name) for name in ("sheet", "header_row", "decimal")}
    unset_names = [name for name in values if getattr(run.experiment, name) is None]
    return run.experiment.with_settings({name: values[name] for name in unset_names})


def _list_uploads(run: Run) -> list[Upload]:
    """Return the uploaded files that `run` uses, with their tables."""
    if run.experiment.data != UPLOAD:
        return []
    tables = zip(TABLE_FIELDS, run.tables, strict=True)
    return [Upload(field, getattr(run.experiment, field), table) for field, table in tables if table]


def _read_document(content: bytes) -> Document:
    if len(content) > MAX_FILE_BYTES:
        raise DataError(f"The file is over {SIZE_LIMIT_TEXT}, so it is not a saved experiment.")
    return parse_document(content)


def decode_experiment(entry: RunEntry, version: int) -> Experiment:
    """Return the entry's settings and files. A setting that the entry lacks takes its default."""
    files: dict[str, Any] = {field: decode_file(field, getattr(entry, field)) for field in TABLE_FIELDS}
    settings = VERSION_1_SETTINGS | entry.settings if version == 1 else entry.settings
    experiment = replace(DEFAULT_EXPERIMENT.with_settings(settings), **files)
    if experiment.data == UPLOAD and experiment.file is None:
        raise DataError("file is missing, though the experiment is on uploaded data. Save it again.")
    return experiment


def _decode_run(entry: RunEntry, version: int, cache: ResultCache) -> Run:
    run, guessed = Run(decode_experiment(entry, version), cache), entry.guessed
    if version == 1:
        run, guessed = migrate_version_1(run), [*guessed, "counts"]
    candidates = [candidate for candidate in (_clear_guessed_settings(run, guessed), run) if candidate]
    has_saved_tables = version > 1 and run.experiment.data == UPLOAD
    run = _restore_tables(candidates, entry) if has_saved_tables else candidates[0]
    validate_data(run)
    return run if "sorted_levels" in entry.settings else restore_sorted_levels(run)


def _clear_guessed_settings(run: Run, guessed: list[str]) -> Run | None:
    """Return `run` with the `guessed` settings unset, or None if they would now be guessed differently.

    An unset setting is guessed again when the user changes the data.
    """
    candidate = Run(run.experiment.with_settings(dict.fromkeys(guessed)), run.cache)
    with suppress(DataError):
        if _resolve_guesses(candidate) == run.experiment:
            return candidate
    return None


def _restore_tables(candidates: list[Run], entry: RunEntry) -> Run:
    """Return the first candidate whose files parse to the saved tables, or else the last with those tables attached."""
    experiment = candidates[-1].experiment
    saved_tables = {
        field: decode_table(getattr(entry, table_field), table_field)
        for field, table_field in TABLE_FIELDS.items()
        if getattr(experiment, field)
    }
    for run in candidates:
        with suppress(DataError):
            if all(table.frame.equals(saved_tables[field].frame) for field, _, table in _list_uploads(run)):
                return run
    files: dict[str, Any] = {}
    for field, table in saved_tables.items():
        options = get_reader_options(experiment, field.removesuffix("file"))
        table = replace(table, options=options, sheet=options.sheet, decimal=experiment.decimal or ".")
        files[field] = replace(getattr(experiment, field), saved=SavedTable(table, options))
    return Run(replace(experiment, **files), candidates[-1].cache)


def _dedupe_files(experiment: Experiment, entry: RunEntry, files: dict[Hashable, DataFile]) -> Experiment:
    """Reuse equal files from `files`, and add new ones. `Pin.has_same_rows` compares saved tables by identity."""
    shared_files: dict[str, Any] = {}
    for field, table_field in TABLE_FIELDS.items():
        if file := getattr(experiment, field):
            table_key = file.saved and (id(getattr(entry, table_field)), file.saved.options)
            shared_files[field] = files.setdefault((file.name, file.content, table_key), file)
    return replace(experiment, **shared_files)
