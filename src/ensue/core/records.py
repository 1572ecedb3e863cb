"""Records, which change only through one versioned write that keeps every revision."""

from collections.abc import Mapping, Sequence
from typing import Any

from ensue.core import confinement
from ensue.core.access import Actor
from ensue.core.contact_events import contact_events
from ensue.core.errors import NotFound, TooLarge
from ensue.core.events import announce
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
    links = data.get("account_id"), record_id if kind == "location" else data.get("location_id")
    return Record(workspace_id, kind, record_id, 1, handle, phone, *links, tx.now, tx.now, text)


def create_missing(tx: Transaction, actor: Actor, drafts: Sequence[Record]) -> list[Record]:
    """Store the drafts whose id and handle are both free, and give those."""
    for record in drafts if tx.scope is not None else ():
        confinement.check_record(tx, None, record)
    stored = tx.insert_new(drafts)
    created = [record for record in drafts if (record.workspace_id, record.kind, record.id) in stored]
    _note_changes(tx, actor, [(None, record) for record in created])
    return created


def revised(tx: Transaction, current: Record, changes: Mapping[str, Any]) -> Record:
    """The next version of a record: null removes a field, and `properties` are merged one by one."""
    record = draft(tx, current.workspace_id, current.kind, current.id, merged(loads_stored(current.data), changes))
    record.version, record.created_at, record.as_of = current.version + 1, current.created_at, current.as_of
    return current if record.data == current.data else record


def save_revised(tx: Transaction, actor: Actor, pairs: Sequence[tuple[Record, Record]]) -> None:
    """Store next versions, each given after the locked record that it follows. No change makes no revision."""
    changed = [(current, record) for current, record in pairs if record is not current]
    for current, record in changed if tx.scope is not None else ():
        confinement.check_record(tx, current, record)
    tx.upsert([record for _, record in changed])
    _note_changes(tx, actor, changed)


def upsert(tx: Transaction, actor: Actor, kind: str, record_id: str, changes: Mapping[str, Any]) -> Record:
    current = tx.get(Record, actor.workspace_id, kind, record_id, lock="wait")
    if current is not None:
        record = revised(tx, current, changes)
        save_revised(tx, actor, [(current, record)])
        return record
    if tx.scope is not None and not changes.get("location_id"):
        changes = {**changes, "location_id": confinement.home(tx, kind, "location_id")}
    record = draft(tx, actor.workspace_id, kind, record_id, merged({}, changes))
    if not create_missing(tx, actor, [record]):
        raise Conflict(f"the {kind} '{record_id}' was created by another request")
    return record


def past_values(tx: Transaction, record: Record, name: str) -> set[str]:
    """All that a text field has held in the retained revisions, the current one included."""
    revisions = tx.fetch(Revision, [(record.workspace_id, record.kind, record.id)])
    return {value for revision in revisions if (value := loads_stored(revision.data).get(name))}


def remove(tx: Transaction, record: Record) -> None:
    """Remove a record with all its revisions."""
    for row_type in (Revision, Record):
        tx.delete(row_type, [(record.workspace_id, record.kind, record.id)])


def merged(before: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    after = {**before, **changes}
    if changes.get("properties") is not None:
        after["properties"] = _present({**before.get("properties", {}), **changes["properties"]})
    return _present(after)


def _present(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _note_changes(tx: Transaction, actor: Actor, pairs: Sequence[tuple[Record | None, Record]]) -> None:
    tx.insert([Revision(r.workspace_id, r.kind, r.id, r.version, tx.now, actor.name, r.data) for _, r in pairs])
    with tx.within(None):  # what follows from a change, such as a moved deadline, follows wherever it lies
        for old, new in pairs:
            for hook in tx.hooks:
                hook(tx, actor, old, new)
    if not actor.is_quiet:
        announce(
            tx, actor, [event for old, new in pairs if new.kind == "contact" for event in contact_events(old, new)]
        )
