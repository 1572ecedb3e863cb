"""`create_quote`, `activate_quote` and `send_subscription_signature_reminder`."""

from ensue.catalog.outcomes import Batch, Skip
from ensue.core import derivation, ledger
from ensue.core.events import emit
from ensue.core.happenings import Fields, Surroundings
from ensue.core.identifiers import identifier
from ensue.engine.context import Context
from ensue.features.billing import notices, quotes, signing
from ensue.features.billing.quotes import QuoteOrder


def create_quote(context: Context, inputs: Fields) -> Batch | Fields:
    account_id, payload = identifier(inputs["accountId"], "accountId"), context.payload
    renewing = (
        payload.get("subscriptionID") if payload.get("accountID") == account_id and "renewalKey" in payload else None
    )
    order = QuoteOrder(
        inputs["kind"],
        account_id,
        inputs.get("subscriptionId") or renewing,
        opportunity_id=inputs.get("opportunityId"),
        **{name: inputs.get(name) for name in ("name", "terms", "amount")},
        uplift_percent=inputs["upliftPercent"],
        currency=inputs.get("currency"),
        months=inputs["months"],
        valid_for=inputs["validFor"],
        signers=inputs.get("signers"),
        send=inputs["send"],
    )
    outputs = quotes.create(context.tx, context.actor, order)
    if not (outputs["created"] and order.send):
        return outputs | {name: [] for name in notices.tallies("Signers").values()}
    return _ask_signers(ledger.find(context.tx, context.workspace_id, "quote", outputs["quoteId"]), inputs, outputs)


def activate_quote(context: Context, inputs: Fields) -> Fields:
    return quotes.activate(context.tx, context.actor, identifier(inputs["quoteId"], "quoteId"))


def remind_signers(context: Context, inputs: Fields) -> Batch | Skip:
    tx, workspace_id = context.tx, context.workspace_id
    subscription = ledger.find(tx, workspace_id, "subscription", inputs["subscriptionId"])
    ours = ledger.of_account(tx, workspace_id, "quote", subscription["accountId"])
    ours = [quote for quote in ours if quote["subscriptionId"] == subscription["id"]]
    quote = max(ours, key=lambda quote: (quote["status"] == "sent", quote["id"]), default=None)
    if quote is None or quote["status"] != "sent" or not signing.waiting_for(quote):
        return Skip(quotes.CLOSED_REASONS.get(quote["status"] if quote else "", "not_sent_for_signature"))
    around = Surroundings(tx, context.actor, ())
    emit(tx, *(derivation.event_of(around, quote, h) for h in signing.sent_for_signature(quote, is_reminder=True)))
    return _ask_signers(quote, inputs, {}, isReminder=True)


def _ask_signers(quote: Fields, inputs: Fields, outputs: Fields, **more: bool) -> Batch:
    addresses = [signer["email"] for signer in signing.waiting_for(quote)]
    shared = {**notices.options(inputs), "quoteId": quote["id"], **more}
    return Batch("to", addresses, shared, outputs, notices.tallies("Signers"))
