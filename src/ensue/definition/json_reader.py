"""Reads JSON: the values with the project's codec, and their lines with one pass over the tokens."""

import re
from typing import Any

from ensue.definition.positions import QUOTE_REFERENCE, Position, Unreadable, duplicate_key
from ensue.language.jsoncodec import JsonError, loads

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s{}\[\],:"]+')
_REFUSAL = re.compile(r"invalid JSON at line (\d+), column (\d+): (.*)", re.DOTALL)


def read_json(text: str) -> tuple[Any, Position]:
    try:
        value = loads(text)
    except JsonError as error:
        raise _explain(text, error) from None
    return value, _positions(text)


def _positions(text: str) -> Position:
    """Place every value of a text that is known to be JSON, refusing a key that repeats."""
    outside = Position(1)
    stack = [(outside, False)]  # each open list or object, and whether it is an object
    keyed: Position | None = None  # the position of a key whose value comes next
    line = 1
    for token in _TOKEN.findall(text):
        parent, in_object = stack[-1]
        if token == "\n":
            line += 1
        elif token in ("}", "]"):
            stack.pop()
        elif in_object and keyed is None:
            key = loads(token) if "\\" in token else token[1:-1]
            if key in parent.parts:
                raise duplicate_key(key, line, parent.parts[key])
            keyed = parent.parts[key] = Position(line)
        else:
            position = keyed or parent.parts.setdefault(len(parent.parts), Position(line))
            keyed = None
            if token in ("{", "["):
                stack.append((position, token == "{"))
    return outside.parts[0]


def split_refusal(error: ValueError) -> tuple[str, int | None, int | None]:
    """The cause, line and column in one of the codec's messages."""
    found = _REFUSAL.fullmatch(str(error))
    return (found[3], int(found[1]), int(found[2])) if found else (str(error), None, None)


def _explain(text: str, error: JsonError) -> Unreadable:
    cause, line, column = split_refusal(error)
    if line is None or column is None:
        return Unreadable(cause, None)
    if "{{" in text.split("\n", line)[line - 1][max(column - 2, 0) : column + 1]:
        cause = QUOTE_REFERENCE
    return Unreadable(f"not valid JSON: {cause} (column {column})", line)
