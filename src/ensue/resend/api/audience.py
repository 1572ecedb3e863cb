"""Segments, topics and suppressions."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ensue.core.access import Actor, Permission
from ensue.core.errors import Invalid, NotFound
from ensue.core.identifiers import identifier
from ensue.features.audience import segments, suppressions, topics
from ensue.features.audience.tables import Segment, Suppression, Topic
from ensue.resend import PREFIX, contacts
from ensue.resend.contacts import Subscription
from ensue.resend.wire import Json, WholeByDefault, Windowed, deleted, ref, time
from ensue.routing.caller import Door
from ensue.routing.router import Router
from ensue.store.transaction import Transaction

router = Router("resend", PREFIX)

Visibility = Literal["public", "private"]
Batch = Annotated[list[str], Meta(min_length=1, max_length=100)]


class SegmentName(Struct, forbid_unknown_fields=True):
    name: str
    id: str | None = None  # clients repeat it


class NewResendTopic(Struct, forbid_unknown_fields=True):
    name: str
    default_subscription: Subscription
    description: str | None = None
    visibility: Visibility = "private"


class ResendTopicChanges(Struct, forbid_unknown_fields=True):
    id: str | None = None
    name: str | None = None
    description: str | None = None
    visibility: Visibility | None = None


class Address(Struct, forbid_unknown_fields=True):
    email: str


class Addresses(Struct, forbid_unknown_fields=True):
    emails: Batch


class AddressesOrIds(Struct, forbid_unknown_fields=True):
    emails: Batch | None = None
    ids: Batch | None = None


@router.post("/segments", Permission.EDIT_RECORDS, status=201, body=SegmentName)
async def create_segment(caller: Door) -> Json:
    return contacts.segment_view(await caller.write(segments.create, (await caller.body(SegmentName)).name))


@router.get("/segments", Permission.READ)
async def list_segments(caller: Door, window: WholeByDefault) -> Json:
    return await window.read(caller, Segment, contacts.segment_view)


@router.get("/segments/{segment}", Permission.READ)
async def get_segment(caller: Door, segment: str) -> Json:
    return contacts.segment_view(await caller.read(contacts.find_segment, segment))


@router.get("/segments/{segment}/contacts", Permission.READ)
async def list_segment_contacts(caller: Door, segment: str, window: WholeByDefault) -> Json:
    return await caller.read(contacts.listed, window, segment)


@router.patch("/segments/{segment}", Permission.EDIT_RECORDS, body=SegmentName)
async def update_segment(caller: Door, segment: str) -> Json:
    name, found = (await caller.body(SegmentName)).name, await caller.read(contacts.find_segment, segment)
    return contacts.segment_view(await caller.write(segments.rename, found.id, name))


@router.delete("/segments/{segment}", Permission.EDIT_RECORDS)
async def delete_segment(caller: Door, segment: str) -> Json:
    found = await caller.read(contacts.find_segment, segment)
    return deleted("segment", (await caller.write(segments.remove, found.id)).id)


@router.post("/topics", Permission.EDIT_RECORDS, status=201, body=NewResendTopic)
async def create_topic(caller: Door) -> Json:
    new = await caller.body(NewResendTopic)
    by_default, is_public = new.default_subscription == "opt_in", new.visibility == "public"
    topic = await caller.write(topics.create, new.name, new.description, by_default=by_default, is_public=is_public)
    return ref("topic", topic.id)


@router.get("/topics", Permission.READ)
async def list_topics(caller: Door, window: Windowed) -> Json:
    return await window.read(caller, Topic, _topic_view)


@router.get("/topics/{topic}", Permission.READ)
async def get_topic(caller: Door, topic: str) -> Json:
    return _topic_view(await caller.read(contacts.find_topic, topic))


@router.patch("/topics/{topic}", Permission.EDIT_RECORDS, body=ResendTopicChanges)
async def update_topic(caller: Door, topic: str) -> Json:
    changes, found = await caller.body(ResendTopicChanges), await caller.read(contacts.find_topic, topic)
    is_public = None if changes.visibility is None else changes.visibility == "public"
    return ref("topic", (await caller.write(topics.update, found.id, changes.name, changes.description, is_public)).id)


@router.delete("/topics/{topic}", Permission.EDIT_RECORDS)
async def delete_topic(caller: Door, topic: str) -> Json:
    found = await caller.read(contacts.find_topic, topic)
    return deleted("topic", (await caller.write(topics.remove, found.id)).id)


@router.post("/suppressions", Permission.EDIT_RECORDS, status=201, body=Address)
async def create_suppression(caller: Door) -> Json:
    email = (await caller.body(Address)).email
    return ref("suppression", (await caller.write(suppressions.add, caller.services.keyring, email)).id)


@router.post("/suppressions/batch/add", Permission.EDIT_RECORDS, status=201, body=Addresses)
async def create_suppressions(caller: Door) -> Json:
    emails, keyring = (await caller.body(Addresses)).emails, caller.services.keyring
    added = await caller.write(lambda tx, actor: [suppressions.add(tx, actor, keyring, email) for email in emails])
    return {"data": [ref("suppression", row.id) for row in added]}


@router.post("/suppressions/batch/remove", Permission.EDIT_RECORDS, body=AddressesOrIds)
async def delete_suppressions(caller: Door) -> Json:
    """One that is not suppressed is left out of the answer."""
    given = await caller.body(AddressesOrIds)
    if (given.emails is None) == (given.ids is None):
        raise Invalid("Give exactly one of 'emails' and 'ids'.")

    def remove(tx: Transaction, actor: Actor) -> list[Json]:
        removed = []
        for name in given.emails or given.ids or ():
            try:
                row = suppressions.remove(tx, actor, caller.services.keyring, identifier(name, "suppression"))
            except NotFound:
                continue
            removed.append(deleted("suppression", row.id))
        return removed

    return {"data": await caller.write(remove)}


@router.get("/suppressions", Permission.READ)
async def list_suppressions(caller: Door, window: Windowed, origin: suppressions.Origin | None = None) -> Json:
    return await window.read(caller, Suppression, _suppression_view, **({"origin": origin} if origin else {}))


@router.get("/suppressions/{suppression:path}", Permission.READ)
async def get_suppression(caller: Door, suppression: str) -> Json:
    return _suppression_view(await caller.read(suppressions.find, caller.services.keyring, suppression))


@router.delete("/suppressions/{suppression:path}", Permission.EDIT_RECORDS)
async def delete_suppression(caller: Door, suppression: str) -> Json:
    return deleted("suppression", (await caller.write(suppressions.remove, caller.services.keyring, suppression)).id)


def _topic_view(row: Topic) -> Json:
    return ref("topic", row.id) | {
        "name": row.name,
        "description": row.description,
        "default_subscription": contacts.subscription(row.is_opt_out),
        "visibility": "public" if row.is_public else "private",
        "created_at": time(row.created_at),
    }


def _suppression_view(row: Suppression) -> Json:
    shown = {"email": row.email, "origin": row.origin, "source_id": row.source_id, "created_at": time(row.created_at)}
    return ref("suppression", row.id) | shown
