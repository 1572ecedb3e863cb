"""What a walk through the pages has found so far, in order of time.

A run does nothing before its first due row, so once the scan has passed an instant, all effects up to it are known.
Later ones wait here, since no cursor could hold them. A process that lacks a walk's agenda scans again from the start.
"""

from bisect import bisect_right, insort
from collections.abc import Iterable
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

from ensue.automations.upcoming.scan import Position, Stop
from ensue.automations.upcoming.trail import Foreseen

_WALKS_REMEMBERED = 64


class Slot(NamedTuple):
    """Effects of one instant are in the scan's order, so that they can be listed before it has met them all."""

    at: int
    position: Position
    number: int
    root_id: str
    entry_id: str


class Agenda:
    def __init__(self) -> None:
        self.lock = Lock()
        self.position: Position | None = ()  # None once the scan is over
        self.reached = 0
        self.runs: set[str] = set()
        self.unfollowed: list[tuple[str, str]] = []
        self._slots: list[Slot] = []

    def add(self, stop: Stop, root_id: str, effects: Iterable[Foreseen], lost: str | None) -> None:
        self.runs.add(root_id)
        for number, effect in enumerate(effects):
            insort(self._slots, Slot(max(effect.at, stop.at), stop.position, number, root_id, effect.id))
        if lost:
            self.unfollowed.append((root_id, lost))

    def settled(self, after: Slot | None, limit: int) -> list[Slot]:
        """The next slots that nothing unscanned can come before."""
        start, end = self._span(after)
        return self._slots[start : min(end, start + limit)]

    def has_settled(self, after: Slot | None, count: int) -> bool:
        start, end = self._span(after)
        return end - start >= count

    def _span(self, after: Slot | None) -> tuple[int, int]:
        start = bisect_right(self._slots, after) if after else 0
        return start, bisect_right(self._slots, self.reached, key=lambda slot: slot.at)


@lru_cache(_WALKS_REMEMBERED)
def agenda_of(walk: str, caller: str) -> Agenda:
    return Agenda()
