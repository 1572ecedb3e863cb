"""A round of a sync: scan both sides for records that differ from what was agreed, then settle each of them.

The errand does a chunk at a time, and commits its place with every page and record.
"""

from functools import partial

from sqlalchemy import select

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import CrmRecord
from ensue.engine.engine import Engine
from ensue.engine.errands import Errand
from ensue.engine.leases import Lease, backoff
from ensue.features.crm.sync import merging, pairs
from ensue.features.crm.sync.reconciling import Reconciler, TooSoon
from ensue.features.crm.sync.sides import Progress, Sides, read_progress
from ensue.features.crm.sync.tables import Pending, Sync
from ensue.language.durations import parse_duration
from ensue.language.jsoncodec import dumps
from ensue.store.transaction import Transaction

_CHUNK = 50  # pages or records
_FAULTS_OF_AN_OUTAGE = 3  # in a row; fewer may be the records' own
_MINUTE_MS = 60_000
_LONGEST_RETRY_MS = 24 * 60 * _MINUTE_MS


async def run(engine: Engine, errand: Errand) -> None:
    sync = await engine.read(lambda tx: tx.get(Sync, errand.workspace_id, errand.data))
    if sync is None or not sync.is_on:
        await engine.write(errand.finish)
        return
    lease = Lease(engine, errand)
    chunk = _Chunk(lease, sync)
    await lease.carry_out(chunk.work(), chunk.pause)


class _Chunk:
    def __init__(self, lease: Lease, sync: Sync) -> None:
        self._lease = lease
        self._sync = sync
        self._key = sync.workspace_id, sync.id
        self._sides = Sides(lease.engine, sync)
        self._reconciler = Reconciler(lease, sync, self._sides)
        now = lease.engine.services.clock.now()
        self._progress = read_progress(sync.progress) if sync.progress else Progress(now)
        self._faults = 0

    async def work(self) -> None:
        await self._sides.connect()
        for _ in range(_CHUNK):
            if self._progress.is_scanning:
                records, following = await self._sides.scan(self._progress, self._sync.since)
                await self._lease.write(partial(self._take_page, records, following))
                self._progress = following
            elif pending := await self._lease.engine.read(self._next):
                await self._settle(pending)
            else:
                await self._lease.write(self._end_round)
                return
        await self._lease.write(lambda tx: self._lease.errand.finish(tx, tx.now))

    def pause(self, tx: Transaction, fault: Fault) -> None:
        sync = tx.get(Sync, self._sync.workspace_id, self._sync.name)
        assert sync is not None  # removing it takes the errand away
        if not self._progress.is_scanning:
            sync.progress = None  # what is pending keeps, and must not hold up the next scan
        wait = max(backoff(sync.failures), fault.retry_after or 0)
        sync.failures, sync.error = sync.failures + 1, fault.message
        tx.upsert([sync])
        # No call is made while a connection is broken, so there is nothing to ease off.
        self._lease.errand.finish(tx, tx.now + (_MINUTE_MS if fault.kind == "unauthorized" else wait))

    def _take_page(self, records: list[CrmRecord], following: Progress, tx: Transaction) -> None:
        """Our own writes come back here too. They equal what was agreed, and so go no further."""
        side, fields, ids = self._progress.side, self._sides.fields, [record.id for record in records]
        paired = pairs.by_id(tx, *self._key, side, ids)
        seen = {row.record_id: row.seen for row in tx.fetch(Pending, [(*self._key, side, each) for each in ids])}
        found = {}
        for record in records:
            marks, pair = fields.marks(side, record), paired.get(record.id)
            if pair is None:
                is_wanted = fields.address(side, record) is not None
            else:
                is_wanted = (
                    pair.gone == side or not marks.items() <= merging.read_memory(pair.memory).agreed[side].items()
                )
            if is_wanted and seen.get(record.id) != (content := " ".join(marks.values())):
                found[record.id] = Pending(*self._key, side, record.id, following.started_at, content)
        tx.upsert(list(found.values()))
        self._sync.progress = dumps(following)
        if not following.is_scanning:
            self._sync.since = following.started_at
        tx.upsert([self._sync])

    def _next(self, tx: Transaction) -> Pending | None:
        rows = Pending.table.c
        ours = rows.workspace_id == self._sync.workspace_id, rows.sync_id == self._sync.id
        due = select(Pending.table).where(*ours, rows.due_at <= self._progress.started_at).order_by(rows.due_at)
        return next(iter(tx.select(Pending, due.limit(1))), None)

    async def _settle(self, pending: Pending) -> None:
        try:
            await self._reconciler.settle(pending.side, pending.record_id)
            self._faults = 0
        except TooSoon as wait:
            pending.due_at = wait.until
            pending.problem = "A request to create its copy got no answer; waiting to see whether the copy appears"
            await self._lease.write(lambda tx: tx.upsert([pending]))
        except Fault as fault:
            if fault.kind == "unauthorized":
                raise
            pause = backoff(pending.failures, longest_ms=_LONGEST_RETRY_MS)
            pending.due_at = self._lease.engine.services.clock.now() + pause
            pending.failures, pending.problem = pending.failures + 1, fault.message
            await self._lease.write(lambda tx: tx.upsert([pending]))
            self._faults = 0 if fault.kind == "permanent" else self._faults + 1
            if fault.retry_after or fault.status == 429 or self._faults >= _FAULTS_OF_AN_OUTAGE:
                raise

    def _end_round(self, tx: Transaction) -> None:
        sync = self._sync
        sync.progress, sync.synced_at, sync.failures, sync.error = None, tx.now, 0, None
        tx.upsert([sync])
        self._lease.errand.finish(tx, parse_duration(sync.every).after(tx.now, "UTC"))
