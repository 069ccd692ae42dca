"""Mounting of the components that send numbered changes, which `experiment/reducer.py` applies."""

from collections.abc import Callable
from typing import Any

from logreg.experiment.reducer import EventHandler
from logreg.ui.session import apply_pending_changes, get_session


def get_last_change_number() -> int:
    """Return the number of the last change applied, which acknowledges it and all earlier ones."""
    return get_session().input.last_change_number


def mount_component(component: Callable[..., None], key: str, data: dict[str, Any], **handlers: EventHandler) -> None:
    """Mount `component`, and register `handlers` by the types of event that it emits."""
    get_session().event_handlers.setdefault(key, {}).update(handlers)
    component(
        key=key,
        data=data | {"key": key, "acknowledged": get_last_change_number()},
        on_changes_change=apply_pending_changes,
    )
