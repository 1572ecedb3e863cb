"""Records' deadlines: the timers that have come, and setting them all again after a setting has changed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import select

from ensue.core import ledger
from ensue.core.tables import Record
from ensue.engine import errands
from ensue.engine.errands import Errand
from ensue.language.jsoncodec import loads_stored
from ensue.store.tables import Timer
from ensue.store.transaction import Transaction

if TYPE_CHECKING:
    from ensue.engine.engine import Engine

_CHUNK = 500


def reach(tx: Transaction, timers: Sequence[Timer]) -> None:
    tx.delete(Timer, [(timer.workspace_id, timer.key) for timer in timers])
    due: dict[tuple[int, str], list[str]] = defaultdict(list)
    for timer in timers:
        kind, record_id = loads_stored(timer.data)
        due[timer.workspace_id, kind].append(record_id)
    for (workspace_id, kind), ids in due.items():
        ledger.revisit(tx, workspace_id, kind, ids)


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
