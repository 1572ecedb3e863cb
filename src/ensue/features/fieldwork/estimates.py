"""An estimate's events, and its expiry by the clock of its location."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

from ensue.core import offsets
from ensue.core.happenings import Deadline, Fields, Happening, Surroundings
from ensue.features.fieldwork import progress
from ensue.language.instants import format_instant, from_datetime, load_zone, parse_local_time, to_datetime

_EXPIRING = "estimate.expiring"
_DATES = {"sent": ("sentAt",), "expired": ("expiresAt", "sentAt")}


def complete(around: Surroundings, estimate: Fields, changes: Fields) -> None:
    progress.complete(around, estimate, changes)
    expiry = _expiry(around, estimate)
    if estimate["status"] == "sent" and expiry is not None and expiry <= around.now:
        estimate["status"] = "expired"
    elif estimate["status"] == "expired" and "expiresAt" in changes and "status" not in changes:
        estimate["status"] = "sent" if expiry is None or expiry > around.now else "expired"


def changes(around: Surroundings, before: Fields | None, estimate: Fields) -> Iterator[Happening]:
    status = estimate["status"]
    if status != "draft" and (before is None or before["status"] != status):
        dates = _DATES.get(status, ("decidedAt", "sentAt"))
        yield progress.happening(around, f"estimate.{status}", estimate, *dates, by=("expiresAt",))


def deadlines(around: Surroundings, estimate: Fields) -> Iterator[Deadline]:
    if estimate["status"] != "sent" or (expiry := _expiry(around, estimate)) is None:
        return
    yield Deadline(expiry)
    zone = load_zone(around.location_zone(estimate))
    for offset in around.once(offsets.wanted).get(_EXPIRING, ()):
        target = to_datetime(expiry, zone) - timedelta(days=offset.days)  # by the calendar: the same time on the clock
        day_end = from_datetime(datetime.combine(target.date() + timedelta(days=1), time(), zone))
        key = f"{estimate['id']}:{format_instant(expiry)}:{offset.days}"
        payload = progress.payload(around, _EXPIRING, estimate) | {"daysBefore": offset.days}
        as_written = f"{estimate['id']}:{estimate['expiresAt']}:{offset.days}:as written"  # the same in any zone
        start, end = from_datetime(target), min(expiry, day_end)
        yield Deadline(start, end, _EXPIRING, key, payload, offset.since, alias=as_written)


def _expiry(around: Surroundings, estimate: Fields) -> int | None:
    text = estimate.get("expiresAt")
    return parse_local_time(text, around.location_zone(estimate)) if text else None
