import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from ensue.assembly.tables import metadata
from ensue.settings import SettingsError
from ensue.store.database import Database
from ensue.store.schema import VERSION_TABLE
from ensue.store.tables import SKIPPED_AS_REPEAT, Automation


@pytest.fixture
def database(database_url):
    database = Database(database_url, lambda: 0)
    database.migrate()
    yield database
    database.close()


def test_the_migrations_give_the_declared_tables(database):
    with database.read() as tx:
        assert (
            compare_metadata(MigrationContext.configure(tx.connection, opts={"version_table": VERSION_TABLE}), metadata)
            == []
        )


def test_rows_come_back_with_the_types_that_they_went_in_with(database):
    row = Automation(1, "a", "né \\u0000", "active", True, None, "[]", 2**62, 1, 0, 0)
    with database.write() as tx:
        tx.insert([row])
        assert repr(tx.get(Automation, 1, "a")) == repr(row)


def test_every_unique_key_includes_the_workspace():
    for table in metadata.tables.values():
        if table.name not in ("workspaces", "counters", "password_tries"):
            for key in (table.primary_key, *(index for index in table.indexes if index.unique)):
                assert "workspace_id" in key.columns, table.name


def test_a_database_from_a_newer_release_is_refused(database):
    with database.write() as tx:
        tx.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = 'future'"))
    with pytest.raises(SettingsError, match="newer Ensue"):
        database.migrate()


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_sqlite_does_not_walk_a_workspaces_rows_where_it_has_an_index(database):
    walked = []
    with database.read() as tx:
        for index in (index for table in metadata.tables.values() for index in table.indexes):
            partial, columns = index.dialect_options["sqlite"]["where"], index.columns.keys()[:2]
            wanted = [f'"{column}" = 1' for column in columns] + ([] if partial is None else [partial.text])
            query = f"EXPLAIN QUERY PLAN SELECT * FROM {index.table.name} WHERE {' AND '.join(wanted)}"
            if tx.connection.exec_driver_sql(query).one()[-1].count("=?") < len(columns):
                walked.append(index.name)
    assert walked == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("alerts_standing", "alerts WHERE workspace_id = 1 AND ended_at IS NULL"),
        (
            "runs_skipped",
            "runs WHERE workspace_id = 1 AND automation_id = 'a' AND status = 'success'"
            f" AND {SKIPPED_AS_REPEAT} ORDER BY id",
        ),
    ],
)
def test_sqlite_finds_rare_rows_by_their_own_index(database, name, rows):
    with database.read() as tx:
        assert name in tx.connection.exec_driver_sql(f"EXPLAIN QUERY PLAN SELECT * FROM {rows}").one()[-1]
