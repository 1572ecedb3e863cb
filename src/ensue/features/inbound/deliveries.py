"""Turning what arrived into an event for one trigger."""

from hashlib import sha256
from typing import Any

from ensue.core.events import NewEvent, account_named
from ensue.core.identifiers import email_address
from ensue.machine.correlation import value_at
from ensue.store.ids import new_id

_LONGEST_PLAIN_KEY = 100


def delivery(
    workspace_id: int,
    only: tuple[str, str],
    name: str,
    payload: dict[str, Any],
    *,
    key: str | None = None,
    email_path: str | None = None,
) -> NewEvent:
    """`only` is the automation's id and the trigger's key. Deliveries to it with the same `key` count once."""
    if key and (len(key) > _LONGEST_PLAIN_KEY or not key.isprintable()):
        key = sha256(key.encode()).hexdigest()
    event_id = ":".join((*only, key or new_id("evt")))
    event = NewEvent(workspace_id, name, event_id, payload, account_id=account_named(payload), only=only)
    if email_path and (address := at_path(payload, email_path)) not in (None, ""):
        event.email = email_address(address, email_path)
    return event


def at_path(data: Any, path: str) -> Any:
    return value_at(data, path.split("."))


def id_at(data: Any, path: str) -> str | None:
    """The id at this path as text, if text or a number is there."""
    value = at_path(data, path)
    return None if value in (None, "") or isinstance(value, dict | list | bool) else str(value)
