"""When a schedule next fires.

Times here are whole seconds. A "wall" time is what a clock in the zone shows, counted as if it were UTC.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo

from ensue.language.durations import Duration, add_months
from ensue.language.instants import from_datetime, to_datetime

# Short of datetime's own end, so that adding an offset or an interval never overflows.
LAST_YEAR = 9900

_DAY = 86_400
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_END_MS = from_datetime(datetime(LAST_YEAR + 1, 1, 2, tzinfo=UTC))
_START_MS = -2 * _DAY * 1000


class Schedule(ABC):
    zone: tzinfo

    def next_after(self, instant: int) -> int | None:
        """The first occurrence strictly after `instant`, or None if there will be no more."""
        return self._next_after(max(instant, _START_MS)) if instant < _END_MS else None

    @abstractmethod
    def _next_after(self, instant: int) -> int | None: ...


@dataclass(frozen=True)
class FixedInterval(Schedule):
    zone: tzinfo
    every_ms: int
    offset_ms: int

    def _next_after(self, instant: int) -> int:
        return instant + self.every_ms - (instant - self.offset_ms) % self.every_ms


@dataclass(frozen=True)
class MonthlyInterval(Schedule):
    zone: tzinfo
    months: int
    offset: Duration

    def _next_after(self, instant: int) -> int:
        local = to_datetime(instant, self.zone)
        # Two periods back, as an offset can carry an occurrence into the following period.
        period = ((local.year - 1970) * 12 + local.month - 1) // self.months - 2
        while (occurrence := self._occurrence(period)) <= instant:
            period += 1
        return occurrence

    def _occurrence(self, period: int) -> int:
        first = add_months(datetime(1970, 1, 1, tzinfo=self.zone), period * self.months + self.offset.months)
        return from_datetime(first + timedelta(days=self.offset.days, milliseconds=self.offset.milliseconds))


@dataclass(frozen=True)
class Calendar(Schedule):
    """Each field lists its matching values in order."""

    zone: tzinfo
    years: Sequence[int]
    months: Sequence[int]
    days: Sequence[int]
    weekdays: Sequence[int]
    hours: Sequence[int]
    minutes: Sequence[int]
    seconds: Sequence[int]

    def _next_after(self, instant: int) -> int | None:
        if all(self.days[0] > monthrange(2000, month)[1] for month in self.months):
            return None
        start = instant // 1000 + 1
        while True:
            found = self._next_at_this_offset(start)
            horizon = start + _DAY if found is None else min(found, start + _DAY)
            if (change := self._clock_change(start, horizon)) is not None:
                start = change
            elif found is None:
                return None
            elif found == horizon:
                return found * 1000
            else:
                # Nothing matches on the days between, whatever the clocks do in them.
                start = max(horizon, found - 2 * _DAY)

    def _next_at_this_offset(self, start: int) -> int | None:
        """The first occurrence from `start`, supposing that the clocks do not change again."""
        offset = self._offset(start)
        earliest_wall = start + offset
        candidates = []
        if (change := self._clock_change(start - _DAY, start)) is not None:
            before = self._offset(change - 1)
            if before < offset:
                # A skipped time fires when it would have without the change, which is later by the gap.
                skipped = self._first_wall(start + before)
                if skipped is not None and skipped < change + offset:
                    candidates.append(skipped - before)
            elif len(self.hours) < 24:
                # The repeated times have had their turn.
                earliest_wall = max(earliest_wall, change + before)
        if (wall := self._first_wall(earliest_wall)) is not None:
            candidates.append(wall - offset)
        return min(candidates, default=None)

    def _offset(self, moment: int) -> int:
        return int((to_datetime(moment * 1000, self.zone).utcoffset() or timedelta()).total_seconds())

    def _clock_change(self, start: int, end: int) -> int | None:
        """When the offset changes in (start, end]. No zone changes twice in a day."""
        if self.zone is UTC or (offset := self._offset(start)) == self._offset(end):
            return None
        return start + bisect_left(range(start, end), True, key=lambda moment: self._offset(moment) != offset)

    def _first_wall(self, wall: int) -> int | None:
        today, second_of_day = divmod(wall, _DAY)
        day = self._first_day(today)
        if day == today:
            if (time := self._first_time(second_of_day)) is not None:
                return today * _DAY + time
            day = self._first_day(today + 1)
        return None if day is None else day * _DAY + self.hours[0] * 3600 + self.minutes[0] * 60 + self.seconds[0]

    def _first_day(self, earliest: int) -> int | None:
        start = date.fromordinal(_EPOCH_DAY + earliest)
        for year in _from(self.years, start.year):
            for month in _from(self.months, start.month if year == start.year else 1):
                first_weekday, length = monthrange(year, month)
                for day in _from(self.days, start.day if (year, month) == (start.year, start.month) else 1):
                    if day <= length and (first_weekday + day - 1) % 7 + 1 in self.weekdays:
                        return date(year, month, day).toordinal() - _EPOCH_DAY
        return None

    def _first_time(self, earliest: int) -> int | None:
        for hour in _from(self.hours, earliest // 3600):
            for minute in _from(self.minutes, (earliest - hour * 3600) // 60):
                for second in _from(self.seconds, earliest - hour * 3600 - minute * 60):
                    return hour * 3600 + minute * 60 + second
        return None


def _from(ordered: Sequence[int], lowest: int) -> Sequence[int]:
    return ordered[bisect_left(ordered, lowest) :]
