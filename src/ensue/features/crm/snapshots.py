"""Comparing what was read from a CRM with what was last seen. A change's event commits with its snapshot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import Crm, CrmRecord, Stage
from ensue.core import connections, ledger
from ensue.core.events import NewEvent, emit
from ensue.core.happenings import Fields
from ensue.core.tables import Connection, Record
from ensue.features.crm import companies, opportunities
from ensue.features.crm.tables import Creation, CrmPoll, OwnWrite, Snapshot
from ensue.features.crm.values import as_opportunity, is_same
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

_EVENTS = {"hubspot": "hubspot_deal_changed", "salesforce": "salesforce_opportunity_changed"}


@dataclass(frozen=True, slots=True)
class Reading:
    connection: Connection
    crm: Crm
    watched: Sequence[str]
    stages: Sequence[Stage]
    currency: str | None
    tick: int  # the poll's, from before the records were asked for
    records: Sequence[CrmRecord]


def locked_poll(tx: Transaction, connection: Connection) -> CrmPoll:
    poll = tx.get(CrmPoll, connection.workspace_id, connection.name, lock="wait")
    if poll is None:
        raise Fault(f"the connection '{connection.name}' has been removed", "passing")
    return poll


def stored(tx: Transaction, connection: Connection, records: Sequence[CrmRecord]) -> dict[str, Snapshot]:
    rows = tx.fetch(Snapshot, [(connection.workspace_id, connection.name, record.id) for record in records])
    return {row.record_id: row for row in rows}


def differs(snapshot: Snapshot | None, record: CrmRecord, watched: Sequence[str]) -> bool:
    if snapshot is None:
        return True
    is_current = record.modified_at >= snapshot.modified_at
    return is_current and loads_stored(snapshot.fields) != {name: record.fields[name] for name in watched}


def has_changed(snapshot: Snapshot | None, record: CrmRecord) -> bool:
    """A field that is newly watched differs from the snapshot, but has not changed."""
    before = loads_stored(snapshot.fields) if snapshot else {}
    return any(record.fields.get(name, value) != value for name, value in before.items())


def is_news(poll: CrmPoll, record: CrmRecord) -> bool:
    return poll.news_from is not None and record.modified_at >= poll.news_from


def take(tx: Transaction, reading: Reading) -> None:
    """Store what was read, but for records that another reader has stored meanwhile, whose view may be the later."""
    connection = reading.connection
    poll, known = locked_poll(tx, connection), stored(tx, connection, reading.records)
    poll.tick += 1
    taken, snapshots, changes = [], [], {}
    for record in reading.records:
        old = known.get(record.id)
        if old and (old.tick > reading.tick or old.modified_at > record.modified_at):
            continue
        held = {name: record.fields[name] for name in reading.watched}
        before = loads_stored(old.fields) if old else _adopt(tx, reading, record)
        if before is not None:
            if changed := _not_ours(tx, connection, record.id, before, held):
                changes[record.id] = changed, reading.crm.words.stage in changed
        elif is_news(poll, record):
            changes[record.id] = {n: {"before": None, "after": v} for n, v in held.items() if v is not None}, False
        taken.append(record)
        key = connection.workspace_id, connection.name, record.id
        snapshots.append(Snapshot(*key, poll.tick, record.modified_at, dumps(held)))
    tx.upsert([poll])
    tx.upsert(snapshots)
    for record, ours in zip(taken, _mirror(tx, reading, taken), strict=True):
        if record.id in changes:
            emit(tx, _event(connection, record, ours, *changes[record.id]))


def finish_creation(tx: Transaction, connection: Connection, creation: Creation, record_id: str) -> None:
    """Link our opportunity, and its quote, to the record that was made for them."""
    actor, links = connections.actor_of(connection), loads_stored(creation.links)
    known = opportunities.linked_ids(tx, actor.workspace_id, connection.name, [record_id]).get(record_id)
    own = (
        known
        or links.pop("id", None)
        or opportunities.ids_for(tx, actor.workspace_id, connection.name, [record_id])[record_id]
    )
    ledger.put(tx, actor, "opportunity", own, {**links, "integrationID": connection.name, "externalId": record_id})
    if creation.quote_id:
        ledger.put(tx, actor, "quote", creation.quote_id, {"opportunityId": own})
    creation.record_id = record_id
    tx.upsert([creation])


def _adopt(tx: Transaction, reading: Reading, record: CrmRecord) -> dict[str, Any] | None:
    """If we created this record: what we wrote, which then stands for its first snapshot."""
    connection, key = reading.connection, reading.crm.key_of(record)
    creation = tx.get(Creation, connection.workspace_id, connection.name, key) if key else None
    if creation is None or creation.record_id not in (None, record.id):  # a copy carries the key too
        return None
    if creation.record_id is None:
        finish_creation(tx, connection, creation, record.id)
    written = loads_stored(creation.written)
    written.pop(reading.crm.key_holder, None)
    return {name: value for name, value in written.items() if not is_same(value, record.fields.get(name))}


def _not_ours(
    tx: Transaction, connection: Connection, record_id: str, before: Mapping[str, Any], held: Mapping[str, Any]
) -> Fields:
    """Field by field, so that a person's change beside ours is kept. Each value that we wrote excuses one change."""
    changed = {n: {"before": before[n], "after": v} for n, v in held.items() if n in before and before[n] != v}
    for write in tx.fetch(OwnWrite, [(connection.workspace_id, connection.name, record_id)]):
        unseen = loads_stored(write.unseen)
        for name in [name for name in unseen if name in held and is_same(unseen[name], held[name])]:
            changed.pop(name, None)
            del unseen[name]
        write.unseen = dumps(unseen)
        tx.upsert([write])
    return changed


def _mirror(tx: Transaction, reading: Reading, records: Sequence[CrmRecord]) -> list[Fields]:
    """Bring our own opportunities up to date, and give them."""
    connection, workspace_id = reading.connection, reading.connection.workspace_id
    ids = opportunities.ids_for(tx, workspace_id, connection.name, [record.id for record in records])
    rows = tx.fetch(Record, [(workspace_id, "opportunity", own) for own in ids.values()])
    current = {row.id: loads_stored(row.data) for row in rows}
    accounts = companies.accounts_of(tx, connection, {record.company_id for record in records if record.company_id})
    entries = []
    for record in records:
        old = current.get(ids[record.id], {})
        entry = as_opportunity(record.fields, reading.crm.words, reading.stages, reading.currency)
        company, old_company = record.company_id or old.get("externalAccountId"), old.get("externalAccountId")
        kept = old.get("accountId") if old_company in (None, company) else None
        entry |= {"id": ids[record.id], "integrationID": connection.name, "externalId": record.id, "url": record.url}
        entries.append(entry | {"externalAccountId": company, "accountId": accounts.get(company or "", kept)})
    ledger.put_many(tx, connections.actor_of(connection), "opportunity", entries)
    return entries


def _event(connection: Connection, record: CrmRecord, ours: Fields, changed: Fields, entered: bool) -> NewEvent:
    optional = {"recordURL": record.url, "stage": ours["stage"], "stageId": ours["stageId"]}
    payload = {"provider": connection.kind, "integrationID": connection.name, "recordID": record.id}
    whole = {**payload, **{n: v for n, v in optional.items() if v}, "stageEntered": entered, "changedFields": changed}
    name = _EVENTS[connection.kind]
    return NewEvent(connection.workspace_id, name, new_id("evt"), whole, account_id=ours["accountId"])
