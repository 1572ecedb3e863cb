"""Handing out effects across processes with PGQueuer, which does the claims, heartbeats, failover and wake-ups.

A job is only a wake-up for a few due rows, each of which names it until its result commits. So a job that is
delivered twice finds its rows claimed or gone, and one that is dropped leaves strays for `recover` to find.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from typing import Any

import msgspec
from pgqueuer import Job, Queries, QueueManager
from pgqueuer.adapters.persistence.qb import QueryBuilderEnvironment, QueryQueueBuilder
from psycopg import RawCursor
from sqlalchemy import column, exists, inspect, literal_column, select, table, tuple_

from ensue.engine.lanes import CALLS_OUT
from ensue.engine.queue_driver import PatientDriver
from ensue.engine.work import Claim
from ensue.store.database import Database
from ensue.store.ids import new_id
from ensue.store.postgres import Postgres
from ensue.store.tables import Due
from ensue.store.transaction import Transaction

log = logging.getLogger(__name__)

_ENTRYPOINT = "ensue"
_EFFECTS_PER_JOB = 50  # a job costs more than an effect
_JOBS_PER_CLAIM = 2  # few, so that the processes share them
_POLL = timedelta(seconds=1)  # a stale heartbeat sends no notice

_SCHEMA = QueryBuilderEnvironment()
_ENQUEUE = QueryQueueBuilder().build_enqueue_query()
_jobs = table(_SCHEMA.settings.queue_table, column("dedupe_key"), column("status"))
_job_log = table(_SCHEMA.settings.queue_table_log, column("entrypoint"))
_decode = msgspec.json.Decoder(tuple[str, list[tuple[int, str, str]]]).decode


class JobQueue:
    def __init__(self, database: Database, heartbeat_s: int, work: Callable[[list[Claim]], Awaitable[None]]) -> None:
        """`work` returns once each claim has been refused, or its result committed."""
        assert isinstance(database.dialect, Postgres)
        self._driver = PatientDriver(database.dialect.connect_arguments())
        self._heartbeat = timedelta(seconds=heartbeat_s)
        self._work = work
        self._manager = QueueManager(Queries(self._driver))
        self._manager.entrypoint(_ENTRYPOINT)(self._handle)
        self.running: asyncio.Task[None] | None = None

    def install(self, tx: Transaction) -> None:
        tx.dialect.before_migrating(tx.connection)
        if not inspect(tx.connection).has_table(_jobs.name):
            _cursor(tx).execute(_SCHEMA.build_install_query())

    def enqueue(self, tx: Transaction, dues: Sequence[Due]) -> None:
        names, payloads = [], []
        for start in range(0, len(dues), _EFFECTS_PER_JOB):
            name, part = new_id("job"), dues[start : start + _EFFECTS_PER_JOB]
            for due in part:
                due.job = name
            names.append(name)
            payloads.append(msgspec.json.encode((name, [(due.workspace_id, due.id, due.root_id) for due in part])))
        count = len(names)
        arguments = [0] * count, [_ENTRYPOINT] * count, payloads, [timedelta()] * count, names, [None] * count
        _cursor(tx).execute(_ENQUEUE, arguments)

    def recover(self, tx: Transaction) -> None:
        """Make strays ready again, and clear PGQueuer's log, which nothing reads."""
        due = Due.table.c
        is_live = _jobs.c.status.in_([literal_column("'queued'"), literal_column("'picked'")])
        has_job = exists().where(_jobs.c.dedupe_key == due.job, is_live)
        strays = select(due.workspace_id, due.id).where(*CALLS_OUT, ~has_job).with_for_update(skip_locked=True)
        rows = tuple_(due.workspace_id, due.id).in_(strays.correlate(None))
        if count := tx.execute(Due.table.update().where(rows).values(state="ready", job=None)).rowcount:
            log.info("effects that had lost their job are handed out again", extra={"count": count})
        if tx.try_lock(["job log"]):
            tx.execute(_job_log.delete().where(_job_log.c.entrypoint == _ENTRYPOINT))

    def start(self) -> asyncio.Task[None]:
        if self.running is None:
            options: dict[str, Any] = {"heartbeat_timeout": self._heartbeat, "log_aggregation_interval": timedelta()}
            self.running = asyncio.create_task(self._manager.run(_POLL, _JOBS_PER_CLAIM, **options))
        return self.running

    def stop_taking(self) -> None:
        """`running` ends once the jobs in hand have."""
        self._manager.shutdown.set()
        self._driver.shutdown.set()

    async def close(self, patience_s: float) -> None:
        if self.running:
            await asyncio.wait([self.running], timeout=patience_s)
            self.running.cancel()
            await asyncio.gather(self.running, return_exceptions=True)
        await self._driver.close()

    async def _handle(self, job: Job) -> None:
        name, rows = _decode(job.payload or b"")
        await self._work([Claim(*row, name, new_id("try")) for row in rows])


def _cursor(tx: Transaction) -> RawCursor[Any]:
    """PGQueuer's SQL has PostgreSQL's own placeholders."""
    connection: Any = tx.connection.connection.driver_connection
    return RawCursor(connection)
