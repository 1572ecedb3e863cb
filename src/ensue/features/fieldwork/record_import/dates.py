"""Dates and times as people save them."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from ensue.core.errors import Invalid

ORDERS = ("dmy", "mdy")

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_TIME = re.compile(
    r"(?:t|,? (?:at )?)(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d{1,9})?))?|(?= ?[ap]\.?m))"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_LONGEST = 60


@lru_cache(maxsize=4096)
def parse(text: str) -> dict[str, str]:
    """In ISO 8601, by each order of day and month with which it can be read."""
    if text.replace(".", "", 1).isdigit() and len(text) != len("20270304"):
        raise Invalid("This is a number, not a date. Format the column as dates, and save the file again.")
    tidy = " ".join(unicodedata.normalize("NFKC", text[:_LONGEST]).lower().split())
    clock = _TIME.search(tidy)
    day = _ORDINAL.sub("", _WEEKDAY.sub("", tidy[: clock.start()] if clock else tidy))
    readings = {}
    for order in ORDERS if len(text) <= _LONGEST else ():
        with suppress(ValueError):
            found = _day(re.split(r"[ ,./-]+", day.rstrip(".")), order).isoformat()
            readings[order] = datetime.fromisoformat(found + _time(clock)).isoformat() if clock else found
    if not readings:
        raise Invalid("This is not a real date such as 2027-03-04, 4 March 2027 or 3/4/2027 9:30 AM.")
    return readings


def _day(parts: list[str], order: str) -> date:
    if len(parts) == 1:
        return date.fromisoformat(parts[0])
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        year, month, day = parts
    elif first.isalpha() or (order == "mdy" and not second.isalpha()):
        month, day, year = parts
    else:
        day, month, year = first, second, third
    if len(year) not in (2, 4):
        raise ValueError(year)
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    named = [number for number, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month)]
    return date(century + int(year), named[0] if named else int(month), int(day))


def _time(clock: re.Match[str]) -> str:
    hour, zone = int(clock["hour"]), clock["zone"] or ""
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    return f"T{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{'Z' if zone.isalpha() else zone}"
