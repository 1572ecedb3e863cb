"""Whether 3/4/2027 is in March, and whether 1,250 is over a thousand. Nothing is guessed."""

from collections.abc import Mapping
from typing import TypeVar

from ensue.core.errors import Invalid

T = TypeVar("T")


class Convention:
    """One of two ways to write a value: the one that an option gives, or else the only one that the file shows."""

    def __init__(self, option: str, ways: Mapping[str, str], given: str | None) -> None:
        if given is not None and given not in ways:
            raise Invalid(f"{option} must be {' or '.join(map(repr, ways))}.")
        self._option, self._ways, self._given = option, ways, given
        self._shown: dict[str, int] = {}  # by way: the first line that can be read in no other

    def notice(self, line: int, readings: Mapping[str, object]) -> None:
        if len(readings) == 1:
            self._shown.setdefault(next(iter(readings)), line)

    def choose(self, readings: Mapping[str, T]) -> T:
        if self._given:
            if self._given not in readings:
                raise Invalid(f"This is not written with {self._ways[self._given]}, as {self._option} says.")
            return readings[self._given]
        if len(values := set(readings.values())) == 1:
            return values.pop()
        if len(self._shown) == 1:
            return readings[next(iter(self._shown))]
        why = f"the file has {self._evidence()}" if self._shown else "nothing else in the file says which"
        fix = " or ".join(f"{self._option} {way}" for way in readings)
        raise Invalid(f"This is ambiguous: it may be {' or '.join(map(str, readings.values()))}, and {why}. Add {fix}")

    def finding(self) -> str | None:
        return f"The file has {self._evidence()}." if self._shown and not self._given else None

    def _evidence(self) -> str:
        return " and ".join(f"{self._ways[way]} (line {line})" for way, line in self._shown.items())
