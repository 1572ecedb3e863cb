"""Which runs a latch waits for, and how they ended. An event on the latch's key tells its waiters to look."""

from typing import Any

from sqlalchemy import bindparam, literal_column, select

from ensue.core.events import NewEvent, emit
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.machine.state import Run
from ensue.store.ids import new_id
from ensue.store.tables import Latched, RunRow
from ensue.store.transaction import Transaction

RUN_ENDED = "latch.run_ended"

_latched = Latched.table.c
_ANY_LIVE = (
    select(_latched.run_id)
    .where(_latched.workspace_id == bindparam("workspace"), _latched.key == bindparam("key"))
    .where(_latched.status == literal_column("'running'"), _latched.run_id != bindparam("waiter"))
    .limit(1)
)


def note(tx: Transaction, row: RunRow, run: Run) -> None:
    output = None if run.private else run.output
    tx.upsert([Latched(row.workspace_id, run.latch or "", row.id, run.ended or "running", dumps(output))])


def announce(tx: Transaction, workspace_id: int, key: str) -> None:
    emit(tx, NewEvent(workspace_id, RUN_ENDED, new_id("evt"), {}, keys=[key]))


def is_held(tx: Transaction, waiter: RunRow, key: str) -> bool:
    """A run of the latch that waits for it does not wait for itself."""
    return tx.execute(_ANY_LIVE, workspace=waiter.workspace_id, key=key, waiter=waiter.id).first() is not None


def results(tx: Transaction, waiter: RunRow, key: str) -> list[dict[str, Any]]:
    rows = sorted(tx.fetch(Latched, [(waiter.workspace_id, key)]), key=lambda row: row.run_id)
    others = (row for row in rows if row.run_id != waiter.id)
    return [{"run_id": row.run_id, "status": row.status, "output": loads_stored(row.output)} for row in others]
