"""Topics: kinds of mail that a person can take or leave, one by one."""

from msgspec.structs import replace

from ensue.core import subjects
from ensue.core.access import Actor
from ensue.core.events import announce
from ensue.core.identifiers import identifier
from ensue.core.keyring import Keyring
from ensue.features.audience import naming
from ensue.features.audience.suppressions import hashed
from ensue.features.audience.tables import RemovedTopic, Topic, TopicChoice
from ensue.store.ids import new_id
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction


def find(tx: Transaction, actor: Actor, name: str) -> Topic:
    return naming.find(tx, Topic, actor.workspace_id, name)


def create(
    tx: Transaction, actor: Actor, name: str, description: str | None, *, by_default: bool, is_public: bool
) -> Topic:
    """`by_default` says whether those who have not chosen get it. It is fixed, or it could opt them in."""
    name, description = identifier(name, "name"), description and identifier(description, "description")
    removed = tx.get(RemovedTopic, actor.workspace_id, name)
    tx.delete(RemovedTopic, [(actor.workspace_id, name)])
    return naming.save(
        tx,
        Topic(
            actor.workspace_id,
            removed.id if removed else new_id("top"),
            name,
            description,
            by_default,
            is_public,
            tx.now,
        ),
    )


def update(
    tx: Transaction, actor: Actor, topic: str, name: str | None, description: str | None, is_public: bool | None
) -> Topic:
    row = find(tx, actor, topic)
    row.name = row.name if name is None else identifier(name, "name")
    row.description = row.description if description is None else description and identifier(description, "description")
    row.is_public = row.is_public if is_public is None else is_public
    return naming.save(tx, row)


def remove(tx: Transaction, actor: Actor, topic: str) -> Topic:
    row = find(tx, actor, topic)
    tx.delete(Topic, [(row.workspace_id, row.id)])
    tx.upsert([RemovedTopic(row.workspace_id, row.name, row.id)])
    return row


def listed(tx: Transaction, actor: Actor, paging: Paging) -> Page[Topic]:
    return page(tx, Topic, ("id",), paging, workspace_id=actor.workspace_id)


def is_subscribed(tx: Transaction, keyring: Keyring, topic: Topic, email: str) -> bool:
    choice = tx.get(TopicChoice, topic.workspace_id, hashed(keyring, email), topic.id)
    return choice.subscribed if choice else topic.is_opt_out


def of_address(tx: Transaction, actor: Actor, keyring: Keyring, email: str) -> list[tuple[Topic, bool]]:
    """Every topic, and whether this address gets it."""
    chosen = {
        row.topic_id: row.subscribed for row in tx.fetch(TopicChoice, [(actor.workspace_id, hashed(keyring, email))])
    }
    every = sorted(tx.fetch(Topic, [(actor.workspace_id,)]), key=lambda topic: topic.id)
    return [(topic, chosen.get(topic.id, topic.is_opt_out)) for topic in every]


def choose(tx: Transaction, actor: Actor, keyring: Keyring, topic: Topic, email: str, subscribed: bool) -> bool:
    """Says whether that changed what the address gets."""
    is_change = is_subscribed(tx, keyring, topic, email) != subscribed
    tx.upsert([TopicChoice(topic.workspace_id, hashed(keyring, email), topic.id, subscribed, tx.now)])
    if is_change and (contact := subjects.find_contact(tx, topic.workspace_id, email)):
        payload = {"topicId": topic.id, "topic": topic.name, "subscribed": subscribed}
        announce(tx, actor, [("contact.topic_changed", contact.id, payload)])
    return is_change


def carry_over(tx: Transaction, keyring: Keyring, workspace_id: int, old: str, new: str) -> None:
    """Give a new address the choices of the old. A no on either side wins."""
    chosen = [
        replace(row, address=hashed(keyring, new))
        for row in tx.fetch(TopicChoice, [(workspace_id, hashed(keyring, old))])
    ]
    tx.upsert([choice for choice in chosen if not choice.subscribed])
    tx.insert_new([choice for choice in chosen if choice.subscribed])
