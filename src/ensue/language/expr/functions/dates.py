"""Functions that make times, durations and zones."""

import re
from datetime import UTC, tzinfo
from fractions import Fraction
from functools import lru_cache
from typing import Any

from ensue.language.durations import parse_duration
from ensue.language.errors import ExpressionError, quote
from ensue.language.expr.frame import Frame
from ensue.language.expr.functions.function import Function
from ensue.language.expr.kinds import INTEGERS, expect
from ensue.language.expr.layouts import format_time, has_fields, parse_time
from ensue.language.expr.times import DAY, HOUR, MINUTE, SECOND, Span, Time, Zone
from ensue.language.instants import load_zone

_LONGEST_TEXT = 200
_LAYOUTS = (
    "2006-01-02",
    "2006-01-02T15:04:05Z07:00",
    "2006-01-02 15:04:05",
    "15:04:05",
    "02 Jan 06 15:04 MST",
    "Monday, 02-Jan-06 15:04:05 MST",
    "Mon, 02 Jan 2006 15:04:05 MST",
)
_UNITS = {"ns": 1, "us": 1000, "µs": 1000, "μs": 1000, "ms": 10**6, "s": SECOND, "m": MINUTE, "h": HOUR}
_UNITS |= {"d": DAY, "w": 7 * DAY}
_TERM = re.compile(rf"([0-9]++\.?[0-9]*+|\.[0-9]++)({'|'.join(_UNITS)})")


def _zone(value: Any) -> tzinfo:
    if isinstance(value, Zone):
        return value.rules
    name = expect(str, value)
    try:
        # The host's own zone must never decide anything, so "Local" is UTC.
        return load_zone("UTC" if name in ("", "Local") else name)
    except ValueError as error:
        raise ExpressionError(str(error)) from None


def _short_text(value: Any) -> str:
    text = expect(str, value)
    if len(text) > _LONGEST_TEXT:
        raise ExpressionError(f"{quote(text)} is longer than {_LONGEST_TEXT} characters")
    return text


def _now(frame: Frame, zone: Any = None) -> Time:
    return Time(frame.now * 1_000_000, UTC if zone is None else expect(Zone, zone).rules)


def _date(frame: Frame, text: Any, layout: Any = None, zone: Any = "UTC") -> Time:
    if layout is None:
        return _known_date(frame, text, _zone(zone))
    frame.spend(2 * len(_short_text(layout)))
    return parse_time(_short_text(text), layout, _zone(zone))


def _known_date(frame: Frame, value: Any, zone: tzinfo) -> Time:
    text = _short_text(value)
    # The ISO layouts are tried first, so the others take longer.
    frame.spend(0 if text[4:5] == "-" else 60)
    return _read_date(text, zone)


@lru_cache(maxsize=1024)
def _read_date(text: str, zone: tzinfo) -> Time:
    for layout in _LAYOUTS:
        try:
            return parse_time(text, layout, zone)
        except ExpressionError:
            continue
    raise ExpressionError(f"{quote(text)} is not a date such as 2027-03-01 or 2027-03-01T09:00:00Z")


@lru_cache(maxsize=256)
def _read_duration(written: str) -> Span:
    sign = -1 if written.startswith("-") else 1
    text = written[1:] if written.startswith(("-", "+")) else written
    if text == "0":
        return Span(0)
    if text and not _TERM.sub("", text):
        nanos = sum(int(Fraction(amount) * _UNITS[unit]) for amount, unit in _TERM.findall(text))
        if nanos >= 2**63:
            raise ExpressionError(f"{quote(written)} is longer than 292 years")
        return Span(sign * nanos)
    if not re.search(r"[A-Za-z]{3}", text):
        raise ExpressionError(f"{quote(written)} is not a duration such as 90m, 1h30m, 3d or '3 days'")
    try:
        duration = parse_duration(text)
    except ValueError as error:
        raise ExpressionError(str(error)) from None
    if duration.months:
        raise ExpressionError("months and years have no fixed length; use time.AddDate(years, months, days)")
    return Span(sign * (duration.days * DAY + duration.milliseconds * 1_000_000))


def _format_date(frame: Frame, value: Any, layout: Any = "January 2, 2006", zone: Any = None) -> str:
    rules = UTC if zone is None else _zone(zone)
    if isinstance(value, str):
        # Read in the zone, so that a date without a time stays the same day there.
        value = _known_date(frame, value, rules)
    elif type(value) in INTEGERS:
        value = Time(value * SECOND)
    time = expect(Time, value)
    if not has_fields(_short_text(layout)):
        raise ExpressionError(f"{quote(layout)} is not a layout; write how 2 January 2006 at 15:04:05 would look")
    return format_time(frame, time if zone is None else Time(time.nanos, rules), layout)


FUNCTIONS = {
    "now": Function(_now, 0, 1, weight=4),
    "date": Function(_date, 1, 3, weight=10),
    "duration": Function(lambda frame, text: _read_duration(_short_text(text)), weight=6),
    "timezone": Function(lambda frame, name: Zone(_zone(expect(str, name))), weight=6),
    "formatDate": Function(_format_date, 1, 3, weight=10),
}
