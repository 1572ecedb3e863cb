"""What the JSON and YAML readers have in common: where each value is, and how they refuse a text."""

from dataclasses import dataclass, field

MAX_DOCUMENT_BYTES = 2 * 1024 * 1024
QUOTE_REFERENCE = 'a value with {{ }} in it must be in quotes, as in "{{trigger.inputs.id}}"'


@dataclass(slots=True)
class Position:
    """The line of a value, or of its key if it has one, and the positions of its parts."""

    line: int
    parts: dict[str | int, "Position"] = field(default_factory=dict)


class Unreadable(Exception):
    def __init__(self, message: str, line: int | None) -> None:
        super().__init__(message)
        self.message = message
        self.line = line


def duplicate_key(key: str, line: int, first: Position) -> Unreadable:
    return Unreadable(f"the key {key[:60]!r} appears twice; the first is on line {first.line}", line)
