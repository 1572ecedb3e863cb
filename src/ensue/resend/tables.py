"""What Resend's API holds that Ensue has no other place for."""

from ensue.store.schema import Row, index, stored_as


@stored_as("resend_graphs", "workspace_id automation_id version", wide=True)
class SentGraph(Row):
    """A version of an automation as it was sent, before translation."""

    workspace_id: int
    automation_id: str
    version: int
    graph: str


@stored_as("resend_titles", "workspace_id automation_id")
class Title(Row):
    """An automation's name as it was sent: any text, and not unique."""

    workspace_id: int
    automation_id: str
    name: str


@stored_as("resend_events", "workspace_id id", index("resend_events_by_name", "workspace_id name", unique=True))
class EventDefinition(Row):
    workspace_id: int
    id: str
    name: str
    fields: str
    created_at: int
    updated_at: int


@stored_as("resend_properties", "workspace_id id", index("resend_properties_by_key", "workspace_id key", unique=True))
class PropertyDefinition(Row):
    workspace_id: int
    id: str
    key: str
    type: str
    fallback: str
    created_at: int


@stored_as("resend_requests", "workspace_id key", index("resend_requests_by_time", "at"))
class KeyedRequest(Row):
    """A request that had an Idempotency-Key. The key and the content are keyed hashes."""

    workspace_id: int
    key: str
    content: str
    answer: str
    at: int


@stored_as("resend_origins", "workspace_id kind resend_id")
class Origin(Row):
    """What an import made of something that had this id at Resend."""

    workspace_id: int
    kind: str
    resend_id: str
    id: str
