"""PostgreSQL: any number of processes, at READ COMMITTED, with row locks and advisory locks."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import msgspec
import psycopg
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import TimeoutError as PoolTimeout

from ensue.store.dialect import Conflict, Dialect, Key, RowLock, StoreUnavailable
from ensue.store.schema import Row

_LOCK_SPACE = 0x454E5355  # "ENSU"
# Names share this many locks, which keeps a large batch within the server's lock table.
_LOCK_STRIPES = 2048
_MIGRATION_LOCK = -1

# A server that has gone silent is noticed within seconds. The URL's own parameters come first.
_CONNECT_DEFAULTS = {
    "application_name": "ensue",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "15000",
}
_SESSION = """
SET default_transaction_isolation = 'read committed';
-- A frozen process loses its locks before those that wait for them give up.
SET idle_in_transaction_session_timeout = '10s';
SET tcp_user_timeout = '10s';
SET lock_timeout = '15s';
-- Every statement has its index, and the tables of due work change size faster than their statistics.
SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
SET enable_sort = off; SET jit = off;
"""
_DURABLE = "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"

_CONFLICTS = ("40", "55P03")  # deadlock, lock time-out
# Connection, login, no such database, resources, shutdown, I/O, idle too long, and a read-only standby.
_OUTAGES = ("08", "28", "3D", "53", "57", "58", "25P03", "25006")
_ROW_LOCKS = {None: "OFFSET 0", "wait": "FOR UPDATE", "skip": "FOR UPDATE SKIP LOCKED"}
_SQL_TYPES = {int: "bigint", bool: "boolean", str: "text"}


class Postgres(Dialect):
    is_shared = True

    def __init__(self, url: URL, *, durable: bool) -> None:
        url = url.set(drivername="postgresql+psycopg", query={**_CONNECT_DEFAULTS, **url.query})
        self.engine = create_engine(url, hide_parameters=True, pool_use_lifo=True, pool_timeout=10)

        @event.listens_for(self.engine, "connect")
        def configure(connection: psycopg.Connection[Any], _: object) -> None:
            connection.execute(_SESSION + (_DURABLE if durable else "SET synchronous_commit = off"))
            connection.commit()

    def connect_arguments(self) -> dict[str, Any]:
        arguments = dict(self.engine.dialect.create_connect_args(self.engine.url)[1])
        arguments.pop("context", None)
        return arguments

    def begin(self, connection: Connection, *, write: bool) -> None:
        if not write:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def before_migrating(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '5min'")
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK_SPACE}, {_MIGRATION_LOCK})")

    def values(self, row_type: type[Row], columns: Sequence[str], rows: Sequence[Key]) -> Iterator[tuple[str, Any]]:
        # One JSON parameter: adapting each value by itself costs several times as much.
        yield _from_json(row_type, tuple(columns)), (msgspec.json.encode(rows).decode(),)

    def among(self, row_type: type[Row], columns: tuple[str, ...], keys: Sequence[Key]) -> Iterator[tuple[str, Any]]:
        names = ", ".join(f'"{column}"' for column in columns)
        return ((f"({names}) IN ({given})", parameters) for given, parameters in self.values(row_type, columns, keys))

    def join(self, given: str, table: str, on: str, lock: RowLock) -> str:
        # LATERAL seeks, and so locks, in the order given.
        return f"FROM ({given}) v, LATERAL (SELECT * FROM {table} t WHERE {on} {_ROW_LOCKS[lock]}) t"

    def numbers(self, cursor: Any, count: int) -> Sequence[int]:
        cursor.execute("SELECT nextval('event_numbers') FROM generate_series(1, %s::int)", (count,))
        return sorted(number for (number,) in cursor.fetchall())

    def last_number(self, connection: Connection) -> int:
        return int(connection.exec_driver_sql("SELECT last_value FROM event_numbers").scalar_one())

    def number_from(self, connection: Connection, last: int) -> None:
        connection.exec_driver_sql("SELECT setval('event_numbers', %s)", (max(last, 1),))

    def lock(self, cursor: Any, names: Sequence[str]) -> None:
        if names:
            cursor.execute(
                f"SELECT pg_advisory_xact_lock({_LOCK_SPACE}, n) FROM unnest(%s::int[]) n", (_stripes(names),)
            )

    def try_lock(self, cursor: Any, names: Sequence[str], *, shared: bool) -> bool:
        function = "pg_try_advisory_xact_lock_shared" if shared else "pg_try_advisory_xact_lock"
        cursor.execute(f"SELECT bool_and({function}({_LOCK_SPACE}, n)) FROM unnest(%s::int[]) n", (_stripes(names),))
        return bool(cursor.fetchone()[0])

    def classify(self, error: BaseException) -> type[StoreUnavailable | Conflict] | None:
        if isinstance(error, psycopg.Error) and error.sqlstate:
            if error.sqlstate.startswith(_CONFLICTS):
                return Conflict
            return StoreUnavailable if error.sqlstate.startswith(_OUTAGES) else None
        is_lost = isinstance(error, psycopg.OperationalError | psycopg.InterfaceError | PoolTimeout)
        return StoreUnavailable if is_lost else None


def _stripes(names: Sequence[str]) -> list[int]:
    return sorted({zlib.crc32(name.encode()) % _LOCK_STRIPES for name in names})


@cache
def _from_json(row_type: type[Row], columns: tuple[str, ...]) -> str:
    types = (_SQL_TYPES[row_type.table.c[name].type.python_type] for name in columns)
    selected = ", ".join(f"(e->>{number})::{kind} AS column{number + 1}" for number, kind in enumerate(types))
    return f"SELECT {selected} FROM jsonb_array_elements(%s::jsonb) e"
