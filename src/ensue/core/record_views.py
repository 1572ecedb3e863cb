"""Reading records and their revisions."""

from typing import Any

from msgspec import Struct

from ensue.core import records, subjects
from ensue.core.access import Actor
from ensue.core.tables import Record, Revision
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction


class RevisionView(Struct):
    version: int
    at: str
    actor: str
    data: dict[str, Any]


def view(record: Record) -> dict[str, Any]:
    times = {"created_at": format_instant(record.created_at), "updated_at": format_instant(record.updated_at)}
    return {**records.fields_of(record), "version": record.version, **times}


def one(tx: Transaction, actor: Actor, kind: str, name: str) -> Record:
    if kind == "contact":
        return subjects.named_contact(tx, actor.workspace_id, name)
    return records.find(tx, actor.workspace_id, kind, name)


def many(tx: Transaction, actor: Actor, kind: str, paging: Paging, account: str | None = None) -> Page[dict[str, Any]]:
    return page(tx, Record, ("id",), paging, workspace_id=actor.workspace_id, kind=kind, account_id=account).map(view)


def revisions(tx: Transaction, actor: Actor, kind: str, name: str, paging: Paging) -> Page[RevisionView]:
    record = one(tx, actor, kind, name)
    rows = page(tx, Revision, ("version",), paging, workspace_id=actor.workspace_id, kind=kind, id=record.id)
    return rows.map(lambda row: RevisionView(row.version, format_instant(row.at), row.actor, loads_stored(row.data)))
