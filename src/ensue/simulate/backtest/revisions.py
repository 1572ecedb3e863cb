"""Records as they stood: the state at the start, and each later revision at its time."""

from collections.abc import Iterator, Sequence
from typing import Any

from ensue.core import derivation, records
from ensue.core.access import Actor
from ensue.core.happenings import Surroundings
from ensue.core.tables import Record, Revision
from ensue.language.jsoncodec import loads_stored
from ensue.simulate.backtest.archive import Archive
from ensue.simulate.backtest.tape import Change, Tape
from ensue.store.transaction import Transaction


def sort_revisions(archive: Archive, tape: Tape, since: int, until: int, *, backdate: bool) -> Iterator[Change]:
    """Put the period's revisions on the tape, and give each record as it stood before them.

    With `backdate`, a record that was stored later stands from the start, in the first state that is known.
    """
    last: Revision | None = None
    start: Change | None = None
    for revisions in archive.pages(Revision):
        with archive.read() as tx:  # a revision has no location, so its record says whether it is in scope
            visible = {(r.kind, r.id): r for r in tx.fetch(Record, {(r.workspace_id, r.kind, r.id) for r in revisions})}
        for revision in revisions:
            if (record := visible.get((revision.kind, revision.id))) is None:
                continue
            before = last.data if last and (last.kind, last.id) == (revision.kind, revision.id) else None
            if before is None and start:
                yield start
                start = None
            last, change = revision, Change(record.kind, record.id, record.location_id, before, revision.data)
            if revision.at < since or (before is None and (backdate or revision.version > 1)):
                start = change
            elif revision.at <= until:
                _put_on_tape(tape, revision, change)
    if start:
        yield start


def _put_on_tape(tape: Tape, revision: Revision, change: Change) -> None:
    """What one of the automation's own local steps wrote is left out: the replay does that step again, or does not."""
    change.is_own = tape.origin_of(revision.actor) is not None
    if not change.is_own or (was_reading := tape.was_reading(revision.actor, revision.at)):
        tape.add(revision.at, change)
    elif was_reading is not None:
        tape.add_result(revision.actor, revision.at, change)


def as_record(tx: Transaction, workspace_id: int, change: Change, fields: dict[str, Any]) -> Record:
    record = records.draft(tx, workspace_id, change.kind, change.id, fields)
    if change.kind in tx.catalog.records:
        record.account_id, record.contact_id = fields.get("accountId"), fields.get("contactId")
        record.location_id, record.status = change.location_id, fields.get("status")
    return record


def apply(tx: Transaction, actor: Actor, change: Change, *, derives: bool) -> None:
    """Write only what the revision changed, so that what the replay's own steps wrote stays."""
    old, after = tx.get(Record, actor.workspace_id, change.kind, change.id), loads_stored(change.after)
    fields = _patched(loads_stored(old.data), loads_stored(change.before or "{}"), after) if old else after
    new = as_record(tx, actor.workspace_id, change, fields)
    if old and new.data == old.data:
        return
    if old:
        new.version, new.created_at = old.version + 1, old.created_at
    if new.handle and (old is None or old.handle != new.handle):  # the replay may have made a contact for the address
        holders = tx.fetch(Record, [(new.workspace_id, new.kind, new.handle)], by=("workspace_id", "kind", "handle"))
        for holder in holders:
            holder.handle = None
        tx.upsert(holders)
    tx.upsert([new])
    if derives:
        derive(tx, actor, [(old, new)])


def derive(tx: Transaction, actor: Actor, pairs: Sequence[tuple[Record | None, Record]]) -> None:
    derivation.derive(Surroundings(tx, actor, [records.fields_of(new) for _, new in pairs]), pairs, lambda at: True)


def _patched(current: dict[str, Any], before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    if current == before:
        return after
    for name in {**before, **after}:
        was, now, ours = before.get(name), after.get(name), current.get(name)
        if was == now:
            continue
        if name == "properties":
            current[name] = _patched(ours or {}, was or {}, now or {})
        elif name in ("tags", "tagIds"):
            was, now = was or [], now or []
            kept = [tag for tag in ours or () if tag in now or tag not in was]
            current[name] = kept + [tag for tag in now if tag not in was and tag not in kept]
        elif now is None:
            current.pop(name, None)
        else:
            current[name] = now
    return current
