"""Tasks used, and the workspace's limits."""

from typing import Annotated

from msgspec import Meta, Struct
from sqlalchemy import func, select

from ensue.automations import listing
from ensue.core.access import Actor
from ensue.core.workspaces import workspace
from ensue.engine.registry import announce_change
from ensue.engine.usage import HOLD_KEY, month_of
from ensue.store import holds
from ensue.store.tables import Usage
from ensue.store.transaction import Transaction

Limit = Annotated[int, Meta(ge=0, le=10**15)] | None


class Limits(Struct, forbid_unknown_fields=True):
    tasks_per_month: Limit = None
    active_automations: Limit = None


class UsageView(Struct):
    month: str
    tasks: int
    by_automation: dict[str, int]
    limits: Limits


def usage(tx: Transaction, actor: Actor, month: str | None = None) -> UsageView:
    month, column = month or month_of(tx.now), Usage.table.c
    query = select(column.automation_id, func.sum(column.tasks)).filter_by(workspace_id=actor.workspace_id, month=month)
    counts = {automation_id: int(tasks) for automation_id, tasks in tx.execute(query.group_by(column.automation_id))}
    names, row = listing.names(tx, actor, set(counts)), workspace(tx, actor.workspace_id)
    by_name = {names[automation_id]: tasks for automation_id, tasks in counts.items()}
    return UsageView(month, sum(counts.values()), by_name, Limits(row.task_limit, row.automation_limit))


def set_limits(tx: Transaction, actor: Actor, limits: Limits) -> UsageView:
    announce_change(tx)
    row = workspace(tx, actor.workspace_id)
    row.task_limit, row.automation_limit = limits.tasks_per_month, limits.active_automations
    tx.upsert([row], only=("task_limit", "automation_limit"))
    holds.release(tx, actor.workspace_id, HOLD_KEY)
    return usage(tx, actor)
