"""Messaging's tables."""

from ensue.store.schema import Row, index, stored_as

UNSENT = "unsent"


@stored_as(
    "messages",
    "workspace_id id",
    index("messages_by_status", "workspace_id status id"),
    index("messages_by_run", "workspace_id run_id id"),
    index("messages_by_contact", "workspace_id contact_id id"),
    index("messages_by_location", "workspace_id location_id id", "location_id IS NOT NULL"),
    index("messages_by_address", "workspace_id address id"),
    wide=True,
)
class Message(Row):
    workspace_id: int
    id: str
    run_id: str
    step: str
    contact_id: str | None
    status: str  # sent, failed, outcome_unknown, test_inbox or unsent
    at: int
    depth: int  # of the events that sending it causes
    address: str | None = None  # None, like the content, where that may not be stored
    content: str | None = None
    marks: str = "{}"  # when it was first delivered, opened and so on
    location_id: str | None = None  # of its automation, else of its recipient
    channel: str = "email"  # or sms
    delivery: str | None = None  # of a text: what the carrier reported
    reason: str | None = None  # of one that is unsent: why it was skipped


@stored_as(
    "mail_templates", "workspace_id id", index("mail_templates_by_alias", "workspace_id alias", unique=True), wide=True
)
class MailTemplate(Row):
    workspace_id: int
    id: str
    name: str
    alias: str | None
    created_at: int
    updated_at: int
    draft: str
    published: str | None = None
    published_at: int | None = None


@stored_as("frequency_caps", "workspace_id")
class FrequencyCap(Row):
    workspace_id: int
    mails: int
    per: str
    on_excess: str


@stored_as("counted_mails", "workspace_id address message_id")
class CountedMail(Row):
    """A mail that has a place under the frequency cap."""

    workspace_id: int
    address: str  # a keyed hash
    message_id: str
    at: int
