"""The times, durations and zones inside expressions. Like Go's, they count nanoseconds.

They are not dataclasses, because the JSON encoder would write those as objects instead of asking for their text.
"""

from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from ensue.language.errors import ExpressionError
from ensue.language.instants import EPOCH

SECOND = 1_000_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
WEEKDAY_NAMES = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")

# The calendar repeats every 400 years, which lets datetime stand in for the years at the ends of its range.
_CYCLE_YEARS = 400
_CYCLE_SECONDS = 146_097 * 86_400
_YEAR_0 = -62_167_219_200
_YEAR_10000 = 253_402_300_800
_ONE_SECOND = timedelta(seconds=1)


class Month(int):
    """A number from 1 that reads as its name."""

    def __str__(self) -> str:
        return MONTH_NAMES[self - 1]


class Weekday(int):
    """A number from 0, Sunday, that reads as its name."""

    def __str__(self) -> str:
        return WEEKDAY_NAMES[self]


class Zone:
    __slots__ = ("rules",)

    def __init__(self, rules: tzinfo) -> None:
        self.rules = rules

    def __str__(self) -> str:
        return str(self.rules)

    def to_json(self) -> str:
        return str(self)


class Span:
    __slots__ = ("nanos",)

    def __init__(self, nanos: int) -> None:
        if abs(nanos) > (_YEAR_10000 - _YEAR_0) * SECOND:
            raise ExpressionError("the duration is longer than 10,000 years")
        self.nanos = nanos

    def __str__(self) -> str:
        sign, nanos = "-" * (self.nanos < 0), abs(self.nanos)
        if 0 < nanos < SECOND:
            digits, unit = (0, "ns") if nanos < 1000 else (3, "µs") if nanos < 1_000_000 else (6, "ms")
            return f"{sign}{nanos // 10**digits}{fraction_text(nanos % 10**digits, digits)}{unit}"
        hours = f"{nanos // HOUR}h" if nanos >= HOUR else ""
        minutes = f"{nanos % HOUR // MINUTE}m" if nanos >= MINUTE else ""
        return f"{sign}{hours}{minutes}{nanos % MINUTE // SECOND}{fraction_text(nanos % SECOND, 9)}s"

    def to_json(self) -> str:
        return str(self)


class Civil(NamedTuple):
    """What a wall clock shows. `clock` is right in all but its year."""

    year: int
    clock: datetime

    @property
    def offset(self) -> int:
        return (self.clock.utcoffset() or timedelta()) // _ONE_SECOND

    @property
    def weekday(self) -> Weekday:
        return Weekday(self.clock.isoweekday() % 7)

    @property
    def year_day(self) -> int:
        return self.clock.timetuple().tm_yday

    @property
    def abbreviation(self) -> str:
        return self.clock.tzname() or self.clock.strftime("%z")


class Time:
    __slots__ = ("nanos", "zone")

    def __init__(self, nanos: int, zone: tzinfo = UTC) -> None:
        if not _YEAR_0 - 86_400 <= nanos // SECOND < _YEAR_10000 + 86_400:
            raise ExpressionError("the time is outside the years 0 to 9999")
        self.nanos = nanos
        self.zone = zone

    @classmethod
    def from_wall(cls, year: int, month: int, day: int, nanos_of_day: int, zone: tzinfo) -> "Time":
        """Months and days past their end roll over, as in Go: 31 February is in March."""
        year, month = divmod(year * 12 + month - 1, 12)
        cycles, year = divmod(year - 2000, _CYCLE_YEARS)
        first = (datetime(2000 + year, month + 1, 1, tzinfo=UTC) - EPOCH) // _ONE_SECOND + cycles * _CYCLE_SECONDS
        wall = cls(first * SECOND + (day - 1) * DAY + nanos_of_day)
        if zone is UTC:
            return wall
        offset = wall.civil().clock.replace(tzinfo=zone).utcoffset() or timedelta()
        return cls(wall.nanos - offset // _ONE_SECOND * SECOND, zone)

    def civil(self) -> Civil:
        seconds = self.nanos // SECOND
        cycles = (seconds < _YEAR_0 + _CYCLE_SECONDS) - (seconds > _YEAR_10000 - _CYCLE_SECONDS)
        clock = (EPOCH + timedelta(seconds=seconds + cycles * _CYCLE_SECONDS)).astimezone(self.zone)
        return Civil(clock.year - cycles * _CYCLE_YEARS, clock)

    def __str__(self) -> str:
        civil = self.civil()
        return f"{self._date_and_time(civil, ' ')} {civil.clock:%z} {civil.abbreviation}"

    def to_json(self) -> str:
        civil = self.civil()
        offset = f"{civil.clock:%z}"
        return self._date_and_time(civil, "T") + (f"{offset[:3]}:{offset[3:5]}" if civil.offset else "Z")

    def _date_and_time(self, civil: Civil, separator: str) -> str:
        return f"{civil.year:04}{civil.clock.isoformat(separator)[4:19]}{fraction_text(self.nanos % SECOND, 9)}"


def fraction_text(fraction: int, digits: int) -> str:
    """The point and digits after a whole number, without trailing zeros."""
    return f".{fraction:0{digits}}".rstrip("0") if fraction else ""
