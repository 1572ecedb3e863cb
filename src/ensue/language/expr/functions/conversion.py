"""Functions that turn one kind of value into another, printing as Go does."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ensue.language.errors import ExpressionError, quote
from ensue.language.expr.frame import Frame
from ensue.language.expr.functions.function import Function
from ensue.language.expr.kinds import NUMBERS, deeper, expect
from ensue.language.expr.numbers import read_decimal, strip_zeros, to_decimal, weigh
from ensue.language.expr.times import Month, Span, Time, Weekday, Zone
from ensue.language.jsoncodec import JsonError, dumps, loads
from ensue.language.values import to_text

_INTEGER = re.compile(r"[+-]?[0-9]+")
_FLOAT = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]+)?")
_HTML_SAFE = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}
_FLOAT64_DIGITS = 17
_TYPE_NAMES: dict[type, str] = {
    type(None): "nil",
    bool: "bool",
    Month: "time.Month",
    Weekday: "time.Weekday",
    int: "int",
    Decimal: "float",
    str: "string",
    list: "array",
    Mapping: "map",
    Time: "time.Time",
    Span: "time.Duration",
    Zone: "time.Location",
}


def _type(frame: Frame, value: Any) -> str:
    return next((name for kind, name in _TYPE_NAMES.items() if isinstance(value, kind)), "unknown")


def _int(frame: Frame, value: Any) -> int:
    if isinstance(value, Span):
        return value.nanos
    if isinstance(value, str):
        frame.build_text(len(value))
        if _INTEGER.fullmatch(value):
            value = read_decimal(value)
    if type(value) not in NUMBERS:
        raise ExpressionError(f"{quote(value)} is not an integer")
    return weigh(frame, int(value))


def _float(frame: Frame, value: Any) -> Decimal:
    if isinstance(value, str):
        frame.build_text(len(value))
        if _FLOAT.fullmatch(value):
            return read_decimal(value)
    if type(value) not in NUMBERS:
        raise ExpressionError(f"{quote(value)} is not a number")
    return to_decimal(frame, value)


def _shortest(number: Decimal, smallest_plain: int, exponent_digits: int) -> str:
    """Without trailing zeros, and with an exponent where Go would use one for a number that it can hold."""
    number = strip_zeros(number)
    if smallest_plain <= number.adjusted() < 21 or len(number.as_tuple().digits) > _FLOAT64_DIGITS:
        return format(number, "f")
    mantissa, exponent = format(number, "e").split("e")
    return f"{mantissa}e{int(exponent):+0{exponent_digits + 1}}"


def _string(frame: Frame, value: Any, depth: int = 0) -> str:
    if isinstance(value, list):
        text = "[" + " ".join(_string(frame, item, deeper(depth)) for item in value) + "]"
    elif isinstance(value, Mapping):
        text = "map[" + " ".join(f"{key}:{_string(frame, value[key], deeper(depth))}" for key in sorted(value)) + "]"
    elif isinstance(value, Decimal):
        frame.spend(8)
        text = _shortest(value, -4, 2)
    elif isinstance(value, Time | Span | Zone):
        frame.spend(30)
        text = str(value)
    else:
        text = "<nil>" if value is None else to_text(weigh(frame, value) if type(value) is int else value)
    frame.spend(6 + (len(text) >> 2))
    return text


def _to_json(frame: Frame, value: Any, depth: int = 0) -> str:
    if isinstance(value, list):
        text = _indented("[]", [_to_json(frame, item, deeper(depth)) for item in value], depth)
    elif isinstance(value, Mapping):
        fields = [f"{_to_json(frame, key)}: {_to_json(frame, value[key], deeper(depth))}" for key in sorted(value)]
        text = _indented("{}", fields, depth)
    elif isinstance(value, Decimal):
        text = _shortest(value, -6, 1)
    elif isinstance(value, str):
        frame.build_text(len(value))
        text = dumps(value.encode(errors="replace").decode()).translate(_HTML_SAFE)
    else:
        frame.spend(30 * isinstance(value, Time))
        text = dumps(value.nanos if isinstance(value, Span) else weigh(frame, value) if type(value) is int else value)
    frame.spend(8 + depth + (len(text) >> 2))
    return text


def _indented(brackets: str, lines: list[str], depth: int) -> str:
    if not lines:
        return brackets
    margin = "\n" + "  " * depth
    return f"{brackets[0]}{margin}  {f',{margin}  '.join(lines)}{margin}{brackets[1]}"


def _from_json(frame: Frame, text: Any) -> Any:
    frame.spend(2 * len(expect(str, text)))
    try:
        return _with_decimals(loads(text))
    except JsonError as error:
        raise ExpressionError(str(error)) from None


def _with_decimals(value: Any) -> Any:
    """Every number in JSON is a float to expr."""
    if isinstance(value, list):
        return [_with_decimals(item) for item in value]
    if isinstance(value, dict):
        return {key: _with_decimals(item) for key, item in value.items()}
    return Decimal(value) if type(value) is int else value


FUNCTIONS = {
    "type": Function(_type, weight=8),
    "int": Function(_int, weight=6),
    "float": Function(_float, weight=6),
    "string": Function(_string),
    "toJSON": Function(_to_json),
    "fromJSON": Function(_from_json, weight=12),
}
