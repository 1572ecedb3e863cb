"""Backtests as jobs. The server that starts one watches its process, and keeps its row current for every server."""

import asyncio
import logging
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, cast

import msgspec
from msgspec import Struct

from ensue.automations.backtest_rows import Backtest
from ensue.core.access import Actor
from ensue.core.errors import NotFound, Throttled
from ensue.engine.engine import Engine
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.settings import Settings
from ensue.simulate.backtest.order import Order
from ensue.simulate.backtest.report import Report
from ensue.store.dialect import StoreUnavailable
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

log = logging.getLogger(__name__)

Status = Literal["running", "done", "failed", "cancelled"]

AT_ONCE = 2  # on one server
_BEAT_S = 1.0
_GIVEN_UP_AFTER_MS = 30_000
_LEFT_OVER_AFTER_S = 86_400
_LONGEST_MESSAGE = 64 * 1024 * 1024

_folders: set[Path] = set()
_watching: dict[str, asyncio.Task[None]] = {}


class BacktestView(Struct):
    id: str
    automation: str
    status: Status
    percent: int
    started_at: str
    error: str | None
    report: Report | None


@contextmanager
def reserved(settings: Settings) -> Iterator[Path]:
    """A place among the few that may run, and its scratch folder. Once `start` has been called they are the job's."""
    if len(_folders) >= AT_ONCE:
        raise Throttled(f"{AT_ONCE} backtests are running on this server. Wait for one to end, or cancel it.", 10)
    folder = settings.home / "backtests" / new_id("bt")
    _folders.add(folder)
    try:
        folder.mkdir(mode=0o700, parents=True)
        for other in set(folder.parent.iterdir()) - _folders:  # left by a power cut
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > _LEFT_OVER_AFTER_S:
                    shutil.rmtree(other)
        yield folder
    finally:
        if folder.name not in _watching:
            _release(folder)


async def start(engine: Engine, order: Order, folder: Path) -> BacktestView:
    def add(tx: Transaction) -> BacktestView:
        row = Backtest(order.workspace_id, folder.name, order.name, order.location_id, "running", 0, tx.now, tx.now)
        tx.insert([row])
        return _view(row, tx.now)

    view = await engine.write(add)
    task = _watching[view.id] = asyncio.create_task(_watch(engine, order, folder), context=Context())
    task.add_done_callback(lambda _: _release(folder))
    return view


def find(tx: Transaction, actor: Actor, backtest_id: str) -> BacktestView:
    return _view(_row(tx, actor, backtest_id), tx.now)


async def cancel(engine: Engine, actor: Actor, backtest_id: str) -> BacktestView:
    """Another server's process ends at that server's next beat. The report of one that has ended is dropped."""

    def mark(tx: Transaction) -> BacktestView:
        row = _row(tx, actor, backtest_id)
        row.status, row.report = "cancelled", None
        tx.upsert([row])
        return _view(row, tx.now)

    view = await engine.write(mark)
    if task := _watching.get(backtest_id):
        task.cancel()
        await asyncio.wait([task])
    return view


def _row(tx: Transaction, actor: Actor, backtest_id: str) -> Backtest:
    if (row := tx.get(Backtest, actor.workspace_id, backtest_id)) is None:
        raise NotFound(f"There is no backtest '{backtest_id}'. A report is kept for a day.")
    return row


def _view(row: Backtest, now: int) -> BacktestView:
    if row.status == "running" and now - row.heard_at > _GIVEN_UP_AFTER_MS:
        row.status, row.error = "failed", "The server that ran it has stopped. Start it again."
    report = msgspec.json.decode(row.report, type=Report) if row.report else None
    started_at = format_instant(row.started_at)
    return BacktestView(row.id, row.automation, cast(Status, row.status), row.percent, started_at, row.error, report)


def _release(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _folders.discard(folder)
    _watching.pop(folder.name, None)


async def _watch(engine: Engine, order: Order, folder: Path) -> None:
    told: dict[str, Any] = {}
    note = partial(_note, key=(order.workspace_id, folder.name), told=told)
    working = asyncio.create_task(_work(engine.services.settings, order, folder, told))
    try:
        while not (await asyncio.wait([working], timeout=_BEAT_S))[0]:
            with suppress(StoreUnavailable):
                if not await engine.write(partial(note, has_ended=False)):
                    return
        if error := working.exception():
            log.error("a backtest's process could not be run", exc_info=error)
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        _folders.discard(folder)
        with suppress(StoreUnavailable):
            await engine.write(partial(note, has_ended=True))
    finally:
        working.cancel()
        await asyncio.wait([working])


async def _work(settings: Settings, order: Order, folder: Path, told: dict[str, Any]) -> None:
    """The process gets no secret that it does not need, and none on its command line or in its environment."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ENSUE_")}
    environment["SQLITE_TMPDIR"] = str(folder)
    given = replace(settings, api_key=None, smtp_url=settings.smtp_url and "withheld")
    command, pipe = (sys.executable, "-P", "-m", __package__, str(folder)), asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, env=environment, limit=_LONGEST_MESSAGE
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(msgspec.json.encode([given, order], enc_hook=str) + b"\n")
        async for line in process.stdout:
            told.update(loads_stored(line))
            if "report" in told:
                break
    finally:
        process.stdin.close()  # which ends any process that it has started
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def _note(tx: Transaction, key: tuple[int, str], told: dict[str, Any], *, has_ended: bool) -> bool:
    """Says whether the backtest is still wanted."""
    row = tx.get(Backtest, *key, lock="wait")
    if row is None or row.status != "running":
        return False
    row.percent, row.heard_at = told.get("percent", 0), tx.now
    if has_ended and "report" in told:
        row.status, row.percent, row.report = "done", 100, dumps(told["report"])
    elif has_ended:
        error = told.get("error", "Ensue failed while replaying; its log has the details.")
        row.status, row.error = "failed", error.replace("\0", "")
    tx.upsert([row])
    return True
