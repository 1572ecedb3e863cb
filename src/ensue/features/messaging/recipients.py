"""Whom a message is for."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ensue.catalog.outcomes import Fault
from ensue.core import subjects
from ensue.core.identifiers import email_address, identifier
from ensue.core.references import readable
from ensue.core.tables import Record
from ensue.engine.context import Context
from ensue.outbound.mailboxes import parse_mailbox


class Recipient(NamedTuple):
    address: str
    contact: dict[str, Any]  # empty where the address is no contact's


def recipient(context: Context, inputs: Mapping[str, Any]) -> Recipient:
    """`to`, else `accountId`'s billing contact, else the run's contact or billing contact."""
    if "to" in inputs:
        # An empty `to` must not fall back to the customer: the mail may be about them, and meant for staff.
        if not inputs["to"]:
            raise Fault("there is no recipient: 'to' is empty")
        address = email_address(parse_mailbox(inputs["to"]).address, "to")
        known = subjects.find_contact(context.tx, context.workspace_id, address)
        return Recipient(address, readable(known) if known else {})
    test = context.state.run.test
    contact = (
        test.contact if test and test.contact and not inputs.get("accountId") else readable(_contact(context, inputs))
    )
    if not contact["email"]:
        raise Fault(f"there is no recipient: the contact '{contact['id']}' has no email address")
    return Recipient(contact["email"], contact)


def _contact(context: Context, inputs: Mapping[str, Any]) -> Record:
    tx, run = context.tx, context.run
    named = None if inputs.get("accountId") is None else identifier(inputs["accountId"], "accountId")
    contact = subjects.billing_contact(tx, run.workspace_id, named) if named else None
    # Another account's mail never goes to this run's contact.
    if contact is None and run.contact_id and named in (None, run.account_id):
        contact = tx.get(Record, run.workspace_id, "contact", run.contact_id)
    elif contact is None and run.account_id and not named:
        contact = subjects.billing_contact(tx, run.workspace_id, run.account_id)
    if contact is not None:
        return contact
    if account_id := named or run.account_id:
        raise Fault(f"there is no recipient: the account '{account_id}' has no billing contact")
    raise Fault("there is no recipient: give 'to' or 'accountId', or send the event with an 'email'")
