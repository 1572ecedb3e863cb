"""What can go wrong in the language, and how to say it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self

_LONGEST_QUOTE = 60


class ExpressionError(ValueError):
    """An expression, template or condition is malformed, or cannot be evaluated on this data."""

    place = ""

    def locate(self, source: str, offset: int) -> Self:
        """Say where it happened. The first place given is the innermost, so it stays."""
        if not self.place:
            self.place = describe_place(source, offset) if "\n" in source else f"column {offset + 1}"
        return self

    def __str__(self) -> str:
        cause = super().__str__()
        return f"{cause} (at {self.place})" if self.place else cause


class LimitError(ExpressionError):
    """The work budget, a size or a depth was exceeded."""


class AbsentError(ExpressionError):
    """A path that had to have a value is not in the data."""

    def __init__(self, path: str, advice: str = "add '?? default' if it is optional") -> None:
        super().__init__(f"{path} is absent; {advice}")
        self.path = path


class Unavailable(Exception):
    """Data could not be read. Unlike an absent field this is never nil, so nothing in the language catches it."""

    def __init__(self, message: str, *, retry: bool = False) -> None:
        super().__init__(message)
        self.retry = retry


def suggest(word: str, options: Iterable[str]) -> str:
    """A sentence to append to a message, naming the nearest valid spelling; empty if none is near."""
    spellings = {option.casefold(): option for option in options}
    nearest = get_close_matches(str(word)[:200].casefold(), spellings, n=1)
    return f" Did you mean '{spellings[nearest[0]]}'?" if nearest else ""


def describe_place(text: str, offset: int) -> str:
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return f"line {line}, column {column}"


def quote(value: object) -> str:
    """A value for a message, short however large the value is."""
    if isinstance(value, str):
        return repr(value if len(value) <= _LONGEST_QUOTE else value[:_LONGEST_QUOTE] + "…")
    if isinstance(value, list | tuple | dict):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge number"
    return "null" if value is None else str(value)[:_LONGEST_QUOTE]
