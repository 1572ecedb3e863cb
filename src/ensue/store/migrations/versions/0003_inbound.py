"""Polls, and the records that they have seen."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "polls",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("trigger_key", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("subject", TEXT, nullable=False),
        sa.Column("settings", TEXT, nullable=True),
        sa.Column("has_baseline", sa.Boolean(), nullable=False),
        sa.Column("cursor", TEXT, nullable=False),
        sa.Column("progress", TEXT, nullable=True),
        sa.Column("polled_at", sa.BigInteger(), nullable=True),
        sa.Column("next_at", sa.BigInteger(), nullable=True),
        sa.Column("records", sa.BigInteger(), nullable=False),
        sa.Column("events", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("error", TEXT, nullable=True),
        sa.Column("skipped", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "automation_id", "trigger_key"),
    )
    op.create_table(
        "polled_records",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("poll_id", TEXT, nullable=False),
        sa.Column("record", TEXT, nullable=False),
        sa.Column("content", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "poll_id", "record"),
        sqlite_with_rowid=False,
    )
