"""Migrations run on the connection, and inside the transaction, that `Database.migrate` hands over."""

from alembic import context

from ensue.store.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"], transactional_ddl=True, version_table=VERSION_TABLE
)
context.run_migrations()
