"""Functions of text. Positions count characters."""

import base64
from collections.abc import Callable
from typing import Any

from ensue.language.errors import ExpressionError, LimitError, quote
from ensue.language.expr.frame import Frame
from ensue.language.expr.functions.function import Function
from ensue.language.expr.kinds import expect, expect_count

_MOST_REPEATS = 1_000_000
# Unicode's White_Space. Python's default would also take four control characters.
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def _of_texts(operation: Callable[..., Any], fewest: int, most: int) -> Function:
    """A function whose arguments are all text, and whose work grows only with their length."""

    def run(frame: Frame, *arguments: Any) -> Any:
        frame.scan_text(sum(len(expect(str, argument)) for argument in arguments))
        result = operation(*arguments)
        if isinstance(result, str):
            frame.build_text(len(result))
        return result

    return Function(run, fewest, most, weight=6)


def _recase(convert: Callable[[str], str]) -> Function:
    def run(frame: Frame, value: Any) -> str:
        text = expect(str, value)
        frame.build_text(len(text))
        if text.isascii():
            return convert(text)
        # One character for one, as in Go: "ß" does not become "SS".
        frame.spend(len(text))
        return "".join(changed if len(changed := convert(c)) == 1 else "i" if changed == "i\u0307" else c for c in text)

    return Function(run)


def _trim(frame: Frame, text: Any, characters: Any = _SPACES) -> str:
    frame.build_text(len(expect(str, text)) * (1 + len(expect(str, characters)) // 64))
    return str(text.strip(characters))


def _last_index(text: str, part: str) -> int:
    # rfind can take quadratic time, and find cannot.
    from_end = text[::-1].find(part[::-1])
    return -1 if from_end < 0 else len(text) - from_end - len(part)


def _split(frame: Frame, value: Any, mark: Any, count: Any = -1) -> list[str]:
    text, separator, most = expect(str, value), expect(str, mark), expect_count(count)
    frame.build_text(len(text))
    pieces = text.count(separator) + 1 if separator else len(text)
    pieces = pieces if most < 0 else min(pieces, most)
    frame.spend(3 * pieces)
    if not pieces:
        return []
    return text.split(separator, pieces - 1) if separator else [*text[: pieces - 1], text[pieces - 1 :]]


def _split_after(frame: Frame, text: Any, separator: Any, count: Any = -1) -> list[str]:
    pieces = _split(frame, text, separator, count)
    return [piece + separator for piece in pieces[:-1]] + pieces[-1:]


def _replace(frame: Frame, value: Any, old: Any, new: Any, count: Any = -1) -> str:
    text, most = expect(str, value), expect_count(count)
    found = text.count(expect(str, old))
    frame.build_text(len(text) + len(expect(str, new)) * (found if most < 0 else min(found, most)))
    return text.replace(old, new, most)


def _repeat(frame: Frame, value: Any, count: Any) -> str:
    text, times = expect(str, value), expect_count(count)
    if times < 0:
        raise ExpressionError("the count cannot be negative")
    if times > _MOST_REPEATS:
        raise LimitError(f"repeat() is beyond its limit of {_MOST_REPEATS:,} times")
    frame.build_text(len(text) * times)
    return text * times


def _join(frame: Frame, items: Any, separator: Any = "") -> str:
    glue = expect(str, separator)
    frame.spend(len(expect(list, items)))
    frame.build_text(sum(len(expect(str, item)) + len(glue) for item in items))
    return glue.join(items)


def _from_base64(text: str) -> str:
    try:
        return base64.b64decode(text.replace("\r", "").replace("\n", ""), validate=True).decode(errors="replace")
    except ValueError:
        raise ExpressionError(f"{quote(text)} is not Base64") from None


FUNCTIONS = {
    "upper": _recase(str.upper),
    "lower": _recase(str.lower),
    "trim": Function(_trim, 1, 2),
    "trimPrefix": _of_texts(lambda text, prefix=" ": text.removeprefix(prefix), 1, 2),
    "trimSuffix": _of_texts(lambda text, suffix=" ": text.removesuffix(suffix), 1, 2),
    "hasPrefix": _of_texts(str.startswith, 2, 2),
    "hasSuffix": _of_texts(str.endswith, 2, 2),
    "indexOf": _of_texts(str.find, 2, 2),
    "lastIndexOf": _of_texts(_last_index, 2, 2),
    "split": Function(_split, 2, 3, weight=6),
    "splitAfter": Function(_split_after, 2, 3, weight=6),
    "replace": Function(_replace, 3, 4, weight=6),
    "repeat": Function(_repeat, 2, 2),
    "join": Function(_join, 1, 2, weight=6),
    "toBase64": _of_texts(lambda text: base64.b64encode(text.encode(errors="replace")).decode(), 1, 1),
    "fromBase64": _of_texts(_from_base64, 1, 1),
}
