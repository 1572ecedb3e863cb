"""Contacts, with their segments and topics, in Resend's forms."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from ensue.core import records, subjects
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.core.keyring import Keyring
from ensue.core.tables import Record
from ensue.features.audience import consent, segments, topics
from ensue.features.audience.tables import Membership, Segment, Topic
from ensue.resend import origins, properties
from ensue.resend.wire import Json, Window, ref, time
from ensue.store.transaction import Transaction

Subscription = Literal["opt_in", "opt_out"]


class Choice(Struct):
    id: str
    subscription: Subscription


class SegmentRef(Struct):
    id: str


class ContactFields(Struct, forbid_unknown_fields=True, kw_only=True):
    first_name: str | UnsetType | None = UNSET
    last_name: str | UnsetType | None = UNSET
    unsubscribed: bool | None = None
    properties: Json | None = None
    audience_id: str | None = None  # the older name of a segment


class NewContact(ContactFields, forbid_unknown_fields=True, kw_only=True):
    email: str
    segments: list[SegmentRef | str] | None = None
    topics: list[Choice] | None = None


class ContactChanges(ContactFields, forbid_unknown_fields=True, kw_only=True):
    id: str | None = None  # clients repeat whichever of these is in the path
    email: str | None = None


def find(tx: Transaction, actor: Actor, name: str) -> Record:
    return subjects.named_contact(tx, actor.workspace_id, origins.ours(tx, actor, "contact", name))


def find_segment(tx: Transaction, actor: Actor, name: str) -> Segment:
    return segments.find(tx, actor, origins.ours(tx, actor, "segment", name))


def find_topic(tx: Transaction, actor: Actor, name: str) -> Topic:
    return topics.find(tx, actor, origins.ours(tx, actor, "topic", name))


def create(tx: Transaction, actor: Actor, keyring: Keyring, wanted: NewContact) -> Record:
    """A known address is updated. Sign-up code sends `unsubscribed: false` by habit, so that undoes no opt-out."""
    opt_out = {"unsubscribed": True} if wanted.unsubscribed else {}
    contact = subjects.upsert_contact(tx, actor, {"email": wanted.email, **_fields(tx, actor, wanted), **opt_out})
    choose(tx, actor, keyring, contact.id, wanted.topics or [])
    for segment in [*(wanted.segments or []), *([wanted.audience_id] if wanted.audience_id else [])]:
        join(tx, actor, contact.id, segment if isinstance(segment, str) else segment.id)
    return contact


def update(tx: Transaction, actor: Actor, keyring: Keyring, name: str, changes: ContactChanges) -> Record:
    contact, fields = find(tx, actor, name), _fields(tx, actor, changes)
    if changes.email is not None:
        fields["email"] = changes.email
    if changes.unsubscribed is not None:
        fields["unsubscribed"] = changes.unsubscribed
    contact = subjects.upsert_contact(tx, actor, {"id": contact.id, **fields})
    if changes.unsubscribed is False and (email := records.fields_of(contact).get("email")):
        consent.set_unsubscribed(tx, actor, keyring, email, False)
    return contact


def listed(tx: Transaction, actor: Actor, window: Window, segment: str | None) -> Json:
    workspace_id = actor.workspace_id
    if segment is None:
        return window.answer(window.rows(tx, Record, workspace_id=workspace_id, kind="contact"), _summary)
    segment_id = find_segment(tx, actor, segment).id
    members = window.rows(tx, Membership, by="contact_id", workspace_id=workspace_id, segment_id=segment_id)
    found = tx.fetch(Record, [(workspace_id, "contact", member.contact_id) for member in members])
    return window.cut(list(map(_summary, found)))


def detail(tx: Transaction, actor: Actor, name: str) -> Json:
    contact = find(tx, actor, name)
    values = records.fields_of(contact).get("properties", {})
    return _summary(contact) | {"properties": properties.typed(tx, actor, values)}


def join(tx: Transaction, actor: Actor, name: str, segment_name: str) -> Json:
    contact, segment = find(tx, actor, name), find_segment(tx, actor, segment_name)
    segments.add(tx, actor, segment, [contact.id])
    return _membership(contact, segment)


def leave(tx: Transaction, actor: Actor, name: str, segment_name: str) -> Json:
    contact, segment = find(tx, actor, name), find_segment(tx, actor, segment_name)
    segments.drop(tx, actor, segment, contact.id)
    return _membership(contact, segment) | {"deleted": True}


def segments_of(tx: Transaction, actor: Actor, name: str) -> list[Json]:
    return list(map(segment_view, segments.of_contact(tx, actor, find(tx, actor, name).id)))


def topics_of(tx: Transaction, actor: Actor, keyring: Keyring, name: str) -> list[Json]:
    return [
        {"id": topic.id, "name": topic.name, "description": topic.description, "subscription": subscription(gets_it)}
        for topic, gets_it in topics.of_address(tx, actor, keyring, _address(find(tx, actor, name)))
    ]


def choose(tx: Transaction, actor: Actor, keyring: Keyring, name: str, choices: list[Choice]) -> Record:
    contact = find(tx, actor, name)
    for choice in choices:
        topic = find_topic(tx, actor, choice.id)
        topics.choose(tx, actor, keyring, topic, _address(contact), choice.subscription == "opt_in")
    return contact


def subscription(is_subscribed: bool) -> Subscription:
    return "opt_in" if is_subscribed else "opt_out"


def segment_view(row: Segment) -> Json:
    return ref("segment", row.id) | {"name": row.name, "created_at": time(row.created_at)}


def _fields(tx: Transaction, actor: Actor, given: ContactFields) -> Json:
    names = {"first_name": given.first_name, "last_name": given.last_name}
    fields: Json = {name: value for name, value in names.items() if value is not UNSET}
    if given.properties:
        properties.check(tx, actor, given.properties)
        fields["properties"] = given.properties
    return fields


def _summary(contact: Record) -> Json:
    fields = records.fields_of(contact)
    shown = {name: fields.get(name) for name in ("email", "first_name", "last_name")}
    more = {"unsubscribed": bool(fields.get("unsubscribed")), "created_at": time(contact.created_at)}
    return ref("contact", contact.id) | shown | more


def _membership(contact: Record, segment: Segment) -> Json:
    return ref("contact_segment", segment.id) | {"contact_id": contact.id, "segment_id": segment.id}


def _address(contact: Record) -> str:
    if email := records.fields_of(contact).get("email"):
        return str(email)
    raise Invalid(f"The contact '{contact.id}' has no email address, so it has no topics.")
