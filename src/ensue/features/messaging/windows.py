"""Sending windows: the days and hours, by the recipient's clock, in which mail may go."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from typing import Any

from ensue.catalog.fields import Field, describe, problems
from ensue.language.instants import from_datetime, load_zone, to_datetime

_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {name: (number,) for number, day in enumerate(_WEEK) for name in (day, day[:3])}
_DAY_NAMES: dict[str, tuple[int, ...]] = {**_DAYS, "weekdays": (0, 1, 2, 3, 4), "weekends": (5, 6)}
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):[0-5][0-9]|24:00")
_FIELDS = (Field("days", "any"), Field("from", "any"), Field("to", "any"))
_DAY_MINUTES = 24 * 60
_DAYS_AHEAD = 16  # a clock change can swallow a weekly window once


@dataclass(frozen=True, slots=True)
class Window:
    """Times are minutes after midnight. One that ends before it starts runs overnight, and belongs to its first day."""

    days: frozenset[int]
    start: int
    end: int

    def opening(self, now: int, zone_name: str) -> int:
        """Now, if it is open; otherwise when it next opens."""
        zone = load_zone(zone_name)
        if self._is_open(now, zone):
            return now
        first = datetime.combine(to_datetime(now, zone).date(), time(), zone) + timedelta(minutes=self.start)
        # A time that a clock change repeats or skips has two readings.
        starts = (
            from_datetime((first + timedelta(days=ahead)).replace(fold=fold))
            for ahead in range(_DAYS_AHEAD)
            for fold in (0, 1)
        )
        return next(start for start in starts if start > now and self._is_open(start, zone))

    def _is_open(self, instant: int, zone: tzinfo) -> bool:
        local = to_datetime(instant, zone)
        day, minute = local.weekday(), local.hour * 60 + local.minute
        if self.start < self.end:
            return day in self.days and self.start <= minute < self.end
        return day in self.days if minute >= self.start else minute < self.end and (day - 1) % 7 in self.days


def parse_window(given: Mapping[str, Any]) -> Window:
    if found := problems(_FIELDS, given, closed=True):
        raise ValueError("; ".join(found))
    start, end = _minutes(given, "from", 0), _minutes(given, "to", _DAY_MINUTES)
    if start in (end, _DAY_MINUTES):
        raise ValueError("'from' must be before 24:00, and differ from 'to'")
    return Window(_days(given.get("days")), start, end)


def _minutes(given: Mapping[str, Any], name: str, default: int) -> int:
    text = given.get(name)
    if text is None:
        return default
    if not isinstance(text, str) or not _TIME.fullmatch(text):
        raise ValueError(f"'{name}' must be a time such as \"09:00\", not {describe(text)}")
    hours, minutes = text.split(":")
    return int(hours) * 60 + int(minutes)


def _days(given: Any) -> frozenset[int]:
    names = _WEEK if given is None else given if isinstance(given, list) else [given]
    if not names:
        raise ValueError("'days' is empty, so nothing could ever be sent")
    for name in names:
        if not isinstance(name, str) or name.lower() not in _DAY_NAMES:
            raise ValueError(f"'days' takes weekdays, weekends, or a list such as [mon, tue], not {describe(name)}")
    return frozenset(day for name in names for day in _DAY_NAMES[name.lower()])
