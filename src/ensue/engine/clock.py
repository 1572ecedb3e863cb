"""Time is an input. An instant is milliseconds since the Unix epoch."""

import time


class Clock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000


class VirtualClock(Clock):
    """Stands still until it is set."""

    def __init__(self, instant: int) -> None:
        self.instant = instant

    def now(self) -> int:
        return self.instant
