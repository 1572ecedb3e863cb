"""An automation's newest runs. Its index is by status, so each status is one range of it."""

from functools import cache

from sqlalchemy import CompoundSelect, Integer, bindparam, desc, select, union_all

from ensue.machine.state import RunStatus
from ensue.store.tables import RunRow
from ensue.store.transaction import Transaction


def ids(
    tx: Transaction, workspace_id: int, automation_id: str, statuses: tuple[RunStatus, ...], most: int
) -> list[str]:
    return list(tx.execute(_query(statuses), workspace=workspace_id, automation=automation_id, most=most).scalars())


@cache
def _query(statuses: tuple[RunStatus, ...]) -> CompoundSelect[str]:
    run, most = RunRow.table.c, bindparam("most", type_=Integer)
    ours = select(run.id).filter_by(workspace_id=bindparam("workspace"), automation_id=bindparam("automation"))
    ranges = (ours.where(run.status == status).order_by(run.id.desc()).limit(most).subquery() for status in statuses)
    return union_all(*map(select, ranges)).order_by(desc("id")).limit(most)
