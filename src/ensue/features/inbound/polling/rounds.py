"""One round of a poll: fetch each page, commit it with its place, and set the next round.

It reads the settings `every`, `id`, `detect` and `max_pages`, and where given `connection` and `email`.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from hashlib import sha256
from typing import Any

import msgspec
from msgspec.structs import replace

from ensue.catalog.outcomes import Fault
from ensue.core import connections
from ensue.core.tables import Connection
from ensue.engine.engine import Engine
from ensue.engine.errands import Errand
from ensue.engine.leases import Lease, backoff
from ensue.features.inbound.polling import records
from ensue.features.inbound.tables import Poll
from ensue.language.durations import parse_duration
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.transaction import Transaction


class Progress(msgspec.Struct):
    started_at: int
    cursor: Any  # for the next round, as far as the pages so far tell
    position: Any = None  # of the page to fetch; None for the first
    pages: int = 0
    records: int = 0
    events: int = 0


@dataclass(frozen=True, slots=True)
class Asking:
    engine: Engine
    settings: Mapping[str, Any]
    connection: Connection | None
    cursor: Any  # what the last whole round left; None before there is one
    progress: Progress


@dataclass(frozen=True, slots=True)
class Fetched:
    records: list[Any]
    following: Any = None  # the position of the next page; None on the last
    cursor: Any = None  # for the next round; None leaves it as it is


Fetch = Callable[[Asking], Awaitable[Fetched]]
_decode_progress = msgspec.json.Decoder(Progress, float_hook=Decimal).decode


async def poll(engine: Engine, errand: Errand, fetch: Fetch) -> None:
    """`fetch` gives one page, or raises a `Fault`."""
    state = await engine.write(partial(_held, errand))
    if state is not None and state.settings is not None:
        current = _Round(engine, errand, loads_stored(state.settings))
        await Lease(engine, errand).carry_out(current.work(state, fetch), current.fail)


def _held(errand: Errand, tx: Transaction) -> Poll | None:
    return tx.get(Poll, errand.workspace_id, *errand.data) if errand.hold(tx) else None


class _Round:
    def __init__(self, engine: Engine, errand: Errand, settings: Mapping[str, Any]) -> None:
        self._engine = engine
        self._errand = errand
        self._settings = settings
        self._connection: Connection | None = None
        self._visited: set[bytes] = set()

    async def work(self, state: Poll, fetch: Fetch) -> None:
        services, cursor = self._engine.services, loads_stored(state.cursor)
        progress: Progress | None
        progress = _decode_progress(state.progress) if state.progress else Progress(services.clock.now(), cursor)
        while progress is not None:
            await self._find_connection()
            page = await fetch(Asking(self._engine, self._settings, self._connection, cursor, progress))
            examine = partial(records.examine, services.keyring, state, self._settings)
            sightings = await asyncio.to_thread(examine, page.records, progress.pages + 1)
            progress = await self._engine.write(partial(self._commit_page, progress, page, sightings))
            if progress is not None:
                self._refuse_endless_paging(progress, sightings)

    async def _find_connection(self) -> None:
        if not (name := self._settings.get("connection")):
            return
        found = await self._engine.read(lambda tx: connections.find(tx, self._errand.workspace_id, name))
        if found.broken:
            self._connection = None
            raise Fault(f"The connection '{name}' is broken ({found.broken}). Save it again to go on.", "unauthorized")
        self._connection = found

    def _refuse_endless_paging(self, progress: Progress, sightings: records.Sightings) -> None:
        contents = [sighting.row.content for sighting in sightings.by_id.values()]
        marks = {sha256(dumps(mark).encode()).digest() for mark in ({"at": progress.position}, contents) if mark}
        if marks & self._visited:
            raise Fault(f"The paging goes round in a loop at page {progress.pages}, so the poll was stopped")
        if progress.pages >= self._settings["max_pages"]:
            raise Fault(f"There are more pages than max_pages, {self._settings['max_pages']}, so the poll was stopped")
        self._visited |= marks

    def _commit_page(
        self, before: Progress, page: Fetched, sightings: records.Sightings, tx: Transaction
    ) -> Progress | None:
        """Gives the progress if there is a further page to fetch."""
        if (state := _held(self._errand, tx)) is None:
            return None
        progress = replace(before, position=page.following, pages=before.pages + 1)
        progress.records += len(page.records)
        progress.events += records.take(tx, state, sightings, changes=self._settings["detect"] == "changed")
        if page.cursor is not None:
            progress.cursor = page.cursor
        if page.following is not None:
            state.progress = dumps(progress)
            tx.upsert([state])
            return progress
        state.has_baseline, state.cursor, state.progress, state.polled_at = True, dumps(progress.cursor), None, tx.now
        state.records, state.events, state.failures, state.error = progress.records, progress.events, 0, None
        self._finish(tx, state, self._interval(tx.now))
        return None

    def fail(self, tx: Transaction, fault: Fault) -> None:
        if (state := _held(self._errand, tx)) is None:
            return
        wait = backoff(state.failures)
        if fault.kind != "passing":
            wait, state.progress = max(wait, self._interval(tx.now)), None  # the page's position may be at fault
        if fault.kind == "unauthorized" and self._settings.get("connection"):
            wait = self._interval(tx.now)  # no call is made until it is mended, so there is nothing to ease off
            if self._connection:
                connections.mark_broken(tx, self._connection, fault.message)
        state.failures, state.error = state.failures + 1, fault.message.replace("\0", "")
        self._finish(tx, state, max(wait, fault.retry_after or 0))

    def _interval(self, now: int) -> int:
        return parse_duration(self._settings["every"]).after(now, "UTC") - now

    def _finish(self, tx: Transaction, state: Poll, wait: int) -> None:
        state.next_at = tx.now + wait
        tx.upsert([state])
        self._errand.finish(tx, state.next_at)
