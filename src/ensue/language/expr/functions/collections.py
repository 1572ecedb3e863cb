"""Functions of lists and objects."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ensue.language.errors import ExpressionError, quote
from ensue.language.expr.access import ABSENT, member
from ensue.language.expr.frame import Frame
from ensue.language.expr.functions.function import MANY, Function
from ensue.language.expr.kinds import KeyedMap, deeper, expect, expect_count, expect_object, kind_of
from ensue.language.expr.operators import as_number, key_for, scalar_key
from ensue.language.expr.times import Span, Time


def _len(frame: Frame, value: Any) -> int:
    if not isinstance(value, str | list | Mapping):
        raise ExpressionError(f"expected text, a list or an object, got {kind_of(value)}")
    return len(value)


def _get(frame: Frame, target: Any, key: Any) -> Any:
    value = member(frame, target, key) if isinstance(target, list | str | Mapping) else None
    return None if value is ABSENT else value


def _end(index: int) -> Function:
    return Function(lambda frame, items: None if items is None else _get(frame, expect(list, items), index))


def _paid_list(frame: Frame, value: Any) -> list[Any]:
    items = expect(list, value)
    frame.spend(len(items))
    return items


def _take(frame: Frame, items: Any, count: Any) -> list[Any]:
    if expect_count(count) < 0:
        raise ExpressionError("the count cannot be negative")
    return _paid_list(frame, expect(list, items)[: int(count)])


def _keys(frame: Frame, value: Any) -> list[Any]:
    keys = value.original_keys.values() if isinstance(value, KeyedMap) else expect_object(value)
    return _paid_list(frame, list(keys))


def _values(frame: Frame, value: Any) -> list[Any]:
    return _paid_list(frame, list(expect_object(value).values()))


def _to_pairs(frame: Frame, value: Any) -> list[Any]:
    frame.spend(4 * len(expect_object(value)))
    return [[key, item] for key, item in zip(_keys(frame, value), _values(frame, value), strict=True)]


def _from_pairs(frame: Frame, pairs: Any) -> KeyedMap:
    result = KeyedMap()
    frame.spend(6 * len(expect(list, pairs)))
    for pair in pairs:
        if len(expect(list, pair)) != 2:
            raise ExpressionError(f"a pair has 2 items, not {len(pair)}")
        result[enter_key(frame, result, pair[0])] = pair[1]
    return result


def enter_key(frame: Frame, target: KeyedMap, key: Any) -> str:
    text = key_for(frame, target, key)
    target.original_keys.setdefault(text, key)
    return text


def flatten(frame: Frame, items: Any, depth: int = 0) -> list[Any]:
    flat = []
    for item in _paid_list(frame, items):
        if isinstance(item, list):
            frame.spend(3)
            flat += _paid_list(frame, flatten(frame, item, deeper(depth)))
        else:
            flat.append(item)
    return flat


def _unique(frame: Frame, items: Any) -> list[Any]:
    firsts: dict[Any, Any] = {}
    for item in expect(list, items):
        firsts.setdefault(_fingerprint(frame, item, 0), item)
    return list(firsts.values())


def _fingerprint(frame: Frame, value: Any, depth: int) -> Any:
    frame.spend(6)
    if isinstance(value, list):
        return tuple(_fingerprint(frame, item, deeper(depth)) for item in value)
    if isinstance(value, Mapping):
        return frozenset((key, _fingerprint(frame, item, deeper(depth))) for key, item in value.items())
    if isinstance(value, str):
        return value
    if isinstance(value, Time):
        return Time, str(value.nanos)
    # Numbers go by their text: their own hashes are easily made to collide, and 1 would equal true.
    return Decimal, scalar_key(frame, value)


def sort_by_keys(frame: Frame, items: list[Any], keys: list[Any], order: Any) -> list[Any]:
    if order not in ("asc", "desc"):
        raise ExpressionError(f"the order is 'asc' or 'desc', not {quote(order)}")
    frame.spend(6 * len(items))
    if len(items) < 2:
        return list(items)
    ranks = _ranks(frame, keys)
    return [items[index] for index in sorted(range(len(items)), key=ranks.__getitem__, reverse=order == "desc")]


def _ranks(frame: Frame, keys: list[Any]) -> list[Any]:
    kinds = set(map(type, keys))
    if kinds == {int}:
        return keys
    if all(issubclass(kind, str) for kind in kinds):
        frame.scan_text(sum(map(len, keys)))
        return keys
    if kinds in ({Time}, {Span}):
        return [key.nanos for key in keys]
    numbers = [as_number(frame, key) for key in keys]
    if any(number is None for number in numbers):
        raise ExpressionError(f"cannot put in order: {', '.join(sorted({kind_of(key) for key in keys}))}")
    return numbers


def _sort(frame: Frame, value: Any, order: Any = "asc") -> list[Any]:
    items = [] if value is None else expect(list, value)
    return sort_by_keys(frame, items, items, order)


FUNCTIONS = {
    "len": Function(_len),
    "get": Function(_get, 2, 2),
    "first": _end(0),
    "last": _end(-1),
    "take": Function(_take, 2, 2),
    "keys": Function(_keys),
    "values": Function(_values),
    "toPairs": Function(_to_pairs),
    "fromPairs": Function(_from_pairs, weight=20),
    "reverse": Function(lambda frame, items: _paid_list(frame, items)[::-1]),
    "concat": Function(lambda frame, *lists: [item for each in lists for item in _paid_list(frame, each)], 1, MANY),
    "flatten": Function(flatten),
    "uniq": Function(_unique),
    "sort": Function(_sort, 1, 2),
}
