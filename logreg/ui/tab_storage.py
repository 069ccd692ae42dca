"""Synchronisation of uploads, their settings and their pins with the browser tab's sessionStorage.

It restores them after a reload, a disconnection or a server restart.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from secrets import token_hex
from typing import Any

import streamlit as st

from logreg.config.data_settings import DataFile, SavedTable
from logreg.config.experiment import DEFAULT_EXPERIMENT
from logreg.experiment.loading import get_reader_options
from logreg.formatting import format_count, format_list, quote_text
from logreg.limits import MAX_FILE_BYTES
from logreg.ui.session import get_session
from logreg.ui.upload_recovery import Recovery
from logreg.ui.widgets.components import mount_tab_storage
from logreg.ui.widgets.markdown import escape_markdown
lazy from logreg.export.saved import decode_file, encode_file
lazy from logreg.export.saved_document import decode_table, encode_table

COMPONENT_KEY = "tab_storage"
MAX_CHARACTERS = 4_900_000  # the sessionStorage quota is 5,000,000
MAX_INPUT_BYTES = 8 * 1024**2  # a larger input is unlikely to fit, so it is not compressed


@dataclass
class _StorageState:
    """The server's state of the synchronisation."""

    is_loaded: bool = False  # the stored snapshot has been read, or the session has newer uploads
    received_snapshot: dict[str, Any] | None = None  # until `restore_tab_storage` parses it
    recovery: Recovery = field(default_factory=Recovery)
    sent_files: list[DataFile] | None = None
    archive_id: str = ""  # changes with `sent_files`, so that the tab can detect an archive that it missed
    session_token: str = field(default_factory=token_hex)
    upload_count: int = 0
    interrupted_name: str | None = None  # of an upload that the tab started and no session finished
    interrupted_id: str | None = None  # echoed as an acknowledgement


def sync_tab_storage() -> None:
    """Send the session's uploads to the tab, or request the stored snapshot if it has not been read."""
    storage, session = _get_storage_state(), get_session()
    storage.is_loaded |= bool(session.upload[0]) or any(pin.experiment.is_private for pin in session.pins)
    message: dict[str, Any] = {
        "session": storage.session_token,
        "page": session.page,
        "uploadCount": storage.upload_count,
        "interruptedId": storage.interrupted_id,
    }
    files = None
    if storage.is_loaded:
        metadata, files = storage.recovery.build_snapshot()
        if files != storage.sent_files:
            storage.sent_files, storage.archive_id = None, token_hex()
            message["file"] = pack_files(files)
        message |= {"choices": metadata, "archiveId": storage.archive_id}
    else:
        message |= {"requestSnapshot": True, "isSnapshotRequired": session.is_upload_missing}
    mount_tab_storage(
        key=COMPONENT_KEY,
        data=message,
        on_snapshot_change=_receive_snapshot,
        on_resend_change=_invalidate_sent_files,
        on_interrupted_change=_record_interruption,
    )
    storage.sent_files = files  # after the mount, since a newer script run may cancel this one before it


def restore_tab_storage() -> None:
    """Parse a received snapshot, and restore each upload and pin whose files are available."""
    storage = _get_storage_state()
    if (snapshot := storage.received_snapshot) is not None and not storage.is_loaded:
        with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError, zlib.error):  # corrupt
            files = unpack_files(snapshot["file"]) if snapshot["file"] else []
            storage.recovery = Recovery.from_json(snapshot["choices"], files)
        storage.is_loaded = True
    storage.received_snapshot = None
    storage.recovery.restore_available()


def acknowledge_upload() -> None:
    """Record that an upload has arrived. Every uploader calls it on a change, or the tab reports an interruption."""
    storage = _get_storage_state()
    storage.upload_count += 1
    storage.interrupted_name = None


def get_missing_file_notice() -> str | None:
    """Return why the URL's upload is missing, or None if it is present or may still be restored."""
    storage = _get_storage_state()
    if not (get_session().is_upload_missing and storage.is_loaded):
        return None
    if stored_run := storage.recovery.upload:
        missing_names = storage.recovery.list_missing_files(stored_run)
        return f"{_describe_missing_files(missing_names)}, and your choices come back."
    return "This link was made with an uploaded file, which does not travel with it. Upload it on the Data page."


def render_recovery_notices() -> None:
    """Report an interrupted upload, and a test file or pins that a reload could not restore."""
    storage, session = _get_storage_state(), get_session()
    recovery, reported_names = storage.recovery, set()
    if storage.interrupted_name is not None:
        text = f"The upload of {quote_text(storage.interrupted_name)} was interrupted. Upload it again."
        _render_notice("interrupted", text, "Dismiss", lambda: setattr(storage, "interrupted_name", None))
    if recovery.upload and session.is_upload_missing:
        reported_names.update(recovery.list_missing_files(recovery.upload))
    if recovery.test_upload and session.run.experiment.is_private:
        reported_names.update(names := recovery.list_missing_files(recovery.test_upload))
        text = f"Your test file {_describe_missing_files(names)} on the Data page."
        text += " Until then, any test rows are a random split."
        _render_notice("test_file", text, "Do without it", lambda: setattr(recovery, "test_upload", None))
    missing_by_pin = {index: recovery.list_missing_files(pin) for index, pin in recovery.pins.items()}
    if indices := [index for index, names in missing_by_pin.items() if not reported_names.issuperset(names)]:
        names = list(dict.fromkeys(name for index in indices for name in missing_by_pin[index]))
        pin_count = format_count(len(indices), "pin")

        def discard_pins() -> None:
            recovery.pins = {index: pin for index, pin in recovery.pins.items() if index not in indices}

        _render_notice("pins", f"{_describe_missing_files(names)} to get {pin_count} back.", "Dismiss", discard_pins)


def _describe_missing_files(names: list[str]) -> str:
    verb, pronoun = ("is", "it") if len(names) == 1 else ("are", "them")
    return f"{format_list(names)} {verb} too large for the browser to keep. Upload {pronoun} again"


def _render_notice(key: str, text: str, button_label: str, on_dismiss: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(escape_markdown(text))
        st.button(button_label, key=f"dismiss_{key}", on_click=on_dismiss)


def _get_storage_state() -> _StorageState:
    return st.session_state.setdefault("storage_state", _StorageState())


def _invalidate_sent_files() -> None:
    _get_storage_state().sent_files = None


def _receive_snapshot() -> None:
    """Store the tab's snapshot. The script run parses it and trains its pins, under the progress bar."""
    if (snapshot := st.session_state[COMPONENT_KEY]["snapshot"]) is not None:
        _get_storage_state().received_snapshot = snapshot


def _record_interruption() -> None:
    storage, upload = _get_storage_state(), st.session_state[COMPONENT_KEY]["interrupted"]
    if isinstance(upload, dict):
        storage.interrupted_id, storage.interrupted_name = str(upload.get("id")), str(upload.get("name"))


def pack_files(files: Iterable[DataFile]) -> str:
    """Return an archive of each of `files` that still fits, in order. It is empty if none does."""
    archive, entries, input_bytes = "", dict[str, Any](), 0
    for index, file in enumerate(files):
        if input_bytes + len(file.content) > MAX_INPUT_BYTES:
            continue
        candidate_entries = entries | {str(index): _encode_entry(file)}
        candidate = b64encode(zlib.compress(json.dumps(candidate_entries).encode(), 3)).decode()
        if len(candidate) <= MAX_CHARACTERS:
            archive, entries, input_bytes = candidate, candidate_entries, input_bytes + len(file.content)
    return archive


def unpack_files(archive: str) -> list[DataFile]:
    """Return the files of `archive`. It comes from the browser, so every entry is validated."""
    entries = json.loads(zlib.decompressobj().decompress(b64decode(archive), MAX_FILE_BYTES))
    return [_decode_entry(entry) for entry in entries.values() if isinstance(entry, dict) and "base64" in entry]


def _encode_entry(file: DataFile) -> dict[str, Any]:
    entry = encode_file(file)
    if saved_table := file.saved:
        entry |= {
            "table": encode_table(saved_table.table),
            "decimal": saved_table.table.decimal,
            "options": asdict(saved_table.options),
        }
    return entry


def _decode_entry(entry: dict[str, Any]) -> DataFile:
    file = decode_file("file", {"name": entry["name"], "base64": entry["base64"]})
    assert file is not None
    if "table" not in entry:
        return file
    options = get_reader_options(DEFAULT_EXPERIMENT.with_settings(entry["options"]))
    decimal = DEFAULT_EXPERIMENT.with_settings({"decimal": entry["decimal"]}).decimal or "."
    table = replace(decode_table(entry["table"], "table"), options=options, sheet=options.sheet, decimal=decimal)
    return replace(file, saved=SavedTable(table, options))
