"""What differs between databases: connecting, locking, numbering, and moving many rows in one statement."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from sqlalchemy import Connection, Engine

from ensue.store.schema import Row

Key = tuple[Any, ...]
RowLock = Literal["wait", "skip"] | None


class StoreUnavailable(Exception):
    """The database cannot be reached or written to. Trying again later can help."""


class Conflict(Exception):
    """The transaction lost a race for a lock. Trying again at once can help."""


class Dialect(ABC):
    engine: Engine
    is_shared: bool  # whether other processes write to the database too

    @abstractmethod
    def begin(self, connection: Connection, *, write: bool) -> None: ...

    @abstractmethod
    def before_migrating(self, connection: Connection) -> None:
        """Make other processes wait, so that those that start together migrate once."""

    @abstractmethod
    def values(self, row_type: type[Row], columns: Sequence[str], rows: Sequence[Key]) -> Iterator[tuple[str, Any]]:
        """SQL that selects the given rows as column1, column2 and so on, with its parameters; in parts if need be."""

    @abstractmethod
    def among(self, row_type: type[Row], columns: tuple[str, ...], keys: Sequence[Key]) -> Iterator[tuple[str, Any]]:
        """A condition that seeks the rows with these keys, with its parameters; in parts if need be."""

    @abstractmethod
    def join(self, given: str, table: str, on: str, lock: RowLock) -> str:
        """Select the rows of a table, as `t`, by seeking each row of `given`, as `v`."""

    @abstractmethod
    def numbers(self, cursor: Any, count: int) -> Sequence[int]:
        """Draw growing event numbers."""

    @abstractmethod
    def last_number(self, connection: Connection) -> int: ...

    @abstractmethod
    def number_from(self, connection: Connection, last: int) -> None: ...

    @abstractmethod
    def lock(self, cursor: Any, names: Sequence[str]) -> None:
        """Lock names until the transaction ends, waiting for them in one order."""

    @abstractmethod
    def try_lock(self, cursor: Any, names: Sequence[str], *, shared: bool) -> bool:
        """Lock names if that takes no waiting. It cannot deadlock, so it may come at any point of a transaction."""

    @abstractmethod
    def classify(self, error: BaseException) -> type[StoreUnavailable | Conflict] | None:
        """Tell a driver's error that is the database's state from one that is the statement's fault."""

    def close(self) -> None:
        self.engine.dispose()
