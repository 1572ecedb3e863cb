"""Reading records and their revisions."""

import sys
from typing import Any

from msgspec import Struct

from ensue.core import ledger, records, subjects
from ensue.core.access import Actor
from ensue.core.identifiers import identifier
from ensue.core.tables import Record, Revision
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

_SUBJECTS = ("contact", "account", "location")
_FEW = Paging(5)


class RevisionView(Struct):
    version: int
    at: str
    actor: str
    data: dict[str, Any]


class RecordsOfKind(Struct):
    kind: str
    data: list[dict[str, Any]]
    has_more: bool


def view(record: Record) -> dict[str, Any]:
    times = {"created_at": format_instant(record.created_at), "updated_at": format_instant(record.updated_at)}
    return {**records.fields_of(record), "version": record.version, **times}


def views(tx: Transaction, actor: Actor, kind: str, rows: list[Record]) -> list[dict[str, Any]]:
    if kind in _SUBJECTS:
        return list(map(view, rows))
    return [view(row) | whole for row, whole in zip(rows, ledger.views(tx, actor.workspace_id, rows), strict=True)]


def shown(tx: Transaction, actor: Actor, kind: str, name: str) -> dict[str, Any]:
    return views(tx, actor, kind, [one(tx, actor, kind, name)])[0]


def one(tx: Transaction, actor: Actor, kind: str, name: str) -> Record:
    if kind == "contact":
        return subjects.named_contact(tx, actor.workspace_id, name)
    return records.find(tx, actor.workspace_id, _known(tx, kind), name)


def many(
    tx: Transaction,
    actor: Actor,
    kind: str,
    paging: Paging,
    account: str | None = None,
    status: str | None = None,
    contact: str | None = None,
) -> Page[dict[str, Any]]:
    columns: dict[str, Any] = {"kind": _known(tx, kind), "account_id": account, "status": status, "contact_id": contact}
    rows = page(tx, Record, ("id",), paging, workspace_id=actor.workspace_id, **columns)
    return Page(views(tx, actor, kind, rows.data), rows.next)


def contacts_from(
    tx: Transaction, actor: Actor, start: str, paging: Paging, account: str | None = None
) -> Page[dict[str, Any]]:
    """Those whose email, or else phone, begins so. A range, since LIKE would use no index."""
    start, handle = identifier(start.strip().lower(), "search"), Record.table.c.handle
    columns: dict[str, Any] = {"workspace_id": actor.workspace_id, "kind": "contact", "account_id": account}
    within = handle >= start, handle < start + chr(sys.maxunicode)
    return page(tx, Record, ("handle",), paging, *within, ascending=True, **columns).map(view)


def of_customer(tx: Transaction, actor: Actor, kind: str, name: str) -> list[RecordsOfKind]:
    owner: dict[str, Any] = {f"{kind}_id": one(tx, actor, kind, name).id, "workspace_id": actor.workspace_id}
    pages = {each: page(tx, Record, ("id",), _FEW, kind=each, **owner) for each in tx.catalog.records}
    return [RecordsOfKind(k, views(tx, actor, k, p.data), bool(p.next)) for k, p in pages.items() if p.data]


def revisions(tx: Transaction, actor: Actor, kind: str, name: str, paging: Paging) -> Page[RevisionView]:
    record = one(tx, actor, kind, name)
    rows = page(tx, Revision, ("version",), paging, workspace_id=actor.workspace_id, kind=kind, id=record.id)
    return rows.map(lambda row: RevisionView(row.version, format_instant(row.at), row.actor, loads_stored(row.data)))


def _known(tx: Transaction, kind: str) -> str:
    return kind if kind in _SUBJECTS else ledger.kind_of(tx, kind).name
