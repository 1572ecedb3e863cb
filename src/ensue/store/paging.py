"""Cursor paging, newest first. A page costs the same however many rows there are."""

import base64
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import msgspec
from sqlalchemy import ColumnElement, select, tuple_

from ensue.store.schema import R
from ensue.store.transaction import Transaction

T = TypeVar("T")
V = TypeVar("V")


class BadCursor(ValueError):
    pass


class Page(msgspec.Struct, Generic[T]):
    data: list[T]
    next: str | None

    def map(self, view: Callable[[T], V]) -> "Page[V]":
        return Page([view(row) for row in self.data], self.next)


class Paging(msgspec.Struct, frozen=True):
    limit: int = 50
    cursor: str | None = None


def page(
    tx: Transaction,
    row_type: type[R],
    order: tuple[str, ...],
    paging: Paging,
    *conditions: ColumnElement[bool],
    ascending: bool = False,
    **equal: Any,
) -> Page[R]:
    """One page of the rows that meet the conditions and have the `equal` values, of which None means any."""
    table = row_type.table
    columns = [table.c[name] for name in order]
    query = select(table).where(*conditions, *(table.c[name] == v for name, v in equal.items() if v is not None))
    if paging.cursor:
        position, last = tuple_(*columns), _read_cursor(paging.cursor, [c.type.python_type for c in columns])
        query = query.where(position > last if ascending else position < last)
    query = query.order_by(*(columns if ascending else [column.desc() for column in columns]))
    rows = tx.select(row_type, query.limit(paging.limit + 1))
    if len(rows) <= paging.limit:
        return Page(rows, None)
    cursor = msgspec.json.encode([getattr(rows[-2], name) for name in order])
    return Page(rows[:-1], base64.urlsafe_b64encode(cursor).decode())


def _read_cursor(cursor: str, types: list[type]) -> tuple[Any, ...]:
    try:
        values = tuple(msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=list[int | str]))
    except (ValueError, msgspec.DecodeError):
        values = ()
    storable = all(abs(value) < 2**63 if isinstance(value, int) else value.isprintable() for value in values)
    if [type(value) for value in values] != types or not storable:
        raise BadCursor("'cursor' must be the 'next' of an earlier page of the same list.")
    return values
