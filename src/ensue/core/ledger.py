"""Records of the declared kinds, such as invoices. One write checks them, keeps a revision and derives their events."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import select

from ensue.catalog.declarations import RecordKind, resolve
from ensue.catalog.record_fields import CONTACT_DETAILS
from ensue.core import confinement, derivation, parties, record_fields, records
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound
from ensue.core.happenings import Fields, Surroundings
from ensue.core.record_fields import Receipt
from ensue.core.tables import Record, Revision
from ensue.language.errors import suggest
from ensue.language.jsoncodec import loads_stored
from ensue.store.dialect import Conflict
from ensue.store.transaction import Transaction

# Whether what a record says of its past, when it is first seen, is worth an event. The time is None if it gives none.
IsNews = Callable[[int | None], bool]

_PAGE = 1000


def kind_of(tx: Transaction, name: str) -> RecordKind:
    if name not in tx.catalog.records:
        raise NotFound(f"There is no kind of record '{name}'.{suggest(name, tx.catalog.records)}")
    return tx.catalog.records[name]


def put(
    tx: Transaction, actor: Actor, kind: str, record_id: str, changes: Mapping[str, Any], as_of: int | None = None
) -> Fields:
    put_many(tx, actor, kind, [{**changes, "id": record_id}], as_of)
    return find(tx, actor.workspace_id, kind, record_id)


def put_many(
    tx: Transaction,
    actor: Actor,
    kind: str,
    entries: Sequence[Mapping[str, Any]],
    as_of: int | None = None,
    is_news: IsNews = lambda at: True,
) -> list[Receipt]:
    """Merge each entry into the record with its `id`. One that is older than what is stored is `stale`, and ignored.

    Its age is its `updatedAt`, else `as_of`. With neither it is taken as the latest.
    """
    declared = kind_of(tx, kind)
    read = [record_fields.read(declared, entry, tx.now) for entry in entries]
    keys = {(actor.workspace_id, kind, entry.id) for entry in read}
    current = {row.id: row for row in tx.fetch(Record, keys, lock="wait")}
    around = Surroundings(tx, actor, [*map(records.fields_of, current.values()), *(entry.changes for entry in read)])
    around.is_news = is_news
    receipts: list[Receipt] = []
    pairs: dict[str, tuple[Record | None, Record]] = {}
    for entry in read:
        if entry.id in pairs:  # each state of a record that is given twice has its own revision and events
            _save(around, list(pairs.values()), is_news)
            pairs.clear()
        old, when = current.get(entry.id), entry.as_of or as_of
        if old and when is not None and when < (old.as_of or 0):
            receipts.append("stale")
            continue
        new = _next_version(around, declared, entry, old)
        new.as_of = when or (old.as_of if old else None)
        receipts.append("created" if old is None else "unchanged" if new.version == old.version else "changed")
        pairs[entry.id], current[entry.id] = (old, new), new
    _save(around, list(pairs.values()), is_news)
    return receipts


def revisit(tx: Transaction, workspace_id: int, kind: str, ids: Sequence[str]) -> None:
    """Let the time act on these records: a deadline may have come, or have moved with a setting."""
    rows = tx.fetch(Record, [(workspace_id, kind, record_id) for record_id in ids], lock="wait")
    put_many(tx, Actor(workspace_id, "deadline"), kind, [{"id": row.id} for row in rows])


def get(tx: Transaction, workspace_id: int, kind: str, record_id: str, *, lock: bool = False) -> Fields | None:
    row = tx.get(Record, workspace_id, kind, record_id, lock="wait" if lock else None)
    return views(tx, workspace_id, [row])[0] if row else None


def stored(tx: Transaction, workspace_id: int, kind: str, record_id: str) -> Fields | None:
    """Only the fields that it was given, which is much quicker than `get`."""
    row = tx.get(Record, workspace_id, kind, record_id)
    return records.fields_of(row) if row else None


def find(tx: Transaction, workspace_id: int, kind: str, record_id: str, *, lock: bool = False) -> Fields:
    found = get(tx, workspace_id, kind, record_id, lock=lock) if record_id.isprintable() else None
    if found is None:
        raise NotFound(f"There is no {kind} '{record_id}'.")
    return found


def of_account(tx: Transaction, workspace_id: int, kind: str, account_id: str) -> list[Fields]:
    return list(scan(tx, workspace_id, kind, account_id=account_id))


def scan(tx: Transaction, workspace_id: int, kind: str, after: str = "", **columns: str) -> Iterator[Fields]:
    """The records with these values of `status`, `account_id` or `contact_id`, by id, read a page at a time."""
    ids = Record.table.c.id
    ours = select(Record.table).filter_by(workspace_id=workspace_id, kind=kind, **columns).order_by(ids).limit(_PAGE)
    while rows := tx.select(Record, ours.where(ids > after)):
        yield from views(tx, workspace_id, rows)
        if len(rows) < _PAGE:
            return
        after = rows[-1].id


def views(tx: Transaction, workspace_id: int, rows: Sequence[Record]) -> list[Fields]:
    """Records as they are read: with every declared field, and what is worked out from them just now."""
    found = [records.fields_of(row) for row in rows]
    around = Surroundings(tx, Actor(workspace_id, "reader"), found)
    return [record_fields.shown(around, tx.catalog.records[r.kind], f) for r, f in zip(rows, found, strict=True)]


def _next_version(around: Surroundings, kind: RecordKind, entry: record_fields.Entry, old: Record | None) -> Record:
    untouched = _untouched(around, kind, entry) if old else {}
    fields = records.merged(loads_stored(old.data) if old else {}, entry.changes | untouched)
    try:
        if CONTACT_DETAILS[0] in kind.fields:
            parties.identify(around, kind, fields, entry.changes)
        record_fields.require(kind, fields)
        if kind.complete:
            changes = {name: value for name, value in entry.changes.items() if name not in untouched}
            resolve(kind.complete)(around, fields, changes | {"id": entry.id})
    except (Invalid, NotFound) as error:
        raise Invalid(f"The {kind.name} '{entry.id}' is not valid: {error}") from None
    if around.tx.scope is not None and not old and not around.location(fields) and _has_location(kind):
        fields["locationId"] = confinement.home(around.tx, kind.name, "locationId")
    new = records.draft(around.tx, around.actor.workspace_id, kind.name, entry.id, dict(sorted(fields.items())))
    new.account_id, new.contact_id = fields.get("accountId"), fields.get("contactId")
    new.location_id, new.status = around.location(fields), fields.get("status")
    if new.status == "rejected" and str(fields.get("from")).isprintable():
        new.phone = fields.get("from") and fields["from"][:255]
    if old:
        is_same = new.data == old.data
        new.version, new.created_at = old.version + (not is_same), old.created_at
        new.updated_at = old.updated_at if is_same else new.updated_at
    return new


def _untouched(around: Surroundings, kind: RecordKind, entry: record_fields.Entry) -> Fields:
    """Of a read that is put back, the fields that were not edited, as they were stored.

    What was only worked out, such as an amount due, is so worked out again from the edits.
    """
    key = around.actor.workspace_id, kind.name, entry.id, entry.version
    if entry.version is None or (revision := around.tx.get(Revision, *key)) is None:
        return {}
    kept = loads_stored(revision.data)
    shown = record_fields.shown(around, kind, {"id": entry.id, **kept})
    same = (name for name, value in entry.changes.items() if name in shown and shown[name] == value)
    return {name: kept.get(name) for name in same if name != "properties"}


def _has_location(kind: RecordKind) -> bool:
    return any(field.name == "locationId" for field in kind.fields)


def _save(around: Surroundings, pairs: Sequence[tuple[Record | None, Record]], is_news: IsNews) -> None:
    tx, actor = around.tx, around.actor
    drafts = sorted((new for old, new in pairs if old is None), key=lambda record: record.id)
    if len(records.create_missing(tx, actor, drafts)) < len(drafts):
        raise Conflict("a record was created by another request")
    records.save_revised(tx, actor, [(old, new) for old, new in pairs if old and new.version != old.version])
    tx.upsert([new for old, new in pairs if old and new.version == old.version and new != old])
    derivation.derive(around, pairs, is_news)
