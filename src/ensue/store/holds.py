"""Letting go of effects that a gate holds."""

from sqlalchemy import select

from ensue.store.tables import Due
from ensue.store.transaction import Transaction

NEVER = 253_402_300_799_000  # the due time of what only a person can let go


def release(tx: Transaction, workspace_id: int, key: str) -> None:
    """Have the gates asked again now. A row that is busy is left to its own periodic check."""
    due = Due.table
    held = select(due.c.id).where(due.c.workspace_id == workspace_id, due.c.hold == key)
    is_held = due.c.id.in_(held.with_for_update(skip_locked=True).correlate(None))
    tx.execute(due.update().where(due.c.workspace_id == workspace_id, is_held).values(due_at=tx.now, hold=None))
