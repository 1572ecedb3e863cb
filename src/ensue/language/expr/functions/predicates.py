"""Functions that run an expression once for each item of a list."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ensue.language.errors import ExpressionError
from ensue.language.expr.access import ABSENT
from ensue.language.expr.frame import Code, Frame
from ensue.language.expr.functions.collections import enter_key, sort_by_keys
from ensue.language.expr.functions.function import Function
from ensue.language.expr.kinds import KeyedMap
from ensue.language.expr.operators import add, truth


class Loop(NamedTuple):
    frame: Frame
    items: list[Any]
    body: Code
    weight: int

    def results(self, indexes: range | None = None) -> Iterator[Any]:
        frame, items, body, weight = self
        for index in range(len(items)) if indexes is None else indexes:
            frame.spend(weight)
            frame.item = items[index]
            frame.index = index
            yield body(frame)

    def hits(self, *, backwards: bool = False) -> Iterator[int]:
        """The indexes at which the body is true."""
        indexes = range(len(self.items))[:: -1 if backwards else 1]
        return (index for index, result in zip(indexes, self.results(indexes), strict=True) if truth(result))


def _find(loop: Loop, *, backwards: bool = False) -> Any:
    return next((loop.items[index] for index in loop.hits(backwards=backwards)), None)


def _sum(loop: Loop) -> Any:
    total = 0
    for value in loop.results():
        total = add(loop.frame, total, value)
    return total


def _group_by(loop: Loop) -> KeyedMap:
    groups = KeyedMap()
    loop.frame.spend(20 + 4 * len(loop.items))
    for item, key in zip(loop.items, loop.results(), strict=True):
        groups.setdefault(enter_key(loop.frame, groups, key), []).append(item)
    return groups


def _sort_by(loop: Loop, order: Any = "asc") -> list[Any]:
    return sort_by_keys(loop.frame, loop.items, list(loop.results()), order)


def _reduce(loop: Loop, initial: Any = ABSENT) -> Any:
    if initial is ABSENT and not loop.items:
        raise ExpressionError("an empty list needs an initial value")
    frame = loop.frame
    frame.accumulator, start = (loop.items[0], 1) if initial is ABSENT else (initial, 0)
    for value in loop.results(range(start, len(loop.items))):
        frame.accumulator = value
    return frame.accumulator


def _test(run: Callable[[Loop], Any], fewest: int = 2) -> Function:
    return Function(run, fewest, 2, weight=10, is_test=True)


PREDICATES = {
    "all": _test(lambda loop: all(map(truth, loop.results()))),
    "any": _test(lambda loop: any(map(truth, loop.results()))),
    "none": _test(lambda loop: not any(map(truth, loop.results()))),
    "one": _test(lambda loop: sum(map(truth, loop.results())) == 1),
    "count": _test(lambda loop: sum(map(truth, loop.results())), fewest=1),
    "filter": _test(lambda loop: [loop.items[index] for index in loop.hits()]),
    "find": _test(_find),
    "findLast": _test(lambda loop: _find(loop, backwards=True)),
    "findIndex": _test(lambda loop: next(loop.hits(), None)),
    "findLastIndex": _test(lambda loop: next(loop.hits(backwards=True), None)),
    "map": Function(lambda loop: list(loop.results()), 2, 2, weight=10, pointers=("#", "#index")),
    "sum": Function(_sum, 1, 2, weight=10),
    "groupBy": Function(_group_by, 2, 2, weight=10),
    "sortBy": Function(_sort_by, 2, 3, weight=10),
    "reduce": Function(_reduce, 2, 3, weight=10, pointers=("#", "#index", "#acc")),
}
