"""The tables of workspaces, keys, connections and records."""

from ensue.store.schema import Row, index, stored_as

_HAS_ACCOUNT_AND_HANDLE = "account_id IS NOT NULL AND handle IS NOT NULL"


@stored_as("workspaces", "id")
class Workspace(Row):
    id: int
    name: str
    timezone: str
    key_check: str  # shows whether a secret key is the one that this workspace's data was written with
    created_at: int
    task_limit: int | None = None  # a month
    automation_limit: int | None = None  # that are on
    phone_country: str | None = None  # ISO 3166; where a number without a country code is taken to be


@stored_as("api_keys", "workspace_id id", index("api_keys_by_digest", "digest"))
class ApiKey(Row):
    workspace_id: int
    id: str
    name: str
    role: str
    digest: str
    created_at: int
    revoked_at: int | None = None
    locations: str | None = None  # a JSON list; None for all
    expires_at: int | None = None


@stored_as("connections", "workspace_id name")
class Connection(Row):
    workspace_id: int
    name: str
    kind: str
    sealed: str
    broken: str | None  # why the service refused it
    created_at: int
    updated_at: int


@stored_as(
    "records",
    "workspace_id kind id",
    index("records_by_handle", "workspace_id kind handle", "handle IS NOT NULL", unique=True),
    index("records_by_phone", "workspace_id kind phone", "phone IS NOT NULL"),
    index("records_by_account", "workspace_id kind account_id id", "account_id IS NOT NULL"),
    index("records_by_account_handle", "workspace_id kind account_id handle", _HAS_ACCOUNT_AND_HANDLE),
    index("records_by_location", "workspace_id kind location_id id", "location_id IS NOT NULL"),
    index("records_by_contact", "workspace_id kind contact_id id", "contact_id IS NOT NULL"),
    index("records_by_status", "workspace_id kind status id", "status IS NOT NULL"),
    wide=True,
)
class Record(Row):
    workspace_id: int
    kind: str
    id: str
    version: int
    handle: str | None  # a contact's email, or else its phone
    phone: str | None  # also the address that a rejected message or call came from
    account_id: str | None
    location_id: str | None
    created_at: int
    updated_at: int
    data: str
    contact_id: str | None = None
    status: str | None = None
    as_of: int | None = None  # when its source last said that it stood so; anything older is stale


@stored_as(
    "revisions",
    "workspace_id kind id version",
    index("revisions_by_time", "workspace_id at kind id version"),
    wide=True,
)
class Revision(Row):
    workspace_id: int
    kind: str
    id: str
    version: int
    at: int
    actor: str
    data: str


@stored_as("offsets", "workspace_id event_name days")
class Offset(Row):
    workspace_id: int
    event_name: str
    days: int
    since: int  # a deadline from before this was nobody's
