"""Whom a record is about. It may name a contact by address or phone, and then keeps only the contact's id."""

from dataclasses import replace

from ensue.catalog.declarations import RecordKind
from ensue.catalog.record_fields import CONTACT_DETAILS
from ensue.core import records, subjects
from ensue.core.happenings import Fields, Surroundings
from ensue.core.identifiers import email_address, phone_number
from ensue.core.tables import Record

_AS_CONTACT = {"firstName": "first_name", "lastName": "last_name"}
_BEGINNINGS = ("createdAt", "sentAt", "issueDate")
_LATER_DATES = ("scheduledAt", "completedAt", "decidedAt", "expiresAt", "paidDate", "dueDate")


def identify(around: Surroundings, kind: RecordKind, fields: Fields, changes: Fields) -> None:
    tx, actor = around.tx, around.actor
    details = {_AS_CONTACT.get(f.name, f.name): fields.pop(f.name) for f in CONTACT_DETAILS if f.name in fields}
    if changes.get("contactId"):
        contact = records.find(tx, actor.workspace_id, "contact", fields["contactId"])
    elif details.keys() & {"email", "phone"}:
        contact = _found_or_made(around, details, fields)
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


def _found_or_made(around: Surroundings, details: Fields, fields: Fields) -> Record:
    """What is known of a contact is only added to: a record's spelling of a name is no correction."""
    tx, actor, location_id = around.tx, around.actor, fields.get("locationId")
    email = email_address(details["email"]) if "email" in details else None
    phone = phone_number(details["phone"]) if "phone" in details else None
    known = subjects.known_by(tx, actor.workspace_id, email, phone)
    stored = records.fields_of(known) if known else {}
    new = {
        name: value
        for name, value in (details | {"location_id": location_id}).items()
        if value and not stored.get(name)
    }
    if known and not new:
        return known
    # A customer whom history brings is not new, and gets no welcome.
    if not actor.is_quiet and not around.is_news(around.dated(fields, *_BEGINNINGS, by=_LATER_DATES)):
        actor = replace(actor, is_quiet=True)
    return subjects.upsert_contact(tx, actor, new | ({"id": known.id} if known else {}))
