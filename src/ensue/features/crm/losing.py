"""What follows a lost opportunity: its open quotes are voided, and a subscription that it would renew is ended."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ensue.catalog.outcomes import Effect
from ensue.core import ledger
from ensue.core.happenings import Fields
from ensue.engine.context import Call, Context
from ensue.features.billing import cancelling, quotes
from ensue.features.crm import opportunities
from ensue.store.transaction import Transaction


def void_quotes(context: Context, inputs: Mapping[str, Any]) -> Fields:
    found = opportunities.locate(context, inputs)
    linked = opportunities.quotes_of(context.tx, context.workspace_id, found.id, lock=True)
    reasons = {quote["id"]: quotes.void(context.tx, context.actor, quote) for quote in linked}
    voided = [quote_id for quote_id, reason in reasons.items() if reason is None]
    skipped = [{"quoteId": quote_id, "reason": reason} for quote_id, reason in reasons.items() if reason]
    reason = "no_linked_opportunity" if found.id is None else skipped[-1]["reason"] if skipped and not voided else None
    return {"opportunityId": found.id, "quotesVoided": voided, "quotesSkipped": skipped, "reason": reason}


def prepare_cancellation(context: Context, inputs: Mapping[str, Any]) -> Effect | Fields:
    tx, workspace_id, opportunity = context.tx, context.workspace_id, opportunities.locate(context, inputs).opportunity
    if opportunity is None:
        return _unscheduled(None, "no_linked_opportunity")
    renewals = [q for q in opportunities.quotes_of(tx, workspace_id, opportunity["id"]) if q["kind"] == "renewal"]
    if not renewals and opportunity.get("kind") != "renewal":
        return _unscheduled(None, "not_a_renewal_opportunity")
    candidates = _candidates(tx, workspace_id, opportunity, renewals)
    if len(candidates) != 1:
        return _unscheduled(None, "ambiguous_subscription" if candidates else "no_active_subscription")
    [subscription] = candidates
    terms = [quote["termEnd"] for quote in renewals if quote["termEnd"]]
    if reason := _obstacle(tx, workspace_id, subscription, terms, inputs["when"]):
        return _unscheduled(subscription["id"], reason)
    effect = cancelling.order(context, subscription, inputs["when"], inputs["reason"])
    effect.about |= {"terms": terms}
    effect.if_skipped = _unscheduled(subscription["id"], None)
    return effect


async def cancel(call: Call) -> Fields:
    subscription_id = call.effect.request["subscriptionId"]
    if await call.write(partial(_was_renewed_meanwhile, call)):
        return _unscheduled(subscription_id, "already_renewed")
    effective = (await cancelling.carry_out(call))["effectiveDate"]
    return {"scheduled": True, "subscriptionId": subscription_id, "effectiveDate": effective, "reason": None}


def _candidates(tx: Transaction, workspace_id: int, opportunity: Fields, renewals: list[Fields]) -> list[Fields]:
    """Those that its quotes or it name, else all that its account has active."""
    named = {quote["baseSubscriptionId"] for quote in renewals} - {None} or {opportunity.get("subscriptionId")} - {None}
    if named:
        return [found for each in named if (found := ledger.get(tx, workspace_id, "subscription", str(each)))]
    account_id = opportunity.get("accountId") or next((quote["accountId"] for quote in renewals), None)
    owned = ledger.of_account(tx, workspace_id, "subscription", account_id) if account_id else []
    return [subscription for subscription in owned if subscription["status"] == "active"]


def _obstacle(tx: Transaction, workspace_id: int, subscription: Fields, terms: list[str], when: str) -> str | None:
    if _is_renewed(tx, workspace_id, subscription, terms):
        return "already_renewed"
    reason = cancelling.reason_not_to_cancel(subscription, when)
    return reason or (None if subscription["status"] in ("active", "paused") else "no_active_subscription")


def _is_renewed(tx: Transaction, workspace_id: int, subscription: Fields, terms: list[str]) -> bool:
    """Losing the renewal of a term that has since rolled on must not end the new one."""
    has_rolled_on = bool(terms) and subscription["contractEndDate"] not in terms
    return has_rolled_on or quotes.is_renewed(tx, workspace_id, subscription)


def _was_renewed_meanwhile(call: Call, tx: Transaction) -> bool:
    workspace_id = call.due.workspace_id
    subscription = ledger.find(tx, workspace_id, "subscription", call.effect.request["subscriptionId"])
    return not subscription["cancelAt"] and _is_renewed(tx, workspace_id, subscription, call.effect.about["terms"])


def _unscheduled(subscription_id: str | None, reason: str | None) -> Fields:
    return {"scheduled": False, "subscriptionId": subscription_id, "effectiveDate": None, "reason": reason}
