"""What is remembered of each CRM, and the links between its records and ours."""

from ensue.store.schema import Row, index, stored_as


@stored_as("crm_polls", "workspace_id connection")
class CrmPoll(Row):
    """Whoever changes a connection's snapshots locks this row first."""

    workspace_id: int
    connection: str
    tick: int = 0  # counts the commits of snapshots, which tells a reader whether another overtook it
    news_from: int | None = None  # a record first seen is news if changed since then. None until the baseline is whole
    since: int | None = None  # when the last whole round began; None calls for a round over every record
    swept_at: int = 0  # when a round last looked far back
    started_at: int | None = None  # of a round that has pages left
    position: str | None = None
    next_at: int | None = None
    failures: int = 0  # in a row
    error: str | None = None


@stored_as("crm_snapshots", "workspace_id connection record_id", wide=True)
class Snapshot(Row):
    workspace_id: int
    connection: str
    record_id: str
    tick: int
    modified_at: int
    fields: str


@stored_as("crm_writes", "workspace_id connection record_id key", wide=True)
class OwnWrite(Row):
    """Committed before an update is sent, so that whoever sees its values first knows them for ours."""

    workspace_id: int
    connection: str
    record_id: str
    key: str
    at: int
    unseen: str  # the values that have not shown up yet


@stored_as("crm_creations", "workspace_id connection key", wide=True)
class Creation(Row):
    """Committed before a record is created. The key stands for what it is created from, so there is one of each."""

    workspace_id: int
    connection: str
    key: str
    step: str  # the key of the effect that made the last attempt
    tried_at: int | None  # None where that attempt surely created nothing
    written: str
    links: str  # the fields that our own opportunity is to have
    quote_id: str | None
    record_id: str | None = None


@stored_as(
    "crm_company_links",
    "workspace_id connection account_id",
    index("crm_company_links_by_company", "workspace_id connection company_id", unique=True),
)
class CompanyLink(Row):
    workspace_id: int
    connection: str
    account_id: str
    company_id: str


@stored_as("crm_opportunity_links", "workspace_id connection record_id opportunity_id")
class OpportunityLink(Row):
    """An index of our opportunities by their `integrationID` and `externalId`."""

    workspace_id: int
    connection: str
    record_id: str
    opportunity_id: str


@stored_as("crm_quote_links", "workspace_id opportunity_id quote_id")
class QuoteLink(Row):
    """An index of quotes by their `opportunityId`."""

    workspace_id: int
    opportunity_id: str
    quote_id: str
    linked_at: int
    step: str | None = None  # the key of the effect that made the quote, by which its retry knows it
