"""Counting tasks, and holding work once a workspace has used its month's limit."""

import secrets
from collections import Counter

from sqlalchemy import func, select

from ensue.catalog.outcomes import Ruling
from ensue.engine.lanes import CALLS_OUT
from ensue.engine.services import Services
from ensue.language.instants import format_instant
from ensue.store.tables import Due, Usage
from ensue.store.transaction import Transaction

HOLD_KEY = "task limit"
_SHARD = secrets.randbelow(64)


def month_of(instant: int) -> str:
    return format_instant(instant)[:7]


def record(tx: Transaction, tasks: Counter[tuple[int, str]]) -> None:
    rows = [
        Usage(workspace, month_of(tx.now), automation, _SHARD, n)
        for (workspace, automation), n in sorted(tasks.items())
    ]
    tx.add(rows, "tasks")


class Allowance:
    """What is left in this transaction. A call under way counts as used, so that the limit is not overshot."""

    def __init__(self, tx: Transaction, services: Services) -> None:
        self._tx = tx
        self._services = services
        self._used: dict[int, int] = {}

    def take(self, workspace_id: int) -> Ruling | None:
        limit = self._services.registry.task_limit(workspace_id)
        if limit is None:
            return None
        if workspace_id not in self._used:
            self._used[workspace_id] = self._count(workspace_id)
        if self._used[workspace_id] >= limit:
            return Ruling("hold", f"the workspace has reached its limit of {limit:,} tasks this month", key=HOLD_KEY)
        self._used[workspace_id] += 1
        return None

    def _count(self, workspace_id: int) -> int:
        self._tx.lock([f"tasks {workspace_id}"])  # out of the usual order; a deadlock is broken and tried again
        due, tasks = Due.table.c, [name for name, action in self._services.catalog.actions.items() if action.is_task]
        done = select(func.sum(Usage.table.c.tasks)).filter_by(workspace_id=workspace_id, month=month_of(self._tx.now))
        ours = due.workspace_id == workspace_id, due.ticket.is_not(None), due.action.in_(tasks)
        under_way = select(func.count()).where(*CALLS_OUT, *ours)
        counts = self._tx.execute(select(done.scalar_subquery(), under_way.scalar_subquery())).one()
        return sum(int(count or 0) for count in counts)
