"""Reading into values: paths from the data, members, indexes and slices."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ensue.language.errors import AbsentError, ExpressionError, quote
from ensue.language.expr.frame import Code, Frame, Meter
from ensue.language.expr.kinds import expect_count, kind_of
from ensue.language.expr.operators import key_for
from ensue.language.values import adopt

# What a lookup gives for a key that is not there, which is not the same as a null.
ABSENT: Any = object()

Step = Callable[[Frame, Any], Any]


class Reference(NamedTuple):
    """The longest fixed path from a name in the data, and whether it stood inside `{{ }}`."""

    path: tuple[str, ...]
    braced: bool


def member(meter: Meter, target: Any, key: Any) -> Any:
    if type(target) is dict or isinstance(target, Mapping):
        name = key if type(key) is str else key_for(meter, target, key)
        try:
            return target[name]
        except KeyError:
            return ABSENT
    if target is None:
        return ABSENT
    if isinstance(target, list | str) and not isinstance(key, str):
        index = expect_count(key)
        return target[index] if -len(target) <= index < len(target) else ABSENT
    hint = "; use len()" if key == "length" else ""
    raise ExpressionError(f"{kind_of(target)} has no member {quote(key)}{hint}")


def member_step(key: Code) -> Step:
    def step(frame: Frame, target: Any) -> Any:
        wanted = key(frame)
        value = member(frame, target, wanted)
        # In an action's input a short list is one more absent path, which `??` can cover.
        if value is ABSENT and isinstance(target, list | str) and not frame.strict:
            raise ExpressionError(f"index {wanted} is out of range; the length is {len(target)}")
        return value

    return step


def slice_step(start: Code | None, stop: Code | None) -> Step:
    def step(frame: Frame, target: Any) -> Any:
        if not isinstance(target, list | str):
            raise ExpressionError(f"cannot slice {kind_of(target)}")
        part = target[expect_count(start(frame)) if start else None : expect_count(stop(frame)) if stop else None]
        frame.spend(4 + (len(part) >> 2))
        return part

    return step


def miss(frame: Frame, path: str, guarded: bool) -> None:
    if frame.strict and not guarded:
        raise AbsentError(path)
    frame.absent[path] = None


def read_path(path: Sequence[str], label: str, source: str, at: int, *, guarded: bool, traced: bool) -> Code:
    """Code for a fixed path from the data. Most expressions are little else, so plain dicts take a short cut."""

    def read(frame: Frame) -> Any:
        value: Any = frame.data
        try:
            for key in path:
                value = value.get(key, ABSENT) if type(value) is dict else member(frame, value, key)
                if value is ABSENT:
                    miss(frame, label, guarded)
                    return None
            if type(value) is float:
                value = adopt(value)
        except ExpressionError as error:
            error.locate(source, at)
            raise
        if traced:
            frame.seen[label] = value
        return value

    return read
