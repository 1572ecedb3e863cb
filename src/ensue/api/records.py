"""Contacts, accounts and locations."""

from typing import Any

from ensue.catalog.fields import Field
from ensue.core import record_views, subjects
from ensue.core.access import Permission
from ensue.core.record_views import RecordsOfKind, RevisionView, view
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page

router = Router("records")

Fields = dict[str, Any]


def _schema(fields: tuple[Field, ...]) -> Fields:
    def one(field: Field) -> Fields:
        return {"description": field.description} | ({} if field.type == "any" else {"type": [field.type, "null"]})

    return {"type": "object", "properties": {field.name: one(field) for field in fields}, "additionalProperties": False}


@router.post("/contacts", Permission.EDIT_RECORDS, body=_schema(subjects.CONTACT_FIELDS), by_location=True)
async def upsert_contact(caller: Door) -> Fields:
    """Create or change the contact with this id, email or phone. Fields that are left out stay as they are."""
    return view(await caller.write(subjects.upsert_contact, await caller.body(Fields)))


@router.get("/contacts", Permission.READ, by_location=True)
async def list_contacts(caller: Door, paging: Paged, account: str | None = None, search: str = "") -> Page[Fields]:
    """`search` is the start of an email, or of the phone of a contact that has no email."""
    if search.strip():
        return await caller.read(record_views.contacts_from, search, paging, account)
    return await caller.read(record_views.many, "contact", paging, account)


@router.get("/contacts/{contact:path}/revisions", Permission.READ, by_location=True)
async def list_contact_revisions(caller: Door, contact: str, paging: Paged) -> Page[RevisionView]:
    return await caller.read(record_views.revisions, "contact", contact, paging)


@router.get("/contacts/{contact:path}/records", Permission.READ, by_location=True)
async def list_contact_records(caller: Door, contact: str) -> Page[RecordsOfKind]:
    """Up to five of each kind."""
    return Page(await caller.read(record_views.of_customer, "contact", contact), None)


@router.get("/contacts/{contact:path}", Permission.READ, by_location=True)
async def get_contact(caller: Door, contact: str) -> Fields:
    """By id, email or phone."""
    return view(await caller.read(record_views.one, "contact", contact))


@router.put(
    "/accounts/{account_id:path}", Permission.EDIT_RECORDS, body=_schema(subjects.ACCOUNT_FIELDS), by_location=True
)
async def upsert_account(caller: Door, account_id: str) -> Fields:
    return view(await caller.write(subjects.upsert_account, account_id, await caller.body(Fields)))


@router.get("/accounts", Permission.READ, by_location=True)
async def list_accounts(caller: Door, paging: Paged) -> Page[Fields]:
    return await caller.read(record_views.many, "account", paging)


@router.get("/accounts/{account_id:path}/revisions", Permission.READ, by_location=True)
async def list_account_revisions(caller: Door, account_id: str, paging: Paged) -> Page[RevisionView]:
    return await caller.read(record_views.revisions, "account", account_id, paging)


@router.get("/accounts/{account_id:path}/records", Permission.READ, by_location=True)
async def list_account_records(caller: Door, account_id: str) -> Page[RecordsOfKind]:
    """Up to five of each kind."""
    return Page(await caller.read(record_views.of_customer, "account", account_id), None)


@router.get("/accounts/{account_id:path}", Permission.READ, by_location=True)
async def get_account(caller: Door, account_id: str) -> Fields:
    return view(await caller.read(record_views.one, "account", account_id))


@router.put("/locations/{location_id:path}", Permission.EDIT_RECORDS, body=_schema(subjects.LOCATION_FIELDS))
async def upsert_location(caller: Door, location_id: str) -> Fields:
    return view(await caller.write(subjects.upsert_location, location_id, await caller.body(Fields)))


@router.get("/locations", Permission.READ, by_location=True)
async def list_locations(caller: Door, paging: Paged) -> Page[Fields]:
    return await caller.read(record_views.many, "location", paging)
