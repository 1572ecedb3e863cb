"""Segments: named lists of contacts."""

from collections.abc import Sequence

from ensue.core.access import Actor
from ensue.core.events import announce
from ensue.core.identifiers import identifier
from ensue.core.tables import Record
from ensue.features.audience import naming
from ensue.features.audience.tables import Membership, Segment
from ensue.store.ids import new_id
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction


def find(tx: Transaction, actor: Actor, name: str) -> Segment:
    return naming.find(tx, Segment, actor.workspace_id, name)


def ensure(tx: Transaction, actor: Actor, name: str) -> Segment:
    """The segment with this id or name. A name that is new makes one."""
    if not naming.lookup(tx, Segment, actor.workspace_id, name) and not name.startswith("seg_"):
        tx.insert_new([Segment(actor.workspace_id, new_id("seg"), name, tx.now)])
    return find(tx, actor, name)


def create(tx: Transaction, actor: Actor, name: str) -> Segment:
    return naming.save(tx, Segment(actor.workspace_id, new_id("seg"), identifier(name, "name"), tx.now))


def rename(tx: Transaction, actor: Actor, segment: str, name: str) -> Segment:
    row = find(tx, actor, segment)
    row.name = identifier(name, "name")
    return naming.save(tx, row)


def remove(tx: Transaction, actor: Actor, segment: str) -> Segment:
    row = find(tx, actor, segment)
    tx.delete(Membership, [(row.workspace_id, row.id)])
    tx.delete(Segment, [(row.workspace_id, row.id)])
    return row


def listed(tx: Transaction, actor: Actor, paging: Paging) -> Page[Segment]:
    return page(tx, Segment, ("id",), paging, workspace_id=actor.workspace_id)


def add(tx: Transaction, actor: Actor, segment: Segment, contact_ids: Sequence[str]) -> list[str]:
    """Gives those who were not in it yet."""
    rows = [Membership(segment.workspace_id, segment.id, contact_id, tx.now) for contact_id in sorted(contact_ids)]
    added = [key[2] for key in sorted(tx.insert_new(rows))]
    announce(tx, actor, [("contact.segment_added", contact_id, _payload(segment)) for contact_id in added])
    return added


def drop(tx: Transaction, actor: Actor, segment: Segment, contact_id: str) -> bool:
    key = segment.workspace_id, segment.id, contact_id
    was_member = tx.get(Membership, *key, lock="wait") is not None
    if was_member:
        tx.delete(Membership, [key])
        announce(tx, actor, [("contact.segment_removed", contact_id, _payload(segment))])
    return was_member


def members(tx: Transaction, actor: Actor, segment: str, paging: Paging) -> Page[Record]:
    row = find(tx, actor, segment)
    found = page(tx, Membership, ("contact_id",), paging, workspace_id=row.workspace_id, segment_id=row.id)
    contacts = tx.fetch(Record, [(row.workspace_id, "contact", member.contact_id) for member in found.data])
    return Page(sorted(contacts, key=lambda contact: contact.id, reverse=True), found.next)


def memberships(tx: Transaction, workspace_id: int, contact_ids: Sequence[str]) -> list[Membership]:
    return tx.fetch(Membership, [(workspace_id, each) for each in contact_ids], by=("workspace_id", "contact_id"))


def of_contact(tx: Transaction, actor: Actor, contact_id: str) -> list[Segment]:
    joined = memberships(tx, actor.workspace_id, [contact_id])
    return sorted(tx.fetch(Segment, [(row.workspace_id, row.segment_id) for row in joined]), key=lambda row: row.id)


def _payload(segment: Segment) -> dict[str, str]:
    return {"segmentId": segment.id, "segment": segment.name}
