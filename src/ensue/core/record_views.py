"""Reading records and their revisions."""

from typing import Any

from msgspec import Struct

from ensue.core import ledger, records, subjects
from ensue.core.access import Actor
from ensue.core.tables import Record, Revision
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

_SUBJECTS = ("contact", "account", "location")


class RevisionView(Struct):
    version: int
    at: str
    actor: str
    data: dict[str, Any]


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
    tx: Transaction, actor: Actor, kind: str, paging: Paging, account: str | None = None, status: str | None = None
) -> Page[dict[str, Any]]:
    columns: dict[str, Any] = {"kind": _known(tx, kind), "account_id": account, "status": status}
    rows = page(tx, Record, ("id",), paging, workspace_id=actor.workspace_id, **columns)
    return Page(views(tx, actor, kind, rows.data), rows.next)


def revisions(tx: Transaction, actor: Actor, kind: str, name: str, paging: Paging) -> Page[RevisionView]:
    record = one(tx, actor, kind, name)
    rows = page(tx, Revision, ("version",), paging, workspace_id=actor.workspace_id, kind=kind, id=record.id)
    return rows.map(lambda row: RevisionView(row.version, format_instant(row.at), row.actor, loads_stored(row.data)))


def _known(tx: Transaction, kind: str) -> str:
    return kind if kind in _SUBJECTS else ledger.kind_of(tx, kind).name
