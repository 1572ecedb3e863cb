"""Opening a database, bringing it up to date, and beginning transactions."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from ensue.catalog.declarations import Catalog
from ensue.settings import SettingsError
from ensue.store.dialect import Dialect
from ensue.store.sqlite import Sqlite
from ensue.store.sqlite_statistics import describe_tables
from ensue.store.transaction import Hook, Transaction


class Database:
    def __init__(self, url: str, now: Callable[[], int], *, exclusive: bool = True, durable: bool = True) -> None:
        """`exclusive` is for a process that runs the engine. Only a scratch database is not `durable`."""
        self.now = now
        self.catalog = Catalog()
        self.hooks: list[Hook] = []
        self.dialect = _dialect(url, exclusive, durable)

    def read(self) -> AbstractContextManager[Transaction]:
        """A consistent view that blocks no writer."""
        return self._transaction(write=False)

    def write(self) -> AbstractContextManager[Transaction]:
        return self._transaction(write=True)

    def migrate(self) -> None:
        with self.write() as tx:
            migrate(tx)
            if not self.dialect.is_shared:
                describe_tables(tx.connection)

    def close(self) -> None:
        self.dialect.close()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[Transaction]:
        try:
            with self.dialect.engine.begin() as connection:
                self.dialect.begin(connection, write=write)
                yield Transaction(connection, self.dialect, self.now(), self.catalog, self.hooks)
        except Exception as error:
            cause = getattr(error, "orig", None) or error
            if kind := self.dialect.classify(cause):
                raise kind(str(cause).strip().partition("\n")[0]) from error
            raise


def migrate(tx: Transaction, revision: str = "head") -> None:
    tx.dialect.before_migrating(tx.connection)
    config = Config(attributes={"connection": tx.connection})
    config.set_main_option("script_location", "ensue.store:migrations")
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise SettingsError(f"This database was written by a newer Ensue; upgrade to it. ({error})") from error


def _dialect(url: str, exclusive: bool, durable: bool) -> Dialect:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and "@" in (parsed.host or ""):
        raise SettingsError("ENSUE_DATABASE_URL has a second '@'. In a password, write it as %40.")
    if parsed and parsed.get_backend_name() == "sqlite" and not (parsed.host or parsed.username):
        return Sqlite(parsed, exclusive=exclusive, durable=durable)
    if parsed and parsed.get_backend_name() in ("postgresql", "postgres"):
        from ensue.store.postgres import Postgres

        return Postgres(parsed, durable=durable)
    raise SettingsError("ENSUE_DATABASE_URL must be a URL that begins with postgresql:// or sqlite:///.")
