"""What hiding rows cannot do alone: under a scope, a record or an event may neither name nor displace a hidden one."""

from collections.abc import Mapping
from typing import Any

from ensue.core.errors import Forbidden, Invalid
from ensue.core.events import NewEvent
from ensue.core.tables import Record
from ensue.language.jsoncodec import loads_stored
from ensue.language.values import to_text
from ensue.store import scope
from ensue.store.transaction import Transaction

_OTHER_SPELLINGS = {
    "customerid": "account",
    "billingcontactid": "contact",
    "basesubscriptionid": "subscription",
    "renewedbyid": "subscription",
    "previouspaymentid": "payment",
}
# Mail and payments find an account that is not stored, too, and such a one is the workspace's.
_MUST_BE_STORED = ("account", "location")


def home(tx: Transaction, what: str, field: str) -> str:
    """The location of something new that names none."""
    location_id = scope.only_location(tx.scope)
    if location_id is None:
        raise Invalid(f"The {what} needs a '{field}', among {scope.describe(tx.scope)}.")
    return location_id


def check_record(tx: Transaction, old: Record | None, new: Record) -> None:
    before, after = loads_stored(old.data) if old else {}, loads_stored(new.data)
    if not scope.holds(tx.scope, new):
        raise Forbidden(f"The {new.kind} '{new.id}' would be outside {scope.describe(tx.scope)}.")
    if old is None:
        _refuse_hidden(tx, (new.workspace_id, new.kind, new.id))
    if new.kind == "contact":  # an id too, since a contact is looked up by any of the three
        for handle in {new.id, new.handle, new.phone} - ({old.id, old.handle, old.phone} if old else set()):
            _refuse_hidden_contact(tx, new.workspace_id, handle)
    check_names(tx, new.workspace_id, {name: value for name, value in after.items() if before.get(name) != value})


def check_names(tx: Transaction, workspace_id: int, fields: Mapping[str, Any]) -> None:
    """Refuse a field such as `invoiceId` or `account_id` that names a record outside the scope."""
    if tx.scope is None:
        return
    kinds = ("contact", *_MUST_BE_STORED, *tx.catalog.records)
    spellings = {kind.replace("_", "") + "id": kind for kind in kinds} | _OTHER_SPELLINGS
    for name, value in fields.items():
        kind = spellings.get(name.replace("_", "").lower())
        if kind and value not in (None, "") and (record_id := to_text(value)).isprintable():
            key = workspace_id, kind, record_id
            if tx.hides(Record, [key]) or (kind in _MUST_BE_STORED and tx.get(Record, *key) is None):
                raise Forbidden(f"'{name}' names no {kind} of {scope.describe(tx.scope)}.")


def place_event(tx: Transaction, event: NewEvent) -> None:
    """Give an event that arises under a scope its location, or refuse it."""
    if tx.scope is None:
        return
    workspace_id = event.workspace_id
    check_names(tx, workspace_id, event.payload)
    check_names(tx, workspace_id, {"accountId": event.account_id, "contact_id": event.contact_id})
    for handle in (event.email, event.phone):
        _refuse_hidden_contact(tx, workspace_id, handle)
    named = [(workspace_id, "account", event.account_id), (workspace_id, "contact", event.contact_id)]
    found = [record for key in named if key[2] for record in tx.fetch(Record, [key])]
    found += tx.fetch(Record, [(workspace_id, "contact", event.email or event.phone or "")], by=_by("handle"))
    found += tx.fetch(Record, [(workspace_id, "contact", event.phone or "")], by=_by("phone"))
    said = event.payload.get("locationId")
    places = [event.location_id, *(record.location_id for record in found), said and to_text(said)]
    event.location_id = next((p for p in places if p in tx.scope), None) or home(tx, "event", "payload.locationId")


def _refuse_hidden_contact(tx: Transaction, workspace_id: int, handle: str | None) -> None:
    for column in ("handle", "phone") if handle else ():
        _refuse_hidden(tx, (workspace_id, "contact", handle or ""), _by(column))


def _refuse_hidden(tx: Transaction, key: tuple[int, str, str], by: tuple[str, ...] | None = None) -> None:
    if tx.hides(Record, [key], by):
        raise Forbidden(f"'{key[2]}' is taken by one of the {key[1]}s outside {scope.describe(tx.scope)}.")


def _by(column: str) -> tuple[str, ...]:
    return "workspace_id", "kind", column
