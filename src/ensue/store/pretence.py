"""A view of a transaction that reads what is stored and drops every write, for running real code ahead of time."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import CursorResult, Executable, false, null, select

from ensue.store.dialect import Key, RowLock
from ensue.store.schema import R, Row
from ensue.store.transaction import Transaction


class Pretence(Transaction):
    def __init__(self, real: Transaction) -> None:
        super().__init__(real.connection, real.dialect, real.now, real.catalog)

    def execute(self, statement: Executable, **parameters: Any) -> CursorResult[*tuple[Any, ...]]:
        if not statement.is_select:
            return super().execute(select(null()).where(false()))
        return super().execute(statement, **parameters)

    def fetch(
        self, row_type: type[R], keys: Collection[Key], by: tuple[str, ...] | None = None, lock: RowLock = None
    ) -> list[R]:
        return super().fetch(row_type, keys, by)

    def delete(self, row_type: type[Row], keys: Collection[Key]) -> None:
        pass

    def numbers(self, count: int) -> Sequence[int]:
        return range(count)

    def lock(self, names: Iterable[str]) -> None:
        pass

    def try_lock(self, names: Sequence[str], *, shared: bool = False) -> bool:
        return True

    def _insert(self, rows: Sequence[Row], ending: str) -> list[Key]:
        return [tuple(getattr(row, name) for name in row.primary_key) for row in rows]
