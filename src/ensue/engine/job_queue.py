"""Handing out effects across processes with PGQueuer, which does the claims, heartbeats, failover and wake-ups.

A job is only a wake-up for a few due rows, each of which names it until its result commits. So a job that is
delivered twice finds its rows claimed or gone, and one that is dropped leaves strays for `recover` to find.

Each process also holds one *standing* job for as long as it lives. Calls that it makes without handing them out name
that job, so its heartbeat covers them, and they become strays when it goes stale.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

import msgspec
import psycopg
from pgqueuer import Job, Queries, QueueManager
from pgqueuer.adapters.persistence.qb import QueryBuilderEnvironment, QueryQueueBuilder
from psycopg import RawCursor
from sqlalchemy import Interval, bindparam, column, exists, func, inspect, literal_column, select, table, tuple_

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
_STANDING = "ensue_process"
_EFFECTS_PER_JOB = 50  # a job costs more than an effect
_JOBS_PER_CLAIM = 2  # few, so that the processes share them
_POLL = timedelta(seconds=1)  # a stale heartbeat sends no notice

_SCHEMA = QueryBuilderEnvironment()
_ENQUEUE = QueryQueueBuilder().build_enqueue_query()
_ENQUEUE_ONCE = QueryQueueBuilder().build_enqueue_query("skip")
_jobs = table(_SCHEMA.settings.queue_table, column("dedupe_key"), column("status"), column("heartbeat"))
_job_log = table(_SCHEMA.settings.queue_table_log, column("entrypoint"))
_IS_LIVE = _jobs.c.status.in_([literal_column("'queued'"), literal_column("'picked'")])
_IS_STANDING = _IS_LIVE & _jobs.c.dedupe_key.like(literal_column(f"'{_STANDING}%'"))
_IS_STALE = _jobs.c.heartbeat < func.now() - bindparam("silence", type_=Interval())
_PROCESSES = select(_jobs.c.dedupe_key).where(_IS_STANDING, ~_IS_STALE)
_BURY = _jobs.delete().where(_IS_STANDING, _IS_STALE, _jobs.c.dedupe_key != bindparam("own"))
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
        self._standing, self._leaving = new_id(_STANDING), asyncio.Event()
        self._manager.entrypoint(self._standing)(self._stand)  # its own entrypoint, so that no other process takes it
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
        _cursor(tx).execute(_ENQUEUE, _arguments(_ENTRYPOINT, names, payloads))

    def own_job(self, tx: Transaction, *, if_alone: bool) -> str | None:
        living = tx.execute(_PROCESSES, silence=self._heartbeat).scalars().all()
        return self._standing if self._standing in living and not (if_alone and len(living) > 1) else None

    def recover(self, tx: Transaction) -> None:
        """Make strays ready again, and clear PGQueuer's log, which nothing reads."""
        due = Due.table.c
        tx.execute(_BURY, silence=self._heartbeat, own=self._standing)
        has_job = exists().where(_jobs.c.dedupe_key == due.job, _IS_LIVE)
        strays = select(due.workspace_id, due.id).where(*CALLS_OUT, ~has_job).with_for_update(skip_locked=True)
        rows = tuple_(due.workspace_id, due.id).in_(strays.correlate(None))
        if count := tx.execute(Due.table.update().where(rows).values(state="ready", job=None)).rowcount:
            log.info("effects that had lost their job are handed out again", extra={"count": count})
        if tx.try_lock(["job log"]):
            tx.execute(_job_log.delete().where(_job_log.c.entrypoint.startswith(_ENTRYPOINT)))
        # At the start, and again if this process was given up for dead.
        _cursor(tx).execute(_ENQUEUE_ONCE, _arguments(self._standing, [self._standing], [b""]))

    def start(self) -> asyncio.Task[None]:
        if self.running is None:
            options: dict[str, Any] = {"heartbeat_timeout": self._heartbeat, "log_aggregation_interval": timedelta()}
            self.running = asyncio.create_task(self._manager.run(_POLL, _JOBS_PER_CLAIM, **options))
        return self.running

    def stop_taking(self) -> None:
        """`running` ends once the jobs in hand have, the standing one at `close`."""
        self._manager.shutdown.set()
        self._driver.shutdown.set()

    async def close(self, patience_s: float) -> None:
        self._leaving.set()
        with suppress(psycopg.Error, TimeoutError):  # here, since the standing job may not have been picked yet
            leave = f"DELETE FROM {_jobs.name} WHERE entrypoint = $1"
            await asyncio.wait_for(self._driver.execute(leave, self._standing), patience_s)
        if self.running:
            await asyncio.wait([self.running], timeout=patience_s)
            self.running.cancel()
            await asyncio.gather(self.running, return_exceptions=True)
        await self._driver.close()

    async def _stand(self, job: Job) -> None:
        await self._leaving.wait()

    async def _handle(self, job: Job) -> None:
        name, rows = _decode(job.payload or b"")
        await self._work([Claim(*row, name, new_id("try")) for row in rows])


def _arguments(entrypoint: str, names: list[str], payloads: list[bytes]) -> tuple[list[Any], ...]:
    count = len(names)
    return [0] * count, [entrypoint] * count, payloads, [timedelta()] * count, names, [None] * count


def _cursor(tx: Transaction) -> RawCursor[Any]:
    """PGQueuer's SQL has PostgreSQL's own placeholders."""
    connection: Any = tx.connection.connection.driver_connection
    return RawCursor(connection)
