"""Resend's forms of references, times and lists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query
from sqlalchemy import ColumnElement, select

from ensue.core.errors import Invalid
from ensue.language.instants import to_datetime
from ensue.routing.caller import Caller
from ensue.store.paging import AnyOf, first_rows
from ensue.store.schema import R
from ensue.store.transaction import Transaction

T = TypeVar("T")
Json = dict[str, Any]

_DEFAULT_LIMIT = 20
_WHOLE_LIST = 10_000


def ref(kind: str, item_id: str) -> Json:
    return {"object": kind, "id": item_id}


def deleted(kind: str, item_id: str) -> Json:
    return ref(kind, item_id) | {"deleted": True}


def time(instant: int | None) -> str | None:
    return None if instant is None else to_datetime(instant).strftime("%Y-%m-%d %H:%M:%S.%f+00")


@dataclass(frozen=True)
class Window:
    """A page of a list that is newest first. Its bounds are ids, and lie outside it."""

    limit: int
    after: str | None = None
    before: str | None = None

    def __post_init__(self) -> None:
        if self.after and self.before:
            raise Invalid("Give 'after' or 'before', not both.")

    def rows(
        self,
        tx: Transaction,
        row_type: type[R],
        *conditions: ColumnElement[bool],
        by: str = "id",
        any_of: AnyOf = (),
        keep: Callable[[R], bool] = lambda row: True,
        **equal: Any,
    ) -> list[R]:
        """The page's rows, from its bound outwards, and one more if there is one."""
        column = row_type.table.c[by]
        query = select(row_type.table).filter_by(**equal).where(*conditions)
        read = partial(first_rows, order=(by,), count=self.limit + 1, ascending=bool(self.before), any_of=any_of)
        bound, kept = self.before or self.after, list[R]()
        while len(kept) <= self.limit:
            beyond = [column > bound if self.before else column < bound] if bound else []
            found = read(tx, row_type, query.where(*beyond))
            kept += filter(keep, found)
            if len(found) <= self.limit:
                break
            bound = getattr(found[-1], by)
        return kept

    def answer(self, rows: Sequence[T], view: Callable[[T], Json]) -> Json:
        data = list(map(view, rows[: self.limit]))
        return {"object": "list", "has_more": len(rows) > self.limit, "data": data[::-1] if self.before else data}

    async def read(self, caller: Caller, row_type: type[R], view: Callable[[R], Json], **equal: Any) -> Json:
        """The page of the caller's rows in one table."""
        rows = await caller.read(lambda tx, actor: self.rows(tx, row_type, workspace_id=actor.workspace_id, **equal))
        return self.answer(rows, view)

    def cut(self, items: Sequence[Json]) -> Json:
        """The page of a short list that is already in hand."""
        ordered = sorted(items, key=lambda item: item["id"], reverse=not self.before)
        if self.before:
            ordered = [item for item in ordered if item["id"] > self.before]
        elif self.after:
            ordered = [item for item in ordered if item["id"] < self.after]
        return self.answer(ordered, dict)


def _window(default: int) -> Any:
    async def read(
        limit: Annotated[int | None, Query(ge=1, le=100)] = None, after: str | None = None, before: str | None = None
    ) -> Window:
        return Window(limit or default, after, before)

    return Depends(read)


Windowed = Annotated[Window, _window(_DEFAULT_LIMIT)]
WholeByDefault = Annotated[Window, _window(_WHOLE_LIST)]
