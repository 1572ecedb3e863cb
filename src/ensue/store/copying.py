"""Copying a whole database into an empty one, of either kind."""

from alembic.migration import MigrationContext
from sqlalchemy import MetaData, inspect, select

from ensue.settings import SettingsError
from ensue.store.database import migrate
from ensue.store.schema import VERSION_TABLE
from ensue.store.transaction import Transaction

_ROWS_AT_A_TIME = 200


def revision_of(tx: Transaction) -> str | None:
    """The format of the data, or None where there is none."""
    return MigrationContext.configure(tx.connection, opts={"version_table": VERSION_TABLE}).get_current_revision()


def copy(source: Transaction, target: Transaction) -> None:
    """The copy is in the source's format, whichever release that is from."""
    revision = revision_of(source)
    if revision is None:
        raise SettingsError("There is no Ensue data to copy.")
    others = set(inspect(target.connection).get_table_names())
    migrate(target, revision)
    ours = MetaData()
    ours.reflect(target.connection, only=lambda name, _: name not in others and name != VERSION_TABLE)
    for table in ours.tables.values():
        target.execute(table.delete())  # what the migrations put there
        with source.execute(select(table).execution_options(yield_per=_ROWS_AT_A_TIME)) as rows:
            for part in rows.mappings().partitions(_ROWS_AT_A_TIME):
                target.connection.execute(table.insert(), list(map(dict, part)))
    target.dialect.number_from(target.connection, source.dialect.last_number(source.connection))
