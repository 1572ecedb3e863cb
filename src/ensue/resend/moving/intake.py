"""Taking in what was read from Resend. It emits no event, undoes no opt-out, and can be repeated."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from ensue.core import records, subjects
from ensue.core.access import Actor
from ensue.core.errors import Invalid, Refused
from ensue.core.identifiers import email_address
from ensue.core.tables import Record
from ensue.definition.problems import InvalidDocument
from ensue.engine.services import Services
from ensue.features.audience import consent, naming, segments, suppressions, topics
from ensue.features.audience.tables import Segment, Topic, TopicChoice
from ensue.resend import automations, contacts, events, origins, properties, templates
from ensue.resend.contacts import Choice, Subscription
from ensue.resend.translation import free_name
from ensue.resend.wire import Json
from ensue.store.transaction import Transaction

T = TypeVar("T", bound=Struct)
Kind = Literal[
    "suppressions",
    "opt-outs",
    "topics",
    "properties",
    "contacts",
    "segments",
    "members",
    "events",
    "templates",
    "automations",
]


class Snag(Struct):
    name: str | None
    message: str


class Taken(Struct):
    copied: int
    unchanged: int
    problems: list[Snag]


class _Person(Struct):
    id: str
    email: str
    first_name: str | None = None
    last_name: str | None = None
    unsubscribed: bool | None = None
    properties: Json | None = None
    topics: list[Choice] = []
    segment_id: str = ""


class _Group(Struct):
    name: str


class _Topic(_Group):
    default_subscription: Subscription
    description: str | None = None
    visibility: str | None = None


def take(tx: Transaction, actor: Actor, services: Services, kind: Kind, items: list[Json]) -> Taken:
    """An item that is refused leaves nothing behind, and does not stop the others."""
    intake = _Intake(tx, replace(actor, is_quiet=True), services)
    for item in items:
        intake.take(kind, item)
    return intake.taken


def _read(item: Json, model: type[T]) -> T:
    """Resend's answers have more fields than its requests may."""
    known = {field.encode_name for field in msgspec.structs.fields(model)}
    try:
        return msgspec.convert({name: item[name] for name in known if item.get(name) is not None}, model)
    except msgspec.ValidationError as error:
        raise Invalid(f"It is not in the form expected: {error}") from error


class _Intake:
    """Each method takes one item, and says whether that changed anything."""

    def __init__(self, tx: Transaction, actor: Actor, services: Services) -> None:
        self.tx, self.actor, self.services, self.keyring = tx, actor, services, services.keyring
        self.taken = Taken(0, 0, [])

    def take(self, kind: Kind, item: Json) -> None:
        takers: dict[Kind, Callable[[Json], bool]] = {
            "suppressions": self._suppression,
            "opt-outs": self._opt_out,
            "topics": self._once("topic", self._topic),
            "properties": self._once("property", self._property),
            "contacts": self._contact,
            "segments": self._once("segment", self._segment),
            "members": self._member,
            "events": self._once("event", self._event),
            "templates": self._once("template", self._template),
            "automations": self._once("automation", self._automation),
        }
        try:
            with self.tx.savepoint():
                is_change = takers[kind](item)
        except (Refused, InvalidDocument) as error:
            self._note(item, str(error))
            return
        self.taken.copied += is_change
        self.taken.unchanged += not is_change

    def _note(self, item: Json, message: str) -> None:
        name = next((str(item[field]) for field in ("email", "name", "key", "id") if item.get(field)), None)
        self.taken.problems.append(Snag(name, message))

    def _once(self, kind: origins.Kind, make: Callable[[Json], str]) -> Callable[[Json], bool]:
        """What has been copied is Ensue's from then on: a later run neither changes it nor brings it back."""

        def take(item: Json) -> bool:
            is_new = origins.lookup(self.tx, self.actor, kind, item.get("id", "")) is None
            if is_new:
                origins.note(self.tx, self.actor, kind, item["id"], make(item))
            return is_new

        return take

    def _suppression(self, item: Json) -> bool:
        email = email_address(item.get("email"))
        origin: suppressions.Origin = item["origin"] if item.get("origin") in ("bounce", "complaint") else "manual"
        before = suppressions.lookup(self.tx, self.keyring, self.actor.workspace_id, email)
        after = suppressions.add(self.tx, self.actor, self.keyring, email, origin)
        return before is None or before.origin != after.origin

    def _opt_out(self, item: Json) -> bool:
        person = _read(item, _Person)
        before = self._known(person)
        contact = before or self._created(person)
        for email in self._addresses(person, contact):
            consent.set_unsubscribed(self.tx, self.actor, self.keyring, email, True)
        return contact is not None and not records.fields_of(contact).get("unsubscribed")

    def _contact(self, item: Json) -> bool:
        person = _read(item, _Person)
        is_change = bool(person.unsubscribed) and self._opt_out(item)
        before = self._known(person)
        contact = before or self._created(person)
        for choice in person.topics:
            for email in self._addresses(person, contact):
                is_change |= self._choose(choice, email)
        if contact is None:
            return is_change
        values = {key: _bare(value) for key, value in (person.properties or {}).items()}
        given = {"first_name": person.first_name, "last_name": person.last_name}
        fields: Json = {name: value for name, value in given.items() if value}
        if values := {key: value for key, value in values.items() if value is not None}:
            fields["properties"] = values
        after = subjects.upsert_contact(self.tx, self.actor, {"id": contact.id, **fields})
        origins.note(self.tx, self.actor, "contact", person.id, contact.id)
        return is_change or before is None or after.version != before.version

    def _known(self, person: _Person) -> Record | None:
        workspace_id = self.actor.workspace_id
        earlier = origins.lookup(self.tx, self.actor, "contact", person.id)
        by_id = self.tx.get(Record, workspace_id, "contact", earlier) if earlier else None
        return by_id or subjects.find_contact(self.tx, workspace_id, email_address(person.email))

    def _created(self, person: _Person) -> Record | None:
        """None for someone who was copied before, and has since been erased."""
        if origins.lookup(self.tx, self.actor, "contact", person.id):
            return None
        contact = subjects.upsert_contact(self.tx, self.actor, {"email": person.email})
        origins.note(self.tx, self.actor, "contact", person.id, contact.id)
        return contact

    def _addresses(self, person: _Person, contact: Record | None) -> list[str]:
        """Two, if it has been changed on one side since an earlier run."""
        own = records.fields_of(contact).get("email") if contact else None
        return sorted({email_address(person.email), *([own] if own else [])})

    def _choose(self, choice: Choice, email: str) -> bool:
        tx, workspace_id, wants_it = self.tx, self.actor.workspace_id, choice.subscription == "opt_in"
        topic = tx.get(Topic, workspace_id, origins.ours(tx, self.actor, "topic", choice.id))
        if topic is None or topics.is_subscribed(tx, self.keyring, topic, email) == wants_it:
            return False
        if wants_it and tx.get(TopicChoice, workspace_id, suppressions.hashed(self.keyring, email), topic.id):
            return False  # they have said no here
        return topics.choose(tx, self.actor, self.keyring, topic, email, wants_it)

    def _member(self, item: Json) -> bool:
        person = _read(item, _Person)
        segment, contact = contacts.find_segment(self.tx, self.actor, person.segment_id), self._known(person)
        return contact is not None and bool(segments.add(self.tx, self.actor, segment, [contact.id]))

    def _segment(self, item: Json) -> str:
        name, namesake = self._placed(Segment, "segment", _read(item, _Group).name)
        return namesake or segments.create(self.tx, self.actor, name).id

    def _topic(self, item: Json) -> str:
        given = _read(item, _Topic)
        name, namesake = self._placed(Topic, "topic", given.name)
        options = {"by_default": given.default_subscription == "opt_in", "is_public": given.visibility == "public"}
        description = " ".join((given.description or "").split()) or None
        return namesake or topics.create(self.tx, self.actor, name, description, **options).id

    def _placed(self, row_type: type[naming.Named], kind: origins.Kind, name: str) -> tuple[str, str | None]:
        """A free name, or the id of ours with that name. Two of Resend's that share a name stay two."""
        rows = {row.name: row.id for row in self.tx.fetch(row_type, [(self.actor.workspace_id,)])}
        name = " ".join(name.split())
        if name in rows and rows[name] not in origins.taken(self.tx, self.actor, kind):
            return name, rows[name]
        return free_name(name, rows), None

    def _property(self, item: Json) -> str:
        wanted = _read(item, properties.NewProperty)
        known = properties.by_key(self.tx, self.actor).get(wanted.key)
        return (known or properties.define(self.tx, self.actor, wanted)).id

    def _event(self, item: Json) -> str:
        wanted = _read(item, events.NewDefinition)
        return (events.named(self.tx, self.actor, wanted.name) or events.define(self.tx, self.actor, wanted)).id

    def _template(self, item: Json) -> str:
        template_id = templates.create(self.tx, self.actor, _read(item, templates.NewResendTemplate))
        if item.get("status") == "published" and item.get("has_unpublished_versions"):
            self._note(
                item, "It has changes that were not published, so it is copied as a draft. Check and publish it."
            )
        elif item.get("status") == "published":
            templates.publish(self.tx, self.actor, template_id)
        return template_id

    def _automation(self, item: Json) -> str:
        wanted = _read(item | {"status": "disabled"}, automations.NewAutomation)
        wanted.steps = [automations.with_own_ids(self.tx, self.actor, step) for step in wanted.steps]
        return automations.create(self.tx, self.actor, self.services, wanted).id


def _bare(value: Any) -> Any:
    """A property is read back as {value, type}."""
    return value["value"] if isinstance(value, dict) and "value" in value else value
