"""Errands: durable work outside any run, such as a poll, which one process at a time carries out.

When its time comes an errand is leased, and its handler is called as `await handler(engine, errand)`. The handler
writes through `engine.write`, and in each such transaction first calls `errand.hold` and stops if that says no.
It ends with `errand.finish`. If the process dies or the handler raises, it is run again when the lease is over.
`leases.Lease` does the holding for a handler that writes many times.
"""

from dataclasses import dataclass
from typing import Any

from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.ids import next_rank
from ensue.store.tables import Timer
from ensue.store.transaction import Transaction

LEASE_MS = 120_000


def schedule(tx: Transaction, workspace_id: int, key: str, at: int, handler: str, data: Any = None) -> None:
    """Set an errand, in place of any with this key. One that is under way loses its lease."""
    tx.upsert([Timer(workspace_id, key, at, next_rank(), "errand", dumps([handler, data]))])


def cancel(tx: Transaction, workspace_id: int, key: str) -> None:
    tx.delete(Timer, [(workspace_id, key)])


def lock(tx: Transaction, workspace_id: int, key: str) -> bool:
    """Keep its handler from writing until this transaction ends, and say whether there is such an errand."""
    return tx.get(Timer, workspace_id, key, lock="wait") is not None


@dataclass(frozen=True, slots=True)
class Errand:
    workspace_id: int
    key: str
    handler: str
    data: Any
    lease: int

    @classmethod
    def lease_out(cls, tx: Transaction, timer: Timer) -> "Errand":
        timer.due_at, timer.rank = tx.now + LEASE_MS, next_rank()
        tx.upsert([timer])
        handler, data = loads_stored(timer.data)
        return cls(timer.workspace_id, timer.key, handler, data, timer.rank)

    def hold(self, tx: Transaction) -> bool:
        """Extend the lease, if this process still has it."""
        timer = tx.get(Timer, self.workspace_id, self.key, lock="wait")
        if timer is None or timer.rank != self.lease:
            return False
        timer.due_at = tx.now + LEASE_MS
        tx.upsert([timer])
        return True

    def finish(self, tx: Transaction, again_at: int | None = None) -> None:
        if not self.hold(tx):
            return
        if again_at is None:
            cancel(tx, self.workspace_id, self.key)
        else:
            schedule(tx, self.workspace_id, self.key, again_at, self.handler, self.data)
