"""The records that `contact.x`, `account.x` and the like read: the current values of those that the trigger names."""

from collections.abc import Mapping
from typing import Any, Protocol

from ensue.core import ledger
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
    return {**properties, **(_CONTACT_DEFAULTS | {"tags": []} if record.kind == "contact" else {}), **fields}


def read_record(
    tx: Transaction, about: About, kind: str, payload: Mapping[str, Any], *, at_trigger: bool = False
) -> Any:
    """A payload may have a field of the same name. That is read where it is no object, or no such record is stored."""
    named = getattr(about, f"{kind}_id", None) or payload.get(f"{kind}Id") or payload.get(f"{kind}ID")
    if kind in payload and (named is None or not isinstance(payload[kind], dict)):
        return payload[kind]
    if named is None:
        if at_trigger and kind not in ("contact", "account"):
            raise KeyError(kind)  # only a field that this payload lacks
        raise Unavailable(f"the trigger names no {kind}, so '{kind}' cannot be read")
    record_id = to_text(named)
    record = tx.get(Record, about.workspace_id, kind, record_id) if record_id.isprintable() else None
    if record is not None:
        return ledger.views(tx, about.workspace_id, [record])[0] if kind in tx.catalog.records else readable(record)
    if kind in payload:
        return payload[kind]
    if kind == "account":  # an account is a subject whether or not anything is stored about it
        return {"id": record_id, "properties": {}}
    raise Unavailable(f"the {kind} '{record_id}' is not stored", retry=kind != "contact")
