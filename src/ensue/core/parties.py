"""Whom a record is about. It may name a contact by address or phone, and then keeps only the contact's id."""

from ensue.catalog.declarations import RecordKind
from ensue.catalog.record_fields import CONTACT_DETAILS
from ensue.core import records, subjects
from ensue.core.access import Actor
from ensue.core.happenings import Fields
from ensue.core.identifiers import email_address, phone_number
from ensue.core.tables import Record
from ensue.store.transaction import Transaction

_AS_CONTACT = {"firstName": "first_name", "lastName": "last_name"}


def identify(tx: Transaction, actor: Actor, kind: RecordKind, fields: Fields, changes: Fields) -> None:
    details = {_AS_CONTACT.get(f.name, f.name): fields.pop(f.name) for f in CONTACT_DETAILS if f.name in fields}
    if changes.get("contactId"):
        contact = records.find(tx, actor.workspace_id, "contact", fields["contactId"])
    elif details.keys() & {"email", "phone"}:
        contact = _found_or_made(tx, actor, details, fields.get("locationId"))
        fields["contactId"] = contact.id
    else:
        contact = None
    if changes.get("locationId"):
        records.find(tx, actor.workspace_id, "location", fields["locationId"])
    if contact and contact.account_id:
        fields.setdefault("accountId", contact.account_id)
    elif contact and "accountId" not in fields and any(f.name == "accountId" and f.required for f in kind.fields):
        # Billing needs an account, so a person who has none is their own.
        records.upsert(
            tx, actor, "account", contact.id, {"billing_contact_id": contact.id, "location_id": contact.location_id}
        )
        fields["accountId"] = contact.id


def _found_or_made(tx: Transaction, actor: Actor, details: Fields, location_id: str | None) -> Record:
    """What is known of a contact is only added to: a record's spelling of a name is no correction."""
    email = email_address(details["email"]) if "email" in details else None
    phone = phone_number(details["phone"]) if "phone" in details else None
    known = subjects.known_by(tx, actor.workspace_id, email, phone)
    stored = records.fields_of(known) if known else {}
    new = {
        name: value
        for name, value in (details | {"location_id": location_id}).items()
        if value and not stored.get(name)
    }
    return known if known and not new else subjects.upsert_contact(tx, actor, new | ({"id": known.id} if known else {}))
