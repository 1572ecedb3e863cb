"""Functions of numbers."""

import operator
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from functools import partial, reduce
from typing import Any

from ensue.language.errors import ExpressionError
from ensue.language.expr.frame import Frame
from ensue.language.expr.functions.collections import flatten
from ensue.language.expr.functions.function import MANY, Function
from ensue.language.expr.kinds import expect, expect_integer, expect_number
from ensue.language.expr.numbers import Number, divide, round_whole, to_decimal, too_many_digits, weigh
from ensue.language.expr.operators import add, negate
from ensue.language.jsoncodec import MAX_DIGITS
from ensue.language.money import money


def _abs(frame: Frame, value: Any) -> Any:
    return negate(frame, value) if expect_number(value) < 0 else value


def _rounding(mode: str) -> Function:
    return Function(lambda frame, value: round_whole(frame, expect_number(value), mode), weight=6)


def _numbers(frame: Frame, arguments: tuple[Any, ...]) -> list[Number]:
    numbers = [expect_number(value) for value in flatten(frame, list(arguments))]
    frame.spend(2 * len(numbers))
    return numbers


def _extreme(pick: Callable[..., Any]) -> Function:
    def run(frame: Frame, *arguments: Any) -> Any:
        if arguments == (None,):
            return None
        return pick(_numbers(frame, arguments), key=partial(to_decimal, frame), default=None)

    return Function(run, 1, MANY, weight=8)


def _average(frame: Frame, numbers: list[Number]) -> Decimal:
    return divide(frame, reduce(partial(add, frame), numbers), len(numbers)) if numbers else Decimal(0)


def _median(frame: Frame, *arguments: Any) -> Decimal:
    ordered: list[Number] = [*sorted(to_decimal(frame, number) for number in _numbers(frame, arguments))]
    frame.spend(4 * len(ordered))
    return _average(frame, ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1])


def _bitwise(operation: Callable[[int, int], int]) -> Function:
    return Function(lambda frame, a, b: weigh(frame, operation(expect_integer(a), expect_integer(b))), 2, 2)


def _shift_count(count: int) -> int:
    if count < 0:
        raise ExpressionError("the shift count cannot be negative")
    return count


def _shift_left(value: int, count: int) -> int:
    if count > 4 * MAX_DIGITS:
        raise too_many_digits()
    return value << _shift_count(count)


def _shift_right_unsigned(value: int, count: int) -> int:
    return (value % 2**64 if value < 0 and count else value) >> _shift_count(count)


def _money(frame: Frame, amount: Any, currency: Any, locale: Any = "en_US") -> str:
    return money(weigh(frame, amount) if type(amount) is int else amount, expect(str, currency), expect(str, locale))


FUNCTIONS = {
    "abs": Function(_abs),
    "ceil": _rounding(ROUND_CEILING),
    "floor": _rounding(ROUND_FLOOR),
    "round": _rounding(ROUND_HALF_UP),
    "max": _extreme(max),
    "min": _extreme(min),
    "mean": Function(lambda frame, *arguments: _average(frame, _numbers(frame, arguments)), 1, MANY, weight=8),
    "median": Function(_median, 1, MANY, weight=8),
    "bitand": _bitwise(operator.and_),
    "bitor": _bitwise(operator.or_),
    "bitxor": _bitwise(operator.xor),
    "bitnand": _bitwise(lambda a, b: a & ~b),
    "bitshl": _bitwise(_shift_left),
    "bitshr": _bitwise(lambda value, count: value >> _shift_count(count)),
    "bitushr": _bitwise(_shift_right_unsigned),
    "bitnot": Function(lambda frame, value: weigh(frame, ~expect_integer(value))),
    "money": Function(_money, 2, 3, weight=25),
}
