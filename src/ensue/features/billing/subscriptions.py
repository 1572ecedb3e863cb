"""What follows from a subscription's fields, and from the end of its term."""

from collections.abc import Iterator
from datetime import timedelta

from ensue.core.happenings import Deadline, Fields, Happening, Surroundings, present
from ensue.features.billing import settings
from ensue.language.instants import format_instant
from ensue.language.values import to_text

ENDED = ("canceled", "expired", "withdrawn", "rejected")


def complete(around: Surroundings, subscription: Fields, changes: Fields) -> None:
    if (end := _cancellation(around, subscription)) is not None and end <= around.now:
        subscription |= {"status": "canceled", "endedAt": format_instant(end)}


def view(around: Surroundings, subscription: Fields) -> None:
    subscription["daysUntilRenewal"] = _days_left(around, subscription)
    subscription["customerName"] = subscription["customerName"] or around.account(subscription).get("name")


def changes(around: Surroundings, before: Fields | None, subscription: Fields) -> Iterator[Happening]:
    if before is None or before["status"] != subscription["status"]:
        payload = {"subscriptionId": subscription["id"], "status": subscription["status"]}
        at = around.instant(subscription, "endedAt", "activatedAt", "contractStartDate")
        yield Happening("subscription_status_updated", payload, at)


def deadlines(around: Surroundings, subscription: Fields) -> Iterator[Deadline]:
    if (cancellation := _cancellation(around, subscription)) is not None:
        yield Deadline(cancellation)
    end = around.instant(subscription, "contractEndDate")
    if end is None or subscription["status"] != "active":
        return
    last_day, window = around.day(subscription, end), timedelta(around.once(settings.of).renewal_window_days)
    payload = {
        "subscriptionID": subscription["id"],
        "accountID": subscription["accountId"],
        "termEnd": format_instant(end),
        "daysUntilRenewal": subscription["daysUntilRenewal"],
        "renewalKey": f"{subscription['id']}:{format_instant(end)}",
        **present(subscription, "currency"),
        **({} if subscription["acv"] is None else {"currentACV": to_text(subscription["acv"])}),
    }
    start, key = around.midnight(subscription, last_day - window), f"{subscription['id']}:{last_day}"
    yield Deadline(start, end, "subscription_renewal_window_entered", key, payload)


def _days_left(around: Surroundings, subscription: Fields) -> int | None:
    end = around.instant(subscription, "contractEndDate")
    return None if end is None else (around.day(subscription, end) - around.day(subscription, around.now)).days


def _cancellation(around: Surroundings, subscription: Fields) -> int | None:
    return None if subscription["status"] in ENDED else around.instant(subscription, "cancelAt")
