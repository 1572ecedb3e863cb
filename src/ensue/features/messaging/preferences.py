"""A reader's own choices, made through the link in a mail.

The link carries the address, encrypted, so it needs no stored row and outlives both the message and the contact.
"""

from collections.abc import Collection
from typing import NamedTuple

from ensue.core import links
from ensue.core.access import Actor
from ensue.core.keyring import Keyring
from ensue.core.tables import Record
from ensue.features.audience import consent, topics
from ensue.features.audience.tables import Topic
from ensue.settings import Settings
from ensue.store.transaction import Transaction

PATH = "/unsubscribe/"
_PURPOSE = "unsubscribe"


class Reader(NamedTuple):
    workspace_id: int
    address: str
    contact_id: str | None
    topic_id: str | None  # of the mail that held the link

    @property
    def actor(self) -> Actor:
        return Actor(self.workspace_id, "unsubscribe link")


class Preferences(NamedTuple):
    objection: str | None  # against all mail that is not transactional
    topic: Topic | None  # the link's own
    offered: list[tuple[Topic, bool]]


def token_for(keyring: Keyring, reader: Reader) -> str:
    sealed = keyring.seal(f"{reader.address}\n{reader.contact_id or ''}", _PURPOSE)  # an id can be an address too
    return links.sign(keyring, _PURPOSE, reader.workspace_id, sealed, reader.topic_id or "")


def url_of(settings: Settings, token: str) -> str:
    return links.url(settings, PATH + token)


def reader_of(keyring: Keyring, token: str) -> Reader:
    workspace_id, sealed, topic_id = links.read(keyring, _PURPOSE, token)
    address, contact_id = keyring.open(sealed, _PURPOSE).split("\n")
    return Reader(workspace_id, address, contact_id or None, topic_id or None)


def current(tx: Transaction, keyring: Keyring, reader: Reader) -> Preferences:
    every = topics.of_address(tx, reader.actor, keyring, reader.address)
    offered = [(topic, gets) for topic, gets in every if gets or topic.is_public or topic.id == reader.topic_id]
    own = next((topic for topic, _ in every if topic.id == reader.topic_id), None)
    return Preferences(consent.objection(tx, keyring, reader.workspace_id, reader.address), own, offered)


def leave(tx: Transaction, keyring: Keyring, reader: Reader) -> None:
    """Leave the mail's topic. Where it had none, or that is gone, leave everything."""
    topic = tx.get(Topic, reader.workspace_id, reader.topic_id) if reader.topic_id else None
    if topic is None:
        leave_all(tx, keyring, reader)
    else:
        _leave_topic(tx, keyring, reader, topic)


def leave_all(tx: Transaction, keyring: Keyring, reader: Reader) -> None:
    for address in _addresses(tx, reader):
        consent.set_unsubscribed(tx, reader.actor, keyring, address, True)


def come_back(tx: Transaction, keyring: Keyring, reader: Reader) -> None:
    consent.set_unsubscribed(tx, reader.actor, keyring, reader.address, False)


def choose(tx: Transaction, keyring: Keyring, reader: Reader, shown: Collection[str], ticked: Collection[str]) -> None:
    for topic, gets in current(tx, keyring, reader).offered:
        if topic.id in ticked and not gets:
            topics.choose(tx, reader.actor, keyring, topic, reader.address, True)
        elif topic.id in shown and topic.id not in ticked and gets:
            _leave_topic(tx, keyring, reader, topic)


def _leave_topic(tx: Transaction, keyring: Keyring, reader: Reader, topic: Topic) -> None:
    for address in _addresses(tx, reader):
        topics.choose(tx, reader.actor, keyring, topic, address, False)


def _addresses(tx: Transaction, reader: Reader) -> list[str]:
    """A no also holds for the address that the contact has moved to since. A yes does not."""
    contact = tx.get(Record, reader.workspace_id, "contact", reader.contact_id) if reader.contact_id else None
    moved_to = contact.handle if contact else None
    return sorted({reader.address, moved_to} if moved_to and "@" in moved_to else {reader.address})
