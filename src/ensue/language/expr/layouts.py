"""Go's time layouts, in which a format is written as the way one particular time would look:

Mon Jan 2 15:04:05 MST 2006
"""

import re
from calendar import isleap, monthrange
from collections.abc import Callable
from datetime import UTC, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple

from ensue.language.errors import ExpressionError, quote
from ensue.language.expr.frame import Meter
from ensue.language.expr.times import HOUR, MINUTE, MONTH_NAMES, SECOND, WEEKDAY_NAMES, Civil, Time

_ELEMENT = re.compile(
    r"(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|0[1-6]|15|__2|_2(?!006)|[1-5]|PM|pm"
    r"|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0++|9++)(?![0-9]))"
)


class _Element(NamedTuple):
    field: str
    pattern: str
    write: Callable[[Civil], object]


def _any_of(names: tuple[str, ...], length: int | None = None) -> str:
    return f"(?i:{'|'.join(name[:length] for name in names)})"


_ONE_OR_TWO, _TWO = r"\d\d?+", r"\d\d"
_ELEMENTS = {
    "2006": _Element("year", r"\d{4}", lambda c: f"{c.year:04}"),
    "06": _Element("short_year", _TWO, lambda c: f"{c.year % 100:02}"),
    "January": _Element("month_name", _any_of(MONTH_NAMES), lambda c: MONTH_NAMES[c.clock.month - 1]),
    "Jan": _Element("month_name", _any_of(MONTH_NAMES, 3), lambda c: MONTH_NAMES[c.clock.month - 1][:3]),
    "01": _Element("month", _TWO, lambda c: f"{c.clock.month:02}"),
    "1": _Element("month", _ONE_OR_TWO, lambda c: c.clock.month),
    "Monday": _Element("weekday", _any_of(WEEKDAY_NAMES), lambda c: c.weekday),
    "Mon": _Element("weekday", _any_of(WEEKDAY_NAMES, 3), lambda c: str(c.weekday)[:3]),
    "02": _Element("day", _TWO, lambda c: f"{c.clock.day:02}"),
    "2": _Element("day", _ONE_OR_TWO, lambda c: c.clock.day),
    "_2": _Element("day", " ?" + _ONE_OR_TWO, lambda c: f"{c.clock.day:2}"),
    "002": _Element("year_day", r"\d{3}", lambda c: f"{c.year_day:03}"),
    "__2": _Element("year_day", r" {0,2}\d{1,3}+", lambda c: f"{c.year_day:3}"),
    "15": _Element("hour", _ONE_OR_TWO, lambda c: f"{c.clock.hour:02}"),
    "03": _Element("hour_of_12", _TWO, lambda c: f"{c.clock.hour % 12 or 12:02}"),
    "3": _Element("hour_of_12", _ONE_OR_TWO, lambda c: c.clock.hour % 12 or 12),
    "04": _Element("minute", _TWO, lambda c: f"{c.clock.minute:02}"),
    "4": _Element("minute", _ONE_OR_TWO, lambda c: c.clock.minute),
    "05": _Element("second", _TWO, lambda c: f"{c.clock.second:02}"),
    "5": _Element("second", _ONE_OR_TWO, lambda c: c.clock.second),
    "PM": _Element("half", "[AP]M", lambda c: "PM" if c.clock.hour >= 12 else "AM"),
    "pm": _Element("half", "[ap]m", lambda c: "pm" if c.clock.hour >= 12 else "am"),
    "MST": _Element("abbreviation", r"GMT[+-]\d\d?|[A-Z]{3,4}T|ChST|WITA|[A-Z]{3}|[+-]\d\d", lambda c: c.abbreviation),
}


def has_fields(layout: str) -> bool:
    return _ELEMENT.search(layout) is not None


def format_time(meter: Meter, time: Time, layout: str) -> str:
    meter.spend(len(layout))
    civil = time.civil()

    def write(found: re.Match[str]) -> str:
        element = found[0]
        if element in _ELEMENTS:
            return str(_ELEMENTS[element].write(civil))
        if element[0] in "-Z":
            return _write_offset(element, civil.offset)
        fraction = element[0] + f"{time.nanos % SECOND:09}"[: len(element) - 1]
        return fraction.rstrip("0").rstrip(".,") if element[1] == "9" else fraction

    return _ELEMENT.sub(write, layout)


def _write_offset(element: str, offset: int) -> str:
    if element[0] == "Z" and not offset:
        return "Z"
    size = abs(offset)
    parts = (f"{size // 3600:02}", f"{size // 60 % 60:02}", f"{size % 60:02}")
    return "+-"[offset < 0] + (":" * (":" in element)).join(parts[: len(element.replace(":", "")) // 2])


def parse_time(text: str, layout: str, zone: tzinfo) -> Time:
    """`zone` applies where the text names no offset of its own."""
    pattern, names = _reader(layout)
    found = pattern.fullmatch(text)
    if found is None:
        raise ExpressionError(f"{quote(text)} does not fit the layout {quote(layout)}")
    fields = {name: value for name, value in zip(names, found.groups(), strict=True) if value is not None}
    try:
        return _place(fields, (*_read_day(fields), _read_time_of_day(fields)), zone)
    except ValueError as error:
        raise ExpressionError(f"{quote(text)} is not a real time: {error}") from None


@lru_cache(maxsize=128)
def _reader(layout: str) -> tuple[re.Pattern[str], list[str]]:
    pieces = _ELEMENT.split(layout)
    pattern, names = "", []
    for position, piece in enumerate(pieces):
        if position % 2 == 0:
            pattern += " ++".join(map(re.escape, re.split(" +", piece)))
            continue
        if piece in _ELEMENTS:
            name, accepted = _ELEMENTS[piece][:2]
        elif piece[0] in "-Z":
            name, accepted = "offset", "Z|" * (piece[0] == "Z") + "[+-]" + re.sub(r"\d", r"\\d", piece[1:])
        else:
            name, accepted = "fraction", r"(?:[.,]\d+)?" if piece[1] == "9" else rf"[.,]\d{{{len(piece) - 1}}}"
        names.append(name)
        pattern += f"((?>{accepted}))"
        # Seconds may carry a fraction that the layout does not mention.
        if name == "second" and not any(later[0] in ".," for later in pieces[position + 2 : position + 3]):
            names.append("fraction")
            pattern += r"([.,]\d++)?+"
    return re.compile(pattern, re.ASCII), names


def _within(fields: dict[str, str], name: str, low: int, high: int) -> int:
    value = int(fields.get(name, low))
    if not low <= value <= high:
        raise ValueError(f"the {name.replace('_', ' ')} is out of range")
    return value


def _read_day(fields: dict[str, str]) -> tuple[int, int, int]:
    year = int(fields.get("year", 0))
    if "short_year" in fields:
        year = 1969 + (int(fields["short_year"]) - 69) % 100
    if "year_day" in fields and "day" not in fields:
        return year, 1, _within(fields, "year_day", 1, 365 + isleap(year))
    month = _within(fields, "month", 1, 12)
    if "month_name" in fields:
        month = 1 + [name[:3] for name in MONTH_NAMES].index(fields["month_name"][:3].title())
    return year, month, _within(fields, "day", 1, monthrange(year, month)[1])


def _read_time_of_day(fields: dict[str, str]) -> int:
    hour = _within(fields, "hour_of_12", 0, 12) if "hour_of_12" in fields else _within(fields, "hour", 0, 23)
    if "half" in fields and hour <= 12:
        hour = hour % 12 + 12 * (fields["half"].upper() == "PM")
    nanos = int(fields.get("fraction", "")[1:10].ljust(9, "0"))
    return hour * HOUR + _within(fields, "minute", 0, 59) * MINUTE + _within(fields, "second", 0, 59) * SECOND + nanos


def _place(fields: dict[str, str], wall: tuple[int, int, int, int], zone: tzinfo) -> Time:
    offset, abbreviation = fields.get("offset"), fields.get("abbreviation")
    if offset == "Z" or abbreviation == "UTC":
        return Time.from_wall(*wall, UTC)
    if offset:
        digits = offset[1:].replace(":", "").ljust(6, "0")
        shift = timedelta(hours=int(digits[:2]), minutes=int(digits[2:4]), seconds=int(digits[4:]))
        time = Time.from_wall(*wall, timezone(-shift if offset[0] == "-" else shift, abbreviation or ""))
        in_zone = Time(time.nanos, zone)
        return in_zone if in_zone.civil().offset == time.civil().offset else time
    time = Time.from_wall(*wall, zone)
    if abbreviation is None or abbreviation == time.civil().abbreviation:
        return time
    for month in (1, 7):
        season = Time.from_wall(wall[0], month, 1, 0, zone).civil()
        if season.abbreviation == abbreviation:
            return Time(Time.from_wall(*wall, UTC).nanos - season.offset * SECOND, zone)
    # As in Go, an abbreviation that the zone does not use is kept as a label, with no offset.
    return Time.from_wall(*wall, timezone(timedelta(), abbreviation))
