"""Whose a message or call is. One that cannot be placed is stored as `rejected`, with the reason."""

from ensue.catalog.outcomes import Fault
from ensue.core import phones, records, subjects
from ensue.core.errors import Invalid
from ensue.core.happenings import Fields, Surroundings
from ensue.core.identifiers import email_address, phone_number
from ensue.core.tables import Record
from ensue.features.fieldwork.texting import settings, stops
from ensue.outbound.mailboxes import parse_mailbox

_CLAIMS = {"channel", "direction", "from", "to", "verified", "contactId", "locationId"}


class _Rejected(Exception):
    pass


def complete(around: Surroundings, fields: Fields, changes: Fields) -> None:
    if "status" in fields and _CLAIMS.isdisjoint(changes):
        return
    if changes.get("locationId"):
        records.find(around.tx, around.actor.workspace_id, "location", fields["locationId"])
    is_inbound = fields.get("direction") != "outbound"
    is_text = is_inbound and fields.get("channel") == "sms"
    word = fields.get("keyword") or stops.keyword(fields.get("body", "")) if is_text else None
    claimed = fields.pop("contactId", None)
    for name in ("accountId", "reason"):
        fields.pop(name, None)
    try:
        address = _address(around, fields, "from" if is_inbound else "to")
        if is_inbound and fields.get("verified") is not True:
            raise _Rejected(fields.get("doubt") or "its sender is not verified: 'verified' is not true")
        contact = _contact(around, fields, address, claimed, may_be_lead=is_inbound and word is None)
    except _Rejected as rejection:
        fields["status"], fields["reason"] = word or "rejected", str(rejection)
        return
    fields["status"], fields["contactId"] = word or ("received" if is_inbound else "sent"), contact.id
    if contact.account_id:
        fields["accountId"] = contact.account_id


def view(around: Surroundings, fields: Fields) -> None:
    fields.update({"reason": None, "accountId": None, "isNewCustomer": False} | fields)


def _address(around: Surroundings, fields: Fields, name: str) -> str:
    """Also brings the field to its one form."""
    if not fields.get(name):
        raise _Rejected(f"it has no '{name}'")
    try:
        if fields.get("channel") == "email":
            address = email_address(parse_mailbox(fields[name]).address, name)
        else:
            address = phones.normal(phone_number(fields[name], name), around.once(phones.country_of))
    except (Invalid, Fault) as error:
        raise _Rejected(str(error)) from None
    fields[name] = address
    return address


def _contact(around: Surroundings, fields: Fields, address: str, claimed: str | None, *, may_be_lead: bool) -> Record:
    tx, workspace_id, location_id = around.tx, around.actor.workspace_id, fields.get("locationId")
    if "@" in address:
        holders = [found] if (found := subjects.find_contact(tx, workspace_id, address)) else []
    else:
        holders = subjects.with_phone(tx, workspace_id, address)
    if claimed and not (holders := [holder for holder in holders if holder.id == claimed]):
        raise _Rejected(f"there is no contact '{claimed}' who has {address}")
    if not holders:
        if may_be_lead and _wants_lead(around, fields, address):
            fields["isNewCustomer"] = True
            return subjects.upsert_contact(tx, around.actor, {"phone": address, "location_id": location_id})
        is_unsure = "@" not in address and around.once(phones.country_of) is None
        hint = ". Numbers without a country code match only once the workspace has a phone_country"
        raise _Rejected(f"no contact has {address}{hint if is_unsure else ''}")
    here = [holder for holder in holders if location_id is None or _location(around, holder) in (None, location_id)]
    if not here:
        raise _Rejected(f"the contact who has {address} is not of the location '{location_id}'")
    if len(here) > 1:
        raise _Rejected(f"{len(here)} contacts have {address}. Give 'contactId' to say which")
    return here[0]


def _location(around: Surroundings, contact: Record) -> str | None:
    return around.location({"contactId": contact.id, "accountId": contact.account_id})


def _wants_lead(around: Surroundings, fields: Fields, address: str) -> bool:
    """History that is being loaded makes none."""
    return (
        around.once(settings.of).leads_from_unknown_numbers
        and phones.is_whole(address)
        and not around.actor.is_quiet
        and around.is_news(around.instant(fields, "createdAt"))
    )
