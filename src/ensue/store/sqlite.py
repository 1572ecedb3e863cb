"""SQLite: one process, one writer, a write-ahead log and fully synchronous commits."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, create_engine, event

from ensue.settings import SettingsError
from ensue.store.dialect import Conflict, Dialect, Key, RowLock, StoreUnavailable
from ensue.store.schema import Row

_ROWS_PER_STATEMENT = 64
_UNAVAILABLE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
}


class Sqlite(Dialect):
    is_shared = False

    def __init__(self, url: URL, *, exclusive: bool, durable: bool) -> None:
        if not url.database or url.database == ":memory:":
            raise SettingsError("ENSUE_DATABASE_URL must name a file, such as sqlite:////var/lib/ensue/ensue.db.")
        path = Path(url.database).resolve()
        self._owner = FileLock(f"{path}.lock", thread_local=False)
        if exclusive:
            try:
                self._owner.acquire(blocking=False)
            except Timeout:
                raise SettingsError(
                    f"Another Ensue process is already using {path}. SQLite takes one process: "
                    "stop the other, or set ENSUE_DATABASE_URL to a PostgreSQL database to run several."
                ) from None
        # The driver's own transaction handling is off: `begin` decides when the write lock is taken.
        arguments = {"isolation_level": None, "cached_statements": 1024, "timeout": 10}
        self.engine = create_engine(url, connect_args=arguments, hide_parameters=True, pool_use_lifo=True)

        @event.listens_for(self.engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.execute("PRAGMA wal_autocheckpoint = 4000")  # the same hot pages are written again and again

    def begin(self, connection: Connection, *, write: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    def before_migrating(self, connection: Connection) -> None:
        """The write lock does it."""

    def values(self, row_type: type[Row], columns: Sequence[str], rows: Sequence[Key]) -> Iterator[tuple[str, Any]]:
        return ((_placeholders(len(columns), count), parameters) for count, parameters in _parts(rows))

    def among(self, row_type: type[Row], columns: tuple[str, ...], keys: Sequence[Key]) -> Iterator[tuple[str, Any]]:
        # With `(a, b) IN (...)` SQLite seeks by `a` alone where the types differ, and so reads a whole workspace.
        return ((_any_key(columns, count), parameters) for count, parameters in _parts(keys))

    def join(self, given: str, table: str, on: str, lock: RowLock) -> str:
        return f"FROM ({given}) v CROSS JOIN {table} t ON {on}"

    def numbers(self, cursor: Any, count: int) -> Sequence[int]:
        [(last,)] = cursor.execute(
            "UPDATE counters SET value = value + ? WHERE name = 'events' RETURNING value", (count,)
        ).fetchall()
        return range(last - count + 1, last + 1)

    def last_number(self, connection: Connection) -> int:
        return int(connection.exec_driver_sql("SELECT value FROM counters WHERE name = 'events'").scalar_one())

    def number_from(self, connection: Connection, last: int) -> None:
        connection.exec_driver_sql("UPDATE counters SET value = ? WHERE name = 'events'", (last,))

    def lock(self, cursor: Any, names: Sequence[str]) -> None:
        """The one writer holds everything already."""

    def try_lock(self, cursor: Any, names: Sequence[str], *, shared: bool) -> bool:
        return True

    def classify(self, error: BaseException) -> type[StoreUnavailable | Conflict] | None:
        return StoreUnavailable if getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNAVAILABLE else None

    def close(self) -> None:
        super().close()
        self._owner.release()


def _parts(rows: Sequence[Key]) -> Iterator[tuple[int, list[Any]]]:
    """`executemany` gives up the GIL for each row. Parts of 1, 2, 4 ... rows keep the statements few and cached."""
    start = 0
    while start < len(rows):
        count = min(_ROWS_PER_STATEMENT, 1 << ((len(rows) - start).bit_length() - 1))
        yield count, list(chain.from_iterable(rows[start : start + count]))
        start += count


@cache
def _any_key(columns: tuple[str, ...], rows: int) -> str:
    return " OR ".join([" AND ".join(f'"{column}" = ?' for column in columns)] * rows)


@cache
def _placeholders(columns: int, rows: int) -> str:
    return "VALUES " + ",".join([f"({','.join('?' * columns)})"] * rows)
