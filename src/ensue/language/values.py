"""Values on their way out of an expression: as plain JSON, as text, as a key, or cut short for a record."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import islice
from typing import Any

from ensue.language.errors import ExpressionError
from ensue.language.expr.frame import Meter
from ensue.language.expr.kinds import deeper
from ensue.language.expr.numbers import strip_zeros
from ensue.language.expr.times import Span, Time, Zone
from ensue.language.jsoncodec import JsonError, dumps, exact

_PREVIEW_CHARACTERS = 200
_PREVIEW_ITEMS = 10
_PREVIEW_DEPTH = 2


def plain(value: Any, meter: Meter, depth: int = 0) -> Any:
    """A copy made only of JSON values. It is paid for, because a small value can hold one part many times over."""
    kind = type(value)
    if kind is str:
        if len(value) > 15:
            meter.spend(len(value) >> 4)
        return value
    if value is None or kind is bool:
        return value
    if kind is int or kind is Decimal:
        digits = value.bit_length() // 3 if kind is int else len(str(value))
        if digits > 40:
            meter.spend(digits)
        return value
    if kind is dict or isinstance(value, Mapping):
        depth, copy, characters = deeper(depth), {}, 0
        for key, item in value.items():
            copy[key] = plain(item, meter, depth)
            characters += len(str(key))
        meter.spend(len(copy) + 8 + (characters >> 4))
        return copy
    if isinstance(value, list | tuple):
        meter.spend(len(value) + 6)
        depth = deeper(depth)
        return [plain(item, meter, depth) for item in value]
    meter.spend(16)
    return value.to_json() if isinstance(value, Time | Span | Zone) else adopt(value)


def adopt(value: Any) -> Any:
    """A Python value from a caller, as JSON."""
    try:
        return exact(value)
    except JsonError as error:
        raise ExpressionError(str(error)) from None


def to_text(value: Any, meter: Meter | None = None) -> str:
    """How a value reads inside other text: null is empty, decimals keep their digits, lists and objects are JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, Decimal):
        return format(value, "f")
    value = plain(value, meter or Meter())
    return dumps(value) if isinstance(value, list | dict) else to_text(value)


def identity(value: Any) -> str:
    """Text that is the same for values that name the same thing: 5, 5.0 and "5"; objects in any key order.

    Text is taken as written, so the ids "007" and "7" stay apart.
    """
    if type(value) is str:
        return value
    canonical = _canonical(plain(value, Meter()))
    return canonical if isinstance(canonical, str) else dumps(canonical)


def _canonical(value: Any) -> Any:
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    if isinstance(value, dict):
        return {key: _canonical(value[key]) for key in sorted(value)}
    if value is None:
        return None
    return to_text(strip_zeros(value) if isinstance(value, Decimal) else value)


def preview(value: Any, depth: int = 0) -> Any:
    """Plain JSON of a bounded size, with "…" where something was left out. Lazy objects are not read."""
    if isinstance(value, str):
        return value[:_PREVIEW_CHARACTERS] + "…" * (len(value) > _PREVIEW_CHARACTERS)
    if isinstance(value, list | tuple):
        shown = _PREVIEW_ITEMS if depth < _PREVIEW_DEPTH else 0
        items = [preview(item, depth + 1) for item in value[:shown]]
        return [*items, f"… {len(value) - shown} more"] if len(value) > shown else items
    if isinstance(value, dict):
        shown = _PREVIEW_ITEMS if depth < _PREVIEW_DEPTH else 0
        fields = {preview(key): preview(item, depth + 1) for key, item in islice(value.items(), shown)}
        return {**fields, "…": f"{len(value) - shown} more"} if len(value) > shown else fields
    if value is None or type(value) in (bool, int, Decimal):
        return value
    return "{…}" if isinstance(value, Mapping) else plain(value, Meter())
