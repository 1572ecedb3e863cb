"""The errand that polls a CRM's opportunities. Each page commits with its place, so a restart goes on from there."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import OVERLAP_MS, CrmRecord
from ensue.core import connections
from ensue.core.tables import Connection
from ensue.engine import errands
from ensue.engine.engine import Engine
from ensue.engine.errands import Errand
from ensue.engine.leases import Lease, backoff
from ensue.features.crm import snapshots
from ensue.features.crm.connection_kinds import POLL_EVERY
from ensue.features.crm.tables import CompanyLink, Creation, CrmPoll, OwnWrite, Snapshot
from ensue.features.crm.visits import Visit
from ensue.language.durations import parse_duration
from ensue.store.transaction import Transaction

# No vendor bounds how late a change may show up, so once a day a round looks back much further than the overlap.
_SWEEP_EVERY_MS = 86_400_000
_SWEEP_REACH_MS = 2 * _SWEEP_EVERY_MS
_NEWS_A_COMMIT = 25  # each may cost requests of its own, and a rate limit must not undo them all


def arm(tx: Transaction, connection: Connection, is_removed: bool) -> None:
    key, errand_key = (connection.workspace_id, connection.name), f"crm poll {connection.name}"
    if is_removed:
        errands.cancel(tx, connection.workspace_id, errand_key)
        for row_type in (CrmPoll, Snapshot, OwnWrite, Creation, CompanyLink):
            tx.delete(row_type, [key])
        return
    errands.schedule(tx, connection.workspace_id, errand_key, tx.now, f"{__name__}:poll", connection.name)
    state = tx.get(CrmPoll, *key, lock="wait") or CrmPoll(*key)
    # New settings may show other fields or other records. A round over them all takes those in quietly.
    if state.news_from is not None and state.since is not None:
        state.news_from = max(state.news_from, state.since - OVERLAP_MS)
    state.since = state.started_at = state.position = None
    state.next_at, state.failures = tx.now, 0
    tx.upsert([state])


async def check(engine: Engine, connection: Connection, settings: Mapping[str, Any]) -> str:
    visit = Visit(engine.services, engine.write, connection)
    stages = await visit.stages()
    await visit.crm.changed_since("opportunity", engine.services.clock.now(), visit.asked)
    return f"{visit.crm.title} lets Ensue read opportunities, which have {len(stages)} stages."


async def poll(engine: Engine, errand: Errand) -> None:
    connection = await engine.read(lambda tx: tx.get(Connection, errand.workspace_id, errand.data))
    if connection is None:
        await engine.write(errand.finish)
        return
    await _Round(Visit(engine.services, engine.write, connection), Lease(engine, errand)).run()


class _Round:
    def __init__(self, visit: Visit, lease: Lease) -> None:
        self._visit, self._lease, self._connection = visit, lease, visit.connection

    async def run(self) -> None:
        await self._lease.carry_out(self._work(), lambda tx, fault: self._change(partial(self._fail, fault), tx))

    async def _work(self) -> None:
        if self._connection.broken:
            raise Fault(self._connection.broken, "unauthorized")
        state = await self._lease.write(partial(self._change, _begin))
        while state.started_at is not None:
            state = await self._page(state, state.started_at)

    async def _page(self, state: CrmPoll, started_at: int) -> CrmPoll:
        visit, since = self._visit, state.since
        if since is not None and _is_sweep(state, started_at):
            since -= _SWEEP_REACH_MS
        page = await visit.crm.changed_since("opportunity", since, visit.asked, state.position)
        known = await visit.read(lambda tx: snapshots.stored(tx, self._connection, page.records))
        past, news = list[CrmRecord](), list[CrmRecord]()
        for record in page.records:
            if snapshots.differs(known.get(record.id), record, visit.watched):
                is_news = snapshots.is_news(state, record) or snapshots.has_changed(known.get(record.id), record)
                (news if is_news else past).append(record)
        await self._take(state.tick, past)
        for start in range(0, len(news), _NEWS_A_COMMIT):
            records = await self._current(news[start : start + _NEWS_A_COMMIT])
            await visit.link_companies(records)
            await self._take(state.tick, records)
        return await self._lease.write(partial(self._change, partial(self._turn_page, page.following, started_at)))

    async def _current(self, records: list[CrmRecord]) -> list[CrmRecord]:
        crm, asked = self._visit.crm, self._visit.asked
        if crm.lists_are_current:
            return records
        return [fresh for record in records if (fresh := await crm.get("opportunity", record.id, asked))]

    async def _take(self, tick: int, records: Sequence[CrmRecord]) -> None:
        if records:
            reading = await self._visit.reading(tick, records)
            await self._lease.write(partial(snapshots.take, reading=reading))

    def _change(self, change: Callable[[Transaction, CrmPoll], None], tx: Transaction) -> CrmPoll:
        state = snapshots.locked_poll(tx, self._connection)
        change(tx, state)
        tx.upsert([state])
        return state

    def _turn_page(self, following: str | None, started_at: int, tx: Transaction, state: CrmPoll) -> None:
        state.position, state.failures, state.error = following, 0, None
        if following is not None:
            return
        if state.since is None or _is_sweep(state, started_at):
            state.swept_at = started_at
        if state.news_from is None:
            state.news_from = started_at // 1000 * 1000  # a CRM may keep only whole seconds
        state.since, state.started_at = started_at, None
        # A write that has not shown up by now never landed, and must not excuse a person's later change.
        ours = OwnWrite.table.delete().filter_by(workspace_id=state.workspace_id, connection=state.connection)
        tx.execute(ours.where(OwnWrite.table.c.at < started_at - OVERLAP_MS))
        self._finish(tx, state, 0)

    def _fail(self, fault: Fault, tx: Transaction, state: CrmPoll) -> None:
        if fault.kind == "unauthorized" and not self._connection.broken:
            connections.mark_broken(tx, self._connection, fault.message)
        wait = max(backoff(state.failures), fault.retry_after or 0)
        state.failures, state.error = state.failures + 1, fault.message
        self._finish(tx, state, wait)

    def _finish(self, tx: Transaction, state: CrmPoll, at_least: int) -> None:
        every = parse_duration(self._visit.settings.get("every") or POLL_EVERY)
        state.next_at = max(every.after(tx.now, "UTC"), tx.now + at_least)
        self._lease.errand.finish(tx, state.next_at)


def _begin(tx: Transaction, state: CrmPoll) -> None:
    state.started_at = state.started_at or tx.now


def _is_sweep(state: CrmPoll, started_at: int) -> bool:
    return started_at - state.swept_at >= _SWEEP_EVERY_MS
