"""Definitions of contact properties. A contact may also hold properties that have none."""

from typing import Any, Literal

from msgspec import Struct

from ensue.catalog.fields import describe
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.identifiers import identifier
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.resend import origins
from ensue.resend.events import IS_OF_TYPE
from ensue.resend.tables import PropertyDefinition
from ensue.resend.wire import Json, ref, time
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction


class NewProperty(Struct, forbid_unknown_fields=True):
    key: str
    type: Literal["string", "number", "boolean"]
    fallback_value: Any = None


def by_key(tx: Transaction, actor: Actor) -> dict[str, PropertyDefinition]:
    return {row.key: row for row in tx.fetch(PropertyDefinition, [(actor.workspace_id,)])}


def find(tx: Transaction, actor: Actor, property_id: str) -> PropertyDefinition:
    found = tx.get(PropertyDefinition, actor.workspace_id, origins.ours(tx, actor, "property", property_id))
    if found is None:
        raise NotFound(f"There is no contact property '{property_id}'.")
    return found


def define(tx: Transaction, actor: Actor, wanted: NewProperty) -> PropertyDefinition:
    _check_type("fallback_value", wanted.type, wanted.fallback_value)
    key, fallback = identifier(wanted.key, "key"), dumps(wanted.fallback_value)
    row = PropertyDefinition(actor.workspace_id, new_id("prop"), key, wanted.type, fallback, tx.now)
    if not tx.insert_new([row]):
        raise WrongState(f"There is a contact property '{key}' already.")
    return row


def set_fallback(tx: Transaction, actor: Actor, property_id: str, fallback: Any) -> PropertyDefinition:
    row = find(tx, actor, property_id)
    _check_type("fallback_value", row.type, fallback)
    row.fallback = dumps(fallback)
    tx.upsert([row])
    return row


def remove(tx: Transaction, actor: Actor, property_id: str) -> PropertyDefinition:
    row = find(tx, actor, property_id)
    tx.delete(PropertyDefinition, [(row.workspace_id, row.id)])
    return row


def view(row: PropertyDefinition) -> Json:
    shown = {"key": row.key, "type": row.type, "fallback_value": loads_stored(row.fallback)}
    return ref("contact_property", row.id) | shown | {"created_at": time(row.created_at)}


def check(tx: Transaction, actor: Actor, values: Json) -> None:
    for key, definition in by_key(tx, actor).items():
        _check_type(f"properties.{key}", definition.type, values.get(key))


def typed(tx: Transaction, actor: Actor, values: Json) -> Json:
    """As they are read back: each with its type, and the fallback where a contact has no value."""
    fallbacks = {key: loads_stored(row.fallback) for key, row in by_key(tx, actor).items()}
    present = {key: value for key, value in (fallbacks | values).items() if value is not None}
    return {key: {"value": value, "type": _type_of(value)} for key, value in present.items()}


def _type_of(value: Any) -> str:
    other = "list" if isinstance(value, list) else "object"
    return next((kind for kind, is_one in IS_OF_TYPE.items() if is_one(value)), other)


def _check_type(name: str, kind: str, value: Any) -> None:
    if value is not None and not IS_OF_TYPE[kind](value):
        raise Invalid(f"'{name}' must be a {kind}, not {describe(value)}.")
