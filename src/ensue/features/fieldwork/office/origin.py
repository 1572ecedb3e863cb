"""Whom and what a run is about, for the records that its steps make."""

from ensue.core import subjects
from ensue.core.happenings import Fields
from ensue.core.identifiers import identifier
from ensue.core.tables import Record
from ensue.engine.context import Context
from ensue.features.fieldwork.office.declarations import ABOUT
from ensue.language.instants import format_instant


def customer(context: Context) -> Record | None:
    """The run's contact, or else its account's billing contact."""
    tx, run = context.tx, context.run
    if run.contact_id:
        return tx.get(Record, run.workspace_id, "contact", run.contact_id)
    return subjects.billing_contact(tx, run.workspace_id, run.account_id) if run.account_id else None


def record_id(context: Context, prefix: str) -> str:
    """The same whenever this step of this run is done, so it makes one record."""
    return f"{prefix}_{context.key[-20:]}"


def fields(context: Context) -> Fields:
    tx, run, contact = context.tx, context.run, customer(context)
    is_placed = run.location_id and tx.get(Record, run.workspace_id, "location", run.location_id)
    return {
        "contactId": contact.id if contact else None,
        "accountId": run.account_id,
        "locationId": run.location_id if is_placed else None,
        **{name: identifier(context.payload[name], name) for name in ABOUT if context.payload.get(name)},
        "runId": run.id,
        "createdAt": format_instant(tx.now),
    }
