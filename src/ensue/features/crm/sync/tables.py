"""What a sync remembers. A `side` is 0 for the left connection and 1 for the right."""

from ensue.store.schema import Row, index, stored_as


@stored_as("syncs", "workspace_id name", wide=True)
class Sync(Row):
    workspace_id: int
    name: str
    id: str  # a reset gives a new one, which disowns the rows kept under the old
    left_connection: str
    right_connection: str
    fields: str  # [[left name, right name], ...], the email first
    every: str
    is_on: bool = False
    has_started: bool = False  # with these fields, since the last reset
    since: int | None = None  # when the last whole scan began
    progress: str | None = None  # of a round that is under way
    synced_at: int | None = None  # when the last whole round ended
    failures: int = 0  # in a row
    error: str | None = None

    @property
    def connections(self) -> tuple[str, str]:
        return self.left_connection, self.right_connection


@stored_as(
    "sync_pairs",
    "workspace_id sync_id left_id",
    index("sync_pairs_by_right", "workspace_id sync_id right_id", unique=True),
    index("sync_pairs_by_email", "workspace_id email"),
    wide=True,
)
class Pair(Row):
    workspace_id: int
    sync_id: str
    left_id: str
    right_id: str
    memory: str = "{}"  # a `merging.Memory`
    email: str | None = None
    gone: int | None = None  # the side whose record was deleted
    synced_at: int | None = None

    @property
    def ids(self) -> tuple[str, str]:
        return self.left_id, self.right_id


@stored_as(
    "sync_pending",
    "workspace_id sync_id side record_id",
    index("sync_pending_by_time", "workspace_id sync_id due_at"),
    index("sync_pending_problems", "workspace_id sync_id side record_id", "problem IS NOT NULL"),
)
class Pending(Row):
    """A record that is to be looked at. One that could not be synced stays, with its problem."""

    workspace_id: int
    sync_id: str
    side: int
    record_id: str
    due_at: int
    seen: str = ""  # a hash of what the scan saw
    failures: int = 0
    problem: str | None = None


@stored_as("sync_creations", "workspace_id sync_id side record_id")
class Creation(Row):
    """A copy of this record was asked for on the other side, and the answer is not yet known."""

    workspace_id: int
    sync_id: str
    side: int
    record_id: str
    email: str
    marks: str  # of the values that were sent
    tried_at: int


@stored_as(
    "sync_conflicts",
    "workspace_id sync_id id",
    index("sync_conflicts_by_time", "workspace_id at id"),
    index("sync_conflicts_by_sync", "workspace_id sync_id at id"),
    index("sync_conflicts_by_email", "workspace_id email"),
    wide=True,
)
class Conflict(Row):
    workspace_id: int
    sync_id: str
    id: str
    at: int
    left_id: str
    right_id: str
    email: str | None
    winner: int
    detail: str  # {field, kept, lost}


@stored_as("sync_tests", "workspace_id name", wide=True)
class DryRun(Row):
    workspace_id: int
    name: str  # the sync's
    id: str
    progress: str | None
    report: str = "{}"
    finished_at: int | None = None
    error: str | None = None


@stored_as(
    "sync_sightings",
    "workspace_id sync_id side record_id",
    index("sync_sightings_by_email", "workspace_id sync_id email"),
    wide=True,
)
class Sighting(Row):
    """A record as a dry run read it, kept only until that ends."""

    workspace_id: int
    sync_id: str  # the dry run's id
    side: int
    record_id: str
    email: str | None
    fields: str
    modified_at: int
