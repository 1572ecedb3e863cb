"""Reading a schedule: `{calendar: ...}` or `{interval: ...}`. docs/schedules.md is the manual."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from typing import Any, NamedTuple

from ensue.language.durations import DAY_MS, UNITS, Duration, parse_duration
from ensue.language.errors import quote, suggest
from ensue.language.instants import from_datetime, load_zone, parse_instant, to_datetime
from ensue.language.recurrence import LAST_YEAR, Calendar, FixedInterval, MonthlyInterval, Schedule

__all__ = ["SCHEDULE_SCHEMA", "Schedule", "occurrences", "parse_schedule"]

_MOST_RANGES = 1000
_NO_CRON = "cron expressions are not supported; write a calendar, such as {calendar: {dayOfWeek: 1, hour: 9}}"


class _Field(NamedTuple):
    low: int
    high: int
    omitted_is_zero: bool
    description: str


# In the order of Calendar's own fields.
_FIELDS = {
    "year": _Field(1970, LAST_YEAR, False, "Years. Every year if omitted."),
    "month": _Field(1, 12, False, "Months. Every month if omitted."),
    "dayOfMonth": _Field(1, 31, False, "Days of the month. Every day if omitted."),
    "dayOfWeek": _Field(1, 7, False, "Days of the week, from 1 (Monday) to 7 (Sunday). Every day if omitted."),
    "hour": _Field(0, 23, True, "Hours. 0 if omitted."),
    "minute": _Field(0, 59, True, "Minutes. 0 if omitted."),
    "second": _Field(0, 59, True, "Seconds. 0 if omitted."),
}


def parse_schedule(spec: Any, timezone: str = "UTC") -> Schedule:
    try:
        zone = load_zone(timezone)
    except ValueError as error:
        raise ValueError(f"timezone: {error}") from None
    if isinstance(spec, str) or (isinstance(spec, Mapping) and "cron" in spec):
        raise ValueError(f"schedule: {_NO_CRON}")
    shapes = _fields(spec, "schedule", ("calendar", "interval"))
    if len(shapes) != 1:
        raise ValueError("schedule: give exactly one of 'calendar' and 'interval'")
    return _calendar(shapes["calendar"], zone) if "calendar" in shapes else _interval(shapes["interval"], zone)


def occurrences(schedule: Any, timezone: str, after: datetime | str) -> Iterator[datetime]:
    """The times at which a schedule fires, strictly after `after`."""
    parsed = parse_schedule(schedule, timezone)
    if isinstance(after, datetime) and after.utcoffset() is None:
        raise ValueError("after: the datetime needs a time zone")
    return _iterate(parsed, from_datetime(after) if isinstance(after, datetime) else parse_instant(after))


def _iterate(schedule: Schedule, instant: int) -> Iterator[datetime]:
    # In UTC: Python compares two times of one zone by their wall clocks, which goes wrong in a repeated hour.
    while (following := schedule.next_after(instant)) is not None:
        yield to_datetime(following, UTC)
        instant = following


def _fields(spec: Any, place: str, known: Sequence[str]) -> dict[str, Any]:
    if not isinstance(spec, Mapping):
        raise ValueError(f"{place}: expected an object with {', '.join(known)}, not {quote(spec)}")
    for key in spec:
        if key not in known:
            hint = suggest(key, known) or f" The fields are {', '.join(known)}."
            raise ValueError(f"{place}: unknown field {quote(key)}.{hint}")
    return {key: value for key, value in spec.items() if value is not None}


def _calendar(spec: Any, zone: tzinfo) -> Calendar:
    if isinstance(spec, str):
        raise ValueError(f"calendar: {_NO_CRON}")
    given = _fields(spec, "calendar", (*_FIELDS, "comment"))
    return Calendar(zone, *(_matching(given.get(name, []), f"calendar.{name}", _FIELDS[name]) for name in _FIELDS))


def _matching(spec: Any, place: str, field: _Field) -> Sequence[int]:
    entries = spec if isinstance(spec, list | tuple) else [spec]
    if not entries:
        return (0,) if field.omitted_is_zero else range(field.low, field.high + 1)
    if len(entries) > _MOST_RANGES:
        raise ValueError(f"{place}: more ranges than the limit of {_MOST_RANGES:,}")
    return tuple(sorted(set().union(*(_range(entry, place, field) for entry in entries))))


def _range(spec: Any, place: str, field: _Field) -> range:
    if not isinstance(spec, Mapping):
        value = _number(spec, place, field.low, field.high)
        return range(value, value + 1)
    given = _fields(spec, place, ("start", "end", "step"))
    if "start" not in given and "end" not in given:
        raise ValueError(f"{place}: a range needs a start")
    start = _number(given.get("start", field.low), f"{place}.start", field.low, field.high)
    end = _number(given.get("end", start), f"{place}.end", field.low, field.high)
    if end < start:
        raise ValueError(f"{place}: the range ends at {end}, before its start at {start}; write two ranges")
    # Builders that fill in every key write an unset step as 0.
    return range(start, end + 1, _number(given.get("step", 1), f"{place}.step", 0, LAST_YEAR) or 1)


def _number(value: Any, place: str, low: int, high: int) -> int:
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    if not is_number or value != value or not low <= value <= high or value % 1:
        raise ValueError(f"{place}: expected a whole number from {low} to {high}, not {quote(value)}")
    return int(value)


def _interval(spec: Any, zone: tzinfo) -> Schedule:
    given = _fields(spec, "interval", ("every", "offset"))
    if "every" not in given:
        raise ValueError("interval.every: it is required, as in {every: 15 minutes}")
    every, offset = _duration(given, "every"), _duration(given, "offset")
    every_ms, offset_ms = (part.days * DAY_MS + part.milliseconds for part in (every, offset))
    if every.months and every_ms:
        raise ValueError("interval.every: months cannot be mixed with shorter units")
    if not every.months and every_ms < 1000:
        raise ValueError("interval.every: it must be at least 1 second")
    if offset.months and not every.months:
        raise ValueError("interval.offset: it can be in months only when 'every' is")
    if offset_ms >= every_ms + (every.months - offset.months) * 31 * DAY_MS:
        raise ValueError("interval.offset: it must be shorter than 'every'")
    return MonthlyInterval(zone, every.months, offset) if every.months else FixedInterval(zone, every_ms, offset_ms)


def _duration(given: dict[str, Any], name: str) -> Duration:
    try:
        return parse_duration(given[name]) if name in given else Duration()
    except ValueError as error:
        raise ValueError(f"interval.{name}: {error}") from None


def _closed(properties: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _field_schema(field: _Field) -> dict[str, Any]:
    number = {"type": "integer", "minimum": field.low, "maximum": field.high}
    entry = [number, _closed({"start": number, "end": number, "step": {"type": "integer", "minimum": 0}})]
    return {"description": field.description, "anyOf": [*entry, {"type": "array", "items": {"anyOf": entry}}]}


_DURATION_SCHEMA = {
    "anyOf": [
        {"type": "string", "examples": ["15 minutes"]},
        _closed(
            {"duration": {"type": "number", "minimum": 0}, "unit": {"enum": list(UNITS)}}, required=["duration", "unit"]
        ),
    ]
}
SCHEDULE_SCHEMA: dict[str, Any] = _closed(
    {
        "calendar": _closed(
            {name: _field_schema(field) for name, field in _FIELDS.items()} | {"comment": {"type": "string"}},
            description="Fires at every time that matches all of its fields.",
        ),
        "interval": _closed(
            {"every": _DURATION_SCHEMA, "offset": _DURATION_SCHEMA},
            required=["every"],
            description="Fires at a steady pace, counted from the Unix epoch plus the offset.",
        ),
    },
    minProperties=1,
    maxProperties=1,
)
