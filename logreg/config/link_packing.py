"""Compression and truncation of a long link, since proxies limit a URL's length: nginx to 8 kB by default."""

import base64
import zlib
from collections.abc import Mapping
from urllib.parse import urlencode

import msgspec

from logreg.config.experiment import SETTINGS
from logreg.config.links import PARAMETER_NAMES, PIN_PARAMETERS, ErrorCallback, ParameterError, ignore_error
from logreg.config.view_settings import PIN_LETTERS
from logreg.formatting import format_list, quote_text

PACKED_PARAMETER = "packed"
OMITTED_PARAMETER = "omitted"  # the comma-separated names of the parameters that did not fit
MAX_QUERY_LENGTH = 7_500  # leaves room for the host and the path, which a Referer header also holds
MAX_PLAIN_QUERY_LENGTH = 2_000
MAX_PLAIN_VALUE_LENGTH = 200  # so that `data`, `lesson` and the sliders' values stay readable
MAX_UNPACKED_BYTES = 512 * 1024


def pack_parameters(parameters: Mapping[str, str]) -> dict[str, str]:
    """Return `parameters` within `MAX_QUERY_LENGTH`. If compression is not enough, some are omitted, pins first."""
    names = sorted(
        (name for name, text in parameters.items() if len(text) > MAX_PLAIN_VALUE_LENGTH),
        key=lambda name: (name in PIN_PARAMETERS, len(parameters[name])),
    )
    remaining = dict(parameters)
    while len(urlencode(packed := _compress_parameters(remaining))) > MAX_QUERY_LENGTH and names:
        del remaining[names.pop()]
        remaining[OMITTED_PARAMETER] = ",".join(name for name in parameters if name not in remaining)
    return packed


def list_omitted_parameters(parameters: Mapping[str, str]) -> list[str]:
    """Return the names that `pack_parameters` omitted, given its result."""
    names = parameters.get(OMITTED_PARAMETER, "").split(",")
    return [name for name in PARAMETER_NAMES if name in names]


def describe_omitted_parameters(parameters: Mapping[str, str]) -> str:
    """Return a warning about what the result of `pack_parameters` lacks, or "" if it is complete."""
    labels = {name: f"pin {letter}" for name, letter in zip(PIN_PARAMETERS, PIN_LETTERS, strict=True)}
    omitted = [labels.get(name) or quote_text(SETTINGS[name].label) for name in list_omitted_parameters(parameters)]
    if not omitted:
        return ""
    return (
        f"The link has no room for {format_list(omitted, len(omitted), quote=False)}. To keep or share everything, "
        "choose Save experiment under Share and save."
    )


def _compress_parameters(parameters: Mapping[str, str]) -> dict[str, str]:
    """Return `parameters`, with the long values in one compressed parameter if the query string would be long.

    They are compressed together, so a painting that several pins share costs little more than one copy.
    """
    long_values = {name: text for name, text in parameters.items() if len(text) > MAX_PLAIN_VALUE_LENGTH}
    if not long_values or len(urlencode(parameters)) <= MAX_PLAIN_QUERY_LENGTH:
        return dict(parameters)
    packed = base64.urlsafe_b64encode(zlib.compress(msgspec.json.encode(long_values), 9), padded=False).decode()
    return {name: text for name, text in parameters.items() if name not in long_values} | {PACKED_PARAMETER: packed}


def unpack_parameters(parameters: Mapping[str, str], on_error: ErrorCallback = ignore_error) -> dict[str, str]:
    """Invert `pack_parameters`. A plain parameter overrides a packed one, and a lost value is reported."""
    for name in list_omitted_parameters(parameters):
        on_error(ParameterError(name, "…", "It was too long for a link. Open the saved experiment instead."))
    plain_values = dict(parameters)
    if (packed := plain_values.pop(PACKED_PARAMETER, None)) is None:
        return plain_values
    try:
        content = zlib.decompressobj().decompress(base64.urlsafe_b64decode(packed, padded=False), MAX_UNPACKED_BYTES)
        return msgspec.json.decode(content, type=dict[str, str]) | plain_values
    except ValueError, zlib.error, msgspec.DecodeError:
        on_error(ParameterError(PACKED_PARAMETER, packed, "It is incomplete or altered. Copy the whole link again."))
        return plain_values
