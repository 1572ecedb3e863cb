"""Making, activating and voiding quotes. Each has a draft subscription, which activating it starts."""

from decimal import Decimal
from typing import Any

from msgspec import Struct

from ensue.core import ledger, subjects
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.core.happenings import Fields, Surroundings
from ensue.core.records import fields_of
from ensue.features.billing import signing
from ensue.language.durations import parse_duration
from ensue.language.expr.numbers import round_places
from ensue.language.instants import format_instant
from ensue.language.money import minor_units
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

CLOSED_REASONS = {
    "signed": "already_signed",
    "void": "already_void",
    "expired": "already_expired",
    "rejected": "already_rejected",
}
_CARRIED_OVER = ("name", "autoRenew", "contractPeriodType", "contractDuration", "renewalPeriodType", "renewalDuration")


class QuoteOrder(Struct):
    kind: str
    account_id: str
    subscription_id: str | None = None  # the one to renew or expand; left out, the account's only active one
    opportunity_id: str | None = None
    name: str | None = None
    terms: str | None = None
    amount: Any = None  # for the whole term. A renewal's default is its subscription's, raised by `uplift_percent`
    uplift_percent: Any = 0
    currency: str | None = None
    months: int = 12
    valid_for: Any = "30 days"
    signers: list[Any] | None = None  # left out of one that is sent, the billing contact
    send: bool = False


def create(tx: Transaction, actor: Actor, order: QuoteOrder) -> Fields:
    """Gives `created`, `quoteId`, `subscriptionId`, `opportunityId` and `reason`. It sends no mail."""
    tx.lock([f"quotes {actor.workspace_id} {order.account_id}"])
    base: Fields | str = {}
    if order.kind != "new":
        base = subscription_of(tx, actor.workspace_id, order.account_id, order.subscription_id)
    if isinstance(base, str):
        return _outputs({}, base)
    if base and (obstacle := _obstacle(tx, actor.workspace_id, order.kind, base)):
        return _outputs(*obstacle)
    around, about = Surroundings(tx, actor, ()), {"accountId": order.account_id}
    term_end = around.instant(base, "contractEndDate")
    start = term_end if order.kind == "renewal" and term_end else tx.now
    end = parse_duration(f"{order.months} months").after(start, around.zone(about))
    end = term_end if order.kind == "expansion" and term_end and term_end > tx.now else end
    amount, currency = _price(order, base)
    quote_id, subscription_id = new_id("quo"), new_id("sub")
    subscription = about | {name: base.get(name) for name in _CARRIED_OVER if order.kind == "renewal"}
    subscription |= {"status": "draft", "quoteId": quote_id, "currency": currency}
    subscription |= {"contractStartDate": format_instant(start), "contractEndDate": format_instant(end)}
    subscription |= {
        "name": order.name or base.get("name"),
        "acv": amount and _rounded(amount * 12 / order.months, currency),
    }
    ledger.put(tx, actor, "subscription", subscription_id, subscription, tx.now)
    quote = about | {
        "kind": order.kind,
        "status": "sent" if order.send else "draft",
        "name": subscription["name"],
        "terms": order.terms,
        "amount": amount,
        "currency": currency,
        "subscriptionId": subscription_id,
        "baseSubscriptionId": base.get("id"),
        "termEnd": base.get("contractEndDate") if order.kind == "renewal" else None,
        "opportunityId": order.opportunity_id,
        "signers": order.signers or ([_billing_address(tx, actor, order.account_id)] if order.send else None),
        "expiresAt": format_instant(parse_duration(order.valid_for).after(tx.now, around.zone(about))),
        "runId": actor.name if actor.depth else None,
    }
    return _outputs(ledger.put(tx, actor, "quote", quote_id, quote, tx.now), None)


def subscription_of(tx: Transaction, workspace_id: int, account_id: str, named: str | None = None) -> Fields | str:
    """The account's active subscription, or the reason why there is not exactly one."""
    active = [s for s in ledger.of_account(tx, workspace_id, "subscription", account_id) if s["status"] == "active"]
    if named:
        active = [subscription for subscription in active if subscription["id"] == named]
    elif len(active) > 1:
        active = [subscription for subscription in active if not is_renewed(tx, workspace_id, subscription)] or active
    return active[0] if len(active) == 1 else "ambiguous_subscription" if active else "no_active_subscription"


def is_renewed(tx: Transaction, workspace_id: int, subscription: Fields) -> bool:
    renewals = _quotes_on(tx, workspace_id, "renewal", subscription)
    agreed = (quote["status"] == "signed" or _is_active(tx, workspace_id, quote) for quote in renewals)
    return bool(subscription["renewedById"]) or any(agreed)


def activate(tx: Transaction, actor: Actor, quote_id: str) -> Fields:
    quote = ledger.find(tx, actor.workspace_id, "quote", quote_id, lock=True)
    if _is_active(tx, actor.workspace_id, quote):
        reason: str | None = "already_active"
    elif quote["status"] in signing.OPEN:
        reason = "awaiting_signature" if signing.waiting_for(quote) else None
    else:
        reason = None if quote["status"] == "signed" else CLOSED_REASONS[quote["status"]]
    if reason is None:
        subscription = ledger.get(tx, actor.workspace_id, "subscription", quote["subscriptionId"] or "")
        if subscription is None:
            raise Invalid(f"The quote '{quote_id}' has no stored subscription to start.")
        if subscription["status"] == "canceled":
            reason = "already_cancelled"
        else:
            started = {"status": "active", "activatedAt": format_instant(tx.now)}
            ledger.put(tx, actor, "subscription", subscription["id"], started, tx.now)
            ledger.put(tx, actor, "quote", quote_id, {"expiresAt": None}, tx.now)
    outputs = {"activated": reason is None, "quoteId": quote_id, "subscriptionId": quote["subscriptionId"]}
    return outputs | {"reason": reason}


def void(tx: Transaction, actor: Actor, quote: Fields) -> str | None:
    """Gives the reason why it is left alone, if it is."""
    quote = ledger.find(tx, actor.workspace_id, "quote", quote["id"], lock=True)
    if _is_active(tx, actor.workspace_id, quote):
        return "subscription_active"
    if quote["status"] in signing.OPEN:
        ledger.put(tx, actor, "quote", quote["id"], {"status": "void"}, tx.now)
    return CLOSED_REASONS.get(quote["status"])


def _obstacle(tx: Transaction, workspace_id: int, kind: str, base: Fields) -> tuple[Fields, str] | None:
    if kind == "renewal" and is_renewed(tx, workspace_id, base):
        return {}, "already_renewed"
    for quote in _quotes_on(tx, workspace_id, kind, base):
        if quote["status"] in signing.OPEN and not _is_active(tx, workspace_id, quote):
            return quote, "already_automated" if kind == "renewal" else "expansion_already_open"
    return None


def _quotes_on(tx: Transaction, workspace_id: int, kind: str, base: Fields) -> list[Fields]:
    """A subscription that rolls on has many terms, and a renewal is of one of them."""
    return [
        quote
        for quote in ledger.of_account(tx, workspace_id, "quote", base["accountId"])
        if (quote["kind"], quote["baseSubscriptionId"]) == (kind, base["id"])
        and quote["termEnd"] in (None, base["contractEndDate"])
    ]


def _is_active(tx: Transaction, workspace_id: int, quote: Fields) -> bool:
    subscription = ledger.get(tx, workspace_id, "subscription", quote["subscriptionId"] or "")
    return subscription is not None and subscription["status"] in ("active", "paused")


def _price(order: QuoteOrder, base: Fields) -> tuple[Decimal | None, str | None]:
    currency = order.currency or base.get("currency")
    amount = None if order.amount is None else Decimal(order.amount)
    if amount is None and order.kind == "renewal" and base["acv"] is not None:
        if currency and base["currency"] and currency.upper() != base["currency"]:
            raise Invalid(f"The subscription is in {base['currency']}, so a renewal in {currency} needs an 'amount'.")
        amount = _rounded(Decimal(base["acv"]) * order.months * (100 + Decimal(order.uplift_percent)) / 1200, currency)
    if order.send and (amount is None or currency is None):
        raise Invalid("A quote that is sent needs an 'amount' and a 'currency'.")
    return amount, currency


def _rounded(amount: Decimal, currency: str | None) -> Decimal:
    return Decimal(round_places(amount, minor_units(currency) if currency else 2))


def _billing_address(tx: Transaction, actor: Actor, account_id: str) -> str:
    contact = subjects.billing_contact(tx, actor.workspace_id, account_id)
    if contact is None or not (email := fields_of(contact).get("email")):
        raise Invalid(f"There is no signer: give 'signers', or give the account '{account_id}' a billing contact.")
    return str(email)


def _outputs(quote: Fields, reason: str | None) -> Fields:
    links = {name: quote.get(name) for name in ("subscriptionId", "opportunityId")}
    return {"created": reason is None, "quoteId": quote.get("id"), **links, "reason": reason}
