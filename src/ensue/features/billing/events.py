"""The billing events and their payloads."""

from collections.abc import Mapping
from typing import Any

from ensue.catalog.declarations import Event
from ensue.catalog.fields import Field, FieldType
from ensue.features.billing.kinds import INVOICE_STATUSES, SUBSCRIPTION_STATUSES


def _always(name: str, kind: FieldType = "string", **more: Any) -> Field:
    return Field(name, kind, required=True, **more)


def _if_overdue(payload: Mapping[str, Any]) -> str | None:
    return payload.get("invoiceId") if payload.get("status") == "overdue" else None


def _period_and_price(payload: Mapping[str, Any]) -> list[Any]:
    return [payload.get("periodStart") or payload.get("subscriptionVersionId"), payload.get("priceId")]


EVENTS = (
    Event(
        "payment_failed",
        "A payment attempt failed. The failure of Ensue's own retry starts no run.",
        (
            _always("paymentId"),
            _always("accountId"),
            Field("invoiceId"),
            Field("paymentMethodId"),
            _always("amount", "decimal"),
            _always("currency"),
            _always("failureReason"),
        ),
        chases=lambda payload: payload.get("invoiceId"),
        screen="ensue.features.billing.charge_log:screen",
        record="payment",
    ),
    Event(
        "card_expiring",
        "A stored card has entered its expiry month.",
        (
            _always("accountId"),
            _always("paymentMethodId"),
            Field("cardBrand"),
            Field("cardLastFour"),
            _always("cardExpiryMonth", "integer", minimum=1, maximum=12),
            _always("cardExpiryYear", "integer"),
            Field("isDefault", "boolean"),
        ),
    ),
    Event(
        "invoice_status_updated",
        "An invoice's status changed.",
        (
            _always("invoiceId"),
            _always("accountId"),
            _always("status", choices=INVOICE_STATUSES),
            Field("externalReference"),
        ),
        chases=_if_overdue,
        record="invoice",
    ),
    Event(
        "prepaid_usage_update",
        "Prepaid usage changed. `once_per` counts within one period and price.",
        (
            _always("priceId"),
            _always("productId"),
            Field("productName"),
            _always("subscriptionVersionId"),
            _always("accountId"),
            _always("maxUsageBeforeOverages", "integer"),
            _always("currentUsage", "number"),
            _always("usagePercentage", "number", description="A fraction: 0.8 is 80%."),
            Field("periodStart", description="Without it, the subscription version stands for the period."),
        ),
        once_scope=_period_and_price,
    ),
    Event(
        "credits_depleted",
        "A balance of credits has run out.",
        (_always("customerId"), _always("creditType", choices=("monetary", "units"))),
    ),
    Event(
        "subscription_sent_for_signature",
        "A quote went to its signers, or they were reminded. There is one for each type of recipient.",
        (
            _always("customerId"),
            _always("subscriptionId"),
            _always("recipients", "array"),
            _always("isReminder", "boolean"),
            _always("recipientType", choices=("customer", "internal")),
        ),
    ),
    Event(
        "quote_signed",
        "The last signer has signed a quote.",
        (_always("quoteID"), _always("subscriptionID"), _always("accountID")),
    ),
    Event(
        "subscription_status_updated",
        "A subscription's status changed.",
        (_always("subscriptionId"), _always("status", choices=SUBSCRIPTION_STATUSES)),
        record="subscription",
    ),
    Event(
        "subscription_renewal_window_entered",
        "An active subscription's term ends within the renewal window.",
        (
            _always("subscriptionID"),
            _always("accountID"),
            _always("termEnd"),
            _always("daysUntilRenewal", "integer"),
            _always("renewalKey", description="`<subscriptionID>:<termEnd>`"),
            Field("currency"),
            Field("currentACV"),
        ),
    ),
    Event(
        "flow_session_completed",
        "A customer sent the billing-details form.",
        (_always("flowSessionId"), Field("hostedFlowId"), Field("accountId")),
    ),
)
