"""Cursor paging, newest first. A page costs the same however many rows there are."""

import base64
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, Generic, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Select, select, tuple_

from ensue.store.schema import R
from ensue.store.transaction import Transaction

T = TypeVar("T")
V = TypeVar("V")

# Alternatives, each of which is one range of an index. As an OR they would be sorted whole, or use no index.
AnyOf = Sequence[ColumnElement[bool]]

_FEW_LOCATIONS = 10  # the rows of more than these are common enough to be found by walking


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
    any_of: AnyOf = (),
    **equal: Any,
) -> Page[R]:
    """One page of the rows that meet the conditions and have the `equal` values, of which None means any."""
    table = row_type.table
    columns = [table.c[name] for name in order]
    query = select(table).where(*conditions, *(table.c[name] == v for name, v in equal.items() if v is not None))
    if paging.cursor:
        position, last = tuple_(*columns), _read_cursor(paging.cursor, [c.type.python_type for c in columns])
        query = query.where(position > last if ascending else position < last)
    rows = first_rows(tx, row_type, query, order, paging.limit + 1, ascending=ascending, any_of=any_of)
    if len(rows) <= paging.limit:
        return Page(rows, None)
    cursor = msgspec.json.encode([getattr(rows[-2], name) for name in order])
    return Page(rows[:-1], base64.urlsafe_b64encode(cursor).decode())


def first_rows(
    tx: Transaction,
    row_type: type[R],
    query: Select[*tuple[Any, ...]],
    order: tuple[str, ...],
    count: int,
    *,
    ascending: bool = False,
    any_of: AnyOf = (),
) -> list[R]:
    """The first rows of a query, in an order in which no two are equal."""
    columns = (row_type.table.c[name] for name in order)
    query = query.order_by(*(column if ascending else column.desc() for column in columns)).limit(count)
    if not (ranges := any_of or _locations(tx, row_type)):
        return tx.select(row_type, query)
    place = attrgetter(*order)
    found = {place(row): row for each in ranges for row in tx.select(row_type, query.where(each))}
    return sorted(found.values(), key=place, reverse=not ascending)[:count]


def each_of(row_type: type[R], column: str, values: Iterable[str]) -> AnyOf:
    return [row_type.table.c[column] == value for value in values]


def _locations(tx: Transaction, row_type: type[R]) -> AnyOf:
    if tx.scope is None or len(tx.scope) > _FEW_LOCATIONS:
        return ()
    is_indexed = any("location_id" in index.columns for index in row_type.table.indexes)
    return each_of(row_type, "location_id", tx.scope) if is_indexed else ()


def _read_cursor(cursor: str, types: list[type]) -> tuple[Any, ...]:
    try:
        values = tuple(msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=list[int | str]))
    except (ValueError, msgspec.DecodeError):
        values = ()
    storable = all(abs(value) < 2**63 if isinstance(value, int) else value.isprintable() for value in values)
    if [type(value) for value in values] != types or not storable:
        raise BadCursor("'cursor' must be the 'next' of an earlier page of the same list.")
    return values
