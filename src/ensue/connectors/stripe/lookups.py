"""Questions that take Stripe more than one request to answer, or that it answers differently since basil."""

from msgspec import UNSET, Struct

from ensue.connectors.stripe.client import Stripe
from ensue.connectors.stripe.objects import (
    Charge,
    CreditSummary,
    Customer,
    Event,
    Invoice,
    InvoicePayment,
    Money,
    PaymentIntent,
    PaymentMethod,
    Subscription,
    SubscriptionItem,
)

CHARGE_EVENTS = ["charge.pending", "charge.succeeded", "charge.failed"]
EVENT_LAG_S = 60  # between a charge and the events of the request that made it


class Attempts(Struct):
    """All that has been tried to pay one invoice."""

    intents: list[PaymentIntent]
    charges: list[Charge]  # newest first

    @property
    def is_pending(self) -> bool:
        is_processing = any(intent.status in ("processing", "requires_capture") for intent in self.intents)
        return is_processing or any(charge.status == "pending" for charge in self.charges)


async def attempts_at(stripe: Stripe, invoice: Invoice) -> Attempts:
    if invoice.payment_intent is UNSET:
        payments = stripe.every("invoice_payments", InvoicePayment, {"invoice": invoice.id})
        intent_ids = [paid.payment.payment_intent async for paid in payments]
    else:
        intent_ids = [invoice.payment_intent]
    found = Attempts([], [])
    for intent_id in filter(None, intent_ids):
        if intent := await stripe.find("payment_intents", intent_id, PaymentIntent):
            found.intents.append(intent)
            found.charges += [charge async for charge in stripe.every("charges", Charge, {"payment_intent": intent_id})]
    found.charges.sort(key=lambda charge: -charge.created)
    return found


async def invoice_of(stripe: Stripe, charge: Charge) -> Invoice | None:
    invoice_id = None if charge.invoice is UNSET else charge.invoice
    if charge.invoice is UNSET and charge.payment_intent:
        filters = {"payment[type]": "payment_intent", "payment[payment_intent]": charge.payment_intent}
        page = await stripe.page("invoice_payments", InvoicePayment, filters)
        invoice_id = page.data[0].invoice if page.data else None
    return await stripe.find("invoices", invoice_id, Invoice) if invoice_id else None


async def default_method(stripe: Stripe, invoice: Invoice) -> str | None:
    """The payment method that Stripe would charge if it were not told which."""
    if method := invoice.default_payment_method or invoice.default_source:
        return method
    if invoice.subscription_id:
        subscription = await stripe.find("subscriptions", invoice.subscription_id, Subscription)
        if subscription and (method := subscription.default_payment_method or subscription.default_source):
            return method
    customer = await stripe.find("customers", invoice.customer, Customer) if invoice.customer else None
    return customer.default_method if customer else None


async def keys_behind(stripe: Stripe, charge: Charge) -> set[str | None]:
    """The idempotency keys on a charge's first events. Empty where Stripe no longer has those events."""
    window = {"created[gte]": charge.created - 1, "created[lte]": charge.created + EVENT_LAG_S}
    events = stripe.every("events", Event, {**window, "types[]": CHARGE_EVENTS})
    return {event.idempotency_key async for event in events if event.data.object.get("id") == charge.id}


async def subscription(stripe: Stripe, subscription_id: str) -> Subscription | None:
    found = await stripe.find("subscriptions", subscription_id, Subscription)
    return await with_all_items(stripe, found) if found else None


async def with_all_items(stripe: Stripe, subscription: Subscription) -> Subscription:
    if subscription.items.has_more:
        items = stripe.every("subscription_items", SubscriptionItem, {"subscription": subscription.id})
        subscription.items.data = [item async for item in items]
    return subscription


async def cards_of(stripe: Stripe, customer: Customer) -> list[PaymentMethod]:
    filters = {"customer": customer.id, "type": "card"}
    return [] if customer.deleted else [card async for card in stripe.every("payment_methods", PaymentMethod, filters)]


async def credit_balances(stripe: Stripe, customer_id: str) -> list[Money]:
    """One for each currency."""
    scope = {"filter[type]": "applicability_scope", "filter[applicability_scope][price_type]": "metered"}
    where = "billing/credit_balance_summary"
    summary = await stripe.request("GET", where, CreditSummary, {"customer": customer_id, **scope})
    return [money for balance in summary.balances if (money := balance.available_balance.monetary)]
