"""Contacts, their segments and topics, and the definitions of their properties."""

from typing import Any

import msgspec
from msgspec import Struct

from ensue.core.access import Permission
from ensue.core.errors import Invalid
from ensue.features.audience import erasure
from ensue.resend import PREFIX, contacts, properties
from ensue.resend.contacts import Choice, ContactChanges, NewContact
from ensue.resend.properties import NewProperty
from ensue.resend.tables import PropertyDefinition
from ensue.resend.wire import Json, WholeByDefault, Windowed, deleted, ref
from ensue.routing.caller import Door
from ensue.routing.router import Router

router = Router("resend", PREFIX)


class PropertyChanges(Struct, forbid_unknown_fields=True):
    fallback_value: Any
    id: str | None = None  # clients repeat it


@router.post("/contacts", Permission.EDIT_RECORDS, status=201, body=NewContact)
async def create_contact(caller: Door) -> Json:
    contact = await caller.write(contacts.create, caller.services.keyring, await caller.body(NewContact))
    return ref("contact", contact.id)


@router.get("/contacts", Permission.READ)
async def list_contacts(caller: Door, window: WholeByDefault, segment_id: str | None = None) -> Json:
    return await caller.read(contacts.listed, window, segment_id)


@router.get("/contacts/{contact:path}/segments", Permission.READ)
async def list_contact_segments(caller: Door, contact: str, window: WholeByDefault) -> Json:
    return window.cut(await caller.read(contacts.segments_of, contact))


@router.post("/contacts/{contact:path}/segments/{segment}", Permission.EDIT_RECORDS)
async def add_contact_to_segment(caller: Door, contact: str, segment: str) -> Json:
    return await caller.write(contacts.join, contact, segment)


@router.delete("/contacts/{contact:path}/segments/{segment}", Permission.EDIT_RECORDS)
async def remove_contact_from_segment(caller: Door, contact: str, segment: str) -> Json:
    return await caller.write(contacts.leave, contact, segment)


@router.get("/contacts/{contact:path}/topics", Permission.READ)
async def list_contact_topics(caller: Door, contact: str, window: WholeByDefault) -> Json:
    return window.cut(await caller.read(contacts.topics_of, caller.services.keyring, contact))


@router.patch("/contacts/{contact:path}/topics", Permission.EDIT_RECORDS, body=list[Choice])
async def update_contact_topics(caller: Door, contact: str) -> Json:
    """The list may also be given as `topics` in an object."""
    given = await caller.json()
    try:
        choices = msgspec.convert(given.get("topics") if isinstance(given, dict) else given, list[Choice])
    except msgspec.ValidationError as error:
        raise Invalid(f"The topics are not valid: {error}") from error
    found = await caller.write(contacts.choose, caller.services.keyring, contact, choices)
    return ref("contact_topics", found.id) | {"contact_id": found.id, "topics": choices}


@router.get("/contacts/{contact:path}", Permission.READ)
async def get_contact(caller: Door, contact: str) -> Json:
    return await caller.read(contacts.detail, contact)


@router.patch("/contacts/{contact:path}", Permission.EDIT_RECORDS, body=ContactChanges)
async def update_contact(caller: Door, contact: str) -> Json:
    changes = await caller.body(ContactChanges)
    return ref("contact", (await caller.write(contacts.update, caller.services.keyring, contact, changes)).id)


@router.delete("/contacts/{contact:path}", Permission.EDIT_RECORDS)
async def delete_contact(caller: Door, contact: str) -> Json:
    """Erase the contact, from history too."""
    contact_id = (await caller.read(contacts.find, contact)).id
    await caller.engine.operate(lambda cycle: erasure.erase(cycle, caller.actor, contact_id))
    return deleted("contact", contact_id) | {"contact": contact_id}


@router.post("/audiences/{segment}/contacts", Permission.EDIT_RECORDS, status=201, body=NewContact)
async def create_audience_contact(caller: Door, segment: str) -> Json:
    wanted = msgspec.structs.replace(await caller.body(NewContact), audience_id=segment)
    return ref("contact", (await caller.write(contacts.create, caller.services.keyring, wanted)).id)


@router.get("/audiences/{segment}/contacts", Permission.READ)
async def list_audience_contacts(caller: Door, segment: str, window: WholeByDefault) -> Json:
    return await caller.read(contacts.listed, window, segment)


@router.get("/audiences/{segment}/contacts/{contact:path}", Permission.READ)
async def get_audience_contact(caller: Door, segment: str, contact: str) -> Json:
    return await get_contact(caller, contact)


@router.patch("/audiences/{segment}/contacts/{contact:path}", Permission.EDIT_RECORDS, body=ContactChanges)
async def update_audience_contact(caller: Door, segment: str, contact: str) -> Json:
    return await update_contact(caller, contact)


@router.delete("/audiences/{segment}/contacts/{contact:path}", Permission.EDIT_RECORDS)
async def delete_audience_contact(caller: Door, segment: str, contact: str) -> Json:
    """Take the contact out of this segment only."""
    contact_id = (await caller.write(contacts.leave, contact, segment))["contact_id"]
    return deleted("contact", contact_id) | {"contact": contact_id}


@router.post("/contact-properties", Permission.EDIT_RECORDS, status=201, body=NewProperty)
async def create_property(caller: Door) -> Json:
    return ref("contact_property", (await caller.write(properties.define, await caller.body(NewProperty))).id)


@router.get("/contact-properties", Permission.READ)
async def list_properties(caller: Door, window: Windowed) -> Json:
    return await window.read(caller, PropertyDefinition, properties.view)


@router.get("/contact-properties/{property_id}", Permission.READ)
async def get_property(caller: Door, property_id: str) -> Json:
    return properties.view(await caller.read(properties.find, property_id))


@router.patch("/contact-properties/{property_id}", Permission.EDIT_RECORDS, body=PropertyChanges)
async def update_property(caller: Door, property_id: str) -> Json:
    fallback = (await caller.body(PropertyChanges)).fallback_value
    return ref("contact_property", (await caller.write(properties.set_fallback, property_id, fallback)).id)


@router.delete("/contact-properties/{property_id}", Permission.EDIT_RECORDS)
async def delete_property(caller: Door, property_id: str) -> Json:
    """Contacts keep their values."""
    return deleted("contact_property", (await caller.write(properties.remove, property_id)).id)
