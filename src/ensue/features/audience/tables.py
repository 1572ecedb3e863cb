"""The audience's tables."""

from ensue.store.schema import Row, index, stored_as


@stored_as("segments", "workspace_id id", index("segments_by_name", "workspace_id name", unique=True))
class Segment(Row):
    workspace_id: int
    id: str
    name: str
    created_at: int


@stored_as(
    "memberships", "workspace_id segment_id contact_id", index("memberships_by_contact", "workspace_id contact_id")
)
class Membership(Row):
    workspace_id: int
    segment_id: str
    contact_id: str
    at: int


@stored_as("topics", "workspace_id id", index("topics_by_name", "workspace_id name", unique=True))
class Topic(Row):
    workspace_id: int
    id: str
    name: str
    description: str | None
    is_opt_out: bool  # contacts get it until they say no; otherwise only once they say yes
    is_public: bool  # the preference page offers it to those who do not get it
    created_at: int


@stored_as("removed_topics", "workspace_id name")
class RemovedTopic(Row):
    """A topic that is made again under this name gets its id back, and so people's choices."""

    workspace_id: int
    name: str
    id: str


@stored_as("topic_choices", "workspace_id address topic_id")
class TopicChoice(Row):
    """By a keyed hash of the address, so that a no outlives the contact."""

    workspace_id: int
    address: str
    topic_id: str
    subscribed: bool
    at: int


@stored_as(
    "suppressions",
    "workspace_id address",
    index("suppressions_by_id", "workspace_id id"),
    index("suppressions_by_origin", "workspace_id origin id"),
)
class Suppression(Row):
    workspace_id: int
    address: str  # a keyed hash
    id: str
    email: str | None  # gone once its owner has been erased
    origin: str
    source_id: str | None
    created_at: int


@stored_as("passages", "workspace_id contact_id automation_id step")
class Passage(Row):
    """The last run that a `skip_repeats` step let through for a contact."""

    workspace_id: int
    contact_id: str
    automation_id: str
    step: str
    run_id: str
    passed_at: int
    arrived_at: int
