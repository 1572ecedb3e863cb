"""The table of alerts."""

from ensue.store.schema import Row, index, stored_as


@stored_as(
    "alerts",
    "workspace_id id",
    index("alerts_standing", "workspace_id kind key", "ended_at IS NULL", unique=True),
    index("alerts_by_key", "workspace_id kind key told_at"),
    index("alerts_by_status", "workspace_id status id"),
    wide=True,
)
class Alert(Row):
    workspace_id: int
    id: str
    kind: str
    key: str  # what it is about, such as an automation's id
    text: str
    raised_at: int
    last_at: int  # when it last happened
    status: str = "open"  # or dismissed, or resolved
    count: int = 1
    ended_at: int | None = None  # until then, the same trouble raises no other
    told_at: int | None = None
    mail: str | None = None  # what became of the mail about it
