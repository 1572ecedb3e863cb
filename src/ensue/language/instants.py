"""Instants (milliseconds since the Unix epoch) as text, and time zones by name."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

from ensue.language.errors import quote, suggest

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)", re.ASCII)


def format_instant(ms: int) -> str:
    return to_datetime(ms).isoformat(timespec="milliseconds" if ms % 1000 else "seconds")[:-6] + "Z"


def parse_instant(text: str) -> int:
    """Read RFC 3339. A time without an offset is refused, as it names no one instant."""
    if not isinstance(text, str) or not _RFC_3339.fullmatch(tidy := text.strip().upper()):
        raise ValueError(f"{quote(text)} is not a date and time with an offset, such as 2027-03-01T09:00:00Z")
    try:
        return from_datetime(datetime.fromisoformat(tidy).astimezone(UTC))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{quote(text)} is not a real time: {error}") from None


def to_datetime(ms: int, zone: tzinfo = UTC) -> datetime:
    return (EPOCH + ms * _MILLISECOND).astimezone(zone)


def from_datetime(moment: datetime) -> int:
    return (moment - EPOCH) // _MILLISECOND


def check_zone(name: str) -> None:
    load_zone(name)


def load_zone(name: str) -> tzinfo:
    if name == "UTC":
        return UTC
    if not isinstance(name, str):
        raise ValueError(f"a time zone is a name such as Europe/London, not {quote(name)}")
    if name not in _zone_names():
        raise ValueError(f"unknown time zone {quote(name)}.{_nearest_zone(name)}")
    return ZoneInfo(name)


@cache
def _zone_names() -> frozenset[str]:
    # tzdata's own list, so that what is accepted does not depend on the host's files.
    from importlib.resources import files

    return frozenset(files("tzdata").joinpath("zones").read_text(encoding="utf-8").split())


def _nearest_zone(name: str) -> str:
    city = "/" + name.replace(" ", "_").casefold()
    by_city = sorted(zone for zone in _zone_names() if zone.casefold().endswith(city))
    return f" Did you mean '{by_city[0]}'?" if by_city else suggest(name, sorted(_zone_names()))


def parse_local_time(text: str, zone: str) -> int:
    """An ISO 8601 date or time. With no offset it is in `zone`, and a date alone is its midnight."""
    try:
        moment = datetime.fromisoformat(text.strip())
        return from_datetime((moment if moment.tzinfo else moment.replace(tzinfo=load_zone(zone))).astimezone(UTC))
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text[:60]!r} is not a time such as 2027-03-01, 2027-03-01 09:00 or 2027-03-01T09:00:00Z"
        ) from None
