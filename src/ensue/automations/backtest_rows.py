"""A backtest's progress and report, stored so that any server can give them."""

from typing import TYPE_CHECKING

from ensue.store.schema import Row, stored_as

if TYPE_CHECKING:
    from ensue.engine.retention import Sweep

_KEPT_FOR_MS = 86_400_000  # a report names customers


@stored_as("backtests", "workspace_id id", wide=True)
class Backtest(Row):
    workspace_id: int
    id: str
    automation: str
    location_id: str | None
    status: str
    percent: int
    started_at: int
    heard_at: int
    error: str | None = None
    report: str | None = None


def sweep(chunk: "Sweep") -> None:
    ours = Backtest.table.delete().filter_by(workspace_id=chunk.workspace_id)
    chunk.tx.execute(ours.where(Backtest.table.c.heard_at < chunk.tx.now - _KEPT_FOR_MS))
