"""Billing's tables. Its records are in the ledger."""

from ensue.store.schema import Row, index, stored_as
from ensue.store.tables import StoredEvent

# Every message about an invoice looks through these, and an account may have any number of other events.
IS_INVOICE_STATUS = "name = 'invoice_status_updated'"
StoredEvent.table.append_constraint(index("events_of_invoices", "workspace_id account_id name seq", IS_INVOICE_STATUS))


@stored_as("billing_settings", "workspace_id")
class BillingSettings(Row):
    workspace_id: int
    sender: str | None = None
    reply_to: str | None = None
    business_name: str | None = None
    payment_instructions: str | None = None
    renewal_window_days: int = 60
    link_days: int = 30


@stored_as("charges", "workspace_id invoice_id key")
class Charge(Row):
    """An intended charge, stored before the billing system is asked."""

    workspace_id: int
    invoice_id: str
    key: str
    run_id: str
    first_tried_at: int
    last_tried_at: int
    payment_id: str | None = None
    outputs: str | None = None  # once the answer is known
