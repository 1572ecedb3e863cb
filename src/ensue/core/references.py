"""The records that `contact.x`, `account.x` and the like read: the current values of those that the trigger names."""

from collections.abc import Mapping
from typing import Any, Protocol

from ensue.core.records import fields_of
from ensue.core.tables import Record
from ensue.language.errors import Unavailable
from ensue.language.values import to_text
from ensue.store.transaction import Transaction

_CONTACT_DEFAULTS = {"email": None, "phone": None, "first_name": None, "last_name": None, "unsubscribed": False}


class About(Protocol):
    """An event or a run."""

    workspace_id: int
    contact_id: str | None
    account_id: str | None
    location_id: str | None


def readable(record: Record) -> dict[str, Any]:
    """A record as references see it. A property is also reached by its name alone."""
    fields = fields_of(record)
    properties = fields.setdefault("properties", {})
    return {**properties, **(_CONTACT_DEFAULTS if record.kind == "contact" else {}), **fields}


def named_id(about: About, kind: str, payload: Mapping[str, Any]) -> Any:
    return getattr(about, f"{kind}_id", None) or payload.get(f"{kind}Id") or payload.get(f"{kind}ID")


def read_record(tx: Transaction, about: About, kind: str, payload: Mapping[str, Any]) -> dict[str, Any]:
    named = named_id(about, kind, payload)
    if named is None:
        hint = f" For the payload's own field, write trigger.{kind}." if kind in payload else ""
        raise Unavailable(f"the trigger names no {kind}, so '{kind}' cannot be read.{hint}")
    record_id = to_text(named)
    record = tx.get(Record, about.workspace_id, kind, record_id) if record_id.isprintable() else None
    if record is not None:
        return readable(record)
    if kind == "account":  # an account is a subject whether or not anything is stored about it
        return {"id": record_id, "properties": {}}
    raise Unavailable(f"the {kind} '{record_id}' is not stored", retry=kind != "contact")
