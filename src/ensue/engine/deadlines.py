"""Records' deadlines: the timers that have come, and setting them all again after a setting has changed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import select

from ensue.core import ledger
from ensue.core.access import Actor
from ensue.core.keyring import Keyring
from ensue.core.tables import Offset, Record
from ensue.engine import errands
from ensue.engine.errands import Errand
from ensue.language.jsoncodec import loads_stored
from ensue.store.tables import Timer
from ensue.store.transaction import Transaction

if TYPE_CHECKING:
    from ensue.engine.engine import Engine

_CHUNK = 500
_PLACING = {
    "location": ("timezone",),
    "contact": ("timezone", "location_id"),
    "account": ("location_id", "billing_contact_id"),
}


def reach(tx: Transaction, timers: Sequence[Timer]) -> None:
    tx.delete(Timer, [(timer.workspace_id, timer.key) for timer in timers])
    due: dict[tuple[int, str], list[str]] = defaultdict(list)
    for timer in timers:
        kind, record_id = loads_stored(timer.data)
        due[timer.workspace_id, kind].append(record_id)
    for (workspace_id, kind), ids in due.items():
        ledger.revisit(tx, workspace_id, kind, ids)


def want(tx: Transaction, workspace_id: int, event_name: str, days: int) -> None:
    if tx.insert_new([Offset(workspace_id, event_name, days, tx.now)]):
        reset(tx, workspace_id, tx.catalog.events[event_name].record or "")


def follow_party(keyring: Keyring, tx: Transaction, actor: Actor, before: Record | None, after: Record) -> None:
    """A record's deadlines go by its customer's zone, and its location is its customer's."""
    if after.kind not in _PLACING or (before is None and after.kind == "contact"):  # nothing can name a new contact
        return
    was, now = loads_stored(before.data if before else "{}"), loads_stored(after.data)
    if all(was.get(name) == now.get(name) for name in _PLACING[after.kind]):
        return
    if after.kind == "location":
        reset_all(tx, after.workspace_id)
        return
    parties = {f"{after.kind}_id": after.id} | ({"account_id": after.account_id} if after.account_id else {})
    for column, party in parties.items():
        keys = [(after.workspace_id, kind, party) for kind in tx.catalog.records]
        rows = tx.fetch(Record, keys, by=("workspace_id", "kind", column))
        for kind in {row.kind for row in rows}:
            ledger.revisit(tx, after.workspace_id, kind, [row.id for row in rows if row.kind == kind])


def reset_all(tx: Transaction, workspace_id: int) -> None:
    for kind in {watcher.kind for watcher in tx.catalog.watchers if watcher.deadlines}:
        reset(tx, workspace_id, kind)


def reset(tx: Transaction, workspace_id: int, kind: str, after: str = "") -> None:
    errands.schedule(tx, workspace_id, f"deadlines of {kind}", tx.now, f"{__name__}:reset_chunk", [kind, after])


async def reset_chunk(engine: "Engine", errand: Errand) -> None:
    await engine.write(partial(_reset_chunk, errand))


def _reset_chunk(errand: Errand, tx: Transaction) -> None:
    if not errand.hold(tx):
        return
    (kind, after), column = errand.data, Record.table.c.id
    ours = select(column).filter_by(workspace_id=errand.workspace_id, kind=kind).where(column > after)
    ids = tx.execute(ours.order_by(column).limit(_CHUNK)).scalars().all()
    ledger.revisit(tx, errand.workspace_id, kind, ids)
    if len(ids) == _CHUNK:
        reset(tx, errand.workspace_id, kind, ids[-1])
    else:
        errand.finish(tx)
