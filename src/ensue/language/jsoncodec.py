"""The one JSON codec. Integers keep every digit and fractions are Decimals, so no number is ever rounded."""

import re
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal, InvalidOperation
from enum import Enum
from typing import Any

import msgspec

from ensue.language.errors import describe_place, quote
from ensue.language.expr.times import Span, Time, Zone

MAX_DEPTH = 64
MAX_DIGITS = 4000
MAX_EXPONENT = 1000
# Accepted data gets wrapped in outputs and records, so values in flight may nest deeper than input may.
MAX_VALUE_DEPTH = 2 * MAX_DEPTH

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_BRACKET = re.compile(_STRING + r"|([\[\]{}])", re.DOTALL)
_NUMBER = re.compile(_STRING + r"|(-?\d[\d.eE+-]*)", re.DOTALL)
_LONE_SURROGATE = re.compile(r"\\u[dD][89abAB]\w\w(?!\\u[dD][c-fC-F])")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_TOO_MANY_ZEROS = b"0" * (MAX_DIGITS + 1)
_BYTE_OFFSET = re.compile(r" \(byte (\d+)\)")
_BEYOND_NUMBERS = f"a number is beyond the limit of {MAX_DIGITS:,} digits or an exponent of {MAX_EXPONENT:,}"


class JsonError(ValueError):
    """Text or data that is not JSON, or is beyond a limit."""


def _read_fraction(text: str) -> Decimal:
    try:
        number = Decimal(text)
    except InvalidOperation:
        raise ValueError("exponent out of range") from None
    if len(text) > MAX_DIGITS or abs(number.adjusted()) > MAX_EXPONENT:
        raise ValueError("number out of range")
    return number


def _encode_other(value: Any) -> Any:
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Time | Span | Zone):
        return value.to_json()
    if isinstance(value, int):
        return int(value)
    raise TypeError(f"{type(value).__name__} is not a JSON value")


_decode_guarded = msgspec.json.Decoder(float_hook=_read_fraction).decode
_decode = msgspec.json.Decoder(float_hook=Decimal).decode
_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=_encode_other).encode


def loads(text: str | bytes, *, max_depth: int = MAX_DEPTH, is_batch: bool = False) -> Any:
    """Decode text from outside, or raise a JsonError that says where and why not. A batch's own list is no level."""
    levels = max_depth + is_batch
    body = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
    body = body.removeprefix(b"\xef\xbb\xbf")
    try:
        value = _decode_guarded(body)
    except RecursionError:
        raise _too_deep(body, levels, max_depth) from None
    except msgspec.ValidationError:
        raise _absurd_number(body) or _refusal("", 0, _BEYOND_NUMBERS) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise _malformed(body, str(error)) from None
    if body.count(b"{") + body.count(b"[") > levels and _nests_deeper(value, levels):
        raise _too_deep(body, levels, max_depth)
    # The decoder has no hook for integers, and its own limit on them is a little higher.
    if len(body) > MAX_DIGITS and _TOO_MANY_ZEROS in body.translate(_DIGITS_TO_ZERO) and (long := _absurd_number(body)):
        raise long
    return value


def loads_stored(text: str | bytes) -> Any:
    """Decode text that `dumps` wrote, without the guards."""
    return _decode(text)


def dumps(value: Any) -> str:
    return _encode(value).decode()


def exact(value: Any, _depth: int = 0) -> Any:
    """Python data as this codec would decode it: floats become Decimals, tuples lists, dates text."""
    kind = type(value)
    if value is None or kind is str or kind is int or kind is bool:
        return value
    if _depth > MAX_VALUE_DEPTH:
        raise JsonError(f"the value is nested deeper than the limit of {MAX_VALUE_DEPTH}")
    if isinstance(value, Mapping):
        return {_exact_key(key): exact(item, _depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | range):
        return [exact(item, _depth + 1) for item in value]
    if isinstance(value, float | Decimal):
        number = Decimal(float.__repr__(value)) if isinstance(value, float) else value
        if not number.is_finite():
            raise JsonError(f"{value} is not a number that JSON can hold")
        return number
    if isinstance(value, date | time):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, Enum):
        return exact(value.value, _depth + 1)
    try:
        return _decode(_encode(value))
    except TypeError as error:
        raise JsonError(str(error)) from None


def _exact_key(key: Any) -> str:
    key = exact(key)
    return key if isinstance(key, str) else dumps(key)


def _nests_deeper(value: Any, max_depth: int) -> bool:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(max_depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            break
    return bool(level)


def _refusal(text: str, offset: int, cause: str) -> JsonError:
    return JsonError(f"invalid JSON at {describe_place(text, offset)}: {cause}")


def _too_deep(body: bytes, levels: int, max_depth: int) -> JsonError:
    text, depth, offset = body.decode(errors="replace"), 0, 0
    for token in _BRACKET.finditer(text):
        if token[1]:
            depth += 1 if token[1] in "[{" else -1
            if depth > levels:
                offset = token.start()
                break
    return _refusal(text, offset, f"nesting is deeper than the limit of {max_depth}")


def _absurd_number(body: bytes) -> JsonError | None:
    text = body.decode(errors="replace")
    for token in _NUMBER.finditer(text):
        digits = (token[1] or "0").removeprefix("-")
        try:
            if not digits.isdigit() or len(digits) > MAX_DIGITS:
                _read_fraction(digits)
        except ValueError:
            return _refusal(text, token.start(), _BEYOND_NUMBERS)
    return None


def _malformed(body: bytes, complaint: str) -> JsonError:
    try:
        text = body.decode()
    except UnicodeDecodeError as error:
        before = body[: error.start].decode()
        return _refusal(before, len(before), "the text is not valid UTF-8")
    if not text.strip():
        return _refusal(text, len(text), "the text is empty")
    if byte := _BYTE_OFFSET.search(complaint):
        offset = len(body[: int(byte[1])].decode(errors="ignore"))
        cause = complaint[: byte.start()].removeprefix("JSON is malformed: ")
        if text.startswith(("NaN", "Infinity", "-Infinity"), offset):
            cause = "NaN and Infinity are not JSON numbers"
        elif cause == "invalid character":
            cause = f"unexpected {quote(text[offset : offset + 1])}"
        return _refusal(text, offset, cause)
    if half := _LONE_SURROGATE.search(text):
        return _refusal(text, half.start(), "an escape holds half of a surrogate pair")
    return _refusal(text, len(text), "the text ends too soon")
