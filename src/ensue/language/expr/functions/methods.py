"""The methods of times, durations and zones, under Go's names."""

from collections.abc import Callable
from datetime import UTC
from typing import Any

from ensue.language.expr.frame import Frame
from ensue.language.expr.functions.function import Function
from ensue.language.expr.kinds import expect, expect_count
from ensue.language.expr.layouts import format_time
from ensue.language.expr.numbers import divide
from ensue.language.expr.times import HOUR, MINUTE, SECOND, Month, Span, Time, Weekday, Zone

# Go's zero time, 1 January of the year 1, from which it rounds.
_ZERO = -62_135_596_800 * SECOND


def _reading(read: Callable[[Any], Any]) -> Function:
    return Function(lambda frame, target: read(target), 0, 0)


def _taking(kind: type, apply: Callable[[Any, Any], Any]) -> Function:
    return Function(lambda frame, target, argument: apply(target, expect(kind, argument)))


def _add_date(frame: Frame, time: Time, years: Any, months: Any, days: Any) -> Time:
    frame.spend(16)
    year, clock = time.civil()
    of_day = clock.hour * HOUR + clock.minute * MINUTE + clock.second * SECOND + time.nanos % SECOND
    date = year + expect_count(years), clock.month + expect_count(months), clock.day + expect_count(days)
    return Time.from_wall(*date, of_day, time.zone)


def _to_multiple(nanos: int, unit: Span, *, nearest: bool) -> int:
    """Towards zero, or to the nearest with halves going away from it."""
    if unit.nanos <= 0:
        return nanos
    size = (abs(nanos) + (unit.nanos // 2 if nearest else 0)) // unit.nanos * unit.nanos
    return -size if nanos < 0 else size


def _round_time(*, nearest: bool) -> Function:
    return _taking(Span, lambda t, unit: Time(_ZERO + _to_multiple(t.nanos - _ZERO, unit, nearest=nearest), t.zone))


def _round_span(*, nearest: bool) -> Function:
    return _taking(Span, lambda span, unit: Span(_to_multiple(span.nanos, unit, nearest=nearest)))


def _in_fractions_of(unit: int) -> Function:
    return Function(lambda frame, span: divide(frame, span.nanos, unit), 0, 0)


def _in_whole(unit: int) -> Function:
    return _reading(lambda span: _to_multiple(span.nanos, Span(unit), nearest=False) // unit)


_TIME = {
    "Year": _reading(lambda time: time.civil().year),
    "Month": _reading(lambda time: Month(time.civil().clock.month)),
    "Day": _reading(lambda time: time.civil().clock.day),
    "Hour": _reading(lambda time: time.civil().clock.hour),
    "Minute": _reading(lambda time: time.civil().clock.minute),
    "Second": _reading(lambda time: time.civil().clock.second),
    "Nanosecond": _reading(lambda time: time.nanos % SECOND),
    "Weekday": _reading(lambda time: time.civil().weekday),
    "YearDay": _reading(lambda time: time.civil().year_day),
    "Unix": _reading(lambda time: time.nanos // SECOND),
    "UnixMilli": _reading(lambda time: time.nanos // 1_000_000),
    "UnixMicro": _reading(lambda time: time.nanos // 1000),
    "UnixNano": _reading(lambda time: time.nanos),
    "IsZero": _reading(lambda time: time.nanos == _ZERO),
    "IsDST": _reading(lambda time: bool(time.civil().clock.dst())),
    "UTC": _reading(lambda time: Time(time.nanos, UTC)),
    "Local": _reading(lambda time: Time(time.nanos, UTC)),
    "Location": _reading(lambda time: Zone(time.zone)),
    "In": _taking(Zone, lambda time, zone: Time(time.nanos, zone.rules)),
    "Before": _taking(Time, lambda time, other: time.nanos < other.nanos),
    "After": _taking(Time, lambda time, other: time.nanos > other.nanos),
    "Equal": _taking(Time, lambda time, other: time.nanos == other.nanos),
    "Compare": _taking(Time, lambda time, other: (time.nanos > other.nanos) - (time.nanos < other.nanos)),
    "Sub": _taking(Time, lambda time, other: Span(time.nanos - other.nanos)),
    "Add": _taking(Span, lambda time, span: Time(time.nanos + span.nanos, time.zone)),
    "AddDate": Function(_add_date, 3, 3),
    "Round": _round_time(nearest=True),
    "Truncate": _round_time(nearest=False),
    "Format": Function(lambda frame, time, layout: format_time(frame, time, expect(str, layout))),
}
_SPAN = {
    "Hours": _in_fractions_of(HOUR),
    "Minutes": _in_fractions_of(MINUTE),
    "Seconds": _in_fractions_of(SECOND),
    "Milliseconds": _in_whole(1_000_000),
    "Microseconds": _in_whole(1000),
    "Nanoseconds": _in_whole(1),
    "Abs": _reading(lambda span: Span(abs(span.nanos))),
    "Round": _round_span(nearest=True),
    "Truncate": _round_span(nearest=False),
}

METHODS: dict[str, dict[type, Function]] = {
    name: {kind: table[name] for kind, table in ((Time, _TIME), (Span, _SPAN)) if name in table}
    for name in _TIME | _SPAN
}
METHODS["String"] = dict.fromkeys((Time, Span, Zone, Month, Weekday), _reading(str))
