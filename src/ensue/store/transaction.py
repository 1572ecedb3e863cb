"""A transaction: whole rows by key, many at a time, and SQLAlchemy Core statements for the rest."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import starmap
from typing import Any

from msgspec.structs import astuple
from sqlalchemy import Connection, CursorResult, Executable, Select

from ensue.catalog.declarations import Catalog
from ensue.store.dialect import Dialect, Key, RowLock
from ensue.store.schema import R, Row
from ensue.store.scope import OutOfScope, Scope, describe, holds, is_located

# Later packages hear of changed records through these, in the transaction that changes them.
Hook = Callable[..., None]


class Transaction:
    def __init__(
        self, connection: Connection, dialect: Dialect, now: int, catalog: Catalog, hooks: Sequence[Hook] = ()
    ) -> None:
        self.catalog = catalog
        self.hooks = hooks
        self.connection = connection
        self.dialect = dialect
        self.now = now
        self.scope: Scope = None  # binds all that takes a row type or rows. `execute` is not bound
        self.memo: dict[Any, Any] = {}  # what a gate has read once for all the effects of this transaction
        self._cursor = connection.connection.cursor()

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = outer

    def hides(self, row_type: type[Row], keys: Collection[Key], by: tuple[str, ...] | None = None) -> bool:
        """Whether a row with one of these keys is stored outside the scope."""
        scope = self.scope
        with self.within(None):
            return scope is not None and not all(holds(scope, row) for row in self.fetch(row_type, keys, by))

    def execute(self, statement: Executable, **parameters: Any) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, parameters)

    def select(self, row_type: type[R], statement: Select[*tuple[Any, ...]], **parameters: Any) -> list[R]:
        if self.scope is not None and is_located(row_type):
            statement = statement.where(row_type.table.c.location_id.in_(sorted(self.scope)))
        return list(starmap(row_type, self.execute(statement, **parameters).all()))

    def get(self, row_type: type[R], *key: Any, lock: RowLock = None) -> R | None:
        return next(iter(self.fetch(row_type, [key], lock=lock)), None)

    def fetch(
        self, row_type: type[R], keys: Collection[Key], by: tuple[str, ...] | None = None, lock: RowLock = None
    ) -> list[R]:
        """The rows with these keys. A key may be the start of the primary key, or the columns `by` of an index."""
        if not keys:
            return []
        ordered = sorted(keys) if lock else list(keys)
        by = by or row_type.primary_key[: len(ordered[0])]
        name, on, columns = row_type.table.name, _matching(by), _names(row_type.__struct_fields__, "t.")
        found = self._run(row_type, by, ordered, lambda v: f"SELECT {columns} {self.dialect.join(v, name, on, lock)}")
        rows = list(starmap(row_type, found))
        if self.scope is not None and is_located(row_type):
            rows = [row for row in rows if holds(self.scope, row)]
        for flag in _flags(row_type):  # SQLite gives 0 and 1
            for row in rows:
                if (value := getattr(row, flag)) is not None:
                    setattr(row, flag, bool(value))
        return rows

    def insert(self, rows: Sequence[Row]) -> None:
        self._insert(rows, "")

    def upsert(self, rows: Sequence[Row], only: tuple[str, ...] | None = None) -> None:
        """Insert rows, or where the key exists, overwrite the columns `only` (all by default)."""
        if rows:
            self._insert(rows, _overwriting(type(rows[0]), only))

    def add(self, rows: Sequence[Row], column: str) -> None:
        """Insert rows, or where the key exists, add to a column."""
        if rows:
            total = f"{column} = {rows[0].table.name}.{column} + excluded.{column}"
            self._insert(rows, f" ON CONFLICT ({_names(rows[0].primary_key)}) DO UPDATE SET {total}")

    def insert_new(self, rows: Sequence[Row]) -> set[Key]:
        """Insert the rows that break no unique key, in the order given, and give their primary keys."""
        if not rows:
            return set()
        return set(self._insert(rows, f" ON CONFLICT DO NOTHING RETURNING {_names(rows[0].primary_key)}"))

    def delete(self, row_type: type[Row], keys: Collection[Key]) -> None:
        """Delete the rows with these keys, each of which may be the start of the primary key."""
        if keys:
            ordered = list(keys)
            if self.scope is not None and is_located(row_type):
                self._refuse_hidden(row_type, ordered)
            by = row_type.primary_key[: len(ordered[0])]
            for wanted, parameters in self.dialect.among(row_type, by, ordered):
                self._cursor.execute(f"DELETE FROM {row_type.table.name} WHERE {wanted}", parameters)

    def numbers(self, count: int) -> Sequence[int]:
        return self.dialect.numbers(self._cursor, count)

    def lock(self, names: Iterable[str]) -> None:
        self.dialect.lock(self._cursor, list(names))

    def try_lock(self, names: Sequence[str], *, shared: bool = False) -> bool:
        return self.dialect.try_lock(self._cursor, names, shared=shared)

    @contextmanager
    def savepoint(self, *, keep: bool = True) -> Iterator[None]:
        """What is written inside is undone on an error, and without `keep` in any case."""
        with self.connection.begin_nested() as inner:
            yield
            if not keep:
                inner.rollback()

    def _insert(self, rows: Sequence[Row], ending: str) -> list[Key]:
        if not rows:
            return []
        row_type = type(rows[0])
        if self.scope is not None and is_located(row_type):
            if not all(holds(self.scope, row) for row in rows):
                raise OutOfScope(f"This would store something outside {describe(self.scope)}.")
            self._refuse_hidden(row_type, [tuple(getattr(row, name) for name in row.primary_key) for row in rows])
        columns = row_type.__struct_fields__
        start = f"INSERT INTO {row_type.table.name} ({_names(columns)})"
        return self._run(row_type, columns, list(map(astuple, rows)), lambda given: f"{start} {given}{ending}")

    def _refuse_hidden(self, row_type: type[Row], keys: Collection[Key]) -> None:
        if self.hides(row_type, keys):
            raise OutOfScope(f"This would change something outside {describe(self.scope)}.")

    def _run(
        self, row_type: type[Row], columns: Sequence[str], rows: Sequence[Key], statement: Callable[[str], str]
    ) -> list[Key]:
        """Bulk statements go straight to the driver: compiling and binding through Core would double their cost."""
        found: list[Key] = []
        for given, parameters in self.dialect.values(row_type, columns, rows):
            self._cursor.execute(statement(given), parameters)
            if self._cursor.description:
                found += self._cursor.fetchall()
        return found


@cache
def _names(columns: tuple[str, ...], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{column}"' for column in columns)


@cache
def _flags(row_type: type[Row]) -> tuple[str, ...]:
    return tuple(column.name for column in row_type.table.columns if column.type.python_type is bool)


@cache
def _matching(columns: tuple[str, ...]) -> str:
    return " AND ".join(f't."{column}" = v.column{number}' for number, column in enumerate(columns, 1))


@cache
def _overwriting(row_type: type[Row], only: tuple[str, ...] | None) -> str:
    columns = only or [column for column in row_type.__struct_fields__ if column not in row_type.primary_key]
    changes = ", ".join(f'"{column}" = excluded."{column}"' for column in columns)
    return f" ON CONFLICT ({_names(row_type.primary_key)}) DO UPDATE SET {changes}"
