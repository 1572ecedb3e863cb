"""Waiting for the run that an event started."""

import asyncio
from typing import Any

from msgspec import Struct

from ensue.engine.engine import Engine
from ensue.engine.history import decode_run
from ensue.machine.state import LIVE
from ensue.store.tables import Decision, RunRow, StoredEvent
from ensue.store.transaction import Transaction

_FIRST_PAUSE_S = 0.005
_LONGEST_PAUSE_S = 0.25


class Result(Struct):
    outcome: str | None = None  # of the decision; None if the event is no longer stored
    run_id: str | None = None
    status: str | None = None
    output: dict[str, Any] | None = None


async def await_result(engine: Engine, workspace_id: int, event_id: str, timeout_s: float) -> Result:
    """The result once the run has ended, or as it stands when the time is up. Any process may be running it."""
    loop = asyncio.get_running_loop()
    deadline, pause = loop.time() + timeout_s, _FIRST_PAUSE_S
    while True:
        result = await engine.read(lambda tx: _look(tx, workspace_id, event_id))
        if result.status not in LIVE or loop.time() >= deadline:
            return result
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE_S)


def _look(tx: Transaction, workspace_id: int, event_id: str) -> Result:
    events = tx.fetch(StoredEvent, [(workspace_id, event_id)], by=("workspace_id", "id"))
    for decision in tx.fetch(Decision, [(workspace_id, event.seq) for event in events]):
        run = tx.get(RunRow, workspace_id, decision.run_id) if decision.run_id else None
        return Result(
            decision.outcome,
            decision.run_id,
            run.status if run else None,
            decode_run(run.state).output if run else None,
        )
    return Result()
