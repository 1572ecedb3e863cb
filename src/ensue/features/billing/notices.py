"""The billing emails. Each has built-in wording, which a template can replace, and goes as `send_email` does."""

import html
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ensue.catalog.outcomes import Batch, Effect, Fault, Ruling, Skip
from ensue.core import ledger
from ensue.core.happenings import Fields, Surroundings
from ensue.core.identifiers import identifier
from ensue.core.tables import Record
from ensue.definition.plan import MAX_ITEMS
from ensue.engine.context import Context, Readiness
from ensue.features.billing import customer_links, invoices, quotes, settings, settled, signing
from ensue.features.billing.customer_links import Signer
from ensue.features.billing.wording import amount_text, day_text
from ensue.features.messaging import email, readiness
from ensue.language.escaping import ESCAPERS

_OPTIONS = ("from", "template_id", "window", "even_if_settled")
_STAND_IN_SENDER = "Billing <billing@example.com>"
_NEEDS_SENDER = "billing notices have no sender. Give the step a 'from', or set one with: ensue billing set --sender"


def options(inputs: Fields) -> Fields:
    return {name: inputs[name] for name in _OPTIONS if inputs.get(name) is not None}


def tallies(what: str) -> dict[str, str]:
    words = {"success": "sent", "error": "failed", "skipped": "skipped", "outcome_unknown": "unknown"}
    return {status: word + what for status, word in words.items()}


def billing_info_request(context: Context, inputs: Fields) -> Effect:
    account_id = identifier(inputs["accountId"], "accountId")
    link = "Enter billing details", _signer(context).url(customer_links.DETAILS, account_id, context.key[-16:])
    text = "Please confirm your billing details, so that your invoices are right and reach you."
    return _mail(context, inputs, account_id, "Please confirm your billing details", text, link)


def portal_link(context: Context, inputs: Fields) -> Effect:
    account_id = identifier(inputs["accountId"], "accountId")
    link = "Open your billing page", _signer(context).url(customer_links.PORTAL, account_id)
    text = "You can see your invoices, subscriptions and payment methods on your billing page."
    return _mail(context, inputs, account_id, "Your billing page", text, link)


def card_reminder(context: Context, inputs: Fields) -> Effect | Skip:
    account_id, card_id = (identifier(inputs[name], name) for name in ("accountId", "paymentMethodId"))
    told = dict(context.payload) if context.payload.get("paymentMethodId") == card_id else {}
    card = ledger.get(context.tx, context.workspace_id, "payment_method", card_id) or told
    if card.get("accountId", account_id) != account_id:
        raise Fault(f"the payment method '{card_id}' does not belong to the account '{account_id}'")
    year, month = card.get("cardExpiryYear"), card.get("cardExpiryMonth")
    if card.get("status") == "removed" or (told.get("cardExpiryYear", year), told.get("cardExpiryMonth", month)) != (
        year,
        month,
    ):
        return Skip("card_replaced")
    name = " ".join(filter(None, ((card.get("cardBrand") or "").title(), "card")))
    name += f" ending in {card['cardLastFour']}" if card.get("cardLastFour") else ""
    expiry = f"at the end of {month:02}/{year}" if year and month else "soon"
    link = "Update your payment method", _signer(context).url(customer_links.PORTAL, account_id)
    text = f"Your {name} expires {expiry}. Please update it, so that your payments go through."
    return _mail(context, inputs, account_id, "Your card is about to expire", text, link, CARD=name, EXPIRY=expiry)


def invoice_reminder(context: Context, inputs: Fields) -> Effect | Skip:
    invoice_id = identifier(inputs["invoiceId"], "invoiceId")
    if settled.is_settled(context, invoice_id):
        return Skip("invoice_settled")
    invoice = ledger.find(context.tx, context.workspace_id, "invoice", invoice_id)
    if invoice["status"] not in invoices.OWED:
        return Skip("payment_pending" if invoice["status"] == "processing" else "invoice_not_issued")
    number, amount = invoice["number"] or invoice_id, amount_text(invoice["amountDue"], invoice["currency"])
    due = day_text(Surroundings(context.tx, context.actor, ()), invoice, "dueDate")
    is_late = invoice["status"] == "overdue"
    subject = f"Invoice {number} is overdue" if is_late else f"Reminder: invoice {number}"
    text = f"{amount} is still to be paid on invoice {number}."
    text += f" It {'was' if is_late else 'is'} due on {due}." if due else ""
    link = "View and pay", _signer(context).pay_url(invoice)
    effect = _mail(context, inputs, invoice["accountId"], subject, text, link, INVOICE=number, AMOUNT=amount, DATE=due)
    effect.about["invoice_version"] = _invoice_version(context, invoice_id)
    return effect


def reword_reminder(context: Context, effect: Effect) -> Ruling | None:
    """A gate. The invoice may have changed while its reminder waited, or by the last look at it."""
    if "invoice_version" not in effect.about:
        return None
    version = _invoice_version(context, identifier(context.inputs["invoiceId"], "invoiceId"))
    if version == effect.about["invoice_version"]:
        return None
    fresh = invoice_reminder(context, dict(context.inputs))
    if isinstance(fresh, Skip):
        return Ruling("skip", fresh.reason)
    effect.request = effect.request | {part: fresh.request[part] for part in ("subject", "html", "text")}
    effect.about["invoice_version"] = version
    return None


def renewal_notice(context: Context, inputs: Fields) -> Effect | Skip:
    subscription = ledger.find(context.tx, context.workspace_id, "subscription", inputs["subscriptionId"])
    renews = subscription["status"] == "active" and subscription["autoRenew"] and not subscription["cancelAt"]
    day = day_text(Surroundings(context.tx, context.actor, ()), subscription, "contractEndDate", "currentPeriodEnd")
    if not renews or not day or (subscription["daysUntilRenewal"] or 0) < 0:
        return Skip("not_renewing")
    name, account_id = subscription["name"] or "", subscription["accountId"]
    text = f"Your {name + ' ' if name else ''}subscription renews by itself on {day}. To keep it, you need do nothing."
    link = "Open your billing page", _signer(context).url(customer_links.PORTAL, account_id)
    return _mail(context, inputs, account_id, f"Your subscription renews on {day}", text, link, NAME=name, DATE=day)


def signature_request(context: Context, inputs: Fields) -> Effect | Skip:
    quote = ledger.find(context.tx, context.workspace_id, "quote", inputs["quoteId"])
    if quote["status"] not in signing.OPEN:
        return Skip(quotes.CLOSED_REASONS[quote["status"]])
    around, name = Surroundings(context.tx, context.actor, ()), quote["name"] or "your subscription"
    amount, day = amount_text(quote["amount"], quote["currency"]), day_text(around, quote, "expiresAt")
    subject = f"{'Reminder: a' if inputs.get('isReminder') else 'A'} quote awaits your signature"
    text = f"Please review the quote for {name}{f' ({amount})' if amount else ''}."
    text += f" It is open until {day}." if day else ""
    link = "Review and sign", _signer(context).url(customer_links.QUOTE, quote["id"], inputs["to"])
    return _mail(context, inputs, quote["accountId"], subject, text, link, NAME=name, AMOUNT=amount, DATE=day)


def remind_of_invoices(context: Context, inputs: Fields) -> Batch:
    return Batch("invoiceId", _ids(inputs, "invoices"), options(inputs), tallies=tallies("Invoices"))


def tell_of_renewals(context: Context, inputs: Fields) -> Batch:
    return Batch("subscriptionId", _ids(inputs, "subscriptions"), options(inputs), tallies=tallies("Subscriptions"))


def ready(step: Readiness) -> Iterator[str]:
    if step.constants.get("send") is False:
        return
    sender = step.constants.get("from") or settings.of(step.tx, step.workspace_id).sender
    is_real = email.is_connected(step.tx, step.services, step.workspace_id)
    has_template = step.constants.get("template_id") or "template_id" in step.varying
    if is_real and not (sender or has_template or "from" in step.varying):
        yield _NEEDS_SENDER
    if is_real and step.services.settings.url is None:
        yield readiness.NEEDS_URL
    wording = {"from": sender} if has_template else {"from": sender or "{{{}}}", "subject": "-", "text": "-"}
    yield from readiness.ready(replace(step, constants={**step.constants, **wording, "transactional": True}))


def _ids(inputs: Fields, name: str) -> list[str]:
    """Each only once. The step's record keeps the ids in place of a list that may be very large."""
    if len(inputs[name]) > MAX_ITEMS:
        raise Fault(f"'{name}' has more than the limit of {MAX_ITEMS:,} items")
    ids = (item.get("id") if isinstance(item, dict) else item for item in inputs[name])
    inputs[name] = found = list(dict.fromkeys(identifier(each, f"{name}[].id") for each in ids))
    return found


def _invoice_version(context: Context, invoice_id: str) -> int | None:
    record = context.tx.get(Record, context.workspace_id, "invoice", invoice_id)
    return record.version if record else None


def _signer(context: Context) -> Signer:
    return Signer(context.tx, context.services, context.workspace_id)


def _mail(
    context: Context, inputs: Fields, account_id: str, subject: str, text: str, link: tuple[str, str], **variables: Any
) -> Effect:
    tx, ours = context.tx, settings.of(context.tx, context.workspace_id)
    mail = {"accountId": account_id, "transactional": True, "from": ours.sender, "reply_to": ours.reply_to}
    mail |= options(inputs) | ({"to": inputs["to"]} if "to" in inputs else {})
    if "template_id" in mail:
        return email.prepare(context, mail | {"variables": {**variables, "LINK": link[1]}})
    if mail["from"] is None and email.is_connected(tx, context.services, context.workspace_id):
        raise Fault(_NEEDS_SENDER)
    text = "\n\n".join(filter(None, ("Hello,", text, ours.business_name)))
    mail |= {
        "from": mail["from"] or _STAND_IN_SENDER,
        "subject": ESCAPERS["header"](subject),
        "body": html.escape(text),
    }
    return email.prepare(context, mail | {"cta": {"label": link[0], "url": link[1]}})
