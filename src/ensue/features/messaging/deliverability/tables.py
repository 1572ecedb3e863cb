"""The tables of sender domains and of providers' reports."""

from ensue.store.schema import Row, index, stored_as


@stored_as("domains", "workspace_id id", index("domains_by_name", "workspace_id name", unique=True), wide=True)
class Domain(Row):
    workspace_id: int
    id: str
    name: str  # in lower-case ASCII
    selector: str
    public_key: str
    sealed_key: str
    status: str  # what DNS has shown: not_started, pending, verified or failed
    is_trusted: bool  # the owner says that their relay signs for it
    open_tracking: bool | None  # both are None until the owner sets either
    click_tracking: bool | None
    findings: str  # of the last check, by record
    checked_at: int | None
    created_at: int


@stored_as("delivery_reports", "workspace_id digest", index("delivery_reports_by_time", "workspace_id at digest"))
class SeenReport(Row):
    """A provider's report that has been acted on."""

    workspace_id: int
    digest: str
    at: int
