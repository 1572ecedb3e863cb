"""The items that `digest` steps gather."""

from typing import Any

from sqlalchemy import select

from ensue.engine.splits import subjects_of
from ensue.engine.workset import run_of
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine.messages import Collect, Gather
from ensue.machine.state import LIVE
from ensue.store.ids import next_rank
from ensue.store.tables import DigestItem, RunRow
from ensue.store.transaction import Transaction

MAX_ITEMS = 1000
MAX_BYTES = 4 * 1024 * 1024

_items = DigestItem.table.c


def gather(tx: Transaction, run: RunRow, command: Gather) -> int:
    """Gives the time at which the digest closes."""
    which = _which(run, command.key)
    newest = select(_items.closes_at).filter_by(**which).order_by(_items.strand_id.desc()).limit(1)
    open_until = tx.execute(newest).scalar()
    closes = open_until if open_until is not None and open_until > tx.now else command.closes
    item = dumps(command.item)
    times: dict[str, Any] = {"rank": next_rank(), "at": tx.now, "closes_at": closes}
    tx.upsert([DigestItem(**which, strand_id=command.strand.id, **times, size=len(item), item=item)])
    return int(closes)


def collect(tx: Transaction, run: RunRow, command: Collect) -> list[Any]:
    """Take the items, if this run's own is still among them. Past the limits, the next run to wake takes the rest."""
    which = _which(run, command.key)
    key = tuple(which.values())
    if tx.get(DigestItem, *key, command.strand.id) is None:
        return []
    tx.lock([command.key + which["subject"]])  # out of the usual order; a deadlock is broken and tried again
    own = tx.get(DigestItem, *key, command.strand.id)
    if own is None:
        return []
    # By arrival and not by closing time: two processes may each have opened it at the same moment.
    others = select(_items.strand_id, _items.size).filter_by(**which).where(_items.strand_id != own.strand_id)
    others = others.where((_items.at < own.closes_at) | (_items.closes_at == own.closes_at))
    chosen, size = [(*key, own.strand_id)], own.size
    for strand_id, item_size in tx.execute(others.order_by(_items.strand_id).limit(MAX_ITEMS - 1)):
        if (size := size + item_size) > MAX_BYTES:
            break
        chosen.append((*key, strand_id))
    rows = sorted(tx.fetch(DigestItem, chosen), key=lambda row: row.rank)
    tx.delete(DigestItem, chosen)
    runs = tx.fetch(RunRow, {(row.workspace_id, run_of(row.strand_id)) for row in rows})
    ended = {other.id for other in runs if other.status not in LIVE} - {run.id}
    return [loads_stored(row.item) for row in rows if run_of(row.strand_id) not in ended]


def _which(run: RunRow, key: str) -> dict[str, Any]:
    return {"workspace_id": run.workspace_id, "subject": next(iter(subjects_of(run)), ""), "key": key}
