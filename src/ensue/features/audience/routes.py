"""Segments, topics, suppressions, and deleting a contact."""

from typing import Any, Literal

from msgspec import Struct

from ensue.core import record_views, records, subjects
from ensue.core.access import Actor, Permission
from ensue.core.errors import WrongState
from ensue.features.audience import erasure, segments, suppressions, topics
from ensue.features.audience.tables import Segment, Suppression, Topic
from ensue.language.instants import format_instant
from ensue.routing.caller import Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page
from ensue.store.transaction import Transaction

router = Router("audience")

Subscription = Literal["opt_in", "opt_out"]
Visibility = Literal["public", "private"]


class Name(Struct, forbid_unknown_fields=True):
    name: str


class Named(Struct):
    id: str
    name: str


class Done(Struct):
    changed: bool


class NewTopic(Name, forbid_unknown_fields=True):
    description: str | None = None
    default_subscription: Subscription = "opt_in"
    visibility: Visibility = "public"


class TopicChange(Struct, forbid_unknown_fields=True):
    name: str | None = None
    description: str | None = None
    visibility: Visibility | None = None


class TopicView(Named):
    description: str | None
    default_subscription: Subscription
    visibility: Visibility


class Choice(Struct, forbid_unknown_fields=True):
    subscription: Subscription


class ChoiceView(Named):
    subscription: Subscription


class NewSuppression(Struct, forbid_unknown_fields=True):
    email: str
    origin: suppressions.Origin = "manual"


class SuppressionView(Struct):
    id: str
    email: str | None
    origin: str
    created_at: str


def _segment(row: Segment) -> Named:
    return Named(row.id, row.name)


def _subscription(gets_it: bool) -> Subscription:
    return "opt_in" if gets_it else "opt_out"


def _topic(row: Topic) -> TopicView:
    return TopicView(
        row.id, row.name, row.description, _subscription(row.is_opt_out), "public" if row.is_public else "private"
    )


def _suppression(row: Suppression) -> SuppressionView:
    return SuppressionView(row.id, row.email, row.origin, format_instant(row.created_at))


def _contact_id(tx: Transaction, actor: Actor, name: str) -> str:
    return subjects.named_contact(tx, actor.workspace_id, name).id


def _address(tx: Transaction, actor: Actor, name: str) -> str:
    email: str | None = records.fields_of(subjects.named_contact(tx, actor.workspace_id, name)).get("email")
    if email is None:
        raise WrongState("The contact has no email address.")
    return email


@router.post("/segments", Permission.EDIT_RECORDS, status=201, body=Name)
async def create_segment(caller: Door) -> Named:
    return _segment(await caller.write(segments.create, (await caller.body(Name)).name))


@router.get("/segments", Permission.READ)
async def list_segments(caller: Door, paging: Paged) -> Page[Named]:
    return (await caller.read(segments.listed, paging)).map(_segment)


@router.patch("/segments/{segment}", Permission.EDIT_RECORDS, body=Name)
async def rename_segment(caller: Door, segment: str) -> Named:
    return _segment(await caller.write(segments.rename, segment, (await caller.body(Name)).name))


@router.delete("/segments/{segment}", Permission.EDIT_RECORDS)
async def remove_segment(caller: Door, segment: str) -> Named:
    return _segment(await caller.write(segments.remove, segment))


@router.get("/segments/{segment}/contacts", Permission.READ)
async def list_segment_members(caller: Door, segment: str, paging: Paged) -> Page[dict[str, Any]]:
    return (await caller.read(segments.members, segment, paging)).map(record_views.view)


@router.put("/segments/{segment}/contacts/{contact:path}", Permission.EDIT_RECORDS)
async def add_to_segment(caller: Door, segment: str, contact: str) -> Done:
    def add(tx: Transaction, actor: Actor) -> bool:
        return bool(segments.add(tx, actor, segments.find(tx, actor, segment), [_contact_id(tx, actor, contact)]))

    return Done(await caller.write(add))


@router.delete("/segments/{segment}/contacts/{contact:path}", Permission.EDIT_RECORDS)
async def drop_from_segment(caller: Door, segment: str, contact: str) -> Done:
    def drop(tx: Transaction, actor: Actor) -> bool:
        return segments.drop(tx, actor, segments.find(tx, actor, segment), _contact_id(tx, actor, contact))

    return Done(await caller.write(drop))


@router.get("/contacts/{contact:path}/segments", Permission.READ)
async def list_contact_segments(caller: Door, contact: str) -> Page[Named]:
    found = await caller.read(lambda tx, actor: segments.of_contact(tx, actor, _contact_id(tx, actor, contact)))
    return Page(found, None).map(_segment)


@router.post("/topics", Permission.EDIT_RECORDS, status=201, body=NewTopic)
async def create_topic(caller: Door) -> TopicView:
    new = await caller.body(NewTopic)
    options = {"by_default": new.default_subscription == "opt_in", "is_public": new.visibility == "public"}
    return _topic(await caller.write(topics.create, new.name, new.description, **options))


@router.get("/topics", Permission.READ)
async def list_topics(caller: Door, paging: Paged) -> Page[TopicView]:
    return (await caller.read(topics.listed, paging)).map(_topic)


@router.patch("/topics/{topic}", Permission.EDIT_RECORDS, body=TopicChange)
async def update_topic(caller: Door, topic: str) -> TopicView:
    change = await caller.body(TopicChange)
    is_public = None if change.visibility is None else change.visibility == "public"
    return _topic(await caller.write(topics.update, topic, change.name, change.description, is_public))


@router.delete("/topics/{topic}", Permission.EDIT_RECORDS)
async def remove_topic(caller: Door, topic: str) -> TopicView:
    return _topic(await caller.write(topics.remove, topic))


@router.get("/contacts/{contact:path}/topics", Permission.READ)
async def list_contact_topics(caller: Door, contact: str) -> Page[ChoiceView]:
    keyring = caller.services.keyring
    found = await caller.read(lambda tx, actor: topics.of_address(tx, actor, keyring, _address(tx, actor, contact)))
    return Page([ChoiceView(topic.id, topic.name, _subscription(gets_it)) for topic, gets_it in found], None)


@router.put("/contacts/{contact:path}/topics/{topic}", Permission.EDIT_RECORDS, body=Choice)
async def choose_topic(caller: Door, contact: str, topic: str) -> Done:
    subscribed = (await caller.body(Choice)).subscription == "opt_in"

    def choose(tx: Transaction, actor: Actor) -> bool:
        chosen = topics.find(tx, actor, topic)
        return topics.choose(tx, actor, caller.services.keyring, chosen, _address(tx, actor, contact), subscribed)

    return Done(await caller.write(choose))


@router.post("/suppressions", Permission.EDIT_RECORDS, status=201, body=NewSuppression)
async def suppress(caller: Door) -> SuppressionView:
    new = await caller.body(NewSuppression)
    return _suppression(await caller.write(suppressions.add, caller.services.keyring, new.email, new.origin))


@router.get("/suppressions", Permission.READ)
async def list_suppressions(caller: Door, paging: Paged) -> Page[SuppressionView]:
    return (await caller.read(suppressions.listed, paging)).map(_suppression)


@router.delete("/suppressions/{suppression:path}", Permission.EDIT_RECORDS)
async def lift_suppression(caller: Door, suppression: str) -> SuppressionView:
    """By address or id."""
    return _suppression(await caller.write(suppressions.remove, caller.services.keyring, suppression))


@router.delete("/contacts/{contact:path}", Permission.EDIT_RECORDS)
async def delete_contact(caller: Door, contact: str) -> Done:
    """Erase the contact, from history too, and end its runs. Its opt-outs stay, as hashes."""
    await caller.engine.operate(lambda cycle: erasure.erase(cycle, caller.actor, contact))
    return Done(changed=True)
