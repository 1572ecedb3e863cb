"""What polls remember."""

from ensue.store.schema import Row, stored_as


@stored_as("polls", "workspace_id automation_id trigger_key", wide=True)
class Poll(Row):
    workspace_id: int
    automation_id: str
    trigger_key: str
    kind: str
    id: str  # a reset gives a new one, which disowns the records seen under the old
    subject: str  # a hash of the settings that say what is polled
    settings: str | None = None  # None while it is off
    has_baseline: bool = False
    cursor: str = "null"
    progress: str | None = None  # of a poll that has pages left
    polled_at: int | None = None  # when the last whole poll ended
    next_at: int | None = None
    records: int = 0  # in the last whole poll
    events: int = 0
    failures: int = 0  # in a row
    error: str | None = None
    skipped: str = "[]"


@stored_as("polled_records", "workspace_id poll_id record")
class PolledRecord(Row):
    """Keyed hashes of a record's id and of its content."""

    workspace_id: int
    poll_id: str
    record: str
    content: str
