"""Validation of decoded JSON, TOML and link values against a msgspec schema, with errors that a user can act on."""

import re
from reprlib import Repr
from typing import Annotated, Any

import msgspec
from msgspec import inspect

from logreg.errors import DataError

type NonEmptyText = Annotated[str, msgspec.Meta(min_length=1, description="text that is not empty")]

# msgspec reports the location only in its message, as in "Expected `str`, got `int` - at `$.steps[0].title`".
ERROR_PATH = re.compile(r" - at `\$([\w.\[\]]*)`\Z")
VALUE_REPR = Repr(maxlevel=2, maxstring=60)
TYPE_PHRASES = {
    inspect.StrType: "text",
    inspect.BoolType: "true or false",
    inspect.BytesType: "base64 text",
    inspect.DictType: "a record of names and values",
}


class Schema(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """Base class of a record that rejects unknown fields."""


def validate_schema(value: Any, schema: Any, name: str = "") -> Any:
    """Return `value` converted to the type `schema`, or raise a `DataError` that names the invalid field and value.

    `name` prefixes the field's path. A `Meta(description=...)` replaces the generated phrase after "must be".
    """
    try:
        return msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        match = ERROR_PATH.search(str(error))
        keys = re.findall(r"\w+", match[1]) if match else []
        raise DataError(_explain_error(value, inspect.type_info(schema), name, keys)) from None


def describe_schema(schema: Any) -> str:
    """Return the phrase that completes "it must be" for the type `schema`."""
    return _describe_type(inspect.type_info(schema))


def _explain_error(value: Any, expected: inspect.Type, path: str, keys: list[str]) -> str:
    """Return the message for the element of `value` at `keys`, the remaining field names and list indices."""
    match expected:
        case inspect.UnionType(types=(inner, inspect.NoneType())):
            return _explain_error(value, inner, path, keys)
        case inspect.ListType() | inspect.VarTupleType() if keys and isinstance(value, list | tuple):
            return _explain_error(value[int(keys[0])], expected.item_type, f"{path}[{keys[0]}]", keys[1:])
        case inspect.StructType() if isinstance(value, dict):
            fields, prefix = {field.name: field for field in expected.fields}, f"{path}." if path else ""
            if expected.forbid_unknown_fields and (unknown := value.keys() - fields):
                location = f" of {path}" if path else ""
                return f"{VALUE_REPR.repr(min(unknown))} is not a field{location}. Choose from {', '.join(fields)}."
            if keys:
                return _explain_error(value[keys[0]], fields[keys[0]].type, prefix + keys[0], keys[1:])
            if missing := [name for name, field in fields.items() if field.required and name not in value]:
                return f"{prefix}{missing[0]} is missing."
    return f"{path or 'It'} must be {_describe_type(expected)}, not {VALUE_REPR.repr(value)}."


def _describe_type(expected: inspect.Type) -> str:
    match expected:
        case inspect.Metadata(extra_json_schema={"description": description}):
            return description
        case inspect.UnionType():
            return " or ".join(_describe_type(member) for member in expected.types if member != inspect.NoneType())
        case inspect.LiteralType():
            return "one of " + ", ".join(map(str, expected.values))
        case inspect.IntType() | inspect.FloatType():
            is_integer = isinstance(expected, inspect.IntType) or expected.multiple_of == 1
            bounds = (("from", expected.ge), ("to", expected.le))
            limits = "".join(f" {word} {bound:,.10g}" for word, bound in bounds if bound is not None)
            return f"a whole number{limits}" if is_integer else f"a number{limits}"
        case inspect.ListType() | inspect.VarTupleType():
            if isinstance(expected.item_type, inspect.AnyType):
                return "a list"
            return f"a list in which each item is {_describe_type(expected.item_type)}"
        case inspect.StructType():
            return "a record with the fields " + ", ".join(field.name for field in expected.fields)
    return TYPE_PHRASES.get(type(expected), "of another type")
