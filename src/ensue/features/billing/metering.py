"""The events of prepaid usage and of credits."""

from collections.abc import Iterator
from decimal import Decimal

from ensue.core.happenings import Fields, Happening, Surroundings, present

_MEASURES = ("currentUsage", "maxUsageBeforeOverages", "periodStart")


def usage_changes(around: Surroundings, before: Fields | None, usage: Fields) -> Iterator[Happening]:
    if before is None or any(before[name] != usage[name] for name in _MEASURES):
        payload = present(
            usage, "priceId", "productId", "productName", "subscriptionVersionId", "accountId", *_MEASURES
        )
        payload["usagePercentage"] = Decimal(usage["currentUsage"]) / usage["maxUsageBeforeOverages"]
        yield Happening("prepaid_usage_update", payload, around.instant(usage, "periodEnd"))


def credit_changes(around: Surroundings, before: Fields | None, credit: Fields) -> Iterator[Happening]:
    if before is not None and before["balance"] > 0 >= credit["balance"]:
        yield Happening("credits_depleted", {"customerId": credit["accountId"], "creditType": credit["creditType"]})
