"""What each operator does with two values."""

import operator
from collections.abc import Callable, Mapping
from decimal import Context, Decimal
from functools import lru_cache
from typing import Any

from ensue.language.errors import ExpressionError, LimitError, quote
from ensue.language.expr import numbers
from ensue.language.expr.frame import Meter
from ensue.language.expr.kinds import INTEGERS, NUMBERS, KeyedMap, deeper, expect_count, kind_of
from ensue.language.expr.numbers import exactly, read_numeral, to_decimal, weigh
from ensue.language.expr.times import Span, Time, Zone
from ensue.language.values import identity

Operator = Callable[[Meter, Any, Any], Any]

_LONGEST_PATTERN = 10_000


def _mismatch(symbol: str, left: Any, right: Any) -> ExpressionError:
    return ExpressionError(f"cannot apply '{symbol}' to {kind_of(left)} and {kind_of(right)}")


def add(meter: Meter, left: Any, right: Any) -> Any:
    a, b = type(left), type(right)
    if a in INTEGERS and b in INTEGERS:
        return weigh(meter, left + right)
    if a in NUMBERS and b in NUMBERS:
        return exactly(meter, Context.add, left, right)
    if isinstance(left, str) and isinstance(right, str):
        meter.build_text(len(left) + len(right))
        return left + right
    if a is Span and b is Time:
        return add(meter, right, left)
    if b is Span and (a is Time or a is Span):
        return _shift(meter, left, right.nanos)
    raise _mismatch("+", left, right)


def subtract(meter: Meter, left: Any, right: Any) -> Any:
    a, b = type(left), type(right)
    if a in INTEGERS and b in INTEGERS:
        return weigh(meter, left - right)
    if a in NUMBERS and b in NUMBERS:
        return exactly(meter, Context.subtract, left, right)
    if a is Time and b is Time:
        return _shift(meter, Span(left.nanos), -right.nanos)
    if b is Span and (a is Time or a is Span):
        return _shift(meter, left, -right.nanos)
    raise _mismatch("-", left, right)


def _shift(meter: Meter, start: Time | Span, nanos: int) -> Time | Span:
    meter.spend(4)
    return Time(start.nanos + nanos, start.zone) if isinstance(start, Time) else Span(start.nanos + nanos)


def _multiply(meter: Meter, left: Any, right: Any) -> Any:
    a, b = type(left), type(right)
    if a in INTEGERS and b in INTEGERS:
        return weigh(meter, left * right)
    if a in NUMBERS and b in NUMBERS:
        return exactly(meter, Context.multiply, left, right)
    if a is Span and b in NUMBERS:
        return Span(int(_multiply(meter, left.nanos, right)))
    if b is Span and a in NUMBERS:
        return _multiply(meter, right, left)
    raise _mismatch("*", left, right)


def _numeric(symbol: str, operation: Operator) -> Operator:
    def apply(meter: Meter, left: Any, right: Any) -> Any:
        if type(left) in NUMBERS and type(right) in NUMBERS:
            return operation(meter, left, right)
        raise _mismatch(symbol, left, right)

    return apply


def _remainder(meter: Meter, left: Any, right: Any) -> Any:
    if type(left) not in INTEGERS or type(right) not in INTEGERS:
        raise _mismatch("%", left, right)
    if not right:
        raise ExpressionError("division by zero")
    # The sign is the dividend's, as in Go.
    remainder = abs(weigh(meter, left)) % abs(right)
    return -remainder if left < 0 else remainder


def negate(meter: Meter, value: Any) -> Any:
    if type(value) in INTEGERS:
        return weigh(meter, -value)
    if type(value) is Decimal:
        return to_decimal(meter, value).copy_negate() if value else value
    raise ExpressionError(f"cannot apply '-' to {kind_of(value)}")


def _affirm(meter: Meter, value: Any) -> Any:
    if value is None or type(value) in NUMBERS:
        return value
    raise ExpressionError(f"cannot apply '+' to {kind_of(value)}")


def truth(value: Any) -> bool:
    if value is True or value is False:
        return value
    raise ExpressionError(f"expected true or false, got {kind_of(value)}")


def _invert(meter: Meter, value: Any) -> bool:
    return not truth(value)


def as_number(meter: Meter, value: Any) -> Decimal | None:
    """A number, or the number that a numeral spells."""
    if isinstance(value, str):
        meter.spend(2 + (len(value) >> 4))
        return read_numeral(value)
    return to_decimal(meter, value) if type(value) in NUMBERS else None


def equal(meter: Meter, left: Any, right: Any, depth: int = 0) -> bool:
    a, b = type(left), type(right)
    if a is b and (a is str or a is int or a is bool or a is Decimal):
        if a is str and len(left) > 255:
            meter.spend(len(left) >> 8)
        return left == right  # type: ignore[no-any-return]
    if left is None or right is None:
        return left is right
    if a in NUMBERS or b in NUMBERS:
        return as_number(meter, left) == as_number(meter, right)
    if a is b and (a is Time or a is Span):
        return bool(left.nanos == right.nanos)
    if isinstance(left, list) and isinstance(right, list):
        if len(left) != len(right):
            return False
        meter.spend(4 + 2 * len(left))
        depth = deeper(depth)
        return all(equal(meter, x, y, depth) for x, y in zip(left, right, strict=True))
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        meter.spend(8 + 2 * len(left))
        depth = deeper(depth)
        return len(left) == len(right) and all(k in right and equal(meter, left[k], right[k], depth) for k in left)
    if a is b and a is Zone:
        return bool(left.rules == right.rules)
    return isinstance(left, str) and bool(left == right)


def _ordering(symbol: str, holds: Callable[[Any, Any], bool]) -> Operator:
    def compare(meter: Meter, left: Any, right: Any) -> bool:
        a, b = type(left), type(right)
        if a is b:
            if a is int or a is Decimal:
                return holds(left, right)
            if a is Time or a is Span:
                return holds(left.nanos, right.nanos)
        if (x := as_number(meter, left)) is not None and (y := as_number(meter, right)) is not None:
            return holds(x, y)
        if isinstance(left, str) and isinstance(right, str):
            return holds(left, right)
        raise _mismatch(symbol, left, right)

    return compare


def key_for(meter: Meter, target: Mapping[str, Any], key: Any) -> str:
    if isinstance(key, str):
        return key
    if isinstance(target, KeyedMap) and not isinstance(key, list | Mapping):
        return scalar_key(meter, key)
    if key is None:
        return ""
    raise ExpressionError(f"the keys of an object are text, not {kind_of(key)}")


def scalar_key(meter: Meter, value: Any) -> str:
    text = str(value) if type(value) is int else identity(value)
    meter.spend((0 if type(value) is int else 12) + (len(text) >> 2))
    return text


def _member_of(meter: Meter, needle: Any, haystack: Any) -> bool:
    if isinstance(haystack, list):
        for position, item in enumerate(haystack):
            if equal(meter, needle, item):
                meter.spend(position)
                return True
        meter.spend(len(haystack))
        return False
    if isinstance(haystack, range):
        number = as_number(meter, needle)
        if number is None or not haystack.start <= number < haystack.stop:
            return False
        return number == number.to_integral_value()
    if isinstance(haystack, Mapping):
        return key_for(meter, haystack, needle) in haystack
    if haystack is None:
        return False
    hint = "; for text, write: whole contains part" if isinstance(haystack, str) else ""
    raise ExpressionError(f"'in' needs a list or an object on its right, got {kind_of(haystack)}{hint}")


def bounds(meter: Meter, first: Any, last: Any) -> range:
    """A range that is only tested with `in`, and so never built."""
    return range(expect_count(first), expect_count(last) + 1)


def _range(meter: Meter, first: Any, last: Any) -> list[int]:
    span = bounds(meter, first, last)
    meter.spend(4 * max(span.stop - span.start, 1))
    return list(span)


def _textual(symbol: str, holds: Callable[[Meter, str, str], bool]) -> Operator:
    def apply(meter: Meter, left: Any, right: Any) -> bool:
        if isinstance(left, str) and isinstance(right, str):
            meter.scan_text(len(right))
            return holds(meter, left, right)
        if left is None or right is None:
            return False
        hint = "; for a list, write: item in list" if isinstance(left, list) else ""
        raise ExpressionError(f"{_mismatch(symbol, left, right)}{hint}")

    return apply


def _contains(meter: Meter, text: str, part: str) -> bool:
    meter.scan_text(len(text))
    return part in text


def _matches(meter: Meter, text: str, pattern: str) -> bool:
    regex = compile_pattern(pattern)
    if pattern not in meter.patterns:
        # Paid once per evaluation whether or not it was cached, so the outcome never depends on the cache.
        meter.patterns |= {pattern}
        meter.spend(2000 + 10 * regex.programsize)
    meter.spend(12 + (len(text) * (16 + regex.programsize) >> 7))
    return regex.search(text.encode(errors="replace")) is not None


@lru_cache(maxsize=128)
def compile_pattern(pattern: str) -> Any:
    """RE2 is Go's dialect, and runs in linear time."""
    import re2  # type: ignore[import-untyped]

    if len(pattern) > _LONGEST_PATTERN:
        raise LimitError(f"the pattern is longer than the limit of {_LONGEST_PATTERN:,} characters")
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = 1 << 20
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise ExpressionError(f"invalid pattern {quote(pattern)}: {cause[:100]}") from None


BINARY: dict[str, Operator] = {
    "+": add,
    "-": subtract,
    "*": _multiply,
    "/": _numeric("/", numbers.divide),
    "%": _remainder,
    "**": _numeric("**", numbers.power),
    "^": _numeric("^", numbers.power),
    "..": _range,
    "==": equal,
    "!=": lambda meter, left, right: not equal(meter, left, right),
    "<": _ordering("<", operator.lt),
    "<=": _ordering("<=", operator.le),
    ">": _ordering(">", operator.gt),
    ">=": _ordering(">=", operator.ge),
    "in": _member_of,
    "contains": _textual("contains", _contains),
    "startsWith": _textual("startsWith", lambda _, text, part: text.startswith(part)),
    "endsWith": _textual("endsWith", lambda _, text, part: text.endswith(part)),
    "matches": _textual("matches", _matches),
}
UNARY: dict[str, Callable[[Meter, Any], Any]] = {"-": negate, "+": _affirm, "!": _invert, "not": _invert}
