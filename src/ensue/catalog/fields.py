"""Typed fields: an action's parameters and outputs, an event's payload, a subroutine's inputs."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from ensue.language.durations import parse_duration
from ensue.language.errors import suggest
from ensue.language.templates import Escape

FieldType = Literal["string", "integer", "number", "decimal", "boolean", "object", "array", "duration", "any"]

_NUMERAL = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def _is_number(value: Any) -> bool:
    return type(value) in (int, Decimal)


_TYPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "string": ("text", lambda value: isinstance(value, str)),
    "integer": ("a whole number", lambda value: type(value) is int),
    "number": ("a number", _is_number),
    "decimal": ("a number", lambda v: _is_number(v) or (isinstance(v, str) and bool(_NUMERAL.fullmatch(v)))),
    "boolean": ("true or false", lambda value: isinstance(value, bool)),
    "object": ("an object", lambda value: isinstance(value, dict)),
    "array": ("a list", lambda value: isinstance(value, list)),
    "duration": ("a duration", lambda value: True),
    "any": ("anything", lambda value: True),
}


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    type: FieldType = "string"
    description: str = ""
    required: bool = False
    default: Any = None
    choices: tuple[str, ...] = ()
    minimum: int | None = None
    maximum: int | None = None
    escape: Escape = "text"
    merge_tags: bool = False
    literal: bool = False  # fixed text, in which braces mean nothing
    connection: str | None = None  # the value names a stored connection of this kind, which turning on checks
    check: Callable[[Any], object] | None = None  # raises ValueError for a value of the right type that will not do

    def problem(self, value: Any) -> str | None:
        """Say what is wrong with a value, as the rest of a sentence that begins with the field's name."""
        if value is None:
            return "is required" if self.required and self.type != "any" else None
        expected, fits = _TYPES[self.type]
        if not fits(value):
            return f"must be {expected}, not {describe(value)}"
        if self.choices and value not in self.choices:
            return f"must be one of {', '.join(self.choices)}, not {describe(value)}.{suggest(value, self.choices)}"
        if self.minimum is not None and Decimal(value) < self.minimum:
            return f"must be at least {self.minimum:,}, not {value}"
        if self.maximum is not None and Decimal(value) > self.maximum:
            return f"must be at most {self.maximum:,}, not {value}"
        try:
            if self.type == "duration":
                parse_duration(value)
            if self.check:
                self.check(value)
        except ValueError as error:
            return f"is not valid: {error}"
        return None


def describe(value: Any) -> str:
    """Name a value in an error message without repeating a large one."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    return repr(value[:60]) if isinstance(value, str) else str(value)[:60]


def problems(fields: Iterable[Field], values: Mapping[str, Any], *, closed: bool = False) -> list[str]:
    """Check values against their fields. With `closed`, a value that has no field is a problem too."""
    known = {field.name: field for field in fields}
    found = [f"'{name}' {problem}" for name, field in known.items() if (problem := field.problem(values.get(name)))]
    if closed:
        found += [f"'{name}' is not a known field.{suggest(name, known)}" for name in values if name not in known]
    return found


def like(pattern: str, shape: str) -> Callable[[Any], None]:
    """A `check` that a whole value fits a pattern, which `shape` puts into words."""

    def check(value: Any) -> None:
        if not re.fullmatch(pattern, str(value), re.ASCII):
            raise ValueError(f"it must be {shape}")

    return check
