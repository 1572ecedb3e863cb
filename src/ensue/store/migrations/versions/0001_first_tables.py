"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _index(name: str, table: str, columns: list[str], where: str | None = None, *, unique: bool = False) -> None:
    condition = sa.text(where) if where else None
    op.create_index(name, table, columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


def upgrade() -> None:
    op.create_table(
        "alert_settings",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("mail", sa.Boolean(), nullable=False),
        sa.Column("recipients", TEXT, nullable=False),
        sa.Column("sender", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "alert_watches",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("looked_to", sa.BigInteger(), nullable=False),
        sa.Column("counted_seq", sa.BigInteger(), nullable=False),
        sa.Column("judged_hour", sa.BigInteger(), nullable=False),
        sa.Column("told_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "alerts",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("text", TEXT, nullable=False),
        sa.Column("raised_at", sa.BigInteger(), nullable=False),
        sa.Column("last_at", sa.BigInteger(), nullable=False),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger(), nullable=True),
        sa.Column("told_at", sa.BigInteger(), nullable=True),
        sa.Column("mail", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    _index("alerts_by_key", "alerts", ["workspace_id", "kind", "key", "told_at"])
    _index("alerts_by_status", "alerts", ["workspace_id", "status", "id"])
    _index("alerts_standing", "alerts", ["workspace_id", "kind", "key"], "ended_at IS NULL", unique=True)
    op.create_table(
        "api_keys",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("role", TEXT, nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger(), nullable=True),
        sa.Column("locations", TEXT, nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
        sqlite_with_rowid=False,
    )
    _index("api_keys_by_digest", "api_keys", ["digest"])
    op.create_table(
        "attempts",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("run_id", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("path", TEXT, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=False),
        sa.Column("outcome", TEXT, nullable=False),
        sa.Column("detail", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "run_id", "key", "path", "number"),
    )
    op.create_table(
        "audit_entries",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("actor_id", TEXT, nullable=False),
        sa.Column("actor_name", TEXT, nullable=False),
        sa.Column("via", TEXT, nullable=True),
        sa.Column("operation", TEXT, nullable=False),
        sa.Column("targets", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
        sqlite_with_rowid=False,
    )
    _index("audit_by_actor", "audit_entries", ["workspace_id", "actor_id", "at", "id"])
    _index("audit_by_name", "audit_entries", ["workspace_id", "actor_name", "at", "id"])
    _index("audit_by_operation", "audit_entries", ["workspace_id", "operation", "at", "id"])
    _index("audit_by_time", "audit_entries", ["workspace_id", "at", "id"])
    op.create_table(
        "audit_targets",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("target", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "target", "at", "id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "automations",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("is_on", sa.Boolean(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=True),
        sa.Column("event_names", TEXT, nullable=False),
        sa.Column("max_runs", sa.BigInteger(), nullable=True),
        sa.Column("link_generation", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("location_id", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
        sqlite_with_rowid=False,
    )
    _index("automations_by_name", "automations", ["workspace_id", "name"], unique=True)
    op.create_table(
        "backtests",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("automation", TEXT, nullable=False),
        sa.Column("location_id", TEXT, nullable=True),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("percent", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("heard_at", sa.BigInteger(), nullable=False),
        sa.Column("error", TEXT, nullable=True),
        sa.Column("report", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    op.create_table(
        "billing_settings",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("sender", TEXT, nullable=True),
        sa.Column("reply_to", TEXT, nullable=True),
        sa.Column("business_name", TEXT, nullable=True),
        sa.Column("payment_instructions", TEXT, nullable=True),
        sa.Column("renewal_window_days", sa.BigInteger(), nullable=False),
        sa.Column("link_days", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "brake_counts",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("run_id", TEXT, nullable=False),
        sa.Column("step", TEXT, nullable=False),
        sa.Column("path", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "run_id", "step", "path"),
        sqlite_with_rowid=False,
    )
    _index("brake_counts_by_automation", "brake_counts", ["workspace_id", "kind", "automation_id", "at"])
    _index("brake_counts_by_kind", "brake_counts", ["workspace_id", "kind", "at"])
    op.create_table(
        "brakes",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("most", sa.BigInteger(), nullable=True),
        sa.Column("per", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "kind", "automation_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "charges",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("invoice_id", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("run_id", TEXT, nullable=False),
        sa.Column("first_tried_at", sa.BigInteger(), nullable=False),
        sa.Column("last_tried_at", sa.BigInteger(), nullable=False),
        sa.Column("payment_id", TEXT, nullable=True),
        sa.Column("outputs", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "invoice_id", "key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "collector_buckets",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("added", sa.BigInteger(), nullable=False),
        sa.Column("taken", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "collector_items",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("bucket", TEXT, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("value", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "bucket", "number"),
    )
    op.create_table(
        "comments",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("step", TEXT, nullable=False),
        sa.Column("text", TEXT, nullable=False),
        sa.Column("author", TEXT, nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("resolved_by", TEXT, nullable=True),
        sa.Column("resolved_at", sa.BigInteger(), nullable=True),
        sa.Column("resolved_version", sa.BigInteger(), nullable=True),
        sa.Column("note", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "automation_id", "id"),
    )
    _index("comments_by_status", "comments", ["workspace_id", "automation_id", "status", "id"])
    op.create_table(
        "connections",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("sealed", TEXT, nullable=False),
        sa.Column("broken", TEXT, nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "counted_mails",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("address", TEXT, nullable=False),
        sa.Column("message_id", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "address", "message_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "counters",
        sa.Column("name", TEXT, nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "crm_company_links",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("connection", TEXT, nullable=False),
        sa.Column("account_id", TEXT, nullable=False),
        sa.Column("company_id", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "connection", "account_id"),
        sqlite_with_rowid=False,
    )
    _index(
        "crm_company_links_by_company", "crm_company_links", ["workspace_id", "connection", "company_id"], unique=True
    )
    op.create_table(
        "crm_creations",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("connection", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("step", TEXT, nullable=False),
        sa.Column("tried_at", sa.BigInteger(), nullable=True),
        sa.Column("written", TEXT, nullable=False),
        sa.Column("links", TEXT, nullable=False),
        sa.Column("quote_id", TEXT, nullable=True),
        sa.Column("record_id", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "connection", "key"),
    )
    op.create_table(
        "crm_opportunity_links",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("connection", TEXT, nullable=False),
        sa.Column("record_id", TEXT, nullable=False),
        sa.Column("opportunity_id", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "connection", "record_id", "opportunity_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "crm_polls",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("connection", TEXT, nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("news_from", sa.BigInteger(), nullable=True),
        sa.Column("since", sa.BigInteger(), nullable=True),
        sa.Column("swept_at", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=True),
        sa.Column("position", TEXT, nullable=True),
        sa.Column("next_at", sa.BigInteger(), nullable=True),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("error", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "connection"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "crm_quote_links",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("opportunity_id", TEXT, nullable=False),
        sa.Column("quote_id", TEXT, nullable=False),
        sa.Column("linked_at", sa.BigInteger(), nullable=False),
        sa.Column("step", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "opportunity_id", "quote_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "crm_snapshots",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("connection", TEXT, nullable=False),
        sa.Column("record_id", TEXT, nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("modified_at", sa.BigInteger(), nullable=False),
        sa.Column("fields", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "connection", "record_id"),
    )
    op.create_table(
        "crm_writes",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("connection", TEXT, nullable=False),
        sa.Column("record_id", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("unseen", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "connection", "record_id", "key"),
    )
    op.create_table(
        "decisions",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("event_seq", sa.BigInteger(), nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("event_id", TEXT, nullable=False),
        sa.Column("event_name", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("outcome", TEXT, nullable=False),
        sa.Column("run_id", TEXT, nullable=True),
        sa.Column("contact_id", TEXT, nullable=True),
        sa.Column("account_id", TEXT, nullable=True),
        sa.Column("location_id", TEXT, nullable=True),
        sa.Column("cause", TEXT, nullable=True),
        sa.Column("depth", sa.BigInteger(), nullable=False),
        sa.Column("detail", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "event_seq", "automation_id"),
        sqlite_with_rowid=False,
    )
    _index("decisions_by_account", "decisions", ["workspace_id", "account_id", "event_seq"], "account_id IS NOT NULL")
    _index(
        "decisions_by_location", "decisions", ["workspace_id", "location_id", "event_seq"], "location_id IS NOT NULL"
    )
    _index("decisions_by_automation", "decisions", ["workspace_id", "automation_id", "outcome", "event_seq"])
    _index("decisions_by_contact", "decisions", ["workspace_id", "contact_id", "event_seq"], "contact_id IS NOT NULL")
    _index(
        "decisions_by_outcome",
        "decisions",
        ["workspace_id", "outcome", "event_seq", "automation_id"],
        "outcome <> 'started'",
    )
    op.create_table(
        "delivery_reports",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "digest"),
        sqlite_with_rowid=False,
    )
    _index("delivery_reports_by_time", "delivery_reports", ["workspace_id", "at", "digest"])
    op.create_table(
        "digest_items",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("subject", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("strand_id", TEXT, nullable=False),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("closes_at", sa.BigInteger(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("item", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "subject", "key", "strand_id"),
    )
    _index("digest_items_by_time", "digest_items", ["workspace_id", "closes_at"])
    op.create_table(
        "domains",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("selector", TEXT, nullable=False),
        sa.Column("public_key", TEXT, nullable=False),
        sa.Column("sealed_key", TEXT, nullable=False),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("is_trusted", sa.Boolean(), nullable=False),
        sa.Column("open_tracking", sa.Boolean(), nullable=True),
        sa.Column("click_tracking", sa.Boolean(), nullable=True),
        sa.Column("findings", TEXT, nullable=False),
        sa.Column("checked_at", sa.BigInteger(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    _index("domains_by_name", "domains", ["workspace_id", "name"], unique=True)
    op.create_table(
        "due",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("root_id", TEXT, nullable=False),
        sa.Column("lane", TEXT, nullable=False),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.Column("step", TEXT, nullable=True),
        sa.Column("path", TEXT, nullable=False),
        sa.Column("action", TEXT, nullable=True),
        sa.Column("target", TEXT, nullable=False),
        sa.Column("job", TEXT, nullable=True),
        sa.Column("ticket", TEXT, nullable=True),
        sa.Column("attempts", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("claims", sa.BigInteger(), nullable=False),
        sa.Column("hold", TEXT, nullable=True),
        sa.Column("effect", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    _index("due_active", "due", ["target"], "state = 'active'")
    _index("due_asleep", "due", ["due_at", "rank"], "state = 'asleep'")
    _index("due_held", "due", ["workspace_id", "hold"], "hold IS NOT NULL")
    _index("due_ready", "due", ["lane", "due_at", "rank"], "state = 'ready'")
    op.create_table(
        "events",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.Column("contact_id", TEXT, nullable=True),
        sa.Column("account_id", TEXT, nullable=True),
        sa.Column("location_id", TEXT, nullable=True),
        sa.Column("cause", TEXT, nullable=True),
        sa.Column("depth", sa.BigInteger(), nullable=False),
        sa.Column("route", TEXT, nullable=True),
        sa.Column("payload", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "seq"),
    )
    _index("events_by_account", "events", ["workspace_id", "account_id", "seq"], "account_id IS NOT NULL")
    _index("events_by_contact", "events", ["workspace_id", "contact_id", "seq"], "contact_id IS NOT NULL")
    _index("events_by_id", "events", ["workspace_id", "id"])
    _index(
        "events_of_invoices", "events", ["workspace_id", "account_id", "name", "seq"], "name = 'invoice_status_updated'"
    )
    _index("events_by_location", "events", ["workspace_id", "location_id", "seq"], "location_id IS NOT NULL")
    _index("events_by_name", "events", ["workspace_id", "name", "seq"])
    op.create_table(
        "field_mappings",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("pairs", TEXT, nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "name"),
    )
    op.create_table(
        "frequency_caps",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("mails", sa.BigInteger(), nullable=False),
        sa.Column("per", TEXT, nullable=False),
        sa.Column("on_excess", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "invitations",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("person_id", TEXT, nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "digest"),
        sqlite_with_rowid=False,
    )
    _index("invitations_by_digest", "invitations", ["digest"])
    op.create_table(
        "items",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("body_id", TEXT, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("value", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "body_id", "number"),
    )
    op.create_table(
        "kept",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("event_seq", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "automation_id", "event_seq"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "latched",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("run_id", TEXT, nullable=False),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("output", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "key", "run_id"),
    )
    _index("latched_live", "latched", ["workspace_id", "key", "run_id"], "status = 'running'")
    op.create_table(
        "listeners",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("listener", TEXT, nullable=False),
        sa.Column("root_id", TEXT, nullable=False),
        sa.Column("lane", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "key", "listener"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "lookup_entries",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("table_name", TEXT, nullable=False),
        sa.Column("scope", TEXT, nullable=False),
        sa.Column("owner", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("value", TEXT, nullable=False),
        sa.Column("is_encrypted", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=True),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "table_name", "scope", "owner", "key"),
    )
    _index("lookup_entries_by_expiry", "lookup_entries", ["workspace_id", "expires_at"], "expires_at IS NOT NULL")
    _index("lookup_entries_by_owner", "lookup_entries", ["workspace_id", "scope", "owner", "table_name", "key"])
    op.create_table(
        "mail_templates",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("alias", TEXT, nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("draft", TEXT, nullable=False),
        sa.Column("published", TEXT, nullable=True),
        sa.Column("published_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    _index("mail_templates_by_alias", "mail_templates", ["workspace_id", "alias"], unique=True)
    op.create_table(
        "memberships",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("segment_id", TEXT, nullable=False),
        sa.Column("contact_id", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "segment_id", "contact_id"),
        sqlite_with_rowid=False,
    )
    _index("memberships_by_contact", "memberships", ["workspace_id", "contact_id"])
    op.create_table(
        "messages",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("run_id", TEXT, nullable=False),
        sa.Column("step", TEXT, nullable=False),
        sa.Column("contact_id", TEXT, nullable=True),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("depth", sa.BigInteger(), nullable=False),
        sa.Column("address", TEXT, nullable=True),
        sa.Column("content", TEXT, nullable=True),
        sa.Column("marks", TEXT, nullable=False),
        sa.Column("location_id", TEXT, nullable=True),
        sa.Column("channel", TEXT, nullable=False),
        sa.Column("delivery", TEXT, nullable=True),
        sa.Column("reason", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    _index("messages_by_address", "messages", ["workspace_id", "address", "id"])
    _index("messages_by_contact", "messages", ["workspace_id", "contact_id", "id"])
    _index("messages_by_location", "messages", ["workspace_id", "location_id", "id"], "location_id IS NOT NULL")
    _index("messages_by_run", "messages", ["workspace_id", "run_id", "id"])
    _index("messages_by_status", "messages", ["workspace_id", "status", "id"])
    op.create_table(
        "oauth_grants",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("sealed", TEXT, nullable=True),
        sa.Column("leased_until", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    op.create_table(
        "offsets",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("event_name", TEXT, nullable=False),
        sa.Column("days", sa.BigInteger(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "event_name", "days"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "passages",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("contact_id", TEXT, nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("step", TEXT, nullable=False),
        sa.Column("run_id", TEXT, nullable=False),
        sa.Column("passed_at", sa.BigInteger(), nullable=False),
        sa.Column("arrived_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "contact_id", "automation_id", "step"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "password_tries",
        sa.Column("bucket", TEXT, nullable=False),
        sa.Column("ends_at", sa.BigInteger(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("bucket"),
        sqlite_with_rowid=False,
    )
    _index("password_tries_by_end", "password_tries", ["ends_at"])
    op.create_table(
        "people",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("email", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=True),
        sa.Column("role", TEXT, nullable=False),
        sa.Column("locations", TEXT, nullable=True),
        sa.Column("password", TEXT, nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
        sqlite_with_rowid=False,
    )
    _index("people_by_email", "people", ["email", "workspace_id"], unique=True)
    op.create_table(
        "polled_records",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("poll_id", TEXT, nullable=False),
        sa.Column("record", TEXT, nullable=False),
        sa.Column("content", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "poll_id", "record"),
        sqlite_with_rowid=False,
    )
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
        "records",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("handle", TEXT, nullable=True),
        sa.Column("phone", TEXT, nullable=True),
        sa.Column("account_id", TEXT, nullable=True),
        sa.Column("location_id", TEXT, nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("data", TEXT, nullable=False),
        sa.Column("contact_id", TEXT, nullable=True),
        sa.Column("status", TEXT, nullable=True),
        sa.Column("as_of", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "kind", "id"),
    )
    _index("records_by_account", "records", ["workspace_id", "kind", "account_id", "id"], "account_id IS NOT NULL")
    _index(
        "records_by_account_handle",
        "records",
        ["workspace_id", "kind", "account_id", "handle"],
        "account_id IS NOT NULL AND handle IS NOT NULL",
    )
    _index("records_by_contact", "records", ["workspace_id", "kind", "contact_id", "id"], "contact_id IS NOT NULL")
    _index("records_by_handle", "records", ["workspace_id", "kind", "handle"], "handle IS NOT NULL", unique=True)
    _index("records_by_location", "records", ["workspace_id", "kind", "location_id", "id"], "location_id IS NOT NULL")
    _index("records_by_phone", "records", ["workspace_id", "kind", "phone"], "phone IS NOT NULL")
    _index("records_by_status", "records", ["workspace_id", "kind", "status", "id"], "status IS NOT NULL")
    op.create_table(
        "removed_topics",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "name"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "resend_events",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("fields", TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
        sqlite_with_rowid=False,
    )
    _index("resend_events_by_name", "resend_events", ["workspace_id", "name"], unique=True)
    op.create_table(
        "resend_graphs",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("graph", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "automation_id", "version"),
    )
    op.create_table(
        "resend_origins",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("resend_id", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "kind", "resend_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "resend_properties",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("type", TEXT, nullable=False),
        sa.Column("fallback", TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
        sqlite_with_rowid=False,
    )
    _index("resend_properties_by_key", "resend_properties", ["workspace_id", "key"], unique=True)
    op.create_table(
        "resend_requests",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("content", TEXT, nullable=False),
        sa.Column("answer", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "key"),
        sqlite_with_rowid=False,
    )
    _index("resend_requests_by_time", "resend_requests", ["at"])
    op.create_table(
        "resend_titles",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "automation_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "revisions",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("actor", TEXT, nullable=False),
        sa.Column("data", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "kind", "id", "version"),
    )
    _index("revisions_by_time", "revisions", ["workspace_id", "at", "kind", "id", "version"])
    op.create_table(
        "runs",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("root_id", TEXT, nullable=False),
        sa.Column("caller", TEXT, nullable=True),
        sa.Column("call_depth", sa.BigInteger(), nullable=False),
        sa.Column("event_seq", sa.BigInteger(), nullable=True),
        sa.Column("event_id", TEXT, nullable=True),
        sa.Column("contact_id", TEXT, nullable=True),
        sa.Column("account_id", TEXT, nullable=True),
        sa.Column("location_id", TEXT, nullable=True),
        sa.Column("cause", TEXT, nullable=True),
        sa.Column("depth", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("needs", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
        sqlite_with_rowid=False,
    )
    _index("runs_by_account", "runs", ["workspace_id", "account_id", "id"], "account_id IS NOT NULL")
    _index("runs_by_automation", "runs", ["workspace_id", "automation_id", "status", "id"])
    _index("runs_by_contact", "runs", ["workspace_id", "contact_id", "id"], "contact_id IS NOT NULL")
    _index("runs_by_end", "runs", ["workspace_id", "finished_at", "id"], "finished_at IS NOT NULL")
    _index("runs_by_location", "runs", ["workspace_id", "location_id", "id"], "location_id IS NOT NULL")
    _index("runs_by_need", "runs", ["workspace_id", "needs", "id"], "needs IS NOT NULL")
    _index("runs_by_status", "runs", ["workspace_id", "status", "id"])
    _index(
        "runs_live_by_account",
        "runs",
        ["workspace_id", "account_id", "finished_at", "id"],
        "account_id IS NOT NULL AND finished_at IS NULL",
    )
    _index(
        "runs_live_by_contact",
        "runs",
        ["workspace_id", "contact_id", "finished_at", "id"],
        "contact_id IS NOT NULL AND finished_at IS NULL",
    )
    _index(
        "runs_skipped",
        "runs",
        ["workspace_id", "automation_id", "status", "id"],
        "finished_at IS NOT NULL AND replace(state, 'skip_repeats', '') <> state",
    )
    op.create_table(
        "seen",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "segments",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
        sqlite_with_rowid=False,
    )
    _index("segments_by_name", "segments", ["workspace_id", "name"], unique=True)
    op.create_table(
        "shapes",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("event_name", TEXT, nullable=False),
        sa.Column("fields", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "event_name", "fields"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sign_ins",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("person_id", TEXT, nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "person_id", "digest"),
        sqlite_with_rowid=False,
    )
    _index("sign_ins_by_digest", "sign_ins", ["digest"])
    op.create_table(
        "signals",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "key", "seq"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "steps",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("run_id", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("path", TEXT, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("type", TEXT, nullable=False),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.Column("departure", TEXT, nullable=True),
        sa.Column("outputs", TEXT, nullable=True),
        sa.Column("inputs", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "run_id", "key", "path"),
    )
    _index(
        "steps_asking",
        "steps",
        ["workspace_id", "run_id", "key", "path"],
        "status = 'running' AND type IN ('wait_for_approval', 'wait_for_form')",
    )
    op.create_table(
        "strands",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("state", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
    )
    op.create_table(
        "stripe_events",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("connection", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.Column("place", sa.BigInteger(), nullable=False),
        sa.Column("topic", TEXT, nullable=False),
        sa.Column("object_id", TEXT, nullable=False),
        sa.Column("facts", TEXT, nullable=False),
        sa.Column("is_news", sa.Boolean(), nullable=False),
        sa.Column("is_done", sa.Boolean(), nullable=False),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("retry_at", sa.BigInteger(), nullable=False),
        sa.Column("error", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "connection", "id"),
        sqlite_with_rowid=False,
    )
    _index("stripe_events_by_object", "stripe_events", ["workspace_id", "connection", "object_id"])
    _index("stripe_events_in_order", "stripe_events", ["workspace_id", "connection", "is_done", "created", "place"])
    op.create_table(
        "stripe_syncs",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("connection", TEXT, nullable=False),
        sa.Column("account", TEXT, nullable=True),
        sa.Column("is_key_new", sa.Boolean(), nullable=False),
        sa.Column("stage", TEXT, nullable=True),
        sa.Column("position", TEXT, nullable=True),
        sa.Column("baseline_at", sa.BigInteger(), nullable=False),
        sa.Column("baseline_records", sa.BigInteger(), nullable=False),
        sa.Column("left_out", sa.BigInteger(), nullable=False),
        sa.Column("left_out_reason", TEXT, nullable=True),
        sa.Column("collected_to", sa.BigInteger(), nullable=False),
        sa.Column("polled_at", sa.BigInteger(), nullable=True),
        sa.Column("next_at", sa.BigInteger(), nullable=True),
        sa.Column("is_hurried", sa.Boolean(), nullable=False),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("error", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "connection"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "suppressions",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("address", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("email", TEXT, nullable=True),
        sa.Column("origin", TEXT, nullable=False),
        sa.Column("source_id", TEXT, nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "address"),
        sqlite_with_rowid=False,
    )
    _index("suppressions_by_origin", "suppressions", ["workspace_id", "origin", "id"])
    _index("suppressions_by_id", "suppressions", ["workspace_id", "id"])
    op.create_table(
        "sync_conflicts",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("sync_id", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("left_id", TEXT, nullable=False),
        sa.Column("right_id", TEXT, nullable=False),
        sa.Column("email", TEXT, nullable=True),
        sa.Column("winner", sa.BigInteger(), nullable=False),
        sa.Column("detail", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "sync_id", "id"),
    )
    _index("sync_conflicts_by_email", "sync_conflicts", ["workspace_id", "email"])
    _index("sync_conflicts_by_sync", "sync_conflicts", ["workspace_id", "sync_id", "at", "id"])
    _index("sync_conflicts_by_time", "sync_conflicts", ["workspace_id", "at", "id"])
    op.create_table(
        "sync_creations",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("sync_id", TEXT, nullable=False),
        sa.Column("side", sa.BigInteger(), nullable=False),
        sa.Column("record_id", TEXT, nullable=False),
        sa.Column("email", TEXT, nullable=False),
        sa.Column("marks", TEXT, nullable=False),
        sa.Column("tried_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "sync_id", "side", "record_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sync_pairs",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("sync_id", TEXT, nullable=False),
        sa.Column("left_id", TEXT, nullable=False),
        sa.Column("right_id", TEXT, nullable=False),
        sa.Column("memory", TEXT, nullable=False),
        sa.Column("email", TEXT, nullable=True),
        sa.Column("gone", sa.BigInteger(), nullable=True),
        sa.Column("synced_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "sync_id", "left_id"),
    )
    _index("sync_pairs_by_email", "sync_pairs", ["workspace_id", "email"])
    _index("sync_pairs_by_right", "sync_pairs", ["workspace_id", "sync_id", "right_id"], unique=True)
    op.create_table(
        "sync_pending",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("sync_id", TEXT, nullable=False),
        sa.Column("side", sa.BigInteger(), nullable=False),
        sa.Column("record_id", TEXT, nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("seen", TEXT, nullable=False),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("problem", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "sync_id", "side", "record_id"),
        sqlite_with_rowid=False,
    )
    _index(
        "sync_pending_problems", "sync_pending", ["workspace_id", "sync_id", "side", "record_id"], "problem IS NOT NULL"
    )
    _index("sync_pending_by_time", "sync_pending", ["workspace_id", "sync_id", "due_at"])
    op.create_table(
        "sync_sightings",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("sync_id", TEXT, nullable=False),
        sa.Column("side", sa.BigInteger(), nullable=False),
        sa.Column("record_id", TEXT, nullable=False),
        sa.Column("email", TEXT, nullable=True),
        sa.Column("fields", TEXT, nullable=False),
        sa.Column("modified_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "sync_id", "side", "record_id"),
    )
    _index("sync_sightings_by_email", "sync_sightings", ["workspace_id", "sync_id", "email"])
    op.create_table(
        "sync_tests",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("progress", TEXT, nullable=True),
        sa.Column("report", TEXT, nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.Column("error", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "name"),
    )
    op.create_table(
        "syncs",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("left_connection", TEXT, nullable=False),
        sa.Column("right_connection", TEXT, nullable=False),
        sa.Column("fields", TEXT, nullable=False),
        sa.Column("every", TEXT, nullable=False),
        sa.Column("is_on", sa.Boolean(), nullable=False),
        sa.Column("has_started", sa.Boolean(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=True),
        sa.Column("progress", TEXT, nullable=True),
        sa.Column("synced_at", sa.BigInteger(), nullable=True),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("error", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "name"),
    )
    op.create_table(
        "text_consents",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("number", TEXT, nullable=False),
        sa.Column("is_stopped", sa.Boolean(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "number"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "texting_settings",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("leads_from_unknown_numbers", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "timers",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("data", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "key"),
    )
    _index("timers_by_time", "timers", ["due_at", "rank"])
    op.create_table(
        "topic_choices",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("address", TEXT, nullable=False),
        sa.Column("topic_id", TEXT, nullable=False),
        sa.Column("subscribed", sa.Boolean(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "address", "topic_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "topics",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("description", TEXT, nullable=True),
        sa.Column("is_opt_out", sa.Boolean(), nullable=False),
        sa.Column("is_public", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "id"),
        sqlite_with_rowid=False,
    )
    _index("topics_by_name", "topics", ["workspace_id", "name"], unique=True)
    op.create_table(
        "trigger_hours",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("trigger_key", TEXT, nullable=False),
        sa.Column("hour", sa.BigInteger(), nullable=False),
        sa.Column("events", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "trigger_key", "hour"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "unknown_outcomes",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.Column("run_id", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "rank", "run_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "usage",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("month", TEXT, nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("shard", sa.BigInteger(), nullable=False),
        sa.Column("tasks", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "month", "automation_id", "shard"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "variants",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("subject", TEXT, nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("step", TEXT, nullable=False),
        sa.Column("variant", TEXT, nullable=False),
        sa.Column("goal", TEXT, nullable=True),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("converted_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "subject", "automation_id", "step"),
        sqlite_with_rowid=False,
    )
    _index("variants_by_step", "variants", ["workspace_id", "automation_id", "step", "variant", "converted_at"])
    op.create_table(
        "versions",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("automation_id", TEXT, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("status", TEXT, nullable=False),
        sa.Column("document", TEXT, nullable=False),
        sa.Column("description", TEXT, nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("created_by", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "automation_id", "number"),
    )
    op.create_table(
        "working_drafts",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("owner", TEXT, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("document", TEXT, nullable=False),
        sa.Column("based_on", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "owner", "name"),
    )
    op.create_table(
        "workspaces",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("timezone", TEXT, nullable=False),
        sa.Column("key_check", TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("task_limit", sa.BigInteger(), nullable=True),
        sa.Column("automation_limit", sa.BigInteger(), nullable=True),
        sa.Column("phone_country", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO counters (name, value) VALUES ('events', 0), ('automations', 0)")
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE SEQUENCE event_numbers")
