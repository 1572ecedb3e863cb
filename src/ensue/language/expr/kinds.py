"""Telling values apart, and insisting on a kind. A bool is never a number here, though Python says it is."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, TypeVar

from ensue.language.errors import ExpressionError, LimitError, quote
from ensue.language.expr.times import Month, Span, Time, Weekday, Zone
from ensue.language.jsoncodec import MAX_VALUE_DEPTH

T = TypeVar("T")

INTEGERS = frozenset({int, Month, Weekday})
NUMBERS = INTEGERS | {Decimal}

_NAMES: dict[type, str] = {
    type(None): "nil",
    bool: "a boolean",
    Decimal: "a decimal",
    int: "an integer",
    str: "text",
    list: "a list",
    Mapping: "an object",
    Time: "a time",
    Span: "a duration",
    Zone: "a time zone",
}


class KeyedMap(dict[str, Any]):
    """What groupBy and fromPairs make: an object that numbers and booleans can index too, by their text."""

    def __init__(self) -> None:
        super().__init__()
        self.original_keys: dict[str, Any] = {}


def kind_of(value: Any) -> str:
    return _NAMES.get(type(value)) or next(
        (name for kind, name in _NAMES.items() if isinstance(value, kind)), type(value).__name__
    )


def expect(kind: type[T], value: Any) -> T:
    if not isinstance(value, kind):
        raise ExpressionError(f"expected {_NAMES[kind]}, got {kind_of(value)}")
    return value


def expect_object(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ExpressionError(f"expected an object, got {kind_of(value)}")
    return value


def expect_number(value: Any) -> int | Decimal:
    if type(value) not in NUMBERS:
        raise ExpressionError(f"expected a number, got {kind_of(value)}")
    return value  # type: ignore[no-any-return]


def expect_integer(value: Any) -> int:
    if type(value) not in INTEGERS:
        raise ExpressionError(f"expected an integer, got {kind_of(value)}")
    return int(value)


def expect_count(value: Any) -> int:
    """An index or a count. A whole decimal will do, since division and rounding give decimals."""
    if type(value) not in NUMBERS or (type(value) is Decimal and value != value.to_integral_value()):
        raise ExpressionError(
            f"expected a whole number, got {quote(value) if type(value) is Decimal else kind_of(value)}"
        )
    if not -(2**63) <= value < 2**63:
        raise LimitError(f"{quote(value)} is beyond the limit for an index or a count")
    return int(value)


def deeper(depth: int) -> int:
    if depth >= MAX_VALUE_DEPTH:
        raise LimitError(f"the value is nested deeper than the limit of {MAX_VALUE_DEPTH}")
    return depth + 1
