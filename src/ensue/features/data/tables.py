"""The data area's tables."""

from ensue.store.schema import Row, index, stored_as


@stored_as(
    "lookup_entries",
    "workspace_id table_name scope owner key",
    index("lookup_entries_by_expiry", "workspace_id expires_at", "expires_at IS NOT NULL"),
    index("lookup_entries_by_owner", "workspace_id scope owner table_name key"),
    wide=True,
)
class LookupEntry(Row):
    workspace_id: int
    table_name: str
    scope: str
    owner: str  # the id of the automation, contact or account; empty for the workspace
    key: str
    value: str
    is_encrypted: bool
    expires_at: int | None
    updated_at: int


@stored_as("collector_buckets", "workspace_id name")
class Bucket(Row):
    """It holds the items numbered from `taken` up to `added`. Its row lock orders those who change it."""

    workspace_id: int
    name: str
    added: int
    taken: int


@stored_as("collector_items", "workspace_id bucket number", wide=True)
class BucketItem(Row):
    workspace_id: int
    bucket: str
    number: int
    size: int
    value: str


@stored_as("field_mappings", "workspace_id name", wide=True)
class FieldMapping(Row):
    workspace_id: int
    name: str
    pairs: str
    updated_at: int


@stored_as("oauth_grants", "workspace_id id", wide=True)
class Grant(Row):
    """The current tokens of one OAuth 2 authorization."""

    workspace_id: int
    id: str
    sealed: str | None
    leased_until: int  # some process is refreshing it
    updated_at: int
