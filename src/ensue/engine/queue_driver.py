"""PGQueuer's connections, which outlast a restart of the database: its worker loop ends at the first error."""

import asyncio
from collections.abc import Callable
from typing import Any, Self

import psycopg
from pgqueuer.core.tm import TaskManager
from psycopg import sql
from psycopg.rows import dict_row

_RECONNECT_PAUSE_S = 0.5


class PatientDriver:
    """Waits for the database and tries again, until `shutdown`. A repeated statement at worst repeats a wake-up."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        self.shutdown = asyncio.Event()
        self.tm = TaskManager()
        self._arguments = arguments
        self._connection: psycopg.AsyncConnection[Any] | None = None
        self._connecting = asyncio.Lock()
        self._listeners: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        """PGQueuer still writes after it has left this block; `close` ends it."""

    async def close(self) -> None:
        for listener in self._listeners:
            listener.cancel()
        await asyncio.gather(*self._listeners, return_exceptions=True)
        if self._connection:
            await self._connection.close()

    async def fetch(self, query: str, *args: object) -> list[dict[str, Any]]:
        return await (await self._run(query, args)).fetchall()

    async def execute(self, query: str, *args: object) -> str:
        return (await self._run(query, args)).statusmessage or ""

    async def notify(self, channel: str, payload: str) -> None:
        await self.execute("SELECT pg_notify($1, $2)", channel, payload)

    async def add_listener(self, channel: str, callback: Callable[[str], None]) -> None:
        listening = asyncio.Event()
        self._listeners.append(asyncio.create_task(self._listen(channel, callback, listening)))
        await listening.wait()

    async def _connect(self) -> psycopg.AsyncConnection[Any]:
        return await psycopg.AsyncConnection.connect(autocommit=True, **self._arguments)

    async def _run(self, query: str, args: tuple[object, ...]) -> psycopg.AsyncRawCursor[dict[str, Any]]:
        while True:
            try:
                async with self._connecting:
                    if self._connection is None or self._connection.closed:
                        self._connection = await self._connect()
                return await psycopg.AsyncRawCursor(self._connection, row_factory=dict_row).execute(query, args or None)
            except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction):
                if self.shutdown.is_set():
                    raise
            await asyncio.sleep(_RECONNECT_PAUSE_S)

    async def _listen(self, channel: str, callback: Callable[[str], None], listening: asyncio.Event) -> None:
        while True:
            try:
                async with await self._connect() as connection:
                    await connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
                    listening.set()
                    async for notice in connection.notifies():
                        callback(notice.payload)
            except psycopg.Error:
                listening.set()  # jobs are polled for in the meantime
                await asyncio.sleep(_RECONNECT_PAUSE_S)
