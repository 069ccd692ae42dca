"""Recovery of a session's uploads, their settings and their pins, each as soon as its files are available again."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from msgspec import Meta, Struct

from logreg.config.data_settings import UPLOAD, DataFile
from logreg.config.experiment import DEFAULT_EXPERIMENT, SETTINGS, Experiment
from logreg.config.schema_validation import validate_schema
from logreg.config.view_settings import MAX_PINS
from logreg.errors import DataError
from logreg.experiment import Run
from logreg.experiment.loading import READER_SETTINGS
from logreg.experiment.pins import Pin
from logreg.ui.session import get_run, get_session, load_experiment

TEST_READER_SETTINGS = [name for name in READER_SETTINGS if name.startswith("test_")]


class _Snapshot(Struct):
    """The JSON of `Recovery.build_snapshot`. Pins are keyed by their index. Older releases omit the last two fields."""

    name: str
    digests: Annotated[tuple[str, ...], Meta(max_length=2)]  # empty if only pins have uploads
    settings: dict[str, Any]
    pins: dict[str, dict[str, Any]]
    pin_digests: dict[str, Annotated[tuple[str, ...], Meta(min_length=1, max_length=2)]] = {}
    file_names: dict[str, str] = {}


@dataclass(frozen=True)
class StoredRun:
    """An experiment on uploaded data, with digests instead of the files."""

    digests: tuple[str, ...]  # of the training file, then of any test file
    settings: dict[str, Any]

    @classmethod
    def from_files(cls, files: Iterable[DataFile | None], settings: dict[str, Any]) -> StoredRun:
        return cls(tuple(file.digest for file in files if file), settings)

    @classmethod
    def from_json(cls, digests: tuple[str, ...], settings: dict[str, Any]) -> StoredRun:
        """Validate `settings`, which come from the browser, and convert each to its type."""
        experiment = DEFAULT_EXPERIMENT.with_settings(settings)
        return cls(digests, {name: getattr(experiment, name) for name in settings})


@dataclass
class Recovery:
    """The stored runs that the session has not yet restored. Every snapshot includes them until then."""

    upload: StoredRun | None = None  # its training file is missing
    test_upload: StoredRun | None = None  # only its test file is missing
    pins: dict[int, StoredRun] = field(default_factory=dict)  # by pin index
    file_names: dict[str, str] = field(default_factory=dict)  # by digest
    files: list[DataFile] = field(default_factory=list)  # those that are available

    @classmethod
    def from_json(cls, text: str, files: list[DataFile]) -> Recovery:
        """Parse the output of `build_snapshot`. Invalid JSON or an invalid field raises a `ValueError`."""
        snapshot: _Snapshot = validate_schema(json.loads(text), _Snapshot, "snapshot")
        file_names = dict.fromkeys(snapshot.digests[:1], snapshot.name) | snapshot.file_names
        recovery = cls(files=files, file_names=file_names)
        if snapshot.digests:
            recovery.upload = StoredRun.from_json(snapshot.digests, snapshot.settings)
        for index in range(MAX_PINS):
            settings, digests = snapshot.pins.get(str(index)), snapshot.pin_digests.get(str(index), snapshot.digests)
            if settings and digests:
                recovery.pins[index] = StoredRun.from_json(digests, settings)
        return recovery

    def build_snapshot(self) -> tuple[str, list[DataFile]]:
        """Return the JSON and the files for the tab to store. The most important file is first."""
        session = get_session()
        upload = self.upload or StoredRun.from_files(session.upload, session.upload_settings)
        if pending := self.test_upload:
            upload = StoredRun(pending.digests, upload.settings | _get_test_reader_settings(pending))
        pins, files = dict(self.pins), list(session.upload)
        for pin in session.pins:
            if pin.experiment.is_private:
                pin_files = pin.experiment.file, pin.experiment.test_file
                settings = {name: getattr(pin.experiment, name) for name in SETTINGS}
                pins[pin.index] = StoredRun.from_files(pin_files, settings)
                files += pin_files
        available_files = list(dict.fromkeys(file for file in (*files, *self.files) if file))
        known_names = self.file_names | {file.digest: file.name for file in reversed(available_files)}
        names = {digest: known_names.get(digest, "") for run in (upload, *pins.values()) for digest in run.digests}
        metadata = {
            "name": names[upload.digests[0]] if upload.digests else "",
            "digests": upload.digests,
            "settings": upload.settings,
            "pins": {index: pin.settings for index, pin in pins.items()},
            "pin_digests": {index: pin.digests for index, pin in pins.items()},
            "file_names": names,
        }
        return json.dumps(metadata), [file for file in available_files if file.digest in names]

    def list_missing_files(self, run: StoredRun) -> list[str]:
        """Return the names of the files that `run` still needs."""
        missing = (digest for digest in dict.fromkeys(run.digests) if not self._find_file(digest))
        return [self.file_names.get(digest, "") for digest in missing]

    def restore_available(self) -> None:
        """Restore each stored run whose files are in the snapshot or have been uploaded again."""
        pending_runs = [run for run in (self.upload, self.test_upload, *self.pins.values()) if run]
        if not pending_runs:
            self.files = []
            return
        experiment = get_session().pending_experiment
        required_digests = {digest for run in pending_runs for digest in run.digests}
        uploads = [file for file in (experiment.file, experiment.test_file) if file and file.digest in required_digests]
        self.files = list(dict.fromkeys([*uploads, *self.files]))
        if self.upload:
            self._restore_upload(self.upload)
        elif self.test_upload:
            self._restore_test_file(self.test_upload)
        self._restore_pins()

    def _find_file(self, digest: str) -> DataFile | None:
        return next((file for file in self.files if file.digest == digest), None)

    def _attach_files(self, run: StoredRun, experiment: Experiment) -> Experiment:
        file, test_file = (*map(self._find_file, run.digests), None)[:2]
        return replace(experiment.with_settings(run.settings), file=file, test_file=test_file)

    def _restore_upload(self, stored_run: StoredRun) -> None:
        """Restore the upload. It becomes the data in use only if the URL refers to it."""
        session = get_session()
        restored = self._attach_files(stored_run, session.pending_experiment)
        if restored.file is None:
            if session.upload[0]:  # another upload has replaced it
                self.upload = None
            return
        is_in_use = session.is_upload_missing or session.pending_experiment.is_private
        session.upload, session.upload_settings = (restored.file, restored.test_file), stored_run.settings
        load_experiment(restored if is_in_use else session.pending_experiment)
        self.upload, self.test_upload = None, stored_run if self.list_missing_files(stored_run) else None

    def _restore_test_file(self, stored_run: StoredRun) -> None:
        session = get_session()
        experiment, previous = session.pending_experiment, session.run.experiment
        file, test_file = session.upload
        if test_file or not file or file.digest != stored_run.digests[0]:  # it is restored, or other files are in use
            self.test_upload = None
        elif experiment.is_private and experiment.test_file and experiment.test_file.digest == stored_run.digests[1]:
            paint_settings = {"added": previous.added, "removed": previous.removed}  # a new test file clears them
            load_experiment(experiment.with_settings(_get_test_reader_settings(stored_run) | paint_settings))
            self.test_upload = None

    def _restore_pins(self) -> None:
        for index, stored_run in list(self.pins.items()):
            if index not in get_session().free_pin_indices:
                del self.pins[index]
            elif not self.list_missing_files(stored_run):
                experiment = self._attach_files(stored_run, replace(DEFAULT_EXPERIMENT, data=UPLOAD))
                with suppress(DataError):
                    get_session().add_pin(Pin.from_index(index, Run(experiment, get_run().cache)))
                del self.pins[index]


def _get_test_reader_settings(stored_run: StoredRun) -> dict[str, Any]:
    return {name: value for name, value in stored_run.settings.items() if name in TEST_READER_SETTINGS}
