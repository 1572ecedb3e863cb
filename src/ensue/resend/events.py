"""Event definitions, and an event in Resend's form."""

from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from ensue.catalog.fields import describe
from ensue.core import records
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.events import NewEvent, parse_event
from ensue.core.identifiers import identifier
from ensue.engine.services import Services
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.resend import origins
from ensue.resend.tables import EventDefinition
from ensue.resend.translation import RESERVED_PREFIX
from ensue.resend.wire import Json, ref, time
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

Schema = dict[str, Literal["string", "number", "boolean", "date"]] | None


class NewDefinition(Struct, forbid_unknown_fields=True):
    name: str
    schema: Schema = None


class SentEvent(Struct, forbid_unknown_fields=True):
    event: str
    contact_id: str | None = None
    email: str | None = None
    payload: Json | None = None


def _is_date(value: Any) -> bool:
    try:
        datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return False
    return True


IS_OF_TYPE: dict[str, Callable[[Any], bool]] = {
    "string": lambda value: isinstance(value, str),
    "number": lambda value: type(value) in (int, Decimal),
    "boolean": lambda value: isinstance(value, bool),
    "date": _is_date,
}


def named(tx: Transaction, actor: Actor, name: str) -> EventDefinition | None:
    key = actor.workspace_id, identifier(name, "name")
    return next(iter(tx.fetch(EventDefinition, [key], by=("workspace_id", "name"))), None)


def find(tx: Transaction, actor: Actor, name: str) -> EventDefinition:
    by_id = tx.get(EventDefinition, actor.workspace_id, origins.ours(tx, actor, "event", name))
    if found := by_id or named(tx, actor, name):
        return found
    raise NotFound(f"There is no event '{name}'.")


def define(tx: Transaction, actor: Actor, wanted: NewDefinition) -> EventDefinition:
    name = _own_name(wanted.name, "name")
    row = EventDefinition(actor.workspace_id, new_id("evd"), name, dumps(wanted.schema), tx.now, tx.now)
    if not tx.insert_new([row]):
        raise WrongState(f"There is an event named '{name}' already.")
    return row


def redefine(tx: Transaction, actor: Actor, name: str, schema: Schema) -> EventDefinition:
    row = find(tx, actor, name)
    row.fields, row.updated_at = dumps(schema), tx.now
    tx.upsert([row])
    return row


def remove(tx: Transaction, actor: Actor, name: str) -> EventDefinition:
    row = find(tx, actor, name)
    tx.delete(EventDefinition, [(row.workspace_id, row.id)])
    return row


def view(row: EventDefinition) -> Json:
    times = {"created_at": time(row.created_at), "updated_at": time(row.updated_at)}
    return ref("event", row.id) | {"name": row.name, "schema": loads_stored(row.fields), **times}


def checked(tx: Transaction, actor: Actor, services: Services, sent: SentEvent) -> tuple[NewEvent, str]:
    """The native event, and its contact's address however the contact was named."""
    if (sent.contact_id is None) == (sent.email is None):
        raise Invalid("Give exactly one of 'contact_id' and 'email'.")
    given = {"name": _own_name(sent.event, "event"), "email": sent.email, "payload": sent.payload}
    event = parse_event(given, actor.workspace_id, services.catalog)
    definition = named(tx, actor, event.name)
    for name, kind in (loads_stored(definition.fields) or {}).items() if definition else ():
        if (value := event.payload.get(name)) is not None and not IS_OF_TYPE[kind](value):
            raise Invalid(f"The payload's '{name}' must be a {kind}, not {describe(value)}.")
    if sent.contact_id is None:
        return event, event.email or ""
    contact = records.find(tx, actor.workspace_id, "contact", origins.ours(tx, actor, "contact", sent.contact_id))
    event.contact_id = contact.id
    return event, contact.handle or contact.id


def _own_name(name: str, field: str) -> str:
    if name.startswith(RESERVED_PREFIX):
        raise Invalid(f"Event names that begin with '{RESERVED_PREFIX}' are reserved.")
    return identifier(name, field)
