"""The stored id pairs. A record is in at most one of a sync's pairs."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import or_

from ensue.features.crm.sync.merging import SIDES
from ensue.features.crm.sync.tables import Creation, Pair, Sync
from ensue.store.paging import Page, Paging, page
from ensue.store.transaction import Transaction

_ID_COLUMNS = ("left_id", "right_id")


def by_id(tx: Transaction, workspace_id: int, sync_id: str, side: int, ids: Collection[str]) -> dict[str, Pair]:
    keys = [(workspace_id, sync_id, record_id) for record_id in ids]
    return {pair.ids[side]: pair for pair in tx.fetch(Pair, keys, by=("workspace_id", "sync_id", _ID_COLUMNS[side]))}


def put(tx: Transaction, pair: Pair) -> None:
    """In place of any pair that either record is in."""
    key = pair.workspace_id, pair.sync_id
    old = [found for side in SIDES for found in by_id(tx, *key, side, [pair.ids[side]]).values()]
    tx.delete(Pair, {(*key, found.left_id) for found in old})
    tx.delete(Creation, [(*key, side, pair.ids[side]) for side in SIDES])
    tx.insert([pair])


def listed(tx: Transaction, sync: Sync, paging: Paging, search: str | None = None) -> Page[Pair]:
    """`search` is the start of an id on either side, or part of an email."""
    rows, conditions = Pair.table.c, []
    if search := (search or "").strip():
        ids = (rows[column].startswith(search, autoescape=True) for column in _ID_COLUMNS)
        conditions.append(or_(*ids, rows.email.contains(search.lower(), autoescape=True)))
    ours: dict[str, Any] = {"workspace_id": sync.workspace_id, "sync_id": sync.id}
    return page(tx, Pair, ("left_id",), paging, *conditions, ascending=True, **ours)
