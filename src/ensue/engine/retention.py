"""Removing old history in short chunks. Event ids, `once_per` keys, versions and all that a live run may need stay."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, exists, func, or_, select

from ensue.catalog.declarations import resolve
from ensue.core.tables import Revision, Workspace
from ensue.engine.history import decode_run
from ensue.engine.intake import as_sent, keys_of
from ensue.engine.services import Services
from ensue.machine.state import LIVE
from ensue.store.paging import Paging, page
from ensue.store.schema import R
from ensue.store.tables import (
    Attempt,
    Decision,
    DigestItem,
    Due,
    Kept,
    Latched,
    RunRow,
    SignalRow,
    StepRow,
    StoredEvent,
    StrandRow,
)
from ensue.store.transaction import Transaction

_CHUNK = 200
_DAY_MS = 86_400_000
_runs = RunRow.table.c


@dataclass(frozen=True)
class Sweep:
    """One chunk. A sweeper removes what it should and gives the cursor of the next chunk, or None at the end."""

    tx: Transaction
    services: Services
    workspace_id: int
    cutoff: int
    cursor: str | None
    notes: dict[str, Any]  # kept from one chunk to the next

    def oldest(
        self, row_type: type[R], order: tuple[str, ...], at: Callable[[R], int | None], *where: ColumnElement[bool]
    ) -> tuple[list[R], str | None]:
        """The next rows from before the cutoff, in an order that follows time."""
        paging = Paging(_CHUNK, self.cursor)
        found = page(self.tx, row_type, order, paging, *where, ascending=True, workspace_id=self.workspace_id)
        old = [row for row in found.data if (at(row) or 0) < self.cutoff]
        return old, found.next if len(old) == len(found.data) else None


Sweeper = Callable[[Sweep], str | None]


def sweepers(tx: Transaction, services: Services) -> Iterator[tuple[int, Sweeper]]:
    for workspace_id in tx.execute(select(Workspace.table.c.id)).scalars():
        for sweeper in (
            _sweep_runs,
            _sweep_events,
            _sweep_revisions,
            _sweep_digests,
            *map(resolve, services.catalog.sweepers),
        ):
            yield workspace_id, sweeper


def sweep(
    tx: Transaction, services: Services, workspace_id: int, sweeper: Sweeper, cursor: str | None, notes: dict[str, Any]
) -> str | None:
    if not tx.try_lock(["retention"]):
        return None  # another process is at it
    return sweeper(
        Sweep(tx, services, workspace_id, tx.now - services.settings.retention_days * _DAY_MS, cursor, notes)
    )


def _sweep_runs(sweep: Sweep) -> str | None:
    tx, due = sweep.tx, Due.table.c
    # A due row of an ended run is a call that is yet to report, or a wake-up.
    has_work = exists().where(due.workspace_id == _runs.workspace_id, due.id >= _runs.id, due.id < _runs.id + "0")
    ended = _runs.finished_at.is_not(None), _runs.finished_at < sweep.cutoff, ~has_work
    old, cursor = sweep.oldest(RunRow, ("finished_at", "id"), lambda run: run.finished_at, *ended)
    latches = {run.id: decode_run(run.state).latch for run in old}
    needers = {run.id: run.root_id if run.caller else run.cause for run in old if run.caller or latches[run.id]}
    live = {
        run.id
        for run in tx.fetch(RunRow, {(sweep.workspace_id, key) for key in needers.values()})
        if run.status in LIVE
    }
    old = [run for run in old if needers.get(run.id) not in live]
    keys = [(run.workspace_id, run.id) for run in old]
    for row_type in (Attempt, StepRow, RunRow):
        tx.delete(row_type, keys)
    tx.delete(Latched, [(run.workspace_id, latches[run.id], run.id) for run in old if latches[run.id]])
    return cursor


def _sweep_events(sweep: Sweep) -> str | None:
    tx, workspace_id = sweep.tx, sweep.workspace_id
    old, cursor = sweep.oldest(StoredEvent, ("seq",), lambda event: event.received_at)
    started = {row.run_id: row.event_seq for row in tx.fetch(Decision, [(workspace_id, event.seq) for event in old])}
    explaining = {started[run.id] for run in tx.fetch(RunRow, [(workspace_id, key) for key in started if key])}
    targets = [(workspace_id, only[0], event.seq) for event in old if (only := event.route and as_sent(event).only)]
    explaining |= {row.event_seq for row in tx.fetch(Kept, targets)}
    heard_from = _first_heard(sweep, old)
    events, signals = [], []
    for event in old:
        shapes = sweep.services.registry.shapes(workspace_id, event.name)
        is_wanted = any(
            heard_from.get(key, event.seq) < event.seq for key in (event.contact_id, event.account_id, None)
        )
        if event.seq not in explaining and not (shapes and is_wanted):
            events.append((workspace_id, event.seq))
            keys = keys_of(sweep.services, event, as_sent(event))
            signals += [(workspace_id, key, event.seq) for key in keys]
    tx.delete(SignalRow, signals)
    tx.delete(Decision, events)
    tx.delete(StoredEvent, events)
    return cursor


def _first_heard(sweep: Sweep, events: list[StoredEvent]) -> dict[str | None, int]:
    """By subject, and None for runs with none: the event after which some live run may still look back."""
    listened = [event for event in events if sweep.services.registry.shapes(sweep.workspace_id, event.name)]
    if not listened:
        return {}
    live = and_(_runs.workspace_id == sweep.workspace_id, or_(*(_runs.status == status for status in LIVE)))
    first = func.min(func.coalesce(_runs.event_seq, 0))
    if "no subject" not in sweep.notes:  # this reads every live run, so it is asked once
        no_subject = (
            select(first)
            .select_from(RunRow.table)
            .filter_by(workspace_id=sweep.workspace_id, contact_id=None, account_id=None)
        )
        sweep.notes["no subject"] = [sweep.tx.execute(no_subject.filter_by(status=status)).scalar() for status in LIVE]
    found = [(None, seq) for seq in sweep.notes["no subject"]]
    for column in (_runs.contact_id, _runs.account_id):
        subjects = {getattr(event, column.name) for event in listened} - {None}
        found += map(tuple, sweep.tx.execute(select(column, first).where(live, column.in_(subjects)).group_by(column)))
    heard: dict[str | None, int] = {}
    for subject, seq in found:
        if seq is not None:
            heard[subject] = min(seq, heard.get(subject, seq))
    return heard


def _sweep_revisions(sweep: Sweep) -> str | None:
    """A revision goes once the next one is old too, so a record can be seen as it stood at any retained time."""
    old, cursor = sweep.oldest(Revision, ("at", "kind", "id", "version"), lambda revision: revision.at)
    sweep.tx.delete(Revision, [(row.workspace_id, row.kind, row.id, row.version - 1) for row in old if row.version > 1])
    return cursor


def _sweep_digests(sweep: Sweep) -> str | None:
    """An item is left behind where every run of its digest was ended early."""
    old, cursor = sweep.oldest(DigestItem, ("closes_at", "subject", "key", "strand_id"), lambda item: item.closes_at)
    live = sweep.tx.fetch(StrandRow, [(item.workspace_id, item.strand_id) for item in old])
    left = [item for item in old if item.strand_id not in {strand.id for strand in live}]
    sweep.tx.delete(DigestItem, [(item.workspace_id, item.subject, item.key, item.strand_id) for item in left])
    return cursor
