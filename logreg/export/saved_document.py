"""The JSON document of a saved experiment: its schema, its parsed tables, and references to shared files."""

from codecs import BOM_UTF8
from io import BytesIO
from typing import Annotated, Any, Literal

import msgspec
import pandas as pd
import pyarrow as pa
from msgspec import Meta
from pyarrow import csv

from logreg.config.experiment import SETTINGS
from logreg.config.schema_validation import Schema, validate_schema
from logreg.config.view_settings import MAX_PINS, PIN_LETTERS
from logreg.datasets import Table
from logreg.datasets.decisions import Decision
from logreg.errors import DataError
from logreg.limits import MAX_COLUMNS

FORMAT = "logreg-lab experiment"
VERSION = 3
FIRST_VERSION_WITH_PINS = 3
TABLE_FIELDS = {"file": "table", "test_file": "test_table"}  # each file's field, and that of the table parsed from it
DATA_FIELDS = (*TABLE_FIELDS, *TABLE_FIELDS.values())
REFERENCE_KEY = "same_as"
OPTIONAL_SETTINGS = tuple(name for name, setting in SETTINGS.items() if setting.none_label)

type JsonObject = dict[str, Any]
type OptionalSettingName = Literal[*OPTIONAL_SETTINGS]  # type: ignore[valid-type]
type PinLetter = Literal[*PIN_LETTERS]  # type: ignore[valid-type]
ARROW_TYPES = {"whole": pa.int64(), "number": pa.float64(), "text": pa.string()}
TYPE_NAMES: dict[str, TypeName] = {"i": "whole", "f": "number"}  # by NumPy dtype kind
SAMPLE_ROW_COUNT = 2_000


class FileEntry(Schema):
    name: str
    base64: bytes


class RunEntry(Schema, kw_only=True):
    """The fields of one run. A file or table may be a reference, so it is validated when it is decoded."""

    settings: JsonObject  # validated by `Experiment.with_settings`
    guessed: Annotated[list[OptionalSettingName], Meta(description="a list of settings that can be left open")]
    file: Any = None
    test_file: Any = None
    table: Any = None
    test_table: Any = None


class PinEntry(RunEntry):
    letter: PinLetter


class Document(RunEntry):
    format: str
    version: int
    pins: Annotated[tuple[Any, ...], Meta(max_length=MAX_PINS, description=f"a list of at most {MAX_PINS} pins")] = ()


def parse_document(content: bytes) -> Document:
    """Parse and validate the top level of a saved experiment of any version."""
    try:
        fields = msgspec.json.decode(content.removeprefix(BOM_UTF8))
    except ValueError, RecursionError:
        fields = None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise DataError(
            f"This is not a saved experiment, or it is damaged: it must be JSON whose format is “{FORMAT}”. "
            "To use a table, upload it on the Data page."
        )
    # The version comes first, because a newer one may have fields that the schema rejects.
    version = validate_schema(fields.get("version"), Annotated[int, Meta(ge=1)], "version")
    if version > VERSION:
        raise DataError(
            f"A newer Logreg Lab saved this file: it is version {version!r:.20}, and this one reads up to "
            f"version {VERSION}. Update Logreg Lab to open it."
        )
    if version < FIRST_VERSION_WITH_PINS and "pins" in fields:
        raise DataError(f"pins is not a field of version {version}. Remove it.")
    return validate_schema(fields, Document)


def build_document(run_fields: JsonObject, pin_fields: dict[int, JsonObject]) -> JsonObject:
    """Return the document for a run and its pins, by pin index. A repeated file or table becomes a reference."""
    stored = {field: run_fields[field] for field in DATA_FIELDS if field in run_fields}
    pins = []
    for position, (pin_index, fields) in enumerate(pin_fields.items()):
        references = {}
        for field in (field for field in DATA_FIELDS if field in fields):
            if path := next((path for path, value in stored.items() if value == fields[field]), None):
                references[field] = {REFERENCE_KEY: path}
            else:
                stored[f"pins[{position}].{field}"] = fields[field]
        pins.append({"letter": PIN_LETTERS[pin_index]} | fields | references)
    return {"format": FORMAT, "version": VERSION, **run_fields, "pins": pins}


def parse_pins(document: Document) -> dict[int, PinEntry]:
    """Return the document's validated pins by pin index, with their references resolved."""
    stored = {field: getattr(document, field) for field in DATA_FIELDS}
    entries: dict[int, PinEntry] = {}
    for position, fields in enumerate(document.pins):
        path = f"pins[{position}]"
        entry = validate_schema(fields, PinEntry, path)
        if (pin_index := PIN_LETTERS.index(entry.letter)) in entries:
            raise DataError(f"{path}.letter must be unique, but {entry.letter!r} is repeated.")
        for field in DATA_FIELDS:
            stored[f"{path}.{field}"] = value = _resolve_reference(getattr(entry, field), stored, f"{path}.{field}")
            setattr(entry, field, value)
        entries[pin_index] = entry
    return entries


def _resolve_reference(value: Any, stored: JsonObject, path: str) -> Any:
    if not isinstance(value, dict) or REFERENCE_KEY not in value:
        return value
    target = validate_schema(value[REFERENCE_KEY], str, f"{path}.{REFERENCE_KEY}")
    if stored.get(target) is None:
        raise DataError(f"{path}.{REFERENCE_KEY} must name an earlier file or table, not {target!r:.60}.")
    return stored[target]


type TypeName = Literal["whole", "number", "text"]


class TableEntry(Schema):
    columns: Annotated[
        list[str], msgspec.Meta(min_length=1, max_length=MAX_COLUMNS, description=f"1 to {MAX_COLUMNS:,} names")
    ]
    types: list[TypeName]
    csv: str
    notes: list[str]
    # By column: a statistics package's value labels, in the order of their codes.
    orders: dict[str, list[str]] = msgspec.field(default_factory=dict)


def encode_table(table: Table) -> dict[str, Any]:
    """Return `table` as the JSON object of a `TableEntry`."""
    frame = table.frame
    types = [TYPE_NAMES.get(dtype.kind, "text") for dtype in frame.dtypes]
    orders = {str(name): column.cat.categories.tolist() for name, column in frame.select_dtypes("category").items()}
    return msgspec.structs.asdict(TableEntry(list(frame), types, _format_csv(frame), table.notes, orders))


def estimate_encoded_bytes(table: Table) -> float:
    """Estimate the size of `table` in JSON from a sample of its rows."""
    sample = table.frame[:: len(table.frame) // SAMPLE_ROW_COUNT + 1]
    return len(_format_csv(sample).encode("unicode_escape").replace(b'"', b'\\"')) * len(table.frame) / len(sample)


def decode_table(value: Any, field: str) -> Table:
    """Invert `encode_table`. Errors name `field`."""
    entry = validate_schema(value, TableEntry, field)
    if not len(set(entry.columns)) == len(entry.columns) == len(entry.types):
        raise DataError(f"{field}.columns must have one unique name for each of {field}.types.")
    try:
        frame = _parse_csv(entry)
        for name, order in entry.orders.items():
            frame[name] = frame[name].astype(pd.CategoricalDtype(order, ordered=True))
    except KeyError, ValueError:
        raise DataError(f"{field} is damaged: its cells do not match its columns. Save the experiment again.") from None
    return Table(frame, tuple(map(Decision, entry.notes)))


def _format_csv(frame: pd.DataFrame) -> str:
    """Return CSV in which text is always quoted, a missing value is empty, and numbers round-trip exactly."""
    buffer = BytesIO()
    csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), buffer, csv.WriteOptions(include_header=False))
    return buffer.getvalue().decode()


def _parse_csv(entry: TableEntry) -> pd.DataFrame:
    content = entry.csv.encode()
    column_types = {name: ARROW_TYPES[type_name] for name, type_name in zip(entry.columns, entry.types, strict=True)}
    return csv.read_csv(
        BytesIO(content),
        csv.ReadOptions(column_names=entry.columns, block_size=len(content) + 1),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=len(entry.columns) > 1),
        csv.ConvertOptions(
            column_types=column_types, null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
    ).to_pandas()
