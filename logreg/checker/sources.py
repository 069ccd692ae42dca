"""What is sent to the subprocess: a path, or definitions that exist only in the caller's memory."""

import inspect
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

lazy import cloudpickle

from logreg.errors import DataError

SUFFIXES = (".py", ".ipynb")

type Source = str | os.PathLike[str] | type | ModuleType


@dataclass(frozen=True)
class PickledDefinitions:
    name: str
    content: bytes  # a dict of functions and classes, pickled by value
    source: str  # "" if it is not available


def prepare_source(source: Source) -> Path | PickledDefinitions:
    """Validate `source`, and convert it for the subprocess. Raises `DataError`."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not os.path.isfile(path):  # noqa: PTH113
            raise DataError(f"{path!s:.200} is not a file.")
        if path.suffix.lower() not in SUFFIXES:
            raise DataError(f"{path} must be a .py or .ipynb file.")
        return path.resolve()
    if inspect.isclass(source):
        return _pickle_definitions(source, {source.__name__: source}, sys.modules.get(source.__module__))
    if inspect.ismodule(source):
        members = inspect.getmembers(source, lambda item: inspect.isfunction(item) or inspect.isclass(item))
        return _pickle_definitions(
            source, {name: item for name, item in members if item.__module__ == source.__name__}, source
        )
    raise DataError(f"source must be a path, a class or a module, not {type(source).__name__}.")


def _pickle_definitions(
    source: type | ModuleType, definitions: dict[str, object], module: ModuleType | None
) -> PickledDefinitions:
    text = source.__doc__ or ""
    with suppress(OSError, TypeError):
        text = inspect.getsource(source)
    # By value, the subprocess neither runs the module's script nor reads a file that has changed since its import.
    is_registered = module is not None and sys.modules.get(module.__name__) is module
    if is_registered:
        cloudpickle.register_pickle_by_value(module)
    try:
        return PickledDefinitions(source.__name__, cloudpickle.dumps(definitions), text)
    except Exception as error:  # pickling runs the hooks of whatever the definitions refer to
        raise DataError(f"{source.__name__} uses a value that cannot be copied to a subprocess: {error}") from error
    finally:
        if is_registered:
            cloudpickle.unregister_pickle_by_value(module)


def read_starter_file() -> str:
    """Return the source of a file with the accepted functions, whose bodies the student writes."""
    return Path(__file__).with_name("starter.txt").read_text("utf-8")
