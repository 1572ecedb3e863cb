"""Contacts, accounts and locations: whom a run is about, and in which time zone."""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import select

from ensue.catalog.fields import Field, describe, problems
from ensue.catalog.record_fields import PROPERTIES, TAG_IDS
from ensue.core import phones, record_fields, records
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.identifiers import email_address, identifier, phone_number, tag_list
from ensue.core.record_fields import Receipt
from ensue.core.tables import Record
from ensue.core.workspaces import workspace
from ensue.language.instants import check_zone
from ensue.store.ids import new_id
from ensue.store.scope import of_location
from ensue.store.transaction import Transaction

_TIMEZONE = Field("timezone", description="An IANA zone, such as Europe/Berlin.", check=check_zone)
CONTACT_FIELDS = (
    Field("id", "any", "Left out, the contact is found by email, or else by phone."),
    Field("email"),
    Field("phone"),
    Field("first_name"),
    Field("last_name"),
    Field("unsubscribed", "boolean", "Opted out of all mail that is not transactional."),
    Field("tags", "array", "Replaces the contact's tags."),
    _TIMEZONE,
    Field("account_id", "any", "The account that the contact belongs to."),
    Field("billing", "boolean", "Make this the account's billing contact."),
    Field("location_id", "any"),
    PROPERTIES,
)
ACCOUNT_FIELDS = (
    Field("name"),
    Field("domain", description="Such as example.com. It links the account to a CRM's company."),
    TAG_IDS,
    Field("billing_details", "object", "What the customer entered in the billing-details form."),
    Field("billing_contact_id", "any"),
    Field("billing_email", description="Sets the billing contact by address, creating it if need be."),
    Field("location_id", "any"),
    PROPERTIES,
)
LOCATION_FIELDS = (Field("name"), _TIMEZONE, PROPERTIES)

_NORMAL_FORMS = {
    "email": email_address,
    "billing_email": email_address,
    "phone": phone_number,
    "tags": tag_list,
    "tagIds": tag_list,
}
_BY_HANDLE = ("workspace_id", "kind", "handle")
_BY_PHONE = ("workspace_id", "kind", "phone")


def checked(kind: str, fields: tuple[Field, ...], given: Mapping[str, Any]) -> dict[str, Any]:
    if found := problems(fields, given, closed=True):
        raise Invalid(f"The {kind} is not valid: {'; '.join(found)}")
    changes = dict(given)
    for name, value in given.items():
        normalise = identifier if name == "id" or name.endswith("_id") else _NORMAL_FORMS.get(name)
        if normalise and value is not None:
            changes[name] = normalise(value, name)
    return changes


def upsert_contact(tx: Transaction, actor: Actor, given: Mapping[str, Any]) -> Record:
    changes = checked("contact", CONTACT_FIELDS, given)
    if changes.get("unsubscribed", False) is None:  # no answer is not a yes
        del changes["unsubscribed"]
    if changes.get("phone"):
        changes["phone"] = phones.in_workspace(tx, actor.workspace_id, changes["phone"])
    contact_id, is_billing = changes.pop("id", None), changes.pop("billing", None)
    email, phone = changes.get("email"), changes.get("phone")
    current = tx.get(Record, actor.workspace_id, "contact", contact_id) if contact_id else None
    if not contact_id and (email or phone):
        current = known_by(tx, actor.workspace_id, email, phone)
    merged = {**(records.fields_of(current) if current else {}), **changes}
    handle = merged.get("email") or merged.get("phone")
    if not handle:
        raise Invalid("A contact needs an 'email' or a 'phone'.")
    contact_id = merged.get("id") or contact_id or new_id("con")
    for other in tx.fetch(Record, [(actor.workspace_id, "contact", handle)], by=_BY_HANDLE):
        if other.id != contact_id:
            raise WrongState(f"'{handle}' already belongs to the contact '{other.id}'.")
    contact = records.upsert(tx, actor, "contact", contact_id, changes)
    if is_billing:
        if contact.account_id is None:
            raise Invalid("A billing contact needs an 'account_id'.")
        records.upsert(tx, actor, "account", contact.account_id, {"billing_contact_id": contact.id})
    return contact


def upsert_account(tx: Transaction, actor: Actor, account_id: str, given: Mapping[str, Any]) -> Record:
    changes = checked("account", ACCOUNT_FIELDS, given)
    if email := changes.pop("billing_email", None):
        if tx.scope is not None:  # there a contact can name only a stored account, and follows it
            account = records.upsert(tx, actor, "account", identifier(account_id, "id"), changes)
            with tx.within(of_location(account.location_id)):
                if find_contact(tx, actor.workspace_id, email) is None:
                    upsert_contact(tx, actor, {"email": email, "account_id": account_id})
        known = find_contact(tx, actor.workspace_id, email)
        contact = known or upsert_contact(tx, actor, {"email": email, "account_id": account_id})
        changes["billing_contact_id"] = contact.id
    elif contact_id := changes.get("billing_contact_id"):
        records.find(tx, actor.workspace_id, "contact", contact_id)
    return records.upsert(tx, actor, "account", identifier(account_id, "id"), changes)


def put_many(
    tx: Transaction, actor: Actor, kind: str, entries: Sequence[Any], as_of: int | None = None
) -> list[Receipt]:
    """Accounts or locations, as `ledger.put_many` does for other kinds."""
    receipts: list[Receipt] = []
    for entry in entries:
        if not isinstance(entry, Mapping):
            raise Invalid(f"Each {kind} must be an object with an 'id', not {describe(entry)}.")
        given = {name: value for name, value in entry.items() if name not in record_fields.NOT_FIELDS}
        record_id = identifier(entry.get("id"), "id")
        when = record_fields.as_of(entry.get("updatedAt"), tx.now) or as_of
        old = tx.get(Record, actor.workspace_id, kind, record_id, lock="wait")
        if old and when is not None and when < (old.as_of or 0):
            receipts.append("stale")
            continue
        new = (upsert_account if kind == "account" else upsert_location)(tx, actor, record_id, given)
        receipts.append("created" if old is None else "unchanged" if new.version == old.version else "changed")
        if when is not None:
            new.as_of = when
            tx.upsert([new], only=("as_of",))
    return receipts


def upsert_location(tx: Transaction, actor: Actor, location_id: str, given: Mapping[str, Any]) -> Record:
    changes = checked("location", LOCATION_FIELDS, given)
    return records.upsert(tx, actor, "location", identifier(location_id, "id"), changes)


def known_by(tx: Transaction, workspace_id: int, email: str | None, phone: str | None) -> Record | None:
    """People share phones, so a phone identifies someone who has an email only where no email is given."""
    if email and (contact := find_contact(tx, workspace_id, email)):
        return contact
    by_phone = find_contact(tx, workspace_id, phone) if phone else None
    return None if email and by_phone and by_phone.handle != by_phone.phone else by_phone


def find_contact(tx: Transaction, workspace_id: int, handle: str) -> Record | None:
    return by_handles(tx, {(workspace_id, handle)}).get((workspace_id, handle))


def with_phone(tx: Transaction, workspace_id: int, phone: str) -> list[Record]:
    """Everyone who has this number, however it was typed."""
    forms = phones.spellings(phone, phones.country_of(tx, workspace_id))
    return sorted(tx.fetch(Record, [(workspace_id, "contact", f) for f in forms], by=_BY_PHONE), key=lambda c: c.id)


def addresses_of(tx: Transaction, contact: Record) -> set[str]:
    """Every email and phone that the contact is known to have had, in each spelling."""
    country = phones.country_of(tx, contact.workspace_id)
    numbers = (phones.spellings(phone, country) for phone in records.past_values(tx, contact, "phone"))
    return records.past_values(tx, contact, "email").union(*numbers)


def named_contact(tx: Transaction, workspace_id: int, name: str) -> Record:
    """The contact with this id, email or phone."""
    found = tx.get(Record, workspace_id, "contact", name) or find_contact(tx, workspace_id, name.strip().lower())
    if found is None:
        raise NotFound(f"There is no contact '{name}'.")
    return found


def by_handles(tx: Transaction, handles: Collection[tuple[int, str]]) -> dict[tuple[int, str], Record]:
    keys = [(workspace_id, "contact", handle) for workspace_id, handle in handles]
    found = _by_phones(tx, [key for key in handles if "@" not in key[1]])
    return found | {(c.workspace_id, c.handle or ""): c for c in tx.fetch(Record, keys, by=_BY_HANDLE)}


def _by_phones(tx: Transaction, typed: Sequence[tuple[int, str]]) -> dict[tuple[int, str], Record]:
    """Of those who share a number: the one who has nothing else, or else the oldest."""
    countries = {workspace_id: phones.country_of(tx, workspace_id) for workspace_id in {key[0] for key in typed}}
    forms = {key: [(key[0], "contact", f) for f in phones.spellings(key[1], countries[key[0]])] for key in typed}
    rows = tx.fetch(Record, {form for own in forms.values() for form in own}, by=_BY_PHONE)
    ranked = sorted(rows, key=lambda c: (c.handle != c.phone, c.id))
    rank = {(c.workspace_id, c.kind, c.phone): n for n, c in reversed(list(enumerate(ranked)))}
    ranks = {key: [rank[form] for form in own if form in rank] for key, own in forms.items()}
    return {key: ranked[min(own)] for key, own in ranks.items() if own}


def ensure_contacts(
    tx: Transaction, wanted: Mapping[tuple[int, str], Mapping[str, Any]]
) -> dict[tuple[int, str], Record]:
    """The contact for each workspace and handle. An unknown one is created with the given fields."""
    found = by_handles(tx, wanted)
    missing = sorted(wanted.keys() - found.keys())  # in one order, so that two transactions cannot deadlock
    drafts = [records.draft(tx, key[0], "contact", new_id("con"), wanted[key]) for key in missing]
    for workspace_id, own in groupby(drafts, lambda draft: draft.workspace_id):
        created = records.create_missing(tx, Actor(workspace_id, "intake"), list(own))
        found |= {(workspace_id, contact.handle or ""): contact for contact in created}
    return found | by_handles(tx, wanted.keys() - found.keys())


def billing_contact(tx: Transaction, workspace_id: int, account_id: str) -> Record | None:
    """The contact chosen for billing, or else the account's only contact."""
    account = tx.get(Record, workspace_id, "account", account_id)
    if account and (chosen := records.fields_of(account).get("billing_contact_id")):
        return tx.get(Record, workspace_id, "contact", chosen)
    query = select(Record.table).filter_by(workspace_id=workspace_id, kind="contact", account_id=account_id)
    contacts = tx.select(Record, query.limit(2))
    return contacts[0] if len(contacts) == 1 else None


def zone(tx: Transaction, workspace_id: int, contact_id: str | None, location_id: str | None) -> str:
    """The contact's zone, else the location's, else the workspace's."""
    for kind, record_id in (("contact", contact_id), ("location", location_id)):
        record = tx.get(Record, workspace_id, kind, record_id) if record_id else None
        if record and (name := records.fields_of(record).get("timezone")):
            return str(name)
    return workspace(tx, workspace_id).timezone
