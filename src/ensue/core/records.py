"""Records, which change only through one versioned write that keeps every revision."""

from collections.abc import Mapping, Sequence
from typing import Any

from ensue.core.access import Actor
from ensue.core.errors import NotFound, TooLarge
from ensue.core.tables import Record, Revision
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.dialect import Conflict
from ensue.store.transaction import Transaction

MAX_RECORD_BYTES = 1_000_000


def fields_of(record: Record) -> dict[str, Any]:
    return {"id": record.id, **loads_stored(record.data)}


def find(tx: Transaction, workspace_id: int, kind: str, record_id: str) -> Record:
    found = tx.get(Record, workspace_id, kind, record_id)
    if found is None:
        raise NotFound(f"There is no {kind} '{record_id}'.")
    return found


def draft(tx: Transaction, workspace_id: int, kind: str, record_id: str, data: Mapping[str, Any]) -> Record:
    text = dumps(data)
    if len(text) > MAX_RECORD_BYTES:
        raise TooLarge(f"The {kind} '{record_id}' would be larger than the limit of 1 MB.")
    phone = data.get("phone") if kind == "contact" else None
    handle = (data.get("email") or phone) if kind == "contact" else None
    links = data.get("account_id"), data.get("location_id")
    return Record(workspace_id, kind, record_id, 1, handle, phone, *links, tx.now, tx.now, text)


def create_missing(tx: Transaction, actor_name: str, drafts: Sequence[Record]) -> list[Record]:
    """Store the drafts whose id and handle are both free, and give those."""
    stored = tx.insert_new(drafts)
    created = [record for record in drafts if (record.workspace_id, record.kind, record.id) in stored]
    _keep_revisions(tx, actor_name, created)
    return created


def upsert(tx: Transaction, actor: Actor, kind: str, record_id: str, changes: Mapping[str, Any]) -> Record:
    """Apply changes: null removes a field, and `properties` are merged one by one. No change makes no revision."""
    current = tx.get(Record, actor.workspace_id, kind, record_id, lock="wait")
    before = loads_stored(current.data) if current else {}
    after = _merged(before, changes)
    if changes.get("properties"):
        after["properties"] = _merged(before.get("properties", {}), changes["properties"])
    record = draft(tx, actor.workspace_id, kind, record_id, after)
    if current is None:
        if not create_missing(tx, actor.name, [record]):
            raise Conflict(f"the {kind} '{record_id}' was created by another request")
        return record
    if record.data == current.data:
        return current
    record.version, record.created_at = current.version + 1, current.created_at
    tx.upsert([record])
    _keep_revisions(tx, actor.name, [record])
    return record


def _merged(before: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in {**before, **changes}.items() if value is not None}


def _keep_revisions(tx: Transaction, actor_name: str, records: Sequence[Record]) -> None:
    tx.insert([Revision(r.workspace_id, r.kind, r.id, r.version, tx.now, actor_name, r.data) for r in records])
