"""The shapes of compiled code. Each takes the code of its parts and gives the code of the whole."""

from collections.abc import Callable
from typing import Any

from ensue.language.errors import ExpressionError, LimitError
from ensue.language.expr.access import ABSENT, Step, miss
from ensue.language.expr.frame import Code, Frame
from ensue.language.expr.functions import METHODS
from ensue.language.expr.functions.predicates import Loop
from ensue.language.expr.kinds import expect, kind_of
from ensue.language.expr.operators import Operator, truth
from ensue.language.values import adopt, to_text


def located(code: Code, source: str, at: int) -> Code:
    def run(frame: Frame) -> Any:
        try:
            return code(frame)
        except ExpressionError as error:
            error.locate(source, at)
            raise

    return run


def binary(apply: Operator, left: Code, right: Code, source: str, at: int) -> Code:
    def run(frame: Frame) -> Any:
        try:
            return apply(frame, left(frame), right(frame))
        except ExpressionError as error:
            error.locate(source, at)
            raise

    return run


def chain(first: Code, steps: list[tuple[Step, int]], source: str) -> Code:
    def run(frame: Frame) -> Any:
        value = first(frame)
        for step, at in steps:
            try:
                value = step(frame, value)
            except ExpressionError as error:
                error.locate(source, at)
                raise
        return value

    return run


def between(first: Code, tests: list[tuple[Operator, Code]]) -> Code:
    def run(frame: Frame) -> bool:
        left = first(frame)
        for holds, operand in tests:
            right = operand(frame)
            if not holds(frame, left, right):
                return False
            left = right
        return True

    return run


def follow(start: Code, steps: list[tuple[Step, bool, int]], written: str, guarded: bool, source: str) -> Code:
    def run(frame: Frame) -> Any:
        value = start(frame)
        for step, skips_nil, at in steps:
            if value is None and skips_nil:
                return None
            try:
                value = step(frame, value)
                if value is ABSENT:
                    miss(frame, written, guarded)
                    value = None
            except ExpressionError as error:
                error.locate(source, at)
                raise
        return adopt(value) if type(value) is float else value

    return run


def read_variable(name: str) -> Code:
    return lambda frame: frame.variables[name]


def block(statements: list[tuple[str, Code]], result: Code) -> Code:
    def run(frame: Frame) -> Any:
        for name, value in statements:
            frame.variables[name] = value(frame)
        return result(frame)

    return run


def test(code: Code) -> Code:
    return lambda frame: truth(code(frame))


def choose(cases: list[tuple[Code, Code]], otherwise: Code) -> Code:
    def run(frame: Frame) -> Any:
        for holds, result in cases:
            if holds(frame):
                return result(frame)
        return otherwise(frame)

    return run


def build_object(pairs: list[tuple[Code, Code]]) -> Code:
    def run(frame: Frame) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, value in pairs:
            # In expr the first of two equal keys wins.
            fields.setdefault(expect(str, key(frame)), value(frame))
        return fields

    return run


def join_text(parts: list[Code]) -> Code:
    def run(frame: Frame) -> str:
        texts = []
        for part in parts:
            texts.append(to_text(part(frame), frame))
            frame.build_text(len(texts[-1]))
        return "".join(texts)

    return run


def call(name: str, function: Callable[..., Any], arguments: list[Code], source: str, at: int) -> Code:
    def run(frame: Frame) -> Any:
        values = [argument(frame) for argument in arguments]
        try:
            return function(frame, *values)
        except ExpressionError as error:
            _blame(name, error).locate(source, at)
            raise

    return run


def call_method(name: str, arguments: list[Code]) -> Step:
    by_kind = METHODS[name]

    def step(frame: Frame, target: Any) -> Any:
        method = by_kind.get(type(target))
        if method is None:
            raise ExpressionError(f"{kind_of(target)} has no method {name}()")
        method.check_count(name, len(arguments))
        return method.run(frame, target, *[argument(frame) for argument in arguments])

    return step


def loop(name: str, function: Callable[..., Any], items: Code, body: Code, weight: int, extras: list[Code]) -> Code:
    def run(frame: Frame) -> Any:
        outer = frame.item, frame.index, frame.accumulator
        try:
            return function(Loop(frame, expect(list, items(frame)), body, weight), *[extra(frame) for extra in extras])
        except ExpressionError as error:
            _blame(name, error)
            raise
        finally:
            frame.item, frame.index, frame.accumulator = outer

    return run


def _blame(name: str, error: ExpressionError) -> ExpressionError:
    """Name the function in an error of its own; one that has a place came from deeper in."""
    if not error.place and not isinstance(error, LimitError):
        error.args = (f"{name}(): {error.args[0]}",)
    return error
