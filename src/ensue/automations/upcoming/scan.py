"""Finding the runs that may do something soon, in order of when they next move, through the indexes of due work."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select, tuple_

from ensue.automations.upcoming.sight import Stored
from ensue.engine.lanes import CALLS_OUT, in_state
from ensue.machine.state import LIVE
from ensue.store.holds import NEVER
from ensue.store.paging import each_of, first_rows
from ensue.store.tables import Due, RunRow
from ensue.store.transaction import Transaction

Position = tuple[Any, ...]  # a stage, then a row's place in that stage's order

_CHUNK = 200
_due, _runs = Due.table.c, RunRow.table.c
# The stages: calls under way, work that waits for room, timers, and holds.
_ORDERS = (("target", "id"), ("lane", "due_at", "rank"), ("due_at", "rank"), ("hold", "id"))


class Stop(NamedTuple):
    position: Position
    at: int  # no run that the scan has yet to reach does anything before this
    root: RunRow | None  # None where it is not the caller's to see


def by_time(tx: Transaction, workspace_id: int, now: int, until: int, after: Position) -> Iterator[Stop]:
    ours = _due.workspace_id == workspace_id
    stages: tuple[tuple[ColumnElement[bool], ...], ...] = (
        CALLS_OUT,
        (in_state("ready"), _due.lane > f"{workspace_id} ", _due.lane < f"{workspace_id}!"),
        (in_state("asleep"), _due.due_at <= until),
        (ours, _due.hold.is_not(None)),
    )
    for stage in range(after[0] if after else 0, len(stages)):
        order = [_due[name] for name in _ORDERS[stage]]
        query = select(_due.workspace_id, _due.root_id, _due.due_at, *order).where(*stages[stage])
        last = after[1:] if after and after[0] == stage else None
        while True:
            chunk = query.where(tuple_(*order) > last) if last else query
            rows = tx.execute(chunk.order_by(*order).limit(_CHUNK)).all()
            keys = {(workspace_id, row[1]) for row in rows if row[0] == workspace_id}
            roots = {root.id: root for root in tx.fetch(RunRow, keys)}
            for row in rows:
                last = tuple(row[3:])
                yield Stop((stage, *last), (now, now, max(now, row[2]), NEVER)[stage], roots.get(row[1]))
            if len(rows) < _CHUNK:
                break


def by_owner(tx: Transaction, columns: dict[str, Any], after: Position) -> Iterator[Stop]:
    """The live runs of a contact, an account or an automation have their own index, which says nothing of time."""
    owner = next(name for name in ("contact_id", "account_id", "automation_id") if columns.get(name))
    query = select(RunRow.table).filter_by(workspace_id=columns["workspace_id"], **{owner: columns[owner]})
    statuses = each_of(RunRow, "status", LIVE) if owner == "automation_id" else ()
    query = query if statuses else query.where(_runs.finished_at.is_(None))
    while True:
        chunk = query.where(_runs.id < after[0]) if after else query
        rows = first_rows(tx, RunRow, chunk, ("id",), _CHUNK, any_of=statuses)
        for row in rows:
            after = (row.id,)
            yield Stop(after, 0, row if row.status in LIVE and row.caller is None else None)
        if len(rows) < _CHUNK:
            return


def first_position(stored: Stored, until: int) -> Position | None:
    """A run may have many due rows, and is looked at where the scan meets the first."""
    return min(filter(None, (_position(due, until) for due in stored.all_dues())), default=None)


def _position(due: Due, until: int) -> Position | None:
    is_in = due.state == "active" and due.action, due.state == "ready", due.state == "asleep" and due.due_at <= until
    stage = next((number for number, holds in enumerate((*is_in, due.hold)) if holds), None)
    return None if stage is None else (stage, *(getattr(due, name) for name in _ORDERS[stage]))
