"""Lengths of time as people write them: "3 days", "1 day 2 hours", "30m", {"duration": 3, "unit": "days"}."""

import re
from calendar import monthrange
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ensue.language.errors import quote, suggest
from ensue.language.instants import from_datetime, load_zone, to_datetime

DAY_MS = 86_400_000
UNITS = ("seconds", "minutes", "hours", "days", "weeks", "months", "quarters", "years")

_MAX_MONTHS = 120
_MAX_DAYS = 3653
_LONGEST_TEXT = 200
_TERM = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*([a-z]+)(?:\s*,\s*|\s+and\s+|\s*)", re.ASCII)
_AMOUNT = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)", re.ASCII)


@dataclass(frozen=True, slots=True)
class Duration:
    months: int = 0
    days: int = 0
    milliseconds: int = 0

    @property
    def is_calendar(self) -> bool:
        """Whether the length depends on the zone."""
        return bool(self.months or self.days)

    def after(self, instant: int, zone: str) -> int:
        """Months and days keep the time of day in `zone`; the rest is elapsed time."""
        if self.is_calendar:
            local = add_months(to_datetime(instant, load_zone(zone)), self.months) + timedelta(days=self.days)
            # The sum has fold=0: a skipped time moves forward by the gap, and a repeated one is its first pass.
            instant = from_datetime(local)
        return instant + self.milliseconds


_SIZES = {
    spelling: size
    for spellings, size in {
        "milliseconds millisecond ms": Duration(milliseconds=1),
        "seconds second secs sec s": Duration(milliseconds=1000),
        "minutes minute mins min m": Duration(milliseconds=60_000),
        "hours hour hrs hr h": Duration(milliseconds=3_600_000),
        "days day d": Duration(days=1),
        "weeks week wks wk w": Duration(days=7),
        "months month mo": Duration(months=1),
        "quarters quarter": Duration(months=3),
        "years year yrs yr y": Duration(months=12),
    }.items()
    for spelling in spellings.split()
}


def parse_duration(value: Any) -> Duration:
    if isinstance(value, str):
        if len(value) > _LONGEST_TEXT:
            raise ValueError(f"{quote(value)} is too long to be a duration; the limit is 10 years")
        return _parse_text(value)
    if isinstance(value, Mapping):
        return _parse_object(value)
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        raise ValueError(_needs_unit(value))
    raise ValueError(f"a duration is text such as '3 days', or {{duration, unit}}, not {quote(value)}")


def add_months(moment: datetime, months: int) -> datetime:
    """The same day and time in another month, or that month's last day."""
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year=year, month=month + 1, day=min(moment.day, monthrange(year, month + 1)[1]))


@lru_cache(maxsize=1024)
def _parse_text(written: str) -> Duration:
    text = written.strip().lower()
    if _AMOUNT.fullmatch(text):
        raise ValueError(_needs_unit(written))
    if text.startswith("-"):
        raise ValueError(f"a duration cannot be negative: {quote(written)}")
    if not text or _TERM.sub("", text):
        raise ValueError(f"{quote(written)} is not a duration; write a number and a unit, such as '3 days'")
    return _total((Decimal(amount), unit) for amount, unit in _TERM.findall(text))


def _parse_object(value: Mapping[str, Any]) -> Duration:
    for key in value:
        if key not in ("duration", "unit"):
            raise ValueError(f"a duration has no field {quote(key)}.{suggest(key, ('duration', 'unit'))}")
    amount, unit = value.get("duration"), value.get("unit")
    if not isinstance(unit, str):
        raise ValueError(f"a duration needs a unit, one of {', '.join(UNITS)}")
    if isinstance(amount, float) or (isinstance(amount, str) and _AMOUNT.fullmatch(amount)):
        amount = Decimal(str(amount))
    if type(amount) not in (int, Decimal) or amount is None or not Decimal(amount).is_finite():
        raise ValueError(f"'duration' must be a number, not {quote(amount)}")
    if amount < 0:
        raise ValueError(f"a duration cannot be negative: {quote(amount)}")
    return _total([(Decimal(amount), unit.strip().lower())])


def _total(terms: Iterable[tuple[Decimal, str]]) -> Duration:
    months = days = milliseconds = Decimal(0)
    for amount, unit in terms:
        size = _SIZES.get(unit)
        if size is None:
            hint = suggest(unit, UNITS) or f" Use {', '.join(UNITS)}."
            raise ValueError(f"unknown unit {quote(unit)}.{hint}")
        amount = min(amount, Decimal(_MAX_DAYS * DAY_MS + 1))
        months += amount * size.months
        days += amount * size.days
        milliseconds += amount * size.milliseconds
    if months / _MAX_MONTHS + (days + milliseconds / DAY_MS) / _MAX_DAYS > 1:
        raise ValueError("the duration is longer than the limit of 10 years")
    if months % 1:
        raise ValueError("a duration cannot hold part of a month; use days or weeks")
    return Duration(int(months), int(days), round(milliseconds + days % 1 * DAY_MS))


def _needs_unit(amount: object) -> str:
    return f"the duration {quote(amount)} needs a unit, as in '30 minutes' or '3 days'"
