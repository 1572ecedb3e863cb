"""Stripe's events, kept until they are acted on. Stripe lists them newest first, and they are needed oldest first."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, func, select

from ensue.catalog.outcomes import Fault
from ensue.connectors.stripe.lookups import CHARGE_EVENTS
from ensue.connectors.stripe.objects import Event
from ensue.engine.leases import backoff
from ensue.features.billing.providers.contract import KEY_PREFIX
from ensue.features.billing.providers.stripe.mapping import SUBSCRIPTION_STATUSES
from ensue.features.billing.providers.tables import StripeEvent, StripeSync
from ensue.language.jsoncodec import dumps
from ensue.store.transaction import Transaction

# An event can show in the list some time after its `created`, so each poll looks back this far.
OVERLAP_S = 300

_FIRST_RETRY_MS = 2_000
_INVOICE_NEWS = [f"invoice.{what}" for what in ("created", "finalized", "paid", "voided", "marked_uncollectible")]
_SUBSCRIPTION_NEWS = [f"customer.subscription.{what}" for what in ("created", "deleted", "paused", "resumed")]
_CARD_NEWS = [f"payment_method.{what}" for what in ("attached", "updated", "automatically_updated")]
_TYPES = {
    "invoice": [*_INVOICE_NEWS, "invoice.updated", "invoice.deleted"],
    "invoice_failure": ["invoice.payment_failed"],
    "charge": CHARGE_EVENTS,
    "subscription": [*_SUBSCRIPTION_NEWS, "customer.subscription.updated"],
    "customer": ["customer.created", "customer.updated", "customer.deleted"],
    "card": [*_CARD_NEWS, "payment_method.detached"],
    "quote": ["quote.accepted"],
    "credit": ["billing.credit_balance_transaction.created"],
    "alert": ["billing.alert.triggered"],
}
_TOPICS = {kind: topic for topic, kinds in _TYPES.items() for kind in kinds}
_NEWS = frozenset((*_INVOICE_NEWS, *_SUBSCRIPTION_NEWS, *_CARD_NEWS))
_MOST_TYPES = 20  # in one request
TYPE_GROUPS = [list(_TOPICS)[start : start + _MOST_TYPES] for start in range(0, len(_TOPICS), _MOST_TYPES)]

_columns = StripeEvent.table.c


def add(tx: Transaction, sync: StripeSync, events: Sequence[Event], listed: int, *, is_past: bool) -> None:
    """Take a page of events, which `listed` newer ones came before. Those taken earlier are left as they are."""
    rows = []
    for place, event in enumerate(events, listed):
        if topic := _TOPICS.get(event.type):
            about = (topic, _object_id(topic, event), dumps(_facts(topic, event)), _is_news(topic, event))
            rows.append(
                StripeEvent(sync.workspace_id, sync.connection, event.id, event.created, -place, *about, is_past)
            )
    tx.insert_new(rows)


def ready(tx: Transaction, sync: StripeSync, limit: int) -> list[StripeEvent]:
    due = select(StripeEvent.table).where(*_of(sync, is_done=False), _columns.retry_at <= tx.now)
    return tx.select(StripeEvent, due.order_by(_columns.created, _columns.place).limit(limit))


def waiting_about(tx: Transaction, sync: StripeSync, object_ids: Collection[str]) -> list[StripeEvent]:
    keys = [(sync.workspace_id, sync.connection, object_id) for object_id in object_ids]
    rows = tx.fetch(StripeEvent, keys, by=("workspace_id", "connection", "object_id"))
    return [row for row in rows if not row.is_done]


def conclude(tx: Transaction, events: Sequence[StripeEvent], fault: Fault | None) -> None:
    """One that failed waits by itself, so that it is not lost and holds up no other."""
    for event in events:
        event.is_done, event.error = fault is None, fault.message.replace("\0", "") if fault else None
        if fault and fault.kind != "unauthorized" and fault.status != 429:
            event.retry_at = tx.now + backoff(2 * event.failures, _FIRST_RETRY_MS)  # fourfold each time
            event.failures += 1
    tx.upsert(events)


def backlog(tx: Transaction, sync: StripeSync) -> tuple[int, str | None]:
    """How many wait, and why the oldest that failed did."""
    waiting = _of(sync, is_done=False)
    failed = select(_columns.id, _columns.error).where(*waiting, _columns.error.is_not(None))
    oldest = tx.execute(failed.order_by(_columns.created, _columns.place).limit(1)).first()
    count = tx.execute(select(func.count()).where(*waiting)).scalar_one()
    return count, f"{oldest.id}: {oldest.error}" if oldest else None


def prune(tx: Transaction, sync: StripeSync) -> None:
    old = _columns.created < sync.collected_to - OVERLAP_S
    tx.execute(StripeEvent.table.delete().where(*_of(sync, is_done=True), old))


def empty(tx: Transaction, workspace_id: int, connection: str) -> None:
    tx.delete(StripeEvent, [(workspace_id, connection)])


def _of(sync: StripeSync, *, is_done: bool) -> list[ColumnElement[bool]]:
    ours = _columns.workspace_id == sync.workspace_id, _columns.connection == sync.connection
    return [*ours, _columns.is_done == is_done]


def _object_id(topic: str, event: Event) -> str:
    named = event.data.object.get("credit_grant" if topic == "credit" else "id")
    return named if isinstance(named, str) and named.isprintable() and topic != "alert" else event.id


def _facts(topic: str, event: Event) -> dict[str, Any]:
    subject = event.data.object
    is_ours = (event.idempotency_key or "").startswith(KEY_PREFIX)
    match topic:
        case "charge":
            return {"is_ours": is_ours}
        case "invoice_failure":
            return {"is_ours": is_ours, "attempt": subject.get("attempt_count")}
        case "credit":
            return {"debit": subject.get("debit")}
        case "alert":  # it cannot be read again
            return subject
    return {}


def _is_news(topic: str, event: Event) -> bool:
    before = (event.data.previous_attributes or {}).get("status")
    if topic == "subscription" and before is not None:
        now = event.data.object.get("status")
        return SUBSCRIPTION_STATUSES.get(str(before)) != SUBSCRIPTION_STATUSES.get(str(now))
    return event.type in _NEWS or (topic == "invoice" and before is not None)
