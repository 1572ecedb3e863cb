"""An event says only where to look. What is stored is the object as Stripe has it now, so order does not matter."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

import msgspec

from ensue.connectors.stripe import lookups, objects
from ensue.connectors.stripe.client import OddAnswer, Stripe
from ensue.features.billing.providers.stripe.mapping import Found
from ensue.features.billing.providers.tables import StripeEvent
from ensue.language.jsoncodec import loads_stored

T = TypeVar("T")
Events = Sequence[StripeEvent]  # of one topic and object, oldest first


async def reread(stripe: Stripe, events: Events) -> Found:
    found = Found(events[0].connection)
    await _READERS[events[0].topic](stripe, found, events[0].object_id, events)
    return found


def _facts(event: StripeEvent) -> dict[str, Any]:
    facts: dict[str, Any] = loads_stored(event.facts)
    return facts


async def _invoice(stripe: Stripe, found: Found, invoice_id: str, events: Events) -> None:
    if invoice := await stripe.find("invoices", invoice_id, objects.Invoice):
        found.invoice(invoice)
    else:
        found.deleted_invoice(invoice_id)


async def _charge(stripe: Stripe, found: Found, charge_id: str, events: Events) -> None:
    if charge := await stripe.find("charges", charge_id, objects.Charge):
        invoice = await lookups.invoice_of(stripe, charge)
        found.invoice(invoice)
        found.payment(charge, invoice, is_retry=any(_facts(event)["is_ours"] for event in events))


async def _invoice_failure(stripe: Stripe, found: Found, invoice_id: str, events: Events) -> None:
    """A failed charge has an event of its own. This is for a failure with none, as when there is no card to charge."""
    invoice = await stripe.find("invoices", invoice_id, objects.Invoice)
    found.invoice(invoice)
    theirs = [event for event in events if not _facts(event)["is_ours"]]
    if invoice is None or not theirs:
        return
    attempts = await lookups.attempts_at(stripe, invoice)
    problems = (intent.last_payment_error for intent in attempts.intents)
    reason = next((problem.message for problem in problems if problem), None)
    for event in theirs:
        if not any(c.status == "failed" and c.created <= event.created for c in attempts.charges):
            found.failure_without_charge(invoice, str(_facts(event)["attempt"] or event.id), event.created, reason)


async def _subscription(stripe: Stripe, found: Found, subscription_id: str, events: Events) -> None:
    found.subscription(await lookups.subscription(stripe, subscription_id))


async def _customer(stripe: Stripe, found: Found, customer_id: str, events: Events) -> None:
    if customer := await stripe.find("customers", customer_id, objects.Customer):
        found.customer(customer, await lookups.cards_of(stripe, customer))


async def _card(stripe: Stripe, found: Found, method_id: str, events: Events) -> None:
    method = await stripe.find("payment_methods", method_id, objects.PaymentMethod)
    if method and method.customer:
        await _customer(stripe, found, method.customer, events)
    else:
        found.detached_card(method_id)


async def _quote(stripe: Stripe, found: Found, quote_id: str, events: Events) -> None:
    if quote := await stripe.find("quotes", quote_id, objects.Quote):
        if quote.subscription:
            await _subscription(stripe, found, quote.subscription, events)
        found.accepted_quote(quote)


async def _credit(stripe: Stripe, found: Found, grant_id: str, events: Events) -> None:
    grant = await stripe.find("billing/credit_grants", grant_id, objects.CreditGrant)
    if grant and grant.customer:
        debits = [_shaped(debit, objects.Debit).amount.monetary for e in events if (debit := _facts(e)["debit"])]
        for balance in await lookups.credit_balances(stripe, grant.customer):
            debited = sum(abs(debit.value) for debit in debits if debit and debit.currency == balance.currency)
            found.credit(grant.customer, balance, debited)


async def _alert(stripe: Stripe, found: Found, event_id: str, events: Events) -> None:
    found.usage_alert(_shaped(_facts(events[0]), objects.AlertTriggered))


def _shaped(fact: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(fact, shape)
    except msgspec.ValidationError as error:
        raise OddAnswer("GET /v1/events", str(error)) from None


_READERS: dict[str, Callable[[Stripe, Found, str, Events], Awaitable[None]]] = {
    "invoice": _invoice,
    "invoice_failure": _invoice_failure,
    "charge": _charge,
    "subscription": _subscription,
    "customer": _customer,
    "card": _card,
    "quote": _quote,
    "credit": _credit,
    "alert": _alert,
}
