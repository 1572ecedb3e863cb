"""`cancel_subscription`, and what other cancelling actions share with it."""

from functools import partial
from typing import Any

from ensue.catalog.outcomes import Effect, Fault
from ensue.core import ledger
from ensue.core.happenings import Fields, Surroundings
from ensue.core.identifiers import identifier
from ensue.engine.context import Call, Context
from ensue.features.billing import subscriptions, systems
from ensue.features.billing.providers.contract import CancelOrder

_ENDS = {"now": (), "period_end": ("currentPeriodEnd", "contractEndDate"), "term_end": ("contractEndDate",)}


def reason_not_to_cancel(subscription: Fields, when: str) -> str | None:
    if subscription["status"] in subscriptions.ENDED:
        return "already_cancelled"
    return "cancellation_already_scheduled" if subscription.get("cancelAt") and when != "now" else None


def order(context: Context, subscription: Fields, when: str, reason: str | None) -> Effect:
    """`subscription` may have only an `id`, where a live system has one that Ensue does not."""
    connection = systems.connection_of(context.tx, context.workspace_id, subscription)
    if "status" not in subscription and (connection is None or connection.kind not in systems.LIVE):
        raise Fault(f"there is no subscription '{subscription['id']}'")
    at = Surroundings(context.tx, context.actor, ()).instant(subscription, *_ENDS[when])
    if when == "term_end" and at is None:
        raise Fault(f"the subscription '{subscription['id']}' has no contractEndDate, so its term has no end")
    request = {"subscriptionId": subscription["id"], "when": when, "reason": reason}
    return systems.effect(context, connection, request, at=at)


async def carry_out(call: Call) -> dict[str, Any]:
    request = call.effect.request
    subscription_id, when = request["subscriptionId"], request["when"]
    read = partial(ledger.get, workspace_id=call.due.workspace_id, kind="subscription", record_id=subscription_id)
    subscription = await call.write(read)
    # It may have ended while this waited at a gate, or through an attempt that was cut short.
    if not (subscription and reason_not_to_cancel(subscription, when)):
        wanted = CancelOrder(subscription_id, call.key, when, call.effect.about["at"], request["reason"])
        await systems.keep(call, await systems.provider(call.connection).cancel(call, wanted))
        subscription = await call.write(read) or {}
    effective = subscription.get("endedAt") or subscription.get("cancelAt")
    return {"subscriptionId": subscription_id, "effectiveDate": effective, "skipped": False, "reason": None}


def cancel_subscription(context: Context, inputs: dict[str, Any]) -> Effect | Fields:
    subscription_id = identifier(inputs["subscriptionId"], "subscriptionId")
    subscription = ledger.get(context.tx, context.workspace_id, "subscription", subscription_id)
    unchanged = {"subscriptionId": subscription_id, "effectiveDate": None}
    if subscription and (reason := reason_not_to_cancel(subscription, inputs["when"])):
        return unchanged | {"skipped": True, "reason": reason}
    effect = order(context, subscription or {"id": subscription_id}, inputs["when"], inputs.get("reason"))
    effect.if_skipped = unchanged
    return effect
