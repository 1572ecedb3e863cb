"""The state of one evaluation, and the budget that bounds its time and memory."""

from collections.abc import Callable, Mapping
from typing import Any

from ensue.language.errors import LimitError

# A unit is about one node of the tree evaluated once.
WORK_BUDGET = 4_000_000

_NO_PATTERNS: frozenset[str] = frozenset()


class Meter:
    __slots__ = ("left", "patterns")

    def __init__(self) -> None:
        self.left = WORK_BUDGET
        self.patterns = _NO_PATTERNS

    def spend(self, units: int) -> None:
        """Call this before doing the work, so that what is too large is never built."""
        self.left -= units
        if self.left < 0:
            raise LimitError(f"the expression needs more than the work budget of {WORK_BUDGET:,} units")

    def scan_text(self, characters: int) -> None:
        self.spend(characters >> 5)

    def build_text(self, characters: int) -> None:
        self.spend(characters >> 2)


class Frame(Meter):
    __slots__ = ("absent", "accumulator", "data", "index", "item", "now", "seen", "strict", "variables")

    # Set by the predicate that is running.
    item: Any
    index: int
    accumulator: Any

    def __init__(self, data: Mapping[str, Any], now: int, *, strict: bool = False) -> None:
        self.left = WORK_BUDGET
        self.patterns = _NO_PATTERNS
        self.data = data
        self.now = now
        self.strict = strict
        self.item = self.accumulator = None
        self.index = 0
        self.variables: dict[str, Any] = {}
        self.seen: dict[str, Any] = {}
        self.absent: dict[str, None] = {}


Code = Callable[[Frame], Any]
