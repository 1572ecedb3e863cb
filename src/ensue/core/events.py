"""An event on its way in: what a sender may say, and the checks on it."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ensue.catalog.declarations import Catalog
from ensue.catalog.fields import describe, problems
from ensue.core.access import Actor
from ensue.core.errors import Invalid, Refused, TooLarge
from ensue.core.identifiers import email_address, identifier, phone_number
from ensue.language.errors import suggest
from ensue.language.jsoncodec import dumps
from ensue.store.ids import new_id, next_rank
from ensue.store.scope import only_location
from ensue.store.tables import Timer
from ensue.store.transaction import Transaction

MAX_EVENT_BYTES = 1024 * 1024
MAX_BATCH_BYTES = 10 * 1024 * 1024
MAX_BATCH_EVENTS = 1000

_FIELDS = frozenset({"name", "id", "email", "phone", "contact_id", "payload"})
_ACCOUNT_FIELDS = ("accountId", "accountID", "customerId")


class NewEvent(Struct, omit_defaults=True):
    workspace_id: int
    name: str
    id: str
    payload: dict[str, Any]
    email: str | None = None
    phone: str | None = None
    contact_id: str | None = None
    account_id: str | None = None
    location_id: str | None = None  # where it is not that of its subject
    cause: str | None = None
    depth: int = 0
    only: tuple[str, str] | None = None  # the automation and trigger that it is for, where it is not for all
    keys: list[str] = []  # correlation keys of its own, beside those of its subject and payload
    if_heard: bool = False  # it is stored only if some automation starts on it or listens for it


def parse_event(given: Any, workspace_id: int, catalog: Catalog, *, is_sample: bool = False) -> NewEvent:
    if not isinstance(given, dict):
        raise Invalid(f"An event must be an object with a 'name', not {describe(given)}.")
    if not _FIELDS.issuperset(given):
        unknown = next(name for name in given if name not in _FIELDS)
        hint = suggest(unknown, _FIELDS) or " Your own data goes inside 'payload'."
        raise Invalid(f"An event has no field {describe(unknown)}.{hint}")
    if given.get("name") is None:
        raise Invalid("An event needs a 'name'.")
    name = identifier(given["name"], "name")
    payload = {} if given.get("payload") is None else given["payload"]
    if not isinstance(payload, dict):
        raise Invalid(f"'payload' must be an object, not {describe(payload)}.")
    declared = catalog.events.get(name)
    if declared and declared.instead and not is_sample:
        raise Invalid(f"'{name}' cannot be posted. {declared.instead}")
    if declared and not declared.is_open and (found := problems(declared.payload, payload)):
        raise Invalid(f"The payload of '{name}' is not valid: {'; '.join(found)}")
    event_id = new_id("evt") if given.get("id") is None else identifier(given["id"], "id")
    event = NewEvent(workspace_id, name, event_id, payload, account_id=account_named(payload))
    if given.get("email") is not None:
        event.email = email_address(given["email"])
    if given.get("phone") is not None:
        event.phone = phone_number(given["phone"])
    if given.get("contact_id") is not None:
        event.contact_id = identifier(given["contact_id"], "contact_id")
    return event


def account_named(payload: dict[str, Any]) -> str | None:
    for field in _ACCOUNT_FIELDS:
        if payload.get(field) not in (None, ""):
            return identifier(payload[field], f"payload.{field}")
    return None


def check_size(given: Any) -> None:
    if len(dumps(given).encode()) > MAX_EVENT_BYTES:
        raise TooLarge("The event is larger than the limit of 1 MB.")


def parse_batch(given: Any, workspace_id: int, catalog: Catalog) -> list[NewEvent]:
    if not isinstance(given, list):
        raise Invalid(f"A batch must be a list of events, not {describe(given)}.")
    if len(given) > MAX_BATCH_EVENTS:
        raise TooLarge(f"The batch has {len(given):,} events; the limit is {MAX_BATCH_EVENTS:,}.")
    events = []
    for number, entry in enumerate(given, 1):
        try:
            check_size(entry)
            events.append(parse_event(entry, workspace_id, catalog))
        except Refused as error:
            raise type(error)(f"Event {number} of the batch: {error} Nothing in the batch was stored.") from error
    return events


def emit(tx: Transaction, *events: NewEvent) -> None:
    """Commit events with the change that caused them. The next transactions take such events in first, in order."""
    tx.insert([_outgoing(tx, event) for event in events])


def announce(
    tx: Transaction,
    actor: Actor,
    changes: Sequence[tuple[str, str | None, dict[str, Any]]],
    account_id: str | None = None,
) -> None:
    """Emit built-in events about contacts, each given as its name, the contact's id and its payload."""
    rows = []
    for name, contact_id, payload in () if actor.is_quiet else changes:
        event = NewEvent(actor.workspace_id, name, new_id("evt"), {"contactId": contact_id, **payload}, if_heard=True)
        event.contact_id, event.cause, event.depth = contact_id, actor.name if actor.depth else None, actor.depth
        event.account_id = account_id
        rows.append(_outgoing(tx, event))
    tx.insert(rows)


def _outgoing(tx: Transaction, event: NewEvent) -> Timer:
    event.location_id = event.location_id or only_location(tx.scope)
    return Timer(event.workspace_id, new_id("emit"), tx.now, next_rank(), "event", dumps(event))
