"""Nobody is chased for an invoice that is paid or void: a gate on Ensue's record, and a last look at the source."""

from itertools import pairwise
from operator import attrgetter

from sqlalchemy import Text, bindparam, func, select, text

from ensue.catalog.outcomes import Effect, Ruling
from ensue.core import ledger
from ensue.core.tables import Record, Revision
from ensue.engine.context import Context
from ensue.features.billing import charge_log, invoices, lookups
from ensue.features.billing.providers.contract import KEY_PREFIX
from ensue.features.billing.tables import IS_INVOICE_STATUS
from ensue.language.instants import parse_local_time
from ensue.language.jsoncodec import dumps, loads_stored
from ensue.store.tables import StoredEvent
from ensue.store.transaction import Transaction

_DUE_DATES_EVENT = "invoice_status_updated:"
_LONGEST_CLEARING_MS = 21 * 86_400_000
_CLEARING_CHECK_MS = 6 * 3_600_000

_events = StoredEvent.table.c
_POSTED = (
    select(_events.id, _events.received_at, _events.payload)
    .filter_by(workspace_id=bindparam("workspace"), account_id=bindparam("account"))
    .where(text(IS_INVOICE_STATUS), _events.seq > bindparam("after"), _events.received_at >= bindparam("created"))
    .where(func.replace(_events.payload, bindparam("invoice", type_=Text), "") != _events.payload)  # contains it
    .order_by(_events.seq.desc())
)


def gate(context: Context, effect: Effect) -> Ruling | None:
    invoice_id = _watched(context)
    return Ruling("skip", "invoice_settled") if invoice_id and is_settled(context, invoice_id) else None


def last_look(context: Context, effect: Effect) -> Ruling | None:
    """After all other gates, so that nothing is read for an effect that has to wait anyway."""
    if invoice_id := _watched(context):
        invoice = ledger.stored(context.tx, context.workspace_id, "invoice", invoice_id)
        if check := lookups.fresh_read(context, "invoice", invoice_id, invoice):
            check.sender = "ensue.features.billing.lookups:refresh"
            return Ruling("check", f"reading the invoice '{invoice_id}' again", check=check)
    return None


def await_payment(context: Context, effect: Effect) -> Ruling | None:
    """A bank debit takes days to clear, and a cancellation cannot be taken back."""
    tx, invoice_id = context.tx, _watched(context)
    if invoice := ledger.get(tx, context.workspace_id, "invoice", invoice_id) if invoice_id else None:
        account_id = invoice["accountId"]
        for payment in ledger.scan(tx, context.workspace_id, "payment", status="pending", account_id=account_id):
            age = tx.now - parse_local_time(payment["createdAt"], "UTC") if payment["createdAt"] else 0
            if payment["invoiceId"] == invoice_id and age < _LONGEST_CLEARING_MS:
                return Ruling("defer", f"the payment '{payment['id']}' is still pending", tx.now + _CLEARING_CHECK_MS)
    return None


def is_settled(context: Context, invoice_id: str) -> bool:
    """By its record, or by an `invoice_status_updated` that was posted and that the record has not caught up with."""
    tx, run = context.tx, context.run
    record = tx.get(Record, run.workspace_id, "invoice", invoice_id)
    if record and invoices.is_settled(loads_stored(record.data)):
        return True
    if (account_id := record.account_id if record else run.account_id) is None:
        return False
    # A failure that came after the payment says that the invoice is owed again.
    after = (run.event_seq or 0) if context.state.run.chases == invoice_id else 0
    since = {"after": after, "created": record.created_at if record else 0}
    whose = {"workspace": run.workspace_id, "account": account_id, "invoice": dumps(invoice_id)}
    for event_id, at, payload in tx.execute(_POSTED, **whose, **since).all():
        # A record that falls overdue knows nothing of a payment that was only posted.
        if (said := loads_stored(payload)).get("invoiceId") == invoice_id and not event_id.startswith(_DUE_DATES_EVENT):
            return said["status"] in invoices.CLOSED and not (record and _was_reopened(tx, record, at))
    return False


def _was_reopened(tx: Transaction, record: Record, since: int) -> bool:
    revisions = sorted(tx.fetch(Revision, [(record.workspace_id, record.kind, record.id)]), key=attrgetter("version"))
    return any(
        new.at >= since and loads_stored(old.data)["status"] in invoices.CLOSED for old, new in pairwise(revisions)
    )


def _watched(context: Context) -> str | None:
    """The invoice that the step names, else the one that its run chases."""
    inputs = context.inputs
    named = inputs.get("invoiceId") or (None if inputs.get("even_if_settled") else context.state.run.chases)
    if not isinstance(named, str) or not named.isprintable():
        return None
    # A charge that may have gone through is carried to its end, so that its step says what really happened.
    is_under_way = charge_log.find(context.tx, context.workspace_id, named, KEY_PREFIX + context.key)
    return None if is_under_way else named
