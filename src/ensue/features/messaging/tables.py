"""Messaging's tables."""

from ensue.store.schema import Row, index, stored_as


@stored_as("messages", "workspace_id id", index("messages_by_status", "workspace_id status id"), wide=True)
class Message(Row):
    workspace_id: int
    id: str
    run_id: str
    step: str
    contact_id: str | None
    status: str  # sent, failed, outcome_unknown, or test_inbox
    at: int
    content: str
