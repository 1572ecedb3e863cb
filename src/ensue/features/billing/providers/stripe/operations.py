"""Reading and cancelling in Stripe, and its customer portal."""

from collections.abc import Mapping
from typing import Any, Literal

from ensue.catalog.outcomes import Fault
from ensue.connectors.stripe import lookups
from ensue.connectors.stripe.client import OddAnswer, Refusal, Stripe, path
from ensue.connectors.stripe.objects import Invoice, PortalSession, Subscription
from ensue.engine.context import Call
from ensue.engine.services import Services
from ensue.features.billing.providers.contract import CancelOrder, Records
from ensue.features.billing.providers.stripe.calls import calling, client

_LONGEST_COMMENT = 500


async def get(call: Call, kind: Literal["invoice", "subscription"], record_id: str) -> Records:
    with calling(call) as (stripe, found):
        if kind == "invoice":
            invoice = await stripe.find("invoices", record_id, Invoice)
            found.invoice(invoice)
            if invoice and invoice.status == "open":  # a bank debit leaves it open for days
                for charge in (await lookups.attempts_at(stripe, invoice)).charges:
                    if charge.status == "pending":
                        found.payment(charge, invoice, is_retry=False)
        else:
            found.subscription(await lookups.subscription(stripe, record_id))
        return found.records


async def cancel(call: Call, order: CancelOrder) -> Records:
    """Stripe takes no idempotency key on a DELETE, so it is the subscription's state that makes a repeat harmless."""
    with calling(call) as (stripe, found):
        subscription = await lookups.subscription(stripe, order.subscription_id)
        if subscription is None:
            raise Fault(f"Stripe has no subscription '{order.subscription_id}'")
        end = _end(subscription, order, stripe.answered_at)
        if not _ends_by(subscription, end):
            subscription = await _cancel(stripe, subscription, order, end)
        found.subscription(subscription)
        return found.records


async def payment_page(services: Services, settings: Mapping[str, Any], account_id: str, return_url: str) -> str | None:
    """A session lasts only minutes, so it is made when the customer asks."""
    wanted = {"customer": account_id, "return_url": return_url, "flow_data[type]": "payment_method_update"}
    try:
        return (await client(services, settings).request("POST", "billing_portal/sessions", PortalSession, wanted)).url
    except Refusal as refusal:
        if refusal.problem.code == "resource_missing":
            return None
        raise


def _end(subscription: Subscription, order: CancelOrder, now: int) -> int | None:
    """When it is to end, in seconds; None for at once."""
    if order.when == "now" or subscription.has_ended:
        return None
    # A term that has gone by has renewed, and the customer has a new period.
    if order.when == "term_end" and order.at is not None and order.at // 1000 > now:
        return order.at // 1000
    if subscription.period_end is None:
        raise Fault(f"Stripe gives no period for the subscription '{subscription.id}', so it has no end to cancel at")
    return subscription.period_end


def _ends_by(subscription: Subscription, end: int | None) -> bool:
    """An earlier cancellation is never put off."""
    planned = subscription.planned_end
    return subscription.has_ended or (end is not None and planned is not None and planned <= end)


async def _cancel(stripe: Stripe, before: Subscription, order: CancelOrder, end: int | None) -> Subscription:
    where, method = path("subscriptions", before.id), "DELETE" if end is None else "POST"
    wanted: dict[str, str | int | None] = {
        "cancellation_details[comment]": (order.reason or "")[:_LONGEST_COMMENT] or None
    }
    if end is not None:
        has_one_period = len({item.current_period_end for item in before.items.data}) <= 1
        is_period_end = end == before.period_end and has_one_period and before.cancel_at is None
        wanted |= {"cancel_at_period_end": "true"} if is_period_end else {"cancel_at": end}
    try:
        after = await lookups.with_all_items(stripe, await stripe.request(method, where, Subscription, wanted))
    except Refusal as refusal:  # someone else may have cancelled it since it was read
        again = await lookups.subscription(stripe, before.id) if refusal.kind == "permanent" else None
        if again is None or not _ends_by(again, end):
            raise
        return again
    if after.id != before.id or not _ends_by(after, end):
        raise OddAnswer(f"{method} /v1/{where}", "it does not show the cancellation")
    return after
