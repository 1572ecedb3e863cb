"""A backtest's progress and report, stored so that any server can give them."""

from typing import TYPE_CHECKING

from sqlalchemy import or_

from ensue.core import records, subjects
from ensue.core.tables import Record
from ensue.language.jsoncodec import dumps
from ensue.store.schema import Row, stored_as
from ensue.store.transaction import Transaction

if TYPE_CHECKING:
    from ensue.engine.retention import Sweep
    from ensue.engine.services import Services

_KEPT_FOR_MS = 86_400_000  # a report names customers
_ERASED = "A contact whom its report could name has been erased. Start it again."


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


def erase(tx: Transaction, services: "Services", contact: Record) -> list[str]:
    """A report lists addresses, and its examples of errors can quote a name. One under way has read them already."""
    traces = subjects.addresses_of(tx, contact).union(
        *(records.past_values(tx, contact, name) for name in ("first_name", "last_name"))
    )
    column = Backtest.table.c
    naming = (column.report.contains(dumps(trace)[1:-1], autoescape=True) for trace in traces)
    theirs = Backtest.table.update().filter_by(workspace_id=contact.workspace_id)
    tx.execute(
        theirs.where(or_(column.status == "running", *naming)).values(status="failed", error=_ERASED, report=None)
    )
    return []
