"""The real database, as a backtest sees it: read-only, within the caller's scope, and a short transaction at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement

from ensue.simulate.backtest.order import Order
from ensue.store.database import Database
from ensue.store.paging import Paging, page
from ensue.store.schema import R
from ensue.store.transaction import Transaction

_PAGE = 500


class Archive:
    def __init__(self, database: Database, order: Order) -> None:
        self._database = database
        self._scope = None if order.locations is None else frozenset(order.locations)
        self.workspace_id = order.workspace_id

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._database.read() as tx, tx.within(self._scope):
            if not tx.dialect.is_shared:  # PostgreSQL's read transactions refuse writes already
                tx.connection.exec_driver_sql("PRAGMA query_only = ON")
            yield tx

    def pages(self, row_type: type[R], *where: ColumnElement[bool]) -> Iterator[list[R]]:
        """The workspace's rows in the order of their key. No transaction is open while a page is being used."""
        order, cursor = row_type.primary_key[1:] or row_type.primary_key, None
        while True:
            with self.read() as tx:
                paging = Paging(_PAGE, cursor)
                found = page(tx, row_type, order, paging, *where, ascending=True, workspace_id=self.workspace_id)
            yield found.data
            if not (cursor := found.next):
                return
